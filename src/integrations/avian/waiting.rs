//! Holds still the bodies that would fall through a cloth which is loading, compiling or being built.
//!
//! Only a body that is new, or that the cloth bore before it restarted, is held, and only while nothing else bears it. So no
//! player is stopped by a curtain that is streamed in.

use avian3d::{
    math::{AdjustPrecision, AsF32},
    prelude::*,
};
use bevy::{
    camera::primitives::{Aabb, MeshAabb},
    ecs::{query::QueryData, system::SystemParam},
    math::bounding::{Aabb3d, IntersectsVolume},
    prelude::*,
};
use drape_core::geometry::{bounding_box, grown};

use super::colliders::FIRST_REACH;
use crate::{
    Cloth, ClothGrab, ClothParticles, ClothPush, ClothStatus, Pins,
    cloth::{
        query::world_bounds,
        runtime::{BuildState, current_pose},
    },
};

/// In m: how near a cloth's shape at rest a body is held. The cloth may have sagged under it.
const NEARNESS: f32 = 0.5;
/// In s: how long after its spawning a body counts as new, and the longest that it is held. A file may never come.
const YOUTH: f32 = 1.0;
const PATIENCE: f32 = 30.0;
/// In m/s²: a body that cloth pushes by this much rests on it.
const LEAST_BEARING: f32 = 1.0;

/// Beside a `RigidBodyDisabled` that the plugin added.
#[derive(Component)]
pub(super) struct AwaitsCloth;

/// On a body that may be held: for how many more seconds, and for how many more it may begin to be.
#[derive(Component)]
pub(super) struct MayAwaitCloth {
    patience: f32,
    youth: f32,
}

#[derive(QueryData)]
pub(super) struct AwaitedCloth {
    entity: Entity,
    cloth: &'static Cloth,
    state: Option<&'static BuildState>,
    status: Option<&'static ClothStatus>,
    particles: Option<&'static ClothParticles>,
    pins: Option<&'static Pins>,
}

#[derive(SystemParam)]
pub(super) struct Scene<'w, 's> {
    cloths: Query<'w, 's, AwaitedCloth>,
    grabs: Query<'w, 's, (Entity, &'static ClothGrab)>,
    colliders: Query<'w, 's, &'static Collider, Without<Sensor>>,
    kinds: Query<'w, 's, &'static RigidBody>,
    parents: Query<'w, 's, &'static ChildOf>,
    children: Query<'w, 's, &'static Children>,
    transforms: TransformHelper<'w, 's>,
    meshes: Option<Res<'w, Assets<Mesh>>>,
    contacts: Res<'w, ContactGraph>,
}

/// A cloth that is on its way to running.
struct Coming {
    bounds: Aabb3d,
    /// The bodies that hang from it, and those that it is on.
    loads: Vec<Entity>,
    carriers: Vec<Entity>,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Body {
    entity: Entity,
    kind: Ref<'static, RigidBody>,
    velocity: &'static LinearVelocity,
    push: Option<&'static ClothPush>,
    chance: Option<&'static mut MayAwaitCloth>,
    is_disabled: Has<RigidBodyDisabled>,
    is_held: Has<AwaitsCloth>,
}

pub(super) fn hold_bodies(
    mut commands: Commands,
    mut bodies: Query<Body>,
    scene: Scene,
    time: Res<Time>,
) {
    let coming = scene.coming_cloths();
    for mut body in bodies.iter_mut().filter(|it| it.kind.is_dynamic() || it.is_held) {
        let is_borne = body.push.is_some_and(|it| it.acceleration.length() > LEAST_BEARING);
        let fresh = MayAwaitCloth { patience: PATIENCE, youth: YOUTH };
        let may_wait = match &mut body.chance {
            Some(chance) if is_borne => {
                **chance = fresh;
                true
            }
            Some(chance) => {
                // A body that flies towards a cloth stays new for as long as that takes.
                chance.youth -= if coming.is_empty() { time.delta_secs() } else { 0.0 };
                chance.patience -= time.delta_secs();
                chance.youth.min(chance.patience) > 0.0
            }
            None if is_borne || body.kind.is_added() => {
                commands.entity(body.entity).try_insert(fresh);
                true
            }
            None => continue,
        };
        let is_free =
            !coming.is_empty() && body.kind.is_dynamic() && (body.is_held || !body.is_disabled);
        let has_landed =
            is_free && may_wait && !body.is_held && scene.stands_on_ground(body.entity);
        let stride = 2.0 * body.velocity.f32().length() * time.delta_secs();
        let must_wait =
            may_wait && is_free && !has_landed && scene.needs_any(body.entity, stride, &coming);
        let mut entity = commands.entity(body.entity);
        match (must_wait, body.is_held) {
            (true, false) => _ = entity.try_insert((AwaitsCloth, RigidBodyDisabled)),
            (false, true) => _ = entity.try_remove::<(AwaitsCloth, RigidBodyDisabled)>(),
            _ => {}
        }
        if !may_wait || has_landed {
            entity.try_remove::<MayAwaitCloth>();
        }
    }
}

impl Scene<'_, '_> {
    fn body_of(&self, entity: Entity) -> Option<Entity> {
        [entity]
            .into_iter()
            .chain(self.parents.iter_ancestors(entity))
            .find(|&it| self.kinds.contains(it))
    }

