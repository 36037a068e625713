//! Gathers this frame's steps, and all that they read, into a [`SolverFrame`].

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData, system::SystemParam},
    prelude::*,
};
use bytemuck::Zeroable;

use super::{
    Backend, ClothClock, ClothStats, ClothStatus,
    instance::Instance,
    life::{Life, Stage},
    movers::{Motion, Movers},
    poses::StepTimes,
    report::Reporter,
    shoves::Steps,
    step_inputs::{Needs, take_step},
    stitching::Needles,
};
use crate::cloth::{
    authoring::{
        ClothForces, ClothGuide, ClothLayers, ClothMotion, ClothSettings, ClothTeleport, Fabric,
        Pressure, SelfCollision,
    },
    problem::ClothProblem,
    solver::{
        FrameCloth, SolverFrame,
        records::{ClothParams, LIVE, Layers, NONE, SETTLING, StepInputs},
        wind::Weather,
    },
};

/// In s, whatever the game's own step.
const SETTLING_STEP: f32 = 1.0 / 60.0;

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
    pressure: Option<&'static Pressure>,
    layers: Option<&'static ClothLayers>,
    motion: Option<&'static ClothMotion>,
    guide: Option<&'static ClothGuide>,
    forces: Option<&'static mut ClothForces>,
    is_disabled: Has<Disabled>,
}

#[derive(SystemParam)]
pub(crate) struct Clocks<'w> {
    cloth: ResMut<'w, ClothClock>,
    frame: Res<'w, Time<Virtual>>,
    fixed: Res<'w, Time<Fixed>>,
    backend: Res<'w, Backend>,
}

/// Kept between frames for its memory.
#[derive(Default)]
pub(crate) struct Scratch {
    times: StepTimes,
    motions: Vec<Motion>,
    /// That of the steps that settle cloths, in which nothing else moves.
    still: Motion,
    kicks: Vec<Vec3>,
}

