//! A baked sheet for the unit tests.

use bevy_math::{DAffine3, prelude::*};

use super::baked_cloth::{BakedCloth, ClothGeometry, Spring, bake};

/// An upright grid of `size` in m. Particles count row by row from the top left, and diagonals alternate.
pub fn baked_sheet(size: Vec2, vertices: UVec2, pins: &[u32], links: &[Spring]) -> BakedCloth {
    let (cells, all) = (vertices - 1, 0..vertices.element_product());
    let positions: Vec<Vec3> = (all.clone())
        .map(|it| UVec2::new(it % vertices.x, it / vertices.x).as_vec2() / cells.as_vec2())
        .map(|uv| (Vec2::new(uv.x - 0.5, 0.5 - uv.y) * size).extend(0.0))
        .collect();
    let mut triangles = Vec::new();
    for row in 0..cells.y {
        for column in 0..cells.x {
            let (top, bottom) = (row * vertices.x + column, (row + 1) * vertices.x + column);
            triangles.extend(match (row + column) % 2 {
                0 => [[top, bottom, bottom + 1], [top, bottom + 1, top + 1]],
                _ => [[top, bottom, top + 1], [top + 1, bottom, bottom + 1]],
            });
        }
    }
    let geometry =
        ClothGeometry { positions: &positions, triangles: &triangles, links, ..Default::default() };
    let pin_groups = all.map(|it| pins.contains(&it).then_some(0)).collect();
    bake(&geometry, pin_groups, DAffine3::IDENTITY).unwrap()
}
