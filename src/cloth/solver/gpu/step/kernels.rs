//! The solver's pipelines, and which buffers of `bindings.wgsl` each one uses.

use bevy::{asset::load_embedded_asset, prelude::*};

use super::surface::GpuSurfaces;
use crate::{
    cloth::solver::interface::KernelGroup::{self, Base, Contacts, FeatureEdges, Gas, Wind},
    gpu_util::{
        Access::{Read, Record, Write},
        Binding, Kernel, embed_shaders,
    },
};

pub(super) const INPUTS: Binding = Binding(0, Record);
pub(super) const ROUND: Binding = Binding(1, Record);
pub(super) const PARTICLES: Binding = Binding(2, Write);
pub(super) const RESTS: Binding = Binding(3, Read);
pub(super) const CARRIES: Binding = Binding(4, Write);
pub(super) const POINTS: Binding = Binding(5, Write);
pub(super) const CLOTHS: Binding = Binding(6, Read);
pub(super) const STATES: Binding = Binding(7, Write);
pub(super) const WORDS: Binding = Binding(8, Read);
pub(super) const ELEMENTS: Binding = Binding(9, Read);
pub(super) const PATCHES: Binding = Binding(10, Read);
pub(super) const ANCHORS: Binding = Binding(11, Read);
pub(super) const SCENERY: Binding = Binding(12, Read);
pub(super) const CHAINS: Binding = Binding(13, Write);
pub(super) const FIRST_ADJACENT: Binding = Binding(14, Read);
pub(super) const ADJACENT_IDS: Binding = Binding(15, Read);
pub(super) const UNLISTED: Binding = Binding(16, Read);
pub(super) const BLOCK_SUMMARIES: Binding = Binding(17, Write);
pub(super) const ZONES: Binding = Binding(18, Read);
pub(super) const EDDIES: Binding = Binding(19, Read);
pub(super) const BLOCK_GAS: Binding = Binding(20, Write);
pub(super) const JUMPS: Binding = Binding(21, Read);
pub(super) const ATTACHMENTS: Binding = Binding(26, Read);
pub(super) const TERMS: Binding = Binding(27, Read);
pub(super) const BODIES: Binding = Binding(28, Read);
pub(super) const PARTS: Binding = Binding(29, Read);
pub(super) const PROXY_OFFSETS: Binding = Binding(30, Write);
pub(super) const MOVED_SCENERY: Binding = Binding(31, Write);
pub(super) const PULLS: Binding = Binding(32, Write);

/// The entry points, in the order of [`SolverKernels`].
#[derive(Clone, Copy)]
pub(super) enum Stage {
    CompareCloths,
    BeginStep,
    PredictFirst,
    SolvePatches,
    SolveContacts,
    FinishAndPredict,
    FinishLast,
    MeasureBlocks,
    MeasureCloths,
    SampleWind,
    MeasureGas,
    Inflate,
    MeetFeatureEdges,
    JumpCloths,
    SolveAttachments,
    MoveBodies,
}

#[derive(Resource)]
pub(crate) struct SolverKernels(pub(super) [(KernelGroup, Kernel); 16]);

impl SolverKernels {
    pub fn embed_shaders(app: &mut App) {
        embed_shaders!(
            app,
            "types.wgsl",
            "bindings.wgsl",
            "maths.wgsl",
            "fabric.wgsl",
            "strays.wgsl",
            "contact_sums.wgsl",
            "scenery.wgsl",
            "near.wgsl",
            "obstacle.wgsl",
            "convex.wgsl",
            "faces.wgsl",
            "feature_edge_contact.wgsl",
            "guides.wgsl",
            "reactions.wgsl",
            "proxy_offsets.wgsl",
            "attachments.wgsl",
            "bodies.wgsl",
            "jumps.wgsl",
            "wind.wgsl",
            "gas.wgsl",
            "feature_edges.wgsl",
            "begin.wgsl",
            "advance.wgsl",
            "patches.wgsl",
            "contacts.wgsl",
            "measure.wgsl"
        );
        GpuSurfaces::embed_shaders(app);
        #[cfg(feature = "baseline")]
        super::baseline::Baseline::embed_shader(app);
    }

