//! Once a substep, where cloth is coarse for a collider: keeps the cloth's triangles off the collider's
//! feature edges.
//!
//! This stage only reads particles, of any tile. It leaves limits, which `advance.rs` applies.

use bevy_math::prelude::*;
use bytemuck::Zeroable;
use fearless_simd::prelude::*;

use super::{
    broad_phase::find_collider_candidates,
    buffer::ColliderBuffer,
    bvh::{overlaps, wanted_by},
    candidates::{Candidate, Limit, LimitKey, TileColliders},
    clearance::clearance_of,
    feature_edge_contact::{MovingFacets, feature_edge_contact},
    posed::PosedCollider,
};
use crate::{
    abi::{BvhEntry, LEAST_LENGTH, LEAVING_SPEED, Particle, SweptCollider, TRIANGLE_REACH},
    cpu::{
        cloth::{CornerReader, CpuCloth, Facet},
        support::{Particles, Rows, Substep, from_segment, safe_length},
    },
    geometry::{BvhNode, BvhTraversal},
    simd::lanes::*,
    sync::read,
};

/// One tile's search among the feature edges of one collider.
struct EdgeSearch<'a> {
    posed: &'a PosedCollider,
    /// The collider's index among the tile's candidates.
    candidate: usize,
    bvhs: &'a [BvhEntry],
    thickness: f32,
    seconds: f32,
}

/// How sharp a feature edge must be to reach triangles whose corners keep clear. `feature_edges.wgsl`
/// explains it.
#[derive(Clone, Copy)]
struct LeastSharpness<S: Simd> {
    turn: Floats<S>,
    turn_per_metre: Floats<S>,
}

impl<S: Simd> LeastSharpness<S> {
    #[inline(always)]
    fn new(collider: &SweptCollider, size: Floats<S>, clearance: Floats<S>) -> Self {
        let needed =
            or_zero(Mask::splat(size.simd, collider.radius == 0.0), clearance * 4.0 / size);
        let is_coarse = size.simd_gt(collider.finest_edge_cell) & needed.simd_lt(4.0);
        let scale = collider.scale.abs().max(Vec3::splat(LEAST_LENGTH));
        let evenness = scale.min_element() / scale.max_element();
        let turn = is_coarse.select(needed * evenness, Floats::splat(size.simd, f32::INFINITY));
        Self { turn, turn_per_metre: turn * scale.min_element() / (size * 1.5) }
    }

    #[inline(always)]
    fn of_all_lanes(&self) -> Vec2 {
        Vec2::new(self.turn.reduce_min(), self.turn_per_metre.reduce_min())
    }

    #[inline(always)]
    fn is_passed_by(&self, node: &BvhNode) -> Mask<S> {
        self.turn.simd_lt(node.sharpness.x) | self.turn_per_metre.simd_lt(node.sharpness.y)
    }
}

/// Runs the broad phase for the tile at `index`, and leaves the limits on its particles in `found`.
pub(crate) fn meet_feature_edges<S: Simd>(
    simd: S,
    cloth: &CpuCloth,
    index: usize,
    substep: Substep,
    buffer: &ColliderBuffer,
    found: &mut TileColliders,
) {
    apart!(simd, {
        let (tile, seconds) = (&cloth.tiles[index], substep.seconds());
        let packs = read(&tile.particles);
        find_collider_candidates(simd, cloth, tile, &packs, substep, buffer, found);
        let TileColliders { candidates, limits } = found;
        let (corners, thickness) =
            (CornerReader::new(cloth, index, &packs), cloth.params.thickness);
        let largest_size = cloth.state.summary.largest_size.max(thickness);
        for (candidate, Candidate { posed, packs: near_packs }) in candidates.iter().enumerate() {
            if posed.collider.finest_edge_cell >= largest_size {
                continue;
            }
            let bvhs = buffer.bvhs.at(posed.collider.first_entry);
            let search = EdgeSearch { posed, candidate, bvhs, thickness, seconds };
            let mut packs_near_edges = 0_u64;
            for pack in set_bits(*near_packs) {
                let particles = Particles::new(packs[pack].load(simd));
                packs_near_edges |=
                    u64::from(search.is_near_feature_edge(&particles, tile.lanes_of(pack))) << pack;
            }
            let is_near = |facet: &Facet| {
                let mut places = facet.corners.iter().filter_map(|&it| corners.own_place(it));
                places.any(|place| packs_near_edges >> (place / LANES) & 1 != 0)
            };
            for facets in tile.facets.chunks(LANES) {
                if packs_near_edges != 0 && facets.iter().any(is_near) {
                    search.limit_facets(simd, facets, &corners, limits);
                }
            }
        }
        limits.sort_unstable_by_key(|limit| limit.key);
    })
}

