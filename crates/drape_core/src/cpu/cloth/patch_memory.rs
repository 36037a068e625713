//! A thread's copy of the rows of one patch's members, as workgroup memory is on the GPU.

use std::sync::RwLock;

use bytemuck::Zeroable;

use super::patch::CpuPatch;
use crate::{
    cpu::support::{Row, RowTable, Rows},
    sync::{read, write},
};

pub(crate) struct PatchMemory(Vec<Rows>);

impl Default for PatchMemory {
    fn default() -> Self {
        Self(vec![Rows::zeroed(); size_of::<RowTable>().div_ceil(size_of::<Rows>())])
    }
}

impl PatchMemory {
    #[inline(always)]
    pub fn numbers(&mut self) -> &mut RowTable {
        bytemuck::cast_slice_mut(&mut self.0).first_chunk_mut().expect("it was made that long")
    }

    /// Copies in the members' rows from the array that `of` gives for each tile's index.
    #[inline(always)]
    pub fn load<'a>(&mut self, patch: &CpuPatch, of: impl Fn(usize) -> &'a RwLock<Vec<Rows>>) {
        let mut members: &mut [Row] = bytemuck::cast_slice_mut(&mut self.0);
        for run in &patch.runs {
            let rows = read(of(run.tile));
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
    pub fn store<'a>(&self, patch: &CpuPatch, of: impl Fn(usize) -> &'a RwLock<Vec<Rows>>) {
        let mut members: &[Row] = bytemuck::cast_slice(&self.0);
        for run in &patch.runs {
            let mut rows = write(of(run.tile));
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
