//! Lights, a camera, and looks for every cloth and collider that has none.

mod cords;
mod hull;
mod patterns;
mod set;
mod solids;
mod texture;
mod wardrobe;
mod weave;

use bevy::{light::DirectionalLightShadowMap, prelude::*};
use bevy_drape::prelude::*;

pub use set::{SubjectDistance, spawn_camera};

/// Gives cloths and colliders their looks as they appear.
pub struct StudioPlugin;

impl Plugin for StudioPlugin {
    fn build(&self, app: &mut App) {
        let looks = (wardrobe::dress_actors, wardrobe::weave_cloths, hull::plank_hulls);
        let solids = (solids::show_colliders, solids::show_bodies);
        app.insert_resource(GlobalAmbientLight::NONE)
            .insert_resource(DirectionalLightShadowMap { size: 2048 })
            .init_resource::<wardrobe::Textures>()
            .add_systems(Update, (looks.chain(), solids, solids::paint).chain())
            .add_systems(PostUpdate, set::fit_to_subject.before(TransformSystems::Propagate))
            .add_systems(PostUpdate, cords::show_lines.after(ClothSystems::Queue));
    }
}
