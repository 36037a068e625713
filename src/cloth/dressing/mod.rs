//! Finds who wears a garment, and fits colliders to that body.

mod fitting;
mod flesh;
mod wearers;

use bevy::prelude::*;
use fitting::fit_colliders;
use wearers::{find_wearers, hold_to_own_entity, note_bones};

use crate::cloth::runtime::{AddToStage, BuildSystems};

pub(super) fn plugin(app: &mut App) {
    app.add_to_stage(BuildSystems::Detect, (hold_to_own_entity, find_wearers))
        .add_to_stage(BuildSystems::Prepare, note_bones)
        .add_to_stage(BuildSystems::Start, fit_colliders);
}
