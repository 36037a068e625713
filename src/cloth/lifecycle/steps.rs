//! Gathers this frame's steps, and all that they read, into a [`SolverFrame`].

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData, system::SystemParam},
    math::DAffine3,
    prelude::*,
};
use bytemuck::Zeroable;

use super::{
    Backend, ClothClock, ClothStats, ClothStatus, Poses,
    instance::Instance,
    poses::{StepTimes, precise},
    report::Reporter,
    start::{Life, Stage},
};
use crate::cloth::{
    authoring::{ClothCollider, ClothSettings, Fabric, SelfCollision},
    problem::ClothProblem,
    solver::{
        FrameCloth, SolverFrame, SubstepDemand,
        records::{ClothParams, Pose, StepInputs, SweptCollider},
    },
};

/// What the solver uses while the user's [`ClothSettings`] are invalid.
#[derive(Resource, Default, Deref)]
pub(crate) struct LastValidSettings(ClothSettings);

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Stepped {
    entity: Entity,
    life: &'static mut Life,
    status: &'static mut ClothStatus,
    fabric: Option<&'static Fabric>,
    self_collision: Option<&'static SelfCollision>,
    is_disabled: Has<Disabled>,
}

/// The entities that move cloth: colliders and anchors.
#[derive(SystemParam)]
pub(crate) struct Movers<'w, 's> {
    poses: ResMut<'w, Poses>,
    transforms: TransformHelper<'w, 's>,
    colliders: Query<'w, 's, (Entity, &'static ClothCollider)>,
    disabled: Query<'w, 's, (), With<Disabled>>,
    in_order: Local<'s, Vec<(Entity, ClothCollider)>>,
}

#[derive(SystemParam)]
pub(crate) struct Clocks<'w> {
    cloth: ResMut<'w, ClothClock>,
    frame: Res<'w, Time<Virtual>>,
    fixed: Res<'w, Time<Fixed>>,
    backend: Res<'w, Backend>,
}

/// What moves during one step.
#[derive(Default)]
struct Motion {
    anchors: Vec<Pose>,
    colliders: Vec<SweptCollider>,
    /// The furthest that any of them goes, in m.
    furthest: f32,
}

/// Kept between frames for its memory.
#[derive(Default)]
pub(crate) struct Scratch {
    times: StepTimes,
    motions: Vec<Motion>,
}

pub(crate) fn queue_steps(
    mut cloths: Query<Stepped>,
    (wanted, mut settings): (Res<ClothSettings>, ResMut<LastValidSettings>),
    (mut frame, mut stats): (ResMut<SolverFrame>, ResMut<ClothStats>),
    mut clocks: Clocks,
    mut movers: Movers,
    mut reporter: Reporter,
    mut scratch: Local<Scratch>,
) {
    match wanted.check() {
        Ok(()) => settings.0 = *wanted,
        Err(problem) => reporter.report(None, &problem),
    }
    let Scratch { times, motions } = &mut *scratch;
    clocks.find_step_times(times);
    motions.resize_with(motions.len().max(times.fractions.len()), default);
    let motions = &mut motions[..times.fractions.len()];
    movers.sweep_colliders(times, motions, &mut reporter);

    frame.clear();
    frame.is_queued = true;
    stats.particles = 0;
    let mut demand = SubstepDemand::LEAST;
    for mut cloth in &mut cloths {
        let fabric = cloth.fabric.copied().unwrap_or_default();
        let status = status_of(&cloth.life.stage, &fabric);
        if let ClothStatus::Failed(problem) = &status {
            reporter.report(Some(cloth.entity), problem);
        } else if let Some(problem) = &cloth.life.last_problem {
            reporter.report(Some(cloth.entity), problem);
        }
        let is_running = status == ClothStatus::Running && !cloth.is_disabled;
        cloth.status.set_if_neq(status);
        let Some(instance) = cloth.life.instance_mut() else { continue };
        instance.warnings.iter().for_each(|problem| reporter.report(Some(cloth.entity), problem));

        let mut params = idle_params(instance, motions.first().map_or(0, |it| it.anchors.len()));
        if let Err(problem) = movers.follow_anchors(instance, times, motions) {
            reporter.report(Some(cloth.entity), &problem);
        }
        if is_running {
            stats.particles += instance.particle_count();
            demand = demand.max(instance.demand);
        }
        if !std::mem::take(&mut instance.is_new) && is_running {
            let mode = cloth.self_collision.copied().unwrap_or_default();
            params.run(&fabric, mode, instance.packed.own_density, settings.gravity);
        }
        let (id, packed, placement) = (instance.id, instance.packed.clone(), instance.placement());
        frame.cloths.push(FrameCloth { id, packed, placement, start: instance.start, params });
    }
    movers.poses.end_frame();

    let ClothClock { pending, now, .. } = &mut *clocks.cloth;
    for (seconds, motion) in pending.drain(..).zip(motions) {
        stats.substeps = settings.substeps.unwrap_or(demand.substeps(seconds));
        now.step += 1;
        now.seconds += f64::from(seconds);
        now.disturbance +=
            f64::from(std::mem::take(&mut motion.furthest).max(settings.wind.length() * seconds));
        let inputs = StepInputs {
            gravity: settings.gravity,
            seconds,
            wind: settings.wind,
            air_density: settings.air_density,
            substeps: stats.substeps,
            first_anchor: frame.anchors.len() as u32,
            first_collider: frame.colliders.len() as u32,
            collider_count: motion.colliders.len() as u32,
        };
        frame.steps.push(inputs);
        frame.anchors.append(&mut motion.anchors);
        frame.colliders.append(&mut motion.colliders);
    }
}

