//! Once for each phase of a substep: a job solves all the batches of one patch.

use fearless_simd::{f32x4, prelude::*, u16x16};

use super::{
    bending::{Bend, Wings},
    cloth::{BATCHES_AHEAD, Batch, BatchKind, CpuCloth, CpuPatch, PatchMemory},
    stretch::{RestShape, stretch},
    support::{HalfRows, Symmetric, safe_length},
};
use crate::{
    abi::{ClothParams, TINY},
    simd::{
        lanes::*,
        prefetch::{Address, prefetch},
    },
};

/// How many of the next patch's cache lines each batch prefetches.
const LINES_PER_BATCH: usize = 12;
/// In m: how far from an element's first particle its points are measured from. Flat cloth would otherwise
/// show a fading ripple down to the subnormal numbers, which processors are slow on.
const OFFSET: f32 = 1.0 / 16384.0;

/// Gives the greatest strain that is left for want of substeps.
pub(super) fn solve_patch<S: Simd>(
    simd: S,
    cloth: &CpuCloth,
    patch: &CpuPatch,
    seconds: f32,
    memory: &mut PatchMemory,
) -> f32 {
    apart!(simd, {
        memory.load(patch, &cloth.tiles, |tile| &tile.particles);
        let rows = memory.numbers();
        let nothing = HalfRows([Floats::splat(simd, 0.0); 4]);
        let mut both = [[Point::new([nothing; 2], nothing, seconds); 6]; 2];
        let [mut points, mut next_points] = both.each_mut();
        let (mut is_fetched, mut worst) = (false, Floats::splat(simd, 0.0));
        for (index, (batch, plan)) in patch.batches.iter().zip(&patch.plans).enumerate() {
            Address::of(&patch.batches).prefetch(simd, index + BATCHES_AHEAD);
            if let Some(lines) = patch.next_lines.as_chunks::<LINES_PER_BATCH>().0.get(index) {
                for &line in lines {
                    prefetch(simd, line);
                }
            }
            if plan.waits || !is_fetched {
                let first = bases_of(simd, rows, batch);
                let count = if plan.kind == BatchKind::Links { 2 } else { 6 };
                for (point, offsets) in points.iter_mut().zip(&batch.offsets[..count]) {
                    *point = Point::new(HalfRows::gather(simd, rows, offsets), first, seconds);
                }
            }
            let now = FetchedBatch { batch, points, stiffness: patch.stiffnesses.get(index) };
            let next = patch.batches.get(index + 1).unwrap_or(batch);
            let strain = match plan.kind {
                BatchKind::Triangles => solve_triangles::<S, false>(
                    simd,
                    now,
                    next,
                    next_points,
                    &cloth.params,
                    seconds,
                    rows,
                ),
                BatchKind::IrregularTriangles => apart!(
                    simd,
                    solve_triangles::<S, true>(
                        simd,
                        now,
                        next,
                        next_points,
                        &cloth.params,
                        seconds,
                        rows
                    )
                ),
                BatchKind::Links => apart!(simd, solve_links(simd, now, seconds, rows, false)),
            };
            worst = worst.max(strain);
            is_fetched = plan.kind != BatchKind::Links;
            std::mem::swap(&mut points, &mut next_points);
        }
        if cloth.params.link_sweeps > 1 {
            sweep_rigid_links(simd, patch, cloth.params.link_sweeps - 1, seconds, rows);
        }
        memory.store(patch, &cloth.tiles, |tile| &tile.particles);
        worst.reduce_max()
    })
}

/// A batch whose particles have been gathered: three corners, and then three wings.
struct FetchedBatch<'a, S: Simd> {
    batch: &'a Batch,
    points: &'a [Point<S>; 6],
    /// `None` in an unpainted patch.
    stiffness: Option<&'a Column>,
}

/// One particle of each element of a batch.
#[derive(Clone, Copy)]
struct Point<S: Simd> {
    /// Where the particle ends the substep, from where the element's first particle starts it. Measured from
    /// further off, rounding would lose the motion.
    end: Vectors<S>,
    weight: Floats<S>,
    velocity_and_size: HalfRows<S>,
}

