//! Particles against planes, rounded boxes and tapered capsules.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::posed::PosedCollider;
use crate::{
    abi::{EXIT_SPEED, LEAST_LENGTH, PLANE, SweptCollider, TAPERED},
    cpu::support::{Particles, contact_correction, safe_length, transform},
    simd::lanes::*,
};

/// The point of a collider's surface that is nearest to a particle.
#[derive(Clone, Copy)]
pub(crate) struct SurfacePoint<S: Simd> {
    pub normal: Vectors<S>,
    /// In m, and negative inside.
    pub distance: Floats<S>,
}

#[inline(always)]
pub(crate) fn nearest_on_rounded_box<S: Simd>(
    half_size: Vec3,
    radius: f32,
    point: Vectors<S>,
) -> SurfacePoint<S> {
    let simd = point.0[0].simd;
    shared_body!(simd, {
        let beyond = three!(axis => point.0[axis].abs() - half_size[axis]);
        let furthest = beyond[0].max(beyond[1]).max(beyond[2]);
        let outside = Vectors(three!(axis => beyond[axis].max(0.0)));
        let (length, is_outside) = (safe_length(outside), furthest.simd_gt(LEAST_LENGTH));

        let axes = three!(axis => Vectors::splat(simd, Vec3::AXES[axis]));
        let face = axes[0].or_else(beyond[0].simd_eq(furthest), axes[2]);
        let face = axes[1].or_else(beyond[1].simd_eq(furthest), face);
        let normal = (outside * length.recip()).or_else(is_outside, face);
        SurfacePoint {
            normal: Vectors(three!(axis =>
                point.0[axis].simd_lt(0.0).select(-normal.0[axis], normal.0[axis]))),
            distance: is_outside.select(length, furthest) - radius,
        }
    })
}

/// The nearest point of a tapered capsule. `convex.wgsl` explains the steps.
#[inline(always)]
fn nearest_on_tapered<S: Simd>(
    simd: S,
    collider: &SweptCollider,
    point: Vectors<S>,
) -> SurfacePoint<S> {
    let (Vectors([x, y, z]), slope, half_length) = (point, collider.slope, collider.scale.y);
    let aside = x.mul_add(x, z * z).sqrt();
    let level =
        aside.mul_add(-slope / (1.0 - slope * slope).sqrt(), y).max(-half_length).min(half_length);
    let gap = Vectors([x, y - level, z]);
    let length = safe_length(gap);
    SurfacePoint {
        normal: (gap * length.recip())
            .or_else(length.simd_gt(LEAST_LENGTH), Vectors::splat(simd, Vec3::X)),
        distance: level.mul_add(slope, length) - (collider.radius + slope.abs() * half_length),
    }
}

#[inline(always)]
pub(crate) fn nearest_surface<S: Simd>(
    simd: S,
    collider: &SweptCollider,
    point: Vectors<S>,
) -> SurfacePoint<S> {
    match collider.kind {
        PLANE => SurfacePoint { normal: Vectors::splat(simd, Vec3::Y), distance: point.0[1] },
        TAPERED => nearest_on_tapered(simd, collider, point),
        _ => nearest_on_rounded_box(collider.scale, collider.radius, point),
    }
}

#[inline(always)]
pub(crate) fn avoid_convex<S: Simd>(
    simd: S,
    particles: &mut Particles<S>,
    posed @ PosedCollider { collider, .. }: &PosedCollider,
    mut clearance: Floats<S>,
    seconds: f32,
) {
    if collider.radius > 0.0 {
        // Triangles too fine to meet the collider's core cut in between their corners, which keep further off.
        let sagitta = particles.size * particles.size * (0.25 / collider.radius);
        clearance += or_zero(particles.size.simd_le(collider.finest_edge_cell), sagitta);
    }
    let [point, motion] = posed.paths_of(particles, seconds);
    let mut surface = nearest_surface(simd, collider, point);
    let lift = (clearance - surface.distance).max(0.0).min(EXIT_SPEED * seconds);
    let mut is_near = (surface.distance - clearance).simd_le(safe_length(motion));
    is_near &= particles.inverse_mass.simd_ne(0.0);
    if !is_near.any_true() {
        return;
    }

    // A convex shape lies behind each of its tangent planes, so walking from plane to plane closes
    // in on the first touch and never passes it.
    let mut walked = Floats::splat(simd, 0.0);
    for _ in 0..2 {
        let (room, closing) = (surface.distance - clearance, -motion.dot(surface.normal));
        let walks = room.simd_gt(0.0) & (closing * (1.0 - walked)).simd_gt(room);
        if !walks.any_true() {
            break;
        }
        walked = walks.select(walked + room / closing, walked);
        surface = nearest_surface(simd, collider, motion.mul_add(walked, point));
    }

    let depth =
        -motion.dot(surface.normal) * (1.0 - walked) - (surface.distance - clearance).max(0.0);
    let correction = contact_correction(motion, surface.normal, depth.max(0.0), posed.friction);
    let [normal, correction] =
        two!(k => transform(posed.world_from_local, [surface.normal, correction][k]));
    let Particles { position, velocity, .. } = particles;
    *position = normal.mul_add(lift, *position).or_else(is_near, *position);
    *velocity = correction.mul_add(seconds.recip(), *velocity).or_else(is_near, *velocity);
}
