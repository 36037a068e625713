//! Reads a [`ClothPaint`].

use bevy::prelude::*;
use drape_core::bake::UNPAINTED;

use crate::cloth::components::{ClothPaint, ClothProblem, PaintLayer};

/// For each of `count` vertices, its max distance and its factors on stiffness and mass. Empty if none is painted.
pub(super) fn read_factors(paint: &ClothPaint, count: usize) -> Result<Vec<Vec3>, ClothProblem> {
    for layer in PaintLayer::ALL {
        let values = layer.of(paint);
        if !values.is_empty() && values.len() != count {
            return Err(ClothProblem::UnusableMesh(format!(
                "it has {count} vertices, and a list of its `ClothPaint` has {} values; give each list one \
                 for each vertex, or none",
                values.len()
            )));
        }
        layer.check(values)?;
    }
    let at = |vertex: usize| {
        let values =
            PaintLayer::ALL.map(|it| it.of(paint).get(vertex).copied().unwrap_or(it.unpainted()));
        // Interpolating infinity could give NaN.
        Vec3::from(values).with_x(values[0].min(UNPAINTED.x))
    };
    Ok((0..count).filter(|_| *paint != default()).map(at).collect())
}
