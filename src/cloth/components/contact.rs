//! What the game hears of colliders that touch cloth.

use bevy::prelude::*;

/// Asks for [`ClothContactStarted`] and [`ClothContactEnded`]. On a cloth it serves for all colliders. On a collider, or above
/// some as on a character, it serves for all cloths.
#[derive(Component, Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct ReportClothContacts;

/// A collider has begun to push a cloth. The CPU writes it in the same frame, and from the GPU it comes a few frames late.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ClothContactStarted {
    /// The cloth's entity.
    pub cloth: Entity,
    /// The entity with the [`ClothCollider`](crate::ClothCollider), or with Avian's `Collider`.
    pub collider: Entity,
    /// The middle of the contact, in the world.
    pub position: Vec3,
    /// In m/s: the most that the collider changed the velocity of a particle at once, which is about the speed of the impact.
    /// It suits the volume of a sound.
    pub speed: f32,
    /// In N·s: what the collider gave the cloth in the frame in which they met.
    pub impulse: f32,
}

/// A collider has not pushed a cloth for a tenth of a second, or one of the two is gone. Contacts last while a cloth sleeps.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ClothContactEnded {
    /// The cloth's entity.
    pub cloth: Entity,
    /// As in [`ClothContactStarted`].
    pub collider: Entity,
    /// In N·s: all that the collider gave the cloth, while that was awake.
    pub impulse: f32,
}
