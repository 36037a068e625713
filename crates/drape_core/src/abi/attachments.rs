//! Grabs, seams and forces on points, as the solvers see them. `gpu/types.wgsl` explains the fields.

use bevy_math::prelude::*;
use bytemuck::{Pod, Zeroable};

use super::{pose::split_metres, records::NONE};

/// In one step. The attachments of a frame's 64 steps fit one of WebGPU's bindings.
pub const MOST_ATTACHMENTS: usize = 16_384;
pub const MOST_TERMS: usize = 1 << 17;
/// The kinds of [`AttachmentConstraint`].
pub const SEAM: u32 = 0;
pub const GRAB: u32 = 1;
pub const FORCE: u32 = 2;
/// In m/s: how fast an attachment draws its ends together. `attachments.wgsl` has the same number.
pub const CLOSING_SPEED: f32 = 3.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AttachmentConstraint {
    pub origin: IVec3,
    pub kind: u32,
    pub offset: Vec3,
    pub line: f32,
    pub travel: Vec3,
    pub body: u32,
    pub lever: Vec3,
    pub longest_pull: f32,
    pub force: Vec3,
    pub max_force: f32,
    pub first_term: u32,
    pub term_count: u32,
    pub color_end: u32,
    pub padding: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AttachmentTerm {
    pub slot: u32,
    /// In the stored order.
    pub particle: u32,
    pub share: f32,
}

impl AttachmentConstraint {
    pub fn new(kind: u32, terms: std::ops::Range<usize>) -> Self {
        let (first_term, term_count) = (terms.start as u32, terms.len() as u32);
        Self { kind, first_term, term_count, body: NONE, max_force: f32::MAX, ..Zeroable::zeroed() }
    }

    /// Has a grab's goal go from `start` to `end` in the step.
    pub fn aimed(self, [start, end]: [Vec3; 2]) -> Self {
        let (origin, offset) = split_metres(start.as_dvec3());
        Self { origin, offset, travel: end - start, ..self }
    }

    pub fn terms<'a>(&self, all: &'a [AttachmentTerm]) -> &'a [AttachmentTerm] {
        &all[self.first_term as usize..][..self.term_count as usize]
    }
}
