//! Shows cloth: its mesh, its vertices, its motion vectors, its culling bounds and its material.

mod bounds;
mod clearing;
#[cfg(all(feature = "gpu", feature = "inspector"))]
pub(crate) mod given_weights;
mod lag;
#[cfg(feature = "pbr")]
mod materials;
#[cfg(feature = "gpu")]
mod morphs;
#[cfg(feature = "gpu")]
mod motion_vectors;
mod outputs;
mod posing;
#[cfg(feature = "gpu")]
mod sorting;
mod supports;
mod vertices;

#[cfg(feature = "pbr")]
pub(crate) use materials::{is_drawn_double_sided, uses_tangents};
pub(crate) use outputs::Shown;

use bevy::prelude::*;
use bounds::update_bounds;
use clearing::find_shown_colliders;
use outputs::{keep_stand_ins, note_stand_ins, restore_stand_ins, show_cloths};
use posing::pose_vertices;
use supports::find_supports;
use vertices::draw_cloths;

use crate::cloth::runtime::{AddToStage, BuildSystems, DrawSystems};

pub(super) fn plugin(app: &mut App) {
    #[cfg(feature = "gpu")]
    app.add_to_stage(DrawSystems::Prepare, morphs::apply_morphs);
    app.add_to_stage(BuildSystems::Detect, note_stand_ins)
        .add_to_stage(BuildSystems::Prepare, keep_stand_ins)
        .add_to_stage(BuildSystems::Show, (restore_stand_ins, show_cloths))
        .add_to_stage(DrawSystems::Prepare, (find_shown_colliders, pose_vertices, update_bounds))
        .add_to_stage(DrawSystems::Prepare, find_supports)
        .add_to_stage(DrawSystems::Draw, draw_cloths);
}

#[cfg(feature = "gpu")]
pub(super) fn connect_renderer(app: &mut App) {
    if app.get_sub_app(bevy::render::RenderApp).is_some() {
        app.add_to_stage(DrawSystems::Prepare, motion_vectors::alternate_morphs);
        sorting::connect_renderer(app);
        #[cfg(feature = "pbr")]
        materials::connect_renderer(app);
    }
}
