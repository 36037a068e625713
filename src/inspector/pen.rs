//! Draws the inspector's lines.

use std::f32::consts::TAU;

use bevy::prelude::*;

/// The most lines of one system in a frame. Many more would not fit one of the GPU's buffers.
const MOST_LINES: u32 = 1_000_000;
const RING_SIDES: u32 = 24;

#[derive(GizmoConfigGroup, Reflect, Default)]
pub(super) struct InspectorGizmos;

/// Lines that lie in the cloth show in front of it.
pub(super) fn config() -> GizmoConfig {
    let line = GizmoLineConfig { width: 1.5, ..default() };
    GizmoConfig { depth_bias: -0.002, line, ..default() }
}

pub(super) struct Pen<'a, 'w, 's> {
    gizmos: &'a mut Gizmos<'w, 's, InspectorGizmos>,
    lines: u32,
}

impl<'a, 'w, 's> Pen<'a, 'w, 's> {
    pub fn new(gizmos: &'a mut Gizmos<'w, 's, InspectorGizmos>) -> Self {
        Self { gizmos, lines: 0 }
    }

    pub fn line(&mut self, from: Vec3, to: Vec3, color: Srgba) {
        if self.lines < MOST_LINES {
            self.lines += 1;
            self.gizmos.line(from, to, color);
        } else {
            warn_once!("The cloth inspector draws a million lines at most; turn an overlay off");
        }
    }

    pub fn cross(&mut self, center: Vec3, radius: f32, color: Srgba) {
        for axis in Vec3::AXES {
            self.line(center - radius * axis, center + radius * axis, color);
        }
    }

    pub fn ring(&mut self, center: Vec3, normal: Vec3, radius: f32, color: Srgba) {
        self.polygon(center, normal, radius, RING_SIDES, color);
    }

    pub fn polygon(&mut self, center: Vec3, normal: Vec3, radius: f32, sides: u32, color: Srgba) {
        let (x, y) = normal.normalize_or(Vec3::Y).any_orthonormal_pair();
        let corner = |index: u32| {
            let (sine, cosine) = (TAU * index as f32 / sides as f32).sin_cos();
            center + radius * (cosine * x + sine * y)
        };
        (0..sides).for_each(|it| self.line(corner(it), corner(it + 1), color));
    }

    /// `place` says where each corner of the cube from 0 to 1 goes.
    pub fn cuboid(&mut self, place: impl Fn(Vec3) -> Vec3, color: Srgba) {
        for axis in 0..3 {
            let [along, second, third] = [0, 1, 2].map(|it| Vec3::AXES[(axis + it) % 3]);
            for start in [Vec3::ZERO, second, third, second + third] {
                self.line(place(start), place(start + along), color);
            }
        }
    }
}
