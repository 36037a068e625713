//! Runs `nvcloth.cpp`, which `scripts/peers` compiles if it is given the library.

use bevy_drape::Fabric;
use drape_support::timing::Timing;

use crate::{driver, scene::Scene};

pub fn is_built() -> bool {
    driver::path_of("nvcloth").is_ok_and(|it| it.exists())
}

/// NvCloth integrates in each of its `iterations`, so they are what we call substeps.
pub fn run(scene: &Scene, iterations: u32) -> Result<Timing, String> {
    driver::run("nvcloth", &format!("{iterations} {}", Fabric::COTTON.damping), scene)
}
