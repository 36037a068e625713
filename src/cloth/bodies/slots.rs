//! Keeps the list of bodies that cloth may push, and pushes them.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use drape_core::abi::MOST_BODIES;

use super::coupling::Coupling;
use crate::cloth::{
    components::{ClothBody, ClothPush},
    runtime::{ClothClock, FrameBuilder, PoseTrack},
    snapshot::Restored,
    solver::{Backend, Deliveries, ProxyReadback},
};

#[derive(Resource, Default)]
pub(crate) struct RigidBodies {
    /// Each body's coupling, by slot.
    pub(super) couplings: Vec<Option<Coupling>>,
    pub(super) slots: EntityHashMap<u32>,
    last_id: u32,
}

impl RigidBodies {
    /// The slot of the nearest body which `entity` is on or under.
    pub fn slot_under(&self, entity: Entity, parents: &Query<&ChildOf>) -> Option<u32> {
        let lineage = (!self.slots.is_empty())
            .then(|| [entity].into_iter().chain(parents.iter_ancestors(entity)));
        lineage?.find_map(|it| self.slots.get(&it).copied())
    }

    /// Has every body start afresh, with no proxy offset, in the next tick.
    pub fn forget_all(&mut self) {
        self.retain(|_| false);
    }

    pub(super) fn retain(&mut self, mut keeps: impl FnMut(&Coupling) -> bool) {
        for coupling in &mut self.couplings {
            coupling.take_if(|it| !keeps(it)).map(|it| self.slots.remove(&it.entity));
        }
    }

    /// The body's coupling, which is made if there is room.
    fn enrol(&mut self, entity: Entity) -> Option<&mut Coupling> {
        if !self.slots.contains_key(&entity) && self.slots.len() < MOST_BODIES {
            let slot =
                self.couplings.iter().position(Option::is_none).unwrap_or(self.couplings.len());
            self.couplings.resize_with(self.couplings.len().max(slot + 1), || None);
            self.last_id = self.last_id % u32::MAX + 1;
            self.couplings[slot] = Some(Coupling::new(entity, self.last_id));
            self.slots.insert(entity, slot as u32);
        }
        self.couplings[*self.slots.get(&entity)? as usize].as_mut()
    }
}

pub(super) fn plan_pushes(
    mut bodies: ResMut<RigidBodies>,
    mut pushed: Query<(Entity, &ClothBody, &mut ClothPush)>,
    clock: Res<ClothClock>,
    backend: Res<Backend>,
    time: Res<Time<Fixed>>,
) {
    bodies.retain(|it| {
        !it.is_stale(clock.now.step) && pushed.get(it.entity).is_ok_and(|it| it.1.check().is_ok())
    });
    for (entity, body, mut push) in &mut pushed {
        let takes_part = clock.will_step(&backend) && body.check().is_ok();
        let planned = takes_part.then(|| bodies.enrol(entity)).flatten().map(|coupling| {
            coupling.is_hindered = body.is_hindered;
            coupling.plan(clock.steps(), time.timestep().as_secs_f32())
        });
        push.set_if_neq(planned.unwrap_or_default());
    }
}

pub(super) fn measure_proxy_offsets(mut bodies: ResMut<RigidBodies>, deliveries: Res<Deliveries>) {
    for ProxyReadback { step, slot, offset } in &deliveries.bodies {
        if let Some(Some(coupling)) = bodies.couplings.get_mut(*slot) {
            coupling.measure(*step, offset);
        }
    }
}

/// With no cloth to step, the solver does not move its proxies either. After a snapshot, their offsets mean nothing.
pub(super) fn forget_unmoved_bodies(
    mut bodies: ResMut<RigidBodies>,
    builder: Res<FrameBuilder>,
    restored: Res<Restored>,
) {
    if !builder.has_live_cloths || restored.rewind.is_some() {
        bodies.forget_all();
    }
}

/// A body's centre of mass as the step `index` begins: the origin of its `track`, and the way from there.
pub(super) fn center_of(
    body: &ClothBody,
    track: Option<&PoseTrack>,
    index: usize,
) -> (IVec3, Vec3) {
    track.map_or_else(default, |it| {
        let pose = it.steps[index];
        (it.origin, pose.translation() + pose.rotation().normalize() * body.center_of_mass)
    })
}
