//! The solver's pipelines, and which buffers of `buffers/bindings.wgsl` each one uses.

use bevy::{asset::load_embedded_asset, prelude::*};

use super::{buffers::bindings::*, surface::GpuSurfaces};
use crate::{
    cloth::solver::interface::KernelGroup::{
        self, Base, Contacts, FeatureEdges, Gas, Pins, Unfused, Wind,
    },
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
    FindCrowds,
    HashTiles,
}

/// Each [`Stage`]'s kernel, and the group that it is compiled with.
#[derive(Resource)]
pub(crate) struct SolverKernels(pub(super) [(KernelGroup, Kernel); 21]);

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
            "buffers/scratch.wgsl",
            "colliders/broad_phase.wgsl",
            "colliders/buffer.wgsl",
            "colliders/bvh.wgsl",
            "colliders/convex.wgsl",
            "colliders/deforming.wgsl",
            "colliders/faces.wgsl",
            "colliders/feature_edge_contact.wgsl",
            "colliders/feature_edges.wgsl",
            "colliders/posed.wgsl",
            "colliders/response.wgsl",
            "contacts/contacts.wgsl",
            "contacts/crowds.wgsl",
            "contacts/discs.wgsl",
            "contacts/hash_tables.wgsl",
            "contacts/lists.wgsl",
            "contacts/narrow_phase.wgsl",
            "contacts/outliers.wgsl",
            "contacts/sums.wgsl",
            "contacts/tile_search.wgsl",
            "contacts/tiles.wgsl",
            "elements.wgsl",
            "fabric.wgsl",
            "finish.wgsl",
            "first_substep.wgsl",
            "gas.wgsl",
            "guides.wgsl",
            "islands.wgsl",
            "maths.wgsl",
            "measure.wgsl",
            "pace.wgsl",
            "patches.wgsl",
            "pin_pulls.wgsl",
            "pins.wgsl",
            "predict.wgsl",
            "proxy_offsets.wgsl",
            "reactions.wgsl",
            "records.wgsl",
            "shared_box.wgsl",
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
        let contacts = load_embedded_asset!(assets, "contacts/contacts.wgsl");
        let crowds = load_embedded_asset!(assets, "contacts/crowds.wgsl");
        let first_substep = load_embedded_asset!(assets, "first_substep.wgsl");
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

        let per_particle = |more: &[Binding]| [&[PARTICLES, SCRATCHES], more].concat();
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
            kernel(
                Base,
                &begin,
                "begin_step",
                &per_particle(&[RESTS, STARTS, STATES, WORDS, ANCHORS]),
            ),
            kernel(
                Base,
                &first_substep,
                "predict_first",
                &per_particle(&[STARTS, STATES, CONSTRAINTS, PATCHES, CHAINS]),
            ),
            kernel(
                Base,
                &patches,
                "solve_patches",
                &per_particle(&[
                    WORDS,
                    CONSTRAINTS,
                    PATCHES,
                    COLLIDER_BUFFER,
                    CHAINS,
                    CURRENT_PHASE,
                ]),
            ),
            kernel(
                Contacts,
                &contacts,
                "solve_contacts",
                &per_particle(&[RESTS, PATCHES, CHAINS, NEIGHBOR_LISTS, CURRENT_PHASE]),
            ),
            kernel(
                Unfused,
                &advance,
                "finish_and_predict",
                &per_particle(&[RESTS, CONSTRAINTS, COLLIDER_BUFFER, CHAINS]),
            ),
            kernel(
                Base,
                &measure,
                "measure_blocks",
                &per_particle(&[RESTS, STARTS, CHAINS, BLOCK_SUMMARIES, PULLS]),
            ),
            kernel(Base, &measure, "measure_cloths", &per_particle(&[STATES, BLOCK_SUMMARIES])),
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
                &per_particle(&[RESTS, WORDS, COLLIDER_BUFFER, CHAINS]),
            ),
            kernel(
                Base,
                &teleports,
                "teleport_cloths",
                &[PARTICLES, STARTS, RESTS, STATES, TELEPORTS],
            ),
            kernel(
                Base,
                &attachments,
                "solve_attachments",
                &[PARTICLES, SCRATCHES, ATTACHMENTS, TERMS, BODIES, PROXY_OFFSETS],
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
            kernel(Pins, &pins, "attach_pins", &per_pin(&[BODIES, PROXY_OFFSETS])),
            kernel(Pins, &pins, "gather_pulls", &per_pin(&[PARTICLES, CHAINS])),
            kernel(Pins, &pins, "follow_bodies", &per_pin(&[PARTICLES, BODIES, PROXY_OFFSETS])),
            kernel(Contacts, &crowds, "find_crowds", &[SCRATCHES, PATCHES, CHAINS]),
            kernel(Contacts, &crowds, "hash_tiles", &per_particle(&[PATCHES, CHAINS])),
        ])
    }
}
