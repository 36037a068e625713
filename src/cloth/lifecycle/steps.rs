//! Gathers this frame's steps, and all that they read, into a [`SolverFrame`].

use bevy::{ecs::system::SystemParam, prelude::*};
use drape_core::{
    abi::{ClothParams, LIVE, Pose},
    frame::SolverFrame,
};

use super::{
    Backend, ClothActivity, ClothClock, ClothStats,
    listing::{Lister, Stepped},
    movers::{Motion, Movers},
    pacing::Pacer,
    params::Authoring,
    poses::StepTimes,
    report::Reporter,
    settling::{SETTLING_STEP, queue_settling},
    shoves::Steps,
    step_inputs::{Needs, take_step},
    stitching::Needles,
};
use crate::cloth::{
    components::{ClothSettings, ClothSleep},
    solver::KernelGroup,
    wind::Weather,
};

/// What the solver uses while the user's [`ClothSettings`] are invalid.
#[derive(Resource, Default, Deref)]
pub(crate) struct LastValidSettings(ClothSettings);

#[derive(SystemParam)]
pub(crate) struct Rules<'w, 's> {
    wanted: Res<'w, ClothSettings>,
    settings: ResMut<'w, LastValidSettings>,
    sleep: Res<'w, ClothSleep>,
    cameras: Query<'w, 's, (&'static Camera, &'static GlobalTransform), With<Camera3d>>,
}

#[derive(SystemParam)]
pub(crate) struct Clocks<'w> {
    cloth: ResMut<'w, ClothClock>,
    frame: Res<'w, Time<Virtual>>,
    fixed: Res<'w, Time<Fixed>>,
    backend: Res<'w, Backend>,
}

/// Kept between frames, mostly for its memory.
#[derive(Default)]
pub(crate) struct Scratch {
    times: StepTimes,
    motions: Vec<Motion>,
    still: Motion,
    kicks: Vec<Vec3>,
    eyes: Vec<Vec3A>,
    pacer: Pacer,
}

pub(crate) fn queue_steps(
    mut cloths: Query<Stepped>,
    mut rules: Rules,
    (mut frame, mut stats): (ResMut<crate::cloth::solver::Frame>, ResMut<ClothStats>),
    mut clocks: Clocks,
    (mut movers, mut needles): (Movers, Needles),
    mut reporter: Reporter,
    (mut scratch, mut weather): (Local<Scratch>, ResMut<Weather>),
) {
    let Scratch { times, motions, still, kicks, eyes, pacer } = &mut *scratch;
    let (settings, sleep) = rules.read(eyes, &mut reporter);
    clocks.find_step_times(times, &settings);
    motions.resize_with(motions.len().max(times.fractions.len()), default);
    let motions = &mut motions[..times.fractions.len()];
    movers.sweep_colliders((times, false), motions, &mut reporter);
    movers.place_bodies((times, clocks.cloth.now.step), motions, &mut reporter);
    movers.place_zones((times, false), motions, &mut reporter);

    frame.clear();
    (frame.is_queued, frame.device) = (true, clocks.backend.device);
    frame.trees = movers.meshes.trees.clone();
    (stats.cloths, stats.particles, stats.pattern_bytes) = (0, 0, 0);
    pacer.runners.clear();
    let ClothClock { pending, now, room, .. } = &mut *clocks.cloth;
    let mut steps = Steps { before: now.step, seconds: pending, motions };
    let mut lister = Lister {
        frame: &mut frame,
        steps: &mut steps,
        times,
        still,
        kicks,
        runners: &mut pacer.runners,
        settings: &settings,
        sleep: &sleep,
        backend: &clocks.backend,
        eyes,
        now: *now,
        furthest_jump: 0.0,
        stats: &mut stats,
        starting: default(),
        settlers: Vec::new(),
        surface_triangles: 0,
    };
    cloths.iter_mut().for_each(|cloth| lister.list(cloth, &mut movers, &mut reporter));
    let Lister { starting, settlers, furthest_jump, .. } = lister;
    now.disturb(furthest_jump);

    let instance_of = |entity: Entity| cloths.get(entity).ok()?.life.instance();
    needles.sew_seams(instance_of, (&mut frame, &mut steps), &mut reporter);
    needles.hold_grabs(instance_of, (&mut frame, &mut steps), (&mut movers, times), &mut reporter);
    let [mut live, distant] =
        pace(pacer, &mut cloths, (&mut frame, &mut steps), (&settings, &sleep), &mut stats);
    live.iter_mut().for_each(|it| it.add(&starting));
    // With no cloth to step, the solver does not move the bodies either.
    if live.is_none() {
        movers.bodies.retain(|_| false);
    }
    // A surface's particles collide only with those of a cloth that has none.
    let mut stepping = frame.cloths.iter().map(|it| &it.params).filter(|it| it.step_kind != 0);
    if stepping.all(|it| it.has_surface() || it.self_collides == 0)
        || !clocks.backend.request(KernelGroup::Contacts)
    {
        frame.cloths.iter_mut().for_each(|it| it.params.self_collides = 0);
    }

    for (seconds, motion) in pending.drain(..).zip(motions) {
        needles.color(&mut motion.attachments, &frame.terms);
        (now.step, now.seconds) = (now.step + 1, now.seconds + f64::from(seconds));
        let (inputs, reach) =
            take_step(&mut frame, motion, (&settings, [live, distant]), &mut weather, seconds);
        now.disturb(reach);
        stats.substeps = inputs.iter().flatten().map(|it| it.substeps).max().unwrap_or(0);
        if let Some(inputs) = inputs.iter().flatten().find(|it| it.kind == LIVE) {
            now.substep_seconds = inputs.substep_seconds();
        }
        frame.add_tick(inputs.into_iter().flatten());
    }
    if !settlers.is_empty() {
        movers.sweep_colliders((times, true), std::slice::from_mut(still), &mut reporter);
        movers.place_zones((times, true), std::slice::from_mut(still), &mut reporter);
        let (inputs, reach) = take_step(
            &mut frame,
            still,
            (&settings, [Some(starting), None]),
            &mut weather.clone(),
            SETTLING_STEP,
        );
        let count =
            inputs[0].map_or(0, |it| queue_settling(&mut frame, it, &settlers, &mut cloths));
        let sinking = settings.gravity.length() / ClothParams::SETTLING_DAMPING * SETTLING_STEP;
        now.disturb(count as f32 * (reach + sinking));
    }
    clocks.backend.drop_uncompiled_stages(&mut frame);
    still.anchors.clear();
    movers.poses.end_frame();

    // Each anchor has up to two poses in a step, and each cloth three fields.
    let poses: u64 = frame.cloths.iter().map(|it| 2 * u64::from(it.params.anchor_count) + 3).sum();
    *room = Some(
        (clocks.backend.arenas.buffer_bytes / size_of::<Pose>() as u64 / poses.max(1))
            .saturating_sub(1) as usize,
    );
}

