//! The frame while subjects add to it.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use drape_core::{
    abi::{
        AttachmentConstraint, Body, BodyPart, ClothStep, Eddy, PINS, Pose, StepInputs,
        SweptCollider, Zone,
    },
    frame::SolverFrame,
};

use crate::cloth::{
    components::ClothSettings,
    runtime::{resources::ClothClock, state::SETTLING_STEP},
    solver::StepStamp,
};

#[derive(Resource, Default)]
pub(crate) struct FrameBuilder {
    /// Subjects add to this only what all steps share: the colliders' BVHs, and the attachments' terms.
    pub frame: SolverFrame,
    /// A step for each of this frame's ticks.
    pub ticks: Vec<StepBuilder>,
    /// The colliders that no step has yet, since their meshes are being indexed. Only their boxes and layers are known.
    pub awaited_colliders: Vec<SweptCollider>,
    /// The step that settles cloths, in which nothing else moves. It is repeated as often as they need.
    pub settling: StepBuilder,
    /// How often this frame takes that step. It is known from `FrameSystems::Settling` on.
    pub settling_count: u32,
    /// What takes the place of that step's colliders in some of its repeats, in the order of those.
    pub stand_ins: Vec<StandIn>,
    /// For each cloth that starts across a limb, the steps of settling in which it is untangled.
    pub untangling_steps: EntityHashMap<u32>,
    /// Pairs of cloths that hold each other, and so settle together. It is filled in `FrameSystems::Begin`.
    pub partners: Vec<[Entity; 2]>,
    /// The `StepStamp::changes` after this frame, if it moves any cloth.
    pub changes: u64,
    /// The number of steps before this frame's first.
    pub steps_before: u64,
    /// The one step that takes the place of all those ticks for the cloths that lag. It is filled only if some do.
    pub merged: StepBuilder,
    /// Whether any cloth takes the ticks' own steps, and whether any lags. These are known from `FrameSystems::Gather` on.
    pub has_live_cloths: bool,
    pub has_lagging_cloths: bool,
    pub(super) has_settlers: bool,
    /// Builders of earlier ticks, kept for their memory.
    spare: Vec<StepBuilder>,
}

/// Takes the place of the collider at `index` in one `step` of a frame's settling.
pub(crate) struct StandIn {
    pub step: u32,
    pub index: usize,
    pub collider: SweptCollider,
}

/// What moves during one step.
#[derive(Default)]
pub(crate) struct StepBuilder {
    pub seconds: f32,
    /// The anchors' poses, in the order that `SolverFrame::anchors` gives.
    pub anchors: Vec<Pose>,
    pub colliders: Vec<SweptCollider>,
    /// In m/s: the global wind, with its gusts.
    pub wind: Vec3,
    pub wind_zones: Vec<Zone>,
    pub eddies: Vec<Eddy>,
    pub attachments: Vec<AttachmentConstraint>,
    /// Each body's `first_part` counts from the first of `body_parts`.
    pub bodies: Vec<Body>,
    /// Each body's centre of mass as the step begins.
    pub body_centers: Vec<Vec3>,
    pub body_parts: Vec<BodyPart>,
    /// In m: the furthest that the global wind goes.
    pub air_travel: f32,
    /// A record for each cloth that takes the step.
    pub(super) cloths: Vec<ClothStep>,
    /// The most substeps that one of those can take, and in m the size of their coarsest particle.
    pub(super) most_substeps: u32,
    pub(super) largest_size: f32,
    /// The work that they are expected to be.
    pub(super) work: f32,
}

impl FrameBuilder {
    /// The ticks' steps, or the one that settles cloths.
    pub fn steps_mut(&mut self, is_settling: bool) -> &mut [StepBuilder] {
        if is_settling { std::slice::from_mut(&mut self.settling) } else { &mut self.ticks }
    }

    /// The number of steps after this frame's ticks.
    pub fn steps_after(&self) -> u64 {
        self.steps_before + self.ticks.len() as u64
    }

    /// The start of the ticks that follow `now`, with all that the frame does to any cloth before them.
    pub fn start_of_ticks(&self, now: StepStamp) -> StepStamp {
        StepStamp { changes: self.changes, ..now }
    }

    /// The end of the ticks that follow `now`, with all that the frame does to any cloth.
    pub fn end_of_ticks(&self, now: StepStamp) -> StepStamp {
        let seconds = self.ticks.iter().fold(now.seconds, |sum, it| sum + f64::from(it.seconds));
        StepStamp { step: now.step + self.ticks.len() as u64, seconds, changes: self.changes }
    }

