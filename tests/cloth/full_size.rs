//! Scenes of the sizes that the docs quote. They take minutes each on software Vulkan.

use bevy::prelude::*;

use crate::{
    colliders::check_sheet_on_sphere,
    physics::check_hanging_sheet,
    self_collision::{check_piling_strip, check_stack},
};

#[test]
#[ignore = "slow"]
fn hanging_sheets() {
    [64, 128].into_iter().for_each(check_hanging_sheet);
}

#[test]
#[ignore = "slow"]
fn sheets_on_a_sphere() {
    [48, 64].into_iter().for_each(check_sheet_on_sphere);
}

#[test]
#[ignore = "slow"]
fn piling_strip() {
    check_piling_strip(UVec2::new(30, 200));
}

#[test]
#[ignore = "slow"]
fn stacks() {
    check_stack(&[(1.0, 33); 5]);
    check_stack(&[(1.0, 11), (0.4, 41), (0.6, 7), (0.3, 31), (0.3, 31)]);
}