impl EdgeSearch<'_> {
    /// Whether the triangles around any of `lanes` may meet a feature edge.
    #[inline(always)]
    fn is_near_feature_edge<S: Simd>(&self, particles: &Particles<S>, lanes: u64) -> bool {
        let (simd, collider) = (particles.size.simd, &self.posed.collider);
        let [start, motion] = self.posed.paths_of(particles, self.seconds);
        let reach = particles
            .size
            .mul_add(TRIANGLE_REACH, safe_length(motion).mul_add(2.0, collider.radius));
        // A triangle goes by its largest corner, which may be in another pack.
        let size = Floats::splat(simd, 1.25 * particles.size.reduce_max());
        let sharpness = LeastSharpness::new(collider, size, clearance_of(size, self.thickness));
        let (mut walk, _) = BvhTraversal::new(self.bvhs, collider.scale);
        let lanes = Mask::from_bitmask(simd, lanes);
        let wanted = wanted_by(lanes, start, Vectors([reach; 3]), sharpness.of_all_lanes());
        while let Some((_, [first, last])) = walk.next_leaf(&wanted) {
            if (lanes & from_segment(start, first, last).square().simd_lt(reach * reach)).any_true()
            {
                return true;
            }
        }
        false
    }

    /// Adds the limits that feature edges set on the tile's own corners of up to sixteen facets.
    fn limit_facets<S: Simd>(
        &self,
        simd: S,
        batch: &[Facet],
        corners: &CornerReader,
        limits: &mut Vec<Limit>,
    ) {
        apart!(simd, {
            let (posed, collider) = (self.posed, &self.posed.collider);
            // Spare lanes have no size, and so meet nothing.
            let mut rows = [Rows::zeroed(); 3];
            for (lane, facet) in batch.iter().enumerate() {
                three!(k => rows[k].0[lane] = corners.row(facet.corners[k]));
            }
            let particles = three!(k => Particles::new(rows[k].load(simd)));
            let size = particles[0].size.max(particles[1].size).max(particles[2].size);
            let paths = three!(k => posed.paths_of(&particles[k], self.seconds));
            let (starts, motions) = (three!(k => paths[k][0]), three!(k => paths[k][1]));
            let clearance = clearance_of(size, self.thickness);
            let margin = clearance + collider.radius;
            let facets = MovingFacets {
                starts,
                motions,
                inverse_masses: three!(k => particles[k].inverse_mass),
                clearance,
                range: margin
                    + motions[0].square().max(motions[1].square()).max(motions[2].square()).sqrt(),
            };
            let (swept, sharpness) =
                (SweptBounds::new(&facets, margin), LeastSharpness::new(collider, size, clearance));

            let (mut walk, _) = BvhTraversal::new(self.bvhs, collider.scale);
            let wanted = wanted_by(
                size.simd_gt(0.0),
                swept.center,
                swept.half_size,
                sharpness.of_all_lanes(),
            );
            let leaving = LEAVING_SPEED * self.seconds;
            while let Some((leaf, feature_edge)) = walk.next_leaf(&wanted) {
                let enters = sharpness.is_passed_by(&leaf) & swept.overlaps(&leaf);
                if !enters.any_true() {
                    continue;
                }
                let Some(contact) =
                    feature_edge_contact(simd, &facets, feature_edge, collider.radius, leaving)
                else {
                    continue;
                };
                let normal = contact.normal.columns();
                let [least, push] = two!(k => Vectors([contact.least, contact.push][k]).columns());
                for lane in set_bits((enters & contact.touches).to_bitmask()) {
                    let normal = posed.world_from_local * Vec3::from(normal.map(|it| it.0[lane]));
                    for (k, &corner) in batch[lane].corners.iter().enumerate() {
                        let particle: Particle = bytemuck::cast(rows[k].0[lane]);
                        if let Some(place) =
                            corners.own_place(corner).filter(|_| particle.inverse_mass != 0.0)
                        {
                            limits.push(Limit {
                                key: LimitKey {
                                    place,
                                    candidate: self.candidate,
                                    facet: batch[lane].rank,
                                    serial: limits.len(),
                                },
                                particle,
                                normal,
                                least: least[k].0[lane],
                                push: push[k].0[lane],
                                carried: posed.motion_at(particle.position),
                                friction: posed.friction,
                            });
                        }
                    }
                }
            }
        })
    }
}

/// A box and the space between two planes, each of which holds all that a facet comes near in the substep.
struct SweptBounds<S: Simd> {
    center: Vectors<S>,
    half_size: Vectors<S>,
    normal: Vectors<S>,
    level: Floats<S>,
    half_depth: Floats<S>,
}

impl<S: Simd> SweptBounds<S> {
    #[inline(always)]
    fn new(MovingFacets { starts, motions, .. }: &MovingFacets<S>, margin: Floats<S>) -> Self {
        let normal = (starts[1] - starts[0]).cross(starts[2] - starts[0]);
        let normal = normal * safe_length(normal).recip();
        let (mut low, mut high) = (starts[0].0, starts[0].0);
        let [mut fall, mut rise] = [Floats::splat(margin.simd, 0.0); 2];
        for (&start, &motion) in starts.iter().zip(motions) {
            let end = start + motion;
            low = three!(axis => low[axis].min(start.0[axis]).min(end.0[axis]));
            high = three!(axis => high[axis].max(start.0[axis]).max(end.0[axis]));
            (fall, rise) = (fall.min(normal.dot(motion)), rise.max(normal.dot(motion)));
        }
        Self {
            center: (Vectors(low) + Vectors(high)) * 0.5,
            half_size: (Vectors(high) - Vectors(low)).mul_add(0.5, Vectors([margin; 3])),
            normal,
            level: (fall + rise).mul_add(0.5, normal.dot(starts[0])),
            half_depth: (rise - fall).mul_add(0.5, margin),
        }
    }

    #[inline(always)]
    fn overlaps(&self, node: &BvhNode) -> Mask<S> {
        let [center, half_size] =
            two!(k => Vectors::splat(self.level.simd, [node.center, node.half_size][k].into()));
        let depth =
            Vectors(three!(axis => self.normal.0[axis].abs())).dot(half_size) + self.half_depth;
        overlaps(node, self.center, self.half_size)
            & (self.normal.dot(center) - self.level).abs().simd_le(depth)
    }
}
