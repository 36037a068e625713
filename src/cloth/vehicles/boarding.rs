//! Decides which space each cloth is simulated in.
//!
//! A cloth rides if its middle is in a shelter and what holds it goes along. So does any cloth that it can touch, since
//! cloths in different spaces do not meet.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, system::SystemParam},
    math::bounding::{Aabb3d, BoundingVolume, IntersectsVolume},
    prelude::*,
};
use drape_core::{
    abi::{PLANE, SweptCollider, WORLD_SPACE},
    geometry::{BoxTree, box_around, grown},
};

use super::{
    passenger::{Passenger, PassengerItem},
    shelters::{Shelter, Shelters},
};
use crate::cloth::{
    colliders::ListedColliders,
    components::ClothSeam,
    runtime::{ClothClock, FrameBuilder, Jump, PoseTracker, precise, rigid_motion},
    solver::StepStamp,
};

/// In m: how near another cloth or a collider must be to count as touching, and how far a rider's middle may leave its shelter.
const NEARNESS: f32 = 0.25;
/// In m: how near a collider must be to hold a loose cloth, which may be on its way down to it.
const DROP: f32 = 1.0;
/// In m/s: how much worse than the ground's a vehicle's velocity may match that of a rider, such as one who walks aft.
const WALKING_SPEED: f32 = 3.0;
/// In m/s: a vehicle that is no faster than this has only just begun to take its loose cloth along.
const STARTING_SPEED: f32 = 0.5;
/// In m: how near a collider a cloth lies on it.
const TOUCH: f32 = 0.02;

#[derive(SystemParam)]
pub(super) struct Vehicles<'w, 's> {
    shelters: Res<'w, Shelters>,
    tracker: PoseTracker<'w, 's>,
    listed: Res<'w, ListedColliders>,
    time: Res<'w, Time<Virtual>>,
}

struct Candidate<'w, 's> {
    cloth: PassengerItem<'w, 's>,
    /// In the world, as the frame's steps begin.
    bounds: Aabb3d,
    /// An index into [`Shelters`].
    shelter: Option<usize>,
}

pub(super) fn board_vehicles(
    mut cloths: Query<Passenger, Allow<Disabled>>,
    seams: Query<&ClothSeam>,
    mut vehicles: Vehicles,
    builder: Res<FrameBuilder>,
    clock: Res<ClothClock>,
    mut tree: Local<BoxTree>,
) {
    if vehicles.shelters.0.is_empty() {
        return;
    }
    let start = builder.start_of_ticks(clock.now);
    let mut candidates: Vec<Candidate> = (cloths.iter_mut().filter(|it| !it.starts_in_world()))
        .map(|cloth| {
            let bounds = cloth.own_box(start).translated_by(cloth.entry.space.offset.as_vec3());
            Candidate { cloth, bounds, shelter: None }
        })
        .collect();
    // Riders come first, so that their space is the one that their neighbours take.
    candidates.sort_unstable_by_key(|it| (!it.cloth.is_in_vehicle(), it.cloth.entity.index_u32()));
    tree.fill(candidates.iter().map(|it| it.bounds).zip(0..));

    for seed in 0..candidates.len() {
        let shelter =
            candidates[seed].shelter.is_none().then(|| vehicles.shelter_of(&candidates[seed]));
        let Some(shelter) = shelter.flatten() else { continue };
        candidates[seed].shelter = Some(shelter);
        let mut frontier = vec![seed];
        while let Some(index) = frontier.pop() {
            for other in tree.overlapping(grown(candidates[index].bounds, NEARNESS)) {
                if candidates[other].shelter.is_none()
                    && vehicles.goes_along(&candidates[other], shelter)
                {
                    candidates[other].shelter = Some(shelter);
                    frontier.push(other);
                }
            }
        }
    }
    keep_seams_whole(&mut candidates, &seams);
    for candidate in candidates {
        vehicles.seat(candidate, start, builder.end_of_ticks(clock.now));
    }
}

/// Cloths that are sewn together and cannot all ride stay in the world's space.
fn keep_seams_whole(candidates: &mut [Candidate], seams: &Query<&ClothSeam>) {
    if seams.is_empty() {
        return;
    }
    let indices: EntityHashMap<usize> =
        candidates.iter().map(|it| it.cloth.entity).zip(0..).collect();
    let mut has_spread = true;
    while std::mem::take(&mut has_spread) {
        for seam in seams {
            let [Some(&first), Some(&second)] =
                [seam.first, seam.second].map(|it| indices.get(&it))
            else {
                continue;
            };
            if candidates[first].shelter != candidates[second].shelter {
                (candidates[first].shelter, candidates[second].shelter, has_spread) =
                    (None, None, true);
            }
        }
    }
}

/// Whether a cloth within these `bounds` touches a plane, or the outside of any other collider's box.
fn lies_on(bounds: Aabb3d, collider: &SweptCollider) -> bool {
    if collider.kind == PLANE {
        let normal = Quat::from_array(collider.rotation) * Vec3A::Y;
        let point = Vec3A::from(collider.origin.as_vec3() + collider.offset);
        return normal.dot(bounds.center() - point) - normal.abs().dot(bounds.half_size()) < TOUCH;
    }
    let own = collider.bounds();
    grown(bounds, TOUCH).intersects(&own)
        && !grown(own, -TOUCH).contains(&Aabb3d::new(bounds.center(), Vec3A::ZERO))
}

