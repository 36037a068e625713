//! Puts one cloth into the frame: its settings, and its anchors and forces in each step.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};
use bytemuck::Zeroable;
use drape_core::{
    abi::{ClothParams, NONE},
    frame::{FrameCloth, SolverFrame},
};

use super::{
    Backend, ClothActivity, ClothStats, ClothStatus,
    instance::Instance,
    life::{Life, Stage},
    movers::{Motion, Movers},
    params::Authoring,
    poses::StepTimes,
    report::Reporter,
    runner::Runner,
    settling::Settler,
    shoves::Steps,
    step_inputs::Needs,
};
use crate::cloth::{
    components::{
        ClothForces, ClothGuide, ClothLayers, ClothLod, ClothMotion, ClothProblem, ClothSettings,
        ClothSleep, ClothTeleport, Fabric, Pressure, SelfCollision,
    },
    present::Stamp,
    solver::KernelGroup,
};

/// One dispatch of the GPU takes twice as many, which leaves room for gaps.
const MOST_SURFACE_TRIANGLES: u32 = 2_000_000;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Stepped {
    entity: Entity,
    pub(super) life: &'static mut Life,
    pub(super) status: &'static mut ClothStatus,
    pub(super) activity: &'static mut ClothActivity,
    fabric: Option<&'static Fabric>,
    self_collision: Option<&'static SelfCollision>,
    pressure: Option<&'static Pressure>,
    layers: Option<&'static ClothLayers>,
    motion: Option<&'static ClothMotion>,
    guide: Option<&'static ClothGuide>,
    lod: Option<&'static ClothLod>,
    forces: Option<&'static mut ClothForces>,
    is_disabled: Has<Disabled>,
}

/// All that the cloths of one frame are listed with, and add to.
pub(super) struct Lister<'a, 'steps> {
    pub frame: &'a mut SolverFrame,
    pub steps: &'a mut Steps<'steps>,
    pub times: &'a StepTimes,
    /// That of the steps that settle cloths, in which nothing else moves.
    pub still: &'a mut Motion,
    pub kicks: &'a mut Vec<Vec3>,
    pub runners: &'a mut Vec<Runner>,
    pub settings: &'a ClothSettings,
    pub sleep: &'a ClothSleep,
    pub backend: &'a Backend,
    /// Where the cameras are.
    pub eyes: &'a [Vec3A],
    pub now: Stamp,
    /// In m. Unseen cloths jump in every frame, so their jumps must not add up.
    pub furthest_jump: f32,
    pub stats: &'a mut ClothStats,
    /// Those of the cloths that start in this frame.
    pub starting: Needs,
    /// Those that settle in this frame.
    pub settlers: Vec<Settler>,
    pub surface_triangles: u32,
}

/// How a cloth comes to be in its starting pose, after the ticks whose steps are being queued.
#[derive(Clone, Copy, PartialEq)]
enum Beginning {
    /// It is new or was reset, or it or a cloth sewn to it is still settling.
    Posed,
    Restored,
}

