//! The GPU backend. `adapter.rs` is its half in the main world, and `node.rs` its half in the render world.

mod adapter;
mod device;
mod draw;
mod figures;
mod link;
mod node;
mod readback;
pub(crate) mod step;

pub(super) use adapter::GpuAdapter;
pub(super) use link::GpuLink;

use bevy::prelude::*;
use device::{KnownRefusal, abandon_gpu, capacity_of, note_device, note_refusal, receive_figures};
use node::add_node;

use crate::{
    cloth::solver::interface::{Backend, BackendSystems, NoGpu},
    gpu_util::{compiles_in_frame, compute_limits},
};

/// Adds the backend, unless the app has no device that can run it.
pub(crate) fn connect_renderer(app: &mut App) {
    let gpu = compute_limits(app, "ClothPlugin").map(|it| capacity_of(&it)).map_err(NoGpu::Missing);
    let is_usable = gpu.is_ok();
    app.world_mut().resource_mut::<Backend>().gpu = gpu;
    if !is_usable {
        return;
    }
    let link = GpuLink::new(compiles_in_frame(app));
    app.insert_resource(link.clone()).init_resource::<KnownRefusal>().add_systems(
        PreUpdate,
        (
            (note_device, note_refusal, receive_figures).chain().in_set(BackendSystems::Device),
            abandon_gpu.in_set(BackendSystems::Abandon),
        ),
    );
    crate::spatial_hash::gpu::add_pipelines(app);
    add_node(app, link);
}
