//! Colliders: their meshes' BVHs, their sweep through each step, and how new cloth gets clear of them.

mod deforming;
mod shapes;
mod steps;
mod untangling;

pub(crate) use deforming::DeformingMeshes;
#[cfg(feature = "avian")]
pub(crate) use shapes::LARGEST_INDEXED_AT_ONCE;
pub(crate) use steps::ListedColliders;

use bevy::prelude::*;
use deforming::{deform_meshes, read_deforming_meshes};
use shapes::{ColliderMeshes, read_collider_meshes};
use steps::{
    await_colliders, await_meshes, copy_colliders, find_wearers, lift_starting_cloths,
    list_colliders,
};
use untangling::{
    HasStirred, SettlingLimbs, find_tangles, move_settling_limbs, restart_in_first_pose,
};

use crate::cloth::runtime::{AddToStage, BuildSystems, FrameSystems, SolverCloth};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<ColliderMeshes>()
        .init_resource::<DeformingMeshes>()
        .init_resource::<ListedColliders>()
        .add_to_stage(BuildSystems::Detect, (read_collider_meshes, read_deforming_meshes))
        .add_to_stage(BuildSystems::Prepare, await_colliders)
        .add_to_stage(
            FrameSystems::Colliders,
            (find_wearers, deform_meshes, list_colliders::<false>, restart_in_first_pose),
        )
        .add_to_stage(FrameSystems::Copies, (copy_colliders, await_meshes))
        .add_to_stage(FrameSystems::Untangle, find_tangles)
        .add_to_stage(FrameSystems::Parameters, lift_starting_cloths)
        .add_to_stage(FrameSystems::Settling, (list_colliders::<true>, move_settling_limbs));
    app.register_required_components::<SolverCloth, SettlingLimbs>()
        .register_required_components::<SolverCloth, HasStirred>();
}
