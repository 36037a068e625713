//! Cuts a polygon in space into triangles.

use bevy::{math::DVec2, prelude::*};
use earcut::{Earcut, utils3d::project3d_to_2d};

/// The sine of the sharpest angle at a fan's hub. Corners that are in line but for rounding must make no triangle.
const LEAST_SINE: f64 = 1e-3;

/// Triangles of indices into `corners`, wound as those are. A polygon that is not flat is cut as it looks along its normal.
pub(super) fn triangulate(corners: &[Vec3]) -> Vec<[usize; 3]> {
    // Most programs cut a quad from its first corner, so a fan is kept wherever it fits.
    let fan: Vec<[usize; 3]> = (2..corners.len()).map(|last| [0, last - 1, last]).collect();
    let points: Vec<[f64; 3]> = corners.iter().map(|it| it.as_dvec3().into()).collect();
    let mut flat = Vec::new();
    if fan.len() < 2 || !project3d_to_2d(&points, points.len(), &mut flat) {
        return fan;
    }
    let faces_forward = |triangle: &[usize; 3]| {
        let [hub, a, b] = triangle.map(|it| DVec2::from(flat[it]));
        (a - hub).normalize().perp_dot((b - hub).normalize()) > LEAST_SINE
    };
    if fan.iter().all(faces_forward) {
        return fan;
    }
    let mut indices: Vec<usize> = Vec::new();
    Earcut::new().earcut_slice(&flat, &[], &mut indices);
    // Clipping ears leaves slivers, which make poor cloth.
    earcut::refine(&mut indices, &flat);
    let mut triangles = indices.as_chunks::<3>().0.to_vec();
    // Corners in the order of the outline are wound as that is.
    triangles.iter_mut().for_each(|it| it.sort_unstable());
    triangles
}
