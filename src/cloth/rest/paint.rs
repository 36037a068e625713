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
    let is_wanted = pins.groups().any(|(regions, _)| regions.contains(&PinRegion::Painted));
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
        None if !is_wanted => return Ok(Vec::new()),
        None => match mesh.remove_attribute(Mesh::ATTRIBUTE_COLOR) {
            Some(Float32x4(colors)) => colors.iter().map(|color| color[0]).collect(),
            _ => {
                return Err(ClothProblem::UnusablePaint(
                    "its mesh has no paint; export it with a `_PIN` attribute or vertex colours, \
                     or add a `PinMask`",
                ));
            }
        },
    };
    let fault = if paint.len() != mesh.count_vertices() {
        "its `PinMask` does not fit its mesh; give it one value for each vertex"
    } else if is_wanted && paint.iter().all(|&it| it >= WHITE) {
        "all of it is white, which pins everything; paint what should move black"
    } else if is_wanted && !paint.iter().any(|&it| it >= WHITE) {
        "none of it is white; paint what should be held white"
    } else {
        return Ok(paint.into_iter().map(|it| if it > 0.0 { it.min(1.0) } else { 0.0 }).collect());
    };
    Err(ClothProblem::UnusablePaint(fault))
}
