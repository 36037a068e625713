//! The edits that can be undone and redone, and the requests that wait for `undo.rs`.

use bevy::prelude::*;

use super::stroke::Stroke;
use crate::{PinMask, Pins, cloth::components::ColorsArePaint};

pub(super) enum Request {
    Paint(Stroke),
    Undo,
    Redo,
}

/// What one of a cloth's components is to become.
pub(super) enum Change {
    Pins(Option<Pins>),
    Mask(Option<PinMask>),
    ColorsArePaint(Option<ColorsArePaint>),
    /// `ClothGuide::max_distance`. The guide's other fields are the panel's.
    MaxDistance(Option<f32>),
}

/// The changes of one stroke. Applying an edit turns it into its own opposite.
pub(super) struct Edit {
    pub cloth: Entity,
    pub changes: Vec<Change>,
}

#[derive(Default)]
pub(super) struct History {
    pub requests: Vec<Request>,
    pub undos: Vec<Edit>,
    pub redos: Vec<Edit>,
}
