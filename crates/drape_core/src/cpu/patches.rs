//! Once for each phase of a substep: a job solves all the waves of one patch.

use std::mem::offset_of;

use fearless_simd::prelude::*;

use super::{
    bending::{Integration, bend},
    cloth::{Batch, CpuCloth, CpuPatch, FabricTerms, PatchMemory, WaveKind},
    links::pull_links,
    stretch::stretch,
    support::Substep,
};
use crate::simd::lanes::*;

/// In a step's last substep, gives the greatest strain that is left for want of substeps.
pub(super) fn solve_patch<S: Simd>(
    simd: S,
    cloth: &CpuCloth,
    patch: &CpuPatch,
    substep: Substep,
    memory: &mut PatchMemory,
) -> f32 {
    apart!(simd, {
        memory.load(patch, |tile| &cloth.tiles[tile].particles);
        let (rows, params, seconds) = (memory.numbers(), &cloth.params, substep.seconds());
        let (terms, mut worst) = (&FabricTerms::new(params, seconds), 0.0_f32);
        for wave in patch.waves() {
            match cloth.hold {
                Some(_) => patch.prefetch_after(simd, wave, offset_of!(Batch, rest_angles)),
                None => patch.prefetch_after(simd, wave, size_of::<Batch>()),
            }
            worst = worst.max(if wave.kind == WaveKind::Links {
                pull_links(simd, wave, seconds, rows, false)
            } else {
                if cloth.hold.is_none() {
                    bend(simd, wave, terms, Integration::Implicit, rows);
                }
                stretch(simd, wave, terms, substep.is_last(), rows)
            });
        }
        // A load stretches rigid links that much less for each further sweep.
        for _ in 1..params.link_sweeps {
            for wave in patch.waves().filter(|it| it.kind == WaveKind::Links) {
                pull_links(simd, wave, seconds, rows, true);
            }
        }
        memory.store(patch, |tile| &cloth.tiles[tile].particles);
        if substep.is_last() { worst } else { 0.0 }
    })
}
