//! Gives colliders and anchors a pose at the end of each step, in the world or in a vehicle's space.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        system::SystemParam,
    },
    prelude::*,
};
use drape_core::abi::WORLD_SPACE;

use super::{
    clock::ClothClock,
    pose_track::{PoseTrack, StepTimes, precise},
    settings::ValidSettings,
    spaces::Space,
};
use crate::cloth::{components::ClothTeleport, solver::Backend};

#[derive(Resource, Default)]
pub(crate) struct Poses {
    tracks: EntityHashMap<PoseTrack>,
    times: StepTimes,
    /// The space whose id is one more than its index.
    pub spaces: Vec<Option<Space>>,
    /// Every entity on or under one that has a [`ClothTeleport`] in this frame.
    pub teleports: EntityHashMap<ClothTeleport>,
    /// The entities on or under a rigid body, which may really spin faster than a teleport turns. One must be added
    /// before the frame first tracks it.
    pub tumbling: EntityHashSet,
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
        let Poses { tracks, times, teleports, tumbling, .. } = &mut *self.poses;
        if tracks.get(&entity).is_none_or(|track| !track.is_resolved) {
            let now = current_pose(&self.transforms, entity)?;
            let track = tracks.entry(entity).or_insert_with(|| PoseTrack::new(IVec3::ZERO, now));
            track.resolve(now, times, teleports.get(&entity).copied(), tumbling.contains(&entity));
        }
        tracks.get(&entity)
    }

    /// As [`track`](Self::track), in any `space`.
    pub fn track_in(&mut self, space: u32, entity: Entity) -> Option<&PoseTrack> {
        if space == WORLD_SPACE {
            return self.track(entity);
        }
        self.track(entity)?;
        let Poses { tracks, times, spaces, .. } = &mut *self.poses;
        Some(spaces.get_mut(space as usize - 1)?.as_mut()?.track(
            entity,
            tracks.get(&entity)?,
            times,
        ))
    }

    /// As [`track_in`](Self::track_in). A limb that teleports with its body and changes its pose as well
    /// still sweeps through that change, or it would arrive inside cloth that kept its shape.
    pub fn track_limb(&mut self, space: u32, entity: Entity) -> Option<&PoseTrack> {
        if self.track(entity)?.has_teleported
            && self.poses.teleports.get(&entity) != Some(&ClothTeleport::ResetShape)
            && let Some(body) = self.outermost_tracked_ancestor(entity)
            && let Some(body) = self.track(body).filter(|it| it.has_teleported)
        {
            let (teleport, body_then, body_now) =
                (precise(&body.steps[0]) * precise(&body.left).inverse(), body.left, body.now);
            let limb = self.poses.tracks.get_mut(&entity)?;
            let [then, now] = [[body_then, limb.left], [body_now, limb.now]]
                .map(|[body, limb]| precise(&body).inverse() * precise(&limb));
            // A part that is fixed to the body would sweep by its rounding, and wake what lies on it.
            let rounding = 4.0
                * f32::EPSILON
                * limb.left.translation().abs().max(limb.now.translation().abs());
            if !then.abs_diff_eq(now, f64::from(rounding.max_element()).max(1e-6)) {
                limb.steps[0] = (teleport * precise(&limb.left)).as_affine3a().into();
            }
        }
        self.track_in(space, entity)
    }

    fn outermost_tracked_ancestor(&self, entity: Entity) -> Option<Entity> {
        self.parents.iter_ancestors(entity).filter(|it| self.poses.tracks.contains_key(it)).last()
    }

    /// Takes each space through this frame's steps of so many `seconds`. Its vehicle must have been tracked.
    pub fn move_spaces(&mut self, seconds: f32) {
        let Poses { tracks, times, spaces, .. } = &mut *self.poses;
        for space in spaces.iter_mut().flatten() {
            if let Some(track) = tracks.get(&space.vehicle) {
                space.follow(track, times, seconds);
            }
        }
    }
}

impl Poses {
    /// `None` for the world's, and for one that has ended.
    pub fn space(&self, id: u32) -> Option<&Space> {
        self.spaces.get((id as usize).checked_sub(1)?)?.as_ref()
    }

    /// The spaces that have cloth.
    pub fn occupied_spaces(&self) -> impl Iterator<Item = &Space> {
        self.spaces.iter().flatten().filter(|it| !it.reaches.is_empty())
    }

    /// Has the next frame's steps start from where everything is now.
    pub fn stand_still(&mut self) {
        self.tracks.values_mut().for_each(PoseTrack::stand_still);
        for space in self.spaces.iter_mut().flatten() {
            space.tracks.values_mut().for_each(PoseTrack::stand_still);
            space.forget_velocity();
        }
    }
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
    teleports: Query<(Entity, &ClothTeleport), Allow<Disabled>>,
    children: Query<&Children, Allow<Disabled>>,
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
    times.length = frame_time.delta_secs() / fixed_time.timestep().as_secs_f32();
    times.blend = clock.blend(&fixed_time);
    times.is_paused = clock.paused || frame_time.is_paused() || !backend.is_ready();
}

pub(super) fn forget_untracked_poses(mut poses: ResMut<Poses>) {
    let Poses { tracks, spaces, .. } = &mut *poses;
    for tracks in spaces.iter_mut().flatten().map(|it| &mut it.tracks).chain([tracks]) {
        tracks.retain(|_, track| {
            track.age = track.age.saturating_add(1);
            std::mem::take(&mut track.is_resolved)
        });
    }
    poses.tumbling.clear();
    poses.teleports.clear();
}
