//! Chains against colliders. Once a step, each tip and each edge near a convex collider gets a *speculative contact*: the
//! tangent plane where its path first touches. The shape lies behind that plane, so no speed tunnels.

use bevy_math::{Affine3A, prelude::*};
use bytemuck::Zeroable;
use fearless_simd::prelude::*;

use super::{
    layout::{ChainLayout, EdgePack, ROW_LENGTH},
    state::Candidate,
};
use crate::{
    abi::{DEFORMING, PLANE, ROUNDED_BOX, StepInputs, SweptCollider, TAPERED, TINY},
    cpu::{
        cloth::{lane_of, set_lane},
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

/// Where on each edge a mesh is met, beside the tips. At the default radius the balls around these places overlap.
const MESH_PLACES: [f32; 2] = [1.0 / 3.0, 2.0 / 3.0];

/// In m: a point this near to touching gets a contact whatever its radius and speed. It is about twice a step's fall.
pub(super) const LEAST_MARGIN: f32 = 0.005;
/// In m a step: a collider that closes in more slowly is not drawn noticeably ahead of the chains.
const LEAST_APPROACH: f32 = 0.002;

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
    #[inline(always)]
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
    pub colliders: &'a [SweptCollider],
    pub origin: IVec3,
    pub seconds: f32,
    /// The fabric's.
    pub friction: f32,
    /// In m: how far a particle that starts inside a collider is moved out.
    pub exit: f32,
    /// The velocity of each point that goes with the wearer.
    pub drift: Affine3A,
}

impl Sweep<'_> {
    /// A collider during substep `index` of so many `substeps`.
    #[inline(always)]
    fn pose(&self, collider: usize, index: u32, substeps: u32) -> PosedCollider {
        let substep = Substep { inputs: &StepInputs { substeps, ..Zeroable::zeroed() }, index };
        PosedCollider::seen_from(&self.colliders[collider], self.origin, self.friction, substep)
    }
}

/// A pack's edges during a sweep.
struct SweptPack {
    /// The fields of their starts, and of their ends.
    ends: [[Column; 8]; 2],
    /// The corners of the box that each can reach.
    boxes: [[Column; 3]; 2],
}

impl SweptPack {
    #[inline(always)]
    fn new<S: Simd>(simd: S, pack: &EdgePack, sweep: &Sweep) -> Self {
        let fields = two!(k => gather(simd, bytemuck::cast_slice(sweep.rows), &pack.offsets[k]));
        let [a, b] = two!(k => Particles::new(fields[k]));
        let Vectors(from) = a.position;
        let Vectors(to) = b.position;
        let [Vectors(from_later), Vectors(to_later)] =
            two!(k => [a, b][k].velocity.mul_add(sweep.seconds, [a, b][k].position));
        let reach = b.size.mul_add(1.5, LEAST_MARGIN);
        let low = three!(k => from[k].min(to[k]).min(from_later[k].min(to_later[k])) - reach);
        let high = three!(k => from[k].max(to[k]).max(from_later[k].max(to_later[k])) + reach);
        let mut ends = [[Column::default(); 8]; 2];
        two!(end => two!(half => four!(k => ends[end][4 * half + k] = fields[end][4 * half + k].into())));
        Self { ends, boxes: [Vectors(low).columns(), Vectors(high).columns()] }
    }

    #[inline(always)]
    fn end<S: Simd>(&self, simd: S, end: usize) -> Particles<S> {
        let fields = &self.ends[end];
        Particles {
            position: Vectors::load(simd, fields),
            inverse_mass: fields[3].load(simd),
            velocity: Vectors::load(simd, &fields[4..]),
            size: fields[7].load(simd),
        }
    }

    /// Whether any edge can reach a box.
    #[inline(always)]
    fn overlaps<S: Simd>(&self, simd: S, [low, high]: [Vec3; 2]) -> bool {
        let [x, y, z] = three!(k =>
            self.boxes[0][k].load(simd).simd_le(high[k]) & self.boxes[1][k].load(simd).simd_ge(low[k]));
        (x & y & z).any_true()
    }
}

/// The contacts of one set of chains in one step.
#[derive(Default)]
pub(super) struct Contacts {
    pub list: Vec<Contact>,
    packs: Vec<SweptPack>,
}

