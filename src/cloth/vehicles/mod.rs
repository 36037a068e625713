//! Cloth that goes along with something: with a teleport of its entity, or in a vehicle.
//!
//! A *vehicle* is a shelter that moves. The cloth in it is simulated in a space that travels with it, which
//! `runtime/resources/spaces.rs` explains. That is only a choice of coordinates, so a cloth can change it at any time.

mod boarding;
mod launching;
mod passenger;
mod shelters;
mod teleports;

use bevy::prelude::*;

use boarding::board_vehicles;
use launching::{launch_cloths, note_starts, relaunch_restored};
use passenger::Passage;
use shelters::{Shelters, follow_shelters};
use teleports::follow_entities;

use crate::cloth::runtime::{AddToStage, BuildSystems, FrameSystems, SolverCloth};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Shelters>()
        .add_to_stage(BuildSystems::RestoreSubjects, relaunch_restored)
        .add_to_stage(FrameSystems::Spaces, (follow_shelters, follow_entities, board_vehicles))
        .add_to_stage(FrameSystems::Forces, launch_cloths)
        .add_to_stage(FrameSystems::Finish, note_starts)
        .register_required_components::<SolverCloth, Passage>();
}
