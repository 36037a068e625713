//! Gives a scene's entities the components that its nodes' properties ask for.
//!
//! Bevy makes an entity of each node, and under it one of each primitive, which has the mesh.

use bevy::{
    camera::primitives::Aabb,
    ecs::system::SystemParam,
    gltf::{GltfExtras, GltfMeshExtras},
    mesh::skinning::SkinnedMesh,
    prelude::*,
    world_serialization::WorldInstanceReady,
};

use super::{
    overrides::ClothProperties,
    properties::{ColliderKind, NodeSettings, Properties},
};
use crate::{
    Cloth, ClothCollider, ClothDetail, ClothError, ClothProblem, ClothSkin, FitClothColliders,
    PinMask, Pins, SelfCollision,
};

/// Reads a spawned scene, and adds components to it.
#[derive(SystemParam)]
pub(super) struct SceneEditor<'w, 's> {
    commands: Commands<'w, 's>,
    errors: MessageWriter<'w, ClothError>,
    roots: Query<'w, 's, (&'static WorldAssetRoot, Option<&'static ClothProperties>)>,
    children: Query<'w, 's, &'static Children>,
    nodes: Query<'w, 's, (&'static Name, Option<&'static GltfExtras>), Without<Mesh3d>>,
    primitives: Query<'w, 's, Primitive>,
    transforms: Query<'w, 's, &'static Transform>,
}

#[derive(bevy::ecs::query::QueryData)]
pub(super) struct Primitive {
    entity: Entity,
    mesh: &'static Mesh3d,
    extras: Option<&'static GltfMeshExtras>,
    bounds: Option<&'static Aabb>,
    mask: Option<&'static PinMask>,
    skin: Option<&'static SkinnedMesh>,
}

/// The entities of one scene that have names and no meshes.
struct Nodes(Vec<(Entity, String)>);

impl Nodes {
    fn find(&self, name: &str) -> Result<Entity, String> {
        let exact = self.0.iter().find(|it| it.1 == name);
        let found =
            exact.or_else(|| self.0.iter().find(|it| it.1.to_lowercase() == name.to_lowercase()));
        found.map(|it| it.0).ok_or_else(|| {
            let nearest = self.0.iter().min_by_key(|it| strsim::damerau_levenshtein(name, &it.1));
            format!(
                "there is no node or bone \"{name}\"; the nearest is \"{}\"",
                nearest.map_or("", |it| &it.1)
            )
        })
    }
}

pub(super) fn apply_properties(ready: On<WorldInstanceReady>, mut editor: SceneEditor) {
    let Ok((scene, overrules)) = editor.roots.get(ready.entity) else { return };
    let file = scene.0.path().map_or_else(|| "a scene".into(), |it| it.without_label().to_string());
    let entities = editor.own_entities(ready.entity).into_iter();
    let nodes = Nodes(
        entities.filter_map(|it| Some((it, editor.nodes.get(it).ok()?.0.to_string()))).collect(),
    );

    let mut problems = Vec::new();
    let mut overruled = Vec::new();
    for [node, property, value] in overrules.map_or(Vec::new(), |it| it.0.clone()) {
        match nodes.find(&node) {
            Ok(node) => overruled.push((node, property, value)),
            Err(cause) => {
                problems.push((ready.entity, format!("{file}, `ClothProperties`: {cause}")))
            }
        }
    }
    for (node, name) in &nodes.0 {
        let mut report =
            |cause: String| problems.push((*node, format!("{file}, node \"{name}\": {cause}")));
        let mut properties = editor.properties_of(*node);
        overruled.iter().filter(|it| it.0 == *node).for_each(|it| properties.set(&it.1, &it.2));
        let settings = properties.settings(&mut report);
        let outcome = match (settings.is_cloth, settings.collider) {
            (true, Some(_)) => Err("it is both cloth and a collider; remove one property".into()),
            (true, None) => editor.make_cloth(*node, &settings, &nodes),
            (false, Some(collider)) => editor.make_collider(*node, collider, settings.friction),
            (false, None) => Ok(()),
        };
        outcome.unwrap_or_else(report);
    }
    problems.dedup();
    for (entity, text) in problems {
        error!("{text}");
        editor
            .errors
            .write(ClothError { entity: Some(entity), problem: ClothProblem::BadProperty(text) });
    }
}

impl SceneEditor<'_, '_> {
    /// The descendants of `root`, without those of a scene within it, which gets its properties by itself.
    fn own_entities(&self, root: Entity) -> Vec<Entity> {
        let children = |entity: Entity| self.children.get(entity).into_iter().flatten().copied();
        let (mut all, mut next) = (Vec::from_iter(children(root)), 0);
        while let Some(&entity) = all.get(next) {
            all.extend(children(entity).filter(|_| !self.roots.contains(entity)));
            next += 1;
        }
        all
    }

    fn primitives_of(&self, node: Entity) -> Vec<Entity> {
        self.primitives
            .iter_many(self.children.get(node).into_iter().flatten())
            .map(|it| it.entity)
            .collect()
    }

    /// Blender has properties on an object's mesh data too. The object's own overrule them.
    fn properties_of(&self, node: Entity) -> Properties {
        let mut properties = Properties::default();
        let of_mesh = self
            .primitives
            .iter_many(self.primitives_of(node))
            .find_map(|it| Some(&it.extras?.value));
        let of_node = self.nodes.get(node).ok().and_then(|it| Some(&it.1?.value));
        of_mesh.into_iter().chain(of_node).for_each(|json| properties.read_extras(json));
        properties
    }

