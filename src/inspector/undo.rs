//! Applies strokes, and takes them back.

use bevy::prelude::*;

use super::{
    ClothInspector,
    history::{Change, Edit, History, Request},
    paint::changes_for,
};
use crate::{Cloth, PinRegion, Pins};

const MOST_UNDOS: usize = 100;

impl Edit {
    /// `None` if the edit's cloth is gone.
    fn apply(mut self, world: &mut World) -> Option<Self> {
        fn swap<C: Component>(held: &mut Option<C>, cloth: &mut EntityWorldMut) {
            if let Some(new) = std::mem::replace(held, cloth.take()) {
                cloth.insert(new);
            }
        }
        world.get_entity(self.cloth).ok()?;
        for (entity, change) in &mut self.changes {
            let Ok(entity) = &mut world.get_entity_mut(*entity) else { continue };
            match change {
                Change::Pins(it) => swap(it, entity),
                Change::Mask(it) => swap(it, entity),
                Change::ColorsArePaint(it) => swap(it, entity),
                Change::Paint(it) => swap(it, entity),
                Change::Brushed(it) => swap(it, entity),
            }
        }
        Some(self)
    }

    /// A group that gains its first pin takes hold wherever the cloth lies, which would not be as before.
    /// So the cloth then starts again.
    fn replay(self, world: &mut World) -> Option<Self> {
        let edit = self.apply(world)?;
        let has_idle_group = |pins: Option<&Pins>| {
            pins.is_none_or(|it| {
                it.groups().any(|it| it.0.iter().all(|it| *it == PinRegion::AutoChoices))
            })
        };
        let is_idle_now = has_idle_group(world.get(edit.cloth));
        let is_unsettling = |it: &Change| matches!(it, Change::Pins(old) if is_idle_now || has_idle_group(old.as_ref()));
        if edit.changes.iter().any(|it| is_unsettling(&it.1)) {
            world.get_mut::<Cloth>(edit.cloth)?.set_changed();
        }
        Some(edit)
    }
}

pub(super) fn serve_requests(world: &mut World) {
    let mut history = std::mem::take(&mut world.resource_mut::<ClothInspector>().history);
    let History { requests, undos, redos } = &mut history;
    for edits in [&mut *undos, redos] {
        edits.retain(|it| world.get::<Cloth>(it.cloth).is_some());
    }
    for request in requests.drain(..) {
        match request {
            Request::Undo => redos.extend(undos.pop().and_then(|it| it.replay(world))),
            Request::Redo => undos.extend(redos.pop().and_then(|it| it.replay(world))),
            Request::Paint(stroke) => {
                let cloth = stroke.cloth;
                if let Some(changes) = changes_for(stroke, world).filter(|it| !it.is_empty()) {
                    undos.extend(Edit { cloth, changes }.apply(world));
                    undos.drain(..undos.len().saturating_sub(MOST_UNDOS));
                    redos.clear();
                }
            }
        }
    }
    world.resource_mut::<ClothInspector>().history = history;
}
