//! The edits that can be undone and redone, and the requests that wait for `undo.rs`.

use bevy::prelude::*;

use super::stroke::Stroke;
use crate::{ClothPaint, PinMask, Pins, cloth::components::ColorsArePaint};

pub(super) enum Request {
    Paint(Stroke),
    Undo,
    Redo,
}

/// What one of the components of a cloth or a part is to become.
pub(super) enum Change {
    Pins(Option<Pins>),
    Mask(Option<PinMask>),
    ColorsArePaint(Option<ColorsArePaint>),
    Paint(Option<ClothPaint>),
    Brushed(Option<Brushed>),
}

/// What strokes have changed of a cloth, and so what its paint file is to hold.
#[derive(Component, Clone, Default)]
#[cfg_attr(not(feature = "gltf"), allow(dead_code))]
pub(super) struct Brushed {
    pub pins: bool,
    /// For each `PaintLayer`.
    pub layers: [bool; 3],
}

/// The changes of one stroke. Applying an edit turns it into its own opposite.
pub(super) struct Edit {
    pub cloth: Entity,
    pub changes: Vec<(Entity, Change)>,
}

#[derive(Default)]
pub(super) struct History {
    pub requests: Vec<Request>,
    pub undos: Vec<Edit>,
    pub redos: Vec<Edit>,
}
