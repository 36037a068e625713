//! What moves a cloth as a whole between its steps: teleports, and changes of its space.

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Jump {
    /// These are the fields of `Teleport`.
    pub motion: DAffine3,
    pub piece_motion: DAffine3,
    pub boost: DVec3,
}

#[derive(Component, Default)]
pub(crate) struct Jumps {
    /// What the solver has yet to take, and a point near the cloth before that.
    pub pending: Option<Box<(Jump, DVec3)>>,
    /// All jumps since the cloth was built.
    pub total: Jump,
}

impl Jump {
    /// A motion of all pieces, which gives them no speed.
    pub fn of_all(motion: DAffine3) -> Self {
        Self { motion, piece_motion: motion, boost: DVec3::ZERO }
    }

    pub fn followed_by(self, next: Self) -> Self {
        Self {
            motion: next.motion * self.motion,
            piece_motion: next.piece_motion * self.piece_motion,
            boost: next.motion.matrix3 * self.boost + next.boost,
        }
    }

    pub fn inverse(self) -> Self {
        let motion = self.motion.inverse();
        Self {
            motion,
            piece_motion: self.piece_motion.inverse(),
            boost: -(motion.matrix3 * self.boost),
        }
    }
}

impl Jumps {
    /// `pivot` is a point near the cloth before the `jump`.
    pub fn add(&mut self, jump: Jump, pivot: DVec3) {
        let (earlier, pivot) = self.pending.take().map_or((default(), pivot), |it| *it);
        (self.pending, self.total) =
            (Some(Box::new((earlier.followed_by(jump), pivot))), self.total.followed_by(jump));
    }
}
