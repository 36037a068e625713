//! The messages that tell users of contacts.

use bevy::prelude::*;

/// Two circles that overlap, or a circle on a wall. Two fixed circles make no contact.
///
/// Circles that pressed on each other a moment ago may also bounce across a gap of up to a fifth of a
/// radius. That contact has no depth.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CircleContact {
    /// One circle.
    pub circle: Entity,
    /// The other circle, or `None` for a wall.
    pub other: Option<Entity>,
    /// Where the edge between their cells crosses the line of their centres, kept within both. In world units.
    pub point: Vec2,
    /// The unit vector along which `circle` is pushed.
    pub normal: Vec2,
    /// How far they overlap, in world units.
    pub depth: f32,
    /// The momentum that `circle` gained from it along the normal in the step, as mass times world units a second.
    pub impulse: f32,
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
    /// The other circle, or `None` for a wall.
    pub other: Option<Entity>,
}
