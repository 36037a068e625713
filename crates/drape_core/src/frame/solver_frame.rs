//! Everything that one frame asks of the solver.

use std::{ops::Range, sync::Arc};

use bevy_math::{Affine3A, DAffine3, prelude::*};
use bytemuck::{Pod, Zeroable};

use super::{bvhs::Bvhs, pack::PackedCloth};
use crate::{
    abi::{
        AttachmentConstraint, AttachmentTerm, Body, BodyPart, ClothParams, ClothState, ClothStep,
        Eddy, Guide, Pose, StepInputs, Summary, SweptCollider, Teleport, Zone, split_metres,
    },
    geometry::bounding_box,
};

/// Where a cloth lies in the buffers that all cloths share, in records.
#[derive(Clone)]
pub struct Placement {
    pub slot: u32,
    pub particles: Range<u32>,
    /// In rows of constraints.
    pub elements: Range<u32>,
    pub words: Range<u32>,
}

/// All that a particle takes from one step into the next.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ParticleState {
    pub position: Vec3,
    pub velocity: Vec3,
    /// `recent_motion` and `crowding`, as in `ContactMemory`.
    pub memory: [f32; 4],
    /// As in `ScratchBlock::tether_pulls`.
    pub pull: f32,
    /// As in `ScratchBlock::discs`.
    pub disc: u32,
}

/// Where a cloth is before its first step, after a reset, or when it is restored.
#[derive(Clone)]
pub struct Start {
    pub state: ClothState,
    /// How many starts of this cloth came before this one.
    pub serial: u32,
    origin_from_rest: Affine3A,
    /// Each particle's state, in the solver order. Empty if the shape at rest is moved as a whole.
    posed: Arc<[ParticleState]>,
}

impl Start {
    pub fn new(at_rest: Summary, world_from_rest: DAffine3) -> Self {
        let (origin, offset) = split_metres(world_from_rest.translation);
        let origin_from_rest =
            Affine3A::from_mat3_translation(world_from_rest.matrix3.as_mat3(), offset);
        let summary = at_rest.moved_by(origin_from_rest);
        let state = ClothState { origin, next_origin: origin, summary, ..Zeroable::zeroed() };
        Self { state, serial: 0, origin_from_rest, posed: Default::default() }
    }

    /// The next start, in the animated pose. `anchors` has the cloth's own, and `main` is one of them.
    pub fn again(&self, packed: &PackedCloth, anchors: &[DAffine3], main: usize) -> Self {
        let mut start =
            Self { serial: self.serial + 1, ..Self::new(packed.at_rest, anchors[main]) };
        if !packed.guides.is_empty() {
            let origin = start.state.origin;
            let maps: Vec<_> = anchors.iter().map(|&it| Pose::from(it).seen_from(origin)).collect();
            let pose = |guide: &Guide| ParticleState {
                position: guide.mix(|it| maps[it].transform_point3a(guide.rest.into())).into(),
                ..Default::default()
            };
            start.posed = packed.guides.iter().map(pose).collect();
            [start.state.summary.low, start.state.summary.high] =
                bounding_box(start.posed.iter().map(|it| it.position));
        }
        start
    }

    /// The next start, from a saved state. `particles` are in the solver order.
    pub fn restored(&self, state: ClothState, particles: Arc<[ParticleState]>) -> Self {
        Self { state, serial: self.serial + 1, posed: particles, ..*self }
    }

    /// The state in which the particle at `place` starts, given its rest position.
    pub fn particle(&self, place: usize, rest: Vec3) -> ParticleState {
        let at_rest = || ParticleState {
            position: self.origin_from_rest.transform_point3(rest),
            ..Default::default()
        };
        self.posed.get(place).copied().unwrap_or_else(at_rest)
    }
}

/// One running cloth, as a frame lists it.
#[derive(Clone)]
pub struct FrameCloth {
    /// Never reused, so a restarted cloth is a new one.
    pub id: u64,
    pub packed: Arc<PackedCloth>,
    pub placement: Placement,
    pub start: Start,
    pub params: ClothParams,
    /// For each of `PackedCloth::pieces`, whether it stands still while the rest takes steps. Empty if none does. The
    /// list is replaced, and never changed.
    pub stopped: Arc<[bool]>,
}

