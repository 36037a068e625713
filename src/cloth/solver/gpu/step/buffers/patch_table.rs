//! The patches of all cloths by phase, so that one dispatch serves a phase of them all.

use bevy::render::renderer::{RenderDevice, RenderQueue};
use bytemuck::Zeroable;
use drape_core::{
    abi::{MAX_SUBSTEPS, PackedPatch, Round},
    frame::PackedCloth,
};

use crate::gpu_util::pool::{Pool, next_capacity, uniform_record};

pub(crate) struct PatchTable {
    pub patches: Pool,
    pub rounds: Pool,
    phases: Vec<Phase>,
}

/// Patches that share no particle. Their order does not show in the result, so the last ones fill any gap. With
/// room to grow too, a cloth that comes or goes moves no more patches than it has.
#[derive(Default)]
struct Phase {
    /// Each patch with the revision of its cloth.
    patches: Vec<(u64, PackedPatch)>,
    room: u32,
}

impl PatchTable {
    pub fn new(device: &RenderDevice) -> Self {
        Self {
            patches: Pool::of::<PackedPatch>(device, "cloth patches"),
            rounds: Pool::of_uniforms(device, "cloth rounds"),
            phases: Vec::new(),
        }
    }

    /// The number of patches in each phase.
    pub fn counts(&self) -> impl Iterator<Item = u32> {
        self.phases.iter().map(|it| it.patches.len() as u32)
    }

    pub fn retain(&mut self, is_staying: impl Fn(u64) -> bool) {
        for Phase { patches, .. } in &mut self.phases {
            for index in (0..patches.len()).rev() {
                if !is_staying(patches[index].0) {
                    patches.swap_remove(index);
                }
            }
        }
        while self.phases.pop_if(|it| it.patches.is_empty()).is_some() {}
    }

    pub fn add(&mut self, PackedCloth { revision, records, .. }: &PackedCloth) {
        self.phases.resize_with(self.phases.len().max(records.phases.len()), Phase::default);
        for (phase, patches) in self.phases.iter_mut().zip(&records.phases) {
            phase.patches.extend(patches.iter().map(|&it| (*revision, it)));
        }
    }

    /// Uploads the patches and each `Round`, and says whether that replaced a buffer.
    pub fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue) -> bool {
        let (mut patches, mut rounds) = (Vec::new(), Vec::new());
        for round in 0..self.phases.len().max(MAX_SUBSTEPS as usize) {
            let (first, phase) = (patches.len(), self.phases.get_mut(round));
            let first_patch = phase.as_ref().map_or(0, |_| first as u32);
            rounds.push(uniform_record(&Round { index: round as u32, first_patch }));
            if let Some(phase) = phase {
                phase.room = next_capacity(phase.room, phase.patches.len() as u32, u32::MAX);
                patches.extend(phase.patches.iter().map(|it| it.1));
                patches.resize(first + phase.room as usize, PackedPatch::zeroed());
            }
        }
        self.patches.refresh(device, queue, &patches) | self.rounds.refresh(device, queue, &rounds)
    }
}
