//! Gives colliders and anchors a pose at the end of each step.
//!
//! An entity that moves in the fixed schedules is sampled after each tick. One that moves once a
//! frame, as an animated bone does, is interpolated to each step's moment: otherwise it would jump
//! in a frame's first step and stand still in the others.

use bevy::{ecs::entity::EntityHashMap, math::DAffine3, prelude::*};

use super::ClothClock;

#[derive(Resource, Default)]
pub(crate) struct Poses {
    tracks: EntityHashMap<Track>,
}

struct Track {
    last_frame: GlobalTransform,
    before_ticks: GlobalTransform,
    after_ticks: Vec<GlobalTransform>,
    /// The pose before this frame's steps, then after each.
    steps: Vec<GlobalTransform>,
    is_resolved: bool,
}

/// When this frame's steps end.
#[derive(Default)]
pub(super) struct StepTimes {
    /// From 0 at the last frame to 1 at this one.
    pub fractions: Vec<f32>,
    pub is_paused: bool,
}

impl Poses {
    /// The entity's pose before this frame's steps and after each, or `None` if it has no usable
    /// one. Asking in every frame keeps the entity tracked.
    pub(super) fn over_steps(
        &mut self,
        entity: Entity,
        transforms: &TransformHelper,
        times: &StepTimes,
    ) -> Option<&[GlobalTransform]> {
        if self.tracks.get(&entity).is_none_or(|track| !track.is_resolved) {
            let now = current_pose(transforms, entity)?;
            let track = self.tracks.entry(entity).or_insert_with(|| Track {
                last_frame: now,
                before_ticks: now,
                after_ticks: Vec::new(),
                steps: vec![now],
                is_resolved: false,
            });
            track.resolve(now, times);
        }
        self.tracks.get(&entity).map(|track| &track.steps[..])
    }

    /// Forgets the entities that nothing asked for.
    pub(super) fn end_frame(&mut self) {
        self.tracks.retain(|_, track| std::mem::take(&mut track.is_resolved));
    }
}

impl Track {
    fn resolve(&mut self, now: GlobalTransform, times: &StepTimes) {
        self.steps.drain(..self.steps.len() - 1);
        if times.is_paused && times.fractions.is_empty() {
            // What moved during a pause has no speed when it ends.
            self.steps[0] = now;
        }
        let moves_with_ticks = self.after_ticks.len() == times.fractions.len()
            && self.after_ticks.iter().any(|&pose| pose != self.before_ticks);
        if moves_with_ticks {
            self.steps.extend(&self.after_ticks);
        } else {
            self.steps
                .extend(times.fractions.iter().map(|&it| interpolate(self.last_frame, now, it)));
        }
        self.after_ticks.clear();
        (self.last_frame, self.is_resolved) = (now, true);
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
        track.before_ticks = current_pose(&transforms, entity).unwrap_or(track.last_frame);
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
