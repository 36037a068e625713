//! The file beside a glTF file that holds paint for its nodes. `docs/inspector.md` describes it.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{ClothPaint, cloth::components::PaintLayer};

const VERSION: u32 = 1;

/// The paint file of the glTF file at `path`.
pub(crate) fn paint_path(path: &Path) -> PathBuf {
    path.with_added_extension("paint.json")
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
#[serde(deny_unknown_fields)]
pub(crate) struct PaintFile {
    version: u32,
    /// A node has one entry for each of its meshes that was ever painted.
    pub nodes: Vec<NodePaint>,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
#[serde(deny_unknown_fields)]
pub(crate) struct NodePaint {
    pub name: String,
    /// A checksum of the mesh that was painted.
    pub mesh: u32,
    pub primitives: Vec<SavedPaint>,
}

/// What is `None` was not painted, and stays as the glTF file has it.
#[derive(Serialize, Deserialize, Clone, Default, PartialEq)]
#[serde(deny_unknown_fields)]
pub(crate) struct SavedPaint {
    /// The pinned vertices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pins: Option<Vec<u32>>,
    /// JSON has no infinity, so in these `None` stands for an unpainted vertex.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_distance: Option<Vec<Option<f32>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stiffness: Option<Vec<Option<f32>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mass: Option<Vec<Option<f32>>>,
}

impl Default for PaintFile {
    fn default() -> Self {
        Self { version: VERSION, nodes: Vec::new() }
    }
}

impl PaintFile {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let damaged = |error: serde_json::Error| {
            format!("it is damaged or not UTF-8 ({error}); repair it, or delete it and paint again")
        };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        match serde_json::from_slice(bytes).map_err(damaged)? {
            Header { version } if version > VERSION => Err(format!(
                "it has version {version} of the format, and this release reads up to {VERSION}; update bevy_drape"
            )),
            _ => serde_json::from_slice(bytes).map_err(damaged),
        }
    }
}

impl SavedPaint {
    /// Replaces the layers that were saved, in the paint of a primitive of so many `vertices`.
    pub fn apply(&self, paint: &mut ClothPaint, vertices: usize) -> Result<(), String> {
        if let Some(pin) = self.pins.iter().flatten().find(|&&it| it as usize >= vertices) {
            return Err(format!(
                "it pins vertex {pin}, and there are only {vertices}; repair or delete that entry"
            ));
        }
        for (layer, saved) in
            PaintLayer::ALL.into_iter().zip([&self.max_distance, &self.stiffness, &self.mass])
        {
            let Some(saved) = saved else { continue };
            if saved.len() != vertices {
                let count = saved.len();
                return Err(format!(
                    "a list has {count} values for {vertices} vertices; repair or delete that entry"
                ));
            }
            let values: Vec<f32> = saved.iter().map(|it| it.unwrap_or(layer.unpainted())).collect();
            layer.check(&values).map_err(|it| it.to_string())?;
            *layer.of_mut(paint) = values;
        }
        Ok(())
    }

    #[cfg(feature = "inspector")]
    pub fn set(&mut self, layer: PaintLayer, values: &[f32]) {
        let saved = Some(values.iter().map(|&it| it.is_finite().then_some(it)).collect());
        match layer {
            PaintLayer::MaxDistance => self.max_distance = saved,
            PaintLayer::Stiffness => self.stiffness = saved,
            PaintLayer::Mass => self.mass = saved,
        }
    }
}

/// The vertices of a primitive that its paint file pins. They overrule all other pins of its node.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default)]
#[type_path = "bevy_drape"]
pub(crate) struct SavedPins(pub Vec<u32>);

/// Where a primitive's paint belongs in its paint file.
#[derive(Component, Reflect, Clone, Default, PartialEq)]
#[reflect(Component, Default)]
#[type_path = "bevy_drape"]
pub(crate) struct PaintOrigin {
    /// As in [`NodePaint`].
    pub node: String,
    pub mesh: u32,
    pub primitive: usize,
}
