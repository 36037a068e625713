//! Holds still the bodies that would fall through a cloth which is loading, compiling, being built or paused.
//!
//! A body is held only while nothing else bears it. For a cloth that starts, it must also be new, or have been borne before
//! a restart. For a paused one, a figure must have been borne. So no player is stopped by a curtain.

use avian3d::{
    dynamics::solver::joint_graph::JointGraph,
    math::{AsF32, Quaternion, Vector},
    prelude::*,
};
use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        query::QueryData,
    },
    math::bounding::IntersectsVolume,
    prelude::*,
};
use drape_core::geometry::grown;

use super::{
    coming::{Coming, ComingCloths, Delay},
    stacks::LEAST_BEARING,
    supports::{Solid, Solids},
};
use crate::ClothPush;

/// In s: how long after its spawning a body counts as new, and the longest that it is held. A file may never come.
const YOUTH: f32 = 1.0;
const PATIENCE: f32 = 30.0;

/// Beside a `RigidBodyDisabled` that the plugin added.
#[derive(Component)]
pub(super) struct AwaitsCloth(Option<Seat>);

/// Where a held body is on the body that carries its cloth.
struct Seat {
    carrier: Entity,
    position: Vector,
    rotation: Quaternion,
    /// In the world's axes, and less the carrier's.
    velocity: Vector,
}

