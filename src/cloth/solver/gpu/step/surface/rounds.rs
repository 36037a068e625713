//! Chooses how many rounds of CCD get dispatches of their own. `ccd.wgsl` explains why not all do.

use std::{
    mem::offset_of,
    sync::{Arc, Mutex},
};

use bevy::render::{
    render_resource::{Buffer, CommandEncoder},
    renderer::RenderDevice,
};
use drape_core::{
    abi::{CCD_ROUNDS, CcdState},
    sync::lock,
};

use crate::gpu_util::{pool::Pool, staging::Staging};

/// The last round that always has a dispatch.
const LAST_USUAL_ROUND: u32 = 2;
/// With more triangles than this, every round has one. A single workgroup could then take long enough to stall a frame, before
/// the news of it had come back; and idle dispatches cost little beside the rest of the substep.
const MOST_TRIANGLES_FOR_ONE_WORKGROUP: u32 = 1 << 13;
/// The readbacks for which a busy round keeps its dispatch.
const BUSY_READBACKS: u32 = 60;

#[derive(Default)]
pub(super) struct RoundPlanner {
    staging: Staging,
    /// For each round, the readbacks that are left until it no longer counts as busy.
    busy: Arc<Mutex<[u32; CCD_ROUNDS as usize + 1]>>,
}

impl RoundPlanner {
    /// The last round to give a dispatch.
    pub fn last_dispatched(&self, triangles: u32) -> u32 {
        if triangles > MOST_TRIANGLES_FOR_ONE_WORKGROUP {
            return CCD_ROUNDS;
        }
        let last_busy = lock(&self.busy).iter().rposition(|&left| left > 0);
        // Impacts spread, so the rounds after a busy one may be busy next.
        (2 * last_busy.unwrap_or(0) as u32).clamp(LAST_USUAL_ROUND, CCD_ROUNDS)
    }

    /// Takes `CcdState::last_busy_round` out of `ccd`, to plan by in a few frames.
    pub fn read_back(&self, device: &RenderDevice, encoder: &mut CommandEncoder, ccd: &Pool) {
        let (at, bytes) = (offset_of!(CcdState, last_busy_round) as u64, size_of::<u32>() as u64);
        let fill = |encoder: &mut CommandEncoder, to: &Buffer| {
            ccd.copy_bytes_out(encoder, at..at + bytes, to, 0);
            ccd.clear_bytes(encoder, at..at + bytes);
        };
        let busy = self.busy.clone();
        self.staging.read(device, encoder, bytes, fill, move |word| {
            let mut busy = lock(&busy);
            busy.iter_mut().for_each(|left| *left = left.saturating_sub(1));
            if let Some(left) = busy.get_mut(bytemuck::pod_read_unaligned::<u32>(word) as usize) {
                *left = BUSY_READBACKS;
            }
        });
    }
}
