//! Has the pins of cloth that is not worn pull on the rigid bodies that they follow. `pins.wgsl` explains the method.

use bevy::{platform::collections::HashMap, prelude::*};
use drape_core::abi::{
    AttachmentConstraint, AttachmentTerm, BODY_GIVE, GREATEST_TETHER_SHARE, MOST_ATTACHMENTS,
    MOST_TERMS, NONE, PINS, split_metres,
};

use super::slots::{RigidBodies, center_of};
use crate::cloth::{
    anchors::Anchors,
    components::{ClothBody, ClothProblem, Pins},
    rest::RestData,
    runtime::{BuildState, FrameBuilder, FrameEntry, PoseTracker, Reporter, SolverCloth, Wearers},
    solver::{Backend, KernelGroup},
};

/// A pin has at most this many times the mass of its cloth's mean particle, or rounding would lose what it gains.
const HEAVIEST_PIN: f32 = 256.0;
/// How much the share of a tether falls with the cloth's mass over its body's. Both tethers of every particle can pull at once.
const TETHER_YIELDING: f32 = 2.0 * (1.0 + BODY_GIVE);

#[derive(Component, Default)]
pub(super) struct PullingPins {
    /// The `PackedCloth::revision` that `groups` are of.
    revision: Option<u64>,
    groups: Vec<PinGroup>,
}

/// The pins that one anchor has in one piece of a cloth.
struct PinGroup {
    anchor: usize,
    /// Each pin's index in the solver order, and its position at rest.
    pins: Vec<(u32, Vec3)>,
    /// The slot of the body that they pull on in this frame.
    body: Option<u32>,
}

impl PullingPins {
    pub fn pull_on(&self, slot: u32) -> bool {
        self.groups.iter().any(|it| it.body == Some(slot))
    }

    /// How many pins the body in `slot` hangs by, if something else holds others. It is then sure to load the cloth, whereas
    /// the wind's pull on a sail shows as strain.
    pub fn hanging_from(&self, slot: u32) -> Option<usize> {
        let own = self.groups.iter().filter(|it| it.body == Some(slot)).map(|it| it.pins.len());
        own.reduce(|a, b| a + b).filter(|_| self.groups.iter().any(|it| it.body != Some(slot)))
    }

    fn find_groups(&mut self, cloth: &SolverCloth, rest: &RestData) {
        let (packed, baked) = (&cloth.packed, &rest.baked);
        let mut pins: Vec<_> = (baked.layout.order.iter().enumerate())
            .filter_map(|(place, &particle)| {
                let group = baked.pin_groups[particle as usize]? as usize;
                let anchor = packed.guides.get(place).map_or(group, |it| it.anchors[0].into());
                Some(((anchor, packed.pieces.get(place)), (place as u32, baked.pose_of(particle))))
            })
            .collect();
        pins.sort_by_key(|it| it.0);
        let groups = pins.chunk_by(|a, b| a.0 == b.0).map(|run| PinGroup {
            anchor: run[0].0.0,
            pins: run.iter().map(|it| it.1).collect(),
            body: None,
        });
        (self.revision, self.groups) = (Some(packed.revision), groups.collect());
    }
}

/// A load would fall from a cloth that ran while these kernels compiled.
pub(super) fn await_pin_kernels(
    mut cloths: Query<(&mut BuildState, &Pins)>,
    bodies: Query<(), With<ClothBody>>,
    wearers: Wearers,
    backend: Res<Backend>,
) {
    for (mut state, pins) in cloths.iter_mut().filter(|it| it.0.must_restart) {
        if pins
            .groups()
            .filter_map(|it| it.1)
            .flat_map(|it| wearers.lineage(it))
            .any(|it| bodies.contains(it))
        {
            state.await_kernels(KernelGroup::Pins, &backend);
        }
    }
}

/// Finds the bodies that each cloth pulls on, or the one that carries it and feels none of it. That is a garment's wearer, or the
/// vehicle that a cloth is shut in: its air goes along too, so the cloth could only propel it falsely.
pub(super) fn find_pulled_bodies(
    mut cloths: Query<(&SolverCloth, &RestData, &Anchors, &mut PullingPins, &mut FrameEntry)>,
    bodies: Res<RigidBodies>,
    parents: Query<&ChildOf>,
    backend: Res<Backend>,
) {
    if bodies.slots.is_empty() {
        return;
    }
    for (cloth, rest, anchors, mut pins, mut entry) in &mut cloths {
        let body_of = |entity: Option<Entity>| bodies.slot_under(entity?, &parents);
        let holder = anchors.list.iter().find_map(|it| body_of(it.entity));
        let pulls = holder.is_some()
            && !anchors.is_worn
            && entry.is_live()
            && backend.request_kernels(KernelGroup::Pins);
        let carrier = holder.filter(|_| !pulls).or(body_of(entry.shelter));
        if pulls && pins.revision != Some(cloth.packed.revision) {
            pins.find_groups(cloth, rest);
        }
        for group in &mut pins.groups {
            let anchor = anchors.list.get(group.anchor).filter(|_| pulls);
            group.body = anchor.and_then(|it| body_of(it.entity)).filter(|&it| Some(it) != carrier);
        }
        entry.params.carrier = carrier.unwrap_or(NONE);
        entry.params.pulls = pins.groups.iter().any(|it| it.body.is_some()).into();
    }
}

