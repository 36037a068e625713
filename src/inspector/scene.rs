//! Gathers what was authored of all cloth, and of all that acts on it, as a scene.

use bevy::{
    asset::ReflectHandle,
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        relationship::RelationshipTarget,
    },
    mesh::skinning::SkinnedMeshInverseBindposes,
    prelude::*,
    reflect::TypeRegistry,
    world_serialization::DynamicEntity,
};

use super::{placement::Placement, pointer::LentReadback};
use crate::{
    ClothReadback,
    cloth::{
        chains::animated::animated_rotations,
        components::*,
        playback::{ClothPlayback, ClothPlaybackParts, given_skin::given_skin},
        scene::{EmbeddedAssets, EmbeddedMesh, StartsDisabled},
    },
};

/// Gives the scene, and a line for each thing that had to be left out of it.
pub(super) fn gather(world: &mut World) -> Result<(DynamicWorld, Vec<String>), String> {
    let (&settings, &sleep) = (world.get_resource::<ClothSettings>())
        .zip(world.get_resource::<ClothSleep>())
        .ok_or("the app has no cloth; add `ClothPlugin`")?;
    let (members, animated) = (members(world), animated_rotations(world));
    let world = &*world;
    let present: Vec<EntityRef> =
        members.iter().filter_map(|&it| world.get_entity(it).ok()).collect();
    if !present.iter().any(|&it| is_cloth_or_player(it) || it.contains::<ClothChains>()) {
        return Err("there is no cloth; spawn one first".into());
    }
    // Small numbers in a fixed order keep the file the same from one save to the next.
    let mut numbers = (0..).filter_map(Entity::from_raw_u32);
    let ids = members.iter().copied().zip(&mut numbers).collect();
    let parts: EntityHashSet = present.iter().flat_map(|&it| parts_of(it)).collect();
    let placement = Placement { world, animated };
    let places = placement.places(&present);
    let registry = world.resource::<AppTypeRegistry>().read();
    let mut writer = Writer {
        world,
        registry: &registry,
        ids,
        components: Vec::new(),
        left_out: Vec::new(),
        #[cfg(feature = "pbr")]
        materials: default(),
    };

    let (mut scene, mut left_out) = (DynamicWorld::default(), Vec::new());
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
        writer.push(entity.contains::<Disabled>().then_some(StartsDisabled));
        writer.add_settings(entity);
        writer.add_playback(entity);
        writer.push(placement.held_pose(entity).map(|it| it.1).filter(|it| !it.anchors.is_empty()));
        let is_drawn = writer.add_shapes(entity, parts.contains(&entity.id()));
        if is_drawn.map_err(|cause| format!("{}: {cause}", label(entity)))? {
            writer.add_material(entity);
        }
        left_out.extend(writer.left_out.drain(..).map(|it| format!("{}: {it}", label(entity))));
        let components = std::mem::take(&mut writer.components);
        scene.entities.push(DynamicEntity { entity: writer.ids[&entity.id()], components });
    }
    // The textures' long lines go last.
    #[cfg(feature = "pbr")]
    if let Some((materials, entity)) = writer.materials.finish().zip(numbers.next()) {
        scene.entities.push(DynamicEntity { entity, components: vec![Box::new(materials)] });
    }
    scene.resources.push(Box::new(settings));
    scene.resources.push(Box::new(sleep));
    Ok((scene, left_out))
}

fn skeleton(entity: EntityRef<'_>) -> Option<Skeleton<'_>> {
    ClothSkin::newest(given_skin(entity), entity.get())
        .filter(|_| is_cloth_or_player(entity) || entity.contains::<Mesh3d>())
}

/// The plugin gives these their meshes.
fn is_cloth_or_player(entity: EntityRef) -> bool {
    entity.contains::<Cloth>() || entity.contains::<ClothPlayback>()
}

/// The other entities that draw a cloth or a recording.
fn parts_of(entity: EntityRef<'_>) -> impl Iterator<Item = Entity> {
    let simulated = entity.get::<ClothParts>().into_iter().flat_map(|it| &it.0);
    let played = entity.get::<ClothPlaybackParts>().into_iter().flat_map(|it| &it.0);
    simulated.map(|it| it.entity).chain(played.copied())
}

/// Cloths, what acts on them, and every entity that those name. Some of the last may be gone.
fn members(world: &mut World) -> Vec<Entity> {
    let mut actors = world.query_filtered::<EntityRef, (
        Allow<Disabled>,
        Or<(
            With<Cloth>,
            With<ClothCollider>,
            With<WindZone>,
            With<ClothGrab>,
            With<ClothAttachment>,
            With<ClothSeam>,
            With<ClothChains>,
            With<ClothWearer>,
            With<ClothPlayback>,
        )>,
    )>();
    let mut members = Vec::new();
    for actor in actors.iter(world).filter(|it| !is_avians(it.id(), world)) {
        members.push(actor.id());
        members.extend(actor.get::<Pins>().iter().flat_map(|it| it.groups()).filter_map(|it| it.1));
        members.extend(actor.get::<ClothAttachment>().map(|it| it.cloth));
        members.extend(actor.get::<ClothGrab>().map(|it| it.cloth));
        members.extend(actor.get::<ClothSeam>().iter().flat_map(|it| [it.first, it.second]));
        members.extend(parts_of(actor));
        members.extend(chain_bones(actor, world));
    }
    let skins = members.iter().filter_map(|&it| skeleton(world.get_entity(it).ok()?));
    members.extend(skins.flat_map(|it| it.1).copied().collect::<Vec<_>>());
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

/// The entity's `MeshMaterial3d` of any type, and whether a scene can name that by its file.
fn material_of<'w>(
    entity: EntityRef<'w>,
    world: &World,
    registry: &TypeRegistry,
) -> Option<(&'w dyn Reflect, bool)> {
    let material = entity.archetype().components().iter().find_map(|&id| {
        let kind = registry.get(world.components().get_info(id)?.type_id()?)?;
        kind.type_info().type_path_table().ident().filter(|&it| it == "MeshMaterial3d")?;
        kind.data::<ReflectComponent>()?.reflect(entity)
    })?;
    let handle = material.reflect_ref().as_tuple_struct().ok()?.field(0)?.try_as_reflect()?;
    let handles = registry.get_type_data::<ReflectHandle>(handle.as_any().type_id());
    let handle = handles.and_then(|it| it.downcast_handle_untyped(handle.as_any()));
    Some((material, handle.is_some_and(|it| it.path().is_some())))
}

fn label(entity: EntityRef) -> String {
    match entity.get::<Name>() {
        Some(name) => format!("entity {} \"{name}\"", entity.id()),
        None => format!("entity {}", entity.id()),
    }
}

fn is_mesh_collider(entity: EntityRef) -> bool {
    entity.get::<ClothCollider>().is_some_and(|it| it.shape.is_mesh())
}

struct Writer<'w> {
    world: &'w World,
    registry: &'w TypeRegistry,
    ids: EntityHashMap<Entity>,
    /// The components of the entity at hand, and what of it cannot be saved.
    components: Vec<Box<dyn PartialReflect>>,
    left_out: Vec<String>,
    #[cfg(feature = "pbr")]
    materials: crate::cloth::scene::MaterialPacker,
}

