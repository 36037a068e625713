//! The solver's pipelines, and which buffers of `buffers/bindings.wgsl` each one uses.

use bevy::{asset::load_embedded_asset, prelude::*};

use super::{buffers::bindings::*, surface::GpuSurfaces};
use crate::{
    cloth::solver::interface::KernelGroup::{self, Base, Contacts, FeatureEdges, Gas, Pins, Wind},
    gpu_util::{Binding, Kernel, embed_shaders},
};

/// The entry points, in the order of [`SolverKernels`].
#[derive(Clone, Copy)]
pub(super) enum Stage {
    ReachCloths,
    BeginStep,
    PredictFirst,
    SolvePatches,
    SolveContacts,
    FinishAndPredict,
    MeasureBlocks,
    MeasureCloths,
    SampleWind,
    MeasureGas,
    Inflate,
    CollideFeatureEdges,
    TeleportCloths,
    SolveAttachments,
    MoveBodies,
    JoinIslands,
    AttachPins,
    GatherPulls,
    FollowBodies,
}

/// Each [`Stage`]'s kernel, and the group that it is compiled with.
#[derive(Resource)]
pub(crate) struct SolverKernels(pub(super) [(KernelGroup, Kernel); 19]);

impl SolverKernels {
    pub fn embed_shaders(app: &mut App) {
        embed_shaders!(
            app,
            "advance.wgsl",
            "attachments.wgsl",
            "begin.wgsl",
            "bending.wgsl",
            "bodies.wgsl",
            "buffers/bindings.wgsl",
            "colliders/broad_phase.wgsl",
            "colliders/buffer.wgsl",
            "colliders/bvh.wgsl",
            "colliders/convex.wgsl",
            "colliders/deforming.wgsl",
            "colliders/faces.wgsl",
            "colliders/feature_edge_contact.wgsl",
            "colliders/feature_edges.wgsl",
            "colliders/posed.wgsl",
            "contact_sums.wgsl",
            "contacts.wgsl",
            "discs.wgsl",
            "fabric.wgsl",
            "gas.wgsl",
            "guides.wgsl",
            "islands.wgsl",
            "maths.wgsl",
            "measure.wgsl",
            "outliers.wgsl",
            "pace.wgsl",
            "patches.wgsl",
            "pin_pulls.wgsl",
            "pins.wgsl",
            "proxy_offsets.wgsl",
            "reactions.wgsl",
            "records.wgsl",
            "stretch.wgsl",
            "teleports.wgsl",
            "tethers.wgsl",
            "touches.wgsl",
            "wind.wgsl",
            "wind_drag.wgsl"
        );
        GpuSurfaces::embed_shaders(app);
        #[cfg(feature = "baseline")]
        super::benchmark::baseline::Baseline::embed_shader(app);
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
        let teleports = load_embedded_asset!(assets, "teleports.wgsl");
        let wind = load_embedded_asset!(assets, "wind.wgsl");
        let gas = load_embedded_asset!(assets, "gas.wgsl");
        let feature_edges = load_embedded_asset!(assets, "colliders/feature_edges.wgsl");
        let attachments = load_embedded_asset!(assets, "attachments.wgsl");
        let bodies = load_embedded_asset!(assets, "bodies.wgsl");
        let islands = load_embedded_asset!(assets, "islands.wgsl");
        let pins = load_embedded_asset!(assets, "pins.wgsl");
        let per_pin = |more: &[Binding]| [&[SCRATCHES, ATTACHMENTS, TERMS], more].concat();

        let per_particle =
            |more: &[Binding]| [&[PARTICLES, RESTS, SCRATCHES, POINTS], more].concat();
        let kernel = |group: KernelGroup,
                      shader: &Handle<Shader>,
                      name: &'static str,
                      more: &[Binding]| {
            (group, Kernel::new(shader, name, &[&[INPUTS, CURRENT_ROUND, CLOTHS], more].concat()))
        };
        Self([
            kernel(
                Base,
                &islands,
                "reach_cloths",
                &[STATES, COLLIDER_BUFFER, PROXY_OFFSETS, CLOTH_STEPS, ISLAND_NODES],
            ),
            kernel(Base, &begin, "begin_step", &per_particle(&[STATES, WORDS, ANCHORS])),
            kernel(Base, &advance, "predict_first", &per_particle(&[STATES, CHAINS, UNLISTED])),
            kernel(
                Base,
                &patches,
                "solve_patches",
                &[CURRENT_PHASE, PARTICLES, WORDS, ELEMENTS, PATCHES, SLACK_STRAINS],
            ),
            kernel(
                Contacts,
                &contacts,
                "solve_contacts",
                &per_particle(&[CHAINS, FIRST_ADJACENT, ADJACENT_IDS]),
            ),
            kernel(
                Base,
                &advance,
                "finish_and_predict",
                &per_particle(&[STATES, CHAINS, COLLIDER_BUFFER]),
            ),
            kernel(
                Base,
                &measure,
                "measure_blocks",
                &per_particle(&[CHAINS, BLOCK_SUMMARIES, PULLS]),
            ),
            kernel(
                Base,
                &measure,
                "measure_cloths",
                &[PARTICLES, STATES, BLOCK_SUMMARIES, SLACK_STRAINS],
            ),
            kernel(
                Wind,
                &wind,
                "sample_wind",
                &[PARTICLES, RESTS, SCRATCHES, STATES, ZONES, EDDIES],
            ),
            kernel(Gas, &gas, "measure_gas", &[PARTICLES, RESTS, SCRATCHES, WORDS, BLOCK_GAS]),
            kernel(Gas, &gas, "inflate", &[PARTICLES, RESTS, SCRATCHES, BLOCK_GAS]),
            kernel(
                FeatureEdges,
                &feature_edges,
                "collide_feature_edges",
                &per_particle(&[WORDS, COLLIDER_BUFFER, CHAINS]),
            ),
            kernel(
                Base,
                &teleports,
                "teleport_cloths",
                &[PARTICLES, POINTS, RESTS, STATES, TELEPORTS],
            ),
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
                &[
                    STATES,
                    MOVED_COLLIDER_BUFFER,
                    CHAINS,
                    BODIES,
                    PARTS,
                    PROXY_OFFSETS,
                    ISLAND_NODES,
                ],
            ),
            (
                Base,
                Kernel::new(
                    &islands,
                    "join_islands",
                    &[
                        OPEN_INPUTS,
                        OPEN_CLOTHS,
                        STATES,
                        ATTACHMENTS,
                        TERMS,
                        BODIES,
                        CLOTH_STEPS,
                        ISLAND_NODES,
                    ],
                ),
            ),
            kernel(Pins, &pins, "attach_pins", &per_pin(&[POINTS, BODIES, PROXY_OFFSETS])),
            kernel(Pins, &pins, "gather_pulls", &per_pin(&[PARTICLES, CHAINS])),
            kernel(Pins, &pins, "follow_bodies", &per_pin(&[PARTICLES, BODIES, PROXY_OFFSETS])),
        ])
    }
}
