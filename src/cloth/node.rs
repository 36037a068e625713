//! The cloth's part of the render world: one compute node that steps, draws and reads back.

use std::sync::atomic::Ordering::{Relaxed, Release};

use bevy::{
    core_pipeline::schedule::camera_driver,
    prelude::*,
    render::{
        GpuResourceAppExt, MainWorld, Render, RenderApp, RenderStartup, RenderSystems,
        mesh::{RenderMesh, allocator::MeshAllocator},
        render_asset::{ExtractedAssets, RenderAssets},
        render_resource::{CommandEncoder, ComputePassDescriptor, PipelineCache},
        renderer::{RenderContext, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue},
    },
};
use drape_core::{frame::StepPart, sync::lock};

use super::{
    ClothSystems,
    lifecycle::{
        Backend, SolverLink, choose_backend, draw_on_cpu,
        fallback::fall_back,
        gpu::{note_adapter, queue_drawing, receive_figures, receive_sightings},
        recovery::{Recovery, ask_for_checkpoint, recover_cloths},
    },
    present::{
        CheckpointInbox, CheckpointReader, DrawFrame, SightingInbox, SightingReader, VertexKernels,
        VertexWriter,
    },
};
use crate::{
    cloth::{
        components::ClothBackend,
        solver::{
            KernelGroup,
            gpu::step::{GpuSolver, SolverKernels, Stopwatch},
        },
    },
    gpu_util::{Compiler, CountedPass},
    spatial_hash::gpu::HashPipelines,
};

