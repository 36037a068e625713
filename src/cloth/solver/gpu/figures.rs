//! Counts what the render world holds and records, for `ClothStats`.

use std::sync::atomic::Ordering::Relaxed;

use bevy::prelude::*;
use drape_core::sync::lock;

use super::{
    draw::VertexWriter,
    link::{GpuLink, QueuedSteps},
    readback::CheckpointReader,
    step::GpuSolver,
};
use crate::gpu_util::pool::Pool;

pub(super) fn count_bytes(
    link: Res<GpuLink>,
    frame: Res<QueuedSteps>,
    solver: Res<GpuSolver>,
    writer: Res<VertexWriter>,
    checkpoints: Res<CheckpointReader>,
) {
    let pools = solver.pools().chain(writer.pools()).chain([checkpoints.pool()]);
    link.gpu_bytes.store(pools.map(|it| it.buffer.size()).sum(), Relaxed);
    if frame.ticks > 0 {
        let moved = frame.is_profiled.then(|| solver.bytes_moved(&frame));
        link.bytes_moved_per_step.store(moved.unwrap_or(0), Relaxed);
        if frame.steps.is_empty() {
            link.dispatches_per_step.store(0, Relaxed);
            *lock(&link.profile) = Some(default());
        }
    }
}

/// After all of a frame's commands.
pub(super) fn count_commands(
    link: Res<GpuLink>,
    solver: Res<GpuSolver>,
    writer: Res<VertexWriter>,
    checkpoints: Res<CheckpointReader>,
) {
    let pools = solver.pools().chain(writer.pools()).chain([checkpoints.pool()]);
    link.copies.store(pools.map(Pool::take_copies).sum(), Relaxed);
    link.dispatches.store(link.recorded_dispatches.swap(0, Relaxed), Relaxed);
}
