//! Gives up the GPU once it has rejected a kernel. Under `Auto`, cloth that has moved takes its state
//! along to the CPU, tears and all.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{Backend, ClothClock, backend::NoGpu, instance::Instance, life::Life};
use crate::cloth::{
    components::ClothBackend, present::Sighting, snapshot::RestoreClothSnapshot, wind::Weather,
};

/// In frames. Particles come back in two or three, and a cloth whose do not starts again.
const PATIENCE: u32 = 30;

/// The GPU takes no step after a refusal, so the particles that come back are those of this moment.
pub(crate) fn fall_back(
    mut commands: Commands,
    (mut backend, wanted): (ResMut<Backend>, Res<ClothBackend>),
    mut cloths: Query<(Entity, &mut Life), Allow<Disabled>>,
    (clock, weather): (Res<ClothClock>, Res<Weather>),
    mut frames_waited: Local<u32>,
) {
    let Some(refusal) = backend.link.refusal.get().filter(|_| backend.gpu.is_ok()) else { return };
    if *wanted == ClothBackend::Auto && backend.in_use == Some(ClothBackend::Gpu) {
        let mut is_waiting = false;
        for (_, mut life) in &mut cloths {
            let Some(instance) = life.instance_mut().filter(|it| it.has_changed()) else {
                continue;
            };
            let ticket = instance.errands.next_ticket();
            instance.errands.handover.get_or_insert(ticket);
            is_waiting |= instance.last_sighting().is_none();
        }
        *frames_waited += 1;
        if is_waiting && *frames_waited < PATIENCE {
            return;
        }
        for (entity, life) in &cloths {
            let snapshot = life.instance().and_then(|instance| {
                Some(
                    instance
                        .snapshot(instance.draft(clock.now, &weather), instance.last_sighting()?),
                )
            });
            if let Some(snapshot) = snapshot {
                commands.entity(entity).try_insert_if_new(RestoreClothSnapshot(snapshot));
            }
        }
    }
    backend.gpu = Err(NoGpu::Rejected(refusal.clone()));
}

impl Instance {
    /// Its particles as the GPU has left them, once they have come back.
    fn last_sighting(&self) -> Option<&Sighting> {
        let ticket = self.errands.handover?;
        self.errands.sighting.as_ref().filter(|it| it.ticket >= ticket && self.is_shown_by(it))
    }
}
