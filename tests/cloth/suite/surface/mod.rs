//! `SelfCollision::Surface`. Each scene has a short form, and a long one in `full_size`.

mod contacts;
mod full_size;
mod heaps;
mod real_meshes;
mod tangles;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes;

use super::{BACKEND, sized};
use crate::{intersections::Soup, rig::*};

const SURFACE: SelfCollision = SelfCollision::Surface;

fn rig_with_floor() -> Rig {
    let mut rig = Rig::new(BACKEND);
    scenes::floor(rig.world_mut());
    rig
}

/// The intersections among all cloths in `mode`: at the start, and after each step.
fn count_intersections(rig: &mut Rig, mode: SelfCollision, steps: u32) -> Vec<usize> {
    let cloths = rig.cloths();
    for &cloth in &cloths {
        rig.world_mut().entity_mut(cloth).insert(mode).insert_if_new(ClothReadback::default());
    }
    rig.run(0);
    let mut soup = Soup::of(rig.world(), &cloths);
    // The GPU's readbacks show the frame before.
    let lengths = (0..steps).map(|_| 1).chain([0]);
    let mut counts = vec![soup.intersections()];
    for length in lengths {
        rig.frame_of(length);
        counts.push(soup.follow(rig.world(), &cloths).intersections());
    }
    counts
}

fn all_positions(rig: &mut Rig) -> Vec<Vec3> {
    rig.cloths().into_iter().flat_map(|it| rig.positions(it)).collect()
}

/// As `count_intersections`, and also the mean distance that a particle ends from its start, in m.
fn count_and_measure(rig: &mut Rig, mode: SelfCollision, steps: u32) -> (Vec<usize>, f32) {
    count_intersections(rig, mode, 0);
    let start = all_positions(rig);
    let counts = count_intersections(rig, mode, steps);
    let ways = start.iter().zip(all_positions(rig)).map(|(start, end)| start.distance(end));
    (counts, ways.sum::<f32>() / start.len() as f32)
}

/// Cloth that stands still crosses nothing either, so its particles must go `least_way` m on average.
#[track_caller]
fn assert_never_intersects(rig: &mut Rig, steps: u32, least_way: f32) {
    let (counts, way) = count_and_measure(rig, SURFACE, steps);
    println!("it went {way} m, and had to go {least_way}");
    assert!(counts.iter().all(|&it| it == 0), "{counts:?}");
    assert!(least_way > 1e-3 && way > least_way);
    assert_eq!(rig.errors(), []);
}

/// The share of its way without self-collision that a scene must go with it.
const LEAST_SHARE_OF_WAY: f32 = 0.15;

/// Without self-collision the scene must intersect, or it would show nothing.
#[track_caller]
fn check_rigs(mut bare: Rig, rig: &mut Rig, steps: u32) {
    let (counts, way) = count_and_measure(&mut bare, SelfCollision::Off, steps);
    assert!(counts.iter().any(|&it| it > 0));
    assert_never_intersects(rig, steps, LEAST_SHARE_OF_WAY * way);
}

#[track_caller]
fn check_scene(stage: impl Fn(&mut Rig), steps: u32) -> Rig {
    let [mut bare, mut rig] = [ClothBackend::Cpu, BACKEND].map(Rig::new);
    // A third of the usual substeps is quicker, and only harder to keep apart.
    rig.settings().substeps = sized(None, Some(12));
    stage(&mut bare);
    stage(&mut rig);
    check_rigs(bare, &mut rig, steps);
    rig
}
