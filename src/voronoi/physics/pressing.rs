//! Substeps for the circles that press on each other, by sequential impulses with a warm start.
//!
//! Each substep *pushes* overlaps apart through soft contacts, moves the circles, and then *relaxes*:
//! it takes back the speed that the push added, and applies friction. So overlaps add no energy.

use bevy::prelude::*;
use fearless_simd::{Level, prelude::*};

use super::{
    Body, Contact, Disc, Step,
    batches::{Entry, NO_CONTACT, Packer},
};
use crate::{
    simd::lanes::*,
    voronoi::rows::{Row, gather, scatter},
};

/// The overlap to leave, as a share of the smaller radius. Detection sees only overlaps, so without
/// it a resting contact would come and go.
const SLOP: f32 = 0.01;
/// The furthest that a step pushes two circles apart, as a share of the smaller radius.
const LONGEST_PUSH: f32 = 0.25;
/// The share of an overlap that a substep removes.
const PUSH_RATE: f32 = 0.2;
/// The share of its impulse that a contact forgets in each push, which damps a pile's ringing.
const SOFTNESS: f32 = 0.02;
const NOT_PRESSED: u32 = 0;

#[derive(Default)]
pub(super) struct Pressing {
    /// Each body's place among those below. The first place is for empty lanes.
    places: Vec<u32>,
    is_free: Vec<bool>,
    /// The velocity and the rim's speed, for relaxing.
    motions: Vec<Row>,
    /// The velocity and the shift, for pushing.
    courses: Vec<Row>,
    /// What gravity and the contacts' present impulses add to a motion in one substep.
    kicks: Vec<Vec4>,
    /// The motions at the start of the substep.
    starts: Vec<Vec4>,
    /// How far each body, and its rim, has come in this step.
    shifts: Vec<Vec4>,
    /// Between circles, and with the walls.
    entries: [Vec<Entry>; 2],
    packer: Packer,
    batches: Vec<Batch>,
}

#[derive(Default)]
struct Batch {
    places: [[u32; LANES]; 2],
    normal: [Column; 2],
    inverse_masses: [Column; 2],
    /// The mass that resists an impulse along the normal, and along the tangent.
    masses: [Column; 2],
    impulses: [Column; 2],
    /// The speed at which the two may come closer before they overlap too far.
    leeway: Column,
    /// At the start of the step, from the overlap to leave.
    gap: Column,
    fastest_push: Column,
    arms: [Column; 2],
    friction: Column,
    contacts: [u32; LANES],
    softness: f32,
}

impl Pressing {
    pub fn solve(
        &mut self,
        contacts: &mut [Contact],
        discs: &[Disc],
        bodies: &[Body],
        step: &Step,
    ) {
        let seconds = step.seconds / step.substeps as f32;
        self.enlist(contacts, bodies, step.gravity, seconds);
        self.fill_batches(contacts, discs, bodies, step);
        in_lanes!(Level::new(), simd => {
            for _ in 0..step.substeps {
                self.substep(simd, seconds);
            }
        });
        for batch in &self.batches {
            for (lane, &index) in batch.contacts.iter().enumerate() {
                if let Some(contact) = contacts.get_mut(index as usize) {
                    contact.load = two!(k => batch.impulses[k].0[lane] * seconds.recip());
                }
            }
        }
    }

    /// If the body took the substeps, sets its velocity, and gives its shift and its rim's.
    #[inline]
    pub fn finish(&self, index: u32, body: &mut Body) -> Option<Vec3> {
        let place = Some(self.places[index as usize]).filter(|&it| it != NOT_PRESSED)? as usize;
        let [x, y, rim_speed, _] = self.motions[place];
        (body.velocity, body.rim_speed) = (Vec2::new(x, y), rim_speed);
        Some(self.shifts[place].truncate())
    }