fn status_of(stage: &Stage, fabric: &Fabric) -> ClothStatus {
    match (stage, fabric.check()) {
        (Stage::Failed(problem), _) => ClothStatus::Failed(problem.clone()),
        (_, Err(problem)) => ClothStatus::Failed(problem),
        (Stage::Loading, Ok(())) => ClothStatus::Loading,
        (Stage::Building(_), Ok(())) => ClothStatus::Building,
        (Stage::Built(_), Ok(())) => ClothStatus::Running,
    }
}

fn idle_params(instance: &Instance, first_anchor: usize) -> ClothParams {
    let placement = instance.placement();
    ClothParams {
        first_particle: placement.particles.start,
        particle_count: instance.particle_count(),
        first_element: placement.elements.start,
        first_word: placement.words.start,
        first_anchor: first_anchor as u32,
        longest_tether: instance.packed.longest_tether,
        ..Zeroable::zeroed()
    }
}

impl Clocks<'_> {
    fn find_step_times(&self, times: &mut StepTimes) {
        let mut left: f32 =
            self.fixed.overstep().as_secs_f32() + self.cloth.pending.iter().sum::<f32>();
        let fractions = self.cloth.pending.iter().map(|seconds| {
            left -= seconds;
            (1.0 - left / self.frame.delta_secs().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
        });
        times.fractions.clear();
        times.fractions.extend(fractions);
        times.is_paused = self.cloth.paused || self.frame.is_paused() || !self.backend.is_ready();
    }
}

impl Movers<'_, '_> {
    fn sweep_colliders(
        &mut self,
        times: &StepTimes,
        motions: &mut [Motion],
        reporter: &mut Reporter,
    ) {
        // The order of a query changes with the components present, and the order of contacts
        // shows in the last bits of the result.
        self.in_order.extend(self.colliders.iter().map(|(entity, &collider)| (entity, collider)));
        self.in_order.sort_unstable_by_key(|(entity, _)| entity.index_u32());
        for (entity, collider) in self.in_order.drain(..) {
            let poses = self
                .poses
                .over_steps(entity, &self.transforms, times)
                .ok_or(ClothProblem::InvalidTransform);
            match collider.check().and(poses) {
                Ok(poses) => {
                    for (motion, ends) in motions.iter_mut().zip(poses.windows(2)) {
                        let [start, end] = [ends[0], ends[1]].map(|pose| pose.compute_transform());
                        let swept = SweptCollider::new(&collider, &start, &end);
                        motion.furthest = motion.furthest.max(swept.sweep());
                        motion.colliders.push(swept);
                    }
                }
                Err(problem) => reporter.report(Some(entity), &problem),
            }
        }
    }

    /// Pins whose anchor is lost or disabled stay where they are.
    fn follow_anchors(
        &mut self,
        instance: &mut Instance,
        times: &StepTimes,
        motions: &mut [Motion],
    ) -> Result<(), ClothProblem> {
        let rest = instance.packed.at_rest;
        let mut result = Ok(());
        for anchor in &mut instance.anchors {
            let poses =
                anchor.entity.and_then(|it| self.poses.over_steps(it, &self.transforms, times));
            if let (Some(entity), None) = (anchor.entity, poses)
                && !self.disabled.contains(entity)
            {
                result = Err(ClothProblem::AnchorLost { anchor: entity });
            }
            for (step, motion) in motions.iter_mut().enumerate() {
                if let Some(poses) = poses.filter(|_| !instance.is_new) {
                    let from_rest = (anchor.anchor_from_rest).get_or_insert_with(|| {
                        precise(&poses[0]).inverse() * anchor.world_from_rest
                    });
                    let moved = precise(&poses[step + 1]) * *from_rest;
                    motion.furthest = motion.furthest.max(sweep(
                        anchor.world_from_rest,
                        moved,
                        rest.low,
                        rest.high,
                    ));
                    anchor.world_from_rest = moved;
                }
                motion.anchors.push(anchor.world_from_rest.into());
            }
        }
        result
    }
}

/// A bound on how far any point of a box moves between two poses.
fn sweep(start: DAffine3, end: DAffine3, low: Vec3, high: Vec3) -> f32 {
    let center = low.midpoint(high).as_dvec3();
    let turning = (end.matrix3 - start.matrix3).abs() * (0.5 * (high - low)).as_dvec3();
    (end.transform_point3(center).distance(start.transform_point3(center)) + turning.length())
        as f32
}
