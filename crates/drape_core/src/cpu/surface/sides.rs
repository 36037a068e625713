//! Two slabs that meet, and the particles of the pairs between them.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{
    nearest::Corners,
    slabs::{Offsets, Slab},
    table::Table,
};
use crate::{
    cpu::{cloth::CpuCloth, rows::*},
    simd::lanes::*,
};

/// A cloth's index, and one of its slabs.
pub(super) type SlabId = [u32; 2];
/// A cloth's index, and one of its particles.
pub(super) type ParticleId = [u32; 2];

/// The kinds of pair between two slabs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Edges,
    VertexAndTriangle,
    /// As the last, with the sides swapped.
    TriangleAndVertex,
}

#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    pub ids: [SlabId; 2],
    pub slabs: [&'a Slab; 2],
    pub tables: [&'a Table; 2],
    /// The first one's origin, from the second's.
    pub shift: Vec3,
    pub is_one_cloth: bool,
    /// Of the four particles of a pair, the first side has two and not one.
    pub has_edges: bool,
    pub thickness: f32,
    pub friction: f32,
    /// The most that a particle of one side moves against one of the other, in m.
    pub spread: f32,
    /// It changes whenever a path does.
    pub search: u64,
}

pub(super) fn spread_between([own, other]: [[Vec3; 2]; 2]) -> f32 {
    (own[1] - other[0]).max(other[1] - own[0]).length()
}

impl<'a> Sides<'a> {
    pub fn new(
        ids: [SlabId; 2],
        cloths: [&'a CpuCloth; 2],
        (slabs, tables): ([&'a Slab; 2], [&'a Table; 2]),
        search: u64,
    ) -> Self {
        let params = two!(side => &cloths[side].params);
        Self {
            ids,
            slabs,
            tables,
            shift: cloths[0].state.next_origin.wrapping_sub(cloths[1].state.next_origin).as_vec3(),
            is_one_cloth: ids[0][0] == ids[1][0],
            has_edges: false,
            thickness: params[0].surface_thickness.max(params[1].surface_thickness),
            friction: 0.5 * (params[0].friction + params[1].friction),
            spread: spread_between(two!(side => tables[side].motions(ids[side][1]))),
            search,
        }
    }

    pub fn kinds(&self) -> &'static [Kind] {
        let all = &[Kind::Edges, Kind::VertexAndTriangle, Kind::TriangleAndVertex];
        &all[..if self.ids[0] == self.ids[1] { 2 } else { 3 }]
    }

    /// The sides in the order that pairs of this kind have them.
    pub fn facing(mut self, kind: Kind) -> Self {
        self.has_edges = kind == Kind::Edges;
        if kind == Kind::TriangleAndVertex {
            self.ids.reverse();
            self.slabs.reverse();
            self.tables.reverse();
            self.shift = -self.shift;
        }
        self
    }

    #[inline(always)]
    pub fn side_of(&self, corner: usize) -> usize {
        usize::from(corner > usize::from(self.has_edges))
    }

    /// Positions are all from the second side's origin.
    #[inline(always)]
    pub fn paths<S: Simd>(&self, simd: S, offsets: [&Offsets; 4]) -> [Particles<S>; 4] {
        four!(k => {
            let mut path = self.tables[self.side_of(k)].gather_paths(simd, offsets[k]);
            if !self.is_one_cloth && self.side_of(k) == 0 {
                path.position = path.position + Vectors::splat(simd, self.shift);
            }
            path
        })
    }

    #[inline(always)]
    pub fn histories<S: Simd>(&self, simd: S, offsets: [&Offsets; 4]) -> [[Floats<S>; 8]; 4] {
        four!(k => gather(simd, self.tables[self.side_of(k)].histories.as_flattened(), offsets[k]))
    }

    /// Where pairs start the substep, and how they move.
    #[inline(always)]
    pub fn courses<S: Simd>(&self, paths: &[Particles<S>; 4]) -> [Corners<S>; 2] {
        [
            Corners::new(four!(k => paths[k].position), self.has_edges),
            Corners::new(four!(k => paths[k].velocity), self.has_edges),
        ]
    }
}
