//! The solver's work on one list of contacts, by sequential impulses with a warm start.
//!
//! The substeps solve velocities. A few passes then shift the circles out of their overlaps, and
//! leave the velocities alone, so that circles spawned inside each other part without a bang.

use bevy_math::prelude::*;
use fearless_simd::{Level, f32x4, prelude::*};

use super::{
    barrier,
    batch::{Batch, Substeps},
    coloring::{Entry, Packer},
    rolling::RollingContact,
    rows::Rows,
};
use crate::{
    simd::lanes::*,
    voronoi::{
        physics::{
            contacts::Contact,
            state::{Circles, LandingSite, Step},
        },
        primitives::rows::Row,
    },
};

/// One round of work on the contacts that press.
#[derive(Clone, Copy)]
pub(super) enum Pass {
    /// Packs them, and applies the warm start.
    Start,
    Velocities,
    /// Solves velocities, and then moves the circles.
    Substep {
        is_last: bool,
    },
    Parting,
    /// Keeps their loads for the next step.
    Finish,
}

#[derive(Default)]
pub(super) struct Part {
    pub rows: Rows,
    /// The circles of this strip that have contacts in the seam, each with whether that one presses.
    pub guests: Vec<(u32, bool)>,
    /// The greatest load of a contact, as the acceleration that it would give its circles, in radii a second squared.
    pub heaviest_load: f32,
    pub landings: LandingSite,
    /// Whether the last pass of parting shifted two circles.
    pub has_parted: bool,
    /// The contacts that press: those of two free circles, and those with a fixed body.
    entries: [Vec<Entry>; 2],
    /// The indices of all contacts with fixed circles and segments.
    barriers: Vec<u32>,
    /// Those of the deep contacts in which two free circles press.
    deep: Vec<u32>,
    is_free: Vec<bool>,
    /// The motions before the last substep.
    earlier: Vec<Row>,
    packer: Packer,
    batches: Vec<Batch>,
    /// The first batch of contacts with fixed bodies.
    first_fixed: usize,
    rolling: Vec<RollingContact>,
}

impl Part {
    /// Sorts the contacts by what they need, once their rows are gathered.
    pub fn sort_out(&mut self, contacts: &[Contact], circles: &Circles, step: &Step) {
        self.barriers.clear();
        self.deep.clear();
        self.landings = LandingSite::default();
        self.heaviest_load = 0.0;
        for ((contact, &places), index) in contacts.iter().zip(&self.rows.pairs).zip(0..) {
            let [a, b] = places.map(|it| self.rows.motions[it as usize][3]);
            let is_fixed = a == 0.0 || b == 0.0;
            if contact.is_pressing {
                self.entries[usize::from(is_fixed)].push(Entry { contact: index, places });
            }
            if !is_fixed {
                let load = contact.warm_start.loads[0] * (a + b) / contact.radius;
                self.heaviest_load = self.heaviest_load.max(load);
                if contact.is_pressing && contact.depth > barrier::DEEP * contact.radius {
                    self.deep.push(index);
                }
                let is_pressed = |it: u32| circles.bodies[it as usize].is_pressed;
                if contact.restitution < 1.0
                    && LandingSite::is_hard(contact.bounce * (a + b) * step.seconds, contact.radius)
                    && contact.bodies.into_iter().any(is_pressed)
                {
                    self.landings.add(contact.point, contact.radius);
                }
            } else if !contact.is_with_wall() {
                self.barriers.push(index);
            }
        }
    }

    pub fn run(
        &mut self,
        pass: Pass,
        contacts: &mut [Contact],
        circles: &Circles,
        step: &Step,
        substeps: Substeps,
    ) {
        self.has_parted = false;
        if self.rows.pressed == 0 {
            return;
        }
        in_lanes!(Level::new(), simd => match pass {
            Pass::Start => self.start(simd, contacts, circles, step, substeps),
            Pass::Velocities | Pass::Substep { .. } => {
                for batch in &mut self.batches {
                    batch.solve_velocities(simd, &mut self.rows.motions);
                }
                for contact in &mut self.rolling {
                    contact.solve(&self.batches, &mut self.rows.motions);
                }
                if let Pass::Substep { is_last } = pass {
                    self.integrate(simd, substeps.seconds, is_last);
                }
            }
            Pass::Parting => {
                for (index, batch) in self.batches.iter_mut().enumerate() {
                    // Circles rest on walls with no overlap to spare, so those always shift a little.
                    self.has_parted |= batch.part(simd, &mut self.rows.shifts) && index < self.first_fixed;
                }
            }
            Pass::Finish => {
                for batch in &self.batches {
                    batch.finish(simd, contacts, substeps);
                }
                self.rolling.iter().for_each(|it| it.finish(contacts, substeps.seconds));
                barrier::hold_apart(&mut self.deep, contacts, &mut self.rows);
            }
        });
    }

