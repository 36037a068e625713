//! Splits a wearer's motion into what its cloth feels and what carries the cloth along.
//!
//! The rest of the solver stays in the world's frame, so colliders need not know.

use bevy::math::{DAffine3, DMat3, DQuat, DVec3};
use bytemuck::Zeroable;
use drape_core::{abi::Pose, bake::Wearer};

use crate::cloth::{components::ClothMotion, rest::rotation_of};

#[derive(Clone, Copy, Default)]
pub(crate) struct Inertia {
    pub(super) felt: Velocities,
    pub(super) carried: Velocities,
}

/// A linear velocity in m/s, and an angular one in rad/s.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Velocities {
    pub linear: DVec3,
    pub angular: DVec3,
}

impl Inertia {
    /// The speed that the cloth feels in m/s, at `radius` metres from the wearer.
    pub fn felt_speed(&self, radius: f32) -> f32 {
        self.felt.linear.length() as f32 + radius * self.felt.angular.length() as f32
    }

    /// For a time scale that has changed by `factor`: the cloth feels as much in its own time, and the rest carries it.
    pub fn retime(&mut self, factor: f32) {
        let factor = f64::from(factor);
        self.carried.linear += self.felt.linear * (1.0 - factor);
        self.carried.angular += self.felt.angular * (1.0 - factor);
        self.felt =
            Velocities { linear: self.felt.linear * factor, angular: self.felt.angular * factor };
    }

    pub fn turn(&mut self, by: DMat3) {
        // A spin is no faster on a larger body, and runs the other way in a mirror.
        let scale = by.determinant().cbrt();
        for it in [&mut self.felt, &mut self.carried] {
            (it.linear, it.angular) = (by * it.linear, by * it.angular / scale);
        }
    }

    /// Takes one step, in which the wearer goes from `start` to `end`. Gives two fields of velocity: the motion that
    /// carries the cloth's air along, and the kick that its particles get as that motion changes.
    pub fn advance(
        &mut self,
        wearer: Wearer,
        [start, end]: [DAffine3; 2],
        motion: &ClothMotion,
        damping: f32,
        seconds: f32,
    ) -> [Pose; 2] {
        let seconds = f64::from(seconds);
        let [pivot, arrival] = [start, end].map(|it| it.transform_point3(wearer.center.as_dvec3()));
        let mut actual = Velocities { linear: (arrival - pivot) / seconds, angular: DVec3::ZERO };
        if wearer.turns && start.matrix3 != end.matrix3 {
            let turn = rotation_of(end) * rotation_of(start).inverse();
            actual.angular = (if turn.w < 0.0 { -turn } else { turn }).to_scaled_axis() / seconds;
        }
        let approach = |felt: DVec3, actual: DVec3, limits: [f32; 3]| {
            let [share, speed, acceleration] = limits.map(f64::from);
            felt.move_towards((actual * share).clamp_length_max(speed), acceleration * seconds)
        };
        let travel = [motion.linear, motion.max_speed, motion.max_acceleration];
        let turning = [motion.angular, motion.max_angular_speed, motion.max_angular_acceleration];
        self.felt = Velocities {
            linear: approach(self.felt.linear, actual.linear, travel),
            angular: approach(self.felt.angular, actual.angular, turning),
        };
        let now = Velocities {
            linear: actual.linear - self.felt.linear,
            angular: actual.angular - self.felt.angular,
        };
        let before = std::mem::replace(&mut self.carried, now);
        if [before, now] == [Velocities::default(); 2] && actual.angular == DVec3::ZERO {
            return Zeroable::zeroed();
        }

        // Chords of this step's turn and the last, so that the kick bends the path round as well.
        let chord = |angular: DVec3| {
            (DMat3::from_quat(DQuat::from_scaled_axis(angular * seconds)) - DMat3::IDENTITY)
                / seconds
        };
        // The solver's damping spares the pins' mean velocity. This gives back what it takes of their turning.
        let undamped = chord(actual.angular) * (f64::from(damping) * seconds);
        [
            Pose::field(pivot, now.linear, chord(now.angular)),
            Pose::field(
                pivot,
                now.linear - before.linear,
                chord(now.angular) + chord(-before.angular) + undamped,
            ),
        ]
    }
}
