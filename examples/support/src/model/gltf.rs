//! Reads the triangles of a glTF file.

use std::path::Path;

use bevy::prelude::*;
use gltf::{Document, Gltf, Node, Primitive, Semantic, buffer::Data, mesh::Mode};

use super::{Corner, Model, Nodes, flip_v};

/// The document in the bytes of a `.gltf` or `.glb` file, once it is known to be valid.
pub(crate) fn parse(bytes: &[u8]) -> Result<Gltf, String> {
    let invalid =
        |cause: String| format!("it is not valid glTF ({cause}); export it again, uncompressed");
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let Gltf { document, blob } =
        Gltf::from_slice_without_validation(bytes).map_err(|it| invalid(it.to_string()))?;
    // The crate's validation panics at positions whose accessor is missing.
    let root = document.into_json();
    let mut accessors =
        root.meshes.iter().flat_map(|it| &it.primitives).flat_map(|it| it.attributes.values());
    if let Some(missing) = accessors.find(|it| it.value() >= root.accessors.len()) {
        return Err(invalid(format!("a mesh names accessor {missing}, which it lacks")));
    }
    let document = Document::from_json(root).map_err(|it| invalid(it.to_string()))?;
    Ok(Gltf { document, blob })
}

/// The triangles of some nodes, placed as the file's hierarchy places them.
pub(super) fn read(bytes: &[u8], folder: Option<&Path>, nodes: Nodes) -> Result<Model, String> {
    let Gltf { document, blob } = parse(bytes)?;
    let buffers = gltf::import_buffers(&document, folder, blob).map_err(|error| {
        format!("one of its buffers cannot be read ({error}); keep its .bin files beside it")
    })?;

    let mut model = Model::default();
    for node in choose_nodes(&document, nodes)? {
        let world_from_node = world_transform(&document, &node);
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            append(&mut model, &primitive, &buffers, world_from_node)?;
        }
    }
    if model.corners.is_empty() {
        return Err(
            "it has no faces, only points or lines if anything; export the mesh with its faces"
                .into(),
        );
    }
    Ok(model)
}

fn choose_nodes<'a>(document: &'a Document, wanted: Nodes) -> Result<Vec<Node<'a>>, String> {
    let with_meshes: Vec<Node> = document.nodes().filter(|node| node.mesh().is_some()).collect();
    let label =
        |node: &Node| node.name().map_or_else(|| format!("Node{}", node.index()), str::to_owned);
    let names = with_meshes.iter().map(label).collect::<Vec<_>>().join(", ");
    match (wanted, &with_meshes[..]) {
        (_, []) => Err("it has no mesh; export it with one".into()),
        (Nodes::All, _) | (Nodes::Only, [_]) => Ok(with_meshes),
        (Nodes::Only, _) => Err(format!("it has several meshes; choose one with --node: {names}")),
        (Nodes::Named(name), nodes) => {
            (nodes.iter().find(|node| label(node) == name).map(|it| vec![it.clone()])).ok_or_else(
                || format!("it has no mesh node \"{name}\"; give --node one of: {names}"),
            )
        }
    }
}

fn world_transform(document: &Document, node: &Node) -> Mat4 {
    let parent = |child: &Node| {
        document.nodes().find(|it| it.children().any(|it| it.index() == child.index()))
    };
    std::iter::successors(Some(node.clone()), parent)
        // A broken file's nodes can be their own ancestors.
        .take(document.nodes().len())
        .fold(Mat4::IDENTITY, |below, node| {
            Mat4::from_cols_array_2d(&node.transform().matrix()) * below
        })
}

fn append(
    model: &mut Model,
    primitive: &Primitive,
    buffers: &[Data],
    world_from_node: Mat4,
) -> Result<(), String> {
    if !matches!(primitive.mode(), Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan) {
        return Ok(());
    }
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(|data| &data[..]));
    let (first_position, first_uv) = (model.positions.len() as u32, model.uvs.len() as u32);
    let positions =
        reader.read_positions().ok_or("its positions are missing or cut short; export it again")?;
    let count = positions.len() as u32;
    model.positions.extend(positions.map(|it| world_from_node.transform_point3(it.into())));
    let uvs = reader
        .read_tex_coords(0)
        .map(|uvs| uvs.into_f32())
        .filter(|uvs| uvs.len() == count as usize);
    let has_uvs = uvs.is_some();
    if !has_uvs && primitive.get(&Semantic::TexCoords(0)).is_some() {
        return Err("its UVs are cut short; export it again".into());
    }
    model.uvs.extend(uvs.into_iter().flatten().map(|uv| flip_v(uv.into())));

    let indices: Vec<u32> = match (primitive.indices(), reader.read_indices()) {
        (None, _) => (0..count).collect(),
        (Some(_), indices) => {
            indices.ok_or("its indices are cut short; export it again")?.into_u32().collect()
        }
    };
    let mut triangles = triangles_of(primitive.mode(), &indices)?;
    // In glTF a mirrored node's faces still point outwards.
    if world_from_node.determinant() < 0.0 {
        triangles.iter_mut().for_each(|it| it.swap(1, 2));
    }
    for &index in triangles.as_flattened() {
        if index >= count {
            return Err(format!("a triangle names vertex {index} of {count}; export it again"));
        }
        model.corners.push(Corner {
            position: first_position + index,
            uv: has_uvs.then_some(first_uv + index),
        });
    }
    Ok(())
}

fn triangles_of(mode: Mode, indices: &[u32]) -> Result<Vec<[u32; 3]>, String> {
    if mode == Mode::Triangles {
        return match indices.as_chunks() {
            (triangles, []) => Ok(triangles.into()),
            _ => Err("its last triangle is cut short; export it again".into()),
        };
    }
    let triangles = indices.windows(3).enumerate().map(|(place, it)| match mode {
        Mode::TriangleFan => [it[1], it[2], indices[0]],
        _ if place % 2 == 0 => [it[0], it[1], it[2]],
        _ => [it[0], it[2], it[1]],
    });
    // Strips are joined by triangles that repeat a vertex.
    Ok(triangles.filter(|[a, b, c]| a != b && b != c && c != a).collect())
}
