//! Runs `jolt.cpp`, which `scripts/peers` compiles.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use bevy::prelude::*;
use drape_support::timing::Timing;

use crate::scene::{SUBSTEPS, Scene};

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
    let mut input =
        format!("{} {SUBSTEPS} {is_dihedral} {has_tethers} {compliance}\n", scene.steps);
    input += &format!("{}\n", scene.positions.len());
    for (index, Vec3 { x, y, z }) in (0..).zip(&scene.positions) {
        let inverse_mass = f32::from(!scene.pins.contains(&index)) / scene.particle_mass;
        input += &format!("{x} {y} {z} {inverse_mass}\n");
    }
    input += &format!("{}\n", scene.triangles.len());
    input.extend(scene.triangles.iter().map(|[a, b, c]| format!("{a} {b} {c}\n")));

    let text = exchange(&input)
        .map_err(|cause| format!("Jolt did not run ({cause}); use scripts/peers"))?;
    let numbers: Vec<f32> =
        text.split_whitespace().map(|it| it.parse().unwrap_or(f32::NAN)).collect();
    let (times, state) =
        numbers.split_at_checked(scene.steps as usize).ok_or("Jolt stopped early")?;
    let (positions, velocities): (Vec<Vec3>, Vec<Vec3>) =
        state.chunks_exact(6).map(|it| (Vec3::from_slice(it), Vec3::from_slice(&it[3..]))).unzip();
    Ok(scene.outcome(
        times.iter().map(|&it| it.into()).collect(),
        &positions,
        velocities.into_iter(),
    ))
}

fn exchange(input: &str) -> std::io::Result<String> {
    let program = std::env::current_exe()?.with_file_name("jolt");
    let mut jolt = Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    jolt.stdin.take().map(|mut pipe| pipe.write_all(input.as_bytes())).transpose()?;
    Ok(String::from_utf8_lossy(&jolt.wait_with_output()?.stdout).into())
}
