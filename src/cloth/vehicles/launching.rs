//! Gives a new cloth the velocity of what it starts on, and keeps it there while it settles.

use bevy::{ecs::entity_disabling::Disabled, math::bounding::BoundingVolume, prelude::*};

use super::{
    passenger::{Launch, Passage, Passenger, PassengerItem},
    teleports::motion_of_holders,
};
use crate::cloth::{
    runtime::{
        ClothClock, FrameBuilder, FrameEntry, GREATEST_JOLT, Jump, PoseTracker, StartCause, precise,
    },
    snapshot::Restored,
    solver::StepStamp,
};

/// A launch takes at least so many steps, since the first can be a part of one.
const LAUNCH_STEPS: u32 = 2;

/// A snapshot from a vehicle has velocities that are relative to it.
pub(super) fn relaunch_restored(mut passages: Query<&mut Passage>, restored: Res<Restored>) {
    for (entity, saved, _) in &restored.cloths {
        if let Ok(mut passage) = passages.get_mut(*entity) {
            passage.launch = saved.place.and_then(|it| it.space).map(|_| default());
        }
    }
}

pub(super) fn note_starts(mut cloths: Query<(&FrameEntry, &mut Passage), Allow<Disabled>>) {
    for (entry, mut passage) in &mut cloths {
        passage.is_placed = entry.sits_out();
        if entry.start.is_some_and(|it| it != StartCause::Restored) {
            passage.launch = Some(default());
        }
    }
}

pub(super) fn launch_cloths(
    mut cloths: Query<Passenger>,
    mut tracker: PoseTracker,
    builder: Res<FrameBuilder>,
    clock: Res<ClothClock>,
) {
    let start = builder.start_of_ticks(clock.now);
    for mut cloth in cloths.iter_mut().filter(|it| it.passage.launch.is_some() || it.entry.is_held)
    {
        if cloth.entry.is_live() {
            launch(&mut cloth, &mut tracker, &builder, start);
        } else if cloth.entry.is_held
            && let Some(motion) =
                motion_of_holders(&cloth, start, &mut tracker, |it| [it.steps[0], it.now])
        {
            cloth.jump(Jump::of_all(motion), start);
        }
    }
}

/// Kicks the cloth by each change of its holder's velocity, until that has become steady. A garment's own limits see to it.
fn launch(
    cloth: &mut PassengerItem,
    tracker: &mut PoseTracker,
    builder: &FrameBuilder,
    start: StepStamp,
) {
    let is_worn = cloth.anchors.is_worn && cloth.rest.sole_wearer().is_some();
    let holder = cloth.holder().filter(|_| !is_worn);
    let track = holder.and_then(|it| tracker.track_in(cloth.entry.space.id, it));
    let center = cloth.own_box(start).center().as_dvec3();
    let local = track.map(|it| it.precise(&it.steps[0]).inverse().transform_point3(center));
    for (index, step) in builder.ticks.iter().enumerate() {
        let Some(Launch { steps, velocity: given }) = cloth.passage.launch else { return };
        let velocity = track.zip(local).map_or(given, |(track, local)| {
            let [from, to] =
                [0, 1].map(|it| precise(&track.steps[index + it]).transform_point3(local));
            (to - from).as_vec3() / step.seconds
        });
        if velocity != given {
            cloth.entry.kicks.resize(builder.ticks.len(), Vec3::ZERO);
            cloth.entry.kicks[index] += velocity - given;
        }
        let needs = &mut cloth.entry.steps[index];
        (needs.is_launched, needs.space.acceleration) = (true, Vec3::ZERO);
        let is_steady =
            steps + 1 >= LAUNCH_STEPS && velocity.distance(given) <= GREATEST_JOLT * step.seconds;
        cloth.passage.launch = (!is_steady).then_some(Launch { steps: steps + 1, velocity });
    }
}
