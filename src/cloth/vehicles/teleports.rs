//! Takes cloth along with a teleport of its entity or its vehicle. A wearer's own teleport is in `anchors/`.

use bevy::{
    ecs::entity_disabling::Disabled,
    math::{DAffine3, bounding::BoundingVolume},
    prelude::*,
};

use super::passenger::{Passenger, PassengerItem};
use crate::cloth::{
    runtime::{ClothClock, FrameBuilder, Jump, PoseTrack, PoseTracker, precise, rigid_motion},
    solver::StepStamp,
};

/// In m: anchors that take a cloth's middle this near to one place move as one.
const AGREEMENT: f64 = 0.01;

pub(super) fn follow_entities(
    mut cloths: Query<(Passenger, &Transform), Allow<Disabled>>,
    mut tracker: PoseTracker,
    builder: Res<FrameBuilder>,
    clock: Res<ClothClock>,
) {
    let start = builder.start_of_ticks(clock.now);
    for (mut cloth, &transform) in &mut cloths {
        let last = cloth.passage.transform.replace(transform).unwrap_or(transform);
        let is_moved = last != transform && tracker.poses.teleports.contains_key(&cloth.entity);
        // The parent must be tracked in every frame, or its teleport would be missed.
        let own_move = is_moved.then_some([last, transform]);
        let jumped =
            cloth.rest.wearer().is_none().then(|| teleport_of(&cloth, own_move, &mut tracker));
        let motion = jumped.flatten().or_else(|| {
            let is_placed = cloth.passage.is_placed;
            is_placed.then(|| {
                motion_of_holders(&cloth, start, &mut tracker, |it| [it.last_now, it.steps[0]])
            })?
        });
        if cloth.starts_in_world() {
            (cloth.entry.space, cloth.entry.params.space) = default();
            continue;
        }
        // A pause is a jump of the space too, and must not swallow the cloth's own.
        let vehicle = tracker.poses.space(cloth.entry.space.id).map(|it| it.vehicle);
        let leaves = is_moved
            && vehicle.and_then(|it| tracker.track(it)).is_some_and(|it| !it.has_teleported);
        match tracker.poses.space(cloth.entry.space.id) {
            Some(space) => {
                cloth.entry.space = space.before;
                if let Some(turn) = space.jump.filter(|_| !leaves) {
                    cloth.jump(Jump::of_all(turn), start);
                    continue;
                }
            }
            None => cloth.change_space(default(), start),
        }
        if let Some(motion) = motion {
            cloth.change_space(default(), start);
            cloth.jump(Jump::of_all(motion), start);
            cloth.passage.is_placed = false;
        }
    }
}

/// For a cloth that is loose or pinned to the world: how it goes with a teleport of its parent, and with one of its own entity
/// between these two `Transform`s.
fn teleport_of(
    cloth: &PassengerItem,
    own_move: Option<[Transform; 2]>,
    tracker: &mut PoseTracker,
) -> Option<DAffine3> {
    let parent = cloth.parent.and_then(|it| tracker.track(it.parent()));
    let parent_ends = parent.map(|track| match (track.has_teleported, cloth.passage.is_placed) {
        (true, true) => [track.last_now, track.steps[0]],
        (true, false) => [track.left, track.steps[0]],
        (false, _) => [track.now; 2],
    });
    let [from, to] = parent_ends.unwrap_or_default().each_ref().map(precise);
    let [last, own] = own_move.unwrap_or_default().map(|it| precise(&it.into()));
    (from != to || own_move.is_some())
        .then(|| rigid_motion([from * last, to * own]))
        .filter(DAffine3::is_finite)
}

/// For a cloth that takes no steps yet: how it goes with its parent if it is loose, or with its anchors if they move as one.
/// `ends_of` gives two poses of each. A vehicle or a sole wearer carries the cloth itself.
pub(super) fn motion_of_holders(
    cloth: &PassengerItem,
    start: StepStamp,
    tracker: &mut PoseTracker,
    ends_of: fn(&PoseTrack) -> [GlobalTransform; 2],
) -> Option<DAffine3> {
    let holder =
        cloth.holder().filter(|_| !cloth.is_in_vehicle() && cloth.rest.sole_wearer().is_none())?;
    let mut motion_of = |entity: Entity| {
        let track = tracker.track(entity).filter(|it| cloth.is_loose() || !it.has_teleported)?;
        Some(rigid_motion(ends_of(track).each_ref().map(precise)))
    };
    let motion = motion_of(holder).filter(|it| *it != DAffine3::IDENTITY)?;
    let center = cloth.own_box(start).center().as_dvec3();
    let agrees = |it: DAffine3| {
        it.transform_point3(center).distance(motion.transform_point3(center)) < AGREEMENT
    };
    let mut anchors = cloth.anchors.list.iter().filter_map(|it| it.entity);
    anchors.all(|it| motion_of(it).is_some_and(agrees)).then_some(motion)
}
