//! Runs a peer that is written in C++, through its driver. `scripts/peers` compiles those beside this program.

use std::{
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
};

use bevy::prelude::*;
use drape_support::timing::Timing;

use crate::scene::Scene;

pub fn path_of(driver: &str) -> std::io::Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(driver))
}

/// The `driver` reads the steps, its own `settings`, and then the sheet.
pub fn run(driver: &str, settings: &str, scene: &Scene) -> Result<Timing, String> {
    let mut input = format!("{} {settings}\n{}\n", scene.steps, scene.positions.len());
    for (index, Vec3 { x, y, z }) in (0..).zip(&scene.positions) {
        let inverse_mass = f32::from(!scene.pins.contains(&index)) / scene.particle_mass;
        input += &format!("{x} {y} {z} {inverse_mass}\n");
    }
    input += &format!("{}\n", scene.triangles.len());
    input.extend(scene.triangles.iter().map(|[a, b, c]| format!("{a} {b} {c}\n")));

    let text = exchange(driver, &input)
        .map_err(|cause| format!("{driver} did not run ({cause}); use scripts/peers"))?;
    let numbers: Vec<f32> =
        text.split_whitespace().map(|it| it.parse().unwrap_or(f32::NAN)).collect();
    let (times, state) =
        numbers.split_at_checked(scene.steps as usize).ok_or(format!("{driver} stopped early"))?;
    let (positions, velocities): (Vec<Vec3>, Vec<Vec3>) =
        state.chunks_exact(6).map(|it| (Vec3::from_slice(it), Vec3::from_slice(&it[3..]))).unzip();
    Ok(scene.outcome(
        times.iter().map(|&it| it.into()).collect(),
        &positions,
        velocities.into_iter(),
    ))
}

fn exchange(driver: &str, input: &str) -> std::io::Result<String> {
    let mut peer =
        Command::new(path_of(driver)?).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    peer.stdin.take().map(|mut pipe| pipe.write_all(input.as_bytes())).transpose()?;
    Ok(String::from_utf8_lossy(&peer.wait_with_output()?.stdout).into())
}