impl Lister<'_, '_> {
    pub fn list(&mut self, mut cloth: SteppedItem, movers: &mut Movers, reporter: &mut Reporter) {
        let mut report = |problem: &ClothProblem| reporter.report(Some(cloth.entity), problem);
        let fabric = cloth.fabric.copied().unwrap_or_default();
        let mode = cloth.self_collision.copied().unwrap_or_default();
        let status = status_of(&cloth.life.stage, &fabric);
        if let ClothStatus::Failed(problem) = &status {
            report(problem);
        } else if let Some(problem) = &cloth.life.last_problem {
            report(problem);
        }
        let is_running = status == ClothStatus::Running && !cloth.is_disabled;
        let mut forces = cloth.forces.filter(|it| !it.0.is_empty());
        let Some(instance) = cloth.life.instance_mut() else {
            cloth.status.set_if_neq(status);
            return forces.iter_mut().for_each(|it| it.skip_steps());
        };
        instance.warnings.iter().for_each(&mut report);
        self.stats.pattern_bytes += instance.pattern.bytes();
        // A tear lets the gas out.
        let pressure = cloth.pressure.filter(|_| !instance.pattern.is_torn());
        let pressure = checked(pressure, |it| check_pressure(it, instance), &mut report);
        let pressure = pressure.filter(|_| self.backend.request(KernelGroup::Gas));
        let pressure = pressure.unwrap_or_default();
        let motion = checked(cloth.motion, ClothMotion::check, &mut report).unwrap_or_default();
        let lod = checked(cloth.lod, ClothLod::check, &mut report).unwrap_or(ClothLod::OFF);
        let guide = checked(cloth.guide, ClothGuide::check, &mut report);
        let guide = guide.filter(|_| !instance.packed.guides.is_empty()).unwrap_or_default();
        instance.simulated_share = guide.blend;
        movers.trace_anchors(instance, self.times).unwrap_or_else(|problem| report(&problem));

        let teleport = movers.teleport_of(cloth.entity, instance, &motion);
        let beginning = self.begin(instance, teleport, &motion);
        let (can_step, is_unsettled) =
            (is_running && self.backend.is_ready(), instance.settling_steps > 0);
        let settles = can_step && is_unsettled;
        if settles {
            self.settlers.push(Settler { entity: cloth.entity, is_new: beginning.is_some() });
        } else if is_unsettled && status == ClothStatus::Running {
            cloth.status.set_if_neq(ClothStatus::Building);
        } else {
            cloth.status.set_if_neq(status);
        }
        let is_held = std::mem::take(&mut instance.awaits_partner) || is_unsettled;
        let beginning = beginning.or_else(|| (can_step && is_held).then(|| self.hold(instance)));
        let is_live = is_running && beginning.is_none();
        instance.has_moved |= is_live && !self.steps.seconds.is_empty();
        self.kicks.clear();
        match &mut forces {
            Some(forces) if is_live => {
                let weighed = (&*instance, instance.packed.mass_scale(fabric.density));
                forces.deliver(
                    weighed,
                    self.steps,
                    (&mut self.frame.terms, self.kicks),
                    &mut report,
                );
            }
            Some(forces) if beginning == Some(Beginning::Restored) => {
                forces.0.retain(|it| it.step.is_none())
            }
            _ => forces.iter_mut().for_each(|it| it.skip_steps()),
        }
        (instance.is_kicked, instance.listed_at) =
            (!self.kicks.is_empty(), self.frame.cloths.len());
        let poses =
            if beginning.is_some() { Some(&*self.still) } else { self.steps.motions.first() };
        let mut params = idle_params(instance, poses.map_or(0, |it| it.anchors.len()));
        let mut anchors = instance.anchors.iter().filter_map(|it| it.entity);
        params.carrier =
            anchors.find_map(|it| movers.bodies.slot_under(it, &movers.parents)).unwrap_or(NONE);
        // A GPU that is not ready would miss the jump.
        if beginning.is_none() && self.backend.is_ready() {
            self.catch_up(instance);
        }
        let inertia = instance.inertia;
        match beginning {
            Some(_) => instance.push_poses(&mut self.still.anchors, Zeroable::zeroed()),
            None => instance.walk(
                self.steps.motions,
                (self.steps.seconds, self.kicks),
                &motion,
                fabric.damping,
            ),
        }

        let has_surface = is_running
            && mode == SelfCollision::Surface
            && self.backend.request(KernelGroup::Surface);
        let has_surface =
            has_surface && self.admit_surface(instance).inspect_err(&mut report).is_ok();
        let surface_cell = instance.pattern.resolution.cell().filter(|_| has_surface);
        if is_live || settles {
            params.layers = ClothLayers::record(cloth.layers);
            params.run(&fabric, mode, instance.packed.own_density, self.settings.gravity);
            surface_cell.into_iter().for_each(|cell| params.keep_surface(cell));
            params.inflate(&pressure);
            params.guide(&guide);
        }
        if settles {
            params.settle();
        }
        if is_running {
            self.stats.cloths += 1;
            self.stats.particles += instance.particle_count();
            let traits = (&fabric, &pressure, surface_cell.is_some());
            let needs = Needs::of(
                instance,
                traits,
                self.settings,
                (self.steps.motions.last(), params.carrier),
            );
            if is_live {
                let runner = Runner::new(
                    (cloth.entity, instance),
                    (&params, &fabric),
                    (self.settings, self.sleep),
                    self.until(),
                );
                self.enrol(Runner { needs, inertia, ..runner }, (instance, &params), &lod);
            } else {
                self.starting.add(&needs);
            }
        }
        if !is_live {
            instance.pace.is_idle = !settles;
            if beginning.is_none() {
                instance.pace.calm_since = self.until().step as i64;
            }
        }
        let (id, packed, placement) = (instance.id, instance.packed.clone(), instance.placement());
        self.frame.cloths.push(FrameCloth {
            id,
            packed,
            placement,
            start: instance.start.clone(),
            params,
        });
    }

