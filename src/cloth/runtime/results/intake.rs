//! What either backend's results mean for a cloth: its measurement, its warnings and its `ClothReadback`.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    math::DAffine3,
    prelude::*,
};
use drape_core::abi::{
    SHORTFALL_CROWDED, SHORTFALL_FAST, SHORTFALL_HELD, SHORTFALL_INTERSECTING, WORK_LIMIT,
    WORLD_SPACE,
};

use crate::cloth::{
    components::{ClothProblem, ClothReadback},
    runtime::state::{
        FrameEntry, Measurement, Progress, SolverCloth, StartCause, StateReadbacks, Warnings,
        publish_readback,
    },
    solver::{Backend, Deliveries, StateReadback},
};

/// In s. A cloth that blows up again within this time is not reported anew.
const RECOVERY_SECONDS: f64 = 5.0;

pub(super) fn collect_deliveries(mut backend: ResMut<Backend>, mut deliveries: ResMut<Deliveries>) {
    deliveries.bodies.clear();
    deliveries.touches.clear();
    if let Some(solver) = &mut backend.solver {
        solver.receive(&mut deliveries);
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Recipient {
    cloth: &'static SolverCloth,
    measurement: &'static mut Measurement,
    progress: &'static mut Progress,
    warnings: &'static mut Warnings,
    readbacks: &'static mut StateReadbacks,
    public: Option<&'static mut ClothReadback>,
}

pub(super) fn take_in_readbacks(
    mut cloths: Query<Recipient, Allow<Disabled>>,
    mut deliveries: ResMut<Deliveries>,
) {
    for readback in deliveries.cloths.drain(..) {
        if let Ok(recipient) = cloths.get_mut(readback.cloth.entity) {
            recipient.take_in(readback);
        }
    }
}

impl RecipientItem<'_, '_> {
    /// A cloth that has blown up keeps its last measurement until it starts again.
    fn take_in(mut self, readback: StateReadback) {
        let StateReadback { cloth, stamp, state, .. } = readback;
        let is_of_this_start = (cloth.id, cloth.serial) == (self.cloth.id, self.cloth.start.serial);
        if !is_of_this_start || self.measurement.stamp.step > stamp.step {
            return;
        }
        if state.summary.has_blown_up() {
            self.progress.pending_start.get_or_insert(StartCause::Lost);
            self.warnings.blown_up_at = stamp.seconds;
            return self.warnings.add(ClothProblem::BlownUp);
        }
        if stamp.seconds > self.warnings.blown_up_at + RECOVERY_SECONDS {
            self.warnings.forget_blow_up();
        }
        self.measurement.update(state, stamp);
        if state.summary.shortfalls != 0 {
            problems_of(state.summary.shortfalls).for_each(|it| self.warnings.add(it));
        }

        let has_particles = self.cloth.is_shown_by(&readback);
        if let Some(public) = &mut self.public {
            if self.progress.rests_as_in(public) && readback.drift == default() {
                // The readback of a sleeping cloth still holds, and its new date is no change.
                public.bypass_change_detection().step = Some(stamp.step);
            } else if has_particles {
                publish_readback(&readback, &self.cloth.packed, public);
            }
        }
        if has_particles {
            self.readbacks.latest = Some(readback);
        }
    }
}

/// A readback is late by steps, in which a vehicle goes metres.
pub(super) fn carry_readbacks(mut cloths: Query<(&FrameEntry, &mut ClothReadback)>) {
    for (entry, mut public) in &mut cloths {
        let (space, offset) = public.space;
        let carriage = (space != WORLD_SPACE && space == entry.space.id)
            .then(|| entry.space.drawn * DAffine3::from_translation(-offset));
        if public.carriage != carriage {
            public.carriage = carriage;
        }
    }
}

/// The ways in which self-collision fell short, from `Summary::shortfalls`.
fn problems_of(shortfalls: u32) -> impl Iterator<Item = ClothProblem> {
    let problems = [
        (SHORTFALL_CROWDED, ClothProblem::ContactsCut { limit: WORK_LIMIT }),
        (SHORTFALL_FAST, ClothProblem::TooFast),
        (SHORTFALL_INTERSECTING, ClothProblem::Intersecting),
        (SHORTFALL_HELD, ClothProblem::HeldStill),
    ];
    problems.into_iter().filter(move |(bit, _)| shortfalls & bit != 0).map(|(_, problem)| problem)
}
