//! One stroke of a brush, from the press of the button to its release.

use bevy::prelude::*;

use super::InspectorTool;

pub(super) struct Stroke {
    pub cloth: Entity,
    pub tool: InspectorTool,
    /// `ClothInspector::brush_distance`.
    pub distance: f32,
    /// For each particle, whether the brush has passed over it.
    pub covered: Vec<bool>,
}

impl Stroke {
    pub fn covers(&self, particle: u32) -> bool {
        self.covered.get(particle as usize) == Some(&true)
    }
}
