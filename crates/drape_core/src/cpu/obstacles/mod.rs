//! Keeps cloth out of the colliders, however fast either moves.

mod convex;
mod faces;
mod feature_edge_contact;
mod feature_edges;
mod limits;
mod near;
mod obstacle;

use fearless_simd::prelude::*;

use super::{bodies::Reaction, lanes::*, rows::Particles};
use crate::abi::{BvhEntry, ClothParams, SHELL, SweptCollider};

pub(super) use convex::nearest_on_rounded_box;
pub(super) use feature_edges::meet_feature_edges;
pub(super) use limits::apply_limits;
pub(super) use near::{ColliderBoxes, Nearby, find_near};

/// Thin fabric keeps this share of its particles' size from colliders, up to so many metres.
const CLEARANCE_SHARE: f32 = 0.2;
const AMPLE_CLEARANCE: f32 = 0.002;
/// In m/s. Cloth too near a face or a feature edge leaves no faster, since it keeps that speed.
const LEAVING_SPEED: f32 = 0.1;
/// In m: out of any range, and its square is still finite.
const FAR: f32 = 1e15;

/// The colliders during one step.
#[derive(Clone, Copy)]
pub(super) struct Scenery<'a> {
    pub colliders: &'a [SweptCollider],
    pub boxes: &'a ColliderBoxes,
    pub trees: &'a [BvhEntry],
    /// By the slots of bodies.
    pub reactions: &'a [Reaction],
}

#[inline(always)]
fn clearance_of<S: Simd>(size: Floats<S>, thickness: f32) -> Floats<S> {
    (size * CLEARANCE_SHARE).min(AMPLE_CLEARANCE).max(thickness)
}

#[inline(always)]
pub(super) fn avoid_colliders<S: Simd>(
    simd: S,
    (pack, particles): (usize, &mut Particles<S>),
    cloth: &ClothParams,
    (nearby, Scenery { trees, reactions, .. }): (&Nearby, Scenery),
    seconds: f32,
) {
    for (obstacle, _) in nearby.obstacles.iter().filter(|(_, packs)| packs >> pack & 1 != 0) {
        let clearance = clearance_of(particles.size, cloth.thickness);
        let before = particles.velocity;
        if obstacle.collider.kind < SHELL {
            convex::avoid_convex(simd, particles, obstacle, clearance, seconds);
        } else {
            let start = *particles;
            particles.velocity = apart(
                simd,
                #[inline(always)]
                || faces::avoid_faces(simd, start, (obstacle, trees), clearance, seconds),
            );
        }
        if obstacle.recoils {
            let pushed = *particles;
            apart(
                simd,
                #[inline(always)]
                || obstacle.recoil(&pushed, before, reactions),
            );
        }
    }
}