impl Contacts {
    /// The narrow phase, for some convex `candidates`. It refills `pressing` with those that are closing in on the chains, as
    /// the wearer sees it.
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        sweep: &Sweep,
        candidates: &[Candidate],
        pressing: &mut Vec<Candidate>,
    ) {
        apart!(simd, {
            self.list.clear();
            pressing.clear();
            if candidates.is_empty() {
                return;
            }
            self.packs.clear();
            for pack in &sweep.layout.packs {
                self.packs.push(SweptPack::new(simd, pack, sweep));
            }
            for candidate in candidates {
                let SweptCollider { low, high, .. } = sweep.colliders[candidate.collider];
                let bounds = [low, high].map(|it| it - sweep.origin.as_vec3());
                let (mut meeting, mut pressed) = (None, 0);
                for (index, (pack, swept)) in sweep.layout.packs.iter().zip(&self.packs).enumerate()
                {
                    let bit = 1_u64.rotate_left(index as u32);
                    if candidate.packs & bit == 0 || !swept.overlaps(simd, bounds) {
                        continue;
                    }
                    let meeting = meeting.get_or_insert_with(|| Meeting {
                        posed: sweep.pose(candidate.collider, 0, 1),
                        holds_pivot: false,
                    });
                    if meet_convex(simd, sweep, pack, swept, meeting, &mut self.list) {
                        pressed |= bit;
                    }
                }
                pressing
                    .extend((pressed != 0).then_some(Candidate { packs: pressed, ..*candidate }));
            }
        })
    }
}

