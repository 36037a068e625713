//! What the panel and the user's code both set.

use std::{collections::BTreeSet, path::PathBuf};

use bevy::prelude::*;

use super::{
    InspectorTool, Overlay, SaveError,
    history::{History, Request},
};
use crate::{cloth::components::PaintLayer, util::builders::builders};

/// In m: the far end of the brush's max distance, which stands for none.
pub(super) const FREE_DISTANCE: f32 = 10.0;

/// The state of the inspector. Its panel edits the same fields. Insert your own to start otherwise.
#[derive(Resource)]
pub struct ClothInspector {
    /// While it is closed, it shows nothing and leaves the mouse alone.
    pub is_open: bool,
    /// The cloth that it edits. Without one it takes the first that it finds.
    pub selected: Option<Entity>,
    /// What the left mouse button does on cloth. Have your game ignore that button while it is a brush.
    pub tool: InspectorTool,
    /// In m, over the fabric at rest.
    pub brush_radius: f32,
    /// What [`InspectorTool::MaxDistance`] paints, in m. From 10 m it erases.
    pub brush_distance: f32,
    /// The factor that [`InspectorTool::Stiffness`] paints. 1 erases.
    pub brush_stiffness: f32,
    /// The factor that [`InspectorTool::Mass`] paints. 1 erases.
    pub brush_mass: f32,
    /// What it draws over the scene.
    pub overlays: BTreeSet<Overlay>,
    /// Whether those are drawn on every cloth, or on the selected one.
    pub overlays_all_cloths: bool,
    /// Where [`save`](Self::save) writes: a path within the assets folder, or an absolute one.
    pub file: String,
    pub(super) history: History,
    pub(super) wants_saving: bool,
    /// The file that the inspector last wrote, or warned that it would replace.
    pub(super) replaceable: Option<PathBuf>,
    pub(super) last_save: Option<Result<PathBuf, SaveError>>,
    pub(super) left_out: Vec<String>,
    /// The paint files that the last save wrote.
    pub(super) paint_files: Vec<PathBuf>,
    /// How much longer the cloth just picked is outlined, in s.
    pub(super) highlight_seconds: f32,
}

impl Default for ClothInspector {
    fn default() -> Self {
        Self {
            is_open: true,
            selected: None,
            tool: default(),
            brush_radius: 0.05,
            brush_distance: 0.05,
            brush_stiffness: 30.0,
            brush_mass: 5.0,
            overlays: default(),
            overlays_all_cloths: false,
            file: "cloth.scn.ron".into(),
            history: default(),
            wants_saving: false,
            replaceable: None,
            last_save: None,
            left_out: Vec::new(),
            paint_files: Vec::new(),
            highlight_seconds: 0.0,
        }
    }
}

builders!(ClothInspector {
    with_open(is_open: bool),
    with_tool(tool: InspectorTool),
    with_brush_radius(brush_radius: f32),
    with_brush_distance(brush_distance: f32),
    with_brush_stiffness(brush_stiffness: f32),
    with_brush_mass(brush_mass: f32),
});

impl ClothInspector {
    /// Sets [`file`](Self::file).
    #[must_use]
    pub fn with_file(self, file: impl Into<String>) -> Self {
        Self { file: file.into(), ..self }
    }

    /// Takes back the last stroke of a brush, in the next `Update`.
    pub fn undo(&mut self) {
        self.history.requests.push(Request::Undo);
    }

    /// Paints again what was last taken back, in the next `Update`.
    pub fn redo(&mut self) {
        self.history.requests.push(Request::Redo);
    }

    /// Writes all cloth, and all that acts on it, to [`file`](Self::file) in the next `Update`. What was painted on a
    /// glTF scene also goes into a file beside that, and the scene reloads with it.
    ///
    /// Unless the last save was to the same file, it takes two calls to replace one, and the first fails.
    pub fn save(&mut self) {
        (self.wants_saving, self.last_save) = (true, None);
    }

    /// The file that the last save wrote, or why it wrote none.
    pub fn last_save(&self) -> Option<&Result<PathBuf, SaveError>> {
        self.last_save.as_ref()
    }

    /// What the last save could not write, such as a custom `Material`: a line for each, with its entity, the cause and the remedy.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    pub(super) fn pick(&mut self, cloth: Entity) {
        if self.selected.replace(cloth) != Some(cloth) {
            self.highlight_seconds = 1.0;
        }
    }

    /// What the tool paints, brought within its layer's range.
    pub(super) fn brush_value(&self) -> f32 {
        let Some(layer) = self.tool.layer() else { return 0.0 };
        let value = match layer {
            PaintLayer::MaxDistance if self.brush_distance >= FREE_DISTANCE => f32::INFINITY,
            PaintLayer::MaxDistance => self.brush_distance,
            PaintLayer::Stiffness => self.brush_stiffness,
            PaintLayer::Mass => self.brush_mass,
        };
        let (least, greatest) = layer.range().into_inner();
        if value.is_nan() { layer.unpainted() } else { value.clamp(least, greatest) }
    }

    /// A brush always shows what it paints.
    pub(super) fn shows(&self, overlay: Overlay) -> bool {
        self.overlays.contains(&overlay)
            || match self.tool {
                InspectorTool::Pick => false,
                InspectorTool::Pin | InspectorTool::Unpin => overlay == Overlay::Pins,
                InspectorTool::MaxDistance => overlay == Overlay::MaxDistance,
                InspectorTool::Stiffness => overlay == Overlay::Stiffness,
                InspectorTool::Mass => overlay == Overlay::Mass,
            }
    }
}
