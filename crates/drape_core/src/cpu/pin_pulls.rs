//! Pins that pull on a rigid body, and follow its proxy. `pins.wgsl` explains the steps.

use bevy_math::prelude::*;

use super::{
    bodies::motion_of,
    cloth::{CpuCloth, PinPaths, PinPull, Tile},
    colliders::Reaction,
    support::{Substep, rotation_of},
};
use crate::{
    abi::{
        AttachmentConstraint, AttachmentTerm, Body, Particle, ProxyOffset, RUNAWAY_SPEED,
        StepInputs,
    },
    sync::{own, write},
};

/// In m: how far the proxy's point at `lever` is ahead of the engine's.
fn lead_at(offset: &ProxyOffset, lever: Vec3) -> Vec3 {
    offset.shift + (rotation_of(offset.turn) * lever - lever)
}

/// Once a step, before the pins are aimed: has the `terms` of an `attachment` pull on `body`.
pub(super) fn attach_pins(
    cloth: &mut CpuCloth,
    attachment: &AttachmentConstraint,
    terms: &[AttachmentTerm],
    body: &Body,
    offset: &ProxyOffset,
    inputs: &StepInputs,
) {
    let center = attachment.offset + attachment.origin.wrapping_sub(cloth.state.origin).as_vec3();
    let [travel, turn] = motion_of(body, offset, inputs);
    own(&mut cloth.pin_paths).pulls.resize(cloth.pins.len(), None);
    for term in terms {
        let position = cloth.particle(term.particle as usize).position;
        let lever = rotation_of(-offset.turn) * (position - center - offset.shift);
        let pin = cloth.pin_of(term.particle as usize);
        own(&mut cloth.pin_paths).pulls[pin] = Some(PinPull {
            body_slot: body.slot,
            impulse_unit: body.impulse_unit,
            inverse_mass: term.share,
            lever_share: lever / body.arm,
            anchor_velocity: Vec3::ZERO,
            velocity: (travel + turn.cross(lever)) / inputs.seconds,
            lead: lead_at(offset, lever),
        });
    }
}

/// As a substep is predicted: gives those of a tile's pins that pull their mass.
pub(super) fn loosen_pins(
    particles: &mut [Particle],
    cloth: &CpuCloth,
    tile: &Tile,
    paths: &PinPaths,
) {
    for (pin, pull) in cloth.pins.iter().zip(&paths.pulls).take(tile.pins.end).skip(tile.pins.start)
    {
        if let Some(pull) = pull {
            let particle = &mut particles[pin.place];
            (particle.inverse_mass, particle.velocity) = (pull.inverse_mass, pull.velocity);
        }
    }
}

/// Calls `visit` with the particle, the path and the pull of each of `terms`.
fn for_each_pull(
    cloth: &CpuCloth,
    terms: &[AttachmentTerm],
    mut visit: impl FnMut(&mut Particle, &mut Particle, &mut PinPull),
) {
    let PinPaths { rows, pulls } = &mut *write(&cloth.pin_paths);
    for term in terms {
        let index = cloth.pin_of(term.particle as usize);
        if let Some(pull) = &mut pulls[index] {
            let pin = &cloth.pins[index];
            let mut particles = write(&cloth.tiles[pin.tile].particles);
            visit(&mut bytemuck::cast_slice_mut(&mut particles)[pin.place], &mut rows[index], pull);
        }
    }
}

/// After the fabric is solved: hands the momentum that it gave the pins to their `body`, and fixes them again.
pub(super) fn gather_pulls(
    cloth: &CpuCloth,
    terms: &[AttachmentTerm],
    body: &Body,
    reaction: &Reaction,
) {
    let (mut impulse, mut moment) = (Vec3::ZERO, Vec3::ZERO);
    for_each_pull(cloth, terms, |particle, _, pull| {
        let change = particle.velocity - pull.velocity;
        if change.length_squared() < RUNAWAY_SPEED * RUNAWAY_SPEED {
            impulse += change / pull.inverse_mass;
            moment += pull.lever_share.cross(change / pull.inverse_mass);
        }
        particle.inverse_mass = 0.0;
    });
    reaction.add(body.impulse_unit, impulse, moment, 0.0);
}

/// After the body has moved: has the pins go with its proxy in this substep.
pub(super) fn follow_body(
    cloth: &CpuCloth,
    terms: &[AttachmentTerm],
    body: &Body,
    offset: &ProxyOffset,
    substep: Substep,
) {
    let (done, ahead) = ((substep.index + 1) as f32, if substep.is_last() { 0.0 } else { 1.0 });
    for_each_pull(cloth, terms, |particle, path, pull| {
        let lead = lead_at(offset, pull.lever_share * body.arm);
        let velocity = pull.anchor_velocity + (lead - pull.lead) / substep.seconds();
        path.velocity =
            (path.velocity * done + (velocity - pull.velocity) + velocity * ahead) / (done + ahead);
        (pull.lead, pull.velocity, particle.velocity) = (lead, velocity, velocity);
    });
}

/// Sums what a tile's tethers do to the bodies that their pins pull on.
pub(super) struct TetherReactions<'a> {
    reactions: &'a [Reaction],
    /// A pin of the body whose sums are open, and those sums.
    open: Option<(&'a PinPull, Vec3, Vec3)>,
}

impl<'a> TetherReactions<'a> {
    pub fn new(reactions: &'a [Reaction]) -> Self {
        Self { reactions, open: None }
    }

    pub fn add(&mut self, pull: &'a PinPull, impulse: Vec3) {
        if self.open.is_some_and(|it| it.0.body_slot != pull.body_slot) {
            self.finish();
        }
        let (_, sum, moment) = self.open.get_or_insert((pull, Vec3::ZERO, Vec3::ZERO));
        *sum += impulse;
        *moment += pull.lever_share.cross(impulse);
    }

    pub fn finish(&mut self) {
        if let Some((pull, impulse, moment)) = self.open.take() {
            self.reactions[pull.body_slot as usize].add(pull.impulse_unit, impulse, moment, 0.0);
        }
    }
}
