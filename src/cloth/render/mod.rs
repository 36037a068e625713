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

use crate::cloth::runtime::{BuildSchedule, BuildSystems, DrawSchedule, DrawSystems};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        BuildSchedule,
        (
            note_stand_ins.in_set(BuildSystems::Detect),
            keep_stand_ins.in_set(BuildSystems::Prepare),
            (restore_stand_ins, show_cloths).in_set(BuildSystems::Show),
        ),
    )
    .add_systems(
        DrawSchedule,
        (update_bounds.in_set(DrawSystems::Prepare), draw_cloths.in_set(DrawSystems::Draw)),
    );
}

#[cfg(feature = "gpu")]
pub(super) fn connect_renderer(app: &mut App) {
    if app.get_sub_app(bevy::render::RenderApp).is_some() {
        app.add_systems(
            DrawSchedule,
            motion_vectors::alternate_morphs.in_set(DrawSystems::Prepare),
        );
    }
}
