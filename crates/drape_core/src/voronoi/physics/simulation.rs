//! The stages of a step, in order.

use super::{
    ccd::{Scene, SlowBound, Sweeps},
    contacts::{Contact, Contacts, Cuts},
    crowds::{Census, Crowds},
    flight::Flight,
    pairs::{Sensors, Survey},
    sleep::Patches,
    solver::Solver,
    state::{Circles, Fixtures, Settings, Step},
};
use crate::voronoi::broad_phase::BroadPhase;

#[derive(Default)]
pub struct Physics {
    pub circles: Circles,
    /// Those of the last step.
    settings: Settings,
    /// Whether the last step moved nothing. Then the next has nothing to do either, unless the game changes something.
    is_still: bool,
    fixtures: Fixtures,
    survey: Survey,
    census: Census,
    crowds: Crowds,
    cuts: Cuts,
    contacts: Contacts,
    sensors: Sensors,
    solver: Solver,
    flight: Flight,
    sweeps: Sweeps,
    patches: Patches,
}

impl Physics {
    /// Says whether any circle may have changed.
    pub fn step(&mut self, step: &Step, broad_phase: &mut BroadPhase) -> bool {
        self.contacts.forget_changes();
        self.sensors.forget_changes();
        let has_new_settings =
            std::mem::replace(&mut self.settings, step.settings) != step.settings;
        if self.is_still && !has_new_settings && self.circles.changed.is_empty() {
            return false;
        }
        let Self { circles, contacts, patches, .. } = self;
        if has_new_settings {
            patches.wake_all(circles, contacts);
        }
        patches.wake_changed(circles, contacts);
        if step.settings.sleeps && self.flight.has_rested() {
            patches.settle(circles, contacts, step);
        }
        self.find_pairs(step, broad_phase);
        self.solver.solve(&mut self.contacts, &self.circles, step);
        self.circles.landings.update(self.solver.landings());
        self.move_circles(step, broad_phase);
        self.sensors.renew();
        self.is_still = !self.flight.has_awake() && self.circles.changed.is_empty();
        self.circles.changed.clear();
        self.circles.has_lost_weight = false;
        true
    }

    /// Finds what touches, wakes it, and deals it to the strips.
    fn find_pairs(&mut self, step: &Step, broad_phase: &mut BroadPhase) {
        let Self { circles, fixtures, survey, census, cuts, contacts, patches, .. } = self;
        fixtures.update(circles, step.jobs);
        cuts.update(circles, circles.discs.len() - patches.asleep);
        survey.run(circles, fixtures, cuts, &mut contacts.zones, step);
        census.find_crowded(circles, broad_phase, step);
        let asleep = patches.asleep;
        census.crowded.iter().for_each(|&it| patches.wake(it, circles, contacts));
        self.crowds.admit_crowded(&census.crowded, circles, fixtures, step);
        census.list_capped_pairs(circles, step);
        let overlaps = census.pairs(broad_phase);
        patches.wake_touched(survey.pairs().chain([overlaps]), circles, contacts);
        if patches.asleep < asleep {
            cuts.update(circles, circles.discs.len() - patches.asleep);
            survey.run(circles, fixtures, cuts, &mut contacts.zones, step);
        }
        self.sensors.found.extend(survey.sensed());
        contacts.deal(cuts.strips(), survey.pairs().chain([overlaps]), step.jobs);
    }

    fn move_circles(&mut self, step: &Step, broad_phase: &BroadPhase) {
        let Self { circles, fixtures, contacts, flight, sweeps, .. } = self;
        let slow = SlowBound { median_radius: circles.median_radius() };
        flight.launch(circles, &self.solver, &contacts.zones, slow, step);
        sweeps.run(
            flight.swept(circles, fixtures, step),
            Scene { circles, fixtures, broad_phase, slow, step },
        );
        sweeps
            .finish(circles, step)
            .into_iter()
            .for_each(|it| self.patches.wake(it, circles, contacts));
        contacts.add_impacts(&mut sweeps.impacts);
        self.sensors.found.append(&mut sweeps.sensed);
        flight.land(circles, step);
        circles.set_down();
        self.crowds.admit_jammed(contacts.jammed(), circles, fixtures, step);
        self.crowds.drift(circles, step);
    }

    /// Moves each body to the slot that `moves` gives it, or drops it. The order stays, and no contact is with a closed
    /// slot.
    pub fn renumber(&mut self, moves: &[Option<u32>]) {
        self.patches.wake_all(&mut self.circles, &mut self.contacts);
        self.is_still = false;
        self.circles.renumber(moves);
        self.crowds.renumber(moves);
        for contact in self.contacts.all_mut().chain(&mut self.sensors.current) {
            contact.bodies = contact.bodies.map(|it| moves[it as usize].unwrap_or(0));
        }
    }

    /// The contacts that touch.
    pub fn contacts(&self) -> impl Iterator<Item = &Contact> {
        let all = self.contacts.all().chain(self.patches.contacts()).chain(&self.sensors.current);
        all.filter(|it| it.is_touching)
    }

    /// The contacts that began in the last step.
    pub fn started(&self) -> impl Iterator<Item = &Contact> {
        self.contacts.started().chain(self.sensors.current.iter().filter(|it| !it.was_touching))
    }

    /// The bodies of the contacts that ended in the last step, each with whether one was a sensor.
    pub fn ended(&self) -> impl Iterator<Item = ([u32; 2], bool)> {
        let sensed = self.sensors.ended.iter().map(|&it| (it, true));
        self.contacts.ended().map(|it| (it, false)).chain(sensed)
    }
}
