//! Finds the cloths that are paused or on their way to running, and where they will be.

use bevy::{
    camera::primitives::{Aabb, MeshAabb},
    ecs::{query::QueryData, system::SystemParam},
    math::bounding::Aabb3d,
    mesh::skinning::SkinnedMesh,
    prelude::*,
};
use drape_core::geometry::bounding_box;

use super::{colliders::FIRST_REACH, owners::Owners};
use crate::{
    Cloth, ClothClock, ClothGrab, ClothParticles, ClothStatus, Pins,
    cloth::{
        query::world_bounds,
        runtime::{BuildState, current_pose},
    },
};

/// In m: how near a cloth's shape at rest a body is held. The cloth may have sagged under it.
const NEARNESS: f32 = 0.5;
/// In m: the same for a paused cloth, whose shape is known.
const PAUSED_NEARNESS: f32 = 0.05;

/// On a cloth that has been `Running`.
#[derive(Component)]
pub(super) struct HasRun;

pub(super) struct Coming {
    pub bounds: Aabb3d,
    /// The bodies that hang from it, and those that it is on.
    pub loads: Vec<Entity>,
    pub carriers: Vec<Entity>,
    pub delay: Delay,
}

/// Why a cloth does not take this tick.
#[derive(Clone, Copy)]
pub(super) enum Delay {
    Start,
    Restart,
    Pause,
}

#[derive(QueryData)]
struct AwaitedCloth {
    entity: Entity,
    cloth: &'static Cloth,
    state: Option<&'static BuildState>,
    status: Option<&'static ClothStatus>,
    particles: Option<&'static ClothParticles>,
    pins: Option<&'static Pins>,
    bounds: Option<&'static Aabb>,
    has_run: Has<HasRun>,
}

/// No body is spawned to lie on a skinned garment.
#[derive(SystemParam)]
pub(super) struct ComingCloths<'w, 's> {
    cloths: Query<'w, 's, AwaitedCloth, Without<SkinnedMesh>>,
    grabs: Query<'w, 's, (Entity, &'static ClothGrab)>,
    owners: Owners<'w, 's>,
    transforms: TransformHelper<'w, 's>,
    meshes: Option<Res<'w, Assets<Mesh>>>,
    pub clock: Res<'w, ClothClock>,
}

pub(super) fn note_running_cloths(
    mut commands: Commands,
    cloths: Query<(Entity, &ClothStatus), (Changed<ClothStatus>, Without<HasRun>)>,
) {
    for (cloth, _) in cloths.iter().filter(|it| *it.1 == ClothStatus::Running) {
        commands.entity(cloth).try_insert(HasRun);
    }
}

impl ComingCloths<'_, '_> {
    pub(super) fn list(&self) -> Vec<Coming> {
        self.cloths.iter().filter_map(|it| self.describe(&it, self.delay_of(&it)?)).collect()
    }

    fn delay_of(&self, cloth: &AwaitedClothItem) -> Option<Delay> {
        if cloth.state.is_none_or(|it| it.is_coming(cloth.status)) {
            return Some(if cloth.has_run { Delay::Restart } else { Delay::Start });
        }
        (!self.clock.is_ticking() && cloth.status == Some(&ClothStatus::Running))
            .then_some(Delay::Pause)
    }

    /// In the cloth's own coordinates.
    fn bounds_at_rest(&self, cloth: &AwaitedClothItem) -> Aabb {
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
        local.unwrap_or(Aabb { half_extents: Vec3A::splat(FIRST_REACH), ..default() })
    }

    fn describe(&self, cloth: &AwaitedClothItem, delay: Delay) -> Option<Coming> {
        let (local, margin) = match delay {
            Delay::Pause => (*cloth.bounds?, PAUSED_NEARNESS),
            Delay::Start | Delay::Restart => (self.bounds_at_rest(cloth), NEARNESS),
        };
        let bounds = world_bounds(&local, &current_pose(&self.transforms, cloth.entity)?, margin);

        let groups = cloth.pins.into_iter().flat_map(Pins::groups).filter(|it| !it.0.is_empty());
        let holders: Vec<Option<Entity>> = groups.map(|it| self.owners.body_of(it.1?)).collect();
        let grabbers = self
            .grabs
            .iter()
            .filter(|it| it.1.cloth == cloth.entity)
            .filter_map(|it| self.owners.body_of(it.0));
        let mut loads: Vec<Entity> = grabbers.collect();
        let mut carriers = Vec::from_iter(self.owners.body_of(cloth.entity));
        // A cloth on one body starts wherever that has got to.
        let is_between = holders.iter().any(|it| *it != holders[0]);
        (if is_between { &mut loads } else { &mut carriers }).extend(holders.iter().flatten());
        Some(Coming { bounds, loads, carriers, delay })
    }
}
