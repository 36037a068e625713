//! What the plugin keeps of each [`ClothChains`](crate::ClothChains).

use std::collections::BTreeMap;

use bevy::prelude::*;
use drape_core::cpu::chains::{ChainLayout, ChainState};

use super::bones::Bone;
use crate::cloth::{
    anchors::Inertia,
    components::{ChainJoin, ClothProblem, ClothTeleport},
};

/// By the entity that has the component. This is no component itself, since bones must be released once that entity is gone.
#[derive(Resource, Default)]
pub(super) struct Roster(pub BTreeMap<Entity, Running>);

#[derive(Default)]
pub(super) struct Running {
    /// What the component had when the bones were found.
    pub roots: Vec<Entity>,
    pub join: ChainJoin,
    /// The bones are to be found again.
    pub is_stale: bool,
    /// Why the first root that is left out is.
    pub problem: Option<ClothProblem>,
    /// `None` if no root is usable.
    pub skeleton: Option<Skeleton>,
    pub path: WearerPath,
    /// `None` while the chains are drawn in their animation.
    pub motion: Option<Motion>,
}

pub(super) struct Skeleton {
    /// The nearest entity above all the roots, or `None` for the world.
    pub wearer: Option<Entity>,
    /// The first root that is in use.
    pub root: Entity,
    /// One for each node of the layout.
    pub bones: Vec<Bone>,
    pub layout: ChainLayout,
    /// The colliders that ride on the bones. They must not push what carries them.
    pub own_colliders: Vec<Entity>,
    /// Whether the pose that the layout was made from was finite.
    pub is_finite: bool,
}

/// The wearer during one frame.
#[derive(Default)]
pub(super) struct WearerPath {
    /// Its pose before the steps, and after each. It is empty if the wearer has no usable pose.
    pub steps: Vec<GlobalTransform>,
    /// As `PoseTrack::lag`.
    pub lag: [GlobalTransform; 2],
    pub has_jumped: bool,
    /// What a `ClothTeleport` in this frame asks for.
    pub teleport: Option<ClothTeleport>,
}

pub(super) struct Motion {
    pub state: ChainState,
    pub inertia: Inertia,
    pub time_scale: f32,
    /// The determinant of the wearer's pose in the last frame.
    pub volume: f32,
    /// Whether the chains have yet to take their first step, and so to settle.
    pub is_new: bool,
    /// In m/s: that of the shelter which the wearer is in.
    pub shelter_velocity: bevy::math::DVec3,
}
