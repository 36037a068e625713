//! The frame while subjects add to it.

use bevy::prelude::*;
use drape_core::{
    abi::{
        AttachmentConstraint, Body, BodyPart, DISTANT, Eddy, GREATEST_SLOWING, LIVE, Pose,
        SETTLING, StepInputs, SweptCollider, Zone,
    },
    bake::SubstepDemand,
    frame::SolverFrame,
};

use crate::cloth::{
    components::ClothSettings,
    runtime::{resources::ClothClock, state::SETTLING_STEP},
    solver::StepStamp,
};

/// In m/s: the least speed at which a pin goes to its place.
const GLIDING_SPEED: f32 = 1.0;

#[derive(Resource, Default)]
pub(crate) struct FrameBuilder {
    /// Subjects add to this only what all steps share: the colliders' BVHs, and the attachments' terms.
    pub frame: SolverFrame,
    /// A step for each of this frame's ticks.
    pub ticks: Vec<StepBuilder>,
    /// The step that settles cloths, in which nothing else moves. It is repeated as often as they need.
    pub settling: StepBuilder,
    /// The number of steps before this frame's first.
    pub steps_before: u64,
    /// In m: the longest teleport. Unseen cloths teleport in every frame, so their distances must not add up.
    pub furthest_teleport: f32,
    /// What the live cloths need, and the distant ones, if there are any; and what those that start or settle need.
    pub(super) live: Option<Needs>,
    pub(super) distant: Option<Needs>,
    pub(super) starting: Needs,
    pub(super) has_settlers: bool,
    /// Builders of earlier ticks, kept for their memory.
    spare: Vec<StepBuilder>,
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
    /// In m: the furthest that an anchor goes, that an attachment or a force takes a particle, and that the air goes.
    pub anchor_travel: f32,
    pub pulled_travel: f32,
    pub air_travel: f32,
    /// The substeps that this step alone needs: for the live cloths, and for the distant ones.
    pub live_demand: SubstepDemand,
    pub distant_demand: SubstepDemand,
    /// The least and the most substeps that the live cloths can have planned for this step, and the distant ones.
    pub(super) live_plan: [u32; 2],
    pub(super) distant_plan: [u32; 2],
    /// Something gives cloth an impulse, which must meet its true inertia.
    pub has_impulses: bool,
}

/// What some cloths ask of a frame's steps.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub demand: SubstepDemand,
    /// In m: the size of their coarsest particle.
    pub largest_size: f32,
    /// One of them is a surface, whose many dispatches cannot be left open.
    pub has_surface: bool,
    /// What their weight asks of a step that goes by no plan.
    pub weight_demand: SubstepDemand,
}

impl Needs {
    pub fn add(&mut self, other: Self) {
        self.demand = self.demand.max(other.demand);
        self.weight_demand = self.weight_demand.max(other.weight_demand);
        self.has_surface |= other.has_surface;
        self.largest_size = self.largest_size.max(other.largest_size);
    }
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

    /// Whether any cloth takes the ticks' steps in full. This is known from `FrameSystems::Gather` on.
    pub fn has_live_cloths(&self) -> bool {
        self.live.is_some()
    }

    /// The end of the ticks that follow `now`, with the disturbance that anchors, forces and attachments bring.
    pub fn end_of_ticks(&self, now: StepStamp) -> StepStamp {
        let mut end = now;
        end.disturb(self.furthest_teleport);
        for step in &self.ticks {
            (end.step, end.seconds) = (end.step + 1, end.seconds + f64::from(step.seconds));
            end.disturb(step.anchor_travel.max(step.pulled_travel));
        }
        end
    }
}