/// `value` for the three axes of each half row, and zero for its fourth field.
#[inline(always)]
fn on_axes<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::block_splat(f32x4::load_array(simd, [value, value, value, 0.0]))
}

/// The point that each element's particles are measured from.
#[inline(always)]
fn bases_of<S: Simd>(simd: S, rows: &[f32], batch: &Batch) -> HalfRows<S> {
    let [first, _] = HalfRows::gather(simd, rows, &batch.offsets[0]);
    HalfRows(four!(k => first.0[k] - OFFSET))
}

impl<S: Simd> Point<S> {
    /// `first` is what [`bases_of`] gives.
    #[inline(always)]
    fn new([start, velocity_and_size]: [HalfRows<S>; 2], first: HalfRows<S>, seconds: f32) -> Self {
        let simd = first.0[0].simd;
        let [x, y, z, weight] = HalfRows(four!(k => {
            let from_first = first.0[k].mul_add(on_axes(simd, -1.0), start.0[k]);
            velocity_and_size.0[k].mul_add(on_axes(simd, seconds), from_first)
        }))
        .fields();
        Self { end: Vectors([x, y, z]), weight, velocity_and_size }
    }

    #[inline(always)]
    fn velocity(&self) -> Vectors<S> {
        let [x, y, z, _] = self.velocity_and_size.fields();
        Vectors([x, y, z])
    }

    #[inline(always)]
    fn store_moved(&self, by: Vectors<S>, seconds: f32, rows: &mut [f32], offsets: &[u16; LANES]) {
        let per_second = on_axes(self.weight.simd, seconds.recip());
        let by = HalfRows::new(by.extend(by.0[2]));
        HalfRows(four!(k => by.0[k].mul_add(per_second, self.velocity_and_size.0[k])))
            .scatter(&mut rows[4..], offsets);
    }
}

/// Solves bending and then stretch. It fetches the next batch's points while it waits for the divisions
/// of those two systems. A branch in here would let the compiler undo that order.
#[inline(always)]
fn solve_triangles<S: Simd, const IS_IRREGULAR: bool>(
    simd: S,
    FetchedBatch { batch, points, stiffness }: FetchedBatch<S>,
    next: &Batch,
    next_points: &mut [Point<S>; 6],
    cloth: &ClothParams,
    seconds: f32,
    rows: &mut [f32],
) -> Floats<S> {
    let per_square_substep = (seconds * seconds).recip();
    let (corners, tips) = points.split_at(3);
    let mut wings = Wings {
        arms: three!(k => tips[k].end - corners[k].end),
        weights: three!(k => tips[k].weight),
        shared_weights: None,
    };
    let shares = shared_wings(simd, batch);
    if IS_IRREGULAR {
        wings.shared_weights = Some(three!(k => wings.weights[k] * shares[k]));
    }
    let mut shape = RestShape::new(four!(k => batch.shape[k].load(simd)), cloth);
    if IS_IRREGULAR {
        shape.stiffen(stiffness.unwrap_or(&Column([1.0; LANES])).load(simd));
    }
    let softness = per_square_substep / shape.rigidity;
    let bend = Bend::new(
        three!(k => corners[(k + 1) % 3].end - corners[k].end),
        three!(k => corners[k].weight),
        wings,
        Vectors::load(simd, &batch.rest_angles).0,
        Symmetric {
            diagonal: (Vectors::load(simd, &batch.hinge_diagonal) * softness).0,
            coupling: (Vectors::load(simd, &batch.hinge_coupling) * softness).0,
        },
    );
    let moment = bend.equations.solve();
    let first = bases_of(simd, rows, next);
    three!(k =>
        next_points[k] = Point::new(HalfRows::gather(simd, rows, &next.offsets[k]), first, seconds));

    let weights = three!(k => corners[k].weight);
    let bent = bend.corner_moves(moment, weights);
    let mut moves = bend.wing_moves(moment, three!(k => tips[k].weight));
    if IS_IRREGULAR {
        moves = three!(k => {
            let with_next = moves[(k + 1) % 3].mul_add(shares[k], moves[k]);
            moves[(k + 2) % 3].mul_add(shares[(k + 2) % 3], with_next)
        });
    }
    let ends = three!(k => corners[k].end + bent[k]);
    // Wings go first, since a missing one stands on a corner.
    three!(k => tips[k].store_moved(moves[k], seconds, rows, &batch.offsets[3 + k]));
    let motions = three!(k => corners[k].velocity().mul_add(seconds, bent[k]));
    let pulls = stretch(ends, motions, weights, &shape, cloth, seconds);
    three!(k =>
        next_points[3 + k] = Point::new(HalfRows::gather(simd, rows, &next.offsets[3 + k]), first, seconds));

    let moves = three!(k => pulls[k] * weights[k]);
    three!(k => corners[k].store_moved(moves[k] + bent[k], seconds, rows, &batch.offsets[k]));
    let strains = three!(k => {
        let edge = ends[(k + 1) % 3] - ends[k];
        edge.dot(moves[k] - moves[(k + 1) % 3]) / edge.square().max(TINY)
    });
    strains[0].max(strains[1]).max(strains[2])
}