    pub(super) fn of(&self, group: KernelGroup) -> impl Iterator<Item = &Kernel> {
        self.0.iter().filter(move |it| it.0 == group).map(|it| &it.1)
    }
}

impl FromWorld for SolverKernels {
    fn from_world(world: &mut World) -> Self {
        let assets = world.resource::<AssetServer>();
        let begin = load_embedded_asset!(assets, "begin.wgsl");
        let advance = load_embedded_asset!(assets, "advance.wgsl");
        let patches = load_embedded_asset!(assets, "patches.wgsl");
        let contacts = load_embedded_asset!(assets, "contacts.wgsl");
        let measure = load_embedded_asset!(assets, "measure.wgsl");
        let jumps = load_embedded_asset!(assets, "jumps.wgsl");
        let wind = load_embedded_asset!(assets, "wind.wgsl");
        let gas = load_embedded_asset!(assets, "gas.wgsl");
        let feature_edges = load_embedded_asset!(assets, "feature_edges.wgsl");
        let attachments = load_embedded_asset!(assets, "attachments.wgsl");
        let bodies = load_embedded_asset!(assets, "bodies.wgsl");

        let per_particle = |more: &[Binding]| [&[PARTICLES, RESTS, CARRIES, POINTS], more].concat();
        let kernel =
            |group: KernelGroup, shader: &Handle<Shader>, name: &'static str, more: &[Binding]| {
                (group, Kernel::new(shader, name, &[&[INPUTS, ROUND, CLOTHS], more].concat()))
            };
        Self([
            kernel(Contacts, &begin, "compare_cloths", &[STATES]),
            kernel(Base, &begin, "begin_step", &per_particle(&[STATES, WORDS, ANCHORS])),
            kernel(Base, &advance, "predict_first", &per_particle(&[STATES, CHAINS, UNLISTED])),
            kernel(Base, &patches, "solve_patches", &[PARTICLES, WORDS, ELEMENTS, PATCHES]),
            kernel(
                Contacts,
                &contacts,
                "solve_contacts",
                &per_particle(&[CHAINS, FIRST_ADJACENT, ADJACENT_IDS]),
            ),
            kernel(Base, &advance, "finish_and_predict", &per_particle(&[STATES, CHAINS, SCENERY])),
            kernel(Base, &advance, "finish_last", &per_particle(&[CHAINS, SCENERY])),
            kernel(Base, &measure, "measure_blocks", &per_particle(&[BLOCK_SUMMARIES, PULLS])),
            kernel(Base, &measure, "measure_cloths", &[PARTICLES, STATES, BLOCK_SUMMARIES]),
            kernel(Wind, &wind, "sample_wind", &[PARTICLES, RESTS, CARRIES, STATES, ZONES, EDDIES]),
            kernel(Gas, &gas, "measure_gas", &[PARTICLES, RESTS, CARRIES, WORDS, BLOCK_GAS]),
            kernel(Gas, &gas, "inflate", &[PARTICLES, RESTS, CARRIES, BLOCK_GAS]),
            kernel(
                FeatureEdges,
                &feature_edges,
                "meet_feature_edges",
                &per_particle(&[WORDS, SCENERY, CHAINS]),
            ),
            kernel(Base, &jumps, "jump_cloths", &[PARTICLES, POINTS, RESTS, STATES, JUMPS]),
            kernel(
                Base,
                &attachments,
                "solve_attachments",
                &[PARTICLES, POINTS, ATTACHMENTS, TERMS, BODIES, PROXY_OFFSETS],
            ),
            kernel(
                Base,
                &bodies,
                "move_bodies",
                &[MOVED_SCENERY, CHAINS, BODIES, PARTS, PROXY_OFFSETS],
            ),
        ])
    }
}
