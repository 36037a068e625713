//! Tells whether loose cloth has fallen out of the world.

use bevy::{
    math::bounding::{Aabb3d, BoundingVolume},
    prelude::*,
};
use drape_core::{
    abi::{PLANE, SweptCollider, WORLD_SPACE},
    geometry::{EMPTY_BOX, box_around},
};

/// The box around a physics engine's colliders at rest, which have no `ClothCollider` until a cloth comes near.
#[derive(Resource, Default)]
pub(crate) struct UnlistedGround(pub Option<Aabb3d>);

/// The box around all that cloth could still land on, or be seen from.
pub(super) struct WorldExtent {
    bounds: Aabb3d,
    pub has_colliders: bool,
}

impl WorldExtent {
    /// A rigid body that moves may be falling for ever itself, and does not count.
    pub fn new(colliders: &[SweptCollider], unlisted: &UnlistedGround, cameras: &[Vec3A]) -> Self {
        let point = |it: Vec3A| Aabb3d { min: it, max: it };
        let grounds = colliders
            .iter()
            .filter(|it| it.space == WORLD_SPACE && (it.impulse_unit == 0.0 || it.sweep == 0.0))
            .map(|it| match it.kind {
                PLANE => point((it.origin.as_vec3() + it.offset).into()),
                _ => it.bounds(),
            });
        let bounds = grounds
            .chain(unlisted.0)
            .chain(cameras.iter().copied().map(point))
            .fold(EMPTY_BOX, box_around);
        Self { bounds, has_colliders: !colliders.is_empty() || unlisted.0.is_some() }
    }

    /// In m: how far all of `bounds` lie below the world and the cloth's `home`, in the direction `down`.
    pub fn depth_of(&self, bounds: Aabb3d, home: Aabb3d, down: Vec3A) -> f32 {
        let world = box_around(self.bounds, home);
        (bounds.center() - world.center()).dot(down)
            - (bounds.half_size() + world.half_size()).dot(down.abs())
    }
}
