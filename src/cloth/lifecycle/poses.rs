//! Gives colliders and anchors a pose at the end of each step.
//!
//! An entity that moves in the fixed schedules is sampled after each tick. One that moves once a
//! frame, as an animated bone does, is interpolated to each step's moment: otherwise it would jump
//! in a frame's first step and stand still in the others.

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    math::DAffine3,
    prelude::*,
};

use super::ClothClock;
use crate::cloth::components::ClothTeleport;

#[derive(Resource, Default)]
pub(crate) struct Poses {
    tracks: EntityHashMap<Track>,
    /// Every entity on or under one that has a [`ClothTeleport`] in this frame.
    pub(super) teleports: EntityHashMap<ClothTeleport>,
    /// Those on or under a rigid body, which may really spin faster than a teleport turns.
    pub(super) tumbling: EntityHashSet,
}

pub(super) struct Track {
    /// The pose before this frame's steps, then after each.
    pub steps: Vec<GlobalTransform>,
    /// The pose that this frame draws.
    pub now: GlobalTransform,
    /// It teleported, and all those poses are where it arrived.
    pub has_jumped: bool,
    /// The pose that its last step ended in, before this frame.
    left: GlobalTransform,
    before_ticks: GlobalTransform,
    after_ticks: Vec<GlobalTransform>,
    is_resolved: bool,
}

/// When this frame's steps end.
#[derive(Default)]
pub(super) struct StepTimes {
    /// From 0 at the last frame to 1 at this one.
    pub fractions: Vec<f32>,
    pub is_paused: bool,
    /// As in `ClothSettings`.
    pub teleport_distance: f32,
    pub teleport_angle: f32,
}

impl Poses {
    /// `None` if the entity has no usable pose. Asking in every frame keeps it tracked.
    pub(super) fn track(
        &mut self,
        entity: Entity,
        transforms: &TransformHelper,
        times: &StepTimes,
    ) -> Option<&Track> {
        if self.tracks.get(&entity).is_none_or(|track| !track.is_resolved) {
            let now = current_pose(transforms, entity)?;
            let track = self.tracks.entry(entity).or_insert_with(|| Track {
                steps: vec![now],
                now,
                has_jumped: false,
                left: now,
                before_ticks: now,
                after_ticks: Vec::new(),
                is_resolved: false,
            });
            track.resolve(
                now,
                times,
                [self.teleports.contains_key(&entity), self.tumbling.contains(&entity)],
            );
        }
        self.tracks.get(&entity)
    }

    /// As [`track`](Self::track). A limb that teleports with its body and changes its pose as well
    /// still sweeps through that change, or it would arrive inside cloth that kept its shape.
    pub(super) fn track_limb(
        &mut self,
        (entity, ancestors): (Entity, impl Iterator<Item = Entity>),
        transforms: &TransformHelper,
        times: &StepTimes,
    ) -> Option<&Track> {
        if self.track(entity, transforms, times)?.has_jumped
            && self.teleports.get(&entity) != Some(&ClothTeleport::ResetShape)
            && let Some(body) = ancestors.filter(|it| self.tracks.contains_key(it)).last()
            && let Some(body) = self.track(body, transforms, times).filter(|it| it.has_jumped)
        {
            let jump = precise(&body.now) * precise(&body.left).inverse();
            let limb = self.tracks.get_mut(&entity)?;
            limb.steps[0] = (jump * precise(&limb.left)).as_affine3a().into();
        }
        self.tracks.get(&entity)
    }

    /// Has the next frame's steps start from where everything is now.
    pub(super) fn stand_still(&mut self) {
        self.tracks.values_mut().for_each(|track| track.steps.fill(track.now));
    }

    /// Forgets the entities that nothing asked for.
    pub(super) fn end_frame(&mut self) {
        self.tracks.retain(|_, track| std::mem::take(&mut track.is_resolved));
        self.tumbling.clear();
        self.teleports.clear();
    }
}

impl Track {
    /// Its poses at the two ends of each step; or of one step, if it is to stand still.
    pub fn spans(&self, is_still: bool) -> impl Iterator<Item = [GlobalTransform; 2]> {
        let moving = self.steps.windows(2).filter(move |_| !is_still).map(|it| [it[0], it[1]]);
        moving.chain(is_still.then_some([self.now; 2]))
    }

    fn resolve(
        &mut self,
        now: GlobalTransform,
        times: &StepTimes,
        [is_teleported, tumbles]: [bool; 2],
    ) {
        self.steps.drain(..self.steps.len() - 1);
        self.left = self.steps[0];
        if times.is_paused && times.fractions.is_empty() {
            // What moved during a pause has no speed when it ends.
            self.steps[0] = now;
        }
        let moves_with_ticks = self.after_ticks.len() == times.fractions.len()
            && self.after_ticks.iter().any(|&pose| pose != self.before_ticks);
        if moves_with_ticks {
            self.steps.extend(&self.after_ticks);
            self.has_jumped =
                self.steps.windows(2).any(|it| times.is_jump([it[0], it[1]], 1, tumbles));
        } else {
            self.steps.extend(times.fractions.iter().map(|&it| interpolate(self.now, now, it)));
            self.has_jumped = times.is_jump([self.now, now], times.fractions.len().max(1), tumbles);
        }
        self.has_jumped |= is_teleported;
        if self.has_jumped {
            self.steps.fill(now);
        }
        self.after_ticks.clear();
        (self.now, self.is_resolved) = (now, true);
    }
}

impl StepTimes {
    /// The angle does not grow with the steps, since half a turn is the most that two poses can show.
    fn is_jump(&self, [start, end]: [GlobalTransform; 2], steps: usize, tumbles: bool) -> bool {
        let cosines = || {
            [0, 1, 2].map(|axis| {
                let [a, b] = [start, end].map(|it| it.affine().matrix3.col(axis).normalize());
                a.dot(b)
            })
        };
        start != end
            && (start.translation().distance(end.translation())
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
pub(super) fn current_pose(
    transforms: &TransformHelper,
    entity: Entity,
) -> Option<GlobalTransform> {
    transforms.compute_global_transform(entity).ok().filter(is_usable)
}

pub(super) fn is_usable(pose: &GlobalTransform) -> bool {
    pose.affine().is_finite() && pose.affine().inverse().is_finite()
}

/// Products of poses far from the origin need `f64`.
pub(super) fn precise(pose: &GlobalTransform) -> DAffine3 {
    pose.affine().as_daffine3()
}

pub(crate) fn note_poses_before_ticks(mut poses: ResMut<Poses>, transforms: TransformHelper) {
    for (&entity, track) in &mut poses.tracks {
        track.before_ticks = current_pose(&transforms, entity).unwrap_or(track.now);
    }
}

pub(crate) fn note_poses_after_tick(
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

pub(crate) fn take_teleports(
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
