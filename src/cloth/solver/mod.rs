//! The backend interface, and the two backends behind it. Nothing above this folder asks which one runs.

mod choice;
mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
mod interface;

pub(crate) use cpu::attributes_of;
pub(crate) use interface::{
    Arena, Arenas, Backend, BackendSystems, Checkpoint, ClothVersion, Deliveries, DrawRequest,
    Drift, KernelGroup, Lease, MeshPlacement, PreparedCloth, Preparer, ProxyReadback,
    ReadbackRequest, ShownParticles, StateReadback, StepContext, StepStamp,
};

use bevy::prelude::*;
use choice::choose_backend;

use crate::cloth::components::{ClothBackend, ClothBudget, ClothThreads};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<ClothBackend>()
        .init_resource::<ClothBudget>()
        .init_resource::<ClothThreads>()
        .init_resource::<Backend>()
        .add_systems(PreUpdate, choose_backend.in_set(BackendSystems::Choose));
}
