//! External forces and impulses on a cloth.

use bevy::prelude::*;

use super::ClothPoint;

/// Pushes a cloth. Every [`Cloth`](super::Cloth) has one.
///
/// A force lasts for one step, so apply it in `FixedUpdate`. An impulse waits for the cloth's next step.
/// Both are in the world's axes.
#[derive(Component, Debug, Clone, Default)]
pub struct ClothForces(pub(crate) Vec<ExternalForce>);

/// A force or an impulse that waits for its step.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ExternalForce {
    /// `None` for the whole cloth.
    pub point: Option<ClothPoint>,
    /// In N if it is a force, and otherwise in N·s.
    pub amount: Vec3,
    pub is_force: bool,
    /// The number of steps before the one that it acts in, once a tick has taken it.
    pub step: Option<u64>,
}

impl ClothForces {
    /// Spreads a force in N over the whole cloth, by mass.
    pub fn apply_force(&mut self, force: Vec3) {
        self.0.push(ExternalForce { point: None, amount: force, is_force: true, step: None });
    }

    /// Applies a force in N to one point.
    pub fn apply_force_at(&mut self, point: ClothPoint, force: Vec3) {
        self.0.push(ExternalForce {
            point: Some(point),
            amount: force,
            is_force: true,
            step: None,
        });
    }

    /// Spreads an impulse in N·s over the whole cloth, by mass, as a throw does.
    pub fn apply_impulse(&mut self, impulse: Vec3) {
        self.0.push(ExternalForce { point: None, amount: impulse, is_force: false, step: None });
    }

    /// Applies an impulse in N·s to one point.
    pub fn apply_impulse_at(&mut self, point: ClothPoint, impulse: Vec3) {
        self.0.push(ExternalForce {
            point: Some(point),
            amount: impulse,
            is_force: false,
            step: None,
        });
    }
}
