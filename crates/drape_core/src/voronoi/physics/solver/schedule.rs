//! Runs each pass on the seam and on all strips. Strips share no free circle, so they run side by side. The seam
//! runs alone, on rows that it borrows from them.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{
    batch::Substeps,
    impacts::{bounce, part_elastic_circles},
    part::{Part, Pass},
    rows::{NO_PLACE, Rows},
};
use crate::voronoi::{
    physics::{
        contacts::{ContactList, Contacts, Zone},
        state::{Circles, LandingSite, Step},
    },
    primitives::rows::Row,
};

const PARTING_PASSES: u32 = 3;
/// Passes that take back a load that is gone, which would otherwise fling the circles under it.
const UNLOADING_PASSES: u32 = 32;
/// A contact gives way by about its load times the square of a substep. There are enough substeps to keep that within
/// this share of a radius at the heaviest contact,
const MOST_GIVE: f32 = 0.02;
/// but no more than this many times the least.
const MOST_SUBSTEP_FACTOR: u32 = 8;
/// Among more circles than this, the heaviest contact is an outlier that all would pay for. Unless circles are
/// landing, it may give way by this much.
const MANY_PRESSED: usize = 1024;
const OUTLIER_GIVE: f32 = 0.06;

#[derive(Default)]
pub struct Solver {
    strips: Vec<Part>,
    seam: Part,
    /// Each circle's place in its strip, and in the seam.
    places: Vec<AtomicU32>,
    seam_places: Vec<AtomicU32>,
    /// For each circle of the seam: its place there, its strip, and its place in that.
    loans: Vec<[usize; 3]>,
}

/// What the solver made of a circle.
pub struct Outcome {
    pub motion: Row,
    /// Of the centre, and of the rim.
    pub shift: Row,
    pub is_pressed: bool,
}

impl Solver {
    /// Renews the contacts that were dealt, and solves them. Then each awake circle's outcome must be taken.
    pub fn solve(&mut self, contacts: &mut Contacts, circles: &Circles, step: &Step) {
        let Contacts { lists, zones, .. } = contacts;
        let Some((seam, lists)) = lists.split_last_mut() else { return };
        self.bounce(seam, lists, zones, circles, step);

        let is_unloaded =
            circles.has_lost_weight || lists.iter().chain([&*seam]).any(|it| it.has_lost_load);
        let pressed = self.strips.iter().map(|it| it.rows.pressed).sum();
        let count = self.substep_count(pressed, circles, step);
        let substeps = Substeps { seconds: step.seconds / count as f32, is_unloaded, pressed };
        // Gives whether any two circles were parted.
        let mut run = |pass: Pass| {
            let seam_pass = if let Pass::Substep { .. } = pass { Pass::Velocities } else { pass };
            let mut run_seam = |this: &mut Self| {
                this.with_seam(|it| it.run(seam_pass, &mut seam.current, circles, step, substeps));
            };
            // The seam goes first, so that fixed bodies have the last word. But it starts from the strips' gravity.
            let is_start = matches!(pass, Pass::Start);
            if !is_start {
                run_seam(self);
            }
            step.jobs.each(self.strips.iter_mut().zip(&mut *lists), |(part, list)| {
                if is_start {
                    part.fall(step.gravity, substeps);
                }
                part.run(pass, &mut list.current, circles, step, substeps);
                if let Pass::Finish = pass {
                    part.conclude(&list.current, circles, step);
                }
            });
            if is_start {
                run_seam(self);
            }
            self.strips.iter().chain([&self.seam]).any(|it| it.has_parted)
        };
        if pressed > 0 {
            run(Pass::Start);
            (1..if is_unloaded { UNLOADING_PASSES } else { 1 })
                .for_each(|_| _ = run(Pass::Velocities));
            (1..=count).for_each(|it| _ = run(Pass::Substep { is_last: it == count }));
            (0..PARTING_PASSES).all(|_| run(Pass::Parting));
        }
        run(Pass::Finish);
    }

    /// Renews every list, gathers its rows, and bounces its circles.
    fn bounce(
        &mut self,
        seam: &mut ContactList,
        lists: &mut [ContactList],
        zones: &[Zone],
        circles: &Circles,
        step: &Step,
    ) {
        self.places.resize_with(zones.len(), AtomicU32::default);
        self.seam_places.resize_with(zones.len(), AtomicU32::default);
        self.strips.resize_with(lists.len(), Part::default);
        self.strips.iter_mut().for_each(|it| it.guests.clear());
        seam.renew(circles, step);
        self.seam.rows.gather(&seam.current, &[], &self.seam_places, circles, step);
        for contact in &seam.current {
            for slot in contact.bodies {
                if let Some(strip) = zones[slot as usize].strip() {
                    self.strips[strip].guests.push((slot, contact.is_pressing));
                }
            }
        }

        let bounce_within = |part: &mut Part, list: &mut ContactList| {
            bounce(list, &mut part.rows, step);
            part_elastic_circles(&list.current, &mut part.rows, circles, step);
            part.sort_out(&list.current, circles, step);
        };
        step.jobs.each(self.strips.iter_mut().zip(lists), |(part, list)| {
            list.renew(circles, step);
            part.rows.gather(&list.current, &part.guests, &self.places, circles, step);
            bounce_within(part, list);
        });

        self.loans.clear();
        for (place, &slot) in self.seam.rows.slots.iter().enumerate() {
            self.seam_places[slot as usize].store(NO_PLACE, Relaxed);
            let home = self.places[slot as usize].load(Relaxed) as usize;
            self.loans.extend(zones[slot as usize].strip().map(|strip| [place, strip, home]));
        }
        self.with_seam(|part| bounce_within(part, seam));
    }

    fn substep_count(&self, pressed: usize, circles: &Circles, step: &Step) -> u32 {
        let load =
            self.strips.iter().map(|it| it.heaviest_load).fold(self.seam.heaviest_load, f32::max);
        let give = if pressed > MANY_PRESSED && !circles.landings.are_on() {
            OUTLIER_GIVE
        } else {
            MOST_GIVE
        };
        let needed = (step.seconds * (load / give).sqrt()) as u32;
        needed.clamp(step.least_substeps, MOST_SUBSTEP_FACTOR * step.least_substeps)
    }

    fn with_seam(&mut self, work: impl FnOnce(&mut Part)) {
        let copy = |from: &Rows, at: usize, to: &mut Rows, place: usize| {
            (to.motions[place], to.shifts[place]) = (from.motions[at], from.shifts[at]);
        };
        for &[place, strip, home] in &self.loans {
            copy(&self.strips[strip].rows, home, &mut self.seam.rows, place);
        }
        work(&mut self.seam);
        for &[place, strip, home] in &self.loans {
            copy(&self.seam.rows, place, &mut self.strips[strip].rows, home);
        }
    }

    pub fn landings(&self) -> LandingSite {
        self.strips.iter().map(|it| it.landings).fold(self.seam.landings, LandingSite::union)
    }

    /// `None` for a circle without contacts.
    #[inline]
    pub fn take_outcome(&self, slot: usize, zone: Zone) -> Option<Outcome> {
        let place = Some(self.places[slot].load(Relaxed)).filter(|&it| it != NO_PLACE)? as usize;
        self.places[slot].store(NO_PLACE, Relaxed);
        let rows = &self.strips[zone.strip()?].rows;
        Some(Outcome {
            motion: rows.motions[place],
            shift: rows.shifts[place],
            is_pressed: place < rows.pressed,
        })
    }
}
