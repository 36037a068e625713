//! Queues each frame's steps, readbacks and drawings for the render world.

use std::sync::atomic::Ordering::Relaxed;

use bevy::prelude::*;
use drape_core::{
    frame::{PackedCloth, SolverFrame, Start},
    sync::lock,
};

use super::link::{DrawFrame, FrameDrawing, GpuLink};
use super::step::NeededStages;
use crate::cloth::{
    components::ClothBackend,
    rest::Drawing,
    solver::interface::{
        Checkpoint, Checkpoints, Deliveries, DrawRequest, KernelGroup, PreparedCloth, Preparer,
        ReadbackRequest, Solver, StateReadback, StepContext,
    },
};

/// The colliders that all drawings together are cleared of. They fill a third of one of WebGPU's bindings.
const MOST_SHOWN_COLLIDERS: usize = 1 << 18;

/// In bytes. Copying them takes a few milliseconds.
const UPLOAD_ROOM: usize = 8 << 20;

pub(crate) struct GpuAdapter(pub GpuLink);

impl GpuAdapter {
    /// Takes uneven wind and feature edges out of a frame's steps while their kernels compile.
    fn drop_uncompiled_stages(&self, frame: &mut SolverFrame) {
        for step in &mut frame.steps {
            if step.has_uneven_wind() && !self.request_kernels(KernelGroup::Wind) {
                (step.zone_count, step.eddy_count) = (0, 0);
            }
            if step.has_feature_edges != 0 && !self.request_kernels(KernelGroup::FeatureEdges) {
                step.has_feature_edges = 0;
            }
        }
    }
}

impl Solver for GpuAdapter {
    fn kind(&self) -> ClothBackend {
        ClothBackend::Gpu
    }

    /// With no cloth, no kernel has to be waited for.
    fn is_ready(&self) -> bool {
        let wants_base = self.0.wanted.load(Relaxed) & KernelGroup::Base.bit() != 0;
        self.0.takes_steps() && (!wants_base || self.0.has_kernels(KernelGroup::Base))
    }

    fn request_kernels(&self, group: KernelGroup) -> bool {
        self.0.wanted.fetch_or(group.bit(), Relaxed);
        self.0.has_kernels(group)
    }

    fn preparer(&self) -> Preparer {
        Preparer { cloth: |_, _| Box::new(()), drawing: Drawing::interleave }
    }

    // The render world uploads whatever a frame lists that it has not seen, which also serves a device that replaces a
    // lost one.
    fn upload(&mut self, _: u64, _: PreparedCloth, _: &Start) {}

    fn repack(&mut self, _: u64, _: &mut PackedCloth, _: &[[u32; 3]], _: Option<PreparedCloth>) {}

    fn step(&mut self, frame: &mut SolverFrame, context: StepContext) {
        self.drop_uncompiled_stages(frame);
        if frame.steps.iter().any(|it| !NeededStages::of(frame, it).can_fuse()) {
            self.request_kernels(KernelGroup::Unfused);
        }
        (frame.is_queued, frame.is_profiled) =
            (true, context.profile.is_some() || context.is_budgeted);
        frame.device = self.0.known_devices.load(Relaxed);
        let StepContext { blend, stamp, .. } = context;
        let mut outbox = lock(&self.0.outbox);
        outbox.draw = DrawFrame {
            blend,
            stamp,
            body_slots: frame.body_slots(),
            touch_count: frame.touch_count,
            ..default()
        };
        std::mem::swap(frame, &mut outbox.steps);
    }

    fn take_cost(&mut self) -> Option<f32> {
        lock(&self.0.cost).take()
    }

    fn upload_room(&self) -> usize {
        UPLOAD_ROOM
    }

    fn request_readback(&mut self, request: ReadbackRequest, _: &mut Option<StateReadback>) {
        lock(&self.0.outbox).draw.requests.push(request);
    }

    fn receive(&mut self, deliveries: &mut Deliveries) {
        deliveries.append(&mut lock(&self.0.deliveries));
    }

    /// Even a hidden cloth is listed, or its drawing would leave the device.
    fn draw(&mut self, request: DrawRequest, _: Mut<Assets<Mesh>>) -> bool {
        if let Some(probed) = request.probed {
            probed.positions.clear();
            probed.are_on_device = request.is_due;
        }
        let can_clear = request.is_first
            && !request.colliders.is_empty()
            && self.request_kernels(KernelGroup::Clearing);
        let frame = &mut lock(&self.0.outbox).draw;
        let first_collider = frame.colliders.len();
        if can_clear && first_collider + request.colliders.len() <= MOST_SHOWN_COLLIDERS {
            frame.colliders.extend(request.colliders);
        }
        let first_pose = (!request.poses.is_empty()).then_some(frame.poses.len() as u32);
        frame.poses.extend(request.poses);
        let first_anchor = frame.poses.len() as u32;
        frame.poses.extend(request.anchors);
        frame.drawings.push(FrameDrawing {
            revision: request.drawing.revision,
            drawing: request.drawing.clone(),
            mesh: request.mesh,
            placement: request.placement,
            words: request.words,
            vertices: request.vertices,
            world_from_local: request.world_from_local,
            particle_count: if request.is_first {
                request.packed.solver_index_of.len() as u32
            } else {
                0
            },
            first_guide: request.packed.first_guide,
            first_pose,
            first_anchor,
            colliders: first_collider as u32..frame.colliders.len() as u32,
            supports: request.supports,
            thickness: request.thickness,
            simulated_share: request.simulated_share,
            morph_target: request.morph_target,
            is_due: request.is_due,
            is_idle: request.is_idle,
        });
        true
    }

    #[cfg(feature = "pbr")]
    fn place_mesh(&mut self, placement: crate::cloth::solver::interface::MeshPlacement) {
        if self.request_kernels(KernelGroup::Placing) {
            lock(&self.0.outbox).draw.placements.push(placement);
        }
    }

    fn checkpoints(&mut self) -> Option<&mut dyn Checkpoints> {
        Some(self)
    }
}

impl Checkpoints for GpuAdapter {
    fn request(&mut self, ticket: u64) {
        lock(&self.0.outbox).draw.checkpoint = Some(ticket);
    }

    fn take_arrived(&mut self) -> Option<Checkpoint> {
        lock(&self.0.checkpoint).take()
    }
}
