//! Gives colliders and anchors a pose at the end of each step.
//!
//! An entity that moves in the fixed schedules is sampled after each tick. One that moves once a
//! frame, as an animated bone does, is interpolated to each step's moment: otherwise it would jump
//! in a frame's first step and stand still in the others.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        system::SystemParam,
    },
    math::DAffine3,
    prelude::*,
};

use super::{clock::ClothClock, settings::ValidSettings};
use crate::cloth::{components::ClothTeleport, solver::Backend};

/// An entity whose volume changes by more than this factor in one frame has teleported: 15% on each axis.
const GREATEST_SWELLING: f32 = 1.5;

#[derive(Resource, Default)]
pub(crate) struct Poses {
    tracks: EntityHashMap<PoseTrack>,
    times: StepTimes,
    /// Every entity on or under one that has a [`ClothTeleport`] in this frame.
    pub teleports: EntityHashMap<ClothTeleport>,
    /// The entities on or under a rigid body, which may really spin faster than a teleport turns. One must be added
    /// before the frame first tracks it.
    pub tumbling: EntityHashSet,
}

/// One entity's poses in one frame.
pub(crate) struct PoseTrack {
    /// The pose before this frame's steps, then after each.
    pub steps: Vec<GlobalTransform>,
    /// The pose that this frame draws.
    pub now: GlobalTransform,
    /// The entity teleported, and all those poses are where it arrived.
    pub has_teleported: bool,
    /// The pose that the last step began in, and that at the moment which this frame shows of that step.
    last_start: GlobalTransform,
    shown: GlobalTransform,
    /// The pose that the last step before this frame ended in.
    left: GlobalTransform,
    before_ticks: GlobalTransform,
    after_ticks: Vec<GlobalTransform>,
    is_resolved: bool,
}

/// When this frame's steps end.
#[derive(Default)]
struct StepTimes {
    /// From 0 at the last frame to 1 at this one.
    fractions: Vec<f32>,
    is_paused: bool,
    /// `ClothClock::blend`.
    blend: f32,
    /// The thresholds of a teleport from `ClothSettings`, in m a step and in radians.
    teleport_distance: f32,
    teleport_angle: f32,
}

#[derive(SystemParam)]
pub(crate) struct PoseTracker<'w, 's> {
    pub poses: ResMut<'w, Poses>,
    pub parents: Query<'w, 's, &'static ChildOf>,
    transforms: TransformHelper<'w, 's>,
}

impl PoseTracker<'_, '_> {
    /// `None` if the entity has no usable pose. Asking in every frame keeps it tracked.
    pub fn track(&mut self, entity: Entity) -> Option<&PoseTrack> {
        let Poses { tracks, times, teleports, tumbling } = &mut *self.poses;
        if tracks.get(&entity).is_none_or(|track| !track.is_resolved) {
            let now = current_pose(&self.transforms, entity)?;
            let track = tracks.entry(entity).or_insert_with(|| PoseTrack {
                steps: vec![now],
                now,
                has_teleported: false,
                last_start: now,
                shown: now,
                left: now,
                before_ticks: now,
                after_ticks: Vec::new(),
                is_resolved: false,
            });
            track.resolve(now, times, teleports.contains_key(&entity), tumbling.contains(&entity));
        }
        tracks.get(&entity)
    }

    /// As [`track`](Self::track). A limb that teleports with its body and changes its pose as well
    /// still sweeps through that change, or it would arrive inside cloth that kept its shape.
    pub fn track_limb(&mut self, entity: Entity) -> Option<&PoseTrack> {
        if self.track(entity)?.has_teleported
            && self.poses.teleports.get(&entity) != Some(&ClothTeleport::ResetShape)
            && let Some(body) = self.outermost_tracked_ancestor(entity)
            && let Some(body) = self.track(body).filter(|it| it.has_teleported)
        {
            let teleport = precise(&body.now) * precise(&body.left).inverse();
            let limb = self.poses.tracks.get_mut(&entity)?;
            limb.steps[0] = (teleport * precise(&limb.left)).as_affine3a().into();
        }
        self.poses.tracks.get(&entity)
    }

    fn outermost_tracked_ancestor(&self, entity: Entity) -> Option<Entity> {
        self.parents.iter_ancestors(entity).filter(|it| self.poses.tracks.contains_key(it)).last()
    }
}

impl Poses {
    /// Has the next frame's steps start from where everything is now.
    pub fn stand_still(&mut self) {
        for track in self.tracks.values_mut() {
            track.steps.fill(track.now);
            track.last_start = track.now;
        }
    }
}

impl PoseTrack {
    /// The poses at the two ends of each step; or of the one step that settles cloths, in which all stands still.
    pub fn spans(&self, is_settling: bool) -> impl Iterator<Item = [GlobalTransform; 2]> {
        let moving = self.steps.windows(2).filter(move |_| !is_settling).map(|it| [it[0], it[1]]);
        moving.chain(is_settling.then_some([self.now; 2]))
    }

    /// The pose at the moment that this frame shows of cloth, which is up to a step ago, and the pose now.
    pub fn lag(&self) -> [GlobalTransform; 2] {
        [self.shown, self.now]
    }

