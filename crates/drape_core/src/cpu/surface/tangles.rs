//! Once a step: finds the edges that pass through triangles, and the way that frees them.
//! `gpu/surface/tangles.wgsl` explains it.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{
    boxes::{Candidates, find_candidates},
    groups::Groups,
    meetings::{Batch, SEAM},
    nearest::Corners,
    sides::{ParticleId, Sides},
    slabs::{ROW, Surface},
    surface_of,
    table::Table,
};
use crate::{
    abi::{CUT_TANGLED, ClothState, Summary},
    cpu::{cloth::CpuCloth, contact_sums::one_to_fixed_point},
    simd::lanes::*,
    sync::{lock, read, write},
};

const TANGLED: u8 = 1;
const TORN_LOOSE: u8 = 2;
/// In lengths at rest.
const GREATEST_STRETCH: f32 = 3.0;
/// In m/s.
const FREEING_SPEED: f32 = 0.7;
const STEEPEST_PULL: f32 = 8.0;
const HOMING: f32 = 1.0;

#[derive(Clone, Copy)]
pub(super) struct Crossing {
    /// The edge's, and then the triangle's.
    particles: [ParticleId; 5],
    /// The weights of the edge's point, and those of the triangle's negated.
    weights: [f32; 5],
    /// The way to move the edge.
    pull: Vec3,
}

#[derive(Default)]
pub(super) struct Tangles {
    pub crossings: Vec<Crossing>,
    groups: Groups,
    pulls: Vec<Vec3>,
}

/// Whether a pair is left to pass through itself.
pub(super) fn is_exempt(sides: &Sides, batch: &Batch, lane: usize) -> bool {
    let mut marks = [0; 2];
    for (corner, offsets) in batch.offsets.iter().enumerate() {
        let side = sides.side_of(corner);
        marks[side] |= sides.tables[side].marks[(offsets[lane] / ROW) as usize];
    }
    marks[0] & marks[1] & TANGLED != 0 || (marks[0] | marks[1]) & TORN_LOOSE != 0
}

/// Forgets the last step's marks, and lets go of what pins drag too far against cloth.
pub(super) fn mark_overstretched(cloth: &CpuCloth) {
    let surface = surface_of(cloth);
    let table = &mut *write(&surface.table);
    if std::mem::take(&mut table.is_marked) {
        for (is_pressed, marks) in table.is_pressed.iter_mut().zip(&mut table.marks) {
            *is_pressed |= std::mem::take(marks) & TORN_LOOSE != 0;
        }
    }
    let edges = surface.slabs.iter().map(|it| &it.primitives[1]).filter(|_| !cloth.pins.is_empty());
    for pack in edges.flat_map(|edges| (0..edges.pack_count()).map(|it| edges.pack(it))) {
        for [own, other] in pack[0].iter().zip(&pack[1]).flat_map(|(&a, &b)| [[a, b], [b, a]]) {
            if table.is_pressed[(own / ROW) as usize] && is_overstretched(table, [own, other]) {
                table.marks[(own / ROW) as usize] = TORN_LOOSE;
                table.is_marked = true;
            }
        }
    }
    table.is_pressed.fill(false);
    if table.is_marked {
        lock(&cloth.tiles[0].sums).cuts |= CUT_TANGLED;
    }
}

fn is_overstretched(table: &Table, [a, b]: [u32; 2]) -> bool {
    let (first, second) = (table.path(a), table.path(b));
    let at_rest = table.rest(a).distance(table.rest(b)).max(first.size).max(second.size);
    first.position.distance(second.position) > GREATEST_STRETCH * at_rest
}

/// The lanes of a batch in which an end of the edge touches the triangle at rest.
#[inline(always)]
fn seams<S: Simd>(simd: S, table: &Table, (found, batch): (&Candidates, usize)) -> u64 {
    let mut lanes = 0;
    for end in 0..2 {
        let rests = four!(k => table.gather_rests(simd, found.offsets([end, 2, 3, 4][k], batch)));
        lanes |= Corners::new(rests, false).nearest().distance.simd_le(SEAM).to_bitmask();
    }
    lanes
}

