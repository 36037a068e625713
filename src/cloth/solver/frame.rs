//! Everything that one frame asks of the solver.

use std::{ops::Range, sync::Arc};

use bevy::prelude::*;

use super::{
    PackedCloth,
    records::{ClothParams, Pose, StepInputs, SweptCollider},
};

/// Where a cloth lies in the buffers that all cloths share, in records.
#[derive(Clone)]
pub(crate) struct Placement {
    pub slot: u32,
    pub particles: Range<u32>,
    pub elements: Range<u32>,
    pub words: Range<u32>,
}

#[derive(Clone)]
pub(crate) struct FrameCloth {
    /// Never reused, so a restarted cloth is a new one.
    pub id: u64,
    pub packed: Arc<PackedCloth>,
    pub placement: Placement,
    pub params: ClothParams,
}

/// It lists every cloth, not the changes: a solver that missed a frame, or lost its device, needs
/// nothing else to carry on.
#[derive(Resource, Default)]
pub(crate) struct SolverFrame {
    /// False when a run condition kept this frame from being filled in.
    pub is_queued: bool,
    pub cloths: Vec<FrameCloth>,
    pub steps: Vec<StepInputs>,
    /// For each step, the map from rest positions to the world for every group of pins.
    pub anchors: Vec<Pose>,
    /// For each step, every collider.
    pub colliders: Vec<SweptCollider>,
}
