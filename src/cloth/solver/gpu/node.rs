//! The cloth's part of the render world: one compute node that steps, draws and reads back.
//!
//! The systems list their parameters: deriving `SystemParam` over wgpu's types costs the compiler ten seconds a struct.

use std::sync::atomic::Ordering::{Relaxed, Release};

use bevy::{
    core_pipeline::schedule::camera_driver,
    prelude::*,
    render::{
        Extract, GpuResourceAppExt, Render, RenderApp, RenderStartup, RenderSystems,
        mesh::{RenderMesh, allocator::MeshAllocator},
        render_asset::{ExtractedAssets, RenderAssets},
        render_resource::{BufferUsages, CommandEncoder, ComputePassDescriptor, PipelineCache},
        renderer::{RenderContext, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue},
    },
};
use drape_core::{frame::StepPart, sync::lock};

use super::{
    draw::{VertexKernels, VertexWriter},
    figures::{count_bytes, count_commands},
    link::{DrawFrame, GpuLink, QueuedSteps},
    readback::{CheckpointReader, StateReader},
    step::{GpuSolver, SolverKernels, Stopwatch},
};
use crate::{
    cloth::{
        components::{ClothBackend, ClothSystems},
        solver::interface::{Backend, KernelGroup},
    },
    gpu_util::{Compiler, CountedPass, pool::Pool},
};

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
            (
                compile_kernels,
                upload_frames,
                fit_checkpoints,
                (bind_solver, bind_writer).run_if(has_work),
                count_bytes,
            )
                .chain()
                .in_set(RenderSystems::PrepareResources),
        )
        .configure_sets(
            RenderGraph,
            ClothSystems::Simulate.in_set(RenderGraphSystems::Render).before(camera_driver),
        )
        .add_systems(
            RenderGraph,
            (
                (simulate, plan_copies, copy_into_meshes).chain().run_if(has_work),
                read_back,
                count_commands,
            )
                .chain()
                .in_set(ClothSystems::Simulate),
        );
    #[cfg(feature = "pbr")]
    {
        use super::draw::{MeshPlacer, place_meshes, upload_placements};
        let place = place_meshes.run_if(has_work).after(simulate).before(read_back);
        app.sub_app_mut(RenderApp)
            .init_gpu_resource::<MeshPlacer>()
            .add_systems(Render, upload_placements.in_set(RenderSystems::PrepareResources))
            .add_systems(RenderGraph, place.in_set(ClothSystems::Simulate));
    }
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
    allocator: Option<ResMut<MeshAllocator>>,
) {
    // `copy_words` writes the renderer's vertex buffers. Here it comes before any is made, on every device.
    if let Some(mut allocator) = allocator {
        allocator.extra_buffer_usages |= BufferUsages::STORAGE;
    }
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
    kernels: Res<SolverKernels>,
    vertex_kernels: Res<VertexKernels>,
) {
    if link.refusal.get().is_some() {
        return;
    }
    let (wanted, mut compiled) = (link.wanted.load(Relaxed), link.compiled.load(Relaxed));
    let missing = wanted & !compiled;
    for group in KernelGroup::ALL.into_iter().filter(|it| missing & it.bit() != 0) {
        let mut members = solver.kernels_of(group, &kernels);
        match group {
            KernelGroup::Base => {
                members.extend([&vertex_kernels.show, &vertex_kernels.write, &vertex_kernels.copy]);
                // A mesh must stop cloth from its first frame, so these kernels can wait only where a frame waits for them.
                if !link.compiles_at_once {
                    members.extend(solver.kernels_of(KernelGroup::Unfused, &kernels));
                }
            }
            KernelGroup::Clearing => members.push(&vertex_kernels.clear),
            KernelGroup::Placing => members.push(&vertex_kernels.place),
            _ => {}
        }
        match compiler.compile(&members) {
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

fn upload_frames(
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    link: Res<GpuLink>,
    frame: Res<QueuedSteps>,
    draw: Res<DrawFrame>,
    mut solver: ResMut<GpuSolver>,
    mut writer: ResMut<VertexWriter>,
) {
    let uploaded = |solver: &GpuSolver, writer: &VertexWriter| {
        solver.pools().chain(writer.pools()).map(Pool::uploaded).sum::<u64>()
    };
    let before = uploaded(&solver, &writer);
    solver.upload(&device, &queue, &frame);
    writer.upload(&device, &queue, &draw);
    // A pool that is replaced takes its count along.
    link.uploaded_bytes.store(uploaded(&solver, &writer).saturating_sub(before), Relaxed);
}

/// Whether there is cloth, and the device has the kernels for it.
fn has_work(link: Res<GpuLink>, frame: Res<QueuedSteps>) -> bool {
    link.has_caught_up.load(Relaxed) && !frame.cloths.is_empty()
}

fn bind_solver(
    device: Res<RenderDevice>,
    cache: Res<PipelineCache>,
    link: Res<GpuLink>,
    kernels: Res<SolverKernels>,
    mut solver: ResMut<GpuSolver>,
) {
    solver.bind(&device, &cache, &kernels, link.compiled.load(Relaxed));
}

fn bind_writer(
    device: Res<RenderDevice>,
    cache: Res<PipelineCache>,
    kernels: Res<VertexKernels>,
    solver: Res<GpuSolver>,
    mut writer: ResMut<VertexWriter>,
) {
    writer.bind(&device, &cache, &kernels, &solver.storage);
}

fn fit_checkpoints(
    device: Res<RenderDevice>,
    solver: Res<GpuSolver>,
    mut checkpoints: ResMut<CheckpointReader>,
) {
    checkpoints.fit(&device, &solver.storage);
}

/// Takes the frame's steps, and writes the vertices.
fn simulate(
    mut context: RenderContext,
    queue: Res<RenderQueue>,
    link: Res<GpuLink>,
    frame: Res<QueuedSteps>,
    solver: Res<GpuSolver>,
    writer: Res<VertexWriter>,
    mut stopwatch: ResMut<Stopwatch>,
) {
    let device = context.render_device().clone();
    // After a refusal no step is taken. Teleports still are, since the cloths' anchors have made them.
    let submissions = if link.takes_steps() { frame.submissions() } else { vec![Vec::new()] };
    let mut dispatches = 0;
    let mut encode = |encoder: &mut CommandEncoder, index: usize, parts: &[StepPart]| {
        if index == 0 && frame.touch_count > 0 {
            solver
                .storage
                .chains
                .clear_bytes(encoder, solver.storage.touch_bytes(frame.touch_count));
        }
        let mut pass = encoder
            .begin_compute_pass(&ComputePassDescriptor { label: Some("cloth"), ..default() });
        let mut pass = CountedPass::new(&mut pass);
        if index == 0 {
            solver.encode_teleports(&mut pass, &frame);
        }
        parts.iter().for_each(|it| solver.encode(&mut pass, &frame, it, &mut stopwatch));
        dispatches += pass.dispatches;
        if index + 1 == submissions.len() {
            writer.encode(&mut pass);
        }
        link.recorded_dispatches.fetch_add(pass.dispatches, Relaxed);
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
    if let Some(per_step) = dispatches.checked_div(frame.ticks) {
        link.dispatches_per_step.store(per_step, Relaxed);
        link.submissions.store(submissions.len() as u32, Relaxed);
    }
    solver.read_back(&device, encoder, &frame);
    let (link, work) = (link.clone(), frame.work.last_tick);
    stopwatch.stop(&device, &queue, encoder, move |profile| {
        *lock(&link.cost) = Some(profile.total().as_secs_f32() / work).filter(|it| it.is_normal());
        *lock(&link.profile) = Some(profile);
    });
}

fn copy_into_meshes(
    mut context: RenderContext,
    queue: Res<RenderQueue>,
    cache: Res<PipelineCache>,
    kernels: Res<VertexKernels>,
    mut writer: ResMut<VertexWriter>,
    link: Res<GpuLink>,
) {
    let device = context.render_device().clone();
    let dispatches =
        writer.copier.encode(&device, &queue, &cache, &kernels.copy, context.command_encoder());
    link.recorded_dispatches.fetch_add(dispatches, Relaxed);
}

fn plan_copies(
    device: Res<RenderDevice>,
    frame: Res<DrawFrame>,
    meshes: Res<RenderAssets<RenderMesh>>,
    fresh: Res<ExtractedAssets<RenderMesh>>,
    allocator: Res<MeshAllocator>,
    mut writer: ResMut<VertexWriter>,
) {
    writer.plan_copies(&device, &frame, &meshes, &fresh, &allocator);
}

fn read_back(
    mut context: RenderContext,
    device: Res<RenderDevice>,
    link: Res<GpuLink>,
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