/// Of the first side's edges through the second's triangles.
#[inline(always)]
pub(super) fn find_crossings<S: Simd>(
    simd: S,
    (sides, own): (&Sides, &CpuCloth),
    found: &mut Candidates,
    crossings: &mut Vec<Crossing>,
) {
    find_candidates::<S, 2, 3>(simd, sides, 0.0, found);
    for batch in 0..found.close() {
        let mut points = [Vectors::splat(simd, Vec3::ZERO); 5];
        for (k, point) in points.iter_mut().enumerate() {
            let table = sides.tables[usize::from(k > 1)];
            *point = table.gather_paths(simd, found.offsets(k, batch)).position;
        }
        let (edge, start) = (points[1] - points[0], points[0] + Vectors::splat(simd, sides.shift));
        let corners = three!(k => points[2 + k] - start);
        let areas = three!(k => corners[(k + 1) % 3].cross(corners[(k + 2) % 3]).dot(edge));
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
        let (rise, depth) = (normal.dot(edge), normal.dot(corners[0]));
        let (along, shares) = (depth / rise, three!(k => areas[k] / rise));
        let is_steep = (rise * rise).simd_gt(normal.square() * edge.square() * 1e-6);
        let least = shares[0].min(shares[1]).min(shares[2]).min(along).min(1.0 - along);
        let mut lanes = (is_steep & least.simd_ge(0.0)).to_bitmask() & found.lanes_of(batch);
        if lanes != 0 && sides.is_one_cloth {
            lanes &= !seams(simd, sides.tables[0], (found, batch));
        }
        for lane in set_bits(lanes) {
            let particles: [ParticleId; 5] = std::array::from_fn(|k| {
                [sides.ids[usize::from(k > 1)][0], found.offsets(k, batch)[lane]]
            });
            let [along, a, b, c] = [along[lane], shares[0][lane], shares[1][lane], shares[2][lane]];
            let normal = Vec3::from(three!(axis => normal.0[axis][lane]));
            let ends = [particles[0][1], particles[1][1]];
            let mut pull = pull_on((sides, surface_of(own)), ends, normal);
            if !sides.is_one_cloth {
                pull += homing(own, sides.tables[0].path(ends[0]).position, normal.normalize());
            }
            crossings.push(Crossing { particles, weights: [1.0 - along, along, -a, -b, -c], pull });
        }
    }
}

/// How fast the line of crossing shortens as an edge moves against a triangle with this normal.
fn pull_on((sides, own): (&Sides, &Surface), ends: [u32; 2], normal: Vec3) -> Vec3 {
    let at = |particle: u32| {
        sides.tables[0].path(particle).position - sides.tables[0].path(ends[0]).position
    };
    let edge = at(ends[1]);
    let pull = |wing: &u32| {
        let face = edge.cross(at(*wing));
        let inwards = normal.cross(face).normalize_or_zero();
        let inwards = inwards * inwards.dot(face.cross(edge)).signum();
        (inwards - normal * (edge.dot(inwards) / edge.dot(normal))).clamp_length_max(STEEPEST_PULL)
    };
    own.wings.get(&ends).into_iter().flatten().flatten().map(pull).sum()
}

/// Towards the side of a triangle on which the middle of the edge's cloth lies.
fn homing(cloth: &CpuCloth, point: Vec3, normal: Vec3) -> Vec3 {
    let ClothState { origin, next_origin, summary: Summary { low, high, .. }, .. } = cloth.state;
    let way = low.midpoint(high) - point + origin.wrapping_sub(next_origin).as_vec3();
    normal * (HOMING * normal.dot(way) / low.distance(high))
}

impl Tangles {
    /// Marks the particles of the crossings, and has each side of a line of them pull one way.
    pub fn plan(&mut self, cloths: &[CpuCloth]) {
        let Self { crossings, groups, pulls } = self;
        groups.clear();
        for crossing in crossings.iter() {
            groups.join(&crossing.particles[..2]);
            groups.join(&crossing.particles[2..]);
        }
        for &[cloth, particle] in &groups.members {
            let cloth = &cloths[cloth as usize];
            let mut table = write(&surface_of(cloth).table);
            table.marks[(particle / ROW) as usize] |= TANGLED;
            table.is_marked = true;
            lock(&cloth.tiles[0].sums).cuts |= CUT_TANGLED;
        }
        pulls.clear();
        pulls.resize(groups.members.len(), Vec3::ZERO);
        for Crossing { particles, pull, .. } in crossings.iter() {
            pulls[groups.leader_of(particles[0])] += *pull;
            pulls[groups.leader_of(particles[2])] -= *pull;
        }
        for Crossing { particles, pull, .. } in crossings {
            let [edge, triangle] = [0, 2].map(|it| groups.leader_of(particles[it]));
            let way = if edge == triangle { *pull } else { pulls[edge] - pulls[triangle] };
            *pull = way.normalize_or_zero();
        }
    }

    /// Adds a substep's pulls to the sums.
    pub fn pull(&self, cloths: &[CpuCloth], seconds: f32) {
        for Crossing { particles, weights, pull } in &self.crossings {
            let (mut motion, mut weight) = (Vec3::ZERO, 0.0);
            let paths = [0, 1, 2, 3, 4].map(|k| {
                let [cloth, particle] = particles[k];
                let table = read(&surface_of(&cloths[cloth as usize]).table);
                let (path, crowding) =
                    (table.path(particle), table.histories[(particle / ROW) as usize][3]);
                motion += weights[k] * path.velocity;
                weight += weights[k].abs() * path.inverse_mass * crowding.max(1.0);
                path
            });
            let stride = FREEING_SPEED * seconds;
            let correction = *pull * ((stride - motion.dot(*pull)).clamp(0.0, stride) / weight);
            for ((&[cloth, particle], path), share) in particles.iter().zip(paths).zip(weights) {
                if weight > 0.0 {
                    let own = correction * (share * path.inverse_mass);
                    let fixed = one_to_fixed_point(own, (path.size, share.abs()));
                    let mut sums = lock(&surface_of(&cloths[cloth as usize]).sums);
                    let sum = &mut sums[(particle / ROW) as usize];
                    *sum = IVec4::from(*sum).wrapping_add(fixed).into();
                }
            }
        }
    }
}
