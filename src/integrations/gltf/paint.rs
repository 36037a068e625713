//! Gives the primitives of a glTF file their paint as it loads: that of its attributes, and that of its paint file.

use bevy::{
    asset::{AssetPath, LoadContext, ReadAssetBytesError, io::AssetReaderError},
    gltf::{
        GltfLoaderSettings,
        extensions::{ErasedGltfExtensionHandler, GltfExtensionHandler},
    },
    mesh::MeshVertexAttribute,
    platform::collections::HashMap,
    prelude::*,
};
use gltf::{Primitive, Semantic};

use super::{
    attributes::{MeshPaint, PrimitivePaint, as_in_bevy, read_vectors},
    paint_file::{NodePaint, PaintFile, PaintOrigin, SavedPins, paint_path},
    unpainted::{MeshOptions, MeshSource},
};
use crate::{ClothError, ClothProblem, cloth::components::ColorsArePaint};

/// Hooks into the glTF loader. Bevy gives each file a copy of its own.
#[derive(Clone, Default)]
pub(super) struct PaintReader {
    options: MeshOptions,
    /// What the paint file calls each node.
    names: Vec<String>,
    /// `None` until the first primitive, whose hook is the first that can wait for a file.
    file: Option<PaintFile>,
    faults: Vec<String>,
    /// By the indices of the meshes.
    paints: HashMap<usize, MeshPaint>,
    shapes: HashMap<usize, MeshShape>,
    /// The file's buffers, as `convert_attribute` takes them. Empty unless a mesh has paint.
    buffers: Vec<Vec<u8>>,
}

/// Tells a mesh from what it was before an export.
#[derive(Clone)]
struct MeshShape {
    checksum: u32,
    /// For each primitive, as Bevy counts them.
    vertices: Vec<usize>,
}

/// On a scene's top entity: what is wrong with its paint file.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default)]
#[type_path = "bevy_drape"]
pub(super) struct PaintFaults(Vec<String>);

pub(super) fn report_faults(
    added: On<Add, PaintFaults>,
    faults: Query<&PaintFaults>,
    mut errors: MessageWriter<ClothError>,
) {
    for text in faults.get(added.entity).into_iter().flat_map(|it| &it.0) {
        error!("{text}");
        errors.write(ClothError {
            entity: Some(added.entity),
            problem: ClothProblem::BadProperty(text.clone()),
        });
    }
}

impl GltfExtensionHandler for PaintReader {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(self.clone())
    }

    fn on_root(
        &mut self,
        _: &mut LoadContext<'_>,
        gltf: &gltf::Gltf,
        settings: &GltfLoaderSettings,
    ) {
        self.options.usage = settings.load_meshes;
        if let Some(conversion) = settings.convert_coordinates {
            self.options.rotate_meshes = conversion.rotate_meshes;
        }
        let name_of =
            |node: gltf::Node<'_>| node.mesh().and(node.name()).unwrap_or("Node").to_owned();
        let names: Vec<String> = gltf.nodes().map(name_of).collect();
        let mut uses = HashMap::<&str, u32>::new();
        let numbered = names.iter().map(|name| {
            match uses.entry(name).and_modify(|it| *it += 1).or_insert(1) {
                1 => name.clone(),
                count => format!("{name} #{count}"),
            }
        });
        self.names = numbered.collect();
    }

    async fn on_gltf_primitive(
        &mut self,
        context: &mut LoadContext<'_>,
        _: &gltf::Gltf,
        mesh: &gltf::Mesh<'_>,
        primitive: &Primitive<'_>,
        buffers: &[Vec<u8>],
        custom: &HashMap<Box<str>, MeshVertexAttribute>,
        is_skinned: bool,
        _: bool,
        made: &mut Option<Mesh>,
    ) {
        if self.file.is_none() {
            let file = read_paint_file(context).await;
            self.file = Some(file.map_err(|cause| self.faults.push(cause)).unwrap_or_default());
            self.check_names();
        }
        if cfg!(feature = "inspector") || self.entries().next().is_some() {
            self.shapes.entry(mesh.index()).or_insert_with(|| MeshShape::of(mesh, buffers));
        }
        let paint =
            self.paints.entry(mesh.index()).or_insert_with(|| MeshPaint::read(mesh, buffers));
        // Another handler may have made the mesh, from compressed data.
        if made.is_none() && !paint.taken.is_empty() {
            if self.buffers.is_empty() {
                self.buffers = buffers.to_vec();
            }
            let source = MeshSource { mesh, primitive, buffers: &self.buffers, custom, is_skinned };
            *made = source.without(&paint.taken, &self.options);
        }
    }

    fn on_gltf_node(
        &mut self,
        _: &mut LoadContext<'_>,
        node: &gltf::Node,
        entity: &mut EntityWorldMut,
    ) {
        let Some(mesh) = node.mesh().map(|it| it.index()) else { return };
        let Some(MeshPaint { primitives: paints, .. }) = self.paints.get(&mesh) else { return };
        let (name, shape) = (&self.names[node.index()], self.shapes.get(&mesh));
        let paints = match shape.map(|it| self.repaint(name, it, paints)) {
            Some(Ok(repainted)) => repainted,
            outcome => {
                let cause = outcome.and_then(Result::err);
                self.faults
                    .extend(cause.map(|it| {
                        format!("node \"{name}\" is left as the glTF file has it: {it}")
                    }));
                paints.iter().map(|it| (it.clone(), None)).collect()
            }
        };

        let children = entity.get::<Children>().into_iter().flatten().copied();
        let primitives: Vec<Entity> =
            children.filter(|&it| entity.world().get::<Mesh3d>(it).is_some()).collect();
        entity.world_scope(|world| {
            for (primitive, (child, (paint, pins))) in
                primitives.into_iter().zip(paints).enumerate()
            {
                let mut child = world.entity_mut(child);
                paint.mask.map(|it| child.insert(it));
                paint.colors_are_paint.then(|| child.insert(ColorsArePaint));
                pins.map(|it| child.insert(it));
                if paint.layers != default() {
                    child.insert(paint.layers);
                }
                if let Some(shape) = shape {
                    child.insert(PaintOrigin {
                        node: name.clone(),
                        mesh: shape.checksum,
                        primitive,
                    });
                }
            }
        });
    }

    fn on_scene_completed(
        &mut self,
        context: &mut LoadContext<'_>,
        _: &gltf::Scene,
        top: Entity,
        world: &mut World,
    ) {
        if !self.faults.is_empty() {
            // A node that is in several scenes has been at fault in each.
            self.faults.sort();
            self.faults.dedup();
            let file = paint_path(context.path().path());
            let texts = self.faults.iter().map(|it| format!("{}: {it}", file.display()));
            world.entity_mut(top).insert(PaintFaults(texts.collect()));
        }
    }
}