pub(crate) fn queue_steps(
    mut cloths: Query<Stepped>,
    (wanted, mut settings): (Res<ClothSettings>, ResMut<LastValidSettings>),
    (mut frame, mut stats): (ResMut<SolverFrame>, ResMut<ClothStats>),
    mut clocks: Clocks,
    (mut movers, mut needles): (Movers, Needles),
    mut reporter: Reporter,
    (mut scratch, mut weather): (Local<Scratch>, ResMut<Weather>),
) {
    match wanted.check() {
        Ok(()) => settings.0 = *wanted,
        Err(problem) => reporter.report(None, &problem),
    }
    let Scratch { times, motions, still, kicks } = &mut *scratch;
    clocks.find_step_times(times, &settings);
    motions.resize_with(motions.len().max(times.fractions.len()), default);
    let motions = &mut motions[..times.fractions.len()];
    movers.sweep_colliders((times, false), motions, &mut reporter);
    movers.place_bodies((times, clocks.cloth.now.step), motions, &mut reporter);
    movers.place_zones((times, false), motions, &mut reporter);

    frame.clear();
    frame.is_queued = true;
    frame.trees = movers.meshes.trees.clone();
    (stats.particles, stats.pattern_bytes) = (0, 0);
    let mut needs = Needs::default();
    let ClothClock { pending, now, .. } = &mut *clocks.cloth;
    let mut steps = Steps { before: now.step, seconds: pending, motions };
    for mut cloth in &mut cloths {
        let mut report = |problem: &ClothProblem| reporter.report(Some(cloth.entity), problem);
        let fabric = cloth.fabric.copied().unwrap_or_default();
        let mode = cloth.self_collision.copied().unwrap_or_default();
        let has_shaders = clocks.backend.can_run(mode);
        let status = status_of(&cloth.life.stage, &fabric, has_shaders);
        if let ClothStatus::Failed(problem) = &status {
            report(problem);
        } else if let Some(problem) = &cloth.life.last_problem {
            report(problem);
        }
        let is_running = status == ClothStatus::Running && !cloth.is_disabled;
        cloth.status.set_if_neq(status);
        let mut forces = cloth.forces.filter(|it| !it.0.is_empty());
        let Some(instance) = cloth.life.instance_mut() else {
            forces.iter_mut().for_each(|it| it.skip_steps());
            continue;
        };
        instance.warnings.iter().for_each(&mut report);
        stats.pattern_bytes += instance.pattern.bytes();
        // A tear lets the gas out.
        let pressure = cloth.pressure.filter(|_| !instance.pattern.is_torn());
        let pressure = or_default(pressure, |it| check_pressure(it, instance), &mut report);
        let motion = or_default(cloth.motion, ClothMotion::check, &mut report);
        let guide = or_default(cloth.guide, ClothGuide::check, &mut report);
        let guide = if instance.packed.guides.is_empty() { default() } else { guide };
        instance.simulated_share = guide.blend;
        movers.trace_anchors(instance, times).unwrap_or_else(|problem| report(&problem));

        let is_new = std::mem::take(&mut instance.is_new);
        let is_restored = std::mem::take(&mut instance.is_restored);
        let is_reset = !is_restored
            && match is_new {
                true => !instance.pattern.following.joints.is_empty(),
                false => {
                    movers.teleport_of(cloth.entity, instance, &motion)
                        == Some(ClothTeleport::ResetShape)
                }
            };
        let starts = is_new || is_reset || is_restored;
        instance.has_moved |= is_restored || (is_running && !starts && !pending.is_empty());
        kicks.clear();
        match &mut forces {
            Some(forces) if is_running && !starts => {
                let weighed = (&*instance, instance.packed.mass_scale(fabric.density));
                forces.deliver(weighed, &mut steps, (&mut frame.terms, kicks), &mut report);
            }
            Some(forces) if is_restored => forces.0.retain(|it| it.step.is_none()),
            _ => forces.iter_mut().for_each(|it| it.skip_steps()),
        }
        (instance.is_kicked, instance.listed_at) = (!kicks.is_empty(), frame.cloths.len());
        let poses = if starts { Some(&*still) } else { steps.motions.first() };
        let mut params = idle_params(instance, poses.map_or(0, |it| it.anchors.len()));
        let mut anchors = instance.anchors.iter().filter_map(|it| it.entity);
        params.carrier =
            anchors.find_map(|it| movers.bodies.slot_under(it, &movers.parents)).unwrap_or(NONE);
        if starts && !is_restored {
            instance.errands.begin_again(now.step + pending.len() as u64);
        }
        if is_reset {
            now.disturbance += f64::from(instance.reset());
        }
        if starts {
            instance.push_poses(&mut still.anchors, Zeroable::zeroed());
        } else {
            if let Some((jump, distance)) = instance.catch_up() {
                frame.jumps.push(jump);
                now.disturbance += 2.0 * f64::from(distance);
            }
            instance.walk(steps.motions, (pending, kicks), &motion, fabric.damping);
        }

        let has_surface = mode == SelfCollision::Surface && has_shaders;
        let surface_cell = instance.pattern.fineness.cell().filter(|_| has_surface);
        if is_running {
            stats.particles += instance.particle_count();
            let traits = (&fabric, &pressure, surface_cell.is_some());
            needs.add(instance, traits, &settings, (steps.motions.last(), params.carrier));
        }
        if is_running && (!starts || (motion.settle_seconds > 0.0 && !is_restored)) {
            params.layers = Layers::new(cloth.layers);
            params.run(&fabric, mode, instance.packed.own_density, settings.gravity);
            if let Some(cell) = surface_cell {
                params.keep_surface(cell);
            }
            params.inflate(&pressure);
            params.guide(&guide);
            if starts {
                params.settle();
                needs.settle_seconds = needs.settle_seconds.max(motion.settle_seconds);
            }
        }
        let (id, packed, placement) = (instance.id, instance.packed.clone(), instance.placement());
        frame.cloths.push(FrameCloth {
            id,
            packed,
            placement,
            start: instance.start.clone(),
            params,
        });
    }

    let instance_of = |entity: Entity| cloths.get(entity).ok()?.life.instance();
    needles.sew_seams(instance_of, (&mut frame, &mut steps), &mut reporter);
    needles.hold_grabs(instance_of, (&mut frame, &mut steps), (&mut movers, times), &mut reporter);
    // With no cloth to step, the solver does not move the bodies either.
    if frame.cloths.iter().all(|it| it.params.step_kind != LIVE) {
        movers.bodies.retain(|_| false);
    }

    // A surface's particles collide only with those of a cloth that has none.
    if frame.cloths.iter().all(|it| it.params.has_surface() || it.params.self_collides == 0) {
        frame.cloths.iter_mut().for_each(|it| it.params.self_collides = 0);
    }

    for (seconds, motion) in pending.drain(..).zip(motions) {
        needles.color(&mut motion.stitches, &frame.terms);
        now.step += 1;
        now.seconds += f64::from(seconds);
        let (inputs, reach) =
            take_step(&mut frame, motion, (&settings, &needs), &mut weather, seconds);
        (stats.substeps, now.disturbance) = (inputs.substeps, now.disturbance + f64::from(reach));
        now.substep_seconds = inputs.substep_seconds();
        frame.steps.push(inputs);
    }
    if needs.settle_seconds > 0.0 {
        movers.sweep_colliders((times, true), std::slice::from_mut(still), &mut reporter);
        movers.place_zones((times, true), std::slice::from_mut(still), &mut reporter);
        let (inputs, reach) =
            take_step(&mut frame, still, (&settings, &needs), &mut weather.clone(), SETTLING_STEP);
        let count = (needs.settle_seconds / SETTLING_STEP).ceil();
        frame
            .steps
            .extend(std::iter::repeat_n(StepInputs { kind: SETTLING, ..inputs }, count as usize));
        let sinking = settings.gravity.length() / ClothParams::SETTLING_DAMPING * SETTLING_STEP;
        now.disturbance += f64::from(count * (reach + sinking));
    }
    still.anchors.clear();
    movers.poses.end_frame();
}

