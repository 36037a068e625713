//! Runs `jolt.cpp`, which `scripts/peers` compiles.

use drape_support::timing::Timing;

use crate::{
    driver,
    scene::{SUBSTEPS, Scene},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Bending {
    Dihedral,
    Distance,
}

pub fn run(scene: &Scene, bending: Bending, has_tethers: bool) -> Result<Timing, String> {
    // These stretch least among 0, 1e-3, 1, 1e3 and 1e6. The time does not depend on them.
    let compliance: f32 = match bending {
        Bending::Dihedral => 1e3,
        Bending::Distance => 1e-3,
    };
    let [is_dihedral, has_tethers] = [bending == Bending::Dihedral, has_tethers].map(u8::from);
    driver::run("jolt", &format!("{SUBSTEPS} {is_dihedral} {has_tethers} {compliance}"), scene)
}
