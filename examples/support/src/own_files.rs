//! Opens users' own scene, OBJ and glTF files, however their tools have saved them.

use std::{
    io,
    path::{Path, PathBuf},
};

use bevy::{
    asset::{
        AssetLoader, AssetPath, LoadContext, LoadState,
        io::{Reader, VecReader},
    },
    ecs::reflect::ReflectResource,
    prelude::*,
    reflect::TypeRegistryArc,
    world_serialization::WorldAssetLoader,
};
use bevy_drape::prelude::*;

use crate::{
    actors::{self, Actor},
    exhibits::clear,
    games,
    model::Model,
    outline::Outline,
    scenes::InScene,
    text,
};

/// In m: how far above the ground an OBJ starts.
const DROP: f32 = 0.3;

/// The loaders that [`OwnFile`] needs.
pub struct OwnFilesPlugin;

impl Plugin for OwnFilesPlugin {
    fn build(&self, app: &mut App) {
        app.init_asset::<SceneFile>()
            .init_asset_loader::<SceneFileLoader>()
            .register_asset_loader(ObjLoader)
            .add_systems(Update, spawn_scene_files);
    }
}

/// A file that has been checked as far as it can be without an app.
#[derive(Clone)]
pub struct OwnFile {
    /// It is absolute, unless the file is in memory.
    pub path: PathBuf,
    /// What is chosen of a glTF file. It is empty for any other.
    pub outline: Outline,
    kind: Kind,
    /// For a glTF file, beside its own.
    properties: ClothProperties,
}

#[derive(Clone, Copy)]
enum Kind {
    Scene,
    Gltf,
    /// With the corners of its box.
    Obj([Vec3; 2]),
}

impl OwnFile {
    /// Fails with the cause if the file is missing, of another kind, or a broken mesh.
    pub fn new(path: &Path) -> Result<Self, String> {
        let unreadable = |error: io::Error| format!("cannot read {}: {error}", path.display());
        let name = path.to_string_lossy().to_lowercase();
        let kind = match name.rsplit('.').next() {
            Some("ron" | "scn") => std::fs::read(path).map(|_| Kind::Scene).map_err(unreadable)?,
            Some("gltf" | "glb") => Model::read_whole(path).map(|_| Kind::Gltf)?,
            Some("obj") => {
                let positions = Model::read_whole(path)?.positions.into_iter();
                let low = positions.clone().fold(Vec3::MAX, Vec3::min);
                Kind::Obj([low, positions.fold(Vec3::MIN, Vec3::max)])
            }
            _ => {
                let cause = "it is not a .scn.ron, .obj, .gltf or .glb file; export it as one";
                return Err(unreadable(io::Error::other(cause)));
            }
        };
        let path = path.canonicalize().map_err(unreadable)?;
        let outline = match kind {
            Kind::Gltf => Outline::of(&std::fs::read(&path).map_err(unreadable)?)?,
            _ => default(),
        };
        Ok(Self { path, outline, kind, properties: default() })
    }

    /// A glTF file of these `bytes`, at a relative `path` in Bevy's source `embedded`.
    pub fn in_memory(path: PathBuf, bytes: &[u8]) -> Result<Self, String> {
        let name = path.file_name().unwrap_or_default().display();
        let outline = Outline::of(bytes).map_err(|cause| format!("cannot read {name}: {cause}"))?;
        Ok(Self { path, outline, kind: Kind::Gltf, properties: default() })
    }

    /// Has its outline [guess](Outline::guess).
    pub fn dressed_by_names(mut self) -> Self {
        self.outline.guess();
        self
    }

    /// Gives a glTF file's node a property.
    pub fn set_property(&mut self, node: &str, property: &str, value: &str) -> Result<(), String> {
        self.check_is_gltf("properties")?;
        self.properties = self.properties.clone().with(node, property, value);
        Ok(())
    }

    /// Has a glTF file play the clip of this name, and not its first.
    pub fn choose_clip(&mut self, name: &str) -> Result<(), String> {
        self.check_is_gltf("clips")?;
        let file = self.path.display();
        let names = &self.outline.clips;
        self.outline.clip =
            names.iter().position(|it| it.eq_ignore_ascii_case(name)).ok_or_else(|| match names
                .is_empty()
            {
                true => format!("{file} has no clips; leave out --clip"),
                false => format!("{file} has no clip \"{name}\"; use one of: {}", names.join(", ")),
            })?;
        Ok(())
    }

    fn check_is_gltf(&self, what: &str) -> Result<(), String> {
        match self.kind {
            Kind::Gltf => Ok(()),
            _ => Err(format!("{} has no {what}; open a .gltf or .glb file", self.path.display())),
        }
    }

    /// The folder that paths in it count from: the nearest above it named `assets`, or else its own.
    pub fn assets_folder(&self) -> &Path {
        let mut folders = self.path.ancestors().skip(1);
        let own = folders.clone().next().unwrap_or(&self.path);
        folders.find(|it| it.ends_with("assets")).unwrap_or(own)
    }

    /// Whether it is a `.scn.ron` file.
    pub fn is_scene(&self) -> bool {
        matches!(self.kind, Kind::Scene)
    }

