//! Cloth that moves with things, and moves them.

mod attached;
mod cabins;
mod contacts;
mod holding;
mod open_air;
mod pulling;
mod teleports;
mod waiting;

use std::time::Duration;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes::level;

use super::{BACKEND, ON_GPU, gameplay::play, sized};
use crate::rig::*;

/// The steps in a frame that give this backend its delay in a game.
const USUAL: u32 = if ON_GPU { 3 } else { 1 };

/// Avian with nothing added, so that no test leans on a game's own care.
fn avian_rig() -> Rig {
    Rig::with(options_for(BACKEND), |app| _ = app.add_plugins(PhysicsPlugins::default()))
}

fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_xyz(x, y, z)
}

/// The `points` of the world, as an entity sees them.
fn seen_by(rig: &Rig, entity: Entity, points: Vec<Vec3>) -> Vec<Vec3> {
    let undo = rig.get::<GlobalTransform>(entity).affine().as_daffine3().inverse();
    points.iter().map(|it| undo.transform_point3(it.as_dvec3()).as_vec3()).collect()
}

fn is_asleep(rig: &Rig, cloth: Entity) -> bool {
    *rig.get::<ClothActivity>(cloth) == ClothActivity::Asleep
}

/// Runs until all `cloths` sleep, which must happen within 20 s.
fn put_to_sleep(rig: &mut Rig, cloths: &[Entity]) {
    rig.insert_resource(ClothSleep::default().with_seconds(0.3));
    for _ in 0..100 {
        rig.run(12);
        if cloths.iter().all(|&it| is_asleep(rig, it)) {
            return;
        }
    }
    panic!(
        "still awake, at {:?} m/s",
        cloths.iter().map(|&it| (is_asleep(rig, it), rig.top_speed(it))).collect::<Vec<_>>()
    );
}

/// A rope of rigid links through these points.
fn rope(points: impl IntoIterator<Item = Vec3>, masses: impl Fn(usize) -> f32) -> impl Bundle {
    let points = Vec::from_iter(points);
    let links =
        ClothConstraints::from_links((1..points.len() as u32).map(|it| Link::new(it - 1, it)));
    (ClothParticles::new(points.clone()).with_masses((0..points.len()).map(masses)), links)
}

fn length_of(points: &[Vec3]) -> f32 {
    points.windows(2).map(|it| it[0].distance(it[1])).sum()
}
