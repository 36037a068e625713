//! Bounds for a cloth whose positions the main world may learn a few frames late. All are in the cloth's space, which is the
//! world unless it rides in a vehicle.

use bevy::{
    camera::primitives::Aabb,
    math::{DAffine3, DVec3, bounding::Aabb3d},
    prelude::*,
};
use drape_core::abi::{ClothState, REACH_SAFETY};

use super::jumps::Jump;
use crate::cloth::solver::StepStamp;

/// In m. A distance beyond all reason counts as this, or it would spoil the bounds.
const FURTHEST_TRAVEL: f32 = 1e7;
/// The frames whose travel is kept apart while no measurement comes.
const MOST_UNMEASURED: usize = 16;

/// What was last learnt of where a cloth is.
#[derive(Component)]
pub(crate) struct Measurement {
    pub state: ClothState,
    pub stamp: StepStamp,
    /// In m/s²: how hard gravity pulls this cloth.
    pub gravity: f32,
    /// A box in the world around the cloth's pieces. The state's leaves out those that are stopped.
    pub pieces: Option<Aabb3d>,
    /// The frames since, oldest first.
    unmeasured: Vec<Unmeasured>,
}

/// What one frame did to a cloth.
#[derive(Clone, Copy)]
struct Unmeasured {
    /// The `StepStamp::changes` after the frame.
    changes: u64,
    /// How the cloth teleported, and in m how far anything else took it.
    teleport: Jump,
    travel: f32,
}

impl Measurement {
    pub fn new(state: ClothState, stamp: StepStamp) -> Self {
        Self { state, stamp, gravity: 0.0, pieces: None, unmeasured: Vec::new() }
    }

    pub fn update(&mut self, state: ClothState, stamp: StepStamp) {
        (self.state, self.stamp) = (state, stamp);
        self.unmeasured.retain(|it| it.changes > stamp.changes);
    }

    /// Notes that the frame which ends with so many `changes` takes the cloth up to so many `metres`.
    pub fn add_travel(&mut self, changes: u64, metres: f32) {
        self.add(Unmeasured { changes, teleport: default(), travel: metres.min(FURTHEST_TRAVEL) });
    }

    pub fn add_teleport(&mut self, changes: u64, teleport: Jump) {
        self.add(Unmeasured { changes, teleport, travel: 0.0 });
    }

    fn add(&mut self, latest: Unmeasured) {
        let is_full = self.unmeasured.len() == MOST_UNMEASURED;
        match self.unmeasured.last_mut().filter(|it| it.changes == latest.changes || is_full) {
            Some(last) => {
                let (teleport, travel) =
                    (last.teleport.followed_by(latest.teleport), last.travel + latest.travel);
                *last = Unmeasured { teleport, travel, ..latest };
            }
            None => self.unmeasured.push(latest),
        }
    }

    fn until(&self, now: StepStamp) -> impl Iterator<Item = &Unmeasured> {
        self.unmeasured.iter().filter(move |it| it.changes <= now.changes)
    }

    /// In m: how far a particle that was measured at `speed` can have gone by `now`, teleports aside.
    pub fn travel(&self, now: StepStamp, speed: f32) -> f32 {
        let late = (now.seconds - self.stamp.seconds) as f32;
        let driven: f32 = self.until(now).map(|it| it.travel).sum();
        let speed = speed + self.jump(now).map_or(0.0, |it| it.boost.length() as f32);
        REACH_SAFETY * ((speed + 0.5 * self.gravity * late) * late + driven)
    }

    /// All teleports since the measurement, up to `now`.
    pub fn jump(&self, now: StepStamp) -> Option<Jump> {
        self.until(now).map(|it| it.teleport).reduce(Jump::followed_by)
    }

    /// A box around where those have taken one that was measured: of the cloth, or of a piece that `is_torn_off`.
    pub fn teleported(
        &self,
        now: StepStamp,
        [low, high]: [DVec3; 2],
        is_torn_off: bool,
    ) -> [DVec3; 2] {
        let Some(jump) = self.jump(now) else { return [low, high] };
        let motion = if is_torn_off { jump.piece_motion } else { jump.motion };
        let center = motion.transform_point3(low.midpoint(high));
        let half_size = motion.matrix3.abs() * (0.5 * (high - low));
        [center - half_size, center + half_size]
    }

    /// The measured origin, where those teleports have taken it.
    pub fn origin(&self, now: StepStamp) -> DVec3 {
        self.teleported(now, [self.state.origin.as_dvec3(); 2], false)[0]
    }

    /// The measured mean velocity of a cloth of so many particles.
    pub fn mean_velocity(&self, particle_count: u32) -> Vec3 {
        self.state.summary.velocity_sum / particle_count as f32
    }

    /// The box that the cloth of so many particles is likely to be in by `now`, if it has kept its mean velocity.
    pub fn likely_box(&self, now: StepStamp, particle_count: u32) -> Aabb3d {
        let (summary, late) = (self.state.summary, (now.seconds - self.stamp.seconds) as f32);
        let measured =
            [summary.low, summary.high].map(|it| self.state.origin.as_dvec3() + it.as_dvec3());
        let boost = self.jump(now).unwrap_or_default().boost.as_vec3();
        let travel = (self.mean_velocity(particle_count) + boost) * late;
        let [min, max] =
            self.teleported(now, measured, false).map(|it| (it.as_vec3() + travel).into());
        Aabb3d { min, max }
    }

    /// The measured box, grown by how far the cloth can have gone by `now` and by `margin` metres, in
    /// the space that `local_from_world` leads to.
    pub fn bounds(&self, now: StepStamp, margin: f32, local_from_world: DAffine3) -> Aabb {
        let summary = self.state.summary;
        let measured =
            [summary.low, summary.high].map(|it| self.state.origin.as_dvec3() + it.as_dvec3());
        let [mut low, mut high] = self.teleported(now, measured, false);
        if let Some(pieces) = self.pieces.map(|it| [it.min.as_dvec3(), it.max.as_dvec3()]) {
            for [least, greatest] in [false, true].map(|it| self.teleported(now, pieces, it)) {
                (low, high) = (low.min(least), high.max(greatest));
            }
        }
        let margin = DVec3::splat(f64::from(self.travel(now, summary.top_speed) + margin));
        Aabb {
            center: local_from_world.transform_point3(low.midpoint(high)).as_vec3a(),
            half_extents: (local_from_world.matrix3.abs() * (0.5 * (high - low) + margin))
                .as_vec3a(),
        }
    }

    /// Those bounds in the cloth's own space.
    pub fn reach(&self, now: StepStamp, margin: f32) -> Aabb3d {
        let bounds = self.bounds(now, margin, DAffine3::IDENTITY);
        Aabb3d { min: bounds.min(), max: bounds.max() }
    }
}
