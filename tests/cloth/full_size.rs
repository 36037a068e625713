//! Scenes of the sizes that the docs quote. They take minutes each on software Vulkan.

use bevy::prelude::*;
use drape_support::{
    grid::Grid,
    model::{Corner, Model},
};

use crate::{
    drape_command::drape_json,
    self_collision::{check_piling_strip, check_stack},
};

/// Runs `drape` on a level 1 m sheet at a height of zero, which must rest within the two strains.
fn check_sheet(vertices: u32, options: &str, worst: f64, mean: f64) {
    let grid = Grid::new(Vec2::ONE, UVec2::splat(vertices));
    let model = Model {
        positions: grid.positions.iter().map(|it| it.xzy()).collect(),
        uvs: Vec::new(),
        corners: grid
            .triangles
            .as_flattened()
            .iter()
            .map(|&position| Corner { position, uv: None })
            .collect(),
    };
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("sheet.obj"), model.to_obj()).unwrap();
    let figures = drape_json(folder.path(), "sheet.obj", options);
    println!("{vertices}×{vertices}: {figures}");
    for (figure, limit) in [("top_speed", 0.01), ("worst_stretch", worst), ("mean_strain", mean)] {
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
