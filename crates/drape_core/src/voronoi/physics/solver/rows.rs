//! One list's own copy of the bodies that its contacts touch. A body's index here is its *place*.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::voronoi::{
    physics::{
        contacts::Contact,
        state::{Circles, Step},
    },
    primitives::rows::Row,
};

/// The first place holds no body. It serves empty lanes.
pub(super) const NO_PLACE: u32 = 0;

#[derive(Default)]
pub(super) struct Rows {
    /// For each place: the velocity, the rim's speed and the inverse mass.
    pub motions: Vec<Row>,
    /// How far each body, and its rim, has come in this step; and the inverse mass.
    pub shifts: Vec<Row>,
    /// The slot in each place. A fixed body has a place for each of its contacts, since a segment's parts move apart.
    pub slots: Vec<u32>,
    /// The places of each contact's bodies.
    pub pairs: Vec<[u32; 2]>,
    /// The places below this, a multiple of four, take the substeps.
    pub pressed: usize,
}

impl Rows {
    /// Copies the bodies of `contacts`, and the `guests`, which are circles in other lists' contacts, each with whether
    /// it presses there. `places` has each slot's place. Only this list's thread touches its circles' entries.
    pub fn gather(
        &mut self,
        contacts: &[Contact],
        guests: &[(u32, bool)],
        places: &[AtomicU32],
        circles: &Circles,
        step: &Step,
    ) {
        self.motions.clear();
        self.slots.clear();
        self.pairs.resize(contacts.len(), [NO_PLACE; 2]);
        self.push(0, [0.0; 4]);
        for is_pressing in [true, false] {
            for (index, contact) in contacts.iter().enumerate() {
                if contact.is_pressing != is_pressing {
                    continue;
                }
                self.pairs[index] = contact.bodies.map(|slot| {
                    if circles.bodies[slot as usize].is_awake() {
                        return self.place_of(slot, places, circles);
                    }
                    let center = circles.discs[contact.bodies[1] as usize].center;
                    self.push(slot, circles.motion_near(slot, center, step.rate))
                });
            }
            for &(slot, _) in guests.iter().filter(|it| it.1 == is_pressing) {
                self.place_of(slot, places, circles);
            }
            if is_pressing {
                self.pressed =
                    if self.slots.len() > 1 { self.slots.len().next_multiple_of(4) } else { 0 };
                (self.slots.len()..self.pressed).for_each(|_| _ = self.push(0, [0.0; 4]));
            }
        }
        self.shifts.clear();
        self.shifts.extend(self.motions.iter().map(|it| [0.0, 0.0, 0.0, it[3]]));
    }

    #[inline]
    fn place_of(&mut self, slot: u32, places: &[AtomicU32], circles: &Circles) -> u32 {
        let place = &places[slot as usize];
        if place.load(Relaxed) == NO_PLACE {
            place.store(self.push(slot, circles.bodies[slot as usize].motion()), Relaxed);
        }
        place.load(Relaxed)
    }

    #[inline]
    fn push(&mut self, slot: u32, motion: Row) -> u32 {
        self.motions.push(motion);
        self.slots.push(slot);
        self.slots.len() as u32 - 1
    }
}
