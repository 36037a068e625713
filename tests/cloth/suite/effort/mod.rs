//! Cloth that sleeps, pauses unseen or takes fewer substeps far away.

mod lod;
mod sleep;

use bevy::prelude::*;
use bevy_drape::prelude::*;

use super::{BACKEND, ON_GPU, sized};
use crate::rig::*;

fn activity(rig: &Rig, cloth: Entity) -> ClothActivity {
    *rig.get(cloth)
}

/// A 0.4 m curtain that hangs at rest from the start.
fn curtain(place: Vec3) -> (Cloth, Pins, Transform) {
    (sheet(0.4, 6), Pins::above(0.2), Transform::from_translation(place))
}

fn play(rig: &mut Rig, steps: u32) {
    (0..steps).for_each(|_| rig.frame_of(1));
    rig.run(0);
}

/// The tray sags, and both have a particle in the middle.
#[track_caller]
fn assert_lies_on(rig: &Rig, napkin: Entity, tray: Entity) {
    let [upper, lower] = [napkin, tray].map(|it| rig.positions(it));
    let gap = upper[upper.len() / 2].y - lower[lower.len() / 2].y;
    assert!((0.005..0.03).contains(&gap), "{gap} m");
}