    /// The end of this frame's steps, as far as the cloths so far tell.
    fn until(&self) -> Stamp {
        let mut until = self.now;
        until.disturb(self.furthest_jump);
        for (seconds, motion) in self.steps.seconds.iter().zip(&*self.steps.motions) {
            (until.step, until.seconds) = (until.step + 1, until.seconds + f64::from(*seconds));
            until.disturb(motion.furthest.max(motion.hurried));
        }
        until
    }

    fn begin(
        &mut self,
        instance: &mut Instance,
        teleport: Option<ClothTeleport>,
        motion: &ClothMotion,
    ) -> Option<Beginning> {
        let [is_new, is_restored, needs_reset] =
            [&mut instance.is_new, &mut instance.is_restored, &mut instance.needs_reset]
                .map(std::mem::take);
        if is_restored {
            (instance.has_moved, instance.settling_steps) = (true, 0);
            return Some(Beginning::Restored);
        }
        let is_reset = match is_new {
            true => !instance.pattern.following.joints.is_empty(),
            false => needs_reset || teleport == Some(ClothTeleport::ResetShape),
        };
        if is_reset {
            self.furthest_jump = self.furthest_jump.max(instance.reset());
        } else if !is_new {
            return None;
        }
        // Settling again might only repeat the trouble.
        instance.start_settling(if needs_reset { 0.0 } else { motion.settle_seconds });
        self.stir(instance);
        Some(Beginning::Posed)
    }

    /// Keeps a cloth out of this frame's ticks, and carries it as a whole to where its wearer is by now.
    fn hold(&mut self, instance: &mut Instance) -> Beginning {
        instance.hold_anchors();
        self.catch_up(instance);
        instance.stay_behind(default());
        self.stir(instance);
        Beginning::Posed
    }

    /// For a cloth whose particles move after this frame's ticks.
    fn stir(&self, instance: &mut Instance) {
        let steps = self.until().step;
        instance.errands.begin_again(steps);
        instance.pace.stir(steps);
    }

    fn catch_up(&mut self, instance: &mut Instance) {
        if let Some((jump, distance)) = instance.catch_up() {
            self.frame.jumps.push(jump);
            self.furthest_jump = self.furthest_jump.max(2.0 * distance);
            instance.pace.stir(self.until().step);
        }
    }

    fn admit_surface(&mut self, instance: &Instance) -> Result<(), ClothProblem> {
        let total = self.surface_triangles + instance.pattern.triangle_count();
        if total > MOST_SURFACE_TRIANGLES {
            let what = "triangles in `SelfCollision::Surface`";
            return Err(ClothProblem::TooMany { what, limit: MOST_SURFACE_TRIANGLES });
        }
        self.surface_triangles = total;
        Ok(())
    }

    fn enrol(
        &mut self,
        mut runner: Runner,
        (instance, params): (&mut Instance, &ClothParams),
        lod: &ClothLod,
    ) {
        let distance = || {
            let distances =
                self.eyes.iter().map(|&it| it.distance(runner.measured.closest_point(it)));
            distances.reduce(f32::min)
        };
        runner.allowance = instance.pace.allowance(lod, self.steps.seconds.iter().sum(), distance);
        // Nothing could carry a cloth between two anchors that move.
        runner.allowance.is_unseen &=
            instance.wearer().is_some_and(|it| it.is_alone) || !instance.has_moving_anchors();
        runner.allowance.is_distant &= params.can_tear == 0 && !params.has_surface();
        self.runners.push(runner);
    }
}

/// `None` for a component that is missing or at fault.
fn checked<T: Copy>(
    component: Option<&T>,
    check: impl Fn(&T) -> Result<(), ClothProblem>,
    mut report: impl FnMut(&ClothProblem),
) -> Option<T> {
    component.filter(|it| check(it).inspect_err(&mut report).is_ok()).copied()
}

fn check_pressure(pressure: &Pressure, instance: &Instance) -> Result<(), ClothProblem> {
    pressure.check().and(instance.packed.volume.map(|_| ()).ok_or(ClothProblem::NotClosed))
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
        rest_volume: instance.packed.volume.unwrap_or(0.0),
        first_guide: instance.packed.first_guide,
        anchor_count: instance.anchors.len() as u32,
        home_particle: instance.packed.home_particle,
        family: placement.slot,
        first_field: instance.first_field().unwrap_or(NONE),
        ..Zeroable::zeroed()
    }
}
