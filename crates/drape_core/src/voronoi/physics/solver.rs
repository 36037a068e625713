//! Substeps for the circles that press on each other, by sequential impulses with a warm start.
//!
//! The substeps solve velocities. A few passes then shift the circles out of their overlaps, and
//! leave the velocities alone, so that circles spawned inside each other part without a bang.

use bevy_math::prelude::*;
use fearless_simd::{Level, f32x4, prelude::*};

use super::{
    batch::Batch,
    body::Body,
    coloring::{Entry, Packer},
    contact::Contact,
    step::Step,
};
use crate::{simd::lanes::*, voronoi::primitives::rows::Row};

const PARTING_PASSES: u32 = 3;
/// Passes that take back a load that is gone, which would otherwise fling the circles under it.
const UNLOADING_PASSES: u32 = 32;
const NO_PLACE: u32 = 0;

#[derive(Default)]
pub(super) struct ContactSolver {
    /// Each body's place in the lists below. The first place is a wall's, for empty lanes.
    places: Vec<u32>,
    /// The body in each place.
    members: Vec<u32>,
    is_free: Vec<bool>,
    /// For each place: the velocity, the rim's speed and the inverse mass.
    motions: Vec<Row>,
    /// The motions before the last substep.
    earlier: Vec<Row>,
    /// How far each body, and its rim, has come in this step; and the inverse mass.
    shifts: Vec<Row>,
    /// The contacts between circles, and those with the walls.
    entries: [Vec<Entry>; 2],
    packer: Packer,
    batches: Vec<Batch>,
}

impl ContactSolver {
    /// `is_unloaded` says that the contacts remember a load that is gone.
    pub fn solve(
        &mut self,
        contacts: &mut [Contact],
        bodies: &[Body],
        step: &Step,
        is_unloaded: bool,
    ) {
        self.gather_bodies(contacts, bodies);
        if self.motions.len() > 1 {
            in_lanes!(Level::new(), simd => self.solve_in_lanes(simd, contacts, step, is_unloaded));
        }
    }

    /// If the body took the substeps, sets its velocity, and gives its shift and its rim's.
    #[inline]
    pub fn finish(&self, index: u32, body: &mut Body) -> Option<Vec3> {
        let place = Some(self.places[index as usize]).filter(|&it| it != NO_PLACE)? as usize;
        let [x, y, rim_speed, _] = self.motions[place];
        (body.velocity, body.rim_speed) = (Vec2::new(x, y), rim_speed);
        Some(Vec4::from(self.shifts[place]).truncate())
    }

    fn gather_bodies(&mut self, contacts: &[Contact], bodies: &[Body]) {
        let Self { places, members, motions, entries, .. } = self;
        places.clear();
        places.resize(bodies.len(), NO_PLACE);
        members.resize(bodies.len() + 2, 0);
        let mut count = 1;
        for (contact, index) in contacts.iter().zip(0..).filter(|(it, _)| it.is_pressing) {
            // Whether a body is new follows no pattern, so this does not branch on it.
            let pair = two!(k => {
                let place = &mut places[contact.bodies[k] as usize];
                let is_new = *place == NO_PLACE;
                members[count as usize] = contact.bodies[k];
                *place = std::hint::select_unpredictable(is_new, count, *place);
                count += u32::from(is_new);
                *place
            });
            entries[usize::from(contact.is_with_wall())]
                .push(Entry { contact: index, places: pair });
        }
        motions.clear();
        motions.extend(members[..count as usize].iter().map(|&it| {
            let body = &bodies[it as usize];
            [body.velocity.x, body.velocity.y, body.rim_speed, body.inverse_mass]
        }));
    }

    #[inline(always)]
    fn solve_in_lanes<S: Simd>(
        &mut self,
        simd: S,
        contacts: &mut [Contact],
        step: &Step,
        is_unloaded: bool,
    ) {
        let Self { is_free, motions, earlier, shifts, entries, packer, batches, .. } = self;
        let seconds = step.substep_seconds();
        let fall = (step.gravity * seconds).extend(0.0).extend(0.0);
        motions.resize(motions.len().next_multiple_of(4), [0.0; 4]);
        is_free.clear();
        is_free.extend(motions.iter().map(|it| it[3] > 0.0));
        earlier.clone_from(motions);
        shifts.clear();
        for (motion, &is_free) in motions.iter_mut().zip(&*is_free) {
            shifts.push([0.0, 0.0, 0.0, motion[3]]);
            *motion = (Vec4::from(*motion) + if is_free { fall } else { Vec4::ZERO }).into();
        }

        batches.clear();
        // The walls come last, so that nothing is left moving through them.
        let mut first_at_wall = 0;
        for entries in entries {
            first_at_wall = batches.len();
            for members in packer.pack(entries, is_free) {
                batches.push(Batch::start(
                    simd,
                    members,
                    contacts,
                    motions,
                    shifts,
                    step,
                    is_unloaded,
                ));
            }
        }

        let durations =
            Floats::block_splat(f32x4::load_array(simd, [seconds, seconds, seconds, 0.0]));
        for substep in 1..=step.substeps {
            for _ in 0..if is_unloaded && substep == 1 { UNLOADING_PASSES } else { 1 } {
                for batch in batches.iter_mut() {
                    batch.solve_velocities(simd, motions);
                }
            }
            // The next substep starts with this one's impulses and gravity, and so with its change.
            let repeats = if substep < step.substeps { 1.0 } else { 0.0 };
            let repeats = Floats::splat(simd, repeats);
            for ((motion, earlier), shift) in
                in_fours(motions).zip(in_fours(earlier)).zip(in_fours(shifts))
            {
                let now = Floats::load_array_ref(simd, motion);
                now.mul_add(durations, Floats::load_array_ref(simd, shift)).store_array(shift);
                (now - Floats::load_array_ref(simd, earlier))
                    .mul_add(repeats, now)
                    .store_array(motion);
                now.store_array(earlier);
            }
        }
        for _ in 0..PARTING_PASSES {
            let mut has_parted = false;
            for (index, batch) in batches.iter_mut().enumerate() {
                // Circles rest on walls with no overlap to spare, so those always shift a little.
                has_parted |= batch.part(simd, shifts) && index < first_at_wall;
            }
            if !has_parted {
                break;
            }
        }
        for batch in batches.iter() {
            batch.finish(simd, contacts, step);
        }
    }
}

#[inline(always)]
fn in_fours(rows: &mut [Row]) -> impl Iterator<Item = &mut [f32; LANES]> {
    rows.as_flattened_mut().as_chunks_mut().0.iter_mut()
}
