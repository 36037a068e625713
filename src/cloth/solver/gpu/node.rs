//! The cloth's part of the render world: one compute node that steps, draws and reads back.

use std::sync::atomic::Ordering::{Relaxed, Release};

use bevy::{
    core_pipeline::schedule::camera_driver,
    ecs::system::SystemParam,
    prelude::*,
    render::{
        Extract, GpuResourceAppExt, Render, RenderApp, RenderStartup, RenderSystems,
        mesh::{RenderMesh, allocator::MeshAllocator},
        render_asset::{ExtractedAssets, RenderAssets},
        render_resource::{CommandEncoder, ComputePassDescriptor, PipelineCache},
        renderer::{RenderContext, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue},
    },
};
use drape_core::{
    frame::{SolverFrame, StepPart},
    sync::lock,
};

use super::{
    draw::{VertexKernels, VertexWriter},
    link::{DrawFrame, GpuLink},
    readback::{CheckpointReader, StateReader},
    step::{GpuSolver, SolverKernels, Stopwatch},
};
use crate::{
    cloth::{
        components::{ClothBackend, ClothSystems},
        solver::interface::{Backend, KernelGroup},
    },
    gpu_util::{Compiler, CountedPass},
    spatial_hash::gpu::HashPipelines,
};

/// The steps that the render world is to take.
#[derive(Resource, Default, Deref, DerefMut)]
struct QueuedSteps(SolverFrame);

#[derive(SystemParam)]
struct Gpu<'w> {
    device: Res<'w, RenderDevice>,
    queue: Res<'w, RenderQueue>,
    link: Res<'w, GpuLink>,
}

#[derive(SystemParam)]
struct Frames<'w> {
    steps: Res<'w, QueuedSteps>,
    draw: Res<'w, DrawFrame>,
}

#[derive(SystemParam)]
struct AllKernels<'w> {
    solver: Res<'w, SolverKernels>,
    hash: Res<'w, HashPipelines>,
    vertices: Res<'w, VertexKernels>,
}

/// Where the renderer keeps the meshes' vertices.
#[derive(SystemParam)]
struct RenderMeshes<'w> {
    all: Res<'w, RenderAssets<RenderMesh>>,
    fresh: Res<'w, ExtractedAssets<RenderMesh>>,
    allocator: Res<'w, MeshAllocator>,
}

pub(super) fn add_node(app: &mut App, link: GpuLink) {
    SolverKernels::embed_shaders(app);
    VertexKernels::embed_shaders(app);
    #[cfg(feature = "baseline")]
    if let Some(&baseline) = app.world().get_resource::<crate::ClothBaseline>() {
        app.sub_app_mut(RenderApp).insert_resource(baseline);
    }
    app.sub_app_mut(RenderApp)
        .insert_resource(link)
        .init_resource::<QueuedSteps>()
        .init_resource::<DrawFrame>()
        .init_gpu_resource::<SolverKernels>()
        .init_gpu_resource::<GpuSolver>()
        .init_gpu_resource::<Stopwatch>()
        .init_gpu_resource::<VertexKernels>()
        .init_gpu_resource::<VertexWriter>()
        .init_gpu_resource::<StateReader>()
        .init_gpu_resource::<CheckpointReader>()
        .add_systems(RenderStartup, announce_device)
        .add_systems(ExtractSchedule, extract_frames)
        .add_systems(
            Render,
            (compile_kernels, prepare_buffers).chain().in_set(RenderSystems::PrepareResources),
        )
        .configure_sets(
            RenderGraph,
            ClothSystems::Simulate.in_set(RenderGraphSystems::Render).before(camera_driver),
        )
        .add_systems(RenderGraph, (simulate, read_back).chain().in_set(ClothSystems::Simulate));
}

/// Runs again for each device that replaces a lost one.
fn announce_device(link: Res<GpuLink>) {
    link.has_caught_up.store(false, Relaxed);
    link.compiled.store(0, Relaxed);
    link.devices.fetch_add(1, Relaxed);
}

fn extract_frames(
    backend: Extract<Res<Backend>>,
    link: Res<GpuLink>,
    mut steps: ResMut<QueuedSteps>,
    mut draw: ResMut<DrawFrame>,
) {
    let mut outbox = lock(&link.outbox);
    // The cloths of a frame that was meant for a lost device would go back to their starts.
    let device = if outbox.steps.is_queued { outbox.steps.device } else { steps.device };
    if backend.kind() != Some(ClothBackend::Gpu) || device != link.devices.load(Relaxed) {
        steps.clear();
        outbox.steps.clear();
        (*draw, outbox.draw) = default();
        link.dispatches_per_step.store(0, Relaxed);
    } else if outbox.steps.is_queued {
        steps.clear();
        std::mem::swap(&mut steps.0, &mut outbox.steps);
        *draw = std::mem::take(&mut outbox.draw);
    } else {
        steps.forget_steps();
    }
}

