//! The stages and buffers of `SelfCollision::Surface`. The buffers stay at their least size until a
//! cloth asks for that mode.

mod rounds;
mod triangles;

use bevy::{
    asset::load_embedded_asset,
    prelude::*,
    render::{
        render_resource::{Buffer, CommandEncoder, PipelineCache},
        renderer::{RenderDevice, RenderQueue},
    },
};
use drape_core::{
    abi::{BLOCK, CCD_ROUNDS, CcdState, SurfaceHit, Trajectory},
    frame::FrameCloth,
};
use rounds::RoundPlanner;
use triangles::Triangles;

use super::buffers::bindings::*;
use crate::gpu_util::{
    Access::Write, Binding, BoundKernel, CountedPass, Kernel, embed_shaders, pool::Pool,
};

const TRAJECTORIES: Binding = Binding(22, Write);
const TRIANGLES: Binding = Binding(23, Write);
const CCD: Binding = Binding(24, Write);
const HITS: Binding = Binding(25, Write);

const CCD_STATE_WORDS: u32 = (size_of::<CcdState>() / size_of::<u32>()) as u32;

/// The entry points, in the order of [`GpuSurfaces::kernels`].
#[derive(Clone, Copy)]
enum Stage {
    PlanTrajectories,
    FindIntersections,
    PlanUntangling,
    SolveContacts,
    BeginCcd,
    FindImpacts,
    ResolveImpacts,
    CommitTrajectories,
}

pub(super) struct GpuSurfaces {
    pub kernels: [Kernel; 8],
    stages: Option<Vec<BoundKernel>>,
    trajectories: Pool,
    triangles: Triangles,
    ccd: Pool,
    hits: Pool,
    rounds: RoundPlanner,
}

impl GpuSurfaces {
    pub fn embed_shaders(app: &mut App) {
        embed_shaders!(
            app,
            "state.wgsl",
            "closest_points.wgsl",
            "broad_phase.wgsl",
            "pairs.wgsl",
            "impacts.wgsl",
            "impact_zones.wgsl",
            "trajectories.wgsl",
            "intersections.wgsl",
            "contacts.wgsl",
            "ccd.wgsl"
        );
    }

    pub fn new(device: &RenderDevice, assets: &AssetServer) -> Self {
        let trajectories = load_embedded_asset!(assets, "trajectories.wgsl");
        let intersections = load_embedded_asset!(assets, "intersections.wgsl");
        let contacts = load_embedded_asset!(assets, "contacts.wgsl");
        let ccd = load_embedded_asset!(assets, "ccd.wgsl");
        let kernel = |shader: &Handle<Shader>, name: &'static str, more: &[Binding]| {
            Kernel::new(
                shader,
                name,
                &[&[INPUTS, CURRENT_ROUND, CLOTHS, TRAJECTORIES, CCD], more].concat(),
            )
        };
        Self {
            kernels: [
                kernel(
                    &trajectories,
                    "plan_trajectories",
                    &[PARTICLES, RESTS, SCRATCHES, WORDS, TRIANGLES],
                ),
                kernel(
                    &intersections,
                    "find_intersections",
                    &[RESTS, STATES, WORDS, TRIANGLES, HITS],
                ),
                kernel(&intersections, "plan_untangling", &[HITS]),
                kernel(&contacts, "solve_surface_contacts", &[RESTS, SCRATCHES, TRIANGLES, HITS]),
                kernel(&trajectories, "begin_ccd", &[PARTICLES, RESTS, SCRATCHES]),
                kernel(&ccd, "find_impacts", &[TRIANGLES, HITS]),
                kernel(&ccd, "resolve_impacts", &[CURRENT_PHASE, RESTS, TRIANGLES, HITS]),
                kernel(&trajectories, "commit_trajectories", &[PARTICLES, RESTS, SCRATCHES]),
            ],
            stages: None,
            trajectories: Pool::of::<Trajectory>(device, "cloth trajectories"),
            triangles: Triangles::new(device),
            ccd: Pool::of::<u32>(device, "cloth ccd"),
            hits: Pool::of::<SurfaceHit>(device, "cloth surface hits"),
            rounds: default(),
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
            | self.trajectories.resize(device, None, particles)
            | self.hits.resize(device, None, 2 * particles)
        {
            self.ccd = Pool::of::<u32>(device, "cloth ccd");
            self.ccd.resize(device, None, CCD_STATE_WORDS + 5 * count + particles);
            self.unbind();
        }
    }

    pub fn pools(&self) -> [&Pool; 4] {
        [&self.trajectories, &self.triangles.pool, &self.ccd, &self.hits]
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
            let own = [TRAJECTORIES, TRIANGLES, CCD, HITS]
                .into_iter()
                .zip(self.pools().map(|it| &it.buffer));
            let buffers: Vec<_> = shared.iter().copied().chain(own).collect();
            self.stages = self.kernels.iter().map(|it| it.bind(device, cache, &buffers)).collect();
        }
    }

    fn run(&self, pass: &mut CountedPass, stage: Stage, round: u32) {
        let threads = match stage {
            Stage::PlanUntangling | Stage::ResolveImpacts => 1,
            Stage::BeginCcd => self.trajectories.capacity(),
            Stage::FindIntersections | Stage::FindImpacts => self.triangles.pool.capacity(),
            _ => self.trajectories.capacity().max(self.triangles.pool.capacity()),
        };
        if let Some(stages) = &self.stages {
            pass.records[1] = round;
            pass.dispatch(&stages[stage as usize], threads.div_ceil(BLOCK));
        }
    }

    /// Records the broad phase and the contacts between triangles, and in a step's first substep the untangling.
    pub fn encode_contacts(&self, pass: &mut CountedPass, substep: u32) {
        self.run(pass, Stage::PlanTrajectories, substep);
        if substep == 0 {
            self.run(pass, Stage::FindIntersections, substep);
            self.run(pass, Stage::PlanUntangling, substep);
        }
        self.run(pass, Stage::SolveContacts, substep);
    }

    /// Records continuous collision detection (CCD). Rounds after one that finds no impact return at once.
    pub fn encode_ccd(&self, pass: &mut CountedPass, substep: u32) {
        self.run(pass, Stage::BeginCcd, substep);
        let last = self.rounds.last_dispatched(self.triangles.pool.capacity());
        for round in 0..=last {
            self.run(pass, Stage::FindImpacts, round);
            if round < CCD_ROUNDS {
                pass.records[2] = if round == last { CCD_ROUNDS } else { round };
                self.run(pass, Stage::ResolveImpacts, round);
            }
        }
        self.run(pass, Stage::CommitTrajectories, substep);
    }

    /// After a frame's steps.
    pub fn read_back(&self, device: &RenderDevice, encoder: &mut CommandEncoder) {
        if self.stages.is_some() {
            self.rounds.read_back(device, encoder, &self.ccd);
        }
    }
}