pub(super) fn begin_frame(mut builder: ResMut<FrameBuilder>, clock: Res<ClothClock>) {
    let builder = &mut *builder;
    builder.frame.clear();
    builder.spare.extend(builder.ticks.drain(..).rev());
    for &seconds in &clock.pending {
        builder.ticks.push(builder.spare.pop().unwrap_or_default().emptied(seconds));
    }
    builder.settling = std::mem::take(&mut builder.settling).emptied(SETTLING_STEP);
    (builder.steps_before, builder.furthest_teleport) = (clock.now.step, 0.0);
    (builder.live, builder.distant, builder.starting, builder.has_settlers) = default();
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
            ..default()
        }
    }

    /// In m: the furthest that a collider's surface moves.
    fn collider_travel(&self) -> f32 {
        self.colliders.iter().fold(0.0, |most, it| it.sweep.max(most))
    }

    /// In m: the furthest that anything which moves cloth goes.
    pub(super) fn travel(&self) -> f32 {
        self.anchor_travel.max(self.pulled_travel).max(self.collider_travel()).max(self.air_travel)
    }

    /// Copies the records into `frame`, and gives a live step's inputs. Those still lack their substeps.
    pub(super) fn append_to(
        &self,
        frame: &mut SolverFrame,
        settings: &ClothSettings,
    ) -> StepInputs {
        let inputs = StepInputs {
            gravity: settings.gravity,
            seconds: self.seconds,
            wind: self.wind,
            air_density: settings.air_density,
            substeps: 0,
            first_anchor: frame.anchors.len() as u32,
            first_collider: frame.colliders.len() as u32,
            collider_count: self.colliders.len() as u32,
            collider_travel: self.collider_travel(),
            has_feature_edges: 0,
            first_zone: frame.wind_zones.len() as u32,
            zone_count: self.wind_zones.len() as u32,
            first_eddy: frame.eddies.len() as u32,
            eddy_count: self.eddies.len() as u32,
            kind: LIVE,
            pin_stride: self.anchor_travel + GLIDING_SPEED * self.seconds,
            first_attachment: frame.attachments.len() as u32,
            attachment_count: self.attachments.len() as u32,
            first_body: frame.bodies.len() as u32,
            body_count: self.bodies.len() as u32,
            least_substeps: 0,
            greatest_substeps: SubstepDemand::GREATEST.substeps(self.seconds),
            most_slowing: 1.0,
            plan_divisor: 1,
        };
        let parts_before = frame.parts.len() as u32;
        frame.bodies.extend(
            self.bodies.iter().map(|it| Body { first_part: it.first_part + parts_before, ..*it }),
        );
        frame.parts.extend(&self.body_parts);
        frame.attachments.extend(&self.attachments);
        frame.anchors.extend(&self.anchors);
        frame.colliders.extend(&self.colliders);
        frame.wind_zones.extend(&self.wind_zones);
        frame.eddies.extend(&self.eddies);
        inputs
    }

    /// Completes `inputs` for cloths with these `needs`. Distant cloths take half the substeps.
    pub(super) fn with_substeps(
        &self,
        inputs: StepInputs,
        needs: Needs,
        settings: &ClothSettings,
    ) -> StepInputs {
        let (demand, plan, plan_divisor) = match inputs.kind {
            DISTANT => (self.distant_demand, self.distant_plan, 2),
            _ => (self.live_demand, self.live_plan, 1),
        };
        let demand = demand.max(needs.demand);
        let is_unplanned = needs.has_surface || inputs.kind == SETTLING;
        let fixed = is_unplanned.then(|| demand.max(needs.weight_demand).substeps(self.seconds));
        let fixed = settings.substeps.or(fixed);
        let [least_substeps, substeps] = plan
            .map(|planned| fixed.unwrap_or(planned.max(demand.substeps(self.seconds))))
            .map(|it| it.div_ceil(plan_divisor));
        let may_slow = fixed.is_none() && !self.has_impulses && self.bodies.is_empty();
        let has_feature_edges =
            self.colliders.iter().any(|it| it.finest_edge_cell < needs.largest_size);
        StepInputs {
            substeps,
            least_substeps,
            plan_divisor,
            most_slowing: if may_slow { GREATEST_SLOWING } else { 1.0 },
            has_feature_edges: has_feature_edges.into(),
            ..inputs
        }
    }
}
