//! Writes every cloth's vertices in one dispatch, and copies them into the meshes.
//!
//! The renderer's vertex buffers can be larger than a shader may bind, and need not allow storage
//! access. They always accept copies.

use std::{ops::Range, sync::Arc};

use bevy::{
    asset::{embedded_asset, load_embedded_asset},
    math::DAffine3,
    platform::collections::HashSet,
    prelude::*,
    render::{
        mesh::{RenderMesh, allocator::MeshAllocator},
        render_asset::RenderAssets,
        render_resource::{CommandEncoder, PipelineCache},
        renderer::{RenderDevice, RenderQueue},
    },
};
use bytemuck::{Pod, Zeroable};

use super::SnapshotRequest;
use crate::{
    cloth::present::{Drawing, Stamp},
    cloth::solver::{
        Placement,
        gpu::Storage,
        records::{BLOCK, Pose},
    },
    compute::{Access, Binding, BoundKernel, CountedPass, Kernel, MAX_WORKGROUPS},
    pool::{Pool, uniform_record},
};

const FRAME: Binding = Binding(0, Access::Uniform);
const DRAWINGS: Binding = Binding(1, Access::Read);
const WORDS: Binding = Binding(2, Access::Read);
const PARTICLES: Binding = Binding(3, Access::Read);
const POINTS: Binding = Binding(4, Access::Read);
const STATES: Binding = Binding(5, Access::Read);
const VERTICES: Binding = Binding(6, Access::Write);

pub(crate) struct FrameDrawing {
    pub id: u64,
    pub drawing: Arc<Drawing>,
    pub mesh: AssetId<Mesh>,
    pub placement: Placement,
    /// Where the drawing's words and vertices lie in the shared buffers, in words.
    pub words: Range<u32>,
    pub vertices: Range<u32>,
    /// Always invertible.
    pub world_from_local: DAffine3,
}

/// Everything that one frame shows of the solver's results.
#[derive(Resource, Default)]
pub(crate) struct DrawFrame {
    pub drawings: Vec<FrameDrawing>,
    /// How far through the last step to draw, from 0 to 1.
    pub blend: f32,
    /// The moment after this frame's steps.
    pub stamp: Stamp,
    pub requests: Vec<SnapshotRequest>,
}

/// `Drawn` in `vertices.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Drawn {
    world_from_local: Pose,
    local_from_world: [[f32; 4]; 3],
    first_block: u32,
    vertex_count: u32,
    first_vertex_word: u32,
    stride: u32,
    tangent_offset: u32,
    first_word: u32,
    first_particle: u32,
    slot: u32,
}

#[derive(Resource, Deref)]
pub(crate) struct VertexKernel(Kernel);

impl VertexKernel {
    pub fn embed_shader(app: &mut App) {
        embedded_asset!(app, "vertices.wgsl");
    }
}

impl FromWorld for VertexKernel {
    fn from_world(world: &mut World) -> Self {
        let shader = load_embedded_asset!(world.resource::<AssetServer>(), "vertices.wgsl");
        let bindings = [FRAME, DRAWINGS, WORDS, PARTICLES, POINTS, STATES, VERTICES];
        Self(Kernel::queue(world.resource(), &shader, "write_vertices", &bindings))
    }
}

#[derive(Resource)]
pub(crate) struct VertexWriter {
    frame: Pool,
    drawings: Pool,
    words: Pool,
    vertices: Pool,
    residents: HashSet<u64>,
    block_count: u32,
    /// With the generation of the solver's storage that it refers to.
    bound: Option<(u64, BoundKernel)>,
}

impl FromWorld for VertexWriter {
    fn from_world(world: &mut World) -> Self {
        let device = world.resource::<RenderDevice>();
        Self {
            frame: Pool::of_uniforms(device, "cloth frame"),
            drawings: Pool::of::<Drawn>(device, "cloth drawings"),
            words: Pool::of::<u32>(device, "cloth vertex bindings"),
            vertices: Pool::of::<u32>(device, "cloth vertices"),
            residents: HashSet::default(),
            block_count: 0,
            bound: None,
        }
    }
}

