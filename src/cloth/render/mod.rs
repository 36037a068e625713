//! Shows cloth: its mesh, its vertices, its motion vectors and its culling bounds.

mod bounds;
mod lag;
#[cfg(feature = "gpu")]
mod motion_vectors;
mod outputs;
mod vertices;

use bevy::prelude::*;
use bounds::update_bounds;
use outputs::{keep_stand_ins, note_stand_ins, restore_stand_ins, show_cloths};
use vertices::draw_cloths;

use crate::cloth::runtime::{AddToStage, BuildSystems, DrawSystems};

pub(super) fn plugin(app: &mut App) {
    app.add_to_stage(BuildSystems::Detect, note_stand_ins)
        .add_to_stage(BuildSystems::Prepare, keep_stand_ins)
        .add_to_stage(BuildSystems::Show, (restore_stand_ins, show_cloths))
        .add_to_stage(DrawSystems::Prepare, update_bounds)
        .add_to_stage(DrawSystems::Draw, draw_cloths);
}

#[cfg(feature = "gpu")]
pub(super) fn connect_renderer(app: &mut App) {
    if app.get_sub_app(bevy::render::RenderApp).is_some() {
        app.add_to_stage(DrawSystems::Prepare, motion_vectors::alternate_morphs);
    }
}
