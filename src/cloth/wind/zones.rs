//! Puts wind zones into each step, and copies of them into the spaces of the vehicles that they are near.

use bevy::{math::bounding::IntersectsVolume, prelude::*};
use drape_core::{
    abi::{MOST_ZONES, WORLD_SPACE, Zone},
    geometry::grown,
};

use crate::cloth::{
    components::{ClothProblem, WindZone},
    runtime::{FrameBuilder, PoseTracker, Reporter, Space},
};

/// Puts the zones into the ticks' steps, or into the step that settles cloths.
pub(super) fn list_zones<const IS_SETTLING: bool>(
    zones: Query<(Entity, &WindZone)>,
    mut tracker: PoseTracker,
    mut builder: ResMut<FrameBuilder>,
    mut reporter: Reporter,
    mut in_order: Local<Vec<Entity>>,
) {
    // The order of a query changes with the components present, and that of a sum shows in the result's last bits.
    in_order.clear();
    in_order.extend(zones.iter().map(|(entity, _)| entity));
    in_order.sort_unstable_by_key(|it| it.index_u32());
    let mut spaces = vec![WORLD_SPACE];
    spaces.extend(tracker.poses.occupied_spaces().map(Space::id));
    let mut count = 0;
    for (space, &entity) in
        spaces.into_iter().flat_map(|space| in_order.iter().map(move |it| (space, it)))
    {
        let Ok((_, zone)) = zones.get(entity) else { continue };
        let mut list = || {
            zone.check()?;
            let now = tracker.track(entity).ok_or(ClothProblem::InvalidTransform)?.now;
            let is_near = |space: &Space| {
                let placed = zone.record(now.compute_transform());
                let bounds = grown(placed.bounds(), placed.wake());
                space.reaches.iter().any(|it| it.intersects(&bounds))
            };
            if !tracker.poses.space(space).is_none_or(is_near) {
                return Ok(());
            }
            count += 1;
            if count > MOST_ZONES {
                return Err(ClothProblem::TooMany { what: "wind zones", limit: MOST_ZONES as u32 });
            }
            let track = tracker.track_in(space, entity).ok_or(ClothProblem::InvalidTransform)?;
            for (step, ends) in
                builder.steps_mut(IS_SETTLING).iter_mut().zip(track.spans(IS_SETTLING))
            {
                let placed = move_zone(zone, ends, step.seconds);
                step.wind_zones.push(Zone {
                    space,
                    origin: placed.origin.wrapping_add(track.origin),
                    ..placed
                });
            }
            Ok(())
        };
        list().unwrap_or_else(|problem| reporter.report(Some(entity), &problem));
    }
}

/// The zone in a step of so many `seconds`. A shelter is taken where it begins that, as the particles in it are.
fn move_zone(zone: &WindZone, ends: [GlobalTransform; 2], seconds: f32) -> Zone {
    let [start, end] = ends.map(|it| it.compute_transform());
    if zone.shelter == 0.0 || start == end {
        return zone.record(end);
    }
    let turn = (end.rotation * start.rotation.inverse()).normalize();
    let turn = match start.rotation == end.rotation {
        true => Vec3::ZERO,
        false => (if turn.w < 0.0 { -turn } else { turn }).to_scaled_axis(),
    };
    Zone {
        velocity: (end.translation - start.translation) / seconds,
        spin: turn / seconds,
        ..zone.record(start)
    }
}
