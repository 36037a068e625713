//! Bakes one cloth from copies of what was authored, so that any thread can do it.

use bevy::{math::DAffine3, prelude::*, tasks::AsyncComputeTaskPool};
use drape_core::frame::PackedCloth;

use crate::cloth::{
    components::ClothProblem,
    rest::{BakeInput, Drawing, ParticleMesh, RestData},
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
    /// The drawing, with a copy of the mesh that it binds.
    pub(super) drawing: Option<(Mesh, Drawing)>,
    pub(super) slot: Lease,
}

impl BakeJob {
    pub fn run(self) -> Result<BakeOutput, ClothProblem> {
        let Self { mut input, world_from_local, preparer, is_drawn, particle_room, slot } = self;
        let (detail, has_guide) = (input.drawn.take(), input.has_guide);
        let mut mesh = input.into_particles()?;
        particle_room.check(mesh.particles.positions.len() as u64)?;
        let rest = RestData::new(&mesh, has_guide, world_from_local)?;
        let (baked, mut packed) = (&rest.baked, rest.pack(slot.range.start));

        let ParticleMesh { vertex_particles, drawn, .. } = &mut mesh;
        let bind = || match detail {
            Some(detail) => {
                Drawing::embedded(drawn, &detail, baked, &packed.solver_index_of, world_from_local)
            }
            None => Drawing::new(
                drawn,
                vertex_particles,
                baked,
                &packed.solver_index_of,
                world_from_local,
            ),
        };
        let drawing = is_drawn.then(bind).transpose()?.map(|mut drawing| {
            (preparer.drawing)(&mut drawing, drawn);
            (drawn.clone(), drawing)
        });
        let prepared = (preparer.cloth)(&mut packed, &baked.facets);
        Ok(BakeOutput { mesh, rest, packed, prepared, drawing, slot })
    }
}