    /// Whether it is a bare mesh, which has no pins.
    pub fn is_obj(&self) -> bool {
        matches!(self.kind, Kind::Obj(_))
    }

    /// Clears the last scene and spawns this one. It reloads as it changes if it is within `assets`,
    /// the app's folder. An OBJ or glTF file has `scale` metres to a unit.
    pub fn open(&self, world: &mut World, assets: &Path, scale: f32) {
        clear(world);
        let path = AssetPath::from(self.path.strip_prefix(assets).unwrap_or(&self.path).to_owned());
        let path = if self.path.is_relative() { path.with_source("embedded") } else { path };
        let server = world.resource::<AssetServer>().clone();
        let loader = server.load_builder().override_unapproved();
        match self.kind {
            Kind::Scene => _ = world.spawn((InScene, SceneFileRoot(loader.load(path)))),
            Kind::Gltf => {
                games::ground(world);
                let root = actors::actor(world, path, Some(self.outline.clip));
                let size = Transform::from_scale(Vec3::splat(scale));
                let chosen = self.outline.nodes.iter().filter(|it| it.1);
                let properties =
                    chosen.fold(self.properties.clone(), |all, it| all.with(&it.0, "cloth", true));
                world.entity_mut(root).insert((size, properties));
            }
            Kind::Obj([low, high]) => {
                games::ground(world);
                let foot = scale * low.midpoint(high).with_y(low.y);
                let place = Transform::from_translation(Vec3::Y * DROP - foot);
                let cloth = Cloth::from_mesh(loader.load(path));
                world.spawn((InScene, cloth, place.with_scale(Vec3::splat(scale))));
            }
        }
    }
}

/// Why the scene or glTF file that is open could not be loaded, if it could not.
pub fn scene_failure(world: &World) -> Option<String> {
    let scene = world
        .try_query::<&SceneFileRoot>()
        .and_then(|mut it| Some(it.iter(world).next()?.0.id().untyped()));
    let model = || Some(world.try_query::<&Actor>()?.iter(world).next()?.file.id().untyped());
    match world.resource::<AssetServer>().load_state(scene.or_else(model)?) {
        LoadState::Failed(error) => Some(error.to_string()),
        _ => None,
    }
}

/// A type of its own gets the file to our loader, whatever its extension.
#[derive(Asset, TypePath)]
pub struct SceneFile(Handle<DynamicWorld>);

/// Gets the file's scene as its children.
#[derive(Component)]
#[require(Transform, Visibility)]
pub struct SceneFileRoot(pub Handle<SceneFile>);

fn spawn_scene_files(
    mut commands: Commands,
    roots: Query<(Entity, &SceneFileRoot), Without<DynamicWorldRoot>>,
    files: Res<Assets<SceneFile>>,
) {
    for (entity, root) in &roots {
        if let Some(SceneFile(scene)) = files.get(&root.0) {
            commands.entity(entity).insert(DynamicWorldRoot(scene.clone()));
        }
    }
}

/// Bevy's own loader refuses a byte order mark, and its spawner panics at a type out of place.
#[derive(TypePath)]
struct SceneFileLoader {
    bevys: WorldAssetLoader,
    registry: TypeRegistryArc,
}

impl FromWorld for SceneFileLoader {
    fn from_world(world: &mut World) -> Self {
        let registry = world.resource::<AppTypeRegistry>().0.clone();
        Self { bevys: WorldAssetLoader::from_world(world), registry }
    }
}

impl SceneFileLoader {
    fn check(&self, scene: &DynamicWorld) -> io::Result<()> {
        let registry = self.registry.read();
        let components = scene.entities.iter().flat_map(|it| &it.components).map(|it| (it, false));
        for (value, is_resource) in components.chain(scene.resources.iter().map(|it| (it, true))) {
            let Some(info) = value.get_represented_type_info() else { continue };
            let (id, name) = (info.type_id(), info.type_path());
            if registry.get_type_data::<ReflectComponent>(id).is_none()
                || registry.get_type_data::<ReflectResource>(id).is_some() != is_resource
            {
                let role = if is_resource { "resource" } else { "component" };
                return Err(io::Error::other(format!(
                    "`{name}` is not a {role}; move or remove it"
                )));
            }
        }
        Ok(())
    }
}

impl AssetLoader for SceneFileLoader {
    type Asset = SceneFile;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> io::Result<SceneFile> {
        let mut text = VecReader::new(text::decode(&read_all(reader).await?).into_bytes());
        let scene = self.bevys.load(&mut text, &(), context).await.map_err(io::Error::other)?;
        self.check(&scene)?;
        Ok(SceneFile(context.add_labeled_asset("Scene", scene)))
    }
}

#[derive(TypePath)]
struct ObjLoader;

impl AssetLoader for ObjLoader {
    type Asset = Mesh;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> io::Result<Mesh> {
        let model = Model::from_obj(&read_all(reader).await?).map_err(io::Error::other)?;
        Ok(model.mesh().0)
    }

    fn extensions(&self) -> &[&str] {
        &["obj", "OBJ"]
    }
}

async fn read_all(reader: &mut dyn Reader) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).await?;
    Ok(bytes)
}
