//! What one frame draws and reads back.

use std::{ops::Range, sync::Arc};

use bevy::{math::DAffine3, prelude::*};
use drape_core::{
    abi::{Pose, SweptCollider},
    frame::Placement,
};

use crate::cloth::{
    rest::Drawing,
    solver::interface::{ReadbackRequest, StepStamp},
};

/// A `DrawRequest`, which explains the fields, in the form that the render world keeps.
pub(crate) struct FrameDrawing {
    /// `Drawing::revision`.
    pub revision: u64,
    pub drawing: Arc<Drawing>,
    pub mesh: AssetId<Mesh>,
    pub placement: Placement,
    pub words: Range<u32>,
    pub vertices: Range<u32>,
    pub world_from_local: DAffine3,
    /// Zero for a cloth's further meshes, which use the particles that its first has shown.
    pub particle_count: u32,
    /// `PackedCloth::first_guide`.
    pub first_guide: u32,
    /// Where the drawing's poses begin in [`DrawFrame::poses`].
    pub first_pose: Option<u32>,
    /// Where its anchors begin there.
    pub first_anchor: u32,
    /// Where its colliders lie in [`DrawFrame::colliders`].
    pub colliders: Range<u32>,
    pub supports: [Vec3; 2],
    pub thickness: f32,
    pub simulated_share: f32,
    pub morph_target: Option<u32>,
    pub is_due: bool,
    pub is_idle: bool,
}

/// Everything that one frame shows of the solver's results.
#[derive(Resource, Default)]
pub(crate) struct DrawFrame {
    pub drawings: Vec<FrameDrawing>,
    /// The `DrawRequest::poses` and `anchors` of all drawings, end to end.
    pub poses: Vec<Pose>,
    /// The `DrawRequest::colliders` of all drawings, end to end.
    pub colliders: Vec<SweptCollider>,
    /// The meshes that are attached to points of those.
    #[cfg(feature = "pbr")]
    pub placements: Vec<crate::cloth::solver::interface::MeshPlacement>,
    /// How far through the last step to draw, from 0 to 1.
    pub blend: f32,
    /// The moment after this frame's steps.
    pub stamp: StepStamp,
    pub requests: Vec<ReadbackRequest>,
    /// One past the last slot that a rigid body has.
    pub body_slots: u32,
    /// `SolverFrame::touch_count`.
    pub touch_count: u32,
    /// The ticket of the checkpoint to take after this frame.
    pub checkpoint: Option<u64>,
}
