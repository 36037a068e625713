//! The file beside a glTF file that holds paint for its nodes. `docs/files.md` describes it.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::attributes::PrimitivePaint;
use crate::{PinMask, PinRegion, Pins, cloth::components::PaintLayer};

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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subdivided: Option<SubdividedPins>,
    /// The `PinMask` that goes with them, and whether it was made from the vertex colours.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mask: Option<Vec<f32>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub colors_are_paint: bool,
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
            format!("it is damaged ({error}); repair it, or delete it and paint again")
        };
        let text = encoding_rs::UTF_8.decode(bytes).0;
        match serde_json::from_str(&text).map_err(damaged)? {
            Header { version } if version > VERSION => Err(format!(
                "it has version {version} of the format, and this release reads up to {VERSION}; update bevy_drape"
            )),
            _ => serde_json::from_str(&text).map_err(damaged),
        }
    }

    /// The paint of a primitive, which is added if the file has none.
    #[cfg(feature = "inspector")]
    pub fn entry(&mut self, origin: &PaintOrigin) -> &mut SavedPaint {
        let known =
            self.nodes.iter().position(|it| it.name == origin.node && it.mesh == origin.mesh);
        let index = known.unwrap_or_else(|| {
            self.nodes.push(NodePaint {
                name: origin.node.clone(),
                mesh: origin.mesh,
                primitives: Vec::new(),
            });
            self.nodes.len() - 1
        });
        let primitives = &mut self.nodes[index].primitives;
        primitives.resize(primitives.len().max(origin.primitive + 1), default());
        &mut primitives[origin.primitive]
    }
}

impl SavedPaint {
    /// Replaces what was saved, in the paint of a primitive of so many `vertices`.
    pub(super) fn apply(
        &self,
        paint: &mut PrimitivePaint,
        vertices: usize,
    ) -> Result<Option<SavedPins>, String> {
        let fault = |cause: String| Err(format!("{cause}; repair or delete that entry"));
        let layers = [&self.max_distance, &self.stiffness, &self.mass];
        let mut counts =
            layers.into_iter().flatten().map(Vec::len).chain(self.mask.as_ref().map(Vec::len));
        if let Some(count) = counts.find(|&it| it != vertices) {
            return fault(format!("a list has {count} values for {vertices} vertices"));
        }
        if let Some(pin) = self.pins.iter().flatten().find(|&&it| it as usize >= vertices) {
            return fault(format!("it pins vertex {pin}, and there are only {vertices}"));
        }
        if self.subdivided.is_some() && self.pins.is_none() {
            return fault("it has `subdivided` and no `pins`".into());
        }
        for (layer, saved) in PaintLayer::ALL.into_iter().zip(layers) {
            let Some(saved) = saved else { continue };
            let values: Vec<f32> = saved.iter().map(|it| it.unwrap_or(layer.unpainted())).collect();
            layer.check(&values).map_err(|it| it.to_string())?;
            *layer.of_mut(&mut paint.layers) = values;
        }
        paint.mask = self.mask.clone().map(PinMask).or(paint.mask.take());
        paint.colors_are_paint = self.colors_are_paint;
        let subdivided = self.subdivided.clone();
        Ok(self.pins.clone().map(|pinned| SavedPins {
            pinned,
            vertices: vertices as u32,
            subdivided,
        }))
    }

    /// Takes on whatever `newer` has.
    #[cfg(feature = "inspector")]
    pub fn overlay(&mut self, newer: Self) {
        if newer.pins.is_some() {
            self.subdivided = newer.subdivided;
            (self.pins, self.mask, self.colors_are_paint) =
                (newer.pins, newer.mask, newer.colors_are_paint);
        }
        self.max_distance = newer.max_distance.or(self.max_distance.take());
        self.stiffness = newer.stiffness.or(self.stiffness.take());
        self.mass = newer.mass.or(self.mass.take());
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
pub(crate) struct SavedPins {
    pinned: Vec<u32>,
    /// The number of all its vertices.
    vertices: u32,
    subdivided: Option<SubdividedPins>,
}

/// The pins on the vertices that subdivision adds to a cloth. Its first primitive has them.
#[derive(Serialize, Deserialize, Reflect, Clone, Default, PartialEq)]
#[serde(deny_unknown_fields)]
#[reflect(Default)]
#[type_path = "bevy_drape"]
pub(crate) struct SubdividedPins {
    pub subdivisions: u32,
    /// The vertices of all the cloth's primitives, after which these count.
    pub first: u32,
    pub pins: Vec<u32>,
}

impl SavedPins {
    /// Gives a cloth the pins that were saved for its `primitives`, and their `subdivisions` unless it has its own.
    /// The error tells of those that it cannot have.
    pub fn overrule(
        primitives: &[Option<&Self>],
        pins: &mut Pins,
        subdivisions: &mut Option<u32>,
    ) -> Result<(), String> {
        if primitives.iter().all(Option::is_none) {
            return Ok(());
        }
        let primitives: Vec<&Self> = primitives.iter().copied().collect::<Option<_>>().ok_or(
            "its paint file has pins for only some of its materials, which are left out; paint them again, or bring back its `cloth_materials`",
        )?;
        let (mut pinned, mut first) = (Vec::new(), 0);
        for saved in &primitives {
            pinned.extend(saved.pinned.iter().map(|it| first + it));
            first += saved.vertices;
        }
        let mut outcome = Ok(());
        if let Some(saved) = &primitives[0].subdivided {
            if saved.first == first
                && *subdivisions.get_or_insert(saved.subdivisions) >= saved.subdivisions
            {
                pinned.extend(&saved.pins);
            } else {
                outcome = Err(format!(
                    "{} pins of its paint file are on vertices that it no longer has, and are left out; paint them again, or bring back its `cloth_materials` and {} `cloth_subdivisions`",
                    saved.pins.len(),
                    saved.subdivisions
                ));
            }
        }
        let choices = pins.are_automatic().then_some(PinRegion::AutoChoices);
        let listed = (!pinned.is_empty()).then_some(PinRegion::Vertices(pinned));
        *pins = Pins::new(choices.into_iter().chain(listed));
        outcome
    }
}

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
