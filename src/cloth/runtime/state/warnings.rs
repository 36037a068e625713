//! Problems that do not stop a cloth.

use bevy::prelude::*;

use crate::cloth::components::ClothProblem;

/// Each problem is reported for as long as it is here.
#[derive(Component, Default)]
pub(crate) struct Warnings {
    pub problems: Vec<ClothProblem>,
    /// In s of the simulation: when the cloth last blew up.
    pub blown_up_at: f64,
}

impl Warnings {
    /// Adds `problem`, unless one of its kind is here.
    pub fn add(&mut self, problem: ClothProblem) {
        let kind = std::mem::discriminant(&problem);
        if self.problems.iter().all(|it| std::mem::discriminant(it) != kind) {
            self.problems.push(problem);
        }
    }

    pub fn forget_blow_up(&mut self) {
        self.problems.retain(|it| *it != ClothProblem::BlownUp);
    }
}
