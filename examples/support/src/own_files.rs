//! Opens users' own scene, OBJ and glTF files, however their tools have saved them.

use std::{
    io,
    path::{Path, PathBuf},
};

use bevy::{
    asset::{AssetLoader, AssetPath, LoadContext, LoadState, io::Reader},
    prelude::*,
};
use bevy_drape::prelude::*;

use crate::{
    actors::{self, Actor},
    exhibits::clear,
    games,
    model::Model,
    outline::Outline,
    scenes::InScene,
};

/// In m: how far above the ground an OBJ starts.
const DROP: f32 = 0.3;

/// The loader that [`OwnFile`] needs.
pub struct OwnFilesPlugin;

impl Plugin for OwnFilesPlugin {
    fn build(&self, app: &mut App) {
        app.register_asset_loader(ObjLoader);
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
            Kind::Scene => _ = world.spawn((InScene, DynamicWorldRoot(loader.load(path)))),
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
        .try_query::<&DynamicWorldRoot>()
        .and_then(|mut it| Some(it.iter(world).next()?.0.id().untyped()));
    let model = || Some(world.try_query::<&Actor>()?.iter(world).next()?.file.id().untyped());
    match world.resource::<AssetServer>().load_state(scene.or_else(model)?) {
        LoadState::Failed(error) => Some(error.to_string()),
        _ => None,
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
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let model = Model::from_obj(&bytes).map_err(io::Error::other)?;
        Ok(model.mesh().0)
    }

    fn extensions(&self) -> &[&str] {
        &["obj", "OBJ"]
    }
}