impl Candidate<'_, '_> {
    fn is_in(&self, shelter: &Shelter) -> bool {
        self.cloth.entry.space.id == shelter.space
    }

    /// In m: how far inside a `shelter` some `bounds` of the cloth are.
    fn depth_of(&self, bounds: Aabb3d, shelter: &Shelter) -> f32 {
        shelter.zones[usize::from(self.cloth.passage.is_placed && !self.cloth.is_in_vehicle())]
            .depth_of(&bounds)
    }
}

impl Vehicles<'_, '_> {
    /// The shelter that a cloth rides in for its own sake. The one that it is in comes first.
    fn shelter_of(&mut self, candidate: &Candidate) -> Option<usize> {
        let middle = Aabb3d::new(candidate.bounds.center(), Vec3A::ZERO);
        let own = self.shelters.0.iter().position(|it| candidate.is_in(it));
        own.into_iter().chain(0..self.shelters.0.len()).find(|&index| {
            let least = if Some(index) == own { -NEARNESS } else { 0.0 };
            candidate.depth_of(middle, &self.shelters.0[index]) >= least
                && self.goes_along(candidate, index)
        })
    }

    /// Whether something that holds a cloth moves more as a shelter does than as the ground does. Colliders take aboard no cloth
    /// that lies on still ground, or that they only pass.
    fn goes_along(&mut self, candidate: &Candidate, shelter: usize) -> bool {
        let (cloth, shelter) = (&candidate.cloth, &self.shelters.0[shelter]);
        let is_known =
            self.tracker.poses.space(shelter.space).is_some_and(|it| it.knows_velocity());
        let is_fresh = cloth.passage.launch.is_some_and(|it| it.steps == 0);
        if cloth.is_pinned_to_world() || cloth.anchors.shrunk.is_some() {
            return false;
        }
        if shelter.displacement == Vec3::ZERO || !(is_known || is_fresh) {
            return candidate.is_in(shelter);
        }
        let slack =
            if candidate.is_in(shelter) { WALKING_SPEED * self.time.delta_secs() } else { 0.0 };
        let speeds =
            [Vec3::ZERO, self.velocity_of(shelter)].map(|it| cloth.velocity().distance(it));
        let may_board = is_fresh || speeds[1] <= speeds[0] + STARTING_SPEED;
        let mut listed = self.listed.entities.iter().zip(&self.listed.shown);
        let is_carried = cloth.is_loose()
            && (candidate.is_in(shelter)
                || (may_board
                    && !listed.any(|(&entity, collider)| {
                        lies_on(candidate.bounds, collider)
                            && self
                                .tracker
                                .track(entity)
                                .is_none_or(|it| it.displacement() == Vec3::ZERO)
                    })));
        let below = grown(candidate.bounds, DROP + shelter.displacement.length());
        let colliders = (self.listed.entities.iter().zip(&self.listed.shown))
            .filter(|(_, it)| is_carried && it.bounds().intersects(&below))
            .map(|it| *it.0);
        cloth.holder().into_iter().chain(colliders).any(|holder| {
            let way = self.tracker.track(holder).map_or(Vec3::ZERO, |it| it.displacement());
            way.distance(shelter.displacement) < way.length() + slack
        })
    }

    fn velocity_of(&self, shelter: &Shelter) -> Vec3 {
        self.tracker.poses.space(shelter.space).map_or(Vec3::ZERO, |it| it.before.velocity)
    }

    /// Puts a cloth into the space that it was given, and takes it through the steps from `start` to `end` there.
    fn seat(&mut self, mut candidate: Candidate, start: StepStamp, end: StepStamp) {
        let Some(shelter) = candidate.shelter.map(|it| &self.shelters.0[it]) else {
            return candidate.cloth.change_space(default(), start);
        };
        let is_inside =
            shelter.zones[0].shelter == 1.0 && candidate.depth_of(candidate.bounds, shelter) >= 0.0;
        let (cloth, Some(vehicle)) =
            (&mut candidate.cloth, self.tracker.poses.space(shelter.space).map(|it| it.vehicle))
        else {
            return;
        };
        if cloth.passage.is_placed
            && cloth.entry.space.id == WORLD_SPACE
            && let Some(track) = self.tracker.track(vehicle)
        {
            cloth.jump(
                Jump::of_all(rigid_motion([&track.last_now, &track.steps[0]].map(precise))),
                start,
            );
        }
        let Some(space) = &mut self.tracker.poses.spaces[shelter.space as usize - 1] else {
            return;
        };
        cloth.change_space(space.before, start);
        (cloth.entry.space, cloth.entry.shelter) = (space.after, is_inside.then_some(vehicle));
        for (needs, &motion) in cloth.entry.steps.iter_mut().zip(&space.motions) {
            needs.space = motion;
            // No air from outside reaches the cloth, and leaving it out spares its velocities the rounding.
            needs.space.velocity *= f32::from(!is_inside);
        }
        let reach = grown(cloth.reach(end), NEARNESS);
        let center = reach.center().as_dvec3();
        let offsets = [
            space.before.offset,
            space.after.offset,
            space.after.drawn.transform_point3(center) - center,
        ];
        space.reaches.extend(
            offsets.map(|it| reach.translated_by(it.as_vec3())).into_iter().reduce(box_around),
        );
    }
}
