//! Subdivision, smoothing, and a drawn mesh that differs from the simulated one.

use bevy::prelude::*;

use super::problem::{ClothProblem, check_value};
use crate::util::builders::builders;

/// Lets what is simulated and what is drawn differ from the [`Cloth`](super::Cloth)'s mesh. Changing
/// it restarts the cloth.
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothDetail {
    /// How many times each of the mesh's triangles is cut into four, up to 6. The mesh's vertices
    /// keep their indices.
    pub subdivisions: u32,
    /// A mesh to draw in its place, in the same coordinates. It may be finer or thick: each vertex
    /// rides on the nearest triangle of the cloth.
    pub drawn: Option<Handle<Mesh>>,
    /// Draws each edge as a curve of this many segments, from 1 to 8, as far as 2 million triangles allow. 1 draws the
    /// triangles that are simulated. The mesh's vertices keep their indices, and the new ones follow them.
    ///
    /// With `None`, as without this component, cloth with cells of over 5.5 cm gets up to 4 segments and 3,072 triangles, unless
    /// it has a [`drawn`](Self::drawn) mesh.
    #[reflect(default)]
    pub smoothing: Option<u32>,
}

builders!(ClothDetail { with_subdivisions(subdivisions: u32); with_smoothing(smoothing: u32) });

impl ClothDetail {
    /// Sets [`subdivisions`](Self::subdivisions).
    pub fn subdivided(subdivisions: u32) -> Self {
        Self { subdivisions, ..default() }
    }

    /// Sets [`drawn`](Self::drawn).
    pub fn drawn_as(mesh: Handle<Mesh>) -> Self {
        Self { drawn: Some(mesh), ..default() }
    }

    /// Sets [`drawn`](Self::drawn).
    #[must_use]
    pub fn with_drawn(self, mesh: Handle<Mesh>) -> Self {
        Self { drawn: Some(mesh), ..self }
    }

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        let count = self.subdivisions;
        check_value("ClothDetail::subdivisions", count as f32, count <= 6, "6 or less")?;
        let count = self.smoothing.unwrap_or(1);
        check_value(
            "ClothDetail::smoothing",
            count as f32,
            (1..=8).contains(&count),
            "a number from 1 to 8",
        )
    }
}
