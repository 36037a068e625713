//! Gives each shelter that moves a space, and ends that once it has stopped.

use bevy::prelude::*;
use drape_core::{abi::Zone, geometry::box_around};

use crate::cloth::{
    components::WindZone,
    runtime::{FrameBuilder, PoseTracker, Space},
};

/// In s: how long a vehicle stands still before its cloth goes back to the world's space.
const STOPPING_SECONDS: f32 = 0.5;

/// The shelter of each space.
#[derive(Resource, Default)]
pub(super) struct Shelters(pub Vec<Shelter>);

pub(super) struct Shelter {
    pub space: u32,
    /// The zone in the world as this frame's steps begin, and as the last frame was drawn.
    pub zones: [Zone; 2],
    /// In m: how far it has gone since the last frame.
    pub displacement: Vec3,
}

pub(super) fn follow_shelters(
    zones: Query<(Entity, &WindZone)>,
    mut tracker: PoseTracker,
    mut shelters: ResMut<Shelters>,
    builder: Res<FrameBuilder>,
    time: Res<Time<Fixed>>,
) {
    let is_shelter = |zone: &WindZone| zone.shelter > 0.0 && zone.check().is_ok();
    let mut moving: Vec<Entity> = (zones.iter().filter(|it| is_shelter(it.1)).map(|it| it.0))
        .filter(|&it| tracker.track(it).is_some_and(|it| it.displacement() != Vec3::ZERO))
        .collect();
    // Ids give the order in which cloths try the spaces.
    moving.sort_unstable_by_key(|it| it.index_u32());
    for vehicle in moving {
        let spaces = &tracker.poses.spaces;
        if spaces.iter().flatten().all(|it| it.vehicle != vehicle) {
            let index = spaces.iter().position(Option::is_none).unwrap_or(spaces.len());
            let space = tracker.track(vehicle).map(|it| Space::new(index as u32 + 1, vehicle, it));
            let spaces = &mut tracker.poses.spaces;
            spaces.resize_with(spaces.len().max(index + 1), || None);
            spaces[index] = space;
        }
    }
    tracker.move_spaces(time.timestep().as_secs_f32());

    shelters.0.clear();
    for index in 0..tracker.poses.spaces.len() {
        let Some(mut space) = tracker.poses.spaces[index].take() else { continue };
        let Some((_, zone)) = zones.get(space.vehicle).ok().filter(|it| is_shelter(it.1)) else {
            continue;
        };
        let Some(track) = tracker.track(space.vehicle) else { continue };
        space.still_for = match track.displacement() == Vec3::ZERO && !track.has_teleported {
            true => space.still_for + builder.merged.seconds,
            false => 0.0,
        };
        if space.still_for < STOPPING_SECONDS {
            let [first, last_drawn, drawn] = [track.steps[0], track.last_now, track.now]
                .map(|it| zone.record(it.compute_transform()));
            space.bounds = box_around(first.bounds(), drawn.bounds());
            space.reaches.clear();
            shelters.0.push(Shelter {
                space: space.id(),
                zones: [first, last_drawn],
                displacement: track.displacement(),
            });
            tracker.poses.spaces[index] = Some(space);
        }
    }
}
