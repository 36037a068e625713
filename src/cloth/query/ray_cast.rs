//! Casts rays at cloth where it is.

use bevy::{
    camera::primitives::Aabb, ecs::system::SystemParam, math::bounding::RayCast3d, prelude::*,
};

use super::world_bounds::world_bounds;
use crate::cloth::components::{ClothInfo, ClothPlace, ClothPoint, ClothReadback};

/// In m: the radius of the points that rays find, which is that of a fist.
const HIT_RADIUS: f32 = 0.05;
/// Triangles overlap by this share, so that no ray slips between two.
const OVERLAP: f32 = 1e-5;

/// Casts rays at both sides of each cloth that has a [`ClothReadback`], where that says it is. On the GPU
/// that is a few frames ago. Cloth in a vehicle is met in its place there.
#[derive(SystemParam)]
pub struct ClothRayCast<'w, 's> {
    cloths: Query<
        'w,
        's,
        (
            Entity,
            &'static ClothInfo,
            Option<&'static ClothReadback>,
            &'static Aabb,
            &'static GlobalTransform,
        ),
    >,
}

/// Where a ray met a cloth.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ClothHit {
    /// The cloth's entity.
    pub cloth: Entity,
    /// The place on its fabric, with a radius of 5 cm.
    pub point: ClothPoint,
    /// In the world, in m.
    pub position: Vec3,
    /// The triangle's normal, on the side that the ray came from.
    pub normal: Vec3,
    /// Along the ray, in m.
    pub distance: f32,
}

impl ClothRayCast<'_, '_> {
    /// The nearest hit.
    pub fn cast(&self, ray: Ray3d) -> Option<ClothHit> {
        self.cast_filtered(ray, |_| true)
    }

    /// The nearest hit on a cloth that `accepts`.
    pub fn cast_filtered(&self, ray: Ray3d, accepts: impl Fn(Entity) -> bool) -> Option<ClothHit> {
        let near = self.cloths.iter().filter(|(cloth, .., bounds, pose)| {
            let bounds = world_bounds(bounds, pose, 1e-3);
            accepts(*cloth)
                && RayCast3d::from_ray(ray, f32::MAX).aabb_intersection_at(&bounds).is_some()
        });
        let hits = near.flat_map(|(cloth, info, readback, ..)| {
            if readback.is_none() {
                warn_once!("A ray cannot hit cloth {cloth}; add `ClothReadback::default()` to it");
            }
            let positions = readback.map(ClothReadback::carried_positions).unwrap_or_default();
            (0..).zip(info.triangles()).filter_map(move |(index, corners)| {
                let [a, b, c] = corners.map(|it| positions.get(it as usize).copied());
                hit(ray, [a?, b?, c?], cloth, index)
            })
        });
        hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}

fn hit(ray: Ray3d, [a, b, c]: [Vec3; 3], cloth: Entity, index: u32) -> Option<ClothHit> {
    let (normal, arm) = ((b - a).cross(c - a), a - ray.origin);
    let facing = normal.dot(*ray.direction);
    let distance = normal.dot(arm) / facing;
    let across = arm.cross(*ray.direction);
    let [second, third] = [across.dot(c - a), -across.dot(b - a)].map(|it| it / facing);
    let barycentric = Vec3::new(1.0 - second - third, second, third);
    (distance >= 0.0 && barycentric.is_finite() && barycentric.min_element() >= -OVERLAP).then(
        || ClothHit {
            cloth,
            point: ClothPoint {
                place: ClothPlace::Triangle(index, barycentric),
                radius: HIT_RADIUS,
            },
            position: ray.get_point(distance),
            normal: -facing.signum() * normal.normalize(),
            distance,
        },
    )
}
