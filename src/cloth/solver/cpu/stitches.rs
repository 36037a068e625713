//! Once a substep: grabs, seams and forces on points. `gpu/stitches.wgsl` explains the steps.

use bevy::prelude::*;

use super::{
    bodies::motion_of,
    cloth::CpuCloth,
    maths::{TINY, rotation_of},
};
use crate::{
    cloth::solver::{
        bodies::{Body, Lead},
        records::{Particle, RUNAWAY_SPEED, StepInputs},
        stitches::{CLOSING_SPEED, FORCE, GRAB, Stitch, Term},
    },
    sync::write,
};

/// The cloths that stitches pull on during one substep.
pub(super) struct Stitcher<'a> {
    pub cloths: &'a [CpuCloth],
    /// For each slot, its index there.
    pub cloth_in_slot: &'a [usize],
    pub inputs: &'a StepInputs,
    pub substep: u32,
}

impl Stitcher<'_> {
    pub fn solve(&self, stitch: &Stitch, terms: &[Term], mut body: Option<(&Body, &mut Lead)>) {
        let (seconds, share) =
            (self.inputs.substep_seconds(), (self.inputs.substeps as f32).recip());
        if stitch.kind == FORCE {
            return self.push(terms, stitch.force * seconds);
        }
        let base = self.cloth_of(&terms[0]).state.next_origin;
        let (mut gap, mut motion, mut weight) = (Vec3::ZERO, Vec3::ZERO, 0.0);
        for term in terms {
            let cloth = self.cloth_of(term);
            let particle = cloth.particle(term.particle as usize);
            let origin = cloth.state.next_origin.wrapping_sub(base).as_vec3();
            gap += term.share * (particle.position + origin);
            motion += term.share * seconds * particle.velocity;
            weight += term.share * term.share * particle.inverse_mass;
        }
        if !motion.abs().cmplt(Vec3::splat(RUNAWAY_SPEED * seconds)).all() {
            return;
        }
        if stitch.kind == GRAB {
            let origin = stitch.origin.wrapping_sub(base).as_vec3();
            gap -= stitch.offset + origin + self.substep as f32 * share * stitch.travel;
            motion -= share * stitch.travel;
        }
        if let Some((body, lead)) = &mut body {
            **lead = lead.of(body);
            let [travel, turn] = motion_of(body, lead, self.inputs);
            gap -= lead.shift + (rotation_of(lead.turn) * stitch.lever - stitch.lever);
            motion -= share * (travel + turn.cross(stitch.lever));
        }

        let (allowed, end) =
            (stitch.line.max(gap.length() - CLOSING_SPEED * seconds), gap + motion);
        let error = end - if stitch.line > 0.0 { end } else { gap }.clamp_length_max(allowed);
        let Some(way) = error.try_normalize() else { return };
        let moment = stitch.lever.cross(way);
        if let Some((body, _)) = &body {
            weight +=
                way.dot(body.inverse_mass * way) + moment.dot(body.inverse_inertia() * moment);
        }
        let longest = stitch.longest_pull.min(stitch.max_force * (seconds * seconds));
        let impulse = (error.length() / weight.max(TINY)).min(longest) / seconds;
        self.push(terms, -impulse * way);
        if let Some((body, lead)) = body {
            lead.velocity += body.inverse_mass * way * impulse;
            lead.spin += body.inverse_inertia() * moment * impulse;
        }
    }

    fn cloth_of(&self, term: &Term) -> &CpuCloth {
        &self.cloths[self.cloth_in_slot[term.slot as usize]]
    }

    fn push(&self, terms: &[Term], impulse: Vec3) {
        for term in terms {
            let (tile, place) = self.cloth_of(term).locate(term.particle as usize);
            let mut rows = write(&tile.particles);
            let particle = &mut bytemuck::cast_slice_mut::<_, Particle>(&mut rows)[place];
            particle.velocity += term.share * particle.inverse_mass * impulse;
        }
    }
}
