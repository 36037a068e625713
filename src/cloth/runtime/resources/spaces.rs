//! A *space*: coordinates that travel with a vehicle, and keep the world's axes. Cloth that is simulated in one is at rest
//! while the vehicle's motion is steady, and feels any other as a tilt of gravity.

use bevy::{
    ecs::entity::EntityHashMap,
    math::{Affine3A, DAffine3, DVec3, bounding::Aabb3d},
    prelude::*,
};
use drape_core::abi::{WORLD_SPACE, split_metres};

use super::pose_track::{PoseTrack, StepTimes, interpolate, precise, rigid_motion};

/// In m/s²: 5 g. A vehicle that starts or stops more suddenly takes its cloth along.
pub(crate) const GREATEST_JOLT: f32 = 50.0;
/// The share of its distance from the world's origin by which rounding can move a pose against another.
const ROUNDING: f32 = 4.0 * f32::EPSILON;
/// The steps in which a vehicle's velocity is found after a break. The first can be a part of one.
const FINDING_STEPS: u32 = 2;
/// In m: spaces lie on a grid above the origin, so that their cloths do not crowd one place in the solver's hashes.
const BERTH_SPACING: i32 = 128;
const BERTH_HEIGHT: i32 = 2048;
const BERTHS_IN_ROW: i32 = 16;

/// Where a cloth's space is in the world.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct SpaceView {
    pub id: u32,
    /// What takes a position and a velocity to the world's, as the last step ended.
    pub offset: DVec3,
    pub velocity: Vec3,
    /// The map to the world as this frame is drawn.
    pub drawn: DAffine3,
    /// In m: how far the vehicle has gone since the frame before.
    pub travel: Vec3,
    /// In m: how far rounding can move that map against an entity in the vehicle.
    pub rounding: f32,
    /// The vehicle has turned in the last step, and so moves in the space.
    pub is_turning: bool,
}

impl Default for SpaceView {
    fn default() -> Self {
        Self {
            id: WORLD_SPACE,
            offset: default(),
            velocity: default(),
            drawn: default(),
            travel: default(),
            rounding: 0.0,
            is_turning: false,
        }
    }
}

/// How a space moves in one step.
#[derive(Clone, Copy, Default)]
pub(crate) struct SpaceMotion {
    pub velocity: Vec3,
    pub acceleration: Vec3,
}

pub(crate) struct Space {
    pub vehicle: Entity,
    /// The space before this frame's steps, and after them.
    pub before: SpaceView,
    pub after: SpaceView,
    /// For each of this frame's steps.
    pub motions: Vec<SpaceMotion>,
    /// How a teleport or a pause has turned the vehicle, in the space.
    pub jump: Option<DAffine3>,
    /// Boxes in the world that hold all that the space's cloths can reach in this frame. Empty if it has no cloth.
    pub reaches: Vec<Aabb3d>,
    /// The box in the world that the vehicle's shelter sweeps in this frame.
    pub bounds: Aabb3d,
    /// In s: how long the vehicle has stood still.
    pub still_for: f32,
    /// The vehicle is always at `fraction` from the `berth`. That keeps the bits of positions as cloth enters.
    berth: IVec3,
    fraction: Vec3,
    /// A copy of the vehicle's track in the world.
    course: Course,
    /// The steps that are left of `FINDING_STEPS`.
    finding_steps: u32,
    pub(super) tracks: EntityHashMap<PoseTrack>,
}

#[derive(Default)]
struct Course {
    steps: Vec<Vec3>,
    now: Vec3,
    last_now: Vec3,
    age: u32,
    is_cut: bool,
    /// How far the vehicle has turned since the moment that this frame shows of cloth.
    lag: Quat,
}

impl Space {
    /// The space of a `vehicle` that has begun to move. `id` must not be `WORLD_SPACE`.
    pub fn new(id: u32, vehicle: Entity, track: &PoseTrack) -> Self {
        let place =
            IVec2::new(id as i32 % BERTHS_IN_ROW, id as i32 / BERTHS_IN_ROW) * BERTH_SPACING;
        let view = SpaceView { id, ..default() };
        Self {
            vehicle,
            before: view,
            after: view,
            motions: Vec::new(),
            jump: None,
            reaches: Vec::new(),
            bounds: Aabb3d::new(Vec3::ZERO, Vec3::ZERO),
            still_for: 0.0,
            berth: IVec3::new(place.x, BERTH_HEIGHT, place.y),
            fraction: split_metres(track.steps[0].translation().as_dvec3()).1,
            course: default(),
            finding_steps: if track.age < 2 { FINDING_STEPS } else { 0 },
            tracks: default(),
        }
    }

    pub fn id(&self) -> u32 {
        self.after.id
    }

    /// Whether `before` has the vehicle's true velocity.
    pub fn knows_velocity(&self) -> bool {
        self.finding_steps == 0 || !self.motions.is_empty()
    }

    /// Has the vehicle's velocity be found anew, with no jolt.
    pub(super) fn forget_velocity(&mut self) {
        self.finding_steps = FINDING_STEPS;
    }

    fn home(&self) -> DVec3 {
        self.berth.as_dvec3() + self.fraction.as_dvec3()
    }

