//! Flat meshes with a choice of spacing, diagonals and noise.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};

/// A grid of vertices, row by row from the top left.
#[derive(Clone)]
pub struct Grid {
    /// In the XY plane, facing +Z.
    pub positions: Vec<Vec3>,
    /// From (0, 0) at the top left.
    pub uvs: Vec<Vec2>,
    /// Two for each cell.
    pub triangles: Vec<[u32; 3]>,
    /// Vertices across and down.
    pub vertices: UVec2,
}

impl Grid {
    /// A rectangle of `size` metres around the origin, whose diagonals all run one way.
    pub fn new(size: Vec2, vertices: UVec2) -> Self {
        let uvs: Vec<Vec2> = (0..vertices.element_product())
            .map(|it| {
                UVec2::new(it % vertices.x, it / vertices.x).as_vec2() / (vertices - 1).as_vec2()
            })
            .collect();
        let positions =
            uvs.iter().map(|uv| (Vec2::new(uv.x - 0.5, 0.5 - uv.y) * size).extend(0.0)).collect();
        Self { positions, uvs, triangles: Vec::new(), vertices }.with_diagonals(|_| true)
    }

    /// Cuts each cell from its top left corner where `falls` says so, and otherwise from its top
    /// right.
    pub fn with_diagonals(mut self, mut falls: impl FnMut(UVec2) -> bool) -> Self {
        let cells = self.vertices - 1;
        self.triangles.clear();
        for cell in (0..cells.element_product()).map(|it| UVec2::new(it % cells.x, it / cells.x)) {
            let top = cell.y * self.vertices.x + cell.x;
            let bottom = top + self.vertices.x;
            self.triangles.extend(match falls(cell) {
                true => [[top, bottom, bottom + 1], [top, bottom + 1, top + 1]],
                false => [[top, bottom, top + 1], [top + 1, bottom, bottom + 1]],
            });
        }
        self
    }

    /// Chooses the diagonals at random, and moves each vertex in the plane by up to a quarter of a
    /// cell each way. The outline and the first two columns stay straight.
    pub fn irregular(mut self, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let cell = (self.positions[self.vertices.x as usize + 1] - self.positions[0]).abs();
        for (index, position) in (0..).zip(&mut self.positions) {
            let (column, row) = (index % self.vertices.x, index / self.vertices.x);
            let is_free = BVec3::new(
                (2..self.vertices.x - 1).contains(&column),
                (1..self.vertices.y - 1).contains(&row),
                false,
            );
            *position += Vec3::select(is_free, 0.25 * cell * signed_noise(&mut rng), Vec3::ZERO);
        }
        self.with_diagonals(|_| rng.bool())
    }

    /// Moves each vertex by up to `amount` metres along every axis.
    pub fn with_noise(mut self, amount: f32, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        self.positions.iter_mut().for_each(|position| *position += amount * signed_noise(&mut rng));
        self
    }

    /// An indexed mesh with UVs and no normals.
    pub fn mesh(&self) -> Mesh {
        triangle_mesh(self.positions.clone(), &self.triangles)
            .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, self.uvs.clone())
    }
}

/// An indexed mesh of positions alone.
pub fn triangle_mesh(positions: Vec<Vec3>, triangles: &[[u32; 3]]) -> Mesh {
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_indices(Indices::U32(triangles.as_flattened().to_vec()))
}

fn signed_noise(rng: &mut fastrand::Rng) -> Vec3 {
    2.0 * Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 1.0
}
