//! Keeps particles out of the colliders, however fast either moves.

use bevy::prelude::*;
use fearless_simd::prelude::*;

use super::{
    cloth::CpuCloth,
    lanes::*,
    maths::{contact_correction, safe_length},
    rows::*,
};
use crate::cloth::solver::records::SweptCollider;

/// In m/s. A particle found inside is moved out at this rate, and gains no velocity from it.
const EXIT_SPEED: f32 = 2.0;

/// A collider during one substep.
pub(super) struct Obstacle {
    collider: SweptCollider,
    /// How far it has gone since the step began, in m.
    travelled: Vec3,
    travel: Vec3,
    world_from_local: Mat3,
    /// Gives how far the substep's turn moves a point. Kept apart from the point, a tiny turn is
    /// not rounded away.
    turning: Mat3,
}

impl Obstacle {
    pub fn new(collider: &SweptCollider, substep: u32, substeps: u32) -> Self {
        let share = (substeps as f32).recip();
        let elapsed = substep as f32 * share;
        let turn = rotation_of(share * collider.turn);
        let turning = Vec3::AXES.map(|axis| {
            let across = 2.0 * turn.xyz().cross(axis);
            turn.w * across + turn.xyz().cross(across)
        });
        Self {
            collider: *collider,
            travelled: elapsed * collider.travel,
            travel: share * collider.travel,
            world_from_local: Mat3::from_quat(
                rotation_of(elapsed * collider.turn) * Quat::from_array(collider.rotation),
            ),
            turning: Mat3::from_cols(turning[0], turning[1], turning[2]),
        }
    }
}

/// For half a turn at most. The series of `obstacles.wgsl`, since `sin` differs between platforms.
fn rotation_of(turn: Vec3) -> Quat {
    let square = 0.25 * turn.length_squared();
    let series = |divisors: &[f32]| divisors.iter().fold(1.0, |sum, it| 1.0 - square / it * sum);
    let sine_share = series(&[42.0, 20.0, 6.0]);
    Quat::from_vec4((0.5 * sine_share * turn).extend(series(&[56.0, 30.0, 12.0, 2.0]))).normalize()
}

#[inline(always)]
fn transform<S: Simd>(simd: S, matrix: Mat3, vectors: Vectors<S>) -> Vectors<S> {
    Vectors(three!(axis => Vectors::splat(simd, matrix.row(axis)).dot(vectors)))
}

#[derive(Clone, Copy)]
struct Surface<S: Simd> {
    normal: Vectors<S>,
    /// Negative inside.
    distance: Floats<S>,
}

#[inline(always)]
fn nearest_surface<S: Simd>(simd: S, collider: &SweptCollider, point: Vectors<S>) -> Surface<S> {
    long_body!(simd, {
        if collider.is_plane != 0 {
            return Surface { normal: Vectors::splat(simd, Vec3::Y), distance: point.0[1] };
        }
        let beyond = three!(axis => point.0[axis].abs() - collider.half_size[axis]);
        let furthest = beyond[0].max(beyond[1]).max(beyond[2]);
        let outside = Vectors(three!(axis => beyond[axis].max(0.0)));
        let (length, is_outside) = (safe_length(outside), furthest.simd_gt(1e-9));

        let axes = three!(axis => Vectors::splat(simd, Vec3::AXES[axis]));
        let face = axes[0].or_else(beyond[0].simd_eq(furthest), axes[2]);
        let face = axes[1].or_else(beyond[1].simd_eq(furthest), face);
        let normal = (outside * length.recip()).or_else(is_outside, face);
        Surface {
            normal: (Vectors(three!(axis =>
            point.0[axis].simd_lt(0.0).select(-normal.0[axis], normal.0[axis])))),
            distance: is_outside.select(length, furthest) - collider.radius,
        }
    })
}

/// Flat triangles cut into a round collider between their corners, so the corners keep further off.
#[inline(always)]
fn clearance_of<S: Simd>(collider: &SweptCollider, size: Floats<S>, thickness: f32) -> Floats<S> {
    if collider.radius > 0.0 {
        (size * size * (0.25 / collider.radius.max(1e-9))).min(size * 0.5) + thickness
    } else {
        Floats::splat(size.simd, thickness)
    }
}

#[inline(always)]
pub(super) fn avoid_colliders<S: Simd>(
    simd: S,
    particles: &mut Particles<S>,
    cloth: &CpuCloth,
    obstacles: &[Obstacle],
    seconds: f32,
) {
    for obstacle @ Obstacle { collider, .. } in obstacles {
        let metres = collider.origin.wrapping_sub(cloth.state.next_origin).as_vec3();
        let center = collider.offset + metres + obstacle.travelled;
        let arm = particles.position - Vectors::splat(simd, center);
        let carried =
            Vectors::splat(simd, obstacle.travel) + transform(simd, obstacle.turning, arm);
        let relative = particles.velocity * seconds - carried;

        let local_from_world = obstacle.world_from_local.transpose();
        let point = transform(simd, local_from_world, arm);
        let clearance = clearance_of(collider, particles.size, cloth.params.thickness);
        let mut surface = nearest_surface(simd, collider, point);
        let lift = (clearance - surface.distance).max(0.0).min(EXIT_SPEED * seconds);
        let mut is_near = (surface.distance - clearance).simd_le(safe_length(relative));
        is_near &= particles.inverse_mass.simd_ne(0.0);
        if !is_near.any_true() {
            continue;
        }

        // A convex shape lies behind each of its tangent planes, so walking from plane to plane
        // closes in on the first touch and never passes it.
        let motion = transform(simd, local_from_world, relative);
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

        let normal = transform(simd, obstacle.world_from_local, surface.normal);
        let depth =
            -motion.dot(surface.normal) * (1.0 - walked) - (surface.distance - clearance).max(0.0);
        let friction =
            if collider.friction < 0.0 { cloth.params.friction } else { collider.friction };
        let correction = contact_correction(relative, normal, depth.max(0.0), friction);
        let Particles { position, velocity, .. } = particles;
        *position = normal.mul_add(lift, *position).or_else(is_near, *position);
        *velocity = correction.mul_add(seconds.recip(), *velocity).or_else(is_near, *velocity);
    }
}
