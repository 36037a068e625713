//! The collider buffer: one step's colliders, their swept boxes and their BVHs.

use std::sync::Arc;

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::reactions::Reaction;
use crate::{
    abi::{BvhEntry, StepInputs, SweptCollider},
    frame::SolverFrame,
    simd::lanes::*,
};

/// The solver's own copy, since cloth moves the colliders of rigid bodies within the step.
#[derive(Default)]
pub(crate) struct ColliderBuffer {
    pub colliders: Vec<SweptCollider>,
    /// The boxes that the colliders sweep, sixteen at a time.
    pub boxes: Vec<BoxColumns>,
    pub bvhs: Arc<[BvhEntry]>,
    /// What cloth does to each rigid body in this substep, by the body's slot.
    pub reactions: Vec<Reaction>,
}

impl ColliderBuffer {
    pub fn begin_step(&mut self, frame: &SolverFrame, inputs: &StepInputs) {
        self.colliders.clear();
        self.colliders.extend_from_slice(
            &frame.colliders[inputs.first_collider as usize..][..inputs.collider_count as usize],
        );
        self.renew_boxes();
        self.bvhs.clone_from(&frame.bvhs);
        let slots = self.reactions.len().max(frame.body_slots() as usize);
        self.reactions.resize_with(slots, Reaction::default);
    }

    /// Must follow any change to `colliders`.
    pub fn renew_boxes(&mut self) {
        self.boxes.clear();
        self.boxes.resize(self.colliders.len().div_ceil(LANES), BoxColumns::EMPTY);
        for (index, collider) in self.colliders.iter().enumerate() {
            self.boxes[index / LANES].set(index % LANES, [collider.low, collider.high]);
        }
    }
}

/// The least and the greatest corners of sixteen boxes, in the world.
#[derive(Clone, Copy)]
pub(crate) struct BoxColumns([[Column; 3]; 2]);

impl BoxColumns {
    pub const EMPTY: Self = Self([[Column([f32::MAX; LANES]); 3], [Column([f32::MIN; LANES]); 3]]);

    #[inline(always)]
    pub fn set(&mut self, lane: usize, corners: [Vec3; 2]) {
        two!(end => three!(axis => self.0[end][axis].0[lane] = corners[end][axis]));
    }

    /// A bit for each of the boxes that overlaps the given one.
    #[inline(always)]
    pub fn overlapping<S: Simd>(&self, simd: S, [low, high]: [Vec3; 2]) -> u64 {
        let [x, y, z] = three!(axis =>
            self.0[0][axis].load(simd).simd_le(high[axis]) & self.0[1][axis].load(simd).simd_ge(low[axis]));
        (x & y & z).to_bitmask()
    }
}
