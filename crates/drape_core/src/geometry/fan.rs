//! The triangles around one particle, and the borders and creases that run through it.

use bevy_math::prelude::*;

/// Two triangles meet in a crease if the cosine between their normals is under this, which is 63°: a tube of six
/// sides is round, and a box is not.
const CREASE_COSINE: f32 = 0.45;
/// In radians: a border that turns by more within the cloth has a corner. A disc of 12 sides has none.
pub(crate) const CORNER_TURN: f32 = 0.6;

pub(crate) struct Fan<'a> {
    pub center: u32,
    /// The other two corners of each triangle.
    pub faces: &'a [[u32; 2]],
    pub positions: &'a [Vec3],
}

impl Fan<'_> {
    pub fn edge_to(&self, end: u32) -> Vec3 {
        self.positions[end as usize] - self.positions[self.center as usize]
    }

    /// The far end of each edge, in rising order.
    pub fn ring(&self) -> Vec<u32> {
        let mut ring = self.faces.as_flattened().to_vec();
        ring.sort_unstable();
        ring.dedup();
        ring
    }

    /// The third corner of each triangle on the edge to `end`.
    pub fn wings(&self, end: u32) -> impl Iterator<Item = u32> {
        self.faces.iter().filter(move |it| it.contains(&end)).map(move |it| it[0] ^ it[1] ^ end)
    }

    /// Whether the edge to `end` is a border, a crease, or has over two triangles.
    pub fn is_sharp(&self, end: u32) -> bool {
        let (mut wings, edge) = (self.wings(end), self.edge_to(end));
        let (Some(left), Some(right), None) = (wings.next(), wings.next(), wings.next()) else {
            return true;
        };
        let [left, right] = [left, right].map(|it| edge.cross(self.edge_to(it)));
        -left.dot(right) < CREASE_COSINE * left.length() * right.length()
    }

    /// The mean normal, on either side, however the triangles are wound.
    pub fn normal(&self) -> Vec3 {
        let normals = self.faces.iter().map(|&[a, b]| self.edge_to(a).cross(self.edge_to(b)));
        normals.fold(Vec3::ZERO, |sum, it| sum + it * sum.dot(it).signum()).normalize_or(Vec3::Z)
    }
}
