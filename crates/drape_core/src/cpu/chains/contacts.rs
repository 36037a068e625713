//! Chains against colliders. Once a step, each tip and each edge near a convex collider gets a *speculative contact*: the
//! tangent plane where its path first touches. The shape lies behind that plane, so no speed tunnels.

use bevy_math::prelude::*;
use bytemuck::Zeroable;
use fearless_simd::prelude::*;

use super::{
    layout::{ChainLayout, EdgePack, ROW_LENGTH},
    state::Pair,
};
use crate::{
    abi::{PLANE, ROUNDED_BOX, StepInputs, SweptCollider, TAPERED, TINY},
    cpu::{
        cloth::lane_of,
        colliders::{BoxColumns, PosedCollider, avoid_faces, nearest_surface},
        support::{Particles, Substep, gather, safe_length, transform},
    },
    frame::Bvhs,
    simd::lanes::*,
};

/// A contact within this share of an edge's end is left to the tip there.
const END_SHARE: f32 = 0.1;
/// Where a pivot lies inside a collider, as the root of a tail does, its chain need only rise out by this share of its
/// length. Asking more than the links allow would leave it trembling.
const EXIT_SLOPE: f32 = 0.5;

/// A particle as lanes fetch it. Its position is followed by its distance from its pivot along the chain, which like an
/// inverse mass is zero for a pivot. Its velocity is followed by its radius.
pub(super) type ChainRow = [Vec4; 2];

/// The boxes that one step's colliders sweep.
#[derive(Default)]
pub struct ColliderBoxes(Vec<BoxColumns>);

impl ColliderBoxes {
    pub fn fill(&mut self, colliders: &[SweptCollider]) {
        self.0.clear();
        self.0.resize(colliders.len().div_ceil(LANES), BoxColumns::EMPTY);
        for (index, collider) in colliders.iter().enumerate() {
            self.0[index / LANES].set(index % LANES, [collider.low, collider.high]);
        }
    }

    /// The broad phase: adds the colliders whose boxes meet `bounds` to `found`.
    pub(super) fn find<S: Simd>(&self, simd: S, bounds: [Vec3; 2], found: &mut Vec<usize>) {
        apart!(simd, {
            for (group, columns) in self.0.iter().enumerate() {
                found.extend(
                    set_bits(columns.overlapping(simd, bounds)).map(|it| group * LANES + it),
                );
            }
        })
    }
}

/// Keeps one point of an edge in front of a moving plane.
pub(super) struct Contact {
    normal: Vec3A,
    /// How far the collider's point moves in the step.
    travel: Vec3A,
    /// In m along the normal: where the plane starts the step, and how far it moves.
    height: f32,
    rise: f32,
    friction: f32,
    particles: [u32; 2],
    /// Where the point lies, from 0 at the first particle to 1 at the second.
    place: f32,
    /// How far each particle moves, for each metre that the point must.
    shares: [f32; 2],
}

impl Contact {
    /// The substep takes `share` of the step, ends at `progress` of it, and began with the particles at `starts`.
    #[inline]
    pub fn solve(&self, positions: &mut [Vec3A], starts: &[Vec3A], share: f32, progress: f32) {
        let [a, b] = self.particles.map(|it| it as usize);
        let point = positions[a].lerp(positions[b], self.place);
        let depth = self.height + self.rise * progress - self.normal.dot(point);
        if depth > 0.0 {
            let slip = point - starts[a].lerp(starts[b], self.place) - self.travel * share;
            let slip = slip - self.normal * slip.dot(self.normal);
            let held = (self.friction * depth / (slip.length_squared() + TINY).sqrt()).min(1.0);
            let correction = self.normal * depth - slip * held;
            positions[a] += correction * self.shares[0];
            positions[b] += correction * self.shares[1];
        }
    }
}

/// What the narrow phase works on.
pub(super) struct Sweep<'a> {
    pub layout: &'a ChainLayout,
    pub rows: &'a [ChainRow],
    pub origin: IVec3,
    pub seconds: f32,
    /// In m: how far a particle that starts inside a collider is moved out.
    pub exit: f32,
}

/// A collider during substep `index` of so many `substeps`, from `origin`.
pub(super) fn pose_collider(
    collider: &SweptCollider,
    origin: IVec3,
    friction: f32,
    index: u32,
    substeps: u32,
) -> PosedCollider {
    let inputs = &StepInputs { substeps, ..Zeroable::zeroed() };
    PosedCollider::seen_from(collider, origin, friction, Substep { inputs, index })
}

