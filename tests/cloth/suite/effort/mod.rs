//! What cloth costs: islands, sleep, pauses, level of detail, overload and work in the background.

mod background;
mod hidden;
mod islands;
mod lod;
mod overload;
mod pieces;
mod sleep;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes::level;

use super::{BACKEND, ON_GPU, sized};
use crate::rig::*;

fn activity(rig: &Rig, cloth: Entity) -> ClothActivity {
    *rig.get(cloth)
}

/// A 0.4 m curtain that hangs at rest from the start.
fn curtain(place: Vec3) -> (Cloth, Pins, Transform) {
    (sheet(0.4, 6), Pins::above(0.2), Transform::from_translation(place))
}

/// A curtain that starts level, and so swings.
fn swinging(place: Vec3) -> (Cloth, Pins, Transform) {
    (sheet(0.4, 6), Pins::above(0.2), level(0.0).with_translation(place))
}

fn lowest(rig: &Rig, cloth: Entity) -> f32 {
    -greatest(rig.positions(cloth).iter().map(|it| -it.y))
}

fn substeps(rig: &Rig, cloth: Entity) -> u32 {
    rig.get::<ClothReadback>(cloth).substeps()
}

/// Cuts level, through all within 1 m of `place`.
fn cut_at(rig: &mut Rig, place: Vec3) {
    let [from, to] = [-1.0, 1.0].map(|x| [-1.0, 1.0].map(|z| place + Vec3::new(x, 0.0, z)));
    rig.world_mut().write_message(ClothCut::stroke(from, to));
}

fn snapshot(rig: &mut Rig, cloth: Entity) -> ClothSnapshot {
    rig.insert(cloth, TakeClothSnapshot);
    rig.run(0);
    rig.world_mut().resource_mut::<Messages<ClothSnapshotTaken>>().drain().last().unwrap().snapshot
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
