//! The part of a cloth's parameters that no subject owns: where it lies in the solver, and its fabric.

use bevy::prelude::*;
use bytemuck::Zeroable;
use drape_core::{
    abi::{ClothParams, NONE},
    bake::EARTH_GRAVITY,
    frame::PackedCloth,
};

use crate::cloth::{components::Fabric, runtime::state::SolverCloth};

/// How much stiffer tethers are than the fabric under an even load. Any stiffer, and a ball
/// could not stretch a net; any softer, and a hanging strip would pass its length by over 1%.
const TETHER_STIFFENING: f32 = 100.0;
const GREATEST_LIFT_RATIO: f32 = 10.0;
/// Keeps compliances finite in `f32` after the division by the substep's square.
const LEAST_STIFFNESS: f32 = 1e-12;
/// In m: the cap on a fabric's thickness, since the hash's coarsest cells are 2,048 m.
const GREATEST_THICKNESS: f32 = 1000.0;
/// In 1/s: near the critical damping of a metre of hanging cloth.
pub(super) const SETTLING_DAMPING: f32 = 6.0;

/// The parameters of a cloth that takes no step.
pub(super) fn idle_params(cloth: &SolverCloth) -> ClothParams {
    let (placement, packed) = (cloth.placement(), &cloth.packed);
    ClothParams {
        first_particle: placement.particles.start,
        particle_count: cloth.particle_count(),
        first_element: placement.elements.start,
        first_word: placement.words.start,
        longest_tether: packed.longest_tether,
        rest_volume: packed.volume.unwrap_or(0.0),
        first_guide: packed.first_guide,
        home_particle: packed.home_particle,
        family: placement.slot,
        first_field: NONE,
        carrier: NONE,
        ..Zeroable::zeroed()
    }
}

/// `fabric` must have passed its check.
pub(super) fn apply_fabric(
    params: &mut ClothParams,
    fabric: &Fabric,
    packed: &PackedCloth,
    gravity: Vec3,
) {
    let stiffness = Vec3::new(fabric.weft_stiffness, fabric.warp_stiffness, fabric.shear_stiffness);
    params.stretch_compliance = stiffness.max(Vec3::splat(LEAST_STIFFNESS)).recip();
    params.bending_compliance = fabric.bending.max(LEAST_STIFFNESS).recip();
    params.mass_scale = packed.mass_scale(fabric.density);
    params.thickness = fabric.thickness.min(GREATEST_THICKNESS);
    params.can_tear = fabric.strength.is_some().into();
    params.friction = fabric.friction;
    params.damping = fabric.damping;
    // The air meets a closed cloth's front and back, and pushes on one of them.
    params.drag = fabric.drag * if params.rest_volume == 0.0 { 1.0 } else { 0.5 };
    params.lift_ratio = (fabric.lift / fabric.drag.max(f32::MIN_POSITIVE)).min(GREATEST_LIFT_RATIO);

    let density = packed.own_density.unwrap_or(fabric.density);
    params.weight_per_area = density * EARTH_GRAVITY;
    params.strain_per_metre = density * gravity.length() * params.stretch_compliance.xy();
    let inertia = 0.5 * density * params.longest_tether * params.longest_tether;
    params.tether_stiffness =
        (TETHER_STIFFENING * stiffness.xy().max_element() / inertia).min(f32::MAX);
}
