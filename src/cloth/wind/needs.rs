//! What the wind asks of the solver: kernels and substeps.

use bevy::prelude::*;
use drape_core::{
    abi::{Summary, Zone},
    frame::PackedCloth,
};

use crate::cloth::{
    anchors::Anchors,
    components::{ClothSettings, WindZone},
    rest::RestData,
    runtime::{BuildState, FrameBuilder, FrameEntry, SolverCloth, ValidSettings},
    solver::{Backend, KernelGroup},
};

pub(super) fn await_wind_kernels(
    mut cloths: Query<&mut BuildState>,
    zones: Query<(), With<WindZone>>,
    settings: Res<ClothSettings>,
    backend: Res<Backend>,
) {
    if settings.turbulence > 0.0 || !zones.is_empty() {
        cloths.iter_mut().for_each(|mut state| state.await_kernels(KernelGroup::Wind, &backend));
    }
}

pub(super) fn demand_substeps_for_wind(
    mut cloths: Query<(&SolverCloth, &RestData, &Anchors, &mut FrameEntry)>,
    builder: Res<FrameBuilder>,
    settings: Res<ValidSettings>,
) {
    let zones = builder.ticks.last().map_or(&[][..], |step| &step.wind_zones);
    let gust_speed = settings.wind.length() * (1.0 + settings.gusts);
    for (cloth, rest, anchors, mut entry) in &mut cloths {
        if settings.air_density * entry.fabric.drag > 0.0 {
            let zones = zones.iter().filter(|it| it.space == entry.space.id);
            let headwind = entry.steps.last().map_or(0.0, |it| it.space.velocity.length());
            let speed = gust_speed + headwind + fastest_zone_near(&cloth.packed, anchors, zones);
            entry.add_demand(rest.resolution.demand(speed, None));
            (entry.first_demand, entry.wind_speed) = (rest.resolution.first_demand(speed), speed);
        }
    }
}

/// In m/s: the fastest wind of the zones near the cloth. That goes by where the pins are: the GPU says too late, and
/// too irregularly, where the cloth is. A cloth without pins is blown away, and bears little.
fn fastest_zone_near<'a>(
    packed: &PackedCloth,
    anchors: &Anchors,
    zones: impl Iterator<Item = &'a Zone>,
) -> f32 {
    let Summary { low, high, .. } = packed.at_rest;
    let is_near = |zone: &&Zone| {
        anchors.list.iter().any(|anchor| {
            let center = anchor.world_from_rest.transform_point3(low.midpoint(high).as_dvec3());
            let gap = center.as_vec3().distance(zone.origin.as_vec3() + zone.offset);
            gap <= 1.5 * low.distance(high) + zone.half_size.length() + zone.radius
        })
    };
    zones
        .filter(is_near)
        .fold(0.0, |most, zone| (zone.wind.length() + zone.velocity.length()).max(most))
}
