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
