//! Makes the mesh of a glTF primitive without its paint.
//!
//! Bevy's loader warns of each attribute that it does not know, and can only be kept from that by being handed the whole mesh.

use bevy::{
    asset::RenderAssetUsages,
    gltf::{
        MorphTargetNames, PrimitiveMorphAttributesIter, gltf_ext::mesh::primitive_topology,
        vertex_attributes::convert_attribute,
    },
    mesh::{Indices, MeshVertexAttribute},
    platform::collections::HashMap,
    prelude::*,
};
use gltf::{Primitive, Semantic, mesh::util::ReadIndices};

/// How the loader was told to make a file's meshes.
#[derive(Clone, Default)]
pub(super) struct MeshOptions {
    pub usage: RenderAssetUsages,
    /// As in `GltfConvertCoordinates`.
    pub rotate_meshes: bool,
}

/// A primitive, with all that its mesh is made from.
pub(super) struct MeshSource<'a> {
    pub mesh: &'a gltf::Mesh<'a>,
    pub primitive: &'a Primitive<'a>,
    pub buffers: &'a Vec<Vec<u8>>,
    /// The attributes that the game has registered, which stay even if they are paint.
    pub custom: &'a HashMap<Box<str>, MeshVertexAttribute>,
    pub is_skinned: bool,
}

impl MeshSource<'_> {
    /// `None` leaves the mesh to Bevy, which reports what is wrong with it.
    pub fn without(&self, paint: &[Semantic], options: &MeshOptions) -> Option<Mesh> {
        let Self { primitive, buffers, custom, .. } = *self;
        let mut mesh = Mesh::new(primitive_topology(primitive.mode()).ok()?, options.usage);
        for (semantic, accessor) in primitive.attributes() {
            let is_dropped = match &semantic {
                Semantic::Joints(0) | Semantic::Weights(0) => !self.is_skinned,
                Semantic::Extras(name) if custom.contains_key(name.as_str()) => false,
                other => paint.contains(other),
            };
            if !is_dropped {
                match convert_attribute(semantic, accessor, buffers, custom, options.rotate_meshes)
                {
                    Ok((attribute, values)) => mesh.insert_attribute(attribute, values),
                    Err(error) => warn!("{error}"),
                }
            }
        }

        let reader = primitive.reader(|it| buffers.get(it.index()).map(Vec::as_slice));
        match reader.read_indices() {
            Some(ReadIndices::U32(wide)) => mesh.insert_indices(Indices::U32(wide.collect())),
            Some(short) => {
                mesh.insert_indices(Indices::U16(short.into_u32().map(|it| it as u16).collect()))
            }
            None => {}
        }
        let mut offsets = Vec::new();
        for (positions, normals, tangents) in reader.read_morph_targets() {
            let convert_coordinates = options.rotate_meshes;
            offsets.extend(PrimitiveMorphAttributesIter {
                convert_coordinates,
                positions,
                normals,
                tangents,
            });
        }
        if primitive.morph_targets().len() > 0 {
            mesh.set_morph_targets(offsets);
            let extras = self.mesh.extras().as_ref().map_or("", |it| it.get());
            if let Ok(MorphTargetNames { target_names }) = serde_json::from_str(extras) {
                mesh.set_morph_target_names(target_names);
            }
        }
        Some(mesh)
    }
}
