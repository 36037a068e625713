//! Follows the mouse over a cloth, and notes the particles that a stroke covers.

use bevy::{color::palettes::css, prelude::*};

use super::{
    ClothInspector, InspectorTool,
    anatomy::Anatomy,
    history::Request,
    pen::{InspectorGizmos, Pen},
    pointer::Pointer,
    stroke::Stroke,
};
use crate::{ClothHit, ClothInfo, ClothPlace, ClothReadback};

#[derive(Resource, Default)]
pub(super) struct Brush {
    hover: Option<ClothHit>,
    stroke: Option<Stroke>,
    /// Where the stroke was in the last frame, on the cloth at rest.
    last_center: Option<Vec3>,
}

/// A stroke applies at its end, since a cloth that changed under the brush would catch more paint.
pub(super) fn move_brush(
    mut brush: ResMut<Brush>,
    mut inspector: ResMut<ClothInspector>,
    pointer: Pointer,
    cloths: Query<(Anatomy, &ClothInfo)>,
) {
    let Brush { hover, stroke, last_center } = &mut *brush;
    let (tool, value) = (inspector.tool, inspector.brush_value());
    *hover = (tool != InspectorTool::Pick).then(|| pointer.hit()).flatten();
    if pointer.is_just_pressed() {
        *stroke = hover.map(|it| Stroke { cloth: it.cloth, tool, value, covered: Vec::new() });
    }
    let from = last_center.take();
    if let Some((stroke, hit)) = stroke.as_mut().zip(*hover).filter(|it| it.0.cloth == it.1.cloth)
        && let ClothPlace::Triangle(index, barycentric) = hit.point.place
        && let Ok((anatomy, info)) = cloths.get(hit.cloth)
    {
        // Measured at rest, the brush does not reach through a fold.
        let (rests, corners) = (anatomy.rest_positions(), info.triangles()[index as usize]);
        let center = (0..3).map(|it| barycentric[it] * rests[corners[it] as usize]).sum();
        let path = Segment3d::new(from.unwrap_or(center), center);
        stroke.covered.resize(rests.len(), false);
        for (covered, &rest) in stroke.covered.iter_mut().zip(rests) {
            *covered |= path.closest_point(rest).distance(rest) <= inspector.brush_radius;
        }
        stroke.covered[info.original_of(corners[barycentric.max_position()]) as usize] = true;
        *last_center = Some(center);
    }
    if let Some(stroke) = stroke.take_if(|_| !pointer.is_pressed()) {
        inspector.history.requests.push(Request::Paint(stroke));
        *last_center = None;
    }
}

pub(super) fn draw_brush(
    brush: Res<Brush>,
    inspector: Res<ClothInspector>,
    cloths: Query<(Anatomy, &ClothReadback)>,
    mut gizmos: Gizmos<InspectorGizmos>,
) {
    let mut pen = Pen::new(&mut gizmos);
    if let Some(hit) = brush.hover {
        pen.ring(hit.position, hit.normal, inspector.brush_radius, css::WHITE);
    }
    if let Some(stroke) = &brush.stroke
        && let Ok((anatomy, readback)) = cloths.get(stroke.cloth)
    {
        let positions = readback.carried_positions();
        let particles = positions.iter().zip(anatomy.sizes()).zip(&stroke.covered);
        for ((&position, size), _) in particles.filter(|it| *it.1) {
            pen.cross(position, 0.4 * size, css::WHITE);
        }
    }
}
