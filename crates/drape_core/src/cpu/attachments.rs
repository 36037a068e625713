//! Once a substep: grabs, seams and forces on points. `attachments.wgsl` explains the steps.

use std::sync::Mutex;

use bevy_math::prelude::*;

use super::{
    bodies::motion_of,
    cloth::{CpuCloth, SEWN_MARK},
    support::{Substep, rotation_of},
};
use crate::{
    abi::{
        AttachmentConstraint, AttachmentTerm, Body, CLOSING_SPEED, FORCE, GRAB, Particle,
        ProxyOffset, RUNAWAY_SPEED, SEAM, TINY,
    },
    simd::lanes::LANES,
    sync::{lock, write},
};

/// The cloths that attachments pull on during one substep.
pub(super) struct AttachmentSolver<'a> {
    pub cloths: &'a [CpuCloth],
    /// For each slot, the index of its cloth in `cloths`.
    pub cloth_in_slot: &'a [usize],
    pub substep: Substep<'a>,
}

impl AttachmentSolver<'_> {
    /// `bodies` are this step's, and `proxy_offsets` go by the slots of bodies.
    pub fn solve(
        &self,
        attachment: &AttachmentConstraint,
        terms: &[AttachmentTerm],
        bodies: &[Body],
        proxy_offsets: &[Mutex<ProxyOffset>],
    ) {
        let (seconds, share) = (self.substep.seconds(), self.substep.share());
        let body = bodies.get(attachment.body as usize);
        let mut body = body.map(|it| (it, lock(&proxy_offsets[it.slot as usize])));
        if attachment.kind == FORCE {
            return self.push(terms, attachment.force * seconds);
        }
        if self.substep.index == 0 {
            self.mark(terms, attachment.kind == SEAM);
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
        if attachment.kind == GRAB {
            let origin = attachment.origin.wrapping_sub(base).as_vec3();
            gap -=
                attachment.offset + origin + self.substep.index as f32 * share * attachment.travel;
            motion -= share * attachment.travel;
        }
        if let Some((body, proxy_offset)) = &mut body {
            **proxy_offset = proxy_offset.of(body);
            let [travel, turn] = motion_of(body, proxy_offset, self.substep.inputs);
            gap -= proxy_offset.shift
                + (rotation_of(proxy_offset.turn) * attachment.lever - attachment.lever);
            motion -= share * (travel + turn.cross(attachment.lever));
        }

        let (allowed, end) =
            (attachment.line.max(gap.length() - CLOSING_SPEED * seconds), gap + motion);
        let error = end - if attachment.line > 0.0 { end } else { gap }.clamp_length_max(allowed);
        let Some(way) = error.try_normalize() else { return };
        let moment = attachment.lever.cross(way);
        if let Some((body, _)) = &body {
            weight +=
                way.dot(body.inverse_mass * way) + moment.dot(body.inverse_inertia() * moment);
        }
        // Slowed cloth has more inertia, and so bears a longer pull.
        let borne = attachment.longest_pull / self.cloth_of(&terms[0]).mobility();
        let longest = borne.min(attachment.max_force * (seconds * seconds));
        let impulse = (error.length() / weight.max(TINY)).min(longest) / seconds;
        self.push(terms, -impulse * way);
        if let Some((body, mut proxy_offset)) = body {
            proxy_offset.velocity += body.inverse_mass * way * impulse;
            proxy_offset.spin += body.inverse_inertia() * moment * impulse;
        }
    }

    pub fn cloth_of(&self, term: &AttachmentTerm) -> &CpuCloth {
        &self.cloths[self.cloth_in_slot[term.slot as usize]]
    }

    /// Marks particles as held, for damping and for contacts.
    fn mark(&self, terms: &[AttachmentTerm], is_sewn: bool) {
        for term in terms {
            let (tile, place) = self.cloth_of(term).locate(term.particle as usize);
            let (pack, lane, mut scratch) = (place / LANES, place % LANES, write(&tile.scratch));
            scratch.attached[pack] |= 1 << lane;
            let marks = &mut scratch.histories[pack].0[lane][7];
            if is_sewn && *marks < SEWN_MARK {
                *marks += SEWN_MARK;
            }
        }
    }

    fn push(&self, terms: &[AttachmentTerm], impulse: Vec3) {
        for term in terms {
            let (tile, place) = self.cloth_of(term).locate(term.particle as usize);
            let mut rows = write(&tile.particles);
            let particle = &mut bytemuck::cast_slice_mut::<_, Particle>(&mut rows)[place];
            particle.velocity += term.share * particle.inverse_mass * impulse;
        }
    }
}