    fn coming_cloths(&self) -> Vec<Coming> {
        let coming =
            self.cloths.iter().filter(|it| it.state.is_none_or(|state| state.is_coming(it.status)));
        coming.filter_map(|it| self.describe(&it)).collect()
    }

    fn describe(&self, cloth: &AwaitedClothItem) -> Option<Coming> {
        let local = match cloth.cloth {
            Cloth::Mesh(mesh) => self.meshes.as_ref().and_then(|it| it.get(mesh)?.compute_aabb()),
            Cloth::Sheet { size, .. } => {
                Some(Aabb::from_min_max(-0.5 * size.extend(0.0), 0.5 * size.extend(0.0)))
            }
            Cloth::ByHand => cloth
                .particles
                .map(|it| bounding_box(it.positions.iter().copied()))
                .map(|[low, high]| Aabb::from_min_max(low, high)),
        };
        let local = local.unwrap_or(Aabb { half_extents: Vec3A::splat(FIRST_REACH), ..default() });
        let bounds = world_bounds(&local, &current_pose(&self.transforms, cloth.entity)?, NEARNESS);

        let groups = cloth.pins.into_iter().flat_map(Pins::groups).filter(|it| !it.0.is_empty());
        let holders: Vec<Option<Entity>> = groups.map(|it| self.body_of(it.1?)).collect();
        let grabbers = self
            .grabs
            .iter()
            .filter(|it| it.1.cloth == cloth.entity)
            .filter_map(|it| self.body_of(it.0));
        let mut loads: Vec<Entity> = grabbers.collect();
        let mut carriers = Vec::from_iter(self.body_of(cloth.entity));
        // A cloth on one body starts wherever that has got to.
        let is_between = holders.iter().any(|it| *it != holders[0]);
        (if is_between { &mut loads } else { &mut carriers }).extend(holders.iter().flatten());
        Some(Coming { bounds, loads, carriers })
    }

    /// The colliders of a body. Avian has yet to list those of a new one.
    fn colliders_of(&self, body: Entity) -> impl Iterator<Item = (Entity, &Collider)> {
        let all = [body].into_iter().chain(self.children.iter_descendants(body));
        all.filter_map(|it| Some((it, self.colliders.get(it).ok()?)))
    }

    /// Whether a body touches anything but other dynamic ones, which may be falling with it.
    fn stands_on_ground(&self, body: Entity) -> bool {
        let mut pairs =
            self.colliders_of(body).flat_map(|it| self.contacts.contact_pairs_with(it.0));
        let is_dynamic = |it: Option<Entity>| {
            it.and_then(|it| self.kinds.get(it).ok()).is_some_and(RigidBody::is_dynamic)
        };
        pairs.any(|it| {
            it.is_touching()
                && it.generates_constraints()
                && !(is_dynamic(it.body1) && is_dynamic(it.body2))
        })
    }

    /// Whether a body that goes up to `stride` metres before the next look hangs from one of these cloths, or is about to meet it.
    fn needs_any(&self, body: Entity, stride: f32, coming: &[Coming]) -> bool {
        let boxes: Vec<Aabb3d> = (self.colliders_of(body))
            .filter_map(|(entity, collider)| {
                let pose = current_pose(&self.transforms, entity)?;
                let own = collider.aabb(pose.translation().adjust_precision(), pose.rotation());
                Some(grown(Aabb3d { min: own.min.f32().into(), max: own.max.f32().into() }, stride))
            })
            .collect();
        coming.iter().any(|cloth| {
            cloth.loads.contains(&body)
                || (!cloth.carriers.contains(&body)
                    && boxes.iter().any(|it| it.intersects(&cloth.bounds)))
        })
    }
}
