//! Merges a mesh's coincident vertices into particles.

use bevy_math::prelude::*;
use bevy_platform::collections::HashMap;

use super::triangles::{TriangleSoup, has_area};
use crate::spatial_hash::SpatialHash;

/// Vertices closer than this share of the mesh's diagonal are one particle. Exporters round the two
/// sides of a seam apart by about 1e-6 of it.
const WELD_TOLERANCE: f32 = 1e-5;

/// A mesh as particles.
pub struct Welded {
    /// For each particle.
    pub positions: Vec<Vec3>,
    /// The particles at the corners of each of `faces`.
    pub triangles: Vec<[u32; 3]>,
    /// The direction of the warp in each triangle. Empty without UVs.
    pub warp: Vec<Vec3>,
    /// The particle of each vertex. `None` for one that no face with area touches.
    pub vertex_particles: Vec<Option<u32>>,
    /// The vertices of each face that has area.
    pub faces: Vec<[u32; 3]>,
}

/// `None` if no face has area.
pub fn weld(surface: &TriangleSoup) -> Option<Welded> {
    let position = |vertex: u32| surface.positions[vertex as usize];
    let mut faces = surface.faces.clone();
    faces.retain(|face| has_area(face.map(position)));
    let representatives = find_representatives(surface.positions, &faces)?;
    let representatives_of = |face: &[u32; 3]| face.map(|vertex| representatives[vertex as usize]);
    faces.retain(|face| has_area(representatives_of(face).map(position)));

    // Particles keep the order of the vertices, so a mesh that needs no welding keeps its indices.
    let mut particle_of: Vec<Option<u32>> = vec![None; representatives.len()];
    for representative in faces.iter().flat_map(representatives_of) {
        particle_of[representative as usize] = Some(0);
    }
    let mut positions = Vec::new();
    for (particle, &position) in particle_of.iter_mut().zip(surface.positions) {
        if let Some(particle) = particle {
            *particle = positions.len() as u32;
            positions.push(position);
        }
    }
    let vertex_particles: Vec<Option<u32>> = representatives
        .iter()
        .map(|&representative| particle_of[representative as usize])
        .collect();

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

/// For each vertex, the first vertex at its position, within the tolerance.
fn find_representatives(positions: &[Vec3], faces: &[[u32; 3]]) -> Option<Vec<u32>> {
    let used = faces.as_flattened().iter().map(|&vertex| positions[vertex as usize]);
    let (low, high) =
        used.fold((Vec3::MAX, Vec3::MIN), |(low, high), it| (low.min(it), high.max(it)));
    let tolerance = WELD_TOLERANCE * low.distance(high);
    let mut hash = SpatialHash::new(16.0 * tolerance).ok()?;

    // Exact copies go first: the hash would compare the corners of a loose fan pair by pair.
    let mut first_at: HashMap<[u32; 3], u32> = HashMap::default();
    let mut representatives: Vec<u32> = (0..)
        .zip(positions)
        .map(|(vertex, it)| *first_at.entry(it.to_array().map(f32::to_bits)).or_insert(vertex))
        .collect();
    let distinct: Vec<u32> = (0..representatives.len() as u32)
        .filter(|&it| representatives[it as usize] == it)
        .collect();
    hash.create(&distinct.iter().map(|&vertex| positions[vertex as usize]).collect::<Vec<_>>());

    for &vertex in &distinct {
        if let Some(nearby) = hash.query(positions[vertex as usize], tolerance).min() {
            representatives[vertex as usize] = representatives[distinct[nearby as usize] as usize];
        }
    }
    for vertex in 0..representatives.len() {
        representatives[vertex] = representatives[representatives[vertex] as usize];
    }
    Some(representatives)
}

/// The direction in which U stays the same, or zero where the UVs give none.
fn warp_direction(surface: &TriangleSoup, face: [u32; 3]) -> Vec3 {
    let [a, b, c] = face.map(|vertex| surface.positions[vertex as usize]);
    let [at_a, at_b, at_c] = face.map(|vertex| surface.uvs[vertex as usize][0]);
    ((c - a) * (at_b - at_a) - (b - a) * (at_c - at_a)).normalize_or_zero()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vertices_share_a_particle_exactly_where_they_coincide() {
        let mut rng = fastrand::Rng::with_seed(1);
        // Corners on a coarse lattice. Half are moved by an exporter's rounding, and a few by a real gap.
        let positions: Vec<Vec3> = (0..600)
            .map(|index| {
                let point = UVec3::new(rng.u32(..5), rng.u32(..5), rng.u32(..5)).as_vec3();
                let gap = if index % 50 == 0 { 1e-3 } else { 0.0 };
                point + Vec3::new(gap, 5e-6 * (index % 2) as f32 * rng.f32(), 0.0)
            })
            .collect();
        let faces = (0..200).map(|it| [0, 1, 2].map(|k| 3 * it + k)).collect();
        let welded = weld(&TriangleSoup { positions: &positions, uvs: &[], faces }).unwrap();
        assert!(welded.faces.len() > 180 && welded.positions.len() < 140);

        let corners = welded.faces.as_flattened().iter().zip(welded.triangles.as_flattened());
        for (&vertex, &particle) in corners {
            assert_eq!(welded.vertex_particles[vertex as usize], Some(particle));
            let is_here = |it: &u32| {
                welded.positions[*it as usize].distance(positions[vertex as usize]) < 1e-4
            };
            assert!((0..welded.positions.len() as u32).filter(is_here).eq([particle]));
        }
    }

    #[test]
    fn faces_without_area_go_with_their_vertices_and_the_rest_keep_their_order() {
        let positions = [Vec3::ZERO, Vec3::X, Vec3::X * 2.0, Vec3::Y];
        let uvs = positions.map(|it| [it.y, it.x]);
        let weld_faces = |faces| weld(&TriangleSoup { positions: &positions, uvs: &uvs, faces });
        let welded = weld_faces(vec![[0, 1, 2], [3, 0, 1]]).unwrap();
        assert_eq!(welded.vertex_particles, [Some(0), Some(1), None, Some(2)]);
        assert_eq!(welded.triangles, [[2, 0, 1]]);
        assert_eq!(welded.warp[0].abs(), Vec3::X);
        assert!(weld_faces(vec![[0, 1, 2]]).is_none());
    }
}