impl PaintReader {
    /// `rotate_meshes` is the default of the app's loader.
    pub fn new(rotate_meshes: bool) -> Self {
        Self { options: MeshOptions { rotate_meshes, ..default() }, ..default() }
    }

    fn entries(&self) -> impl Iterator<Item = &NodePaint> {
        self.file.iter().flat_map(|it| &it.nodes)
    }

    fn check_names(&mut self) {
        let strangers = self.entries().map(|it| &it.name).filter(|it| !self.names.contains(it));
        let fault = |name: &String| {
            let nearest = self.names.iter().min_by_key(|it| strsim::damerau_levenshtein(name, it));
            format!(
                "it paints the node \"{name}\", which the glTF file lacks; rename or delete that entry. The nearest is \"{}\"",
                nearest.map_or("", |it| it)
            )
        };
        let faults: Vec<String> = strangers.map(fault).collect();
        self.faults.extend(faults);
    }

    /// The `paints` of a node's primitives, with what the paint file makes of them.
    fn repaint(
        &self,
        name: &str,
        shape: &MeshShape,
        paints: &[PrimitivePaint],
    ) -> Result<Vec<(PrimitivePaint, Option<SavedPins>)>, String> {
        let mut repainted: Vec<_> = paints.iter().map(|it| (it.clone(), None)).collect();
        let entries: Vec<&NodePaint> = self.entries().filter(|it| it.name == name).collect();
        if entries.iter().filter(|it| it.mesh == shape.checksum).count() > 1 {
            return Err("it has two entries; merge them, or delete one".into());
        }
        let entry = match entries.iter().find(|it| it.mesh == shape.checksum) {
            Some(entry) if entry.primitives.len() <= paints.len() => entry,
            None if entries.is_empty() => return Ok(repainted),
            _ => {
                return Err("its mesh has changed since it was painted; paint it again and save, or bring back the old mesh".into());
            }
        };
        for ((saved, &vertices), (paint, pins)) in
            entry.primitives.iter().zip(&shape.vertices).zip(&mut repainted)
        {
            *pins = saved.apply(paint, vertices)?;
        }
        Ok(repainted)
    }
}

/// A missing file is an empty one. Bevy loads the glTF file again when one that it has read changes.
async fn read_paint_file(context: &mut LoadContext<'_>) -> Result<PaintFile, String> {
    let gltf = context.path();
    let path = AssetPath::from(paint_path(gltf.path())).with_source(gltf.source().clone_owned());
    match context.read_asset_bytes(path).await {
        // Some web servers answer with their front page for any file that they lack.
        Ok(bytes) if cfg!(target_arch = "wasm32") && bytes.starts_with(b"<") => Ok(default()),
        Ok(bytes) => PaintFile::parse(&bytes),
        Err(ReadAssetBytesError::AssetReaderError(AssetReaderError::NotFound(_))) => Ok(default()),
        Err(error) => Err(format!("it cannot be read ({error}); make it readable, or delete it")),
    }
}

impl MeshShape {
    fn of(mesh: &gltf::Mesh, buffers: &[Vec<u8>]) -> Self {
        let (mut hasher, mut vertices) = (crc32fast::Hasher::new(), Vec::new());
        for primitive in mesh.primitives() {
            let accessor = primitive.get(&Semantic::Positions);
            let positions = accessor
                .as_ref()
                .and_then(|it| as_in_bevy(&primitive, read_vectors(it, buffers)?, buffers));
            // Only the number of compressed vertices is known here.
            let count =
                positions.as_ref().map(Vec::len).or(accessor.map(|it| it.count())).unwrap_or(0);
            hasher.update(&(count as u32).to_le_bytes());
            hasher.update(bytemuck::cast_slice(&positions.unwrap_or_default()));
            vertices.push(count);
        }
        Self { checksum: hasher.finalize(), vertices }
    }
}
