//! Works out what a stroke makes of a cloth's pins, mask and guide.

use bevy::{mesh::VertexAttributeValues::Float32x4, prelude::*};
use drape_core::geometry::bounding_box;

use super::{
    InspectorTool,
    anatomy::{Anatomy, AnatomyItem},
    history::Change,
    stroke::Stroke,
};
use crate::{
    Cloth, ClothGuide, ClothParticles, PinMask, PinRegion, Pins,
    cloth::{
        components::ColorsArePaint,
        rest::{WHITE, select_pins},
    },
};

/// The changes that `stroke` makes, or `None` if its cloth has stopped running since.
pub(super) fn changes_for(stroke: &Stroke, world: &World) -> Option<Vec<Change>> {
    let cloth = world.get_entity(stroke.cloth).ok()?;
    let anatomy = &cloth.get_components::<Anatomy>().ok()?;
    let particles = &cloth.get::<ClothParticles>()?.positions;
    let (vertex_count, colors) = match cloth.get::<Cloth>()? {
        Cloth::Mesh(handle) => {
            let mesh = world.get_resource::<Assets<Mesh>>()?.get(handle)?;
            let count = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).ok()?.len();
            (count, mesh.attribute(Mesh::ATTRIBUTE_COLOR))
        }
        Cloth::Sheet { vertices, .. } => (vertices.element_product() as usize, None),
        Cloth::ByHand => (particles.len(), None),
    };
    let mut pins = cloth.get::<Pins>().cloned().unwrap_or_default();
    let mut mask = cloth.get::<PinMask>().cloned();
    let most = cloth.get::<ClothGuide>().and_then(|it| it.max_distance);
    let mut changes = Vec::new();

    // Pins that came from paint become a list, so that the brushes can change either without the other.
    let regions = pins.groups_mut().flat_map(|it| it.0);
    for region in regions.filter(|it| **it == PinRegion::Painted) {
        if let (None, Some(Float32x4(colors))) = (&mask, colors) {
            mask = Some(PinMask(colors.iter().map(|it| it[0]).collect()));
        }
        let white = (0..).zip(&mask.as_ref()?.0).filter(|it| *it.1 >= WHITE);
        *region = PinRegion::Vertices(white.map(|it| it.0).collect());
    }
    if stroke.tool == InspectorTool::MaxDistance {
        // No vertex of a pinned cloth gets this far from its place, so those without paint stay free.
        let [low, high] = bounding_box(anatomy.rest_positions().iter().copied());
        let ample = 2.0 * low.distance(high);
        changes.extend(most.is_none().then_some(Change::MaxDistance(Some(ample))));
        let paint = 1.0 - (stroke.distance.max(0.0) / most.unwrap_or(ample)).min(1.0);
        let mask = mask.get_or_insert_with(|| PinMask(vec![0.0; vertex_count]));
        covered(mask, stroke, anatomy).for_each(|it| *it = paint);
    } else {
        paint_pins(stroke, particles, anatomy.vertex_particles(), &mut pins)?;
    }
    // Under a guide, white would hold a vertex as a pin does.
    if let Some(mask) = mask.as_mut().filter(|_| stroke.tool == InspectorTool::Unpin) {
        covered(mask, stroke, anatomy).filter(|it| **it >= WHITE).for_each(|it| *it = 0.0);
    }

    if pins != cloth.get::<Pins>().cloned().unwrap_or_default() {
        changes.push(Change::Pins(Some(pins)));
    }
    if mask.as_ref() != cloth.get() {
        changes.push(Change::Mask(mask));
        let drawn = cloth.get::<Mesh3d>().and_then(|it| world.resource::<Assets<Mesh>>().get(it));
        let is_tinted = drawn.is_some_and(|it| it.try_attribute(Mesh::ATTRIBUTE_COLOR).is_ok());
        if colors.is_some() && !is_tinted {
            changes.push(Change::ColorsArePaint(Some(ColorsArePaint)));
        }
    }
    Some(changes)
}

fn covered<'a>(
    mask: &'a mut PinMask,
    stroke: &Stroke,
    anatomy: &AnatomyItem,
) -> impl Iterator<Item = &'a mut f32> {
    let vertices = mask.0.iter_mut().zip(anatomy.vertex_particles());
    vertices.filter(|it| it.1.is_some_and(|it| stroke.covers(it))).map(|it| it.0)
}

fn paint_pins(
    stroke: &Stroke,
    particles: &[Vec3],
    vertex_particles: &[Option<u32>],
    pins: &mut Pins,
) -> Option<()> {
    // The running cloth may not have caught up with the stroke before.
    let groups = select_pins(pins, particles, &[], vertex_particles).ok()?.groups;
    let vertices = || (0..).zip(vertex_particles).filter_map(|(id, it)| Some((id, (*it)?)));
    let wants_pins = stroke.tool == InspectorTool::Pin;
    let changed: Vec<(u32, u32)> = vertices()
        .filter(|&(_, it)| stroke.covers(it) && groups[it as usize].is_some() != wants_pins)
        .collect();
    let Some(&(_, first)) = changed.first() else { return Some(()) };

    if wants_pins {
        let held = particles.iter().zip(&groups).filter_map(|(place, group)| {
            Some((place.distance(particles[first as usize]), (*group)?))
        });
        let nearest = held.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |it| it.1);
        let (regions, _) = pins.groups_mut().nth(nearest as usize)?;
        let added = changed.iter().map(|it| it.0);
        match regions.last_mut() {
            Some(PinRegion::Vertices(listed)) => listed.extend(added),
            _ => regions.push(PinRegion::Vertices(added.collect())),
        }
    } else {
        for (group, (regions, _)) in (0..).zip(pins.groups_mut()) {
            let is_kept = |it: u32| groups[it as usize] == Some(group) && !stroke.covers(it);
            let kept: Vec<u32> = vertices().filter(|it| is_kept(it.1)).map(|it| it.0).collect();
            *regions = Vec::from_iter((!kept.is_empty()).then_some(PinRegion::Vertices(kept)));
        }
    }
    Some(())
}