/// The contacts of one set of chains in one step.
#[derive(Default)]
pub(super) struct Contacts {
    pub list: Vec<Contact>,
    /// The convex colliders to test, each with its index, and posed for the whole step.
    pub colliders: Vec<(usize, PosedCollider)>,
}

impl Contacts {
    /// The narrow phase. It tests the pairs that `is_wanted`, and refills `touching` with those that gave a contact.
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        sweep: &Sweep,
        is_wanted: &dyn Fn(Pair) -> bool,
        touching: &mut Vec<Pair>,
    ) {
        apart!(simd, {
            self.list.clear();
            touching.clear();
            if self.colliders.is_empty() {
                return;
            }
            let table: &[f32] = bytemuck::cast_slice(sweep.rows);
            for (index, pack) in sweep.layout.packs.iter().enumerate() {
                let ends = two!(k => Particles::new(gather(simd, table, &pack.offsets[k])));
                let [low, high] =
                    box_of(&ends, sweep.seconds).map(|it| it + sweep.origin.as_vec3());
                for (collider, posed) in &self.colliders {
                    let pair = Pair { pack: index, collider: *collider };
                    let overlaps =
                        (posed.collider.low.cmple(high) & low.cmple(posed.collider.high)).all();
                    if overlaps && is_wanted(pair) {
                        let count = self.list.len();
                        meet_convex(simd, sweep, pack, &ends, posed, &mut self.list);
                        touching.extend((self.list.len() > count).then_some(pair));
                    }
                }
            }
        })
    }
}

/// The corners of the box that some edges can reach in a step.
#[inline(always)]
fn box_of<S: Simd>([a, b]: &[Particles<S>; 2], seconds: f32) -> [Vec3; 2] {
    let speed = a.velocity.square().max(b.velocity.square()).sqrt();
    let reach = speed.mul_add(1.5 * seconds, a.size.max(b.size) * 2.0);
    let (a, b) = (a.position.0, b.position.0);
    [
        Vec3::from(three!(k => (a[k].min(b[k]) - reach).reduce_min())),
        Vec3::from(three!(k => (a[k].max(b[k]) + reach).reduce_max())),
    ]
}

/// Where on each edge, from 0 to 1, a capsule's core is nearest. The core runs `half_length` up and down the Y axis.
#[inline(always)]
fn nearest_to_core<S: Simd>(start: Vectors<S>, edge: Vectors<S>, half_length: f32) -> Floats<S> {
    let (Vectors([x, y, z]), Vectors([u, v, w])) = (start, edge);
    let (towards_axis, aside) = (-x.mul_add(u, z * w), u.mul_add(u, w * w).max(TINY));
    let by_line = (towards_axis / aside).max(0.0).min(1.0);
    let level = by_line.mul_add(v, y).max(-half_length).min(half_length);
    ((level - y).mul_add(v, towards_axis) / v.mul_add(v, aside)).max(0.0).min(1.0)
}

