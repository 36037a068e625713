//! Tells the game when a collider starts and stops touching a cloth.
//!
//! Each frame lists the pairs that may touch and that the game listens to, and the solver sums up what happens in each.

mod contacts;
mod pairs;

#[cfg(feature = "avian")]
pub(crate) use pairs::ReportedAs;

use bevy::prelude::*;

use contacts::{Contacts, end_lost_contacts, read_touches};
use pairs::{AskedPairs, list_pairs};

use crate::cloth::{
    components::{ClothContactEnded, ClothContactStarted},
    runtime::{AddToStage, FrameSystems, ResultSystems},
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<ClothContactStarted>()
        .add_message::<ClothContactEnded>()
        .init_resource::<AskedPairs>()
        .init_resource::<Contacts>()
        .add_to_stage(FrameSystems::Trim, (list_pairs, end_lost_contacts))
        .add_to_stage(ResultSystems::Read, read_touches);
}