/// A component that is missing or at fault counts as the default.
fn or_default<T: Copy + Default>(
    component: Option<&T>,
    check: impl Fn(&T) -> Result<(), ClothProblem>,
    mut report: impl FnMut(&ClothProblem),
) -> T {
    component.filter(|it| check(it).inspect_err(&mut report).is_ok()).copied().unwrap_or_default()
}

fn check_pressure(pressure: &Pressure, instance: &Instance) -> Result<(), ClothProblem> {
    pressure.check().and(instance.packed.volume.map(|_| ()).ok_or(ClothProblem::NotClosed))
}

fn status_of(stage: &Stage, fabric: &Fabric, has_shaders: bool) -> ClothStatus {
    match (stage, fabric.check()) {
        (Stage::Failed(problem), _) => ClothStatus::Failed(problem.clone()),
        (_, Err(problem)) => ClothStatus::Failed(problem),
        (Stage::Loading, Ok(())) if has_shaders => ClothStatus::Loading,
        (Stage::Loading | Stage::Building(_), Ok(())) => ClothStatus::Building,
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
        rest_volume: instance.packed.volume.unwrap_or(0.0),
        first_guide: instance.packed.first_guide,
        anchor_count: instance.anchors.len() as u32,
        home_particle: instance.packed.home_particle,
        family: placement.slot,
        first_field: instance.first_field().unwrap_or(NONE),
        ..Zeroable::zeroed()
    }
}

impl Clocks<'_> {
    fn find_step_times(&self, times: &mut StepTimes, settings: &ClothSettings) {
        (times.teleport_distance, times.teleport_angle) =
            (settings.teleport_distance, settings.teleport_angle);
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
