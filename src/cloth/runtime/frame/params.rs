//! The part of a cloth's parameters that no subject owns: where it lies in the solver, its fabric and its scales.

use bevy::{ecs::query::QueryData, prelude::*};
use bytemuck::Zeroable;
use drape_core::{
    abi::{ClothParams, GREATEST_TETHER_SHARE, NONE},
    bake::EARTH_GRAVITY,
    frame::PackedCloth,
};

use crate::cloth::{
    components::{ClothGravityScale, ClothSubsteps, ClothTimeScale, Fabric},
    runtime::{
        resources::{Reporter, ValidSettings},
        state::{FrameEntry, Measurement, SolverCloth},
    },
};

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

/// A step cannot take a time scale of zero, which would make the cloth endlessly heavy.
const LEAST_TIME_SCALE: f32 = 0.01;

/// The parameters of a cloth that takes no step.
pub(super) fn idle_params(cloth: &SolverCloth) -> ClothParams {
    let (placement, packed) = (cloth.placement(), &cloth.packed);
    ClothParams {
        first_particle: placement.particles.start,
        particle_count: cloth.particle_count(),
        first_row: placement.elements.start,
        first_word: placement.words.start,
        longest_tether: packed.longest_tether,
        rest_volume: packed.volume.unwrap_or(0.0),
        first_guide: packed.first_guide,
        home_particle: packed.home_particle,
        family: placement.slot,
        leader: placement.slot,
        plan_divisor: 1,
        link_sweeps: 1,
        tether_share: GREATEST_TETHER_SHARE,
        gravity_scale: 1.0,
        time_scale: 1.0,
        first_field: NONE,
        carrier: NONE,
        ..Zeroable::zeroed()
    }
}

/// `fabric` must have passed its check. `strain_per_metre` still lacks its factor of gravity.
pub(super) fn apply_fabric(params: &mut ClothParams, fabric: &Fabric, packed: &PackedCloth) {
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
    let load = density * packed.tether_load;
    params.strain_per_metre = load * params.stretch_compliance.xy();
    let inertia = 0.5 * load * params.longest_tether * params.longest_tether;
    params.tether_stiffness =
        (TETHER_STIFFENING * stiffness.xy().max_element() / inertia).min(f32::MAX);
}

#[derive(QueryData)]
pub(super) struct Scales {
    entity: Entity,
    substeps: Option<&'static ClothSubsteps>,
    gravity: Option<&'static ClothGravityScale>,
    time: Option<&'static ClothTimeScale>,
}

/// Gives each cloth its own substeps, gravity and time. Settling takes place outside of time, and has no such scale.
pub(super) fn apply_scales(
    mut cloths: Query<(Scales, &mut FrameEntry, &mut Measurement)>,
    settings: Res<ValidSettings>,
    mut reporter: Reporter,
) {
    for (ScalesItem { entity, substeps, gravity, time }, mut entry, mut measurement) in &mut cloths
    {
        let substeps = reporter.checked(entity, substeps, ClothSubsteps::check);
        let gravity =
            reporter.checked(entity, gravity, ClothGravityScale::check).unwrap_or_default();
        let time = reporter.checked(entity, time, ClothTimeScale::check);
        let time = time.filter(|_| !entry.settles).unwrap_or_default();
        (entry.substeps, entry.is_frozen) =
            (substeps.map(|it| it.0).or(settings.substeps), time.0 == 0.0);

        let (params, pull) = (&mut entry.params, settings.gravity.length() * gravity.0.abs());
        (params.gravity_scale, params.time_scale) = (gravity.0, time.0.max(LEAST_TIME_SCALE));
        params.strain_per_metre *= pull;
        let pace = params.time_scale * params.time_scale;
        let jolt =
            entry.steps.iter().fold(0.0, |most, it| it.space.acceleration.length().max(most));
        measurement.gravity = (pull + jolt) * pace;
    }
}
