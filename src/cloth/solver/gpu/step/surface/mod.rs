//! The stages and buffers of `SelfCollision::Surface`. The buffers stay at their least size until a
//! cloth asks for that mode.

mod triangles;

use bevy::{
    asset::load_embedded_asset,
    prelude::*,
    render::{
        render_resource::{Buffer, PipelineCache},
        renderer::{RenderDevice, RenderQueue},
    },
};
use drape_core::{abi::BLOCK, frame::FrameCloth};
use triangles::Triangles;

use super::kernels::*;
use crate::gpu_util::{
    Access::Write, Binding, BoundKernel, CountedPass, Kernel, embed_shaders, pool::Pool,
};

const TRACKS: Binding = Binding(22, Write);
const TRIANGLES: Binding = Binding(23, Write);
const GUARD: Binding = Binding(24, Write);
const NOTES: Binding = Binding(25, Write);

/// The sizes of the records of `state.wgsl`.
pub(super) const TRACK_BYTES: u64 = 112;
pub(super) const TRIANGLE_BYTES: u64 = 64;
const NOTE_BYTES: u64 = 48;
const GUARD_HEADER_WORDS: u32 = 39;
/// Six that push, and the rest for zones to grow in.
const GUARD_ROUNDS: u32 = 16;

#[derive(Clone, Copy)]
enum Stage {
    PlanTracks,
    FindTangles,
    PlanPulls,
    MeetSurfaces,
    Arrive,
    FindThreats,
    AnswerThreats,
    CommitTracks,
}

pub(super) struct GpuSurfaces {
    pub kernels: [Kernel; 8],
    stages: Option<Vec<BoundKernel>>,
    tracks: Pool,
    triangles: Triangles,
    guard: Pool,
    notes: Pool,
}

impl GpuSurfaces {
    pub fn embed_shaders(app: &mut App) {
        embed_shaders!(
            app,
            "state.wgsl",
            "nearest.wgsl",
            "search.wgsl",
            "pairs.wgsl",
            "zones.wgsl",
            "tracks.wgsl",
            "tangles.wgsl",
            "contacts.wgsl",
            "threats.wgsl"
        );
    }

    pub fn new(device: &RenderDevice, assets: &AssetServer) -> Self {
        let tracks = load_embedded_asset!(assets, "tracks.wgsl");
        let tangles = load_embedded_asset!(assets, "tangles.wgsl");
        let contacts = load_embedded_asset!(assets, "contacts.wgsl");
        let threats = load_embedded_asset!(assets, "threats.wgsl");
        let zones = load_embedded_asset!(assets, "zones.wgsl");
        let kernel = |shader: &Handle<Shader>, name: &'static str, more: &[Binding]| {
            Kernel::new(shader, name, &[&[INPUTS, ROUND, CLOTHS, TRACKS, GUARD], more].concat())
        };
        Self {
            kernels: [
                kernel(&tracks, "plan_tracks", &[PARTICLES, RESTS, POINTS, WORDS, TRIANGLES]),
                kernel(&tangles, "find_tangles", &[RESTS, STATES, WORDS, TRIANGLES, NOTES]),
                kernel(&tangles, "plan_pulls", &[NOTES]),
                kernel(&contacts, "meet_surfaces", &[CARRIES, TRIANGLES, NOTES]),
                kernel(&tracks, "arrive", &[PARTICLES, RESTS, CARRIES]),
                kernel(&threats, "find_threats", &[TRIANGLES, NOTES]),
                kernel(&zones, "answer_threats", &[NOTES]),
                kernel(&tracks, "commit_tracks", &[PARTICLES, RESTS, CARRIES]),
            ],
            stages: None,
            tracks: Pool::of_bytes(device, "cloth tracks", TRACK_BYTES),
            triangles: Triangles::new(device),
            guard: Pool::of::<u32>(device, "cloth guard"),
            notes: Pool::of_bytes(device, "cloth notes", NOTE_BYTES),
        }
    }

    /// Follows any change of the cloths that have a surface.
    pub fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue, cloths: &[FrameCloth]) {
        let cloths = cloths.iter().filter(|it| it.params.has_surface());
        let Some(is_replaced) = self.triangles.follow(device, queue, cloths.clone()) else {
            return;
        };
        let particles = cloths.map(|it| it.placement.particles.end).max().unwrap_or(0);
        // Shaders take their counts from the lengths, which must not be padded to a least size.
        let (particles, count) =
            (particles.next_multiple_of(BLOCK), self.triangles.pool.capacity());
        if is_replaced
            | self.tracks.resize(device, None, particles)
            | self.notes.resize(device, None, 2 * particles)
        {
            self.guard = Pool::of::<u32>(device, "cloth guard");
            self.guard.resize(device, None, GUARD_HEADER_WORDS + 4 * count + particles);
            self.unbind();
        }
    }

    fn bindings(&self) -> [(Binding, &Buffer); 4] {
        [
            (TRACKS, &self.tracks),
            (TRIANGLES, &self.triangles.pool),
            (GUARD, &self.guard),
            (NOTES, &self.notes),
        ]
        .map(|(binding, pool)| (binding, &pool.buffer))
    }

    pub fn unbind(&mut self) {
        self.stages = None;
    }

    pub fn bind(
        &mut self,
        device: &RenderDevice,
        cache: &PipelineCache,
        shared: &[(Binding, &Buffer)],
    ) {
        if self.stages.is_none() && self.triangles.pool.capacity() > 0 {
            let buffers = [shared, &self.bindings()].concat();
            self.stages = self.kernels.iter().map(|it| it.bind(device, cache, &buffers)).collect();
        }
    }

    fn run(&self, pass: &mut CountedPass, stage: Stage, round: u32) {
        let threads = match stage {
            Stage::PlanPulls | Stage::AnswerThreats => 1,
            Stage::Arrive => self.tracks.capacity(),
            Stage::FindTangles | Stage::FindThreats => self.triangles.pool.capacity(),
            _ => self.tracks.capacity().max(self.triangles.pool.capacity()),
        };
        if let Some(stages) = &self.stages {
            pass.records[1] = round;
            pass.dispatch(&stages[stage as usize], threads.div_ceil(BLOCK));
        }
    }

    pub fn encode_contacts(&self, pass: &mut CountedPass, substep: u32) {
        self.run(pass, Stage::PlanTracks, substep);
        if substep == 0 {
            self.run(pass, Stage::FindTangles, substep);
            self.run(pass, Stage::PlanPulls, substep);
        }
        self.run(pass, Stage::MeetSurfaces, substep);
    }

    /// Rounds after one that finds no threat return at once.
    pub fn encode_guard(&self, pass: &mut CountedPass, substep: u32) {
        self.run(pass, Stage::Arrive, substep);
        for round in 0..GUARD_ROUNDS {
            self.run(pass, Stage::FindThreats, round);
            self.run(pass, Stage::AnswerThreats, round);
        }
        self.run(pass, Stage::FindThreats, GUARD_ROUNDS);
        self.run(pass, Stage::CommitTracks, substep);
    }

    pub fn uploaded(&self) -> u64 {
        self.triangles.pool.uploaded()
    }

    pub fn bytes(&self) -> u64 {
        self.bindings().iter().map(|(_, buffer)| buffer.size()).sum()
    }
}
