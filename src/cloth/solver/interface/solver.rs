//! The trait that both backends implement.

use std::{any::Any, ops::Range, sync::Arc};

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use drape_core::{
    abi::{PlacedMesh, Pose, SweptCollider},
    frame::{PackedCloth, Placement, SolverFrame, StageTimes, Start},
};

use super::{
    checkpoint::Checkpoints,
    kernel_groups::KernelGroup,
    readback::{Deliveries, ReadbackRequest, StateReadback, StepStamp},
};
use crate::cloth::{
    components::{ClothBackend, ClothStats, ClothThreads},
    rest::Drawing,
};

/// A backend as the main world sees it. In each frame it gets one [`step`](Self::step), then the requests for
/// readbacks, and then the cloths to draw.
pub(crate) trait Solver: Send + Sync {
    /// `Gpu` or `Cpu`.
    fn kind(&self) -> ClothBackend;

    /// Whether steps can be taken.
    fn is_ready(&self) -> bool {
        true
    }

    /// Whether this frame's steps may use a group of kernels. The GPU compiles a group only once it has been asked for.
    fn request_kernels(&self, _group: KernelGroup) -> bool {
        true
    }

    fn preparer(&self) -> Preparer;

    /// Takes in a new cloth, which stays for as long as each frame lists `id`.
    fn upload(&mut self, id: u64, cloth: PreparedCloth, start: &Start);

    /// Has a running cloth go on as `packed`, after a tear or with new pins. Its particles keep their state.
    /// `prepared` is what the [`Preparer`] has made of `packed`, if that was done beforehand.
    fn repack(
        &mut self,
        id: u64,
        packed: &mut PackedCloth,
        facets: &[[u32; 3]],
        prepared: Option<PreparedCloth>,
    );

    /// Takes the frame's steps, or queues them. A cloth whose `Start` is new first goes there, which is how state is
    /// restored. Afterwards `frame` is only good to be cleared.
    fn step(&mut self, frame: &mut SolverFrame, context: StepContext);

    /// The time in s that a unit of `SolverFrame::work` has taken, if that has been measured since the last call.
    fn take_cost(&mut self) -> Option<f32>;

    /// The most bytes of large meshes to hand over in one frame.
    fn upload_room(&self) -> usize {
        usize::MAX
    }

    /// Asks for a cloth's state after this frame's steps. A backend that answers at once may take the memory of
    /// `latest`, the answer that this one supersedes.
    fn request_readback(&mut self, request: ReadbackRequest, latest: &mut Option<StateReadback>);

    /// Adds the answers that have arrived since the last call.
    fn receive(&mut self, deliveries: &mut Deliveries);

    /// Answers at once, unless the backend would have to wait.
    fn read_now(&mut self, _request: &ReadbackRequest, _now: StepStamp) -> Option<StateReadback> {
        None
    }

    /// Keeps a mesh on its cloth. Gives false if it passed the cloth by, whose vertices are then still due.
    fn draw(&mut self, request: DrawRequest, meshes: Mut<Assets<Mesh>>) -> bool;

    /// Has this frame draw a mesh on the particles that it shows, if the backend alone knows where those are.
    fn place_mesh(&mut self, _placement: MeshPlacement) {}

    /// `None` for a backend that cannot lose its state.
    fn checkpoints(&mut self) -> Option<&mut dyn Checkpoints> {
        None
    }
}

/// The part of an upload that any thread can do, as a large cloth is baked in the background.
#[derive(Clone, Copy)]
pub(crate) struct Preparer {
    /// Takes the cloth with its facets, and may empty its records.
    pub cloth: fn(&mut PackedCloth, &[[u32; 3]]) -> PreparedCloth,
    pub drawing: fn(&mut Drawing, &Mesh),
}

/// A cloth in one backend's own arrangement.
pub(crate) type PreparedCloth = Box<dyn Any + Send + Sync>;

/// What [`Solver::step`] needs beside the frame.
pub(crate) struct StepContext<'a> {
    /// The moment after the frame's steps.
    pub stamp: StepStamp,
    /// How far through the last step to draw, from 0 to 1.
    pub blend: f32,
    pub threads: ClothThreads,
    /// Where to put the stages' times, if they are wanted.
    pub profile: Option<&'a mut StageTimes>,
    /// The cost is wanted, even where measuring it has a cost of its own.
    pub is_budgeted: bool,
    pub stats: &'a mut ClothStats,
}

/// One mesh to draw. Those of one cloth come in a row, and are due or not together.
pub(crate) struct DrawRequest<'a> {
    pub id: u64,
    /// The mesh is its cloth's first in this frame.
    pub is_first: bool,
    pub packed: &'a PackedCloth,
    pub placement: Placement,
    pub drawing: &'a Arc<Drawing>,
    /// Where the drawing's words and vertices lie in the shared buffers, in words.
    pub words: Range<u32>,
    pub vertices: Range<u32>,
    pub mesh: AssetId<Mesh>,
    /// The entity's transform, which is always invertible.
    pub world_from_local: DAffine3,
    /// The corrections that draw the cloth where its anchors are by now. Empty if it is drawn as it was stepped.
    pub poses: &'a [Pose],
    /// The maps from the mesh to the world, for the vertices that follow anchors and not the cloth.
    pub anchors: &'a [Pose],
    /// The colliders to draw the cloth clear of, each swept to where it is drawn and with its friction against this cloth.
    pub colliders: &'a [SweptCollider],
    /// The normals of a floor and a wall that the cloth's curves must not dip into, or zero.
    pub supports: [Vec3; 2],
    /// In m: the fabric's thickness.
    pub thickness: f32,
    /// `ClothGuide::blend`.
    pub simulated_share: f32,
    /// The morph target that this frame shows, once the mesh has them for motion vectors.
    pub morph_target: Option<u32>,
    /// For motion vectors: where the last frame drew each vertex, unless the backend keeps that itself.
    pub last_positions: &'a mut Vec<[f32; 3]>,
    /// The particles whose drawn places are wanted.
    pub probed: Option<&'a mut ShownParticles>,
    /// The vertices have changed since they were last drawn.
    pub is_due: bool,
    /// The cloth takes none of the ticks' own steps, and so is drawn as its last step left it.
    pub is_idle: bool,
    /// The cloth is hidden, or has blown up, so its vertices may be left as they are.
    pub may_skip: bool,
}

/// On a cloth that entities are attached to: where some of its particles are drawn.
#[derive(Component, Default)]
pub(crate) struct ShownParticles {
    /// The particles, by their indices in the solver order.
    pub places: Vec<u32>,
    /// Their positions in the cloth's space. Empty unless the backend has drawn them, and can tell at once.
    pub positions: Vec<DVec3>,
    /// This frame draws them on a device, which takes a [`MeshPlacement`].
    pub are_on_device: bool,
}

/// A mesh's entity, and its record but for the instance, which the renderer knows.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "pbr"), allow(dead_code, reason = "only that feature places meshes"))]
pub(crate) struct MeshPlacement {
    pub entity: Entity,
    pub record: PlacedMesh,
}
