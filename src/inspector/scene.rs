//! Gathers what was authored of all cloth, and of all that acts on it, as a scene.

use bevy::{
    asset::ReflectHandle,
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        relationship::RelationshipTarget,
    },
    math::{Affine3A, DAffine3},
    mesh::skinning::SkinnedMeshInverseBindposes,
    prelude::*,
    reflect::TypeRegistry,
    world_serialization::DynamicEntity,
};

use super::{anatomy::holds_of, pointer::LentReadback};
use crate::{
    ClothReadback,
    cloth::{
        components::*,
        scene::{EmbeddedAssets, EmbeddedMesh, SavedTies},
    },
};

/// In m. A cloth whose anchor has carried it no further keeps its own transform, to the digit.
const UNMOVED: f32 = 1e-4;

/// Gives the scene, and the number of cloths whose materials had to be left out.
pub(super) fn gather(world: &mut World) -> Result<(DynamicWorld, usize), String> {
    let (&settings, &sleep) = (world.get_resource::<ClothSettings>())
        .zip(world.get_resource::<ClothSleep>())
        .ok_or("the app has no cloth; add `ClothPlugin`")?;
    let members = members(world);
    let world = &*world;
    if !members
        .iter()
        .any(|&it| world.get::<Cloth>(it).is_some() || world.get::<ClothChains>(it).is_some())
    {
        return Err("there is no cloth; spawn one first".into());
    }
    // Small numbers in a fixed order keep the file the same from one save to the next.
    let ids = members.iter().copied().zip((0..).filter_map(Entity::from_raw_u32)).collect();
    let present = members.iter().filter_map(|&it| world.get_entity(it).ok());
    let present: Vec<EntityRef> = present.filter(|it| !it.contains::<Disabled>()).collect();
    let mut writer = Writer { world, ids, parts: Vec::new() };
    let parts = present.iter().filter_map(|it| it.get::<ClothParts>()).flat_map(|it| &it.0);
    let parts: EntityHashSet = parts.map(|it| it.entity).collect();
    let places = places(world, &present);
    let registry = world.resource::<AppTypeRegistry>().read();

    let (mut scene, mut lost_materials) = (DynamicWorld::default(), 0);
    let mut children = EntityHashMap::<Vec<Entity>>::default();
    for (entity, (parent, _)) in present.iter().zip(&places) {
        parent.iter().for_each(|&it| children.entry(it).or_default().push(entity.id()));
    }
    for (&entity, (parent, transform)) in present.iter().zip(places) {
        writer.copy::<Name>(entity);
        writer.push(Some(transform));
        writer.push(Some(entity.get::<Visibility>().copied().unwrap_or_default()));
        writer.push(parent.map(ChildOf));
        writer.push(children.remove(&entity.id()).map(Children::from_collection_risky));
        writer.add_settings(entity);
        writer.push(held_pose(entity, world).map(|it| it.1).filter(|it| !it.anchors.is_empty()));
        writer.add_shapes(entity).map_err(|cause| match entity.get::<Name>() {
            Some(name) => format!("entity {} \"{name}\": {cause}", entity.id()),
            None => format!("entity {}: {cause}", entity.id()),
        })?;
        let is_cloth = entity.contains::<Cloth>() || parts.contains(&entity.id());
        let is_drawn = is_cloth || is_mesh_collider(entity);
        match is_drawn.then(|| material_of(entity, world, &registry)).flatten() {
            Some((material, true)) => writer.parts.push(material),
            Some((_, false)) => lost_materials += usize::from(is_cloth),
            None => {}
        }
        let components = std::mem::take(&mut writer.parts);
        scene.entities.push(DynamicEntity { entity: writer.ids[&entity.id()], components });
    }
    scene.resources.push(Box::new(settings));
    scene.resources.push(Box::new(sleep));
    Ok((scene, lost_materials))
}

