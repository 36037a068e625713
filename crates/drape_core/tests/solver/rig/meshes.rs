//! The shapes of cloths and of mesh colliders.

use bevy_math::{Affine3A, prelude::*};
use drape_core::bake::Spring;

#[derive(Clone, Default)]
pub struct Mesh {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub links: Vec<Spring>,
}

impl Mesh {
    /// A rectangle around the origin in the XY plane. Its rows run from the bottom up.
    pub fn sheet(size: Vec2, vertices: UVec2) -> Self {
        let mut mesh = Self::default();
        for index in 0..vertices.element_product() {
            let cell = UVec2::new(index % vertices.x, index / vertices.x);
            let share = cell.as_vec2() / (vertices - 1).as_vec2();
            mesh.positions.push(((share - 0.5) * size).extend(0.0));
            if (cell + 1).cmplt(vertices).all() {
                let above = index + vertices.x;
                mesh.triangles.extend([[index, index + 1, above + 1], [index, above + 1, above]]);
            }
        }
        mesh
    }

    /// A square in the XZ plane, `height` above the origin.
    pub fn level_sheet(side: f32, vertices: u32, height: f32) -> Self {
        let mut mesh = Self::sheet(Vec2::splat(side), UVec2::splat(vertices));
        mesh.positions.iter_mut().for_each(|it| *it = Vec3::new(it.x, height, -it.y));
        mesh
    }

    /// A closed ball: a tetrahedron whose triangles are quartered `levels` times. Its first four
    /// vertices have only three triangles each.
    pub fn ball(radius: f32, levels: u32) -> Self {
        let corners = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
        let mut positions = corners.map(|it| Vec3::from(it).normalize() * radius).to_vec();
        let mut triangles = vec![[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]];
        for _ in 0..levels {
            let mut middles = std::collections::HashMap::new();
            let mut middle = |a: u32, b: u32| {
                *middles.entry([a.min(b), a.max(b)]).or_insert_with(|| {
                    let sum = positions[a as usize] + positions[b as usize];
                    positions.push(sum.normalize() * radius);
                    positions.len() as u32 - 1
                })
            };
            let quarters = |[a, b, c]: [u32; 3]| {
                let [ab, bc, ca] = [middle(a, b), middle(b, c), middle(c, a)];
                [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
            };
            triangles = triangles.into_iter().flat_map(quarters).collect();
        }
        Self { positions, triangles, links: Vec::new() }
    }

    pub fn moved(self, by: Vec3) -> Self {
        self.mapped(Affine3A::from_translation(by))
    }

    pub fn mapped(mut self, map: Affine3A) -> Self {
        self.positions.iter_mut().for_each(|it| *it = map.transform_point3(*it));
        self
    }
}