    /// Gives the first substep's gravity to the circles that press.
    pub fn fall(&mut self, gravity: Vec2, substeps: Substeps) {
        let motions = &mut self.rows.motions[..self.rows.pressed];
        self.earlier.clear();
        self.earlier.extend_from_slice(motions);
        for motion in motions.iter_mut().filter(|it| it[3] > 0.0) {
            (Vec2::from_slice(motion) + gravity * substeps.seconds).write_to_slice(motion);
        }
    }

    #[inline(always)]
    fn start<S: Simd>(
        &mut self,
        simd: S,
        contacts: &[Contact],
        circles: &Circles,
        step: &Step,
        substeps: Substeps,
    ) {
        let Self { rows, entries, is_free, packer, batches, rolling, .. } = self;
        let Rows { motions, shifts, slots, pressed, .. } = rows;
        is_free.clear();
        is_free.extend(motions[..*pressed].iter().map(|it| it[3] > 0.0));
        let resists = |&slot: &u32| circles.bodies[slot as usize].rolling_resistance > 0.0;
        let has_rolling = circles.has_rolling && slots[..*pressed].iter().any(resists);
        batches.clear();
        rolling.clear();
        // Fixed bodies come last, so that nothing is left moving through them.
        for entries in entries {
            self.first_fixed = batches.len();
            for members in packer.pack(entries, is_free) {
                if has_rolling {
                    let lanes = members.iter().zip(batches.len() * LANES..);
                    rolling.extend(lanes.filter_map(|(&entry, lane)| {
                        let contact = contacts.get(entry.contact as usize)?;
                        RollingContact::start(
                            entry,
                            lane,
                            contact,
                            circles,
                            motions,
                            substeps.seconds,
                        )
                    }));
                }
                batches
                    .push(Batch::start(simd, members, contacts, motions, shifts, step, substeps));
            }
        }
    }

    #[inline(always)]
    fn integrate<S: Simd>(&mut self, simd: S, seconds: f32, is_last: bool) {
        let durations =
            Floats::block_splat(f32x4::load_array(simd, [seconds, seconds, seconds, 0.0]));
        // The next substep starts with this one's impulses and gravity, and so with its change.
        let repeats = Floats::splat(simd, if is_last { 0.0 } else { 1.0 });
        let rows = in_fours(&mut self.rows.motions).zip(in_fours(&mut self.rows.shifts));
        for (earlier, (motion, shift)) in in_fours(&mut self.earlier).zip(rows) {
            let now = Floats::load_array_ref(simd, motion);
            now.mul_add(durations, Floats::load_array_ref(simd, shift)).store_array(shift);
            (now - Floats::load_array_ref(simd, earlier)).mul_add(repeats, now).store_array(motion);
            now.store_array(earlier);
        }
    }

    /// Flies the circles that took no substeps, and settles every circle's shift.
    pub fn conclude(&mut self, contacts: &[Contact], circles: &Circles, step: &Step) {
        let Rows { motions, shifts, pressed, .. } = &mut self.rows;
        for (motion, shift) in motions.iter_mut().zip(shifts).skip(*pressed) {
            let velocity = Vec2::from_slice(motion);
            let [velocity, flight] = if motion[3] > 0.0 {
                step.fly(velocity)
            } else {
                [velocity, velocity * step.seconds]
            };
            velocity.write_to_slice(motion);
            (Vec2::from_slice(shift) + flight)
                .extend(motion[2] * step.seconds)
                .write_to_slice(shift);
        }
        barrier::hold_back(&self.barriers, contacts, &mut self.rows, circles);
    }
}

#[inline(always)]
fn in_fours(rows: &mut [Row]) -> impl Iterator<Item = &mut [f32; LANES]> {
    rows.as_flattened_mut().as_chunks_mut().0.iter_mut()
}
