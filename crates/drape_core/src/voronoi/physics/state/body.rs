//! A circle or a segment as a rigid body.

use bevy_math::prelude::*;

use crate::voronoi::primitives::rows::Row;

/// Bits for the kinds of body, by which a search passes over whole branches of a tree.
pub(crate) mod kinds {
    /// A free circle that is in no crowd.
    pub const FREE: u8 = 1;
    pub const CROWDED: u8 = 1 << 1;
    /// A fixed circle.
    pub const FIXED: u8 = 1 << 2;
    pub const SEGMENT: u8 = 1 << 3;
    /// A sensor of any shape, which has no other kind.
    pub const SENSOR: u8 = 1 << 4;
    /// Added to the kind of a segment that moves in this step.
    pub const MOVING: u8 = 1 << 5;
    pub const SOLID: u8 = FREE | CROWDED | FIXED | SEGMENT;
}

/// A body's motion and material. A circle's position is in the [`Disc`](crate::voronoi::Disc) of the same slot.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Body {
    pub velocity: Vec2,
    /// The speed of the circle's rim, anticlockwise. Unlike an angular speed, it needs no moment of inertia.
    pub rim_speed: f32,
    /// Zero for all but free circles.
    pub inverse_mass: f32,
    pub restitution: f32,
    pub friction: f32,
    pub rolling_resistance: f32,
    pub shape: Shape,
    pub is_sensor: bool,
    pub activity: Activity,
    /// Whether the circle took this step's substeps, and so does not fly on a parabola.
    pub is_pressed: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shape {
    /// A wall, or an empty slot.
    #[default]
    None,
    Circle,
    Segment,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Activity {
    #[default]
    Awake,
    Asleep,
    /// Awake, and spreading out with a crowd whose members pass through each other.
    Crowded,
}

/// How a body moved in the last step.
#[derive(Clone, Copy, Default)]
pub struct Travel {
    pub shift: Vec2,
    /// In radians, anticlockwise.
    pub turn: f32,
    /// For how many seconds the circle has been slow enough to sleep.
    pub rested: f32,
}

/// Two bodies meet if each is a member of a layer in the other's filters.
#[derive(Clone, Copy, PartialEq)]
pub struct Layers {
    pub memberships: u32,
    pub filters: u32,
}

impl Layers {
    pub const DEFAULT: Self = Self { memberships: 1, filters: u32::MAX };

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.memberships & other.filters != 0 && other.memberships & self.filters != 0
    }
}

impl Body {
    /// Whether forces and contacts move the circle.
    #[inline]
    pub fn is_free(&self) -> bool {
        self.inverse_mass > 0.0
    }

    #[inline]
    pub fn is_asleep(&self) -> bool {
        self.activity == Activity::Asleep
    }

    /// Whether the circle is free and does not sleep.
    #[inline]
    pub fn is_awake(&self) -> bool {
        self.is_free() && !self.is_asleep()
    }

    /// One of [`kinds`], or zero for a wall or an empty slot.
    #[inline]
    pub(crate) fn kind(&self) -> u8 {
        match self.shape {
            Shape::None => 0,
            _ if self.is_sensor => kinds::SENSOR,
            Shape::Segment => kinds::SEGMENT,
            _ if !self.is_free() => kinds::FIXED,
            _ if self.activity == Activity::Crowded => kinds::CROWDED,
            _ => kinds::FREE,
        }
    }

    /// The kinds of body that this one bounces off.
    #[inline]
    pub(crate) fn struck_kinds(&self) -> u8 {
        match self.kind() {
            kinds::FREE => kinds::SOLID,
            kinds::CROWDED => kinds::SOLID & !kinds::CROWDED,
            kinds::FIXED | kinds::SEGMENT => kinds::FREE | kinds::CROWDED,
            _ => 0,
        }
    }

    /// The velocity, the rim's speed and the inverse mass, as the solver holds them.
    #[inline]
    pub(crate) fn motion(&self) -> Row {
        [self.velocity.x, self.velocity.y, self.rim_speed, self.inverse_mass]
    }
}
