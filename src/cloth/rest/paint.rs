//! Reads the mask that artists paint.

use bevy::{mesh::VertexAttributeValues::Float32x4, prelude::*};

use crate::cloth::components::{ClothProblem, PinRegion, Pins};

/// Paint from here up is a pin. A brush seldom leaves exactly white.
pub(crate) const WHITE: f32 = 0.99;

/// Each vertex's paint from 0 to 1, or nothing if there is none. Vertex colours that serve as paint
/// leave the mesh.
pub(crate) fn take_paint(
    mesh: &mut Mesh,
    given: Option<Vec<f32>>,
    pins: &Pins,
) -> Result<Vec<f32>, ClothProblem> {
    let paint = match given {
        Some(paint) => {
            // An exporter may write one layer of paint both ways.
            if let Some(Float32x4(colors)) = mesh.attribute(Mesh::ATTRIBUTE_COLOR)
                && colors.iter().zip(&paint).all(|(color, paint)| (color[0] - paint).abs() < 0.01)
            {
                mesh.remove_attribute(Mesh::ATTRIBUTE_COLOR);
            }
            paint
        }
        None if !is_wanted(pins) => return Ok(Vec::new()),
        None => match mesh.remove_attribute(Mesh::ATTRIBUTE_COLOR) {
            Some(Float32x4(colors)) => colors.iter().map(|color| color[0]).collect(),
            _ => return Ok(Vec::new()),
        },
    };
    if paint.len() != mesh.count_vertices() {
        let fault = "its `PinMask` does not fit its mesh; give it one value for each vertex";
        return Err(ClothProblem::UnusablePaint(fault));
    }
    Ok(paint.into_iter().map(|it| if it > 0.0 { it.min(1.0) } else { 0.0 }).collect())
}

pub(super) fn has_white(paint: &[f32]) -> bool {
    paint.iter().any(|&it| it >= WHITE)
}

fn is_wanted(pins: &Pins) -> bool {
    pins.all_regions().any(|it| *it.1 == PinRegion::Painted)
}

/// Checks the paint of all of a cloth's meshes, if its pins are painted.
pub(super) fn check_paint(paint: &[f32], pins: &Pins) -> Result<(), ClothProblem> {
    let fault = if !is_wanted(pins) {
        return Ok(());
    } else if paint.is_empty() {
        "its mesh has no paint; export it with a `_PIN` attribute or vertex colours, add a `PinMask`, or use \
         `Pins::auto`"
    } else if paint.iter().all(|&it| it >= WHITE) {
        "all of it is white, which pins everything; paint what should move black"
    } else if !has_white(paint) {
        "none of it is white; paint what should be held white"
    } else {
        return Ok(());
    };
    Err(ClothProblem::UnusablePaint(fault))
}
