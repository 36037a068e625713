//! Keeps the list of bodies that cloth may push, and puts them into each step.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use drape_core::abi::{Body, MOST_BODIES, ProxyOffset};

use super::{
    Backend, ClothClock,
    coupling::Coupling,
    movers::{Motion, Movers},
    poses::StepTimes,
    report::Reporter,
};
use crate::cloth::components::{ClothBody, ClothProblem, ClothPush};

#[derive(Resource, Default)]
pub(crate) struct Bodies {
    /// By slot.
    couplings: Vec<Option<Coupling>>,
    slots: EntityHashMap<u32>,
    last_id: u32,
    /// The slot and the index of each of this frame's colliders that is on a body.
    pub(super) members: Vec<(u32, u32)>,
}

impl Bodies {
    /// That of the nearest body which `entity` is on or under.
    pub(super) fn slot_under(&self, entity: Entity, parents: &Query<&ChildOf>) -> Option<u32> {
        let lineage = (!self.slots.is_empty())
            .then(|| [entity].into_iter().chain(parents.iter_ancestors(entity)));
        lineage?.find_map(|it| self.slots.get(&it).copied())
    }

    /// Takes in the proxy offsets as they were after `steps` steps.
    pub(super) fn measure(&mut self, steps: u64, proxy_offsets: &[ProxyOffset]) {
        for (coupling, proxy_offset) in self.couplings.iter_mut().zip(proxy_offsets) {
            coupling.iter_mut().for_each(|it| it.measure(steps, proxy_offset));
        }
    }

    /// Those that are dropped start afresh, with no proxy offset, in the next tick.
    pub(super) fn retain(&mut self, mut keeps: impl FnMut(&Coupling) -> bool) {
        for coupling in &mut self.couplings {
            coupling.take_if(|it| !keeps(it)).map(|it| self.slots.remove(&it.entity));
        }
    }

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

pub(crate) fn plan_pushes(
    mut bodies: ResMut<Bodies>,
    mut pushed: Query<(Entity, &ClothBody, &mut ClothPush)>,
    (clock, backend, time): (Res<ClothClock>, Res<Backend>, Res<Time<Fixed>>),
) {
    bodies
        .retain(|it| !it.is_stale() && pushed.get(it.entity).is_ok_and(|it| it.1.check().is_ok()));
    for (entity, body, mut push) in &mut pushed {
        let takes_part = clock.will_step(&backend) && body.check().is_ok();
        let planned = takes_part.then(|| bodies.enrol(entity)).flatten().map(|coupling| {
            coupling.is_hindered = body.is_hindered;
            coupling.plan(clock.steps(), time.timestep().as_secs_f32())
        });
        push.set_if_neq(planned.unwrap_or_default());
    }
}

impl Movers<'_, '_> {
    /// Comes after the colliders. The first of `motions` follows `steps` steps.
    pub(super) fn place_bodies(
        &mut self,
        (times, steps): (&StepTimes, u64),
        motions: &mut [Motion],
        reporter: &mut Reporter,
    ) {
        let Self { bodies, masses, poses, transforms, .. } = self;
        for (entity, body) in masses.iter() {
            if let Err(problem) = body.check() {
                reporter.report(Some(entity), &problem);
            } else if bodies.slots.len() == MOST_BODIES && !bodies.slots.contains_key(&entity) {
                let problem = ClothProblem::TooManyBodies { limit: MOST_BODIES as u32 };
                reporter.report(None, &problem);
            }
        }
        poses.tumbling.extend(bodies.slots.keys());
        bodies.retain(|it| {
            masses.get(it.entity).is_ok_and(|it| it.1.check().is_ok())
                && poses.track(it.entity, transforms, times).is_some_and(|it| !it.has_jumped)
        });
        bodies.members.sort_unstable();
        for (slot, coupling) in (0..).zip(&bodies.couplings) {
            let Some(coupling) = coupling else { continue };
            let track = poses.track(coupling.entity, transforms, times);
            let (Ok((_, mass)), Some(track)) = (masses.get(coupling.entity), track) else {
                continue;
            };
            let members = &bodies.members[bodies.members.partition_point(|it| it.0 < slot)..];
            let members = members.iter().take_while(|it| it.0 == slot).map(|it| it.1);
            for ((motion, pose), step) in motions.iter_mut().zip(&track.steps).zip(steps..) {
                let ClothPush { acceleration, angular_acceleration, shift, turn } =
                    coupling.push_of(step);
                let mut body = Body {
                    slot,
                    id: coupling.id,
                    acceleration,
                    angular_acceleration,
                    shift,
                    turn,
                    ..Body::new(mass.inverse_mass, mass.inverse_inertia)
                };
                let center = pose.translation() + pose.rotation().normalize() * mass.center_of_mass;
                body.take_on(center, members.clone(), &mut motion.colliders, &mut motion.parts);
                motion.bodies.push(body);
                motion.centers.push(center);
            }
        }
        bodies.members.clear();
    }
}