    fn resolve(
        &mut self,
        now: GlobalTransform,
        times: &StepTimes,
        is_teleported: bool,
        tumbles: bool,
    ) {
        self.steps.drain(..self.steps.len() - 1);
        self.left = self.steps[0];
        if times.is_paused && times.fractions.is_empty() {
            // What moved during a pause has no speed when it ends.
            (self.steps[0], self.last_start) = (now, now);
        }
        let moves_with_ticks = self.after_ticks.len() == times.fractions.len()
            && self.after_ticks.iter().any(|&pose| pose != self.before_ticks);
        if moves_with_ticks {
            self.steps.extend(&self.after_ticks);
            self.has_teleported =
                self.steps.windows(2).any(|it| times.is_teleport([it[0], it[1]], 1, tumbles));
        } else {
            self.steps.extend(times.fractions.iter().map(|&it| interpolate(self.now, now, it)));
            self.has_teleported =
                times.is_teleport([self.now, now], times.fractions.len().max(1), tumbles);
        }
        self.has_teleported |= is_teleported;
        if self.has_teleported {
            self.steps.fill(now);
            self.last_start = now;
        }
        if let [.., start, _] = self.steps[..] {
            self.last_start = start;
        }
        self.shown = interpolate(self.last_start, self.steps[self.steps.len() - 1], times.blend);
        self.after_ticks.clear();
        (self.now, self.is_resolved) = (now, true);
    }
}

impl StepTimes {
    /// The angle does not grow with the steps, since half a turn is the most that two poses can show.
    fn is_teleport(&self, [start, end]: [GlobalTransform; 2], steps: usize, tumbles: bool) -> bool {
        let cosines = || {
            [0, 1, 2].map(|axis| {
                let [a, b] = [start, end].map(|it| it.affine().matrix3.col(axis).normalize());
                a.dot(b)
            })
        };
        // No sweep shows a change of size, and none leads into a mirror image.
        let volume_ratio =
            || end.affine().matrix3.determinant() / start.affine().matrix3.determinant();
        start != end
            && (!(GREATEST_SWELLING.recip()..=GREATEST_SWELLING).contains(&volume_ratio())
                || start.translation().distance(end.translation())
                    > self.teleport_distance * steps as f32
                || (!tumbles
                    && (0.5 * (cosines().iter().sum::<f32>() - 1.0)).clamp(-1.0, 1.0).acos()
                        > self.teleport_angle))
    }
}

fn interpolate(start: GlobalTransform, end: GlobalTransform, fraction: f32) -> GlobalTransform {
    if start == end || fraction >= 1.0 {
        return end;
    }
    let (start, end) = (start.compute_transform(), end.compute_transform());
    GlobalTransform::from(Transform {
        translation: start.translation + fraction * (end.translation - start.translation),
        rotation: start.rotation.slerp(end.rotation, fraction).normalize(),
        scale: start.scale.lerp(end.scale, fraction),
    })
}

/// The entity's global transform as of now, if it is finite and invertible.
pub(crate) fn current_pose(
    transforms: &TransformHelper,
    entity: Entity,
) -> Option<GlobalTransform> {
    transforms.compute_global_transform(entity).ok().filter(is_usable)
}

pub(crate) fn is_usable(pose: &GlobalTransform) -> bool {
    pose.affine().is_finite() && pose.affine().inverse().is_finite()
}

/// Products of poses far from the origin need `f64`.
pub(crate) fn precise(pose: &GlobalTransform) -> DAffine3 {
    pose.affine().as_daffine3()
}

pub(super) fn note_poses_before_ticks(mut poses: ResMut<Poses>, transforms: TransformHelper) {
    for (&entity, track) in &mut poses.tracks {
        track.before_ticks = current_pose(&transforms, entity).unwrap_or(track.now);
    }
}

pub(super) fn note_poses_after_tick(
    mut poses: ResMut<Poses>,
    clock: Res<ClothClock>,
    transforms: TransformHelper,
) {
    for (&entity, track) in &mut poses.tracks {
        if track.after_ticks.len() < clock.pending.len() {
            track.after_ticks.push(current_pose(&transforms, entity).unwrap_or(track.before_ticks));
        }
    }
}

pub(super) fn take_teleports(
    mut commands: Commands,
    mut poses: ResMut<Poses>,
    teleports: Query<(Entity, &ClothTeleport)>,
    children: Query<&Children>,
) {
    for (entity, &teleport) in &teleports {
        let all = children.iter_descendants(entity).chain([entity]);
        poses.teleports.extend(all.map(|it| (it, teleport)));
        commands.entity(entity).try_remove::<ClothTeleport>();
    }
}

pub(super) fn time_steps(
    mut poses: ResMut<Poses>,
    clock: Res<ClothClock>,
    frame_time: Res<Time<Virtual>>,
    fixed_time: Res<Time<Fixed>>,
    settings: Res<ValidSettings>,
    backend: Res<Backend>,
) {
    let times = &mut poses.times;
    (times.teleport_distance, times.teleport_angle) =
        (settings.teleport_distance, settings.teleport_angle);
    let mut left: f32 = fixed_time.overstep().as_secs_f32() + clock.pending.iter().sum::<f32>();
    let fractions = clock.pending.iter().map(|seconds| {
        left -= seconds;
        (1.0 - left / frame_time.delta_secs().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
    });
    times.fractions.clear();
    times.fractions.extend(fractions);
    times.blend = clock.blend(&fixed_time);
    times.is_paused = clock.paused || frame_time.is_paused() || !backend.is_ready();
}

pub(super) fn forget_untracked_poses(mut poses: ResMut<Poses>) {
    poses.tracks.retain(|_, track| std::mem::take(&mut track.is_resolved));
    poses.tumbling.clear();
    poses.teleports.clear();
}
