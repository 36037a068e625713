//! Once for each phase of a substep: a job solves all the batches of one patch.

use std::sync::RwLock;

use bytemuck::Zeroable;
use fearless_simd::prelude::*;

use super::{
    batches::{Batch, CpuPatch, Kind},
    cloth::{CpuCloth, Tile},
    fabric::{Wings, bend, stretch},
    lanes::*,
    maths::{Symmetric, safe_length},
};
use crate::{
    cloth::solver::records::ClothParams,
    sync::{read, write},
};

/// Every `u16` is the offset of a whole row in this many numbers, so no access needs a check.
const BENCH_LENGTH: usize = (1 << 16) + 8;

/// A thread's copy of the rows of one patch's members, as workgroup memory is on the GPU.
pub(super) struct Bench(Vec<Rows>);

impl Default for Bench {
    fn default() -> Self {
        Self(vec![Rows::zeroed(); BENCH_LENGTH.div_ceil(8 * LANES)])
    }
}

impl Bench {
    #[inline(always)]
    pub fn numbers(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.0)[..BENCH_LENGTH]
    }

    #[inline(always)]
    pub fn load(&mut self, patch: &CpuPatch, tiles: &[Tile], of: fn(&Tile) -> &RwLock<Vec<Rows>>) {
        let mut bench: &mut [Row] = bytemuck::cast_slice_mut(&mut self.0);
        for run in &patch.runs {
            let rows = read(of(&tiles[run.tile]));
            let rows: &[Row] = bytemuck::cast_slice(&rows);
            for (row, &place) in bench.iter_mut().zip(&run.places) {
                *row = rows[place as usize];
            }
            bench = &mut bench[run.places.len()..];
        }
    }

    #[inline(always)]
    pub fn store(&self, patch: &CpuPatch, tiles: &[Tile], of: fn(&Tile) -> &RwLock<Vec<Rows>>) {
        let mut bench: &[Row] = bytemuck::cast_slice(&self.0);
        for run in &patch.runs {
            let mut rows = write(of(&tiles[run.tile]));
            let rows: &mut [Row] = bytemuck::cast_slice_mut(&mut rows);
            for (row, &place) in bench.iter().zip(&run.places) {
                rows[place as usize] = *row;
            }
            bench = &bench[run.places.len()..];
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

#[inline(always)]
pub(super) fn solve_patch<S: Simd>(
    simd: S,
    cloth: &CpuCloth,
    patch: &CpuPatch,
    seconds: f32,
    bench: &mut Bench,
) {
    bench.load(patch, &cloth.tiles, |tile| &tile.particles);
    let rows = bench.numbers();
    for (batch, &kind) in patch.batches.iter().zip(&patch.kinds) {
        match kind {
            Kind::Links => solve_links(simd, batch, seconds, rows),
            _ => solve_triangles(simd, batch, kind, &cloth.params, seconds, rows),
        }
    }
    bench.store(patch, &cloth.tiles, |tile| &tile.particles);
}

/// Where `to` ends the substep, from where `from` does. Positions and motions are subtracted apart,
/// so that rounding the one does not lose the other.
#[inline(always)]
fn between<S: Simd>(from: Particles<S>, to: Particles<S>, seconds: f32) -> Vectors<S> {
    (to.velocity - from.velocity).mul_add(seconds, to.position - from.position)
}

#[inline(always)]
fn add_motion<S: Simd>(rows: &mut [f32], offsets: &[u16; LANES], motion: Vectors<S>, seconds: f32) {
    let zero = Floats::splat(motion.0[0].simd, 0.0);
    scatter_add(&mut rows[4..], offsets, (motion * seconds.recip()).extend(zero));
}

#[inline(always)]
fn solve_triangles<S: Simd>(
    simd: S,
    batch: &Batch,
    kind: Kind,
    cloth: &ClothParams,
    seconds: f32,
    rows: &mut [f32],
) {
    let per_square_substep = (seconds * seconds).recip();
    let corners = three!(k => Particles::new(gather(simd, rows, &batch.offsets[k])));
    let weights = three!(k => corners[k].inverse_mass);
    let edges = three!(k => between(corners[k], corners[(k + 1) % 3], seconds));

    let tips = three!(k => {
        let tip = Particles::new(gather(simd, rows, &batch.offsets[3 + k]));
        (between(corners[k], tip, seconds), tip.inverse_mass)
    });
    let mut wings = Wings {
        arms: three!(k => tips[k].0),
        weights: three!(k => tips[k].1),
        shared_weights: None,
    };
    if kind == Kind::TrianglesWithSharedWings {
        let shares = shared_wings(batch);
        wings.shared_weights = Some(three!(k => wings.weights[k] * shares[k].load(simd)));
    }
    let softness = cloth.bending_compliance * per_square_substep;
    let compliance = Symmetric {
        diagonal: (Vectors::load(simd, &batch.hinge_diagonal) * softness).0,
        coupling: (Vectors::load(simd, &batch.hinge_coupling) * softness).0,
    };
    let rest_angles = Vectors::load(simd, &batch.rest_angles).0;
    let [bent, bent_wings] = bend(edges, weights, wings, rest_angles, compliance);
    three!(k => add_motion(rows, &batch.offsets[3 + k], bent_wings[k], seconds));

    let stretched = stretch(
        three!(k => edges[k] + (bent[(k + 1) % 3] - bent[k])),
        weights,
        Vectors::load(simd, &batch.shape).extend(batch.shape[3].load(simd)),
        cloth.stretch_compliance * per_square_substep,
    );
    three!(k => add_motion(rows, &batch.offsets[k], bent[k] + stretched[k], seconds));
}

/// One where wing `k` is the next wing too, and otherwise zero.
#[cold]
fn shared_wings(batch: &Batch) -> [Column; 3] {
    three!(k => Column(std::array::from_fn(|lane| {
        f32::from(batch.offsets[3 + k][lane] == batch.offsets[3 + (k + 1) % 3][lane])
    })))
}

#[inline(always)]
fn solve_links<S: Simd>(simd: S, batch: &Batch, seconds: f32, rows: &mut [f32]) {
    let first = Particles::new(gather(simd, rows, &batch.offsets[0]));
    let second = Particles::new(gather(simd, rows, &batch.offsets[1]));
    let gap = between(first, second, seconds);
    let apart = safe_length(gap);
    let weight = batch.shape[1]
        .load(simd)
        .mul_add((seconds * seconds).recip(), first.inverse_mass + second.inverse_mass);
    let tension = (apart - batch.shape[0].load(simd)) / weight;
    let pull = gap * apart.recip() * weight.simd_gt(0.0).select(tension, Floats::splat(simd, 0.0));
    add_motion(rows, &batch.offsets[0], pull * first.inverse_mass, seconds);
    add_motion(rows, &batch.offsets[1], pull * -second.inverse_mass, seconds);
}
