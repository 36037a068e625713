//! Gives each of Avian's colliders that comes near a cloth hidden descendants with cloth colliders. The
//! rest of a level costs the cloth nothing, and does not count towards its limits.

use avian3d::{
    math::{AdjustPrecision, AsF32},
    prelude::*,
};
use bevy::{
    camera::primitives::Aabb,
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        query::QueryData,
        system::SystemParam,
    },
    math::bounding::{Aabb3d, IntersectsVolume},
    prelude::*,
};
use drape_core::geometry::{box_around, grown};

use super::{
    precision::narrow,
    shapes::{Piece, add_pieces, is_large_mesh},
};
use crate::{
    Cloth, ClothCollider, ClothColliderShape, ClothLayers,
    cloth::{
        activity::UnlistedGround,
        anchors::{Figure, is_figure},
        query::world_bounds,
        touches::ReportedAs,
    },
};

/// In m: how near a collider must be to a cloth, if neither moves.
const REACH: f32 = 1.0;
/// In m: how near a collider must be to the entity of a cloth that has no bounds yet.
pub(super) const FIRST_REACH: f32 = 5.0;
/// In m: how much further off a large mesh is indexed already, so that it is ready when a cloth arrives.
const INDEXING_LEAD: f32 = 20.0;
/// In s: Bevy's longest frame by default.
const LONGEST_FRAME: f32 = 0.25;
/// In s: how long a collider keeps its pieces once it is far.
const KEEPING_TIME: f32 = 5.0;

/// The parent of a collider's pieces. It is reflected so that one which a scene has saved is known, and
/// made anew.
#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
#[type_path = "bevy_drape"]
pub(crate) struct AvianStandIn;

/// On one of Avian's colliders: the cloth colliders that were made of it.
#[derive(Component)]
pub(super) struct Mirrored {
    stand_in: Entity,
    pieces: Vec<(Entity, ClothCollider)>,
    /// The layers and the friction that the pieces have. `None` while they are disabled, which keeps
    /// their meshes indexed.
    traits: Option<(ClothLayers, Option<f32>)>,
    /// How long the collider has been far from every cloth, in s.
    far_for: f32,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Source {
    entity: Entity,
    collider: Ref<'static, Collider>,
    pose: &'static GlobalTransform,
    layers: Option<&'static CollisionLayers>,
    friction: Option<&'static Friction>,
    owner: Option<&'static ColliderOf>,
    bounds: Option<&'static ColliderAabb>,
    is_sensor: Has<Sensor>,
    is_off: Has<ColliderDisabled>,
    mirrored: Option<&'static mut Mirrored>,
}

/// The cloths, and how they move.
#[derive(SystemParam)]
pub(super) struct Cloths<'w, 's> {
    all: Query<
        'w,
        's,
        (Entity, &'static GlobalTransform, Option<&'static Aabb>, Option<&'static ClothLayers>),
        With<Cloth>,
    >,
    /// Each cloth's centre in the last frame.
    centers: Local<'s, EntityHashMap<Vec3A>>,
    time: Res<'w, Time>,
}

impl Cloths<'_, '_> {
    /// The broad phase: a box around all that each cloth may reach soon, with its layers.
    fn reaches(&mut self) -> Vec<(Aabb3d, ClothLayers)> {
        self.centers.retain(|&it, _| self.all.contains(it));
        let reaches = self.all.iter().map(|(entity, pose, bounds, layers)| {
            let bounds = bounds
                .copied()
                .unwrap_or(Aabb { half_extents: Vec3A::splat(FIRST_REACH), ..default() });
            let center = pose.affine().transform_point3a(bounds.center);
            let travel = self.centers.insert(entity, center).map_or(0.0, |it| it.distance(center));
            (world_bounds(&bounds, pose, REACH + 2.0 * travel), layers.copied().unwrap_or_default())
        });
        reaches.collect()
    }
}

/// The cloth colliders that entities have already, which take the place of Avian's.
#[derive(SystemParam)]
pub(super) struct OwnColliders<'w, 's> {
    colliders: Query<'w, 's, (Entity, &'static ClothCollider)>,
    parents: Query<'w, 's, &'static ChildOf>,
    /// The ancestors of limbs. A character's limbs stand in for the capsule that moves it, which its
    /// clothes are inside.
    characters: Local<'s, EntityHashSet>,
}

impl OwnColliders<'_, '_> {
    fn survey(&mut self) {
        self.characters.clear();
        let limbs = self
            .colliders
            .iter()
            .filter(|it| matches!(it.1.shape, ClothColliderShape::TaperedCapsule { .. }));
        self.characters.extend(limbs.flat_map(|it| self.parents.iter_ancestors(it.0)));
    }

