//! A thread's copy of the rows of one patch's members, as workgroup memory is on the GPU.

use std::sync::RwLock;

use bytemuck::Zeroable;

use super::{
    batches::CpuPatch,
    cloth::Tile,
    lanes::LANES,
    rows::{Row, Rows},
};
use crate::sync::{read, write};

/// Every `u16` is the offset of a whole row in this many numbers, so no access needs a check.
const BENCH_LENGTH: usize = (1 << 16) + 8;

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
            if run.is_in_order {
                bench[..run.places.len()].copy_from_slice(&rows[..run.places.len()]);
            } else {
                for (row, &place) in bench.iter_mut().zip(&run.places) {
                    *row = rows[place as usize];
                }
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
            if run.is_in_order {
                rows[..run.places.len()].copy_from_slice(&bench[..run.places.len()]);
            } else {
                for (row, &place) in bench.iter().zip(&run.places) {
                    rows[place as usize] = *row;
                }
            }
            bench = &bench[run.places.len()..];
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }
}