    fn enlist(&mut self, contacts: &[Contact], bodies: &[Body], gravity: Vec2, seconds: f32) {
        let Self { places, is_free, motions, kicks, entries, .. } = self;
        places.clear();
        places.resize(bodies.len(), NOT_PRESSED);
        let pressing = || contacts.iter().zip(0..).filter(|(it, _)| it.is_pressing);
        pressing().flat_map(|(it, _)| it.bodies).for_each(|it| places[it as usize] = 1);
        is_free.clear();
        motions.clear();
        kicks.clear();
        let mut add = |body: &Body| {
            is_free.push(body.is_free());
            motions.push([body.velocity.x, body.velocity.y, body.rim_speed, 0.0]);
            kicks.push(
                if body.is_free() { gravity * seconds } else { Vec2::ZERO }.extend(0.0).extend(0.0),
            );
            motions.len() as u32 - 1
        };
        add(&Body::default());
        for (place, body) in places.iter_mut().zip(bodies).filter(|(it, _)| **it != NOT_PRESSED) {
            *place = add(body);
        }
        for (contact, index) in pressing() {
            let changes = contact.changes(contact.load.map(|it| it * seconds));
            let pair = two!(k => {
                let body = contact.bodies[k] as usize;
                kicks[places[body] as usize] += changes[k].extend(0.0) * bodies[body].inverse_mass;
                places[body]
            });
            entries[usize::from(contact.is_with_wall())].push((index, pair));
        }
        self.courses.resize(motions.len(), [0.0; 4]);
        self.starts.resize(motions.len(), Vec4::ZERO);
        self.shifts.clear();
        self.shifts.resize(motions.len(), Vec4::ZERO);
    }

    /// The walls come last and are rigid, so that nothing is left pressed through them.
    fn fill_batches(&mut self, contacts: &[Contact], discs: &[Disc], bodies: &[Body], step: &Step) {
        let Self { places, is_free, entries, packer, batches, .. } = self;
        let seconds = step.seconds / step.substeps as f32;
        batches.clear();
        for (entries, softness) in entries.iter_mut().zip([SOFTNESS, 0.0]) {
            packer.pack(entries, is_free, |members| {
                let batch = batches.push_mut(Batch { contacts: members, softness, ..default() });
                for (lane, &index) in
                    members.iter().enumerate().filter(|(_, it)| **it != NO_CONTACT)
                {
                    let contact = &contacts[index as usize];
                    let inverse_masses = contact.bodies.map(|it| bodies[it as usize].inverse_mass);
                    let [first, second] = contact.bodies.map(|it| discs[it as usize].radius as f32);
                    let (radius, slop) =
                        if contact.is_with_wall() { (0.0, 0.0) } else { (first.min(second), SLOP) };
                    let compliances = contact.compliances(inverse_masses);
                    two!(k => {
                        batch.places[k][lane] = places[contact.bodies[k] as usize];
                        batch.normal[k].0[lane] = contact.normal[k];
                        batch.inverse_masses[k].0[lane] = inverse_masses[k];
                        batch.masses[k].0[lane] = compliances[k].recip();
                        batch.impulses[k].0[lane] = contact.load[k] * seconds;
                        batch.arms[k].0[lane] = contact.arms[k];
                    });
                    batch.gap.0[lane] = slop * radius - contact.depth;
                    batch.fastest_push.0[lane] = radius * (LONGEST_PUSH / step.seconds);
                    batch.friction.0[lane] = contact.friction;
                }
            });
        }
    }

