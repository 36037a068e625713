//! Scenes of the sizes that the docs quote. On software Vulkan they take minutes each.

use super::{
    BACKEND,
    fabrics::{ELASTICA, check_cantilevers},
    self_collision::{check_piling_strip, check_stack},
    wind::check_gale,
};
use crate::{drape_command::drape_json, files::write_level_sheet};
use bevy::prelude::*;

/// Runs `drape` on a level 1 m sheet at a height of zero, which must rest within the two strains.
fn check_sheet(vertices: u32, options: &str, worst: f64, mean: f64) {
    let folder = tempfile::tempdir().unwrap();
    write_level_sheet(&folder.path().join("sheet.obj"), vertices);
    let figures = drape_json(folder.path(), "sheet.obj", options, BACKEND);
    println!("{vertices}×{vertices}: {figures}");
    for (figure, limit) in [("top_speed", 0.01), ("worst_stretch", worst), ("mean_stretch", mean)] {
        assert!(figures[figure].as_f64().unwrap() <= limit, "{figures}");
    }
}

#[test]
#[ignore = "slow"]
fn hanging_sheets() {
    let corners = "--pin-box -1,-1,0.499,-0.499,1,1 --pin-box 0.499,-1,0.499,1,1,1 --seconds 12";
    [32, 64, 128].into_iter().for_each(|vertices| check_sheet(vertices, corners, 0.03, 0.003));
}

#[test]
#[ignore = "slow"]
fn sheets_on_a_sphere() {
    let ball = "--sphere 0,-0.3,0,0.25 --seconds 8";
    [16, 32, 48, 64].into_iter().for_each(|vertices| check_sheet(vertices, ball, 0.05, 0.005));
}

#[test]
#[ignore = "slow"]
fn piling_strip() {
    check_piling_strip(UVec2::new(30, 200));
}

#[test]
#[ignore = "slow"]
fn stacks() {
    check_stack(&[(0.6, 25); 5]);
    check_stack(&[(1.0, 11), (0.4, 41), (0.6, 7), (0.3, 31), (0.3, 31)]);
}

#[test]
#[ignore = "slow"]
fn fine_cantilevers() {
    check_cantilevers(&ELASTICA, 32, 400);
}

#[test]
#[ignore = "slow"]
fn sheets_of_50_metres_in_a_gale() {
    // The lightest sinks at 0.37 m/s, and so takes minutes to come down.
    check_gale(&[50.0], 8, 400);
}
