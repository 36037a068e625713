//! Entities that are attached to points of cloth, and weigh nothing.

mod following;
mod seats;

use bevy::prelude::*;

use following::follow_cloths;
use seats::{Seat, find_seats, watch_seats};

use crate::cloth::{
    components::ClothAttachment,
    runtime::{AddToStage, BuildSystems, DrawSystems, FrameSystems},
};

pub(super) fn plugin(app: &mut App) {
    app.add_to_stage(BuildSystems::Show, find_seats)
        .add_to_stage(FrameSystems::Save, watch_seats)
        .add_to_stage(DrawSystems::Attach, follow_cloths)
        .register_required_components::<ClothAttachment, Seat>();
}