    #[inline(always)]
    fn substep<S: Simd>(&mut self, simd: S, seconds: f32) {
        let Self { motions, courses, kicks, starts, shifts, batches, .. } = self;
        for (((motion, course), (start, kick)), shift) in
            motions.iter_mut().zip(&mut *courses).zip(starts.iter_mut().zip(&*kicks)).zip(&*shifts)
        {
            *start = Vec4::from(*motion);
            *motion = (*start + *kick).into();
            *course = [motion[0], motion[1], shift.x, shift.y];
        }
        for batch in batches.iter_mut() {
            batch.push(simd, courses, seconds);
        }
        for ((motion, course), shift) in motions.iter_mut().zip(&*courses).zip(shifts) {
            *motion = [course[0], course[1], motion[2], 0.0];
            *shift += Vec4::from(*motion) * seconds;
        }
        for batch in batches.iter_mut() {
            batch.relax(simd, motions);
        }
        // The next warm start is then a sum for each body, and no pass over the contacts.
        for ((kick, motion), start) in kicks.iter_mut().zip(&*motions).zip(&*starts) {
            *kick = Vec4::from(*motion) - *start;
        }
    }
}

impl Batch {
    #[inline(always)]
    fn push<S: Simd>(&mut self, simd: S, courses: &mut [Row], seconds: f32) {
        let [mut a, mut b] =
            two!(k => gather(simd, courses, #[inline(always)] |lane| self.places[k][lane]));
        let normal = two!(k => self.normal[k].load(simd));
        let gap = self.gap.load(simd) + normal[0] * (b[2] - a[2]) + normal[1] * (b[3] - a[3]);
        let (leeway, is_apart) = (gap * seconds.recip(), gap.simd_gt(0.0));
        let target =
            is_apart.select(leeway, (leeway * PUSH_RATE).max(-self.fastest_push.load(simd)));
        let parting = normal[0] * (b[0] - a[0]) + normal[1] * (b[1] - a[1]);
        let old = self.impulses[0].load(simd);
        let rigid = (old - self.masses[0].load(simd) * (parting + target)).max(0.0);
        let new = is_apart.select(rigid, rigid * (1.0 - self.softness));
        let inverse_masses = two!(k => self.inverse_masses[k].load(simd));
        two!(k => {
            let impulse = normal[k] * (new - old);
            (a[k], b[k]) = (a[k] - impulse * inverse_masses[0], b[k] + impulse * inverse_masses[1]);
        });
        let parting = parting + (new - old) * (inverse_masses[0] + inverse_masses[1]);
        (self.impulses[0], self.leeway) = (new.into(), (leeway + parting).max(0.0).into());
        scatter(courses, &self.places[0], a);
        scatter(courses, &self.places[1], b);
    }

    #[inline(always)]
    fn relax<S: Simd>(&mut self, simd: S, motions: &mut [Row]) {
        let [mut a, mut b] =
            two!(k => gather(simd, motions, #[inline(always)] |lane| self.places[k][lane]));
        let (normal, arms) =
            (two!(k => self.normal[k].load(simd)), two!(k => self.arms[k].load(simd)));
        let relative = two!(k => b[k] - a[k]);
        let parting = normal[0] * relative[0] + normal[1] * relative[1];
        let slip =
            normal[0] * relative[1] - normal[1] * relative[0] - a[2] * arms[0] - b[2] * arms[1];
        let (old, masses) =
            (two!(k => self.impulses[k].load(simd)), two!(k => self.masses[k].load(simd)));
        let push = (old[0] - masses[0] * (parting + self.leeway.load(simd))).max(0.0);
        let grip = push * self.friction.load(simd);
        let drag = (old[1] - masses[1] * slip).max(-grip).min(grip);
        self.impulses = [push.into(), drag.into()];

        let (push, drag) = (push - old[0], drag - old[1]);
        let impulse = [normal[0] * push - normal[1] * drag, normal[1] * push + normal[0] * drag];
        let inverse_masses = two!(k => self.inverse_masses[k].load(simd));
        two!(k => (a[k], b[k]) = (a[k] - impulse[k] * inverse_masses[0], b[k] + impulse[k] * inverse_masses[1]));
        a[2] -= drag * 2.0 * arms[0] * inverse_masses[0];
        b[2] -= drag * 2.0 * arms[1] * inverse_masses[1];
        scatter(motions, &self.places[0], a);
        scatter(motions, &self.places[1], b);
    }
}
