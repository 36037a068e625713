//! The collider buffer: one step's colliders, their swept boxes and their BVHs.

use std::sync::Arc;

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{reactions::Reaction, touches::TouchCounter};
use crate::{
    abi::{Body, BodyPart, MOST_BODIES, MOST_TOUCHES, StepInputs, SweptCollider},
    frame::{Bvhs, SolverFrame},
    simd::lanes::*,
};

/// The solver's own copy, since cloth moves the colliders of rigid bodies within the step.
#[derive(Default)]
pub(crate) struct ColliderBuffer {
    pub colliders: Vec<SweptCollider>,
    /// The boxes that the colliders sweep, sixteen at a time.
    pub boxes: Vec<BoxColumns>,
    pub bvhs: Bvhs,
    /// In m: the least `SweptCollider::finest_edge_cell`.
    pub finest_edge_cell: f32,
    /// What cloth does to each rigid body in this substep, by the body's slot. All buffers share them.
    pub reactions: Arc<[Reaction]>,
    /// The frame's `TouchSums`, which they share too.
    pub touches: Arc<[TouchCounter]>,
}

impl ColliderBuffer {
    /// Takes the step's colliders, none of which cloth pushes.
    pub fn begin_step(&mut self, frame: &SolverFrame, inputs: &StepInputs) {
        let all = frame.colliders_of(inputs).iter();
        self.colliders.clear();
        self.colliders.extend(all.clone().map(|&it| SweptCollider { impulse_unit: 0.0, ..it }));
        self.finest_edge_cell = all.fold(f32::MAX, |least, it| it.finest_edge_cell.min(least));
        self.renew_boxes();
        self.bvhs.clone_from(&frame.bvhs);
        if inputs.body_count > 0 && self.reactions.is_empty() {
            self.reactions = (0..MOST_BODIES).map(|_| Reaction::default()).collect();
        }
        if frame.touch_count > 0 && self.touches.is_empty() {
            self.touches = (0..MOST_TOUCHES).map(|_| TouchCounter::default()).collect();
        }
    }

    /// Becomes a copy of `shared` in which cloth pushes these `bodies`. `parts` has those of all bodies.
    pub fn copy_with_bodies<'a>(
        &mut self,
        shared: &Self,
        bodies: impl Iterator<Item = &'a Body>,
        parts: &[BodyPart],
    ) {
        self.colliders.clone_from(&shared.colliders);
        self.boxes.clone_from(&shared.boxes);
        (self.bvhs, self.reactions) = (shared.bvhs.clone(), shared.reactions.clone());
        self.touches = shared.touches.clone();
        for body in bodies {
            for part in body.parts(parts) {
                self.colliders[part.collider as usize].impulse_unit = body.impulse_unit;
            }
        }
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
