//! Takes each set of chains through the frame: reads its bones, steps it, and writes them. One is done before the next
//! begins, while its bones are in the cache.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    prelude::*,
};
use drape_core::{
    abi::{CollisionFilter, Pose, SweptCollider, WORLD_SPACE},
    bake::Wearer,
    cpu::chains::{ChainParams, ChainSolver, ChainStep, ChainView, ColliderBoxes, Cone},
};

use super::{
    bones::BonePoses,
    running::{Motion, Roster, Running, Skeleton, WearerPath},
    sheltering::advance_inertia,
};
use crate::cloth::{
    colliders::ListedColliders,
    components::{
        ClothChains, ClothGravityScale, ClothLayers, ClothMotion, ClothProblem, ClothSettings,
        ClothSubsteps, ClothTeleport, ClothTimeScale, Fabric,
    },
    runtime::{ClothClock, FrameBuilder, Reporter, ValidSettings, Wearers, precise},
};

/// A wearer whose volume changes by more than this factor in a frame, or is mirrored, starts its chains again.
const SUDDEN_SWELLING: f32 = 2.0;

#[derive(QueryData)]
pub(super) struct Authored {
    entity: Entity,
    chains: &'static ClothChains,
    fabric: Option<&'static Fabric>,
    motion: Option<&'static ClothMotion>,
    layers: Option<&'static ClothLayers>,
    substeps: Option<&'static ClothSubsteps>,
    gravity: Option<&'static ClothGravityScale>,
    time: Option<&'static ClothTimeScale>,
}

/// What one set of chains is set to.
struct Settings {
    params: ChainParams,
    motion: ClothMotion,
    filter: CollisionFilter,
}

impl AuthoredItem<'_, '_> {
    fn settings(&self, world: &ClothSettings, wearer: u32) -> Result<Settings, ClothProblem> {
        let (fabric, motion) =
            (self.fabric.unwrap_or(&ClothChains::FABRIC), self.motion.copied().unwrap_or_default());
        let (gravity, time) =
            (self.gravity.copied().unwrap_or_default(), self.time.copied().unwrap_or_default());
        self.chains.check()?;
        self.fabric.map_or(Ok(()), Fabric::check)?;
        self.motion.map_or(Ok(()), ClothMotion::check)?;
        self.substeps.map_or(Ok(()), ClothSubsteps::check)?;
        gravity.check()?;
        time.check()?;
        let params = ChainParams {
            radius: self.chains.radius,
            cone: Cone::new(self.chains.max_angle),
            pull: self.chains.pull,
            gravity: world.gravity * gravity.0,
            drag: 0.5 * world.air_density * fabric.drag / fabric.density,
            damping: fabric.damping,
            friction: fabric.friction,
            time_scale: time.0,
            substeps: self.substeps.map(|it| it.0),
            teleport_distance: world.teleport_distance,
        };
        Ok(Settings {
            params,
            motion,
            filter: CollisionFilter {
                layers: ClothLayers::record(self.layers),
                wearer,
                space: WORLD_SPACE,
            },
        })
    }
}

/// What all chains share in a frame.
#[derive(SystemParam)]
pub(super) struct Stage<'w, 's> {
    builder: Res<'w, FrameBuilder>,
    listed: Res<'w, ListedColliders>,
    clock: Res<'w, ClothClock>,
    time: Res<'w, Time<Fixed>>,
    solver: Local<'s, ChainSolver>,
    /// The colliders' boxes in each tick.
    boxes: Local<'s, Vec<ColliderBoxes>>,
    /// The colliders of the last step that was taken.
    stepped_colliders: Local<'s, Vec<Entity>>,
    are_colliders_as_stepped: Local<'s, bool>,
}

pub(super) fn simulate_chains(
    components: Query<Authored>,
    mut roster: ResMut<Roster>,
    mut stage: Stage,
    mut poses: BonePoses,
    world: Res<ValidSettings>,
    wearers: Wearers,
    mut reporter: Reporter,
) {
    stage.index_colliders();
    for (&entity, running) in &mut roster.0 {
        let Running { skeleton, path, motion, problem, is_stale, .. } = running;
        if let Some(problem) = problem {
            reporter.report(Some(entity), problem);
        }
        let (Some(skeleton), Ok(authored)) = (skeleton, components.get(entity)) else { continue };
        let mut simulate = || {
            let settings = authored.settings(&world, wearers.id_of(skeleton.root))?;
            *is_stale = !poses.read(&mut skeleton.bones, stage.solver.begin_poses());
            if *is_stale {
                return Ok(false);
            }
            // A layout that was made from such a pose is of no use, so it is made again.
            *is_stale = !skeleton.is_finite;
            if *is_stale || !stage.solver.animate(&skeleton.layout) {
                let fault = "a bone of its chains has a `Transform` that is NaN or infinite; repair the animation, \
                             or the code that moves it";
                return Err(ClothProblem::UnusableChain(fault.into()));
            }
            if path.steps.is_empty() {
                return Ok(false);
            }
            let motion = stage.advance(skeleton, path, motion, &settings)?;
            stage.show(skeleton, path, motion, &settings.params, &mut poses);
            Ok(true)
        };
        if !simulate().inspect_err(|it| reporter.report(Some(authored.entity), it)).unwrap_or(false)
        {
            poses.release(&mut skeleton.bones);
            *motion = None;
        }
    }
}

fn pose_of(transform: &GlobalTransform) -> Pose {
    precise(transform).into()
}