fn skeleton(entity: EntityRef<'_>) -> Option<Skeleton<'_>> {
    ClothSkin::newest(entity.get(), entity.get()).filter(|_| entity.contains::<Cloth>())
}

/// Cloths, what acts on them, and every entity that those name. Some of the last may be gone.
fn members(world: &mut World) -> Vec<Entity> {
    let mut actors = world.query_filtered::<EntityRef, Or<(
        With<Cloth>,
        With<ClothCollider>,
        With<WindZone>,
        With<ClothGrab>,
        With<ClothAttachment>,
        With<ClothSeam>,
        With<ClothChains>,
        With<ClothWearer>,
    )>>();
    let mut members = Vec::new();
    for actor in actors.iter(world).filter(|it| !is_avians(it.id(), world)) {
        members.push(actor.id());
        members.extend(actor.get::<Pins>().iter().flat_map(|it| it.groups()).filter_map(|it| it.1));
        members.extend(skeleton(actor).iter().flat_map(|it| it.1));
        members.extend(actor.get::<ClothAttachment>().map(|it| it.cloth));
        members.extend(actor.get::<ClothGrab>().map(|it| it.cloth));
        members.extend(actor.get::<ClothSeam>().iter().flat_map(|it| [it.first, it.second]));
        members.extend(actor.get::<ClothParts>().iter().flat_map(|it| &it.0).map(|it| it.entity));
        members.extend(chain_bones(actor, world));
    }
    members.sort_by_key(|it| (it.index_u32(), *it));
    members.dedup();
    members
}

/// The roots of an entity's chains, and the bones under them.
fn chain_bones(entity: EntityRef, world: &World) -> Vec<Entity> {
    let Some(chains) = entity.get::<ClothChains>() else { return Vec::new() };
    let mut bones = chains.roots_on(&entity.id()).to_vec();
    let mut next = 0;
    while let Some(&bone) = bones.get(next) {
        let children = world.get::<Children>(bone).into_iter().flatten();
        bones.extend(children.filter(|&&it| world.get::<Mesh3d>(it).is_none()));
        next += 1;
    }
    bones
}

/// Avian's colliders belong to the game, which makes their stand-ins anew.
#[cfg(feature = "avian")]
fn is_avians(entity: Entity, world: &World) -> bool {
    let mut line = std::iter::successors(Some(entity), |&it| world.get(it).map(ChildOf::parent));
    line.any(|it| world.get::<crate::integrations::avian::AvianStandIn>(it).is_some())
}

#[cfg(not(feature = "avian"))]
fn is_avians(_: Entity, _: &World) -> bool {
    false
}

/// A cloth's entity stays behind when its anchor moves, and would be tied to it wrongly on loading. This
/// gives the pose to start it in, and its ties to the anchors that would hold it elsewhere.
fn held_pose(cloth: EntityRef, world: &World) -> Option<(Affine3A, SavedTies)> {
    let holds = holds_of(cloth).filter(|_| skeleton(cloth).is_none())?;
    let pose_by = |&(anchor, from_local): &(Option<Entity>, DAffine3)| {
        let anchor =
            anchor.map_or(Some(default()), |it| world.get::<GlobalTransform>(it).copied())?;
        Some((anchor.affine().as_daffine3() * from_local).as_affine3a())
            .filter(|it| it.inverse().is_finite())
    };
    let on_world = holds.iter().filter(|it| it.0.is_none());
    let pose = on_world.chain(&holds).find_map(pose_by)?;
    let apart =
        holds.iter().filter(|it| pose_by(it).is_some_and(|it| !it.abs_diff_eq(pose, UNMOVED)));
    let (anchors, poses) = apart.filter_map(|it| Some((it.0?, it.1.to_cols_array()))).unzip();
    Some((pose, SavedTies { anchors, poses }))
}

/// Each entity's nearest ancestor among `entities`, and its transform from that ancestor.
fn places(world: &World, entities: &[EntityRef]) -> Vec<(Option<Entity>, Transform)> {
    let global = |it: &EntityRef| it.get::<GlobalTransform>().copied().unwrap_or_default();
    let carried = |it: &EntityRef| {
        let (pose, _) = held_pose(*it, world)?;
        (!pose.abs_diff_eq(global(it).affine(), UNMOVED)).then_some(GlobalTransform::from(pose))
    };
    let poses: EntityHashMap<(GlobalTransform, bool)> = (entities.iter())
        .map(|it| (it.id(), carried(it).map_or((global(it), false), |pose| (pose, true))))
        .collect();
    let parent_of = |it: &Entity| world.get::<ChildOf>(*it).map(ChildOf::parent);
    let place = |entity: &EntityRef| {
        let ((pose, is_carried), own_parent) = (poses[&entity.id()], parent_of(&entity.id()));
        let is_frame =
            |it: &Entity| poses.get(it).is_some_and(|it| it.0.affine().inverse().is_finite());
        let parent = std::iter::successors(own_parent, parent_of).find(is_frame);
        let (frame, is_frame_carried) = parent.map_or_else(default, |it| poses[&it]);
        let is_as_it_was = !is_carried
            && !is_frame_carried
            && own_parent
                .and_then(|it| world.get(it))
                .copied()
                .unwrap_or(GlobalTransform::IDENTITY)
                == frame;
        let own = entity.get::<Transform>().copied().filter(|_| is_as_it_was);
        (parent, own.unwrap_or_else(|| pose.reparented_to(&frame)))
    };
    entities.iter().map(place).collect()
}

/// The entity's `MeshMaterial3d` of any type, and whether that comes from a file.
fn material_of(
    entity: EntityRef,
    world: &World,
    registry: &TypeRegistry,
) -> Option<(Box<dyn PartialReflect>, bool)> {
    entity.archetype().components().iter().find_map(|&id| {
        let kind = registry.get(world.components().get_info(id)?.type_id()?)?;
        kind.type_info().type_path_table().ident().filter(|&it| it == "MeshMaterial3d")?;
        let material = kind.data::<ReflectComponent>()?.reflect(entity)?;
        let handle = material.reflect_ref().as_tuple_struct().ok()?.field(0)?.try_as_reflect()?;
        let handles = registry.get_type_data::<ReflectHandle>(handle.as_any().type_id())?;
        let has_file = handles.downcast_handle_untyped(handle.as_any())?.path().is_some();
        Some((material.reflect_clone().ok()?.into_partial_reflect(), has_file))
    })
}

fn is_mesh_collider(entity: EntityRef) -> bool {
    entity.get::<ClothCollider>().is_some_and(|it| it.shape.is_mesh())
}

struct Writer<'w> {
    world: &'w World,
    ids: EntityHashMap<Entity>,
    /// The components of the entity at hand.
    parts: Vec<Box<dyn PartialReflect>>,
}