/// One where wing `k` is the next wing too, and otherwise zero.
#[inline(always)]
fn shared_wings<S: Simd>(simd: S, batch: &Batch) -> [Floats<S>; 3] {
    let wings = three!(k => {
        let (low, high) = u16x16::load_array_ref(simd, &batch.offsets[3 + k]).widen();
        low.combine(high)
    });
    let [zero, one] = [Floats::splat(simd, 0.0), Floats::splat(simd, 1.0)];
    three!(k => wings[k].simd_eq(wings[(k + 1) % 3]).select(one, zero))
}

/// Solves a patch's rigid links so many times more. A load then stretches them that much less.
fn sweep_rigid_links<S: Simd>(
    simd: S,
    patch: &CpuPatch,
    sweeps: u32,
    seconds: f32,
    rows: &mut [f32],
) {
    apart!(simd, {
        let nothing = HalfRows([Floats::splat(simd, 0.0); 4]);
        let mut points = [Point::new([nothing; 2], nothing, seconds); 6];
        for _ in 0..sweeps {
            for (batch, _) in
                patch.batches.iter().zip(&patch.plans).filter(|it| it.1.kind == BatchKind::Links)
            {
                let first = bases_of(simd, rows, batch);
                for (point, offsets) in points.iter_mut().zip(&batch.offsets[..2]) {
                    *point = Point::new(HalfRows::gather(simd, rows, offsets), first, seconds);
                }
                solve_links(
                    simd,
                    FetchedBatch { batch, points: &points, stiffness: None },
                    seconds,
                    rows,
                    true,
                );
            }
        }
    })
}

/// A further sweep `skips_springs`, which it would stiffen.
#[inline(always)]
fn solve_links<S: Simd>(
    simd: S,
    FetchedBatch { batch, points: [first, second, ..], .. }: FetchedBatch<S>,
    seconds: f32,
    rows: &mut [f32],
    skips_springs: bool,
) -> Floats<S> {
    let gap = second.end - first.end;
    let apart = safe_length(gap);
    let weight = batch.shape[1]
        .load(simd)
        .mul_add((seconds * seconds).recip(), first.weight + second.weight);
    let is_solved = weight.simd_gt(0.0)
        & (Mask::splat(simd, !skips_springs) | batch.shape[1].load(simd).simd_eq(0.0));
    let tension = or_zero(is_solved, (apart - batch.shape[0].load(simd)) / weight);
    let pull = gap * apart.recip() * tension;
    first.store_moved(pull * first.weight, seconds, rows, &batch.offsets[0]);
    second.store_moved(pull * -second.weight, seconds, rows, &batch.offsets[1]);
    tension * (first.weight + second.weight) / apart
}
