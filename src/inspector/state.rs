//! What the panel and the user's code both set.

use std::{collections::BTreeSet, path::PathBuf};

use bevy::prelude::*;

use super::{
    InspectorTool, Overlay, SaveError,
    history::{History, Request},
};
use crate::util::builders::builders;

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
    /// What [`InspectorTool::MaxDistance`] paints, in m.
    pub brush_distance: f32,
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
    /// The number of cloths whose materials the last save had to leave out.
    pub(super) lost_materials: usize,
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
            overlays: default(),
            overlays_all_cloths: false,
            file: "cloth.scn.ron".into(),
            history: default(),
            wants_saving: false,
            replaceable: None,
            last_save: None,
            lost_materials: 0,
            highlight_seconds: 0.0,
        }
    }
}

builders!(ClothInspector {
    with_open(is_open: bool),
    with_tool(tool: InspectorTool),
    with_brush_radius(brush_radius: f32),
    with_brush_distance(brush_distance: f32),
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

    /// Writes all cloth, and all that acts on it, to [`file`](Self::file) in the next `Update`.
    ///
    /// Unless the last save was to the same file, it takes two calls to replace one, and the first fails.
    pub fn save(&mut self) {
        (self.wants_saving, self.last_save) = (true, None);
    }

    /// The file that the last save wrote, or why it wrote none.
    pub fn last_save(&self) -> Option<&Result<PathBuf, SaveError>> {
        self.last_save.as_ref()
    }

    pub(super) fn pick(&mut self, cloth: Entity) {
        if self.selected.replace(cloth) != Some(cloth) {
            self.highlight_seconds = 1.0;
        }
    }

    /// A brush always shows what it paints.
    pub(super) fn shows(&self, overlay: Overlay) -> bool {
        self.overlays.contains(&overlay)
            || match self.tool {
                InspectorTool::Pick => false,
                InspectorTool::Pin | InspectorTool::Unpin => overlay == Overlay::Pins,
                InspectorTool::MaxDistance => overlay == Overlay::MaxDistance,
            }
    }
}
