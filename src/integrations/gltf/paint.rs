//! Keeps the `_PIN` attribute, which Bevy's loader drops, as a [`PinMask`] on its primitive.

use bevy::{
    asset::LoadContext,
    gltf::extensions::{ErasedGltfExtensionHandler, GltfExtensionHandler},
    mesh::MeshVertexAttribute,
    platform::collections::HashMap,
    prelude::*,
};
use gltf::{
    Accessor, Primitive, Semantic,
    accessor::{DataType, Dimensions, Item, Iter},
};

use crate::PinMask;

/// Hooks into the glTF loader. Bevy gives each file a copy of its own.
#[derive(Clone, Default)]
pub(super) struct PaintReader {
    /// Each vertex's paint, by the indices of mesh and primitive.
    masks: HashMap<[usize; 2], Vec<f32>>,
}

impl GltfExtensionHandler for PaintReader {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(self.clone())
    }

    async fn on_gltf_primitive(
        &mut self,
        _: &mut LoadContext<'_>,
        _: &gltf::Gltf,
        mesh: &gltf::Mesh<'_>,
        primitive: &Primitive<'_>,
        buffers: &[Vec<u8>],
        _: &HashMap<Box<str>, MeshVertexAttribute>,
        _: bool,
        _: bool,
        _: &mut Option<Mesh>,
    ) {
        self.masks.extend(
            read_mask(primitive, buffers).map(|it| ([mesh.index(), primitive.index()], it)),
        );
    }

    fn on_spawn_mesh_and_material(
        &mut self,
        _: &mut LoadContext<'_>,
        primitive: &Primitive,
        mesh: &gltf::Mesh,
        _: &gltf::Material,
        entity: &mut EntityWorldMut,
        _: &str,
    ) {
        if let Some(mask) = self.masks.get(&[mesh.index(), primitive.index()]) {
            entity.insert(PinMask(mask.clone()));
        }
    }
}

fn read_mask(primitive: &Primitive, buffers: &[Vec<u8>]) -> Option<Vec<f32>> {
    // Blender 3.4 adds an underscore of its own.
    let is_mask = |it: &Semantic| matches!(it, Semantic::Extras(name) if name.trim_start_matches('_').eq_ignore_ascii_case("pin"));
    let (_, accessor) = primitive.attributes().find(|it| is_mask(&it.0))?;
    let scale = |most: f32| if accessor.normalized() { most.recip() } else { 1.0 };
    let mask = match accessor.data_type() {
        DataType::F32 => first_components::<f32>(&accessor, buffers, 1.0),
        DataType::U16 => first_components::<u16>(&accessor, buffers, scale(65535.0)),
        DataType::U8 => first_components::<u8>(&accessor, buffers, scale(255.0)),
        _ => None,
    }?;
    // To shade a mesh that has no normals, Bevy gives each corner a vertex of its own.
    let is_unwelded = primitive.get(&Semantic::Normals).is_none()
        && primitive.mode() == gltf::mesh::Mode::Triangles;
    let reader = primitive.reader(|it| buffers.get(it.index()).map(Vec::as_slice));
    match reader.read_indices().filter(|_| is_unwelded) {
        Some(indices) => indices.into_u32().map(|it| mask.get(it as usize).copied()).collect(),
        None => Some(mask),
    }
}

/// Paint may be a number, or a colour whose red counts.
fn first_components<T: Item + Copy + Into<f32>>(
    accessor: &Accessor,
    buffers: &[Vec<u8>],
    scale: f32,
) -> Option<Vec<f32>> {
    let data = |it: gltf::Buffer| buffers.get(it.index()).map(Vec::as_slice);
    let (accessor, scaled) = (accessor.clone(), |it: T| it.into() * scale);
    Some(match accessor.dimensions() {
        Dimensions::Scalar => Iter::<T>::new(accessor, data)?.map(scaled).collect(),
        Dimensions::Vec3 => Iter::<[T; 3]>::new(accessor, data)?.map(|it| scaled(it[0])).collect(),
        Dimensions::Vec4 => Iter::<[T; 4]>::new(accessor, data)?.map(|it| scaled(it[0])).collect(),
        _ => return None,
    })
}
