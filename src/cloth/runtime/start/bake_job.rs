//! Bakes one cloth from copies of what was authored, so that any thread can do it.

use bevy::{math::DAffine3, tasks::AsyncComputeTaskPool};
use drape_core::frame::PackedCloth;

use crate::cloth::{
    components::ClothProblem,
    rest::{BakeInput, ParticleMesh, RestData},
    runtime::state::{FinishedMesh, WholeMesh},
    solver::{Arena, Lease, PreparedCloth, Preparer},
};

/// A cloth of this many vertices bakes in a few milliseconds. Doing that at once shows it in the
/// frame that spawned it, and starts it at the same step in every run, once its shaders have compiled.
const LARGEST_BAKED_AT_ONCE: u64 = 2048;

/// Where to bake a cloth of `vertex_count` vertices, unless that is done at once.
pub(crate) fn background_pool(vertex_count: u64) -> Option<&'static AsyncComputeTaskPool> {
    AsyncComputeTaskPool::try_get().filter(|_| vertex_count > LARGEST_BAKED_AT_ONCE)
}

pub(super) struct BakeJob {
    pub input: BakeInput,
    pub world_from_local: DAffine3,
    pub preparer: Preparer,
    /// False in an app without mesh assets.
    pub is_drawn: bool,
    /// The room for particles, to refuse a cloth early that could never fit.
    pub particle_room: Arena,
    pub slot: Lease,
}

/// A cloth that lacks only its place in the world and in the solver.
pub(crate) struct BakeOutput {
    pub(super) mesh: ParticleMesh,
    pub(super) rest: RestData,
    pub(super) packed: PackedCloth,
    pub(super) prepared: PreparedCloth,
    pub(super) drawn: Vec<FinishedMesh>,
    pub(super) slot: Lease,
}

impl BakeJob {
    pub fn run(self) -> Result<BakeOutput, ClothProblem> {
        let Self { input, world_from_local, preparer, is_drawn, particle_room, slot } = self;
        let has_guide = input.has_guide;
        let mut mesh = input.into_particles(world_from_local)?;
        particle_room.check(mesh.particles.positions.len() as u64)?;
        let rest = RestData::new(&mesh, has_guide, world_from_local)?;
        let bind = |drawn| WholeMesh::bind(drawn, &rest, preparer);
        let wholes: Vec<WholeMesh> =
            mesh.drawn.drain(..).filter(|_| is_drawn).map(bind).collect::<Result<_, _>>()?;
        let mut packed = rest.pack();
        let drawn = match rest.reduction.segments {
            ..=1 => wholes.into_iter().map(FinishedMesh::plain).collect(),
            _ => FinishedMesh::all_of(wholes, &rest, &packed.solver_index_of, &[], preparer)?,
        };
        let prepared = (preparer.cloth)(&mut packed, &rest.baked.facets);
        Ok(BakeOutput { mesh, rest, packed, prepared, drawn, slot })
    }
}