impl VertexWriter {
    pub fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue, frame: &DrawFrame) {
        let mut is_replaced = false;
        let is_unchanged = frame.drawings.len() == self.residents.len()
            && frame.drawings.iter().all(|it| self.residents.contains(&it.id));
        if !is_unchanged {
            let mut encoder = device.create_command_encoder(&default());
            let end =
                |of: fn(&FrameDrawing) -> u32| frame.drawings.iter().map(of).max().unwrap_or(0);
            is_replaced = self.words.fit(device, Some(&mut encoder), end(|it| it.words.end))
                | self.vertices.fit(device, Some(&mut encoder), end(|it| it.vertices.end));
            queue.submit([encoder.finish()]);
            for new in frame.drawings.iter().filter(|it| !self.residents.contains(&it.id)) {
                self.words.write(queue, new.words.start, &new.drawing.words);
                self.vertices.write(queue, new.vertices.start, &new.drawing.vertices);
            }
            self.residents = frame.drawings.iter().map(|it| it.id).collect();
        }

        self.block_count = 0;
        let mut drawings = Vec::with_capacity(frame.drawings.len());
        for it in &frame.drawings {
            drawings.push(Drawn {
                world_from_local: it.world_from_local.into(),
                local_from_world: Pose::from(it.world_from_local.inverse()).linear,
                first_block: self.block_count,
                vertex_count: it.drawing.vertex_count,
                first_vertex_word: it.vertices.start,
                stride: it.drawing.stride,
                tangent_offset: it.drawing.tangent_offset,
                first_word: it.words.start,
                first_particle: it.placement.particles.start,
                slot: it.placement.slot,
            });
            self.block_count += it.drawing.vertex_count.div_ceil(BLOCK);
        }
        let header =
            uniform_record(&[frame.blend.to_bits(), drawings.len() as u32, self.block_count]);
        if is_replaced
            | self.drawings.refill(device, queue, &drawings)
            | self.frame.refill(device, queue, &[header])
        {
            self.bound = None;
        }
    }

    /// Binds the buffers, unless they are bound already or the pipeline is still compiling.
    pub fn bind(
        &mut self,
        device: &RenderDevice,
        cache: &PipelineCache,
        kernel: &VertexKernel,
        storage: &Storage,
    ) {
        if self.bound.as_ref().is_some_and(|(generation, _)| *generation == storage.generation) {
            return;
        }
        let buffers = [
            (FRAME, &self.frame.buffer),
            (DRAWINGS, &self.drawings.buffer),
            (WORDS, &self.words.buffer),
            (PARTICLES, &storage.particles.buffer),
            (POINTS, &storage.points.buffer),
            (STATES, &storage.states.buffer),
            (VERTICES, &self.vertices.buffer),
        ];
        self.bound = kernel.bind(device, cache, &buffers).map(|bound| (storage.generation, bound));
    }

    pub fn encode(&self, pass: &mut CountedPass) {
        if let Some((_, kernel)) = &self.bound {
            pass.dispatch(kernel, self.block_count.min(MAX_WORKGROUPS));
        }
    }

    pub fn copy_into_meshes(
        &self,
        encoder: &mut CommandEncoder,
        frame: &DrawFrame,
        meshes: &RenderAssets<RenderMesh>,
        allocator: &MeshAllocator,
    ) {
        for FrameDrawing { drawing, mesh, vertices, .. } in &frame.drawings {
            // The allocator may move a mesh in any frame, and a user may have edited ours.
            let (Some(slice), Some(mesh)) = (allocator.mesh_vertex_slice(mesh), meshes.get(*mesh))
            else {
                continue;
            };
            let stride = 4 * u64::from(drawing.stride);
            if mesh.vertex_count == drawing.vertex_count
                && mesh.layout.0.layout().array_stride == stride
            {
                let (from, to) =
                    (self.vertices.bytes(vertices.start), u64::from(slice.range.start) * stride);
                let bytes = u64::from(drawing.vertex_count) * stride;
                encoder.copy_buffer_to_buffer(&self.vertices.buffer, from, slice.buffer, to, bytes);
            }
        }
    }

    pub fn bytes(&self) -> u64 {
        [&self.frame, &self.drawings, &self.words, &self.vertices]
            .iter()
            .map(|it| it.buffer.size())
            .sum()
    }
}
