//! Applies strokes, and takes them back.

use bevy::prelude::*;

use super::{ClothInspector, brush::Stroke, paint::changes_for};
use crate::{ClothGuide, PinMask, Pins, cloth::authoring::ColorsArePaint};

const MOST_UNDOS: usize = 100;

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
    Guide(Option<ClothGuide>),
}

/// Applying it turns it into its own opposite.
pub(super) struct Edit {
    cloth: Entity,
    changes: Vec<Change>,
}

#[derive(Default)]
pub(super) struct History {
    pub requests: Vec<Request>,
    pub undos: Vec<Edit>,
    pub redos: Vec<Edit>,
}

impl Edit {
    /// `None` if its cloth is gone.
    fn apply(mut self, world: &mut World) -> Option<Self> {
        fn swap<C: Component>(held: &mut Option<C>, cloth: &mut EntityWorldMut) {
            if let Some(new) = std::mem::replace(held, cloth.take()) {
                cloth.insert(new);
            }
        }
        let mut cloth = world.get_entity_mut(self.cloth).ok()?;
        for change in &mut self.changes {
            match change {
                Change::Pins(it) => swap(it, &mut cloth),
                Change::Mask(it) => swap(it, &mut cloth),
                Change::ColorsArePaint(it) => swap(it, &mut cloth),
                Change::Guide(it) => swap(it, &mut cloth),
            }
        }
        Some(self)
    }
}

pub(super) fn serve_requests(world: &mut World) {
    if world.resource::<ClothInspector>().history.requests.is_empty() {
        return;
    }
    let mut history = std::mem::take(&mut world.resource_mut::<ClothInspector>().history);
    let History { requests, undos, redos } = &mut history;
    let replay = |from: &mut Vec<Edit>, world: &mut World| {
        std::iter::from_fn(|| from.pop()).find_map(|it| it.apply(world))
    };
    for request in requests.drain(..) {
        match request {
            Request::Undo => redos.extend(replay(undos, world)),
            Request::Redo => undos.extend(replay(redos, world)),
            Request::Paint(stroke) => {
                if let Some(changes) = changes_for(&stroke, world).filter(|it| !it.is_empty()) {
                    undos.extend(Edit { cloth: stroke.cloth, changes }.apply(world));
                    undos.drain(..undos.len().saturating_sub(MOST_UNDOS));
                    redos.clear();
                }
            }
        }
    }
    world.resource_mut::<ClothInspector>().history = history;
}
