//! The patches of all cloths by phase, so that one dispatch serves a phase of them all.

use bevy::render::renderer::{RenderDevice, RenderQueue};
use bytemuck::Zeroable;
use drape_core::{
    abi::{MAX_SUBSTEPS, PackedPatch, PatchJob, Round},
    frame::{FrameCloth, Records},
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
    patches: Vec<(u64, PatchJob)>,
    room: u32,
}

impl PatchTable {
    pub fn new(device: &RenderDevice) -> Self {
        Self {
            patches: Pool::of::<PatchJob>(device, "cloth patches"),
            rounds: Pool::of_uniforms(device, "cloth rounds"),
            phases: Vec::new(),
        }
    }

    /// The number of patches in each phase.
    pub fn counts(&self) -> impl Iterator<Item = u32> {
        self.phases.iter().map(|it| it.patches.len() as u32)
    }

    /// The patches of the first phase.
    pub fn tile_count(&self) -> u32 {
        self.counts().next().unwrap_or(0)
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

    pub fn add(&mut self, FrameCloth { packed, placement, .. }: &FrameCloth) {
        let phases = jobs_of(&packed.records, placement.slot);
        self.phases.resize_with(self.phases.len().max(phases.len()), Phase::default);
        for (phase, jobs) in self.phases.iter_mut().zip(phases) {
            phase.patches.extend(jobs.into_iter().map(|it| (packed.revision, it)));
        }
    }

    /// Uploads the patches and each `Round`, and says whether that replaced a buffer.
    pub fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue) -> bool {
        let (mut patches, mut rounds) = (Vec::new(), Vec::new());
        // A fused step ends in a round after its last substep.
        for round in 0..self.phases.len().max(MAX_SUBSTEPS as usize + 1) {
            let (first, phase) = (patches.len(), self.phases.get_mut(round));
            let [first_patch, patch_count] =
                phase.as_ref().map_or([0; 2], |it| [first as u32, it.patches.len() as u32]);
            rounds.push(uniform_record(&Round { index: round as u32, first_patch, patch_count }));
            if let Some(phase) = phase {
                phase.room = next_capacity(phase.room, phase.patches.len() as u32, u32::MAX);
                patches.extend(phase.patches.iter().map(|it| it.1));
                patches.resize(first + phase.room as usize, PatchJob::zeroed());
            }
        }
        self.patches.refresh(device, queue, &patches) | self.rounds.refresh(device, queue, &rounds)
    }
}

/// A cloth's patches by phase. The first phase has every tile, even one without elements.
fn jobs_of(records: &Records, cloth: u32) -> Vec<Vec<PatchJob>> {
    let job = |&PackedPatch { first_member, member_count, color_count }: &PackedPatch| PatchJob {
        cloth,
        first_member,
        member_count,
        first_color: first_member + member_count,
        color_count,
    };
    let mut solved = records.phases.iter().take(1).flatten().peekable();
    let tiles = records.tiles.iter().map(|tile| {
        let own = solved.next_if(|it| records.words[it.first_member as usize] == tile.start);
        let (first_member, member_count) = (tile.start, tile.len() as u32);
        PatchJob { cloth, first_member, member_count, ..own.map_or(PatchJob::zeroed(), job) }
    });
    let later = records.phases.iter().skip(1).map(|patches| patches.iter().map(job).collect());
    std::iter::once(tiles.collect()).chain(later).collect()
}
