//! Turns what moves during one step, and what the cloths need, into that step's inputs.

use drape_core::{
    abi::{Body, ClothState, DISTANT, LIVE, StepInputs, Summary, TAPERED, Zone},
    bake::SubstepDemand,
    frame::SolverFrame,
};

use super::{instance::Instance, movers::Motion};
use crate::cloth::{
    components::{ClothSettings, Fabric, Pressure},
    wind::Weather,
};

/// In m/s: the least speed at which a pin goes to its place.
const GLIDING_SPEED: f32 = 1.0;
/// In m. A body nearer to a cloth than this, and than four steps take it, may come to rest on it.
const NEARNESS: f32 = 0.2;
/// In m a step, and in m/s². One that moves and is pushed by less stands on something else.
const LEAST_SWEEP: f32 = 0.003;
const LEAST_PUSH: f32 = 1.0;

/// What some cloths ask of a frame's steps.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    demand: SubstepDemand,
    /// In m.
    largest_size: f32,
}

impl Needs {
    pub fn add(&mut self, other: &Self) {
        self.demand = self.demand.max(other.demand);
        self.largest_size = self.largest_size.max(other.largest_size);
    }

    pub fn of(
        instance: &Instance,
        (fabric, pressure, has_surface): (&Fabric, &Pressure, bool),
        settings: &ClothSettings,
        (last_step, carrier): (Option<&Motion>, u32),
    ) -> Self {
        let zones = last_step.map_or(&[][..], |motion| &motion.zones);
        let density = instance.packed.own_density.unwrap_or(fabric.density);
        let wind =
            settings.wind.length() * (1.0 + settings.gusts) + fastest_zone_near(instance, zones);
        let wind = if settings.air_density * fabric.drag > 0.0 { wind } else { 0.0 };
        let gas = (pressure.gauge + pressure.ambient > 0.0).then_some(pressure.gauge / density);
        let mut demand = instance.pattern.resolution.demand(wind, gas);
        if has_surface {
            demand = demand.max(SubstepDemand::OF_SURFACE);
        }
        let particle_mass = instance.packed.mass * instance.packed.mass_scale(fabric.density)
            / instance.particle_count() as f32;
        for body in last_step
            .iter()
            .flat_map(|it| bodies_near(instance, it))
            .filter(|it| it.slot != carrier)
        {
            let hold = 2.0 * body.arm * particle_mass;
            demand = demand.max(SubstepDemand::of_weight(body.mass(), hold));
        }
        let largest_size = instance.packed.at_rest.largest_size.max(fabric.thickness);
        Self { demand, largest_size }
    }
}

