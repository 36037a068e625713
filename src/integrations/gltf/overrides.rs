//! Properties that code gives to the nodes of a glTF scene.

use bevy::prelude::*;

/// Custom properties for the nodes of a glTF scene, for a file that cannot be exported again. Put it
/// beside the `WorldAssetRoot`. They overrule the file's own.
///
/// ```
/// # use bevy_drape::prelude::*;
/// let knight = ClothProperties::default()
///     .with("Knight_Cape", "cloth", "wool")
///     .with("Knight_Cape", "cloth_pin_above", -0.05)
///     .with("Rig", "cloth_collider", "body");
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
