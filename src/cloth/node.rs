//! The cloth's part of the render world: one compute node that steps, draws and reads back.

use std::sync::atomic::Ordering::Relaxed;

use bevy::{
    core_pipeline::schedule::camera_driver,
    prelude::*,
    render::{
        GpuResourceAppExt, MainWorld, Render, RenderApp, RenderSystems,
        mesh::{RenderMesh, allocator::MeshAllocator},
        render_asset::RenderAssets,
        render_resource::{ComputePassDescriptor, PipelineCache},
        renderer::{RenderContext, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue},
    },
};

use super::{
    ClothSystems,
    authoring::ClothBackend,
    lifecycle::{
        Backend, SolverLink,
        gpu::{queue_drawing, receive_figures, receive_sightings},
        update_bounds,
    },
    present::{DrawFrame, SightingInbox, SightingReader, VertexKernels, VertexWriter},
    solver::{
        SolverFrame,
        gpu::{GpuSolver, SolverKernels, Stopwatch},
    },
};
use crate::{compute::CountedPass, spatial_hash::gpu::HashPipelines, sync::lock};

pub(super) fn add_node(app: &mut App) {
    SolverKernels::embed_shaders(app);
    VertexKernels::embed_shaders(app);
    let uses_gpu = |backend: Res<Backend>| backend.in_use == Some(ClothBackend::Gpu);
    app.init_resource::<SightingInbox>()
        .init_resource::<DrawFrame>()
        .add_systems(PreUpdate, (receive_sightings, receive_figures).in_set(ClothSystems::Receive))
        .add_systems(
            PostUpdate,
            queue_drawing.run_if(uses_gpu).after(update_bounds).in_set(ClothSystems::Queue),
        );

    let link = app.world().resource::<Backend>().link.clone();
    let inbox = app.world().resource::<SightingInbox>().clone();
    app.sub_app_mut(RenderApp)
        .insert_resource(link)
        .insert_resource(inbox)
        .init_resource::<SolverFrame>()
        .init_resource::<DrawFrame>()
        .init_gpu_resource::<SolverKernels>()
        .init_gpu_resource::<GpuSolver>()
        .init_gpu_resource::<Stopwatch>()
        .init_gpu_resource::<VertexKernels>()
        .init_gpu_resource::<VertexWriter>()
        .init_gpu_resource::<SightingReader>()
        .add_systems(ExtractSchedule, extract_frames)
        .add_systems(Render, prepare_buffers.in_set(RenderSystems::PrepareResources))
        .configure_sets(
            RenderGraph,
            ClothSystems::Simulate.in_set(RenderGraphSystems::Render).before(camera_driver),
        )
        .add_systems(RenderGraph, (simulate, read_back).chain().in_set(ClothSystems::Simulate));
}

fn extract_frames(
    mut main: ResMut<MainWorld>,
    mut solver: ResMut<SolverFrame>,
    mut draw: ResMut<DrawFrame>,
) {
    if main.resource::<Backend>().in_use != Some(ClothBackend::Gpu) {
        solver.clear();
        *draw = default();
        main.resource::<Backend>().link.dispatches_per_step.store(0, Relaxed);
    } else if main.resource::<SolverFrame>().is_queued {
        solver.clear();
        std::mem::swap(&mut *solver, &mut main.resource_mut());
        *draw = std::mem::take(&mut main.resource_mut());
    } else {
        solver.steps.clear();
        solver.jumps.clear();
    }
}

fn prepare_buffers(
    (device, queue, cache): (Res<RenderDevice>, Res<RenderQueue>, Res<PipelineCache>),
    (solver_kernels, hash_pipelines, vertex_kernels): (
        Res<SolverKernels>,
        Res<HashPipelines>,
        Res<VertexKernels>,
    ),
    (solver_frame, draw_frame): (Res<SolverFrame>, Res<DrawFrame>),
    mut solver: ResMut<GpuSolver>,
    mut writer: ResMut<VertexWriter>,
    (link, assets): (Res<SolverLink>, Res<AssetServer>),
) {
    if link.wants_surfaces.load(Relaxed) {
        link.has_surfaces.store(solver.prepare_surfaces(&device, &cache, &assets), Relaxed);
    }
    solver.upload(&device, &queue, &solver_frame);
    writer.upload(&device, &queue, &draw_frame);
    let is_ready = solver_kernels.is_ready(&cache)
        && hash_pipelines.is_ready(&cache)
        && vertex_kernels.is_ready(&cache);
    if is_ready && !solver_frame.cloths.is_empty() {
        solver.bind(&device, &cache, &solver_kernels, &hash_pipelines);
        writer.bind(&device, &cache, &vertex_kernels, &solver.storage);
    }
    link.ready.store(is_ready, Relaxed);
    link.gpu_bytes.store(solver.bytes() + writer.bytes(), Relaxed);
}

fn simulate(
    mut context: RenderContext,
    (solver, solver_frame): (Res<GpuSolver>, Res<SolverFrame>),
    (writer, draw_frame): (Res<VertexWriter>, Res<DrawFrame>),
    (meshes, allocator): (Res<RenderAssets<RenderMesh>>, Res<MeshAllocator>),
    (device, queue, mut stopwatch): (Res<RenderDevice>, Res<RenderQueue>, ResMut<Stopwatch>),
    link: Res<SolverLink>,
) {
    if !link.is_ready() || solver_frame.cloths.is_empty() {
        return;
    }
    let encoder = context.command_encoder();
    {
        let mut pass = encoder
            .begin_compute_pass(&ComputePassDescriptor { label: Some("cloth"), ..default() });
        let mut pass = CountedPass::new(&mut pass);
        solver.encode(&mut pass, &solver_frame, &mut stopwatch);
        if let Some(per_step) = pass.dispatches.checked_div(solver_frame.steps.len() as u32) {
            link.dispatches_per_step.store(per_step, Relaxed);
        }
        writer.encode(&mut pass);
    }
    writer.copy_into_meshes(encoder, &draw_frame, &meshes, &allocator);
    let link = link.clone();
    stopwatch.stop((&device, &queue), encoder, move |profile| *lock(&link.profile) = Some(profile));
}

fn read_back(
    mut context: RenderContext,
    mut reader: ResMut<SightingReader>,
    (device, solver): (Res<RenderDevice>, Res<GpuSolver>),
    (frame, inbox): (Res<DrawFrame>, Res<SightingInbox>),
) {
    if !frame.requests.is_empty() {
        reader.encode(&device, context.command_encoder(), &solver.storage, &frame, &inbox);
    }
}
