//! What keeps a cloth near its animated pose, and the skin that gives that pose.

use bevy::{
    mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    prelude::*,
};

use super::problem::{ClothProblem, check_not_negative, check_share};
use crate::util::builders::builders;

/// Keeps a cloth near its *animated pose*: where its skin, or the anchor of its pins, would put it
/// if it were not cloth. Adding or removing it restarts the cloth, and changes apply at once.
///
/// Paint tightens it vertex by vertex: where the mask is `m`, the distances are multiplied by `1 - m`
/// and the pull is divided by it. Colliders overrule it.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothGuide {
    /// How far a vertex may leave its place, in m.
    pub max_distance: Option<f32>,
    /// How far a vertex may go behind its place, against its faces' normal, in m.
    pub backstop: Option<f32>,
    /// The acceleration towards its place for each metre from it, in 1/s². At 100, gravity moves a
    /// free vertex by 10 cm.
    pub pull: f32,
    /// What is drawn, from the animated pose at 0 to the simulation at 1. At 0 the cloth pauses, unless it has a
    /// `ClothReadback`, and it starts again from the animated pose.
    pub blend: f32,
}

builders!(ClothGuide {
    with_pull(pull: f32),
    with_blend(blend: f32);
    with_max_distance(max_distance: f32),
    with_backstop(backstop: f32),
});

impl ClothGuide {
    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_not_negative("ClothGuide::max_distance", self.max_distance.unwrap_or(0.0))?;
        check_not_negative("ClothGuide::backstop", self.backstop.unwrap_or(0.0))?;
        check_not_negative("ClothGuide::pull", self.pull)?;
        check_share("ClothGuide::blend", self.blend)
    }
}

impl Default for ClothGuide {
    fn default() -> Self {
        Self { max_distance: None, backstop: None, pull: 0.0, blend: 1.0 }
    }
}

/// The skeleton that a cloth's pins and animated pose follow.
///
/// Give the cloth Bevy's `SkinnedMesh`. The plugin swaps it for this, since the renderer would
/// otherwise skin the cloth a second time.
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothSkin {
    /// As in `SkinnedMesh`.
    pub inverse_bindposes: Handle<SkinnedMeshInverseBindposes>,
    /// As in `SkinnedMesh`.
    #[entities]
    pub joints: Vec<Entity>,
}

/// Inverse bind poses, and their joints.
pub(crate) type Skeleton<'a> = (&'a Handle<SkinnedMeshInverseBindposes>, &'a [Entity]);

impl ClothSkin {
    /// A `SkinnedMesh` that the plugin has yet to take over is newer than the skin that it took before.
    pub(crate) fn newest<'a>(
        fresh: Option<&'a SkinnedMesh>,
        taken: Option<&'a Self>,
    ) -> Option<Skeleton<'a>> {
        let fresh = fresh.map(|it| (&it.inverse_bindposes, &it.joints[..]));
        fresh.or(taken.map(|it| (&it.inverse_bindposes, &it.joints[..])))
    }
}
