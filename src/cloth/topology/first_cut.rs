//! Makes a large cloth's first cut in the background. Such a cloth has freed its elements and tethers, and building
//! them again takes as long as a dozen steps.

use bevy::tasks::{AsyncComputeTaskPool, Task};
use drape_core::bake::Slit;

use super::repacked::{Repacked, wholes_of};
use crate::cloth::{
    components::{ClothProblem, ClothTorn},
    rest::RestData,
    runtime::{SolverCloth, VertexBinding},
    solver::Preparer,
};

pub(super) struct FirstCut {
    pub task: Task<Result<(RestData, Repacked), ClothProblem>>,
    /// The `PackedCloth::revision` that the task began from, and how many of the cloth's tears it makes.
    pub revision: u64,
    pub tear_count: usize,
}

impl FirstCut {
    pub fn begin(
        cloth: &SolverCloth,
        mut rest: RestData,
        binding: Option<&VertexBinding>,
        tears: &[(Vec<Slit>, ClothTorn)],
        preparer: Preparer,
        pool: &AsyncComputeTaskPool,
    ) -> Self {
        let slits: Vec<Slit> = tears.iter().flat_map(|it| &it.0).copied().collect();
        let wholes = wholes_of(binding);
        let task = pool.spawn(async move {
            rest.baked.tear_to(&slits);
            let mut repacked = Repacked::new(&rest, wholes, preparer)?;
            repacked.prepared = Some((preparer.cloth)(&mut repacked.packed, &rest.baked.facets));
            Ok((rest, repacked))
        });
        Self { task, revision: cloth.packed.revision, tear_count: tears.len() }
    }
}