    /// Whether they take the place of Avian's collider on `entity`.
    fn replace(&self, entity: Entity) -> bool {
        self.colliders.contains(entity) || self.characters.contains(&entity)
    }
}

/// Tells the cloth which colliders are the capsules of figures.
pub(super) fn mark_figures(
    mut commands: Commands,
    changed: Query<(Entity, &Collider, Has<Figure>), Changed<Collider>>,
) {
    for (entity, collider, is_marked) in &changed {
        let is_one = collider.shape().as_capsule().is_some_and(|it| {
            let axis = (it.segment.b - it.segment.a).f32();
            axis.xz() == Vec2::ZERO && is_figure(narrow(it.radius), axis.length())
        });
        match (is_one, is_marked) {
            (true, false) => _ = commands.entity(entity).try_insert(Figure),
            (false, true) => _ = commands.entity(entity).try_remove::<Figure>(),
            _ => {}
        }
    }
}

fn layers_of(layers: &CollisionLayers) -> ClothLayers {
    ClothLayers::new(layers.memberships.0, layers.filters.0)
}

pub(super) fn copy_cloth_layers(
    mut commands: Commands,
    changed: Query<
        (Entity, &CollisionLayers),
        (With<Cloth>, Or<(Changed<CollisionLayers>, Added<Cloth>)>),
    >,
    mut removed: RemovedComponents<CollisionLayers>,
    cloths: Query<(), With<Cloth>>,
) {
    for entity in removed.read().filter(|&it| cloths.contains(it)) {
        commands.entity(entity).try_remove::<ClothLayers>();
    }
    for (entity, layers) in &changed {
        commands.entity(entity).try_insert(layers_of(layers));
    }
}

/// Cloth that falls towards a far floor has not left the world.
pub(super) fn measure_ground(
    sources: Query<Source>,
    bodies: Query<&LinearVelocity>,
    mut ground: ResMut<UnlistedGround>,
) {
    let is_still =
        |owner: &ColliderOf| bodies.get(owner.body).ok().is_none_or(|it| it.length() == 0.0);
    let solids =
        sources.iter().filter(|it| !(it.is_sensor || it.is_off) && it.owner.is_none_or(is_still));
    let boxes = solids.filter_map(|it| match it.collider.shape().as_halfspace() {
        Some(_) => Some(Aabb3d::new(it.pose.translation(), Vec3::ZERO)),
        None => bounds_of(&it.collider, it.pose, it.bounds, 0.0),
    });
    ground.0 = boxes.reduce(box_around);
}

pub(super) fn mirror_colliders(
    mut commands: Commands,
    mut sources: Query<Source>,
    bodies: Query<(Option<&LinearVelocity>, Option<&Friction>, Has<RigidBodyDisabled>)>,
    stand_ins: Query<(Entity, &ChildOf), With<AvianStandIn>>,
    mut cloths: Cloths,
    mut own: OwnColliders,
    mut meshes: Option<ResMut<Assets<Mesh>>>,
) {
    for (entity, parent) in &stand_ins {
        if sources
            .get(parent.parent())
            .ok()
            .and_then(|it| it.mirrored)
            .is_none_or(|it| it.stand_in != entity)
        {
            commands.entity(entity).try_despawn();
            if !sources.contains(parent.parent()) {
                commands.entity(parent.parent()).try_remove::<Mirrored>();
            }
        }
    }

    own.survey();
    let reaches = cloths.reaches();
    for mut source in &mut sources {
        let (velocity, friction, is_disabled) =
            source.owner.and_then(|it| bodies.get(it.body).ok()).unwrap_or_default();
        let layers = source.layers.map(layers_of).unwrap_or_default();
        let is_active = !(source.is_sensor || source.is_off || own.replace(source.entity));
        let bounds = bounds_of(
            &source.collider,
            source.pose,
            // Avian leaves the boxes of a disabled body behind when it is moved.
            source.bounds.filter(|_| !is_disabled),
            velocity.map_or(0.0, |it| narrow(it.length()) * LONGEST_FRAME),
        );
        let is_within = |lead: f32| {
            bounds.filter(|_| is_active).is_some_and(|bounds| {
                reaches.iter().any(|(reach, own)| {
                    own.memberships & layers.filters != 0
                        && own.filters & layers.memberships != 0
                        && reach.intersects(&grown(bounds, lead))
                })
            })
        };
        let is_near = is_within(0.0);
        let is_wanted =
            is_near || (is_large_mesh(source.collider.shape()) && is_within(INDEXING_LEAD));
        if let Some(mirrored) = &mut source.mirrored {
            mirrored.far_for =
                if is_wanted { 0.0 } else { mirrored.far_for + cloths.time.delta_secs() };
        }
        let friction = source.friction.or(friction).map(|it| narrow(it.dynamic_coefficient));
        let traits = is_near.then_some((layers, friction));

        let is_outdated = source.collider.is_changed()
            || source
                .mirrored
                .as_ref()
                .is_none_or(|it| it.far_for > KEEPING_TIME || !stand_ins.contains(it.stand_in));
        if !is_outdated {
            source.mirrored.iter_mut().for_each(|it| it.set_traits(traits, &mut commands));
            continue;
        }
        if let Some(old) = &source.mirrored {
            commands.entity(source.entity).try_remove::<Mirrored>();
            commands.get_entity(old.stand_in).iter_mut().for_each(EntityCommands::try_despawn);
        }
        if is_wanted {
            let mut mirrored = Mirrored::spawn(
                source.entity,
                &source.collider,
                meshes.as_deref_mut(),
                &mut commands,
            );
            mirrored.give_traits(traits, &mut commands);
            commands.entity(source.entity).try_insert(mirrored);
        }
    }
}

/// A collider's box, or `None` if it is scaled to nothing. Avian's boxes are empty until its first step.
fn bounds_of(
    collider: &Ref<Collider>,
    pose: &GlobalTransform,
    known: Option<&ColliderAabb>,
    margin: f32,
) -> Option<Aabb3d> {
    if !pose.affine().inverse().is_finite() {
        return None;
    }
    let known = known.copied().filter(|it| it.min.cmple(it.max).all() && !collider.is_changed());
    let bounds = known
        .unwrap_or_else(|| collider.aabb(pose.translation().adjust_precision(), pose.rotation()));
    Some(Aabb3d {
        min: (bounds.min.f32() - margin).into(),
        max: (bounds.max.f32() + margin).into(),
    })
}

impl Mirrored {
    fn spawn(
        entity: Entity,
        collider: &Collider,
        mut meshes: Option<&mut Assets<Mesh>>,
        commands: &mut Commands,
    ) -> Self {
        // Avian has scaled the shape already.
        let unscaled = Transform::from_scale(collider.scale().f32().recip());
        let stand_in = commands.spawn((AvianStandIn, unscaled, ChildOf(entity))).id();
        let mut pieces = Vec::new();
        add_pieces(collider.shape_scaled(), default(), &mut pieces);
        if pieces.iter().any(|it| it.mesh.is_some()) {
            commands.entity(stand_in).queue_silenced(hide);
        }
        let pieces = pieces.into_iter().map(|Piece { collider, place, mesh }| {
            let mut piece =
                commands.spawn((collider, place, ReportedAs(entity), ChildOf(stand_in)));
            if let (Some(mesh), Some(meshes)) = (mesh, &mut meshes) {
                piece.insert(Mesh3d(meshes.add(mesh)));
            }
            (piece.id(), collider)
        });
        Self { stand_in, pieces: pieces.collect(), traits: None, far_for: 0.0 }
    }

    fn set_traits(&mut self, traits: Option<(ClothLayers, Option<f32>)>, commands: &mut Commands) {
        if self.traits != traits {
            self.give_traits(traits, commands);
        }
    }

    fn give_traits(&mut self, traits: Option<(ClothLayers, Option<f32>)>, commands: &mut Commands) {
        self.traits = traits;
        for &(piece, collider) in &self.pieces {
            let Ok(mut piece) = commands.get_entity(piece) else { continue };
            match traits {
                Some((layers, friction)) => piece
                    .try_insert((layers, ClothCollider { friction, ..collider }))
                    .try_remove::<Disabled>(),
                None => piece.try_insert(Disabled),
            };
        }
    }
}

/// Keeps the pieces' meshes from being picked. Bevy warns of a mesh whose ancestors have no visibility.
fn hide(mut stand_in: EntityWorldMut) {
    let mut above = stand_in.insert(Visibility::Hidden).get::<ChildOf>().map(ChildOf::parent);
    stand_in.world_scope(|world| {
        while let Some(mut ancestor) = above.and_then(|it| world.get_entity_mut(it).ok()) {
            above =
                ancestor.insert_if_new(Visibility::default()).get::<ChildOf>().map(ChildOf::parent);
        }
    });
}
