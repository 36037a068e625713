//! A banner that tears, as physics alone.

use bevy::prelude::*;
use bevy_drape::prelude::*;

use crate::{props::pole, scenes::InScene};

/// Has a grab move at this many m/s. [`haul`] moves it.
#[derive(Component)]
pub struct Hauling(pub Vec3);

/// A banner 1.2 m square of `vertices` along each side, which tears at `strength` N/m.
pub fn banner(world: &mut World, vertices: u32, strength: f32) -> Entity {
    for x in [-0.7, 0.7] {
        pole(world, Vec3::X * x, Vec3::new(x, 1.6, 0.0));
    }
    pole(world, Vec3::new(-0.75, 1.52, 0.0), Vec3::new(0.75, 1.52, 0.0));
    let fabric = Fabric::COTTON.with_strength(strength);
    let sheet = Cloth::sheet(Vec2::splat(1.2), UVec2::splat(vertices));
    world.spawn((InScene, sheet, Pins::above(0.6), fabric, Transform::from_xyz(0.0, 0.9, 0.0))).id()
}

/// Takes hold of a [`banner`] near its lower left corner, and pulls that out until it rips.
pub fn rip(world: &mut World, banner: Entity, vertices: u32) -> Entity {
    let inset = vertices / 8;
    let point = ClothPoint::vertex(vertices * (vertices - 1 - inset) + inset).with_radius(0.08);
    let place =
        Vec3::new(-0.6, 0.3, 0.0) + Vec3::new(1.2, 1.2, 0.0) * inset as f32 / (vertices - 1) as f32;
    world
        .spawn((
            InScene,
            ClothGrab::new(banner, point),
            Hauling(Vec3::new(0.12, -0.04, 0.4)),
            Transform::from_translation(place),
        ))
        .id()
}

/// Moves everything [`Hauling`]. Add it to `FixedUpdate`.
pub fn haul(mut grabs: Query<(&Hauling, &mut Transform)>, time: Res<Time>) {
    for (&Hauling(velocity), mut place) in &mut grabs {
        place.translation += velocity * time.delta_secs();
    }
}

/// Cuts a quarter of the way into a [`banner`] after 30 steps. Add it to `Update`.
pub fn notch(clock: Res<ClothClock>, mut cuts: MessageWriter<ClothCut>) {
    if clock.steps() == 30 {
        let [from, to] = [-0.7, -0.3].map(|x| [-1.0, 1.0].map(|z| Vec3::new(x, 1.3, z)));
        cuts.write(ClothCut::stroke(from, to));
    }
}