/// Sets the kind of step that each runner takes. It gives the needs of the live ones and of the distant
/// ones, if there are any.
fn pace(
    pacer: &mut Pacer,
    cloths: &mut Query<Stepped>,
    (frame, steps): (&mut SolverFrame, &mut Steps),
    (settings, sleep): (&ClothSettings, &ClothSleep),
    stats: &mut ClothStats,
) -> [Option<Needs>; 2] {
    let until = steps.before + steps.seconds.len() as u64;
    if let Some(&seconds) = steps.seconds.last() {
        pacer.survey(frame, steps.motions, settings);
        for runner in &mut pacer.runners {
            let Ok(mut cloth) = cloths.get_mut(runner.entity) else { continue };
            let Some(instance) = cloth.life.instance_mut() else { continue };
            let counts = [instance.measurement.stamp.step, until];
            runner.find_least_activity(&mut instance.pace, sleep, (counts, seconds));
        }
        pacer.level_islands();
    }
    pacer.apply(frame, steps.motions);

    let mut needs = [None::<Needs>; 2];
    let mut contacts = 0.0;
    stats.awake_particles = 0;
    for runner in &pacer.runners {
        let Ok(mut cloth) = cloths.get_mut(runner.entity) else { continue };
        let Some(instance) = cloth.life.instance_mut() else { continue };
        cloth.activity.set_if_neq(runner.activity);
        let pace = &mut instance.pace;
        (pace.activity, pace.is_idle) = (runner.activity, !runner.activity.takes_steps());
        if !pace.is_idle {
            if until > steps.before {
                (pace.last_step, pace.changes) = (until, pace.changes + 1);
            }
            let kind = usize::from(runner.activity == ClothActivity::Distant);
            needs[kind].get_or_insert_default().add(&runner.needs);
            for (motion, &jolt) in steps.motions.iter_mut().zip(&instance.jolts) {
                motion.demands[kind] = motion.demands[kind].max(jolt);
            }
            stats.awake_particles += instance.particle_count();
            contacts += instance.measurement.state.summary.contacts;
        } else if runner.activity == ClothActivity::Unseen {
            instance.stay_behind(runner.inertia);
        }
    }
    stats.contacts = contacts.round() as u32;
    needs
}

impl Rules<'_, '_> {
    /// Also notes where the cameras are.
    fn read(
        &mut self,
        eyes: &mut Vec<Vec3A>,
        reporter: &mut Reporter,
    ) -> (ClothSettings, ClothSleep) {
        match self.wanted.check() {
            Ok(()) => self.settings.0 = *self.wanted,
            Err(problem) => reporter.report(None, &problem),
        }
        eyes.clear();
        eyes.extend(
            self.cameras.iter().filter(|it| it.0.is_active).map(|it| it.1.translation_vec3a()),
        );
        let sleep = self.sleep.check().inspect_err(|problem| reporter.report(None, problem));
        (self.settings.0, sleep.map_or(ClothSleep::NEVER, |()| *self.sleep))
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
