//! Merges a mesh's coincident vertices into particles.

use bevy_math::prelude::*;
use bevy_platform::collections::HashMap;

use super::triangles::{TriangleSoup, has_area};
use crate::spatial_hash::SpatialHash;

/// Vertices closer than this share of the mesh's diagonal are one particle. Exporters round the two
/// sides of a seam apart by about 1e-6 of it.
const WELD_TOLERANCE: f32 = 1e-5;

pub struct Welded {
    pub positions: Vec<Vec3>,
    /// By particle.
    pub triangles: Vec<[u32; 3]>,
    /// The direction of the warp in each triangle. Empty without UVs.
    pub warp: Vec<Vec3>,
    /// `None` for a vertex that no face with area touches.
    pub vertex_particles: Vec<Option<u32>>,
    /// The faces that have area, by vertex.
    pub faces: Vec<[u32; 3]>,
}

/// `None` if no face has area.
pub fn weld(surface: &TriangleSoup) -> Option<Welded> {
    let position = |vertex: u32| surface.positions[vertex as usize];
    let mut faces = surface.faces.clone();
    faces.retain(|face| has_area(face.map(position)));
    let leaders = find_leaders(surface.positions, &faces)?;
    let leaders_of = |face: &[u32; 3]| face.map(|vertex| leaders[vertex as usize]);
    faces.retain(|face| has_area(leaders_of(face).map(position)));

    // Particles keep the order of the vertices, so a mesh that needs no welding keeps its indices.
    let mut particle_of_leader: Vec<Option<u32>> = vec![None; leaders.len()];
    for leader in faces.iter().flat_map(leaders_of) {
        particle_of_leader[leader as usize] = Some(0);
    }
    let mut positions = Vec::new();
    for (particle, &position) in particle_of_leader.iter_mut().zip(surface.positions) {
        if let Some(particle) = particle {
            *particle = positions.len() as u32;
            positions.push(position);
        }
    }
    let vertex_particles: Vec<Option<u32>> =
        leaders.iter().map(|&leader| particle_of_leader[leader as usize]).collect();

    let particle = |vertex: u32| vertex_particles[vertex as usize].unwrap_or_default();
    Some(Welded {
        positions,
        triangles: faces.iter().map(|face| face.map(particle)).collect(),
        warp: match surface.uvs {
            [] => Vec::new(),
            _ => faces.iter().map(|&face| warp_direction(surface, face)).collect(),
        },
        vertex_particles,
        faces,
    })
}

/// For each vertex, the first vertex at its place.
fn find_leaders(positions: &[Vec3], faces: &[[u32; 3]]) -> Option<Vec<u32>> {
    let used = faces.as_flattened().iter().map(|&vertex| positions[vertex as usize]);
    let (low, high) =
        used.fold((Vec3::MAX, Vec3::MIN), |(low, high), it| (low.min(it), high.max(it)));
    let tolerance = WELD_TOLERANCE * low.distance(high);
    let mut hash = SpatialHash::new(16.0 * tolerance).ok()?;

    // Exact copies go first: the hash would compare the corners of a loose fan pair by pair.
    let mut first_at: HashMap<[u32; 3], u32> = HashMap::default();
    let mut leaders: Vec<u32> = (0..)
        .zip(positions)
        .map(|(vertex, it)| *first_at.entry(it.to_array().map(f32::to_bits)).or_insert(vertex))
        .collect();
    let distinct: Vec<u32> =
        (0..leaders.len() as u32).filter(|&it| leaders[it as usize] == it).collect();
    hash.create(&distinct.iter().map(|&vertex| positions[vertex as usize]).collect::<Vec<_>>());

    for &vertex in &distinct {
        if let Some(nearby) = hash.query(positions[vertex as usize], tolerance).min() {
            leaders[vertex as usize] = leaders[distinct[nearby as usize] as usize];
        }
    }
    for vertex in 0..leaders.len() {
        leaders[vertex] = leaders[leaders[vertex] as usize];
    }
    Some(leaders)
}

/// The direction in which U stays the same, or zero where the UVs give none.
fn warp_direction(surface: &TriangleSoup, face: [u32; 3]) -> Vec3 {
    let [a, b, c] = face.map(|vertex| surface.positions[vertex as usize]);
    let [at_a, at_b, at_c] = face.map(|vertex| surface.uvs[vertex as usize][0]);
    ((c - a) * (at_b - at_a) - (b - a) * (at_c - at_a)).normalize_or_zero()
}
