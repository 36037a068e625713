//! Files for tests to load, and an app that loads them.

use std::path::Path;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    grid::Grid,
    headless::HeadlessOptions,
    model::{Corner, Model},
};

use crate::rig::{Rig, options_for};

/// A game with cloth and circles, and no inspector.
pub fn rig_in(folder: &Path) -> Rig {
    let assets = AssetPlugin { file_path: folder.to_str().unwrap().into(), ..default() };
    Rig::with(HeadlessOptions { assets, ..options_for(ClothBackend::Cpu) }, |app| {
        app.add_plugins(VoronoiCirclesPlugin::default());
    })
}

/// Each name and value in a scene's text, with the name of its field.
pub fn words_of(text: &str) -> Vec<String> {
    // RON writes a variant named `None` as a raw identifier.
    let text = text.replace(char::is_whitespace, "").replace("r#None", "None");
    text.split(['(', ')', '[', ']', '{', '}', ','])
        .filter(|it| !it.is_empty())
        .map(Into::into)
        .collect()
}

/// Writes a 0.6 × 1 m cape, with loose vertices and no normals, as `cape.gltf` and `cape.bin`.
pub fn write_gltf_cape(folder: &Path) {
    let grid = Grid::new(Vec2::new(0.6, 1.0), UVec2::new(4, 6));
    let positions: Vec<Vec3> =
        grid.triangles.as_flattened().iter().map(|&it| grid.positions[it as usize]).collect();
    let bytes: &[u8] = bytemuck::cast_slice(&positions);
    let document = serde_json::json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "name": "Root", "translation": [0, 2, 0], "children": [1, 2] }, { "name": "Cape", "mesh": 0 }, { "name": "Spare", "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": positions.len(), "type": "VEC3", "min": [-0.3, -0.5, 0], "max": [0.3, 0.5, 0] }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "buffers": [{ "uri": "cape.bin", "byteLength": bytes.len() }],
    });
    std::fs::write(folder.join("cape.bin"), bytes).unwrap();
    std::fs::write(folder.join("cape.gltf"), document.to_string()).unwrap();
}

/// Writes a level 1 m sheet at a height of zero, as OBJ.
pub fn write_level_sheet(path: &Path, vertices: u32) {
    let grid = Grid::new(Vec2::ONE, UVec2::splat(vertices));
    let model = Model {
        positions: grid.positions.iter().map(|it| it.xzy()).collect(),
        uvs: Vec::new(),
        corners: grid
            .triangles
            .as_flattened()
            .iter()
            .map(|&position| Corner { position, uv: None })
            .collect(),
    };
    std::fs::write(path, model.to_obj()).unwrap();
}

/// Writes an indexed mesh with UVs.
pub fn write_obj(path: &Path, mesh: &Mesh) {
    let floats = |attribute| mesh.attribute(attribute).unwrap().get_bytes();
    let corner = |index: usize| Corner { position: index as u32, uv: Some(index as u32) };
    let model = Model {
        positions: bytemuck::cast_slice(floats(Mesh::ATTRIBUTE_POSITION)).to_vec(),
        uvs: bytemuck::cast_slice(floats(Mesh::ATTRIBUTE_UV_0)).to_vec(),
        corners: mesh.indices().unwrap().iter().map(corner).collect(),
    };
    std::fs::write(path, model.to_obj()).unwrap();
}
