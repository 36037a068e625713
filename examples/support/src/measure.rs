//! Figures that say how well a cloth has settled.

use std::collections::BTreeSet;

use bevy::{math::DVec3, platform::collections::HashSet, prelude::*};
use bevy_drape::prelude::*;

/// How far a cloth's edges are from their rest lengths, as shares of them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Strain {
    /// The greatest lengthening.
    pub worst: f32,
    /// The mean change in length, either way.
    pub mean: f32,
    /// The mean lengthening. An edge across a fold that is finer than the mesh shortens, and counts as none.
    pub mean_stretch: f32,
}

/// The strain of a cloth that has a `ClothReadback` and a scale of 1.
pub fn strain(cloth: EntityRef) -> Option<Strain> {
    let now = cloth.get::<ClothReadback>()?.positions();
    strain_between(&rest_positions(cloth)?, now, cloth.get::<ClothInfo>()?.triangles())
}

/// Where each particle of a cloth's readback is at rest, those that tears added too.
pub fn rest_positions(cloth: EntityRef) -> Option<Vec<Vec3>> {
    let (whole, info) = (cloth.get::<ClothParticles>()?, cloth.get::<ClothInfo>()?);
    let particles = 0..cloth.get::<ClothReadback>()?.positions().len() as u32;
    Some(particles.map(|it| whole.positions[info.original_of(it) as usize]).collect())
}

/// The strain of the edges of `triangles`, from their lengths at `rest`.
pub fn strain_between(rest: &[Vec3], now: &[Vec3], triangles: &[[u32; 3]]) -> Option<Strain> {
    let edges: HashSet<(usize, usize)> = (triangles.iter())
        .flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)])
        .map(|(a, b)| (a.min(b) as usize, a.max(b) as usize))
        .collect();
    let mut strain = Strain::default();
    for &(a, b) in &edges {
        let change = now.get(a)?.distance(*now.get(b)?) / rest[a].distance(rest[b]) - 1.0;
        strain.worst = greater(strain.worst, change);
        strain.mean += change.abs() / edges.len() as f32;
        strain.mean_stretch += greater(change, 0.0) / edges.len() as f32;
    }
    Some(strain)
}

/// In degrees: the mean angle between a particle's normal and that of its neighbours. Smooth folds have little.
pub fn roughness(positions: &[Vec3], triangles: &[[u32; 3]]) -> f32 {
    let mut normals = vec![Vec3::ZERO; positions.len()];
    let mut neighbors = vec![BTreeSet::new(); positions.len()];
    for corners in triangles.iter().map(|it| it.map(|it| it as usize)) {
        let [a, b, c] = corners.map(|it| positions[it]);
        for k in 0..3 {
            normals[corners[k]] += (b - a).cross(c - a);
            neighbors[corners[k]].extend([corners[(k + 1) % 3], corners[(k + 2) % 3]]);
        }
    }
    let angles = normals.iter().zip(&neighbors).map(|(normal, around)| {
        normal.angle_between(around.iter().map(|&it| normals[it].normalize_or_zero()).sum())
    });
    angles.sum::<f32>().to_degrees() / positions.len() as f32
}

/// The speed of the fastest particle, in m/s.
pub fn top_speed(readback: &ClothReadback) -> f32 {
    readback.velocities().iter().map(|it| it.length()).fold(0.0, greater)
}

/// The mean of some points.
pub fn center(points: &[Vec3]) -> Vec3 {
    (points.iter().map(|it| it.as_dvec3()).sum::<DVec3>() / points.len() as f64).as_vec3()
}

/// Unlike `f32::max`, this keeps a NaN, so that a cloth that has blown up fails every check.
pub fn greater(first: f32, second: f32) -> f32 {
    if first.is_nan() || first > second { first } else { second }
}