    fn make_cloth(
        &mut self,
        node: Entity,
        settings: &NodeSettings,
        nodes: &Nodes,
    ) -> Result<(), String> {
        let bone = settings.bone.as_deref().map(|it| nodes.find(it)).transpose()?;
        let proxy = settings.proxy.as_deref().map(|it| nodes.find(it)).transpose()?;
        let (own, proxies) = (self.primitives_of(node), proxy.map(|it| self.primitives_of(it)));
        if own.is_empty() {
            return Err("it has no mesh; put `cloth` on the object that has".into());
        }
        let simulated = match proxies.as_deref() {
            None => None,
            Some(&[only]) if proxy != Some(node) => self.primitives.get(only).ok(),
            Some(_) => {
                return Err(
                    "its `cloth_proxy` must be another object, with a mesh of one material".into(),
                );
            }
        };
        let sources = self.primitives.iter_many(proxies.as_ref().unwrap_or(&own));
        let lowest = sources.filter_map(|it| Some(it.bounds?.min().y)).reduce(f32::min);
        if let Some((height, lowest)) = settings.pin_above.zip(lowest).filter(|it| it.0 <= it.1) {
            return Err(format!(
                "`cloth_pin_above` is {height}, which pins everything; raise it above {lowest}"
            ));
        }
        for drawn in self.primitives.iter_many(&own) {
            let source = simulated.as_ref().unwrap_or(&drawn);
            let pins = match (settings.is_unpinned, settings.pin_above) {
                (true, _) => Pins::default(),
                (false, Some(height)) => Pins::above(height),
                (false, None) => Pins::painted(),
            };
            let anchor = bone.or(source.skin.is_none().then_some(drawn.entity));
            let mut entity = self.commands.entity(drawn.entity);
            entity.insert((Cloth::from_mesh(source.mesh.0.clone()), Pins { anchor, ..pins }));
            entity.insert((settings.fabric, settings.self_collision, settings.motion));
            entity.insert(ClothDetail {
                subdivisions: settings.subdivisions,
                drawn: proxy.map(|_| drawn.mesh.0.clone()),
            });
            settings.guide.map(|it| entity.insert(it));
            settings.pressure.map(|it| entity.insert(it));
            if let Some(simulated) = &simulated {
                entity.remove::<PinMask>();
                simulated.mask.cloned().map(|it| entity.insert(it));
                // The renderer fails on a `SkinnedMesh` whose mesh has no weights.
                match (simulated.skin.cloned(), drawn.skin) {
                    (Some(SkinnedMesh { inverse_bindposes, joints }), None) => {
                        entity.insert(ClothSkin { inverse_bindposes, joints });
                    }
                    (skin, _) => _ = skin.map(|it| entity.insert(it)),
                }
                // Each material simulates a copy of the proxy, and the copies must not meet.
                entity.insert_if(SelfCollision::Off, || own.len() > 1);
            }
        }
        if let Some(simulated) = simulated {
            self.commands.entity(simulated.entity).remove::<(Mesh3d, SkinnedMesh)>();
        }
        Ok(())
    }

    fn make_collider(
        &mut self,
        node: Entity,
        kind: ColliderKind,
        friction: Option<f32>,
    ) -> Result<(), String> {
        if friction.is_some_and(|it| it < 0.0) {
            return Err("`cloth_friction` is negative; set it to zero or more".into());
        }
        let primitives = self.primitives_of(node);
        let boxes = self
            .primitives
            .iter_many(&primitives)
            .filter_map(|it| it.bounds.map(|it| [it.min(), it.max()]));
        // A node without a mesh is one of Blender's empties, which reach from -1 to 1.
        let [low, high] = boxes
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
            .unwrap_or([Vec3A::NEG_ONE, Vec3A::ONE]);
        let (size, mut place) =
            (Vec3::from(high - low), Transform::from_translation(low.midpoint(high).into()));
        let collider = match kind {
            ColliderKind::Body
                if !self
                    .primitives
                    .iter_many(self.own_entities(node))
                    .any(|it| it.skin.is_some()) =>
            {
                return Err(
                    "it has no skinned mesh; set `cloth_collider` to mesh or a shape".into()
                );
            }
            ColliderKind::Body => {
                let request =
                    friction.map_or_else(default, |friction| FitClothColliders { friction });
                self.commands.entity(node).insert(request);
                return Ok(());
            }
            ColliderKind::Mesh if primitives.is_empty() => {
                return Err("it has no mesh; set `cloth_collider` to a shape".into());
            }
            ColliderKind::Mesh
                if self.primitives.iter_many(&primitives).any(|it| it.skin.is_some()) =>
            {
                return Err("a skinned mesh bends; set `cloth_collider` to body".into());
            }
            ColliderKind::Mesh => {
                for primitive in primitives {
                    self.commands
                        .entity(primitive)
                        .insert(ClothCollider { friction, ..ClothCollider::mesh() });
                }
                return Ok(());
            }
            ColliderKind::Box => ClothCollider::cuboid(size),
            ColliderKind::Sphere => ClothCollider::sphere(0.5 * size.max_element()),
            ColliderKind::Capsule => {
                // A cylinder is made long by scaling it, and a capsule's ends must stay round.
                let scale = self.transforms.get(node).map_or(Vec3::ONE, |it| it.scale.abs());
                let scale = Vec3::select(scale.cmpgt(Vec3::ZERO), scale, Vec3::ONE);
                let size = size * scale;
                let along = Vec3::AXES[size.max_position()];
                let width = (size * (1.0 - along)).max_element();
                place.rotation = Quat::from_rotation_arc(Vec3::Y, along);
                place.scale = (place.rotation.inverse() * scale.recip()).abs();
                ClothCollider::capsule(0.5 * width, size.max_element() - width)
            }
        };
        self.commands.spawn((ClothCollider { friction, ..collider }, place, ChildOf(node)));
        Ok(())
    }
}
