//! Works out what a stroke makes of a cloth's [`Pins`].

use bevy::prelude::*;

use super::{
    InspectorTool,
    anatomy::{Anatomy, AnatomyItem},
    stroke::Stroke,
};
use crate::{ClothParticles, PinRegion, Pins, cloth::rest::select_pins};

/// Pins or unpins what `stroke` covers. With `wants_lists`, no other kind of region is left.
pub(super) fn paint_pins(
    stroke: &Stroke,
    cloth: EntityRef,
    wants_lists: bool,
    pins: &mut Pins,
) -> Option<()> {
    let anatomy = &cloth.get_components::<Anatomy>().ok()?;
    let (positions, vertex_particles) =
        (&cloth.get::<ClothParticles>()?.positions, anatomy.vertex_particles());
    let is_inferred =
        pins.all_regions().any(|it| matches!(it.1, PinRegion::Auto | PinRegion::Top(_)));
    let groups = match is_inferred {
        true => anatomy.pin_groups().to_vec(),
        // The running cloth may not have caught up with the stroke before.
        false => select_pins(pins, positions, &[], vertex_particles).ok()?.groups,
    };
    let wants_pins = stroke.tool == InspectorTool::Pin;
    let is_changed = |particle: u32| {
        stroke.covers(particle) && groups[particle as usize].is_some() != wants_pins
    };
    let changed: Vec<(u32, u32)> = (0..vertex_particles.len())
        .filter(|&it| !anatomy.is_riding(it))
        .filter_map(|it| Some((it as u32, vertex_particles[it].filter(|&it| is_changed(it))?)))
        .collect();
    let Some(&(_, first)) = changed.first() else { return Some(()) };

    if wants_lists || is_inferred || !wants_pins {
        let is_kept = |particle: u32| wants_pins || !stroke.covers(particle);
        let kept: Vec<_> = (0..)
            .zip(&groups)
            .map(|(particle, group)| group.filter(|_| is_kept(particle)))
            .collect();
        list_pins(pins, anatomy, &kept);
    }
    if wants_pins {
        let held = (positions.iter().zip(&groups)).filter_map(|(place, group)| {
            Some((place.distance(positions[first as usize]), (*group)?))
        });
        let nearest = held.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |it| it.1);
        let (regions, _) = pins.groups_mut().nth(nearest as usize)?;
        let added = changed.iter().map(|it| it.0);
        match regions.last_mut() {
            Some(PinRegion::Vertices(listed)) => listed.extend(added),
            _ => regions.push(PinRegion::Vertices(added.collect())),
        }
    }
    Some(())
}

/// Replaces the regions by lists of vertices. `groups` has the group that holds each particle.
fn list_pins(pins: &mut Pins, anatomy: &AnatomyItem, groups: &[Option<u32>]) {
    let mut listed = vec![None; anatomy.vertex_particles().len()];
    for (group, region) in pins.all_regions() {
        if let PinRegion::Vertices(vertices) = region {
            vertices
                .iter()
                .for_each(|&it| _ = listed.get_mut(it as usize).map(|it| *it = Some(group)));
        }
    }
    let group_of = |vertex: usize| match anatomy.vertex_particles()[vertex] {
        // A button beside a pin is no pin.
        Some(particle) => groups[particle as usize]
            .filter(|_| listed[vertex].is_some() || !anatomy.is_riding(vertex)),
        None => anatomy.is_posed(vertex).then(|| listed[vertex].unwrap_or(0)),
    };
    for (group, (regions, _)) in (0..).zip(pins.groups_mut()) {
        let choices = regions.iter().any(PinRegion::is_automatic).then_some(PinRegion::AutoChoices);
        let vertices: Vec<u32> = (0..listed.len())
            .filter(|&it| group_of(it) == Some(group))
            .map(|it| it as u32)
            .collect();
        *regions = choices
            .into_iter()
            .chain((!vertices.is_empty()).then_some(PinRegion::Vertices(vertices)))
            .collect();
    }
}