/// The input of a backend for one frame. It lists every cloth, not the changes: a solver that missed a
/// frame, or lost its device, needs nothing else to carry on.
#[derive(Default)]
pub struct SolverFrame {
    /// False when a run condition kept this frame from being filled in.
    pub is_queued: bool,
    /// Whether to time the stages of the frame's last tick.
    pub is_profiled: bool,
    /// The number of GPU devices that there had been when the frame was filled in.
    pub device: u32,
    pub cloths: Vec<FrameCloth>,
    /// A tick has a step if any cloth is live. The last also has one for the cloths whose ticks are merged.
    pub steps: Vec<StepInputs>,
    /// For each step, a record for each cloth of its kind.
    pub cloth_steps: Vec<ClothStep>,
    pub work: Work,
    /// The number of ticks, counting each step that settles cloths as one.
    pub ticks: u32,
    /// Where the last tick begins in `steps`.
    pub last_tick: usize,
    /// The teleports to apply before the first step, in the order of the cloths.
    pub teleports: Vec<Teleport>,
    /// For each step and cloth: the map from rest positions to the world for each anchor, as the step
    /// ends; with guides, the same as it begins; and with a wearer or a kick, the three fields of `begin.wgsl`.
    pub anchors: Vec<Pose>,
    /// For each step, every collider.
    pub colliders: Vec<SweptCollider>,
    pub bvhs: Bvhs,
    /// For each step, every wind zone.
    pub wind_zones: Vec<Zone>,
    /// For each step, every eddy.
    pub eddies: Vec<Eddy>,
    /// For each step, every grab, seam and force, by colour.
    pub attachments: Vec<AttachmentConstraint>,
    /// The particles of all `attachments`.
    pub terms: Vec<AttachmentTerm>,
    /// For each step, every body that cloth may push.
    pub bodies: Vec<Body>,
    /// The colliders of all `bodies`.
    pub parts: Vec<BodyPart>,
    /// How many `TouchSums` the colliders have together. They start each frame empty.
    pub touch_count: u32,
}

/// The work that a frame's steps are expected to be, in particles that take a substep: all of them, and those of its last tick.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub all: f32,
    pub last_tick: f32,
}

impl SolverFrame {
    /// Empties the frame, but for the BVHs, and keeps its memory.
    pub fn clear(&mut self) {
        self.is_queued = false;
        self.cloths.clear();
        self.forget_steps();
        self.cloth_steps.clear();
        self.anchors.clear();
        self.colliders.clear();
        self.wind_zones.clear();
        self.eddies.clear();
        self.attachments.clear();
        self.terms.clear();
        self.bodies.clear();
        self.parts.clear();
    }

    pub fn forget_steps(&mut self) {
        (self.ticks, self.last_tick, self.work) = Default::default();
        self.steps.clear();
        self.teleports.clear();
        self.touch_count = 0;
    }

    pub fn add_tick(&mut self, steps: impl IntoIterator<Item = StepInputs>) {
        (self.ticks, self.last_tick) = (self.ticks + 1, self.steps.len());
        self.steps.extend(steps);
    }

    /// The cloths that take `step`.
    pub fn cloths_of(&self, step: &StepInputs) -> impl Iterator<Item = &FrameCloth> {
        self.cloths.iter().filter(|it| it.params.step_kind == step.kind)
    }

    pub fn colliders_of(&self, step: &StepInputs) -> &[SweptCollider] {
        &self.colliders[step.first_collider as usize..][..step.collider_count as usize]
    }

    pub fn bodies_of(&self, step: &StepInputs) -> &[Body] {
        &self.bodies[step.first_body as usize..][..step.body_count as usize]
    }

    pub fn attachments_of(&self, step: &StepInputs) -> &[AttachmentConstraint] {
        &self.attachments[step.first_attachment as usize..][..step.attachment_count as usize]
    }

    /// What a cloth asks of `step`, if it takes it.
    pub fn cloth_step(&self, step: &StepInputs, cloth: &ClothParams) -> Option<&ClothStep> {
        let index = (step.first_cloth_step + cloth.step_index) as usize;
        (cloth.step_kind == step.kind)
            .then(|| &self.cloth_steps[index])
            .filter(|it| it.least_substeps > 0)
    }

    /// One past the last slot that a body has.
    pub fn body_slots(&self) -> u32 {
        self.bodies.iter().map(|it| it.slot + 1).max().unwrap_or(0)
    }
}
