//! Has cloth bear the bodies that weigh on it: with more substeps, and beyond those with *ballast*.
//!
//! One sweep is as stiff as the particles are heavy. So cloth that a far heavier body stretches is given more inertia and no more
//! weight, which is what a time scale does. It stays light beside that body, whose motion is what shows.

use bevy::{
    math::bounding::{Aabb3d, IntersectsVolume},
    prelude::*,
};
use drape_core::{
    abi::Body,
    bake::{EARTH_GRAVITY, SubstepDemand},
    geometry::grown,
};

use super::{pins::PullingPins, slots::RigidBodies};
use crate::cloth::runtime::{
    ClothClock, FrameBuilder, FrameEntry, Measurement, SolverCloth, StepBuilder,
};

/// In m. A body nearer to a cloth than this, and than four steps take it, may come to rest on it.
const NEARNESS: f32 = 0.2;
/// In m a step, and in m/s². A body that moves and is pushed by less stands on something else.
const LEAST_SWEEP: f32 = 0.003;
const LEAST_PUSH: f32 = 1.0;
/// In m: the way in which cloth is taken to stop a body, which gives the load of its speed.
const BRAKING_DISTANCE: f32 = 0.5;
/// The strain that ballast aims at, as `SubstepDemand::of_load` reckons it, and the most that it may be of its load's mass.
const BALLASTED_STRAIN: f32 = 0.03;
const GREATEST_BALLAST_SHARE: f32 = 0.25;
/// The most by which ballast multiplies a cloth's inertia, and the factor by which a step lowers that once the load eases.
const GREATEST_BALLAST: f32 = 2500.0;
const BALLAST_EASING: f32 = 0.9;

/// The factor on a cloth's inertia, less one.
#[derive(Component, Default)]
pub(super) struct Ballast(f32);

/// A body that carries a cloth, or that its pins pull on, does not weigh on it by its colliders.
pub(super) fn weigh_bodies_on_cloths(
    mut cloths: Query<(&SolverCloth, &PullingPins, &Measurement, &mut FrameEntry, &mut Ballast)>,
    bodies: Res<RigidBodies>,
    builder: Res<FrameBuilder>,
    clock: Res<ClothClock>,
) {
    let start = builder.start_of_ticks(clock.now);
    let busy = cloths.iter_mut().filter(|it| !bodies.slots.is_empty() || it.4.0 > 0.0);
    for (cloth, pins, measurement, mut entry, mut ballast) in busy {
        if let Some(step) = builder.ticks.last() {
            let wanted = weigh_bodies(
                step,
                cloth,
                pins,
                measurement.likely_box(start, cloth.particle_count()),
                &mut entry,
            );
            // A body's push may be another cloth's doing, but a cloth that bears it has run out of substeps.
            let most = SubstepDemand::GREATEST.substeps(step.seconds) as f32;
            let is_strained =
                cloth.packed.is_pinned && (ballast.0 > 0.0 || measurement.state.pace.need >= most);
            let eased = (1.0 + ballast.0) * BALLAST_EASING.powi(builder.ticks.len() as i32);
            ballast.0 =
                eased.max(if is_strained { wanted } else { 0.0 }).clamp(1.0, GREATEST_BALLAST)
                    - 1.0;
        }
        entry.params.time_scale /= (1.0 + ballast.0).sqrt();
    }
}

/// Asks for what the bodies near a cloth within these `bounds` need, and gives the ballast that their push calls for.
fn weigh_bodies(
    step: &StepBuilder,
    cloth: &SolverCloth,
    pins: &PullingPins,
    bounds: Aabb3d,
    entry: &mut FrameEntry,
) -> f32 {
    let mass = cloth.packed.mass * cloth.packed.mass_scale(entry.fabric.density);
    let (particle_mass, carrier) = (mass / cloth.particle_count() as f32, entry.params.carrier);
    let substep = step.seconds / SubstepDemand::GREATEST.substeps(step.seconds) as f32;
    let mut ballast = 0.0_f32;
    for body in step.bodies.iter().filter(|it| it.slot != carrier) {
        let (width, speed) = match (pins.hanging_from(body.slot), pins.pull_on(body.slot)) {
            (Some(count), _) => (count as f32 * cloth.packed.at_rest.largest_size, 0.0),
            (None, true) => continue,
            (None, false) => match stride_near(body, step, bounds, entry.space.id) {
                Some(stride) => (2.0 * body.arm, stride / step.seconds),
                None => continue,
            },
        };
        let (hold, load) = (
            width * particle_mass,
            body.mass() * (1.0 + speed * speed / (2.0 * EARTH_GRAVITY * BRAKING_DISTANCE)),
        );
        entry.add_demand(SubstepDemand::of_weight(load, hold));
        entry.load += load;
        entry.steps.iter_mut().for_each(|it| it.has_impulses = true);
        let strain = body.mass() * body.acceleration.length() * substep * substep / hold;
        ballast = ballast
            .max((strain / BALLASTED_STRAIN).min(GREATEST_BALLAST_SHARE * body.mass() / mass));
    }
    ballast
}

/// In m: how far a body goes in a step, if it may come to rest on a cloth within these `bounds` of a `space`.
fn stride_near(body: &Body, step: &StepBuilder, bounds: Aabb3d, space: u32) -> Option<f32> {
    let colliders =
        body.parts(&step.body_parts).iter().map(|it| &step.colliders[it.collider as usize]);
    let near = colliders.filter(|it| {
        let is_loose = it.sweep > LEAST_SWEEP || body.acceleration.length() > LEAST_PUSH;
        it.space == space
            && is_loose
            && grown(bounds, NEARNESS + 4.0 * it.sweep).intersects(&it.bounds())
    });
    near.map(|it| it.travel.length()).reduce(f32::max)
}
