//! The messages that tell users of contacts.

use bevy::{ecs::system::SystemParam, prelude::*};

/// Two circles that overlap, or a circle on a wall or a segment. Two fixed bodies make no contact.
///
/// A fast circle's impact within a step is a contact for that step. Circles that pressed on each other a moment ago
/// may also bounce across a gap of up to a fifth of a radius, and those that land on a pile across two thirds. No such
/// contact has depth.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CircleContact {
    /// One circle.
    pub circle: Entity,
    /// The other circle or the segment, or `None` for a wall.
    pub other: Option<Entity>,
    /// Where the edge between their cells crosses the line of their centres, kept within both. In world units.
    pub point: Vec2,
    /// The unit vector along which `circle` is pushed.
    pub normal: Vec2,
    /// How far they overlap, in world units.
    pub depth: f32,
    /// The momentum that `circle` gained from it along the normal in the step, as mass times world units a second.
    pub impulse: f32,
    /// Whether either is a [`CircleSensor`](crate::voronoi::CircleSensor). The impulse is then zero.
    pub is_sensed: bool,
}

/// Written in the step in which a contact begins.
#[derive(Message, Debug, Clone, Copy, PartialEq, Deref)]
pub struct CircleContactStarted(pub CircleContact);

/// Written in the first step without a contact that had begun. The entities are in the same order as
/// then, and may have been despawned.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CircleContactEnded {
    /// One circle.
    pub circle: Entity,
    /// The other circle or the segment, or `None` for a wall.
    pub other: Option<Entity>,
    /// Whether either was a [`CircleSensor`](crate::voronoi::CircleSensor).
    pub is_sensed: bool,
}

#[derive(SystemParam)]
pub(crate) struct ContactMessages<'w> {
    pub started: MessageWriter<'w, CircleContactStarted>,
    pub ended: MessageWriter<'w, CircleContactEnded>,
}
