//! Colliders: their meshes' BVHs, their sweep through each step, and capsules fitted to a skeleton.

mod bvhs;
mod fitting;
mod listing;
mod mesh_source;
mod swept;

pub(crate) use listing::ListedColliders;

use bevy::prelude::*;
use bvhs::{ColliderMeshes, read_collider_meshes};
use fitting::fit_colliders;
use listing::{await_colliders, list_colliders};

use crate::cloth::runtime::{BuildSchedule, BuildSystems, FrameSchedule, FrameSystems};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<ColliderMeshes>()
        .init_resource::<ListedColliders>()
        .add_systems(
            BuildSchedule,
            (
                (fit_colliders, read_collider_meshes).in_set(BuildSystems::Detect),
                await_colliders.in_set(BuildSystems::Prepare),
            ),
        )
        .add_systems(
            FrameSchedule,
            (
                list_colliders::<false>.in_set(FrameSystems::Colliders),
                list_colliders::<true>.in_set(FrameSystems::Settling),
            ),
        );
}
