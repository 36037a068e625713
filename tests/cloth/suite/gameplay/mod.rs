//! Cloth that takes part in the game.

mod avian_colliders;
mod bodies;
mod cutting;
mod live_pins;
mod picking;
mod snapshots;
mod tearing;
mod touch;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{games::GamesPlugin, headless::HeadlessOptions, measure::rest_positions};

use super::{BACKEND, ON_GPU, sized};
use crate::rig::*;

const MODES: [SelfCollision; 2] = [SelfCollision::Particles, SelfCollision::Surface];

#[derive(Resource, Default)]
struct Heard {
    tears: Vec<ClothTorn>,
    snapshots: Vec<ClothSnapshotTaken>,
}

/// Has a cloth pushed in every tick.
#[derive(Component)]
struct Loaded(Vec<(Option<ClothPoint>, Vec3)>);

fn rig_with(options: HeadlessOptions, configure: impl FnOnce(&mut App)) -> Rig {
    let listen = |mut tears: MessageReader<ClothTorn>,
                  mut snapshots: MessageReader<ClothSnapshotTaken>,
                  mut heard: ResMut<Heard>| {
        heard.tears.extend(tears.read());
        heard.snapshots.extend(snapshots.read().cloned());
    };
    let load = |mut cloths: Query<(&Loaded, &mut ClothForces)>| {
        for (loads, mut forces) in &mut cloths {
            for &(point, force) in &loads.0 {
                match point {
                    Some(point) => forces.apply_force_at(point, force),
                    None => forces.apply_force(force),
                }
            }
        }
    };
    Rig::with(options, |app| {
        configure(
            app.init_resource::<Heard>().add_systems(Last, listen).add_systems(FixedUpdate, load),
        );
    })
}

fn plain_rig() -> Rig {
    rig_with(options_for(BACKEND), |_| ())
}

/// In the small form, `Surface` takes a third of the substeps that it asks for.
fn rig_for_any_mode() -> Rig {
    let mut rig = plain_rig();
    rig.settings().substeps = sized(None, Some(12));
    rig
}

fn avian_rig() -> Rig {
    rig_with(options_for(BACKEND), |app| _ = app.add_plugins(GamesPlugin))
}

/// Takes `steps` steps, `per_frame` at a time, and brings readbacks up to date.
pub(super) fn play(rig: &mut Rig, steps: u32, per_frame: u32) {
    rig.run(0);
    (0..steps / per_frame).for_each(|_| rig.frame_of(per_frame));
    rig.run(0);
}

fn tears(rig: &Rig) -> &[ClothTorn] {
    &rig.world().resource::<Heard>().tears
}

/// Cuts along Z, through the line between two points.
fn cut(rig: &mut Rig, start: Vec2, end: Vec2) {
    let [from, to] = [start, end].map(|it| [it.extend(-5.0), it.extend(5.0)]);
    rig.world_mut().write_message(ClothCut::stroke(from, to));
    rig.run(0);
}

fn rests(rig: &Rig, cloth: Entity) -> Vec<Vec3> {
    rest_positions(rig.world().entity(cloth)).unwrap()
}

fn area_of([a, b, c]: [Vec3; 3]) -> f32 {
    0.5 * (b - a).cross(c - a).length()
}

/// With each particle weighing a third of the triangles around it.
fn momentum(rig: &Rig, cloth: Entity) -> Vec3 {
    let (rests, velocities) = (rests(rig, cloth), rig.get::<ClothReadback>(cloth).velocities());
    let of_triangle = |corners: &[u32; 3]| {
        let velocity: Vec3 = corners.iter().map(|&it| velocities[it as usize] / 3.0).sum();
        area_of(corners.map(|it| rests[it as usize])) * velocity
    };
    rig.get::<Fabric>(cloth).density
        * rig.get::<ClothInfo>(cloth).triangles().iter().map(of_triangle).sum::<Vec3>()
}
