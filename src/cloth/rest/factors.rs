//! Reads a [`ClothPaint`].

use bevy::prelude::*;

use crate::cloth::components::{ClothPaint, ClothProblem};

/// For each of `count` vertices, its factors on max distance, stiffness and mass. Empty if none is painted.
pub(super) fn read_factors(paint: &ClothPaint, count: usize) -> Result<Vec<Vec3>, ClothProblem> {
    let layers = [&paint.max_distance, &paint.stiffness, &paint.mass];
    if layers.iter().any(|it| !it.is_empty() && it.len() != count) {
        let cause =
            "its `ClothPaint` does not fit it; give each list one value for each vertex, or none";
        return Err(ClothProblem::UnusableMesh(cause.into()));
    }
    let count = layers.iter().map(|it| it.len()).max().unwrap_or(0);
    Ok((0..count).map(|vertex| layers.map(|it| *it.get(vertex).unwrap_or(&1.0)).into()).collect())
}
