//! A thread's copy of the rows of one patch's members, as workgroup memory is on the GPU.

use std::sync::RwLock;

use bytemuck::Zeroable;

use super::{batches::CpuPatch, tile::Tile};
use crate::{
    cpu::support::{Row, Rows},
    simd::lanes::*,
    sync::{read, write},
};

/// Every `u16` is the offset of a whole row in this many numbers, so no access needs a check.
const LENGTH: usize = (1 << 16) + 8;

pub(crate) struct PatchMemory(Vec<Rows>);

impl Default for PatchMemory {
    fn default() -> Self {
        Self(vec![Rows::zeroed(); LENGTH.div_ceil(8 * LANES)])
    }
}

impl PatchMemory {
    #[inline(always)]
    pub fn numbers(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.0)[..LENGTH]
    }

    /// Copies in the members' rows from the array of each tile that `of` chooses.
    #[inline(always)]
    pub fn load(&mut self, patch: &CpuPatch, tiles: &[Tile], of: fn(&Tile) -> &RwLock<Vec<Rows>>) {
        let mut members: &mut [Row] = bytemuck::cast_slice_mut(&mut self.0);
        for run in &patch.runs {
            let rows = read(of(&tiles[run.tile]));
            let rows: &[Row] = bytemuck::cast_slice(&rows);
            if run.is_in_order {
                members[..run.places.len()].copy_from_slice(&rows[..run.places.len()]);
            } else {
                for (row, &place) in members.iter_mut().zip(&run.places) {
                    *row = rows[place as usize];
                }
            }
            members = &mut members[run.places.len()..];
        }
    }

    #[inline(always)]
    pub fn store(&self, patch: &CpuPatch, tiles: &[Tile], of: fn(&Tile) -> &RwLock<Vec<Rows>>) {
        let mut members: &[Row] = bytemuck::cast_slice(&self.0);
        for run in &patch.runs {
            let mut rows = write(of(&tiles[run.tile]));
            let rows: &mut [Row] = bytemuck::cast_slice_mut(&mut rows);
            if run.is_in_order {
                rows[..run.places.len()].copy_from_slice(&members[..run.places.len()]);
            } else {
                for (row, &place) in members.iter().zip(&run.places) {
                    rows[place as usize] = *row;
                }
            }
            members = &members[run.places.len()..];
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }
}
