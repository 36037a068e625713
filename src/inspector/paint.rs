//! Works out what a stroke makes of a cloth's pins and paint.

use bevy::prelude::*;

use super::{
    InspectorTool,
    anatomy::{Anatomy, AnatomyItem},
    canvas::{Canvas, canvases_of},
    history::{Brushed, Change},
    pinning::paint_pins,
    stroke::Stroke,
};
use crate::{
    ClothPaint, PinMask, PinRegion, Pins,
    cloth::{
        components::{ColorsArePaint, PaintLayer},
        rest::WHITE,
    },
};

/// Each with the cloth or the part that it is for.
type Changes = Vec<(Entity, Change)>;

/// The changes that `stroke` makes, or `None` if its cloth has stopped running since.
pub(super) fn changes_for(mut stroke: Stroke, world: &World) -> Option<Changes> {
    let cloth = world.get_entity(stroke.cloth).ok()?;
    let anatomy = &cloth.get_components::<Anatomy>().ok()?;
    let canvases = &canvases_of(cloth, world)?;
    let mut brushed = cloth.get::<Brushed>().cloned().unwrap_or_default();
    let mut changes = match stroke.tool.layer() {
        Some(layer) => {
            brushed.layers[layer as usize] = true;
            let modelled = anatomy.vertex_particles().get(..canvases.last()?.vertices.end)?;
            stroke.reach_any(modelled, anatomy.rest_positions());
            canvases.iter().filter_map(|it| paint_layer(&stroke, layer, it, anatomy)).collect()
        }
        None => {
            brushed.pins = true;
            let before = cloth.get::<Pins>().cloned().unwrap_or_default();
            let mut pins = before.clone();
            let changes = paint_masks(&stroke, canvases, anatomy, &mut pins, world);
            paint_pins(&stroke, cloth, canvases[0].is_from_gltf(), &mut pins)?;
            changes
                .into_iter()
                .chain((pins != before).then(|| (cloth.id(), Change::Pins(Some(pins)))))
                .collect::<Changes>()
        }
    };
    if !changes.is_empty() {
        changes.push((cloth.id(), Change::Brushed(Some(brushed))));
    }
    Some(changes)
}

fn paint_layer(
    stroke: &Stroke,
    layer: PaintLayer,
    canvas: &Canvas,
    anatomy: &AnatomyItem,
) -> Option<(Entity, Change)> {
    let mut paint = canvas.entity.get::<ClothPaint>().cloned().unwrap_or_default();
    let (values, particles) =
        (layer.of_mut(&mut paint), &anatomy.vertex_particles()[canvas.vertices.clone()]);
    if values.is_empty() {
        // A skirt starts from the max distances that were chosen for it.
        let chosen = |it: &Option<u32>| {
            anatomy.painted(layer, (*it)? as usize).filter(|_| layer == PaintLayer::MaxDistance)
        };
        values.extend(particles.iter().map(|it| chosen(it).unwrap_or(layer.unpainted())));
    }
    covered(values, particles, stroke).for_each(|it| *it = stroke.value);
    let before = canvas.entity.get::<ClothPaint>().map_or(&[][..], |it| layer.of(it));
    let is_unchanged =
        values == before || (before.is_empty() && values.iter().all(|&it| it == layer.unpainted()));
    (!is_unchanged).then(|| (canvas.entity.id(), Change::Paint(Some(paint))))
}

/// Turns pins that came from paint into a list, so that the brushes can change either without the other.
fn paint_masks(
    stroke: &Stroke,
    canvases: &[Canvas],
    anatomy: &AnatomyItem,
    pins: &mut Pins,
    world: &World,
) -> Changes {
    let is_painted = pins.all_regions().any(|it| *it.1 == PinRegion::Painted);
    let (mut changes, mut white) = (Changes::new(), Vec::new());
    for Canvas { entity, vertices, colors } in canvases {
        let reds =
            || Some(PinMask(colors.filter(|_| is_painted)?.iter().map(|it| it[0]).collect()));
        let Some(mut mask) = entity.get::<PinMask>().cloned().or_else(reds) else { continue };
        white.extend(
            vertices.clone().zip(&mask.0).filter(|it| *it.1 >= WHITE).map(|it| it.0 as u32),
        );
        // Under a guide, white would hold a vertex as a pin does.
        if stroke.tool == InspectorTool::Unpin {
            let particles = anatomy.vertex_particles().get(vertices.clone()).unwrap_or_default();
            covered(&mut mask.0, particles, stroke)
                .filter(|it| **it >= WHITE)
                .for_each(|it| *it = 0.0);
        }
        if Some(&mask) != entity.get() {
            changes.push((entity.id(), Change::Mask(Some(mask))));
            let drawn =
                entity.get::<Mesh3d>().and_then(|it| world.get_resource::<Assets<Mesh>>()?.get(it));
            let is_tinted = drawn.is_some_and(|it| it.try_attribute(Mesh::ATTRIBUTE_COLOR).is_ok());
            if colors.is_some() && !is_tinted {
                changes.push((entity.id(), Change::ColorsArePaint(Some(ColorsArePaint))));
            }
        }
    }
    for region in pins.groups_mut().flat_map(|it| it.0).filter(|it| **it == PinRegion::Painted) {
        *region = PinRegion::Vertices(white.clone());
    }
    changes
}

/// The `values` of the vertices whose `particles` the stroke covers.
fn covered<'a>(
    values: &'a mut [f32],
    particles: &[Option<u32>],
    stroke: &Stroke,
) -> impl Iterator<Item = &'a mut f32> {
    values
        .iter_mut()
        .zip(particles)
        .filter(|it| it.1.is_some_and(|it| stroke.covers(it)))
        .map(|it| it.0)
}