impl Writer<'_> {
    fn push<C: Component + PartialReflect>(&mut self, component: Option<C>) {
        if let Some(mut component) = component {
            C::map_entities(&mut component, &mut self.ids);
            self.parts.push(Box::new(component));
        }
    }

    fn copy<C: Component + PartialReflect + Clone>(&mut self, entity: EntityRef) {
        self.push(entity.get::<C>().cloned());
    }

    fn add_settings(&mut self, entity: EntityRef) {
        self.copy::<Fabric>(entity);
        self.copy::<SelfCollision>(entity);
        self.copy::<Pins>(entity);
        self.copy::<PinMask>(entity);
        self.copy::<ColorsArePaint>(entity);
        self.copy::<ClothPaint>(entity);
        self.copy::<ClothWearer>(entity);
        self.copy::<ClothChains>(entity);
        self.copy::<ClothGuide>(entity);
        self.copy::<ClothMotion>(entity);
        self.copy::<ClothRole>(entity);
        self.copy::<ReportClothContacts>(entity);
        self.copy::<ClothLod>(entity);
        self.copy::<ClothSubsteps>(entity);
        self.copy::<ClothGravityScale>(entity);
        self.copy::<ClothTimeScale>(entity);
        self.copy::<Pressure>(entity);
        self.copy::<ClothLayers>(entity);
        self.copy::<ClothCollider>(entity);
        self.copy::<WindZone>(entity);
        self.copy::<ClothGrab>(entity);
        self.copy::<ClothAttachment>(entity);
        self.copy::<ClothSeam>(entity);
        if !entity.contains::<LentReadback>() {
            self.push(entity.get::<ClothReadback>().map(|_| ClothReadback::default()));
        }
    }

    /// Adds the components that hold assets. An asset goes into the scene file unless it has a file of its own.
    fn add_shapes(&mut self, entity: EntityRef) -> Result<(), String> {
        let mut assets = EmbeddedAssets::default();
        match entity.get::<Cloth>() {
            Some(Cloth::Mesh(mesh)) => assets.cloth = self.embed(mesh)?,
            Some(Cloth::ByHand) => {
                self.copy::<ClothParticles>(entity);
                self.copy::<ClothConstraints>(entity);
            }
            Some(Cloth::Sheet { .. }) => {}
            None => {
                if let Some(mesh) = entity.get::<Mesh3d>().filter(|_| is_mesh_collider(entity)) {
                    assets.collider = self.embed(mesh)?;
                    self.push(assets.collider.is_none().then(|| mesh.clone()));
                }
            }
        }
        if assets.cloth.is_none() {
            self.copy::<Cloth>(entity);
        }
        if let Some(mut detail) = entity.get::<ClothDetail>().cloned() {
            assets.drawn = detail.drawn.as_ref().map_or(Ok(None), |it| self.embed(it))?;
            detail.drawn.take_if(|_| assets.drawn.is_some());
            self.push(Some(detail));
        }
        if let Some(mut parts) = entity.get::<ClothParts>().cloned() {
            for part in &mut parts.0 {
                let embedded = self.embed(&part.mesh)?;
                if embedded.is_some() {
                    part.mesh = default();
                }
                assets.parts.push(embedded);
            }
            if assets.parts.iter().all(Option::is_none) {
                assets.parts.clear();
            }
            self.push(Some(parts));
        }
        if let Some((bindposes, joints)) = skeleton(entity) {
            let all = self.world.get_resource::<Assets<SkinnedMeshInverseBindposes>>();
            let bindposes = all.and_then(|it| it.get(bindposes));
            let bindposes = bindposes.ok_or("its skin has not loaded; save again once it has")?;
            assets.inverse_bindposes = bindposes.iter().map(Mat4::to_cols_array).collect();
            assets.joints = joints.to_vec();
        }
        self.push(Some(assets).filter(|it| *it != default()));
        Ok(())
    }

    /// The mesh as a scene file holds it, or `None` if the mesh has a file of its own.
    fn embed(&self, handle: &Handle<Mesh>) -> Result<Option<EmbeddedMesh>, String> {
        if handle.path().is_some() {
            return Ok(None);
        }
        let mesh = self.world.get_resource::<Assets<Mesh>>().and_then(|it| it.get(handle));
        let mesh = mesh.ok_or("its mesh does not exist; add that, or despawn the entity")?;
        EmbeddedMesh::new(mesh).map(Some).map_err(|problem| problem.to_string())
    }
}
