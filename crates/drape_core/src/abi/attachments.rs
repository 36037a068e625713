//! Grabs, seams, forces on points and pins that pull, as the solvers see them.

use bevy_math::prelude::*;
use bytemuck::Zeroable;

use super::{declare::shared, particles::NONE, pose::split_metres, wgsl::RUST_ONLY};

shared! {
    /// The most attachments in one step. Those of 64 steps fit one of WebGPU's bindings.
    pub const MOST_ATTACHMENTS: usize = 16_384;
    /// The most terms that a step's attachments have together.
    pub const MOST_TERMS: usize = 1 << 17;
    /// The kind of attachment that joins two points of cloth.
    pub const SEAM: u32 = 0;
    /// The kind of attachment that draws a point to a goal.
    pub const GRAB: u32 = 1;
    /// The kind of attachment that is an external force on a point.
    pub const FORCE: u32 = 2;
    /// The kind of attachment whose terms are pins that pull on its body. Its goal is that body's centre of mass, and a
    /// term's share is the inverse mass that the pin has while the fabric is solved. `pins.wgsl` explains it.
    pub const PINS: u32 = 3;
    /// In m/s: how fast an attachment draws its ends together. Any faster, and a distant goal would crack the
    /// cloth like a whip.
    pub const CLOSING_SPEED: f32 = 3.0;

    /// A constraint or a force on a weighted sum of particles, of any cloths.
    pub struct AttachmentConstraint {
        /// With `offset`, a grab's goal as the step begins.
        pub origin: IVec3,
        pub kind: u32,
        pub offset: Vec3,
        /// How far the sum may be from the goal.
        pub line: f32,
        pub travel: Vec3,
        /// Among the step's bodies: the one that carries the goal, or `NONE`.
        pub body: u32,
        /// From that body's centre of mass to the goal.
        pub lever: Vec3,
        /// In kg·m: the greatest force times the square of a substep, beyond which the cloth would only stretch.
        pub longest_pull: f32,
        pub force: Vec3,
        pub max_force: f32,
        pub first_term: u32,
        pub term_count: u32,
        /// Among the step's attachments: the end of the run that shares no particle and no body with this one.
        pub color_end: u32,
        pub padding: u32 as RUST_ONLY,
    }

    /// One particle of an attachment's sum.
    pub struct AttachmentTerm {
        /// The slot of the particle's cloth.
        pub slot: u32,
        /// The particle's index in its cloth's solver order.
        pub particle: u32,
        /// The particle's weight in the sum.
        pub share: f32,
    }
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

    /// The first term and the last. Those of a seam are in its two cloths.
    pub fn ends(&self, all: &[AttachmentTerm]) -> [AttachmentTerm; 2] {
        [0, self.term_count - 1].map(|it| all[(self.first_term + it) as usize])
    }

    pub fn terms<'a>(&self, all: &'a [AttachmentTerm]) -> &'a [AttachmentTerm] {
        &all[self.first_term as usize..][..self.term_count as usize]
    }
}
