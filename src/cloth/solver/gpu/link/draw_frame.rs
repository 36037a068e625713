//! What one frame draws.

use std::{ops::Range, sync::Arc};

use bevy::{math::DAffine3, prelude::*};
use drape_core::{abi::Pose, frame::Placement};

use crate::cloth::{
    present::{SightingRequest, Stamp},
    rest::Drawing,
};

pub(crate) struct FrameDrawing {
    /// As in `PackedCloth`.
    pub revision: u64,
    pub drawing: Arc<Drawing>,
    pub mesh: AssetId<Mesh>,
    pub placement: Placement,
    /// Where the drawing's words and vertices lie in the shared buffers, in words.
    pub words: Range<u32>,
    pub vertices: Range<u32>,
    /// Always invertible.
    pub world_from_local: DAffine3,
    pub particle_count: u32,
    /// As in `PackedCloth`.
    pub first_guide: u32,
    /// In [`DrawFrame::poses`].
    pub first_pose: Option<u32>,
    pub simulated_share: f32,
    pub morph_target: Option<u32>,
    /// Its vertices have changed since the last frame.
    pub is_due: bool,
    /// It takes no steps, and so is drawn as its last one left it.
    pub is_idle: bool,
}

/// Everything that one frame shows of the solver's results.
#[derive(Resource, Default)]
pub(crate) struct DrawFrame {
    pub drawings: Vec<FrameDrawing>,
    /// `showing.wgsl` explains them.
    pub poses: Vec<Pose>,
    /// How far through the last step to draw, from 0 to 1.
    pub blend: f32,
    /// The moment after this frame's steps.
    pub stamp: Stamp,
    pub requests: Vec<SightingRequest>,
    /// As `SolverFrame::body_slots` gives.
    pub body_slots: u32,
    /// The ticket of the checkpoint to take after this frame.
    pub checkpoint: Option<u64>,
}
