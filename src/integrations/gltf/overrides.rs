//! Properties that code gives to the nodes of a glTF scene.

use bevy::prelude::*;

/// Custom properties for the nodes of a glTF scene, for a file that cannot be exported again. Put it
/// beside the `WorldAssetRoot`. They overrule the file's own.
///
/// ```
/// # use bevy_drape::prelude::*;
/// let witch = ClothProperties::default()
///     .with("Witch_Legs", "cloth", "wool")
///     .with("Witch_Legs", "cloth_materials", "Purple, Gold");
/// ```
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct ClothProperties(
    /// A node's name, a property and its value.
    pub(super) Vec<[String; 3]>,
);

impl ClothProperties {
    /// Adds one property of the node of this name.
    #[must_use]
    pub fn with(mut self, node: &str, property: &str, value: impl ToString) -> Self {
        self.0.push([node.into(), property.into(), value.to_string()]);
        self
    }
}