impl Stage<'_, '_> {
    fn index_colliders(&mut self) {
        let ticks = &self.builder.ticks;
        if self.boxes.len() < ticks.len() {
            self.boxes.resize_with(ticks.len(), default);
        }
        self.boxes.iter_mut().zip(ticks).for_each(|(boxes, tick)| boxes.fill(&tick.colliders));
        if !ticks.is_empty() {
            self.stepped_colliders.clone_from(&self.listed.entities);
        }
        *self.are_colliders_as_stepped = *self.stepped_colliders == self.listed.entities;
    }

    /// Starts the chains or carries them through a teleport, and takes the frame's steps.
    fn advance<'a>(
        &mut self,
        skeleton: &Skeleton,
        path: &WearerPath,
        motion: &'a mut Option<Motion>,
        settings: &Settings,
    ) -> Result<&'a Motion, ClothProblem> {
        let volume_of = |pose: &GlobalTransform| pose.affine().matrix3.determinant();
        let (now, time_scale) = (&path.lag[1], settings.params.time_scale);
        let volume = volume_of(now);
        let is_like_now =
            |other: f32| (SUDDEN_SWELLING.recip()..SUDDEN_SWELLING).contains(&(other / volume));
        let is_steady = path.steps.iter().map(volume_of).all(is_like_now);
        let teleport = path.teleport.or(path.has_jumped.then_some(settings.motion.on_teleport));
        motion.take_if(|it| {
            !is_steady || !is_like_now(it.volume) || teleport == Some(ClothTeleport::ResetShape)
        });

        let first = pose_of(if is_steady { &path.steps[0] } else { now });
        let motion = motion.get_or_insert_with(|| Motion {
            state: self.solver.start(&skeleton.layout, first),
            inertia: default(),
            time_scale,
            volume,
            is_new: true,
            shelter_velocity: default(),
        });
        motion.volume = volume;
        if let Some(turn) = motion.state.carry_to(first) {
            motion.inertia.turn(turn.as_dmat3());
        }
        if time_scale > 0.0 && is_steady && !self.take_steps(skeleton, path, motion, settings) {
            return Err(ClothProblem::BlownUp);
        }
        Ok(motion)
    }

    /// Says whether the chains are still finite.
    fn take_steps(
        &mut self,
        skeleton: &Skeleton,
        path: &WearerPath,
        motion: &mut Motion,
        settings: &Settings,
    ) -> bool {
        let Settings { params, filter, .. } = settings;
        let (layout, ticks) = (&skeleton.layout, &self.builder.ticks);
        if motion.time_scale > 0.0 {
            motion.inertia.retime(params.time_scale / motion.time_scale);
        }
        motion.time_scale = params.time_scale;
        let limits = settings.motion.in_time(params.time_scale);
        let wearer =
            Wearer { anchor: 0, center: self.solver.center(layout), turns: true, is_alone: true };
        // In s: from the start of the next step to the moment of this frame's animation.
        let mut lag =
            self.time.overstep().as_secs_f32() + ticks.iter().map(|it| it.seconds).sum::<f32>();

        for ((tick, boxes), ends) in ticks.iter().zip(&*self.boxes).zip(path.steps.windows(2)) {
            let meets = |index: usize| {
                tick.colliders[index].filter().touches(*filter)
                    && self
                        .listed
                        .entities
                        .get(index)
                        .is_none_or(|it| !skeleton.own_colliders.contains(it))
            };
            let ends = [precise(&ends[0]), precise(&ends[1])];
            let step = ChainStep {
                seconds: tick.seconds,
                wearer: ends[1].into(),
                fields: advance_inertia(motion, wearer, ends, &limits, tick),
                goal_share: (tick.seconds / lag).min(1.0),
                wind: tick.wind,
                zones: &tick.wind_zones,
                eddies: &tick.eddies,
                colliders: &tick.colliders,
                bvhs: &self.builder.frame.bvhs,
                meets: &meets,
            };
            lag -= tick.seconds;

            if std::mem::take(&mut motion.is_new) && settings.motion.settle_seconds > 0.0 {
                let stand = |&it| SweptCollider { travel: Vec3::ZERO, turn: Vec3::ZERO, ..it };
                let colliders = &Vec::from_iter(tick.colliders.iter().map(stand));
                let fields = bytemuck::Zeroable::zeroed();
                let still = ChainStep { wearer: ends[0].into(), fields, colliders, ..step };
                let timeless = ChainParams { time_scale: 1.0, ..*params };
                let count = (settings.motion.settle_seconds / tick.seconds).ceil() as u32;
                if !(0..count)
                    .all(|_| self.solver.step(layout, &mut motion.state, &timeless, &still, boxes))
                {
                    return false;
                }
            }
            if !self.solver.step(layout, &mut motion.state, params, &step, boxes) {
                return false;
            }
        }
        true
    }

    fn show(
        &mut self,
        skeleton: &mut Skeleton,
        path: &WearerPath,
        motion: &Motion,
        params: &ChainParams,
        poses: &mut BonePoses,
    ) {
        let is_frozen = params.time_scale == 0.0;
        let view = ChainView {
            blend: if is_frozen { 1.0 } else { self.clock.blend(&self.time) },
            wearer: path.lag.each_ref().map(pose_of),
            colliders: if *self.are_colliders_as_stepped && !is_frozen {
                &self.listed.shown
            } else {
                &[]
            },
        };
        let (locals, globals) = self.solver.show(&skeleton.layout, &motion.state, params, &view);
        poses.write(&mut skeleton.bones, locals, globals, motion.state.origin().as_vec3a());
    }
}