/// One collider, while the packs meet it in their order.
struct Meeting {
    posed: PosedCollider,
    /// Whether any pivot so far lies so deep in it that `EXIT_SLOPE` matters.
    holds_pivot: bool,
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
/// an edge, so that no limb passes between two particles. A box is met half way along. It says whether
/// the collider presses on any.
#[inline(always)]
fn meet_convex<S: Simd>(
    simd: S,
    sweep: &Sweep,
    pack: &EdgePack,
    swept: &SweptPack,
    Meeting { posed, holds_pivot }: &mut Meeting,
    contacts: &mut Vec<Contact>,
) -> bool {
    let ([a, b], collider) = (&two!(k => swept.end(simd, k)), &posed.collider);
    let [[start, start_motion], [end, end_motion]] =
        [posed.paths_of(a, sweep.seconds), posed.paths_of(b, sweep.seconds)];
    let (edge, edge_motion) = (end - start, end_motion - start_motion);
    let is_round = collider.kind == TAPERED
        || (collider.kind == ROUNDED_BOX && collider.scale.xz() == Vec2::ZERO);
    if pack.first_bones != 0 && !*holds_pivot {
        let room = b
            .inverse_mass
            .mul_add(0.5 * EXIT_SLOPE, nearest_surface(simd, collider, start).distance);
        *holds_pivot = room.simd_lt(b.size).to_bitmask() & pack.first_bones != 0;
    }

    let mut presses = false;
    for is_tip in [false, true].into_iter().skip(usize::from(collider.kind == PLANE)) {
        if is_tip && pack.bones == 0 {
            break;
        }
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
        let margin = (travel + radius).mul_add(0.5, LEAST_MARGIN);
        let mut surface = nearest_surface(simd, collider, point);
        let mut lanes = (surface.distance - radius).simd_le(travel + margin).to_bitmask();
        if is_round && !is_tip && lanes == 0 {
            break;
        }
        lanes &= match is_tip {
            true => pack.bones,
            false => pack.edges & (place - 0.5).abs().simd_lt(0.5 - END_SHARE).to_bitmask(),
        };
        if lanes == 0 {
            continue;
        }

        let (room, closing) = (surface.distance - radius, -motion.dot(surface.normal));
        // Within a radius of the touch, the plane would hardly differ.
        let (walks, mut walked) =
            (room.simd_gt(radius) & closing.simd_gt(room), Floats::splat(simd, 0.0));
        if walks.to_bitmask() & lanes != 0 {
            walked = or_zero(walks, room / closing);
            surface = nearest_surface(simd, collider, motion.mul_add(walked, point));
        }
        let leaving = motion.dot(surface.normal);
        let distance = leaving.mul_add(-walked, surface.distance);
        lanes &= (distance + leaving - radius).simd_le(margin).to_bitmask();
        if lanes == 0 {
            continue;
        }

        let mut clearance = radius;
        if *holds_pivot {
            let pivots =
                Particles::new(gather(simd, bytemuck::cast_slice(sweep.rows), &pack.offsets[2]));
            let pivots = nearest_surface(simd, collider, posed.paths_of(&pivots, sweep.seconds)[0]);
            let reach = (b.inverse_mass - a.inverse_mass).mul_add(place, a.inverse_mass);
            clearance = reach.mul_add(EXIT_SLOPE, pivots.distance).min(radius);
        }
        let touch = Touch {
            normal: transform(posed.world_from_local, surface.normal).columns(),
            gaps: [(distance - clearance).into(), (distance + leaving - clearance).into()],
            place: place.into(),
        };
        presses |= touch.add_contacts(lanes, sweep, pack, posed, contacts);
    }
    presses
}

/// The tangent planes of a pack's edges.
struct Touch {
    normal: [Column; 3],
    /// In m: how far each point starts in front of its plane, and how far its predicted path ends.
    gaps: [Column; 2],
    place: Column,
}

impl Touch {
    /// Says whether the collider would reach any of the points in about one more step.
    #[inline(always)]
    fn add_contacts(
        &self,
        lanes: u64,
        sweep: &Sweep,
        pack: &EdgePack,
        posed: &PosedCollider,
        contacts: &mut Vec<Contact>,
    ) -> bool {
        let mut presses = false;
        for lane in set_bits(lanes) {
            let particles = [0, 1].map(|k| pack.offsets[k][lane] / ROW_LENGTH);
            let [a, b] = particles.map(|it| sweep.rows[it as usize][0]);
            let (gap, place) = (self.gaps[0].0[lane], self.place.0[lane]);
            let (normal, point) =
                (Vec3A::from(lane_of(&self.normal, lane)), Vec3A::from_vec4(a.lerp(b, place)));
            let travel = Vec3A::from(posed.motion_at(point.into()));
            let weights = Vec2::new(if a.w == 0.0 { 0.0 } else { 1.0 - place }, place);
            let approach =
                normal.dot(travel - sweep.drift.transform_point3a(point) * sweep.seconds);
            presses |= 1.5 * approach > self.gaps[1].0[lane].max(0.0) + LEAST_APPROACH;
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
        presses
    }
}

/// Keeps the tips and the edges clear of a mesh during substep `index` of so many, which `sweep` describes, as a cloth's particles are kept.
pub(super) fn meet_mesh<S: Simd>(
    simd: S,
    sweep: &Sweep,
    collider: usize,
    [index, substeps]: [u32; 2],
    bvhs: &Bvhs,
    positions: &mut [Vec3A],
) {
    apart!(simd, {
        let posed = &sweep.pose(collider, index, substeps);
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
        // A body is round, and the bones that are rooted in it may have to pass through its faces.
        if posed.collider.kind != DEFORMING {
            for pack in &sweep.layout.packs {
                for place in MESH_PLACES {
                    meet_mesh_along(simd, sweep, pack, place, posed, bvhs, positions);
                }
            }
        }
    })
}

/// Keeps the point at `place` of each of a pack's edges clear of a mesh, on its way to where `positions` have it by now.
#[inline(always)]
fn meet_mesh_along<S: Simd>(
    simd: S,
    sweep: &Sweep,
    pack: &EdgePack,
    place: f32,
    posed: &PosedCollider,
    bvhs: &Bvhs,
    positions: &mut [Vec3A],
) {
    // Beside a pivot, the tip would have to move far.
    let lanes = pack.edges & if place < 0.5 { !pack.first_bones } else { !0 };
    let ends_of = |lane: usize| [0, 1].map(|k| (pack.offsets[k][lane] / ROW_LENGTH) as usize);
    let mut goals = [Column::default(); 3];
    for lane in set_bits(lanes) {
        let [a, b] = ends_of(lane);
        set_lane(&mut goals, lane, positions[a].lerp(positions[b], place).into());
    }
    let [a, b] = two!(k =>
        Particles::new(gather(simd, bytemuck::cast_slice(sweep.rows), &pack.offsets[k])));
    let position = (b.position - a.position).mul_add(place, a.position);
    let points = Particles {
        position,
        inverse_mass: or_zero(Mask::from_bitmask(simd, lanes), b.inverse_mass),
        velocity: (Vectors::load(simd, &goals) - position) * sweep.seconds.recip(),
        size: (b.size - a.size).mul_add(place, a.size),
    };
    let velocity = avoid_faces(simd, points, posed, bvhs, points.size, sweep.seconds);
    let moved = ((velocity - points.velocity) * sweep.seconds).columns();
    for lane in set_bits(lanes) {
        let ([a, b], wanted) = (ends_of(lane), Vec3A::from(lane_of(&moved, lane)));
        let Some(way) = wanted.try_normalize() else { continue };
        // An edge that shares an end may have brought the point some of the way.
        let gained = positions[a].lerp(positions[b], place) - Vec3A::from(lane_of(&goals, lane));
        let weights = Vec2::new(if sweep.rows[a][0].w == 0.0 { 0.0 } else { 1.0 - place }, place);
        let shares = weights * way.dot(wanted - gained).max(0.0) / weights.length_squared();
        positions[a] += way * shares.x;
        positions[b] += way * shares.y;
    }
}