/// Empties `motion` into the frame, and gives the steps of the live cloths and of the distant ones, whose
/// needs it is given. It also gives the furthest that anything which moves cloth goes.
pub(super) fn take_step(
    frame: &mut SolverFrame,
    motion: &mut Motion,
    (settings, [live, distant]): (&ClothSettings, [Option<Needs>; 2]),
    weather: &mut Weather,
    seconds: f32,
) -> ([Option<StepInputs>; 2], f32) {
    let limbs = motion.colliders.iter().filter(|it| it.kind == TAPERED);
    let swing =
        SubstepDemand::of_swing(limbs.fold(0.0, |most, it| it.turn.length().max(most)) / seconds);
    let demands = std::mem::take(&mut motion.demands).map(|it| it.max(swing));
    let sweep = motion.colliders.iter().fold(0.0, |most, it| it.sweep.max(most));
    let mean_speed = settings.wind.length();
    let zone_speed = motion.zones.iter().fold(0.0, |most, zone| zone.wind.length().max(most));
    let blown =
        (mean_speed * (1.0 + settings.gusts) + zone_speed) * (1.0 + settings.turbulence) * seconds;

    let first_eddy = frame.eddies.len() as u32;
    let churning_speed = if mean_speed > 0.0 { mean_speed } else { zone_speed };
    let inputs = StepInputs {
        gravity: settings.gravity,
        seconds,
        wind: weather.advance(settings, churning_speed, seconds, &mut frame.eddies),
        air_density: settings.air_density,
        substeps: 0,
        first_anchor: frame.anchors.len() as u32,
        first_collider: frame.colliders.len() as u32,
        collider_count: motion.colliders.len() as u32,
        collider_stride: 0.0,
        has_feature_edges: 0,
        first_zone: frame.zones.len() as u32,
        zone_count: motion.zones.len() as u32,
        first_eddy,
        eddy_count: frame.eddies.len() as u32 - first_eddy,
        kind: LIVE,
        pin_stride: motion.furthest + GLIDING_SPEED * seconds,
        first_attachment: frame.attachments.len() as u32,
        attachment_count: motion.attachments.len() as u32,
        first_body: frame.bodies.len() as u32,
        body_count: motion.bodies.len() as u32,
    };
    let suited = |inputs: StepInputs, needs: Needs, demand: SubstepDemand, divisor: u32| {
        let substeps = settings
            .substeps
            .unwrap_or(demand.max(needs.demand).substeps(seconds))
            .div_ceil(divisor);
        let has_feature_edges =
            motion.colliders.iter().any(|it| it.finest_edge_cell < needs.largest_size);
        StepInputs {
            substeps,
            collider_stride: sweep / substeps as f32,
            has_feature_edges: has_feature_edges.into(),
            ..inputs
        }
    };
    let steps = [
        live.map(|it| suited(inputs, it, demands[0], 1)),
        distant.map(|it| {
            suited(
                StepInputs { kind: DISTANT, attachment_count: 0, body_count: 0, ..inputs },
                it,
                demands[1],
                2,
            )
        }),
    ];
    motion.bodies.iter_mut().for_each(|it| it.first_part += frame.parts.len() as u32);
    motion.centers.clear();
    frame.bodies.append(&mut motion.bodies);
    frame.parts.append(&mut motion.parts);
    frame.attachments.append(&mut motion.attachments);
    frame.anchors.append(&mut motion.anchors);
    frame.colliders.append(&mut motion.colliders);
    frame.zones.append(&mut motion.zones);
    let driven = std::mem::take(&mut motion.furthest).max(std::mem::take(&mut motion.hurried));
    (steps, driven.max(sweep).max(blown))
}

/// Those that may weigh on a cloth, by its last known box.
fn bodies_near<'a>(
    instance: &Instance,
    motion: &'a Motion,
) -> impl Iterator<Item = &'a Body> + use<'a> {
    let ClothState { origin, summary, .. } = instance.measurement.state;
    let [low, high] = [summary.low, summary.high].map(|it| it + origin.as_vec3());
    motion.bodies.iter().filter(move |body| {
        let parts = &motion.parts[body.first_part as usize..][..body.part_count as usize];
        parts.iter().map(|it| &motion.colliders[it.collider as usize]).any(|it| {
            let may_weigh = it.sweep > LEAST_SWEEP || body.acceleration.length() > LEAST_PUSH;
            may_weigh
                && (it.low - high).max(low - it.high).max_element() <= NEARNESS + 4.0 * it.sweep
        })
    })
}

/// In m/s. It goes by where the pins are: the GPU says too late, and too irregularly, where the cloth
/// is. One without pins is blown away, and bears little.
fn fastest_zone_near(instance: &Instance, zones: &[Zone]) -> f32 {
    let Summary { low, high, .. } = instance.packed.at_rest;
    let is_near = |zone: &&Zone| {
        instance.anchors.iter().any(|anchor| {
            let center = anchor.world_from_rest.transform_point3(low.midpoint(high).as_dvec3());
            let gap = center.as_vec3().distance(zone.origin.as_vec3() + zone.offset);
            gap <= 1.5 * low.distance(high) + zone.half_size.length() + zone.radius
        })
    };
    zones.iter().filter(is_near).fold(0.0, |most, zone| zone.wind.length().max(most))
}
