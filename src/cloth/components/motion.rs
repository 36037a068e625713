//! How a wearer's motion and teleports reach its cloth.

use bevy::prelude::*;

use super::problem::{ClothProblem, check_not_negative, check_share, check_value};
use crate::util::builders::builders;

/// In s: the most that `ClothMotion::settle_seconds` may be.
const LONGEST_SETTLING: f32 = 10.0;

/// How a cloth takes the motion of its wearer: its skin, or the one entity that all its pins follow.
/// Changes apply at once. It makes a cloth [worn](ClothRole), and a worn cloth without one has the defaults.
///
/// Whatever motion does not reach the cloth carries it along, with the air around it.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothMotion {
    /// The share of the wearer's travel that reaches the cloth, from 0 to 1.
    pub linear: f32,
    /// The share of the wearer's turning that reaches the cloth, from 0 to 1.
    pub angular: f32,
    /// The most that reaches the cloth, in m/s. A cape flies level at the default, and above it only
    /// cracks like a whip.
    pub max_speed: f32,
    /// The most that reaches the cloth, in rad/s.
    pub max_angular_speed: f32,
    /// The most that reaches the cloth, in m/s². Game characters start and stop as no body could.
    pub max_acceleration: f32,
    /// The most that reaches the cloth, in rad/s².
    pub max_angular_acceleration: f32,
    /// What to do when the wearer is found to have jumped.
    pub on_teleport: ClothTeleport,
    /// How long the cloth hangs unseen when it starts or is reset, in s, up to 10. It serves any
    /// cloth, worn or not. What does not fit in that frame is taken in the next ones, in view.
    pub settle_seconds: f32,
}

builders!(ClothMotion {
    with_linear(linear: f32),
    with_angular(angular: f32),
    with_max_speed(max_speed: f32),
    with_max_angular_speed(max_angular_speed: f32),
    with_max_acceleration(max_acceleration: f32),
    with_max_angular_acceleration(max_angular_acceleration: f32),
    with_on_teleport(on_teleport: ClothTeleport),
    with_settle_seconds(settle_seconds: f32),
});

impl ClothMotion {
    /// These settings for cloth that is not worn, and so feels all motion but a jolt of over `jolt` m/s².
    pub(crate) fn of_rigging(self, jolt: f32) -> Self {
        Self {
            linear: 1.0,
            angular: 1.0,
            max_speed: f32::INFINITY,
            max_angular_speed: f32::INFINITY,
            max_acceleration: jolt,
            // As at half a metre from the axis.
            max_angular_acceleration: 2.0 * jolt,
            ..self
        }
    }

    /// The limits in the world's time, for a cloth whose own passes `scale` times as fast.
    pub(crate) fn in_time(self, scale: f32) -> Self {
        Self {
            max_speed: self.max_speed * scale,
            max_angular_speed: self.max_angular_speed * scale,
            max_acceleration: self.max_acceleration * scale * scale,
            max_angular_acceleration: self.max_angular_acceleration * scale * scale,
            ..self
        }
    }

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_share("ClothMotion::linear", self.linear)?;
        check_share("ClothMotion::angular", self.angular)?;
        check_not_negative("ClothMotion::max_speed", self.max_speed)?;
        check_not_negative("ClothMotion::max_angular_speed", self.max_angular_speed)?;
        check_not_negative("ClothMotion::max_acceleration", self.max_acceleration)?;
        check_not_negative("ClothMotion::max_angular_acceleration", self.max_angular_acceleration)?;
        let is_in_range = (0.0..=LONGEST_SETTLING).contains(&self.settle_seconds);
        check_value("ClothMotion::settle_seconds", self.settle_seconds, is_in_range, "0 to 10")
    }
}

impl Default for ClothMotion {
    fn default() -> Self {
        Self {
            linear: 1.0,
            angular: 1.0,
            max_speed: 4.0,
            max_angular_speed: 4.0,
            max_acceleration: 15.0,
            max_angular_acceleration: 30.0,
            on_teleport: default(),
            settle_seconds: 0.0,
        }
    }
}

/// Says whether a cloth is a garment, where the plugin would judge wrongly.
///
/// Without it, a cloth is worn if it is skinned or has a [`ClothMotion`], or if its pins follow something on or under a bone, a
/// [`ClothWearer`](crate::ClothWearer) or an upright capsule collider of a figure's proportions.
#[derive(Component, FromTemplate, Reflect, Debug, Clone, Copy, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub enum ClothRole {
    /// A garment. It feels its wearer's motion within the limits of [`ClothMotion`], and never moves its wearer.
    #[default]
    Worn,
    /// A flag, a sail or a hammock. It feels the true airspeed, and its pins pull on rigid bodies.
    Rigged,
}

/// Says that an entity and its descendants jumped in this frame, however near. Insert it as you move
/// the entity, and the plugin removes it.
///
/// Their colliders sweep nothing on the way. All cloth on and under them goes along, and gains no speed. To shift the world's
/// origin, put it on every root entity that you move.
#[derive(Component, FromTemplate, Reflect, Debug, Clone, Copy, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub enum ClothTeleport {
    /// The cloth arrives as it left.
    #[default]
    KeepShape,
    /// The cloth arrives still, in its animated pose.
    ResetShape,
}
