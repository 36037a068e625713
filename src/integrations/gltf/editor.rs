//! Reads a spawned scene. Bevy makes an entity of each node, and under it one of each primitive, which has the mesh.

use bevy::{
    camera::primitives::Aabb,
    ecs::{query::QueryData, system::SystemParam},
    gltf::{GltfExtras, GltfMaterialName, GltfMeshExtras},
    mesh::{morph::MeshMorphWeights, skinning::SkinnedMesh},
    prelude::*,
};

use super::{
    overrides::ClothProperties,
    paint_file::{PaintOrigin, SavedPins},
    properties::Properties,
};
use crate::{ClothPaint, PinMask};

/// The most names that a message lists.
const MOST_NAMES: usize = 80;

/// Reads a spawned scene, and adds components to it.
#[derive(SystemParam)]
pub(super) struct SceneEditor<'w, 's> {
    pub commands: Commands<'w, 's>,
    pub roots: Query<'w, 's, (&'static WorldAssetRoot, Option<&'static ClothProperties>)>,
    children: Query<'w, 's, &'static Children>,
    pub nodes: Query<'w, 's, (&'static Name, Option<&'static GltfExtras>), Without<Mesh3d>>,
    pub primitives: Query<'w, 's, Primitive>,
    pub transforms: Query<'w, 's, &'static Transform>,
    pub world_poses: TransformHelper<'w, 's>,
    pub meshes: Res<'w, Assets<Mesh>>,
}

#[derive(QueryData)]
pub(super) struct Primitive {
    pub entity: Entity,
    pub mesh: &'static Mesh3d,
    /// Under Bevy's `rotate_meshes` this turns the mesh back.
    pub place: &'static Transform,
    pub material: Option<&'static GltfMaterialName>,
    pub bounds: Option<&'static Aabb>,
    pub mask: Option<&'static PinMask>,
    pub paint: Option<&'static ClothPaint>,
    pub origin: Option<&'static PaintOrigin>,
    pub saved_pins: Option<&'static SavedPins>,
    pub skin: Option<&'static SkinnedMesh>,
    pub morphs: Has<MeshMorphWeights>,
    extras: Option<&'static GltfExtras>,
    mesh_extras: Option<&'static GltfMeshExtras>,
}

/// The entities of one scene that have names and no meshes.
pub(super) struct Nodes(pub Vec<(Entity, String)>);

impl Nodes {
    pub fn find(&self, name: &str) -> Result<Entity, String> {
        let names: Vec<&str> = self.0.iter().map(|it| it.1.as_str()).collect();
        Ok(self.0[find_name(name, &names, "node or bone")?].0)
    }
}

/// The index of `name` among `names`, in any letter case unless that is ambiguous. `what` says what they name.
pub(super) fn find_name(name: &str, names: &[&str], what: &str) -> Result<usize, String> {
    let exact = names.iter().position(|&it| it == name);
    exact
        .or_else(|| names.iter().position(|it| it.to_lowercase() == name.to_lowercase()))
        .ok_or_else(|| {
            let mut names = names.to_vec();
            names.sort_by_cached_key(|it| strsim::damerau_levenshtein(name, it));
            let listed: Vec<String> =
                names.iter().take(MOST_NAMES).map(|it| format!("\"{it}\"")).collect();
            let rest = match &listed[..] {
                [] => return format!("there is no {what} \"{name}\", nor any other"),
                [_] => String::new(),
                [_, others @ ..] => format!(", and the others are {}", others.join(", ")),
            };
            let more = if names.len() > MOST_NAMES { " and more" } else { "" };
            format!("there is no {what} \"{name}\"; the nearest is {}{rest}{more}", listed[0])
        })
}

impl SceneEditor<'_, '_> {
    /// The descendants of `root`, without those of a scene within it, which gets its properties by itself.
    pub fn own_entities(&self, root: Entity) -> Vec<Entity> {
        let children = |entity: Entity| self.children.get(entity).into_iter().flatten().copied();
        let (mut all, mut next) = (Vec::from_iter(children(root)), 0);
        while let Some(&entity) = all.get(next) {
            all.extend(children(entity).filter(|_| !self.roots.contains(entity)));
            next += 1;
        }
        all
    }

    pub fn primitives_of(&self, node: Entity) -> Vec<Entity> {
        self.primitives
            .iter_many(self.children.get(node).into_iter().flatten())
            .map(|it| it.entity)
            .collect()
    }

    /// Blender lets an object have a bone's name, so a node without a mesh comes first.
    pub fn find_bone(&self, name: &str, nodes: &Nodes) -> Result<Entity, String> {
        let bone = nodes.0.iter().find(|it| it.1 == name && self.primitives_of(it.0).is_empty());
        bone.map_or_else(|| nodes.find(name), |it| Ok(it.0))
    }

    /// Blender has properties on an object's mesh data too, and other exporters on its primitives. The object's own
    /// overrule them.
    pub fn properties_of(&self, node: Entity) -> Properties {
        let mut properties = Properties::default();
        for primitive in self.primitives.iter_many(self.primitives_of(node)) {
            let extras =
                [primitive.mesh_extras.map(|it| &it.value), primitive.extras.map(|it| &it.value)];
            extras.into_iter().flatten().for_each(|json| properties.read_extras(json));
        }
        if let Ok((_, Some(extras))) = self.nodes.get(node) {
            properties.read_extras(&extras.value);
        }
        properties
    }
}
