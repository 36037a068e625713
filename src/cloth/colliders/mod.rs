//! Colliders: their meshes' BVHs, and their sweep through each step.

mod bvhs;
mod indexing;
mod lifting;
mod listing;
mod mesh_source;
mod swept;
mod untangling;
mod waiting;
mod wearing;

#[cfg(feature = "avian")]
pub(crate) use indexing::LARGEST_INDEXED_AT_ONCE;
pub(crate) use listing::ListedColliders;

use bevy::prelude::*;
use bvhs::{ColliderMeshes, read_collider_meshes};
use lifting::lift_starting_cloths;
use listing::{await_colliders, list_colliders};
use untangling::{SettlingLimbs, find_tangles, move_settling_limbs};
use waiting::await_meshes;
use wearing::find_wearers;

use crate::cloth::runtime::{AddToStage, BuildSystems, FrameSystems, SolverCloth};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<ColliderMeshes>()
        .init_resource::<ListedColliders>()
        .add_to_stage(BuildSystems::Detect, read_collider_meshes)
        .add_to_stage(BuildSystems::Prepare, await_colliders)
        .add_to_stage(
            FrameSystems::Colliders,
            (find_wearers, list_colliders::<false>, await_meshes),
        )
        .add_to_stage(FrameSystems::Untangle, find_tangles)
        .add_to_stage(FrameSystems::Parameters, lift_starting_cloths)
        .add_to_stage(FrameSystems::Settling, (list_colliders::<true>, move_settling_limbs));
    app.register_required_components::<SolverCloth, SettlingLimbs>();
}
