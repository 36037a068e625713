//! The main world's side of the GPU backend: it asks for drawing, and takes in what comes back.

use std::sync::atomic::Ordering::Relaxed;

use bevy::{
    ecs::entity_disabling::Disabled,
    prelude::*,
    render::{render_resource::WgpuLimits, renderer::RenderAdapterInfo},
};
use drape_core::{abi::ParticleScratch, sync::lock};

use super::{Backend, Bodies, ClothClock, ClothStats, arena::Capacity, backend::NoGpu, life::Life};
use crate::{
    cloth::{
        components::{ClothProfile, ClothReadback},
        present::{Delivery, DrawFrame, FrameDrawing, Measurement, SightingInbox, SightingRequest},
        snapshot::ClothSnapshotTaken,
        solver::gpu::step::particle_limit,
    },
    gpu_util::{compiles_in_frame, compute_limits, max_storage_bytes},
};

impl Capacity {
    pub(super) fn of_gpu(limits: &WgpuLimits) -> Self {
        Self { particles: particle_limit(limits), bytes: max_storage_bytes(limits) }
    }
}

/// Tells the [`Backend`] what the GPU holds, and says whether it can run the solver.
pub(crate) fn find_gpu(app: &mut App) -> bool {
    let limits = compute_limits(app, "ClothPlugin").map_err(NoGpu::Missing);
    let gpu = limits.map(|it| Capacity::of_gpu(&it));
    let is_in_frame = compiles_in_frame(app);
    let mut backend = app.world_mut().resource_mut::<Backend>();
    (backend.gpu, backend.compiles_in_frame) = (gpu, is_in_frame);
    backend.gpu.is_ok()
}

/// A device that replaces a lost one may be of another adapter.
pub(crate) fn note_adapter(mut backend: ResMut<Backend>, adapter: Res<RenderAdapterInfo>) {
    backend.is_software = adapter.device_type == wgpu::DeviceType::Cpu;
}

pub(crate) fn receive_figures(
    backend: Res<Backend>,
    mut stats: ResMut<ClothStats>,
    profile: Option<ResMut<ClothProfile>>,
) {
    stats.dispatches_per_step = backend.link.dispatches_per_step.load(Relaxed);
    stats.submissions = backend.link.submissions.load(Relaxed);
    stats.gpu_bytes = backend.link.gpu_bytes.load(Relaxed);
    stats.uploaded_bytes = backend.link.uploaded_bytes.load(Relaxed);
    stats.bytes_moved_per_step = backend.link.bytes_moved_per_step.load(Relaxed);
    if let (Some(mut profile), Some(timed)) = (profile, lock(&backend.link.profile).take()) {
        profile.0 = timed;
    }
}

pub(crate) fn receive_sightings(
    (inbox, mut bodies): (Res<SightingInbox>, ResMut<Bodies>),
    mut cloths: Query<(&mut Life, Option<&mut ClothReadback>), Allow<Disabled>>,
    mut snapshots: MessageWriter<ClothSnapshotTaken>,
) {
    for Delivery { stamp, sightings, proxy_offsets } in inbox.take() {
        bodies.measure(stamp.step, &proxy_offsets);
        for (entity, id, sighting) in sightings {
            let Ok((mut life, readback)) = cloths.get_mut(entity) else { continue };
            let Some(instance) = life.instance_mut().filter(|it| it.id == id) else { continue };
            snapshots.write_batch(instance.finish_snapshot(entity, &sighting));
            if instance.measurement.stamp.step > stamp.step
                || instance.start.serial != sighting.serial
            {
                continue;
            }
            if !instance.take_in(Measurement { state: sighting.state, stamp }) {
                continue;
            }
            if instance.is_shown_by(&sighting) {
                readback.into_iter().for_each(|mut it| instance.fill_readback(&mut it, &sighting));
                instance.errands.sighting = Some(sighting);
            } else if let Some(mut readback) = readback {
                instance.renew_if_asleep(&mut readback, stamp.step);
            }
        }
    }
}

pub(crate) fn queue_drawing(
    mut cloths: Query<(Entity, &mut Life, Option<&ClothReadback>), Allow<Disabled>>,
    (mut frame, mut solver_frame): (ResMut<DrawFrame>, ResMut<crate::cloth::solver::Frame>),
    (clock, time): (Res<ClothClock>, Res<Time<Fixed>>),
    (backend, profile): (Res<Backend>, Option<Res<ClothProfile>>),
) {
    solver_frame.is_profiled = profile.is_some();
    *frame = DrawFrame {
        blend: clock.blend(&time),
        stamp: clock.now,
        body_slots: solver_frame.body_slots(),
        ..default()
    };
    let mut carry_room = backend.arenas.buffer_bytes / 4 * 3;
    for (entity, mut life, readback) in &mut cloths {
        let Some(instance) = life.instance_mut() else { continue };
        let placement = instance.placement();
        let first = placement.particles.start;
        let listed = solver_frame.cloths.get(instance.listed_at);
        let can_tear = listed.is_some_and(|it| it.params.can_tear != 0)
            && instance.pace.activity.takes_steps();
        let has_readback = readback.is_some_and(|it| !instance.sleeps_as_in(it));
        let is_awaited = instance.errands.draw_ticket();
        // All that is read back shares one buffer, and the other records may fill a quarter of it.
        let carry_bytes =
            size_of::<ParticleScratch>() as u64 * u64::from(instance.particle_count());
        let is_saved = instance.errands.awaits_snapshot() && carry_bytes <= carry_room;
        carry_room -= if is_saved { carry_bytes } else { 0 };
        let span =
            |is_wanted: bool| first..first + if is_wanted { instance.particle_count() } else { 0 };
        let revision = instance.packed.revision;
        frame.requests.push(SightingRequest {
            entity,
            id: instance.id,
            revision,
            serial: instance.start.serial,
            ticket: instance.errands.ticket,
            slot: placement.slot,
            particles: span(has_readback || can_tear || is_awaited),
            pulls: span(has_readback || can_tear),
            carries: span(is_saved),
        });
        let first_pose = frame.poses.len() as u32;
        instance.push_showing(&mut frame.poses, clock.blend(&time));
        let first_pose = (first_pose < frame.poses.len() as u32).then_some(first_pose);
        let is_due = instance.needs_drawing(clock.blend(&time));
        frame.drawings.extend(instance.drawn.as_ref().map(|drawn| FrameDrawing {
            revision,
            drawing: drawn.drawing.clone(),
            mesh: drawn.mesh.id(),
            placement,
            words: drawn.words.range.clone(),
            vertices: drawn.vertices.range.clone(),
            world_from_local: instance.world_from_local,
            particle_count: instance.particle_count(),
            first_guide: instance.packed.first_guide,
            first_pose,
            simulated_share: instance.simulated_share,
            morph_target: drawn.morph_target,
            is_due,
            is_idle: instance.pace.is_idle,
        }));
    }
}
