//! Cuts the drawn triangles of a coarse cloth into smaller ones, which can follow a curve.

use bevy::{platform::collections::HashMap, prelude::*};

use super::attributes::{Mix, faces_of, gathered, mix_vertices};

/// In m: cloth with cells up to this size is drawn as it is. Most cloth that comes in crowds has cells of 5 cm or less.
const LARGEST_PLAIN_CELL: f32 = 0.055;
/// In m: the drawn cell that coarser cloth aims at, and the most segments of an edge that it takes for that.
const DRAWN_CELL: f32 = 0.03;
const MOST_AUTOMATIC_SEGMENTS: u32 = 4;
/// The most drawn triangles that a cloth gets unasked. One that has many looks smooth whatever its size.
const AUTOMATIC_TRIANGLES: usize = 3072;
/// The most drawn triangles that a cloth gets on request.
const MOST_TRIANGLES: usize = 1 << 21;

/// The segments in which each edge is drawn. `cell` is in m, and `triangle_count` counts all of the cloth's drawn meshes.
pub(super) fn segments_for(asked: Option<u32>, cell: f32, triangle_count: usize) -> u32 {
    let (wanted, budget) = match asked {
        Some(asked) => (asked, MOST_TRIANGLES),
        None if cell > LARGEST_PLAIN_CELL => {
            (((cell / DRAWN_CELL).round() as u32).min(MOST_AUTOMATIC_SEGMENTS), AUTOMATIC_TRIANGLES)
        }
        None => return 1,
    };
    wanted.min((budget / triangle_count.max(1)).isqrt() as u32).max(1)
}

/// `mesh` with each edge in so many `segments`, and the mix that each new vertex is. The old vertices keep their indices.
pub(super) fn tessellate(mesh: &Mesh, segments: u32) -> (Mesh, Vec<(u32, Mix)>) {
    let (first_added, mut added) = (mesh.count_vertices() as u32, Vec::new());
    let mut on_edges: HashMap<[(u32, u32); 2], u32> = HashMap::default();
    let (mut grid, mut indices) = (Vec::new(), Vec::new());
    for &[a, b, c] in faces_of(mesh) {
        let mut add = |parents: [u32; 3], steps: [u32; 3]| {
            let vertex = first_added + added.len() as u32;
            added.push((vertex, (parents, UVec3::from(steps).as_vec3() / segments as f32)));
            vertex
        };
        grid.clear();
        for (row, column) in (0..=segments).flat_map(|row| (0..=row).map(move |it| (row, it))) {
            let steps = [segments - row, row - column, column];
            let mut parents = [a, b, c].into_iter().zip(steps).filter(|it| it.1 > 0);
            grid.push(match [(); 3].map(|()| parents.next()) {
                [Some((corner, _)), None, _] => corner,
                [Some(start), Some(end), None] => {
                    let ends @ [low, high] = [start.min(end), start.max(end)];
                    let parents = [low.0, high.0, low.0];
                    *on_edges.entry(ends).or_insert_with(|| add(parents, [low.1, high.1, 0]))
                }
                _ => add([a, b, c], steps),
            });
        }
        let at = |row: u32, column: u32| grid[(row * (row + 1) / 2 + column) as usize];
        for (row, column) in (0..segments).flat_map(|row| (0..=row).map(move |it| (row, it))) {
            indices.extend([at(row, column), at(row + 1, column), at(row + 1, column + 1)]);
            if column < row {
                indices.extend([at(row, column), at(row + 1, column + 1), at(row, column + 1)]);
            }
        }
    }
    let sources = (0..first_added).chain(added.iter().map(|(_, (parents, _))| parents[0]));
    let mut finer = gathered(mesh, sources.collect(), indices);
    mix_vertices(&mut finer, &added);
    (finer, added)
}
