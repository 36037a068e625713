//! Bone chains: finds the bones under each root, steps them with the colliders and the wind of each tick, and writes them
//! back in the same frame. The solver is `drape_core`'s `cpu/chains/`, under either backend.

#[cfg(feature = "inspector")]
pub(crate) mod animated;
mod bones;
mod finding;
mod following;
mod roster;
mod running;
mod sheltering;
mod simulating;

use bevy::prelude::*;
use following::{follow_wearers, hold_last_poses};
use roster::update_roster;
use running::Roster;
use simulating::simulate_chains;

use crate::cloth::{
    components::ClothChains,
    runtime::{AddToStage, BuildSystems, FrameSystems},
};

pub(super) fn plugin(app: &mut App) {
    let has_chains = |roster: Res<Roster>| !roster.0.is_empty();
    let may_have_chains = |roster: Res<Roster>, chains: Query<(), With<ClothChains>>| {
        !roster.0.is_empty() || !chains.is_empty()
    };
    app.init_resource::<Roster>()
        .add_to_stage(BuildSystems::Show, update_roster.run_if(may_have_chains))
        .add_to_stage(FrameSystems::Begin, hold_last_poses.run_if(has_chains))
        .add_to_stage(
            FrameSystems::Chains,
            (follow_wearers.run_if(has_chains), simulate_chains.run_if(has_chains)),
        );
}
