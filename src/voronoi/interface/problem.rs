//! What can be wrong with a circle, in words that name the remedy.

use std::{
    mem::{Discriminant, discriminant},
    ops::RangeInclusive,
};

use bevy::{ecs::system::SystemParam, platform::collections::HashSet, prelude::*};
use drape_core::voronoi::LARGEST;

/// Written, and logged, once when a problem starts. A circle at fault stays out of the simulation
/// until it is mended, and settings at fault leave the last good ones in force.
#[derive(Message, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CircleError {
    /// The circle or segment at fault, or `None` for `CircleSettings`.
    pub entity: Option<Entity>,
    /// The cause. Its text also names the remedy.
    pub problem: CircleProblem,
}

/// The cause of a [`CircleError`].
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CircleProblem {
    /// A number is outside its range.
    #[error("`{field}` is {value}; set it to {expected}")]
    InvalidValue {
        /// The type and field.
        field: &'static str,
        /// What it is.
        value: f32,
        /// What it may be.
        expected: &'static str,
    },
    /// The walls enclose nothing.
    #[error("`CircleSettings::walls` is {0:?}; make `min` less than `max` on both axes")]
    EmptyWalls(Rect),
    /// The circle's ancestors leave no way to move it.
    #[error("its parent's global transform cannot be inverted; make it finite, with no zero scale")]
    FlatParent,
    /// It would be moved twice: by the simulation, and with its ancestor.
    #[error(
        "it descends from a circle that is not fixed; remove its `ChildOf`, or its `CircleBody`"
    )]
    InsideCircle,
    /// An entity is one body. It is simulated as the circle.
    #[error("it has both a `CircleBody` and a `FixedSegment`; move one to another entity")]
    TwoShapes,
}

/// A problem apart from its figures, so that dragging a slider through bad values is one problem.
type ProblemKey = (Option<Entity>, Discriminant<CircleProblem>, &'static str);

/// Logs and announces each problem once, however many steps it lasts.
#[derive(SystemParam)]
pub(crate) struct Reporter<'w, 's> {
    last_step: Local<'s, HashSet<ProblemKey>>,
    this_step: Local<'s, HashSet<ProblemKey>>,
    errors: MessageWriter<'w, CircleError>,
    names: Query<'w, 's, &'static Name>,
}

impl Reporter<'_, '_> {
    pub fn start_step(&mut self) {
        *self.last_step = std::mem::take(&mut self.this_step);
    }

    /// Call this in every step that the problem holds.
    #[cold]
    pub fn report(&mut self, entity: Option<Entity>, problem: CircleProblem) {
        let field =
            if let CircleProblem::InvalidValue { field, .. } = problem { field } else { "" };
        let key = (entity, discriminant(&problem), field);
        self.this_step.insert(key);
        if !self.last_step.contains(&key) {
            error!("{}{problem}", crate::util::naming::subject(entity, &self.names));
            self.errors.write(CircleError { entity, problem });
        }
    }
}

#[inline]
pub(crate) fn check_range(
    field: &'static str,
    value: f32,
    range: RangeInclusive<f32>,
    expected: &'static str,
) -> Result<(), CircleProblem> {
    if range.contains(&value) {
        Ok(())
    } else {
        Err(CircleProblem::InvalidValue { field, value, expected })
    }
}

#[inline]
pub(crate) fn check_positive(field: &'static str, value: f32) -> Result<(), CircleProblem> {
    check_range(field, value, f32::MIN_POSITIVE..=LARGEST, "a number above zero, up to 1e15")
}

#[inline]
pub(crate) fn check_bounded(field: &'static str, vector: Vec2) -> Result<(), CircleProblem> {
    let check = |it: f32| check_range(field, it, -LARGEST..=LARGEST, "finite numbers within ±1e15");
    check(vector.x).and_then(|()| check(vector.y))
}
