//! Finds the vertices that share a track, and the edges between those tracks.

use std::collections::HashMap;

use bevy_math::prelude::*;

use super::frames::Frames;

/// Gives the point of each vertex, and the points' frames. `samples` has the position of every vertex at several moments.
pub fn weld_tracks(samples: &[Vec<Vec3>]) -> (Vec<u32>, Frames) {
    let track = |vertex: usize| samples.iter().map(move |it| it[vertex]);
    let mut vertex_of_point: Vec<usize> = Vec::new();
    let mut points_at: HashMap<[u32; 3], Vec<u32>> = HashMap::new();
    let point_of = |(vertex, last): (usize, &Vec3)| {
        let known = points_at.entry(last.to_array().map(f32::to_bits)).or_default();
        let is_same = |it: &u32| track(vertex_of_point[*it as usize]).eq(track(vertex));
        known.iter().copied().find(is_same).unwrap_or_else(|| {
            known.push(vertex_of_point.len() as u32);
            vertex_of_point.push(vertex);
            vertex_of_point.len() as u32 - 1
        })
    };
    let points = samples[samples.len() - 1].iter().enumerate().map(point_of).collect();
    let positions = samples.iter().flat_map(|all| vertex_of_point.iter().map(|&it| all[it]));
    (points, Frames { point_count: vertex_of_point.len(), positions: positions.collect() })
}

/// Each edge between two points once, with the number of elements that have it. `indices` name vertices, `corners` to an
/// element.
pub fn edges_between(points: &[u32], indices: &[u32], corners: usize) -> Vec<([u32; 2], usize)> {
    let sides = indices.chunks_exact(corners).flat_map(|element| {
        (0..corners)
            .flat_map(move |second| (0..second).map(move |it| [element[it], element[second]]))
    });
    let mut edges: Vec<[u32; 2]> = sides
        .map(|ends| ends.map(|it| points[it as usize]))
        .filter(|[a, b]| a != b)
        .map(|[a, b]| [a.min(b), a.max(b)])
        .collect();
    edges.sort_unstable();
    edges.chunk_by(|a, b| a == b).map(|it| (it[0], it.len())).collect()
}
