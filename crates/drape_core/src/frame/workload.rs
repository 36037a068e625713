//! Bounds the work that a GPU is given at once. A driver resets a GPU that stays busy with one
//! submission for long: after 2 s on Windows.
//!
//! Work counts in particles that take a substep. One in a heap moves about 1,000 bytes, which takes 50 ns at the
//! 20 GB/s of a weak integrated GPU.

use std::ops::Range;

use super::solver_frame::SolverFrame;
use crate::abi::{ClothParams, StepInputs};

/// The work of one submission: about 0.2 s on such a GPU.
const MOST_WORK: u64 = 4_000_000;
/// What a substep's dispatches cost, however few particles they have.
const DISPATCH_WORK: u32 = 1000;
/// `SelfCollision::Surface` has about so many times the dispatches, and its particles search in each.
const SURFACE_FACTOR: u64 = 8;

/// The work of one substep of a cloth with so many particles in motion.
pub fn substep_work(cloth: &ClothParams, particles: u32) -> u64 {
    u64::from(particles) * if cloth.has_surface() { SURFACE_FACTOR } else { 1 }
}

/// Some substeps of one of a frame's steps.
pub struct StepPart {
    /// An index into [`SolverFrame::steps`].
    pub step: usize,
    pub substeps: Range<u32>,
}

impl SolverFrame {
    fn substep_work(&self, step: &StepInputs) -> u64 {
        let (mut particles, mut dispatches) = (0, u64::from(DISPATCH_WORK));
        for params in self.cloths_of(step).map(|it| &it.params) {
            particles += substep_work(params, params.particle_count);
            dispatches = dispatches.max(substep_work(params, DISPATCH_WORK));
        }
        particles + dispatches
    }

    /// The frame's steps in order, divided among submissions. There is at least one, which may be empty.
    pub fn submissions(&self) -> Vec<Vec<StepPart>> {
        let (mut full, mut open, mut room) = (Vec::new(), Vec::new(), MOST_WORK);
        for (index, step) in self.steps.iter().enumerate() {
            let (work, mut next) = (self.substep_work(step), 0);
            while next < step.substeps {
                if room < work && !open.is_empty() {
                    full.push(std::mem::take(&mut open));
                    room = MOST_WORK;
                }
                let count = (room / work).clamp(1, (step.substeps - next).into());
                open.push(StepPart { step: index, substeps: next..next + count as u32 });
                (next, room) = (next + count as u32, room.saturating_sub(count * work));
            }
        }
        full.push(open);
        full
    }
}