    /// Follows the vehicle's `track` through this frame's steps, which last so many `seconds` each.
    pub(super) fn follow(&mut self, track: &PoseTrack, times: &StepTimes, seconds: f32) {
        let is_cut = track.has_teleported || (times.is_paused && times.fractions.is_empty());
        let turn_between =
            |ends: [GlobalTransform; 2]| rigid_motion(ends.map(|it| precise(&it))).matrix3;
        let about_home =
            |turn| DAffine3::from_mat3_translation(turn, self.home() - turn * self.home());
        let lag = about_home(turn_between(track.lag()));
        self.jump = is_cut.then(|| about_home(turn_between([track.left, track.steps[0]])));

        let course = &mut self.course;
        course.steps.clear();
        course.steps.extend(track.steps.iter().map(GlobalTransform::translation));
        (course.now, course.last_now) = (track.now.translation(), track.last_now.translation());
        (course.age, course.is_cut) = (track.age, is_cut);
        course.lag = Quat::from_mat3(&lag.matrix3.as_mat3()).normalize();
        let furthest = course.steps[0].abs().max(course.now.abs());

        let mut velocity = self.after.velocity;
        if let Some(jump) = self.jump {
            (velocity, self.finding_steps) = (jump.matrix3.as_mat3() * velocity, FINDING_STEPS);
        }
        self.before.velocity = velocity;
        self.motions.clear();
        for ends in course.steps.windows(2) {
            let (last, measured) = (velocity, (ends[1] - ends[0]) / seconds);
            let mut acceleration = Vec3::ZERO;
            if !is_cut && self.finding_steps > 0 {
                (velocity, self.finding_steps) = (measured, self.finding_steps - 1);
                if self.motions.is_empty() {
                    self.before.velocity = measured;
                }
            } else if !is_cut {
                // Within this play a change of velocity is rounding, which would shake the cloth for ever.
                let play = ROUNDING * (furthest / seconds + 4.0 * measured.length());
                velocity = velocity.clamp(measured - play, measured + play);
                acceleration = ((velocity - last) / seconds).clamp_length_max(GREATEST_JOLT);
            }
            self.motions.push(SpaceMotion { velocity, acceleration });
        }

        let offset_at = |pose: &GlobalTransform| pose.translation().as_dvec3() - self.home();
        let [first, last, now] =
            [track.steps[0], track.last_span()[1], track.now].map(|it| offset_at(&it));
        self.before.offset = first;
        self.after = SpaceView {
            offset: last,
            velocity,
            drawn: DAffine3::from_translation(now) * lag,
            travel: track.now.translation() - track.last_now.translation(),
            rounding: ROUNDING * furthest.max_element(),
            is_turning: turn_between(track.last_span()) != bevy::math::DMat3::IDENTITY,
            ..self.after
        };
    }

    /// An entity's `track` in the world, as it is in this space.
    pub(super) fn track(
        &mut self,
        entity: Entity,
        track: &PoseTrack,
        times: &StepTimes,
    ) -> &PoseTrack {
        let (course, fraction) = (&self.course, self.fraction);
        let seen_from = |pose: &GlobalTransform, vehicle: Vec3| {
            let translation = (pose.translation() - vehicle + fraction).into();
            GlobalTransform::from(Affine3A { translation, ..pose.affine() })
        };
        let about_vehicle = |turn: Quat| {
            GlobalTransform::from(
                Transform::from_translation(fraction - turn * fraction).with_rotation(turn),
            )
        };
        let own = self.tracks.entry(entity).or_insert_with(|| {
            let first = match track.age.min(course.age) {
                0 => seen_from(&track.now, course.now),
                1 => seen_from(&track.last_now, course.last_now),
                _ => seen_from(&track.steps[0], course.steps[0]),
            };
            PoseTrack::new(self.berth, first)
        });
        if own.is_resolved {
            return own;
        }
        own.begin_frame();
        let now = seen_from(&track.now, course.now);
        let rounding = self.after.rounding + ROUNDING * (1.0 + now.translation().length());
        // An entity that rides along keeps one pose, whatever the world's coordinates round to.
        let steadied = |last: GlobalTransform, next: GlobalTransform| {
            let (before, after) = (last.affine(), next.affine());
            let size = before.matrix3.abs().to_cols_array().into_iter().fold(0.0, f32::max);
            let is_still = before.translation.abs_diff_eq(after.translation, rounding)
                && before.matrix3.abs_diff_eq(after.matrix3, ROUNDING * size);
            if is_still { last } else { next }
        };
        if let Some(jump) = self.jump.filter(|it| *it != DAffine3::IDENTITY && own.age > 0) {
            own.steps[0] = about_vehicle(Quat::from_mat3(&jump.matrix3.as_mat3())) * own.steps[0];
        }

        let is_cut = track.has_teleported || course.is_cut || track.age == 0;
        let first = own.steps[0];
        own.has_teleported = match course.is_cut {
            true => {
                times.is_teleport([first, now], times.fractions.len().max(1), Vec3::ZERO, false)
            }
            false => track.has_teleported,
        };
        if own.has_teleported || (is_cut && times.is_paused) {
            own.steps[0] = steadied(first, now);
        }
        for (index, &fraction) in times.fractions.iter().enumerate() {
            let next = match is_cut {
                true => interpolate(own.steps[0], now, fraction),
                false => seen_from(&track.steps[index + 1], course.steps[index + 1]),
            };
            own.steps.push(steadied(own.steps[index], next));
        }
        let drawn = match course.lag == Quat::IDENTITY {
            true => now,
            false => about_vehicle(course.lag.inverse()) * now,
        };
        let drawn = steadied(own.steps[own.steps.len() - 1], drawn);
        own.end_frame(drawn, own.has_teleported || self.jump.is_some(), times.blend);
        own
    }
}