/// On a body that may be held: for how many more seconds, and for how many more it may begin to be.
#[derive(Component, Clone, Copy)]
pub(super) struct MayAwaitCloth {
    patience: f32,
    youth: f32,
    /// It waits only for a cloth that restarts.
    was_borne: bool,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Body {
    entity: Entity,
    kind: Ref<'static, RigidBody>,
    position: &'static Position,
    rotation: &'static Rotation,
    velocity: &'static LinearVelocity,
    push: Option<&'static ClothPush>,
    chance: Option<&'static mut MayAwaitCloth>,
    is_disabled: Has<RigidBodyDisabled>,
    is_held: Has<AwaitsCloth>,
}

/// A body that may be held in this tick.
struct Candidate {
    /// In m: how far it may go before the next look.
    stride: f32,
    chance: Option<MayAwaitCloth>,
    /// The body is in some cloth's layers and reach, or hangs from one.
    meets_cloth: bool,
    is_figure: bool,
}

impl Candidate {
    fn waits_out(&self, delay: Delay) -> bool {
        let [is_new, was_borne] =
            [false, true].map(|borne| self.chance.is_some_and(|it| it.was_borne == borne));
        match delay {
            Delay::Start => is_new,
            Delay::Restart => is_new || was_borne,
            Delay::Pause => was_borne || (!self.is_figure && (is_new || self.meets_cloth)),
        }
    }
}

/// Each body that must wait, and the carrier of the cloth that it waits for.
type Waiting = EntityHashMap<Option<Entity>>;

pub(super) fn hold_bodies(
    mut commands: Commands,
    mut bodies: Query<Body>,
    cloths: ComingCloths,
    solids: Solids,
    joints: Res<JointGraph>,
    time: Res<Time>,
) {
    let coming = cloths.list();
    let is_paused = !cloths.clock.is_ticking();
    // No pause is too long to wait out.
    let aging = if is_paused { 0.0 } else { time.delta_secs() };
    let figures = EntityHashSet::from_iter(solids.figures().take_while(|_| is_paused));
    let (mut candidates, mut held) = (EntityHashMap::default(), EntityHashSet::default());
    for mut body in bodies.iter_mut().filter(|it| it.kind.is_dynamic() || it.is_held) {
        held.extend(body.is_held.then_some(body.entity));
        let chance = body.renew_chance(&mut commands, aging, !coming.is_empty());
        let is_free =
            !coming.is_empty() && body.kind.is_dynamic() && (body.is_held || !body.is_disabled);
        if is_free && (is_paused || chance.is_some()) {
            let stride = 2.0 * body.velocity.f32().length() * time.delta_secs();
            let (meets_cloth, is_figure) = (body.push.is_some(), figures.contains(&body.entity));
            candidates.insert(body.entity, Candidate { stride, chance, meets_cloth, is_figure });
        }
    }
    let waiting = match candidates.is_empty() {
        true => default(),
        false => find_waiting(&candidates, &coming, &solids, &joints),
    };
    for &body in held.iter().filter(|it| !waiting.contains_key(*it)) {
        commands.entity(body).try_remove::<(AwaitsCloth, RigidBodyDisabled)>();
    }
    for (body, carrier) in waiting.into_iter().filter(|it| !held.contains(&it.0)) {
        let pair = carrier.and_then(|it| bodies.get_many([body, it]).ok());
        let seat = pair.map(|[own, carrier]| Seat {
            carrier: carrier.entity,
            position: carrier.rotation.0.inverse() * (own.position.0 - carrier.position.0),
            rotation: carrier.rotation.0.inverse() * own.rotation.0,
            velocity: own.velocity.0 - carrier.velocity.0,
        });
        commands.entity(body).try_insert((AwaitsCloth(seat), RigidBodyDisabled));
    }
}

impl BodyItem<'_, '_> {
    /// Ages the body by a tick of so many `seconds`, and gives its chance if it still has one.
    fn renew_chance(
        &mut self,
        commands: &mut Commands,
        seconds: f32,
        is_cloth_coming: bool,
    ) -> Option<MayAwaitCloth> {
        let is_borne = self.push.is_some_and(|it| it.acceleration.length() > LEAST_BEARING);
        let fresh = MayAwaitCloth { patience: PATIENCE, youth: YOUTH, was_borne: is_borne };
        let Some(chance) = &mut self.chance else {
            let chance = (is_borne || self.kind.is_added()).then_some(fresh)?;
            commands.entity(self.entity).try_insert(chance);
            return Some(chance);
        };
        // A body that flies towards a cloth stays new for as long as that takes.
        chance.youth -= if is_cloth_coming { 0.0 } else { seconds };
        chance.patience -= seconds;
        if is_borne {
            **chance = fresh;
        } else if chance.youth.min(chance.patience) <= 0.0 {
            commands.entity(self.entity).try_remove::<MayAwaitCloth>();
            return None;
        }
        Some(**chance)
    }
}

fn find_waiting(
    candidates: &EntityHashMap<Candidate>,
    coming: &[Coming],
    solids: &Solids,
    joints: &JointGraph,
) -> Waiting {
    let all = solids.list();
    let mut waiting = Waiting::default();
    let own: Vec<&Solid> = all.iter().filter(|it| candidates.contains_key(&it.owner)).collect();
    for cloth in coming {
        let is_near = |it: &&&Solid| {
            !cloth.carriers.contains(&it.owner)
                && grown(it.bounds, candidates[&it.owner].stride).intersects(&cloth.bounds)
        };
        let needy =
            own.iter().filter(is_near).map(|it| it.owner).chain(cloth.loads.iter().copied());
        let needy =
            needy.filter(|it| candidates.get(it).is_some_and(|it| it.waits_out(cloth.delay)));
        waiting.extend(needy.map(|it| (it, cloth.carriers.first().copied())));
    }

    // What stands on a held body would fall into it.
    let mut lower: Vec<&Solid> =
        own.iter().copied().filter(|it| waiting.contains_key(&it.owner)).collect();
    while let Some(below) = lower.pop() {
        let carrier = waiting[&below.owner];
        for &solid in &own {
            if !waiting.contains_key(&solid.owner) && solids.stands_on(solid, below) {
                waiting.insert(solid.owner, carrier);
                lower.extend(own.iter().filter(|it| it.owner == solid.owner));
            }
        }
    }

    // What stands on anything else, or is jointed to it, is borne by that.
    let upper: Vec<&Solid> = own.into_iter().filter(|it| waiting.contains_key(&it.owner)).collect();
    let mut lower: Vec<&Solid> = all.iter().filter(|it| !waiting.contains_key(&it.owner)).collect();
    while let Some(below) = lower.pop() {
        let jointed: Vec<Entity> = joints.bodies_attached_to(below.owner).collect();
        for &solid in &upper {
            let is_borne = || jointed.contains(&solid.owner) || solids.stands_on(solid, below);
            if waiting.contains_key(&solid.owner) && is_borne() {
                waiting.remove(&solid.owner);
                lower.extend(upper.iter().filter(|it| it.owner == solid.owner));
            }
        }
    }
    waiting
}

/// Keeps held bodies in their places on a vehicle that goes on.
pub(super) fn carry_held_bodies(
    held: Query<(Entity, &AwaitsCloth)>,
    mut bodies: Query<(&mut Position, &mut Rotation, &mut LinearVelocity)>,
) {
    for (body, seat) in held.iter().filter_map(|it| Some((it.0, it.1.0.as_ref()?))) {
        let Ok([mut own, carrier]) = bodies.get_many_mut([body, seat.carrier]) else { continue };
        own.0.0 = carrier.0.0 + carrier.1.0 * seat.position;
        own.1.0 = carrier.1.0 * seat.rotation;
        own.2.0 = carrier.2.0 + seat.velocity;
    }
}
