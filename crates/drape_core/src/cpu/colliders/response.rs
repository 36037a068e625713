//! Once a substep: pushes particles out of the colliders that the broad phase found, however fast either moves.

use fearless_simd::prelude::*;

use super::{
    buffer::ColliderBuffer,
    candidates::{Candidate, TileColliders},
    clearance::clearance_of,
    convex::avoid_convex,
    faces::avoid_faces,
};
use crate::{
    abi::{ClothParams, SHELL},
    cpu::support::Particles,
    simd::lanes::*,
};

#[inline(always)]
pub(crate) fn avoid_colliders<S: Simd>(
    simd: S,
    pack: usize,
    particles: &mut Particles<S>,
    cloth: &ClothParams,
    found: &TileColliders,
    buffer: &ColliderBuffer,
    seconds: f32,
) {
    for Candidate { posed, .. } in found.candidates.iter().filter(|it| it.packs >> pack & 1 != 0) {
        let clearance = clearance_of(particles.size, cloth.thickness);
        let before = particles.velocity;
        if posed.collider.kind < SHELL {
            avoid_convex(simd, particles, posed, clearance, seconds);
        } else {
            particles.velocity =
                avoid_faces(simd, *particles, posed, &buffer.bvhs, clearance, seconds);
        }
        if posed.is_felt() {
            let pushed = *particles;
            apart!(simd, posed.pass_on(&pushed, before, buffer));
        }
    }
}
