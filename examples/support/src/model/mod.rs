//! Reads OBJ and glTF files as triangles, and writes OBJ.

mod gltf;
mod obj;
mod polygon;

use std::path::Path;

use bevy::{platform::collections::HashMap, prelude::*};

pub(crate) use self::gltf::parse as parse_gltf;
use crate::grid::triangle_mesh;

/// A file's triangles, with its positions and UVs indexed apart as OBJ has them.
#[derive(Default)]
pub struct Model {
    /// In the file's units.
    pub positions: Vec<Vec3>,
    /// With V upwards, as in OBJ.
    pub uvs: Vec<Vec2>,
    /// Three for each triangle, in the file's order.
    pub corners: Vec<Corner>,
}

/// One corner of a triangle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Corner {
    /// An index into [`Model::positions`].
    pub position: u32,
    /// An index into [`Model::uvs`].
    pub uv: Option<u32>,
}

/// Which of a glTF's meshes to read.
#[derive(Clone, Copy)]
enum Nodes<'a> {
    Only,
    Named(&'a str),
    All,
}

impl Model {
    /// Reads an `.obj`, `.gltf` or `.glb` file. `node` chooses among a glTF's meshes.
    pub fn read(path: &Path, node: Option<&str>) -> Result<Self, String> {
        Self::read_nodes(path, node.map_or(Nodes::Only, Nodes::Named))
    }

    /// Reads all of a file's meshes as one.
    pub fn read_whole(path: &Path) -> Result<Self, String> {
        Self::read_nodes(path, Nodes::All)
    }

    /// Reads the bytes of an OBJ file.
    pub fn from_obj(bytes: &[u8]) -> Result<Self, String> {
        obj::read(bytes)
    }

    fn read_nodes(path: &Path, nodes: Nodes) -> Result<Self, String> {
        let extension = path.extension().map(|it| it.to_string_lossy().to_lowercase());
        let bytes = std::fs::read(path).map_err(|error| error.to_string());
        let model = bytes.and_then(|bytes| match (extension.as_deref(), nodes) {
            (Some("obj"), Nodes::Named(_)) => {
                Err("all of an OBJ is one cloth; leave out --node".into())
            }
            (Some("obj"), _) => obj::read(&bytes),
            (Some("gltf" | "glb"), _) => gltf::read(&bytes, path.parent(), nodes),
            _ => Err("this is not an .obj, .gltf or .glb file; export it as one".into()),
        });
        model.map_err(|cause| format!("cannot read {}: {cause}", path.display()))
    }

    /// A mesh with a vertex for each distinct corner, and for each position one of its vertices.
    pub fn mesh(&self) -> (Mesh, Vec<Option<u32>>) {
        let mut vertices: Vec<Corner> = Vec::new();
        let mut known: HashMap<Corner, u32> = HashMap::default();
        let mut vertex_of_position = vec![None; self.positions.len()];
        let mut indices = Vec::new();
        for &corner in &self.corners {
            let vertex = *known.entry(corner).or_insert_with(|| {
                vertices.push(corner);
                vertices.len() as u32 - 1
            });
            vertex_of_position[corner.position as usize] = Some(vertex);
            indices.push(vertex);
        }
        let positions = vertices.iter().map(|it| self.positions[it.position as usize]).collect();
        let mut mesh = triangle_mesh(positions, indices.as_chunks().0);
        if !self.uvs.is_empty() {
            let uvs = vertices
                .iter()
                .map(|it| it.uv.map_or(Vec2::ZERO, |uv| flip_v(self.uvs[uv as usize])));
            mesh.insert_attribute(Mesh::ATTRIBUTE_UV_0, uvs.collect::<Vec<_>>());
        }
        (mesh, vertex_of_position)
    }

    /// The text of an OBJ file. Each number has just the digits that give back the same `f32`.
    pub fn to_obj(&self) -> String {
        obj::write(self)
    }
}

/// Between OBJ's V, which runs up the texture, and that of glTF and Bevy, which runs down.
fn flip_v(uv: Vec2) -> Vec2 {
    Vec2::new(uv.x, 1.0 - uv.y)
}