/// Has the groups that the main world wants compiled, and tells it which are.
fn compile_kernels(
    compiler: Res<Compiler>,
    link: Res<GpuLink>,
    solver: Res<GpuSolver>,
    kernels: AllKernels,
) {
    if link.refusal.get().is_some() {
        return;
    }
    let (wanted, mut compiled) = (link.wanted.load(Relaxed), link.compiled.load(Relaxed));
    let missing = wanted & !compiled;
    for group in KernelGroup::ALL.into_iter().filter(|it| missing & it.bit() != 0) {
        let mut members = solver.kernels_of(group, &kernels.solver);
        match group {
            KernelGroup::Base => members.extend(&kernels.vertices.0),
            KernelGroup::Contacts => members.extend(kernels.hash.kernels()),
            _ => {}
        }
        match compiler.compile(members.into_iter()) {
            Ok(is_done) => compiled |= if is_done { group.bit() } else { 0 },
            Err(refusal) => {
                link.refusal.get_or_init(|| refusal);
                return;
            }
        }
    }
    link.compiled.store(compiled, Release);
    link.has_caught_up.fetch_or(compiled == wanted && compiler.has_sources(), Relaxed);
}

fn prepare_buffers(
    Gpu { device, queue, link }: Gpu,
    cache: Res<PipelineCache>,
    kernels: AllKernels,
    frames: Frames,
    mut solver: ResMut<GpuSolver>,
    mut writer: ResMut<VertexWriter>,
    mut checkpoints: ResMut<CheckpointReader>,
) {
    let uploaded = solver.uploaded() + writer.uploaded();
    solver.upload(&device, &queue, &frames.steps);
    writer.upload(&device, &queue, &frames.draw);
    checkpoints.fit(&device, &solver.storage);
    link.uploaded_bytes.store(solver.uploaded() + writer.uploaded() - uploaded, Relaxed);
    if link.has_caught_up.load(Relaxed) && !frames.steps.cloths.is_empty() {
        let compiled = link.compiled.load(Relaxed);
        solver.bind(&device, &cache, &kernels.solver, &kernels.hash, compiled);
        writer.bind(&device, &cache, &kernels.vertices, &solver.storage);
    }
    link.gpu_bytes.store(solver.bytes() + writer.bytes() + checkpoints.bytes(), Relaxed);
}

fn simulate(
    mut context: RenderContext,
    Gpu { device, queue, link }: Gpu,
    frames: Frames,
    solver: Res<GpuSolver>,
    mut writer: ResMut<VertexWriter>,
    meshes: RenderMeshes,
    mut stopwatch: ResMut<Stopwatch>,
) {
    if frames.steps.ticks > 0 {
        let moved = frames.steps.is_profiled.then(|| solver.bytes_moved(&frames.steps));
        link.bytes_moved_per_step.store(moved.unwrap_or(0), Relaxed);
        if frames.steps.steps.is_empty() {
            link.dispatches_per_step.store(0, Relaxed);
            *lock(&link.profile) = Some(default());
        }
    }
    if !link.has_caught_up.load(Relaxed) || frames.steps.cloths.is_empty() {
        return;
    }
    // After a refusal no step is taken. Teleports still are, since the cloths' anchors have made them.
    let submissions =
        if link.takes_steps() { frames.steps.submissions() } else { vec![Vec::new()] };
    let mut dispatches = 0;
    let mut encode = |encoder: &mut CommandEncoder, index: usize, parts: &[StepPart]| {
        let mut pass = encoder
            .begin_compute_pass(&ComputePassDescriptor { label: Some("cloth"), ..default() });
        let mut pass = CountedPass::new(&mut pass);
        if index == 0 {
            solver.encode_jumps(&mut pass, &frames.steps);
        }
        parts.iter().for_each(|it| solver.encode(&mut pass, &frames.steps, it, &mut stopwatch));
        dispatches += pass.dispatches;
        if index + 1 == submissions.len() {
            writer.encode(&mut pass);
        }
    };
    // The last goes with the renderer's own commands, which are submitted after these.
    let last = submissions.len() - 1;
    for (index, parts) in submissions[..last].iter().enumerate() {
        let mut encoder = device.create_command_encoder(&default());
        encode(&mut encoder, index, parts);
        queue.submit([encoder.finish()]);
    }
    let encoder = context.command_encoder();
    encode(encoder, last, &submissions[last]);
    if let Some(per_step) = dispatches.checked_div(frames.steps.ticks) {
        link.dispatches_per_step.store(per_step, Relaxed);
        link.submissions.store(submissions.len() as u32, Relaxed);
    }
    writer.copy_into_meshes(encoder, &frames.draw, &meshes.all, &meshes.fresh, &meshes.allocator);
    let link = link.clone();
    stopwatch.stop(&device, &queue, encoder, move |profile| *lock(&link.profile) = Some(profile));
}

fn read_back(
    mut context: RenderContext,
    Gpu { device, link, .. }: Gpu,
    frame: Res<DrawFrame>,
    solver: Res<GpuSolver>,
    mut states: ResMut<StateReader>,
    mut checkpoints: ResMut<CheckpointReader>,
) {
    if !frame.requests.is_empty() {
        states.encode(&device, context.command_encoder(), &solver.storage, &frame, &link);
    }
    checkpoints.encode(
        &device,
        context.command_encoder(),
        &solver.storage,
        frame.checkpoint,
        &link,
    );
}
