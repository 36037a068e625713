//! Two clusters whose boxes overlap, and the *pairs* between them: a vertex and a triangle, or two edges.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{
    closest_points::PairPoints,
    clusters::Cluster,
    primitives::{Offsets, ROW},
    trajectories::Trajectories,
};
use crate::{
    abi::{INTERSECTING, SEWN, TORN_LOOSE},
    cpu::{cloth::CpuCloth, support::Particles},
    simd::lanes::*,
};

/// A cloth's index, and one of its clusters.
pub(super) type ClusterId = [u32; 2];

/// The kinds of pair between two clusters.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PairKind {
    Edges,
    VertexAndTriangle,
    /// A vertex and a triangle, with the sides swapped.
    TriangleAndVertex,
}

/// Two clusters, or one twice. Each is a *side* of the pairs between them.
#[derive(Clone, Copy)]
pub(super) struct ClusterPair<'a> {
    pub ids: [ClusterId; 2],
    pub clusters: [&'a Cluster; 2],
    pub trajectories: [&'a Trajectories; 2],
    /// The first side's origin, from the second's.
    pub shift: Vec3,
    pub is_one_cloth: bool,
    pub is_one_family: bool,
    /// Of the four particles of a pair, the first side has two and not one.
    pub has_edges: bool,
    pub thickness: f32,
    pub friction: f32,
    /// The most that a particle of one side moves against one of the other, in m.
    pub spread: f32,
    /// The version of the trajectories, which changes whenever a path does.
    pub version: u64,
}

/// The most that a particle of one side moves against one of the other, from each side's least and greatest
/// motion.
pub(super) fn spread_between([own, other]: [[Vec3; 2]; 2]) -> f32 {
    (own[1] - other[0]).max(other[1] - own[0]).length()
}

impl<'a> ClusterPair<'a> {
    pub fn new(
        ids: [ClusterId; 2],
        cloths: [&'a CpuCloth; 2],
        clusters: [&'a Cluster; 2],
        trajectories: [&'a Trajectories; 2],
        version: u64,
    ) -> Self {
        let params = two!(side => &cloths[side].params);
        Self {
            ids,
            clusters,
            trajectories,
            shift: cloths[0].state.next_origin.wrapping_sub(cloths[1].state.next_origin).as_vec3(),
            is_one_cloth: ids[0][0] == ids[1][0],
            is_one_family: params[0].family == params[1].family,
            has_edges: false,
            thickness: params[0].surface_thickness.max(params[1].surface_thickness),
            friction: 0.5 * (params[0].friction + params[1].friction),
            spread: spread_between(two!(side => trajectories[side].motions(ids[side][1]))),
            version,
        }
    }

    pub fn kinds(&self) -> &'static [PairKind] {
        let all = &[PairKind::Edges, PairKind::VertexAndTriangle, PairKind::TriangleAndVertex];
        &all[..if self.ids[0] == self.ids[1] { 2 } else { 3 }]
    }

    /// The sides in the order that pairs of this kind have them.
    pub fn facing(mut self, kind: PairKind) -> Self {
        self.has_edges = kind == PairKind::Edges;
        if kind == PairKind::TriangleAndVertex {
            self.ids.reverse();
            self.clusters.reverse();
            self.trajectories.reverse();
            self.shift = -self.shift;
        }
        self
    }

    #[inline(always)]
    pub fn side_of(&self, corner: usize) -> usize {
        usize::from(corner > usize::from(self.has_edges))
    }

    /// The paths of the four particles of sixteen pairs, all from the second side's origin.
    #[inline(always)]
    pub fn paths<S: Simd>(&self, simd: S, offsets: [&Offsets; 4]) -> [Particles<S>; 4] {
        four!(k => {
            let mut path = self.trajectories[self.side_of(k)].gather_paths(simd, offsets[k]);
            if !self.is_one_cloth && self.side_of(k) == 0 {
                path.position = path.position + Vectors::splat(simd, self.shift);
            }
            path
        })
    }

    #[inline(always)]
    pub fn histories<S: Simd>(&self, simd: S, offsets: [&Offsets; 4]) -> [[Floats<S>; 8]; 4] {
        four!(k => self.trajectories[self.side_of(k)].gather_histories(simd, offsets[k]))
    }

    /// Where pairs start the substep, and how they move.
    #[inline(always)]
    pub fn courses<S: Simd>(&self, paths: &[Particles<S>; 4]) -> [PairPoints<S>; 2] {
        [
            PairPoints::new(four!(k => paths[k].position), self.has_edges),
            PairPoints::new(four!(k => paths[k].velocity), self.has_edges),
        ]
    }
}

/// Sixteen pairs of one kind.
pub(super) struct PairBatch {
    pub offsets: [Offsets; 4],
    /// The distance that each pair keeps, or zero for a lane that is not used.
    pub reach: Column,
    /// The least by which a pair was beyond its reach, and beyond its soft floor, when last looked at; plus
    /// `PairLists::worn` at that time.
    pub rooms: [f32; 2],
}

impl PairBatch {
    #[inline(always)]
    pub fn offsets(&self) -> [&Offsets; 4] {
        four!(k => &self.offsets[k])
    }
}

/// Whether a pair is left to pass through itself.
pub(super) fn is_exempt(sides: &ClusterPair, batch: &PairBatch, lane: usize) -> bool {
    let mut marks = [0; 2];
    for (corner, offsets) in batch.offsets.iter().enumerate() {
        let side = sides.side_of(corner);
        marks[side] |= sides.trajectories[side].marks[(offsets[lane] / ROW) as usize];
    }
    let shared = if sides.is_one_family { INTERSECTING | SEWN } else { INTERSECTING };
    marks[0] & marks[1] & shared != 0 || (marks[0] | marks[1]) & TORN_LOOSE != 0
}
