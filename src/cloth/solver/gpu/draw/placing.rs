//! Writes the transforms of meshes that are attached to cloth into the renderer's buffer of instances, before any view reads it.

use bevy::{
    pbr::{MeshInputUniform, MeshUniform, RenderMeshInstances},
    prelude::*,
    render::{
        batching::gpu_preprocessing::BatchedInstanceBuffers,
        render_resource::{BufferId, ComputePassDescriptor, PipelineCache},
        renderer::{RenderContext, RenderDevice, RenderQueue},
    },
};
use bytemuck::Zeroable;
use drape_core::abi::{BLOCK, PlacedMesh};

use super::writer::{INSTANCE_ROWS, PLACED_MESHES, SHOWN, STATES, VertexKernels, VertexWriter};
use crate::{
    cloth::solver::gpu::{link::DrawFrame, step::GpuSolver},
    gpu_util::{BoundKernel, CountedPass, pool::Pool},
};

const ROWS_PER_INSTANCE: u32 = (size_of::<MeshInputUniform>() / size_of::<Vec4>()) as u32;
const _: () = assert!(std::mem::offset_of!(MeshInputUniform, world_from_local) == 0);

#[derive(Resource)]
pub(crate) struct MeshPlacer {
    meshes: Pool,
    /// The kernel, and the buffers that it is bound to.
    bound: Option<([BufferId; 4], BoundKernel)>,
    /// How many of `meshes` this frame places.
    count: u32,
}

impl FromWorld for MeshPlacer {
    fn from_world(world: &mut World) -> Self {
        Self {
            meshes: Pool::of::<PlacedMesh>(world.resource(), "cloth placed meshes"),
            bound: None,
            count: 0,
        }
    }
}

/// A renderer that builds its instances on the CPU has no such buffer, and draws the entities where they are.
pub(crate) fn upload_placements(
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    frame: Res<DrawFrame>,
    instances: Option<Res<RenderMeshInstances>>,
    mut placer: ResMut<MeshPlacer>,
) {
    let instances =
        instances.as_deref().filter(|it| matches!(it, RenderMeshInstances::GpuBuilding(_)));
    let mut records: Vec<PlacedMesh> = (frame.placements.iter())
        .filter_map(|it| {
            let index =
                instances?.render_mesh_queue_data(it.entity.into())?.current_uniform_index.0;
            Some(PlacedMesh { first_row: ROWS_PER_INSTANCE * index, ..it.record })
        })
        .collect();
    placer.count = records.len() as u32;
    if placer.count > 0 {
        // The last workgroup's spare threads find records without weights.
        records.resize(records.len().next_multiple_of(BLOCK as usize), Zeroable::zeroed());
        placer.meshes.refill(&device, &queue, &records);
    }
}

pub(crate) fn place_meshes(
    mut context: RenderContext,
    cache: Res<PipelineCache>,
    kernels: Res<VertexKernels>,
    solver: Res<GpuSolver>,
    writer: Res<VertexWriter>,
    instances: Option<Res<BatchedInstanceBuffers<MeshUniform, MeshInputUniform>>>,
    mut placer: ResMut<MeshPlacer>,
) {
    let MeshPlacer { meshes, bound, count } = &mut *placer;
    let rows = instances.as_ref().and_then(|it| it.current_input_buffer.buffer().buffer());
    let Some(rows) = rows.filter(|_| *count > 0) else { return };
    let buffers = [
        (PLACED_MESHES, &meshes.buffer),
        (INSTANCE_ROWS, rows),
        (SHOWN, &writer.shown.buffer),
        (STATES, &solver.storage.states.buffer),
    ];
    let ids = buffers.map(|it| it.1.id());
    if bound.as_ref().is_none_or(|it| it.0 != ids) {
        *bound = kernels.place.bind(context.render_device(), &cache, &buffers).map(|it| (ids, it));
    }
    if let Some((_, kernel)) = bound {
        let descriptor = ComputePassDescriptor { label: Some("cloth attachments"), ..default() };
        let mut pass = context.command_encoder().begin_compute_pass(&descriptor);
        CountedPass::new(&mut pass).dispatch(kernel, count.div_ceil(BLOCK));
    }
}