pub(super) fn add_node(app: &mut App) {
    SolverKernels::embed_shaders(app);
    VertexKernels::embed_shaders(app);
    let uses_gpu = |backend: Res<Backend>| backend.in_use == Some(ClothBackend::Gpu);
    app.init_resource::<SightingInbox>()
        .init_resource::<DrawFrame>()
        .init_resource::<CheckpointInbox>()
        .init_resource::<Recovery>()
        .add_systems(
            PreUpdate,
            (receive_sightings, recover_cloths, note_adapter, fall_back, receive_figures)
                .chain()
                .before(choose_backend)
                .in_set(ClothSystems::Receive),
        )
        .add_systems(
            PostUpdate,
            (queue_drawing, ask_for_checkpoint)
                .chain()
                .run_if(uses_gpu)
                .after(draw_on_cpu)
                .in_set(ClothSystems::Queue),
        );

    let link = app.world().resource::<Backend>().link.clone();
    let inbox = app.world().resource::<SightingInbox>().clone();
    let checkpoints = app.world().resource::<CheckpointInbox>().clone();
    #[cfg(feature = "baseline")]
    if let Some(&baseline) = app.world().get_resource::<crate::ClothBaseline>() {
        app.sub_app_mut(RenderApp).insert_resource(baseline);
    }
    app.sub_app_mut(RenderApp)
        .insert_resource(link)
        .insert_resource(checkpoints)
        .insert_resource(inbox)
        .init_resource::<crate::cloth::solver::Frame>()
        .init_resource::<DrawFrame>()
        .init_gpu_resource::<SolverKernels>()
        .init_gpu_resource::<GpuSolver>()
        .init_gpu_resource::<Stopwatch>()
        .init_gpu_resource::<VertexKernels>()
        .init_gpu_resource::<VertexWriter>()
        .init_gpu_resource::<SightingReader>()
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

/// It runs again for each device that replaces a lost one.
fn announce_device(link: Res<SolverLink>) {
    link.has_caught_up.store(false, Relaxed);
    link.compiled.store(0, Relaxed);
    link.device.fetch_add(1, Relaxed);
}

fn extract_frames(
    mut main: ResMut<MainWorld>,
    mut solver: ResMut<crate::cloth::solver::Frame>,
    mut draw: ResMut<DrawFrame>,
) {
    let (backend, queued) =
        (main.resource::<Backend>(), main.resource::<crate::cloth::solver::Frame>());
    // The cloths of a frame that was meant for a lost device would go back to their starts.
    let device = if queued.is_queued { queued.device } else { solver.device };
    if backend.in_use != Some(ClothBackend::Gpu) || device != backend.link.device.load(Relaxed) {
        solver.clear();
        *draw = default();
        backend.link.dispatches_per_step.store(0, Relaxed);
    } else if queued.is_queued {
        solver.clear();
        std::mem::swap(&mut *solver, &mut main.resource_mut());
        *draw = std::mem::take(&mut main.resource_mut());
    } else {
        solver.forget_steps();
    }
}

/// Has the groups that the main world wants compiled, and tells it which are.
fn compile_kernels(
    (compiler, link): (Res<Compiler>, Res<SolverLink>),
    (solver, kernels): (Res<GpuSolver>, Res<SolverKernels>),
    (hash, vertex_kernels): (Res<HashPipelines>, Res<VertexKernels>),
) {
    if link.refusal.get().is_some() {
        return;
    }
    let (wanted, mut compiled) = (link.wanted.load(Relaxed), link.compiled.load(Relaxed));
    let missing = wanted & !compiled;
    for group in KernelGroup::ALL.into_iter().filter(|it| missing & it.bit() != 0) {
        let mut members = solver.kernels_of(group, &kernels);
        match group {
            KernelGroup::Base => members.extend(&vertex_kernels.0),
            KernelGroup::Contacts => members.extend(hash.kernels()),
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
    (device, queue, cache): (Res<RenderDevice>, Res<RenderQueue>, Res<PipelineCache>),
    (solver_kernels, hash_pipelines, vertex_kernels): (
        Res<SolverKernels>,
        Res<HashPipelines>,
        Res<VertexKernels>,
    ),
    (solver_frame, draw_frame): (Res<crate::cloth::solver::Frame>, Res<DrawFrame>),
    mut solver: ResMut<GpuSolver>,
    (mut writer, mut checkpoints): (ResMut<VertexWriter>, ResMut<CheckpointReader>),
    link: Res<SolverLink>,
) {
    let uploaded = solver.uploaded() + writer.uploaded();
    solver.upload(&device, &queue, &solver_frame);
    writer.upload(&device, &queue, &draw_frame);
    checkpoints.fit(&device, &solver.storage);
    link.uploaded_bytes.store(solver.uploaded() + writer.uploaded() - uploaded, Relaxed);
    if link.has_caught_up.load(Relaxed) && !solver_frame.cloths.is_empty() {
        let compiled = link.compiled.load(Relaxed);
        solver.bind(&device, &cache, &solver_kernels, &hash_pipelines, compiled);
        writer.bind(&device, &cache, &vertex_kernels, &solver.storage);
    }
    link.gpu_bytes.store(solver.bytes() + writer.bytes() + checkpoints.bytes(), Relaxed);
}

fn simulate(
    mut context: RenderContext,
    (solver, solver_frame): (Res<GpuSolver>, Res<crate::cloth::solver::Frame>),
    (mut writer, draw_frame): (ResMut<VertexWriter>, Res<DrawFrame>),
    (meshes, fresh, allocator): (
        Res<RenderAssets<RenderMesh>>,
        Res<ExtractedAssets<RenderMesh>>,
        Res<MeshAllocator>,
    ),
    (device, queue, mut stopwatch): (Res<RenderDevice>, Res<RenderQueue>, ResMut<Stopwatch>),
    link: Res<SolverLink>,
) {
    if solver_frame.ticks > 0 {
        let moved = solver_frame.is_profiled.then(|| solver.bytes_moved(&solver_frame));
        link.bytes_moved_per_step.store(moved.unwrap_or(0), Relaxed);
        if solver_frame.steps.is_empty() {
            link.dispatches_per_step.store(0, Relaxed);
            *lock(&link.profile) = Some(default());
        }
    }
    if !link.has_caught_up.load(Relaxed) || solver_frame.cloths.is_empty() {
        return;
    }
    // After a refusal no step is taken. Teleports still are, since the cloths' anchors have made them.
    let submissions = if link.is_ready() { solver_frame.submissions() } else { vec![Vec::new()] };
    let mut dispatches = 0;
    let mut encode = |encoder: &mut CommandEncoder, index: usize, parts: &[StepPart]| {
        let mut pass = encoder
            .begin_compute_pass(&ComputePassDescriptor { label: Some("cloth"), ..default() });
        let mut pass = CountedPass::new(&mut pass);
        if index == 0 {
            solver.encode_jumps(&mut pass, &solver_frame);
        }
        parts.iter().for_each(|it| solver.encode(&mut pass, &solver_frame, it, &mut stopwatch));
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
    if let Some(per_step) = dispatches.checked_div(solver_frame.ticks) {
        link.dispatches_per_step.store(per_step, Relaxed);
        link.submissions.store(submissions.len() as u32, Relaxed);
    }
    writer.copy_into_meshes(encoder, &draw_frame, &meshes, &fresh, &allocator);
    let link = link.clone();
    stopwatch.stop(&device, &queue, encoder, move |profile| *lock(&link.profile) = Some(profile));
}

fn read_back(
    mut context: RenderContext,
    (mut reader, mut checkpoints): (ResMut<SightingReader>, ResMut<CheckpointReader>),
    (device, solver): (Res<RenderDevice>, Res<GpuSolver>),
    (frame, inbox, kept): (Res<DrawFrame>, Res<SightingInbox>, Res<CheckpointInbox>),
) {
    if !frame.requests.is_empty() {
        reader.encode(&device, context.command_encoder(), &solver.storage, &frame, &inbox);
    }
    checkpoints.encode(
        (&device, context.command_encoder()),
        &solver.storage,
        frame.checkpoint,
        &kept,
    );
}