/// In kg: a cloth's mass as its time scale makes it.
fn inertia_of(cloth: &SolverCloth, entry: &FrameEntry) -> f32 {
    cloth.packed.mass * entry.params.mass_scale / entry.params.time_scale.powi(2)
}

pub(super) fn pull_bodies(
    mut cloths: Query<(Entity, &SolverCloth, &Anchors, &PullingPins, &mut FrameEntry)>,
    masses: Query<&ClothBody>,
    bodies: Res<RigidBodies>,
    mut tracker: PoseTracker,
    mut builder: ResMut<FrameBuilder>,
    mut reporter: Reporter,
) {
    if bodies.slots.is_empty() || builder.ticks.is_empty() {
        return;
    }
    let mut cloths: Vec<_> = cloths.iter_mut().filter(|it| it.4.params.pulls != 0).collect();
    cloths.sort_unstable_by_key(|it| it.0.index_u32());
    // By the slots of bodies: the pins that share each one's mass, and in kg the cloth on those.
    let mut burdens: HashMap<u32, (f32, f32)> = default();
    for (_, cloth, _, pins, entry) in &cloths {
        let all: usize = pins.groups.iter().map(|it| it.pins.len()).sum();
        for (slot, count) in
            pins.groups.iter().filter_map(|it| Some((it.body?, it.pins.len() as f32)))
        {
            let burden = burdens.entry(slot).or_default();
            *burden = (burden.0 + count, burden.1 + inertia_of(cloth, entry) * count / all as f32);
        }
    }

    let FrameBuilder { frame, ticks, .. } = &mut *builder;
    for (entity, cloth, anchors, pins, mut entry) in cloths {
        let particle_mass = inertia_of(cloth, &entry) / cloth.particle_count() as f32;
        for (group, slot) in pins.groups.iter().filter_map(|it| Some((it, it.body?))) {
            let Some(owner) = bodies.couplings[slot as usize].as_ref().map(|it| it.entity) else {
                continue;
            };
            let (Ok(mass), Some(index)) =
                (masses.get(owner), ticks[0].bodies.iter().position(|it| it.slot == slot))
            else {
                continue;
            };
            if frame.terms.len() + group.pins.len() > MOST_TERMS
                || ticks[0].attachments.len() >= MOST_ATTACHMENTS
            {
                let problem = ClothProblem::TooMany {
                    what: "pins that pull on bodies",
                    limit: MOST_TERMS as u32,
                };
                reporter.report(Some(entity), &problem);
                continue;
            }
            let track = tracker.track_in(entry.space.id, owner);
            let center_at = |step: usize| {
                let (origin, offset) = center_of(mass, track, step);
                origin.as_dvec3() + offset.as_dvec3()
            };

            let (body, (count, burden), first) =
                (ticks[0].bodies[index], burdens[&slot], frame.terms.len());
            let (world_from_rest, center) = (anchors.list[group.anchor].first_pose(), center_at(0));
            let (mut arm, mut most_mobility) = (0.0_f32, 0.0_f32);
            frame.terms.extend(group.pins.iter().map(|&(particle, rest)| {
                let lever = (world_from_rest.transform_point3(rest.as_dvec3()) - center).as_vec3();
                let mobility = body.mobility_at(lever);
                (arm, most_mobility) = (arm.max(lever.length()), most_mobility.max(mobility));
                let share = (count * mobility * (1.0 + BODY_GIVE))
                    .max((HEAVIEST_PIN * particle_mass).recip());
                AttachmentTerm { slot: cloth.slot(), particle, share }
            }));
            let share = GREATEST_TETHER_SHARE / (1.0 + TETHER_YIELDING * burden * most_mobility);
            entry.params.tether_share = entry.params.tether_share.min(share);

            let attachment = AttachmentConstraint::new(PINS, first..frame.terms.len());
            for (at, (step, needs)) in ticks.iter_mut().zip(&mut entry.steps).enumerate() {
                let (origin, offset) = split_metres(center_at(at));
                step.bodies[index].lengthen_arm(arm, &mut step.colliders, &step.body_parts);
                step.attachments.push(AttachmentConstraint {
                    origin,
                    offset,
                    body: index as u32,
                    ..attachment
                });
                needs.has_impulses = true;
            }
        }
    }
}
