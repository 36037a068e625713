//! Tries to bring the game down.

mod blow_ups;
mod limits;
mod soak;
mod soups;

use bevy::prelude::*;
use bevy_drape::prelude::*;

use super::{BACKEND, sized};
use crate::rig::*;

const MODES: [SelfCollision; 3] =
    [SelfCollision::Off, SelfCollision::Particles, SelfCollision::Surface];

fn number_from(variable: &str, usual: u32) -> u32 {
    std::env::var(variable).map_or(usual, |it| it.parse().unwrap())
}

fn random_vector(rng: &mut fastrand::Rng) -> Vec3 {
    2.0 * Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 1.0
}

fn is_finite(rig: &Rig, cloth: Entity) -> bool {
    let readback = rig.get::<ClothReadback>(cloth);
    readback.positions().iter().chain(readback.velocities()).all(|it| it.is_finite())
}