/// Adds the contacts of a pack's edges, and then those of its bones' tips. A sphere or capsule is met where it is nearest to
/// an edge, so that no limb passes between two particles. A box is met half way along.
#[inline(always)]
fn meet_convex<S: Simd>(
    simd: S,
    sweep: &Sweep,
    pack: &EdgePack,
    [a, b]: &[Particles<S>; 2],
    posed @ PosedCollider { collider, .. }: &PosedCollider,
    contacts: &mut Vec<Contact>,
) {
    let [[start, start_motion], [end, end_motion]] =
        [posed.paths_of(a, sweep.seconds), posed.paths_of(b, sweep.seconds)];
    let (edge, edge_motion) = (end - start, end_motion - start_motion);
    let is_round = collider.kind == TAPERED
        || (collider.kind == ROUNDED_BOX && collider.scale.xz() == Vec2::ZERO);

    for is_tip in [false, true].into_iter().skip(usize::from(collider.kind == PLANE)) {
        let mut place = Floats::splat(simd, if is_tip { 1.0 } else { 0.5 });
        if is_round && !is_tip {
            let halfway = [start_motion.mul_add(0.5, start), edge_motion.mul_add(0.5, edge)];
            // Beside a pivot, the tip would have to move endlessly far.
            let least = or_zero(a.inverse_mass.simd_eq(0.0), place);
            place = nearest_to_core(halfway[0], halfway[1], collider.scale.y).max(least);
        }
        let (point, motion) =
            (edge.mul_add(place, start), edge_motion.mul_add(place, start_motion));
        let (radius, travel) = ((b.size - a.size).mul_add(place, a.size), safe_length(motion));
        // The links may yet move a particle off its predicted path.
        let margin = travel.mul_add(0.5, radius);
        let mut surface = nearest_surface(simd, collider, point);
        let mut lanes = (surface.distance - radius).simd_le(travel + margin).to_bitmask();
        if is_round && !is_tip && lanes == 0 {
            return;
        }
        lanes &= match is_tip {
            true => pack.bones,
            false => pack.edges & (place - 0.5).abs().simd_lt(0.5 - END_SHARE).to_bitmask(),
        };
        if lanes == 0 {
            continue;
        }

        let (room, closing) = (surface.distance - radius, -motion.dot(surface.normal));
        let walks = room.simd_gt(0.0) & closing.simd_gt(room);
        let walked = or_zero(walks, room / closing);
        if walks.to_bitmask() & lanes != 0 {
            surface = nearest_surface(simd, collider, motion.mul_add(walked, point));
        }
        let leaving = motion.dot(surface.normal);
        let distance = leaving.mul_add(-walked, surface.distance);
        lanes &= (distance + leaving - radius).simd_le(margin).to_bitmask();
        if lanes == 0 {
            continue;
        }

        let pivots =
            Particles::new(gather(simd, bytemuck::cast_slice(sweep.rows), &pack.offsets[2]));
        let pivot_distance =
            nearest_surface(simd, collider, posed.paths_of(&pivots, sweep.seconds)[0]).distance;
        let reach = (b.inverse_mass - a.inverse_mass).mul_add(place, a.inverse_mass);
        let gap = distance - reach.mul_add(EXIT_SLOPE, pivot_distance).min(radius);
        let touch = Touch {
            normal: transform(posed.world_from_local, surface.normal).columns(),
            gap: gap.into(),
            place: place.into(),
        };
        touch.add_contacts(lanes, sweep, pack, posed, contacts);
    }
}

/// The tangent planes of a pack's edges.
struct Touch {
    normal: [Column; 3],
    /// In m: how far each point starts in front of its plane.
    gap: Column,
    place: Column,
}

impl Touch {
    fn add_contacts(
        &self,
        lanes: u64,
        sweep: &Sweep,
        pack: &EdgePack,
        posed: &PosedCollider,
        contacts: &mut Vec<Contact>,
    ) {
        for lane in set_bits(lanes) {
            let particles = [0, 1].map(|k| pack.offsets[k][lane] / ROW_LENGTH);
            let [a, b] = particles.map(|it| sweep.rows[it as usize][0]);
            let (gap, place) = (self.gap.0[lane], self.place.0[lane]);
            let (normal, point) =
                (Vec3A::from(lane_of(&self.normal, lane)), Vec3A::from_vec4(a.lerp(b, place)));
            let travel = Vec3A::from(posed.motion_at(point.into()));
            let weights = Vec2::new(if a.w == 0.0 { 0.0 } else { 1.0 - place }, place);
            contacts.push(Contact {
                normal,
                travel,
                height: normal.dot(point) - gap.max(0.0),
                rise: normal.dot(travel) + (-gap).max(0.0).min(sweep.exit),
                friction: posed.friction,
                particles,
                place,
                shares: (weights / weights.length_squared()).to_array(),
            });
        }
    }
}

/// Keeps the tips clear of a mesh during one substep, which `sweep` describes, as a cloth's particles are kept.
pub(super) fn meet_mesh<S: Simd>(
    simd: S,
    sweep: &Sweep,
    posed: &PosedCollider,
    bvhs: &Bvhs,
    positions: &mut [Vec3A],
) {
    apart!(simd, {
        for pack in sweep.layout.packs.iter().filter(|it| it.bones != 0) {
            let tips =
                Particles::new(gather(simd, bytemuck::cast_slice(sweep.rows), &pack.offsets[1]));
            let velocity = avoid_faces(simd, tips, posed, bvhs, tips.size, sweep.seconds);
            let moved = ((velocity - tips.velocity) * sweep.seconds).columns();
            for lane in set_bits(pack.bones) {
                positions[(pack.offsets[1][lane] / ROW_LENGTH) as usize] +=
                    Vec3A::from(lane_of(&moved, lane));
            }
        }
    })
}