    /// Gives the merged step the colliders' whole sweeps, and the wind of the last tick.
    pub(super) fn merge_ticks(&mut self) {
        let ([first, later @ ..], Some(last)) = (&self.ticks[..], self.ticks.last()) else {
            return;
        };
        self.merged.colliders.extend(first.colliders.iter().enumerate().map(
            |(index, &collider)| {
                later.iter().fold(collider, |all, step| all.followed_by(&step.colliders[index]))
            },
        ));
        self.merged.wind = last.wind;
        self.merged.wind_zones.extend(&last.wind_zones);
        self.merged.eddies.extend(&last.eddies);
    }
}

pub(super) fn begin_frame(mut builder: ResMut<FrameBuilder>, clock: Res<ClothClock>) {
    let builder = &mut *builder;
    builder.frame.clear();
    builder.stand_ins.clear();
    builder.untangling_steps.clear();
    builder.partners.clear();
    builder.spare.extend(builder.ticks.drain(..).rev());
    for &seconds in &clock.pending {
        builder.ticks.push(builder.spare.pop().unwrap_or_default().emptied(seconds));
    }
    builder.settling = std::mem::take(&mut builder.settling).emptied(SETTLING_STEP);
    builder.merged = std::mem::take(&mut builder.merged).emptied(clock.pending.iter().sum());
    (builder.steps_before, builder.changes) = (clock.now.step, clock.now.changes + 1);
    (builder.has_live_cloths, builder.has_lagging_cloths, builder.has_settlers) = default();
}

impl StepBuilder {
    /// An empty step of `seconds`, in the memory of this one.
    fn emptied(self, seconds: f32) -> Self {
        fn cleared<T>(mut records: Vec<T>) -> Vec<T> {
            records.clear();
            records
        }
        Self {
            seconds,
            anchors: cleared(self.anchors),
            colliders: cleared(self.colliders),
            wind_zones: cleared(self.wind_zones),
            eddies: cleared(self.eddies),
            attachments: cleared(self.attachments),
            bodies: cleared(self.bodies),
            body_centers: cleared(self.body_centers),
            body_parts: cleared(self.body_parts),
            cloths: cleared(self.cloths),
            ..default()
        }
    }

    /// The bytes of the step's longest list. Colliders count double, since they share their buffer with the BVHs.
    pub(super) fn longest_list(&self) -> usize {
        let lists = [
            size_of_val(&self.anchors[..]),
            2 * size_of_val(&self.colliders[..]),
            size_of_val(&self.wind_zones[..]),
            size_of_val(&self.attachments[..]),
            size_of_val(&self.bodies[..]),
            size_of_val(&self.body_parts[..]),
            size_of_val(&self.cloths[..]),
        ];
        lists.into_iter().fold(1, usize::max)
    }

    /// Copies the records into `frame`, and gives the inputs of a step of this `kind`.
    pub(super) fn append_to(
        &self,
        frame: &mut SolverFrame,
        kind: u32,
        settings: &ClothSettings,
    ) -> StepInputs {
        let inputs = StepInputs {
            gravity: settings.gravity,
            seconds: self.seconds,
            wind: self.wind,
            air_density: settings.air_density,
            substeps: self.most_substeps,
            first_anchor: frame.anchors.len() as u32,
            first_collider: frame.colliders.len() as u32,
            collider_count: self.colliders.len() as u32,
            collider_travel: self.colliders.iter().fold(0.0, |most, it| it.sweep.max(most)),
            has_feature_edges: self
                .colliders
                .iter()
                .any(|it| it.finest_edge_cell < self.largest_size)
                .into(),
            first_zone: frame.wind_zones.len() as u32,
            zone_count: self.wind_zones.len() as u32,
            first_eddy: frame.eddies.len() as u32,
            eddy_count: self.eddies.len() as u32,
            kind,
            first_cloth_step: frame.cloth_steps.len() as u32,
            first_attachment: frame.attachments.len() as u32,
            attachment_count: self.attachments.len() as u32,
            first_body: frame.bodies.len() as u32,
            body_count: self.bodies.len() as u32,
            has_pulling_pins: self.attachments.iter().any(|it| it.kind == PINS).into(),
            is_fused: 0,
            padding: default(),
        };
        let parts_before = frame.parts.len() as u32;
        frame.bodies.extend(
            self.bodies.iter().map(|it| Body { first_part: it.first_part + parts_before, ..*it }),
        );
        frame.parts.extend(&self.body_parts);
        frame.attachments.extend(&self.attachments);
        frame.cloth_steps.extend(&self.cloths);
        frame.anchors.extend(&self.anchors);
        frame.colliders.extend(&self.colliders);
        frame.wind_zones.extend(&self.wind_zones);
        frame.eddies.extend(&self.eddies);
        inputs
    }
}
