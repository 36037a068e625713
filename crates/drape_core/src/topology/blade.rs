//! Finds the edges that a blade cuts.

use bevy_math::prelude::*;

use crate::bake::{BakedCloth, Slit};

/// Strokes overlap by this share of their size, so that rounding leaves no thread between two.
const OVERLAP: f32 = 1e-4;

impl BakedCloth {
    /// The slits that a blade makes as it sweeps the triangle `sweep`, with the particles at `positions`. Two
    /// triangles part if it passes between their centres, which gives an unbroken line of edges. Most
    /// are listed twice.
    pub fn slits_across(&self, positions: &[Vec3], sweep: [Vec3; 3]) -> Vec<Slit> {
        let at = |particle: u32| positions[particle as usize];
        let edges = [1, 2].map(|it| sweep[it] - sweep[0]);
        let Some(normal) = edges[0].cross(edges[1]).try_normalize() else { return Vec::new() };
        let height = |point: Vec3| normal.dot(point - sweep[0]);
        let barycentric_from_offset = Mat3::from_cols(edges[0], edges[1], normal).inverse();
        let crosses = |start: Vec3, end: Vec3| {
            let [rise, fall] = [start, end].map(height);
            let barycentric =
                (barycentric_from_offset * (start.lerp(end, rise / (rise - fall)) - sweep[0])).xy();
            (rise > 0.0) != (fall > 0.0)
                && barycentric.min_element() >= -OVERLAP
                && barycentric.element_sum() <= 1.0 + OVERLAP
        };
        // In one order, or rounding could put a centre on both sides of the blade.
        let center = |mut corners: [u32; 3]| {
            corners.sort_unstable();
            corners.map(at).iter().sum::<Vec3>() / 3.0
        };

        let is_above: Vec<bool> = positions.iter().map(|&it| height(it) > 0.0).collect();
        let straddles = |it: &&[u32; 3]| {
            it.iter().any(|&corner| is_above[corner as usize] != is_above[it[0] as usize])
        };
        let mut slits = Vec::new();
        for &corners in self.facets.iter().filter(straddles) {
            for [start, end] in [0, 1, 2].map(|k| [corners[k], corners[(k + 1) % 3]]) {
                let is_cut = match corners[1] == corners[2] {
                    true => crosses(at(start), at(end)),
                    false => (self.fans_even_if_compact().of(start).iter())
                        .filter(|others| others.contains(&end))
                        .any(|&[a, b]| crosses(center(corners), center([start, a, b]))),
                };
                if is_cut && !self.is_slit(start, end) {
                    slits.push(self.slit_of(start, end));
                }
            }
        }
        slits
    }
}