impl Writer<'_> {
    fn push<C: Component + PartialReflect>(&mut self, component: Option<C>) {
        if let Some(mut component) = component {
            C::map_entities(&mut component, &mut self.ids);
            self.components.push(Box::new(component));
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

    fn add_playback(&mut self, entity: EntityRef) {
        match entity.get::<ClothPlayback>().map(|it| it.recording.path()) {
            Some(Some(_)) => {
                self.copy::<ClothPlayback>(entity);
                self.copy::<ClothPlaybackParts>(entity);
            }
            Some(None) => self.left_out.push(
                "its `ClothPlayback`, whose recording has no file; write that to one, and play it from there".into(),
            ),
            None => {}
        }
    }

    /// Adds the components that hold assets. An asset goes into the scene file unless it has a file of its own.
    /// Says whether the entity will have a mesh.
    fn add_shapes(&mut self, entity: EntityRef, is_part: bool) -> Result<bool, String> {
        let mut assets = EmbeddedAssets::default();
        let mut has_mesh = is_part || is_cloth_or_player(entity);
        match entity.get::<Cloth>() {
            Some(Cloth::Mesh(mesh)) => assets.cloth = self.embed(mesh)?,
            Some(Cloth::ByHand) => {
                self.copy::<ClothParticles>(entity);
                self.copy::<ClothConstraints>(entity);
            }
            Some(Cloth::Sheet { .. }) => {}
            None => {
                match entity.get::<Mesh3d>().filter(|_| !has_mesh).map(|it| (it, self.embed(it))) {
                    Some((mesh, Ok(embedded))) => {
                        self.push(embedded.is_none().then(|| mesh.clone()));
                        (assets.collider, has_mesh) = (embedded, true);
                    }
                    Some((_, Err(cause))) if is_mesh_collider(entity) => return Err(cause),
                    // Cloth moves the same without a mesh that is only drawn.
                    Some((_, Err(cause))) => {
                        self.left_out.push(format!("what draws it, as {cause}"))
                    }
                    None => {}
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
        if let Some((bindposes, joints)) = skeleton(entity).filter(|_| has_mesh && !is_part) {
            let all = self.world.get_resource::<Assets<SkinnedMeshInverseBindposes>>();
            let bindposes = all.and_then(|it| it.get(bindposes));
            let bindposes = bindposes.ok_or("its skin has not loaded; save again once it has")?;
            assets.inverse_bindposes = bindposes.iter().map(Mat4::to_cols_array).collect();
            assets.joints = joints.to_vec();
        }
        #[cfg(feature = "gpu")]
        if has_mesh {
            assets.morph_weights =
                crate::cloth::render::given_weights::given_morph_weights(entity, self.world);
        }
        self.push(Some(assets).filter(|it| *it != default()));
        Ok(has_mesh)
    }

    fn add_material(&mut self, entity: EntityRef) {
        let Some((material, has_file)) = material_of(entity, self.world, self.registry) else {
            return;
        };
        if let Some(copy) = material.reflect_clone().ok().filter(|_| has_file) {
            return self.components.push(copy.into_partial_reflect());
        }
        #[cfg(feature = "pbr")]
        if let Some(standard) = material.downcast_ref::<MeshMaterial3d<StandardMaterial>>() {
            let user = self.ids[&entity.id()];
            return self.left_out.extend(self.materials.add(
                user,
                standard.id(),
                self.world,
                self.registry,
            ));
        }
        self.left_out.push(format!(
            "its `{}`, since only a `StandardMaterial` can be saved, with the feature `pbr`; insert it again after loading",
            material.reflect_short_type_path()
        ));
    }

    /// The mesh as a scene file holds it, or `None` if the mesh has a file of its own.
    fn embed(&mut self, handle: &Handle<Mesh>) -> Result<Option<EmbeddedMesh>, String> {
        if handle.path().is_some() {
            return Ok(None);
        }
        let mesh = self.world.get_resource::<Assets<Mesh>>().and_then(|it| it.get(handle));
        let mesh = mesh.ok_or("its mesh does not exist; add that, or despawn the entity")?;
        EmbeddedMesh::new(mesh, |it| self.left_out.push(it))
            .map(Some)
            .map_err(|problem| problem.to_string())
    }
}
