//! Writes every cloth's vertices in two dispatches, or three beside colliders that move, and lists their copies into the meshes.

use bevy::{
    asset::load_embedded_asset,
    mesh::morph::MorphAttributes,
    platform::collections::HashMap,
    prelude::*,
    render::{
        mesh::{RenderMesh, allocator::MeshAllocator},
        render_asset::{ExtractedAssets, RenderAssets},
        render_resource::{BufferId, PipelineCache},
        renderer::{RenderDevice, RenderQueue},
    },
};
use drape_core::abi::{BLOCK, DrawInputs, Drawn, NONE, Pose, SweptCollider};

use super::copier::{COPIED, COPIES, MeshCopier, SLAB};
use crate::{
    cloth::solver::gpu::{
        link::{DrawFrame, FrameDrawing},
        step::{COLLIDER_BUFFER, Storage},
    },
    gpu_util::{
        Access, Binding, BoundKernel, CountedPass, Kernel, MAX_WORKGROUPS, embed_shaders,
        max_storage_bytes,
        pool::{Pool, uniform_record},
    },
};

const FRAME: Binding = Binding(0, Access::Uniform);
const DRAWINGS: Binding = Binding(1, Access::Read);
const WORDS: Binding = Binding(2, Access::Read);
const PARTICLES: Binding = Binding(3, Access::Read);
const STARTS: Binding = Binding(4, Access::Read);
pub(super) const STATES: Binding = Binding(5, Access::Read);
const VERTICES: Binding = Binding(6, Access::Write);
pub(super) const SHOWN: Binding = Binding(7, Access::Write);
const SOLVER_WORDS: Binding = Binding(8, Access::Read);
const POSES: Binding = Binding(9, Access::Read);
const MORPHS: Binding = Binding(10, Access::Write);
const RESTS: Binding = Binding(11, Access::Read);
const SHOWN_COLLIDERS: Binding = Binding(13, Access::Read);
pub(super) const PLACED_MESHES: Binding = Binding(14, Access::Read);
pub(super) const INSTANCE_ROWS: Binding = Binding(15, Access::Write);

/// The kernels that place the particles between two steps, clear them of colliders, write the vertices, copy them, and place the
/// meshes that are attached to them.
#[derive(Resource)]
pub(crate) struct VertexKernels {
    pub show: Kernel,
    pub clear: Kernel,
    pub write: Kernel,
    pub copy: Kernel,
    pub place: Kernel,
}

impl VertexKernels {
    pub fn embed_shaders(app: &mut App) {
        embed_shaders!(
            app,
            "clearing.wgsl",
            "copying.wgsl",
            "drawn.wgsl",
            "placing.wgsl",
            "showing.wgsl",
            "vertices.wgsl"
        );
    }
}

impl FromWorld for VertexKernels {
    fn from_world(world: &mut World) -> Self {
        let showing = load_embedded_asset!(world.resource::<AssetServer>(), "showing.wgsl");
        let clearing = load_embedded_asset!(world.resource::<AssetServer>(), "clearing.wgsl");
        let vertices = load_embedded_asset!(world.resource::<AssetServer>(), "vertices.wgsl");
        let placing = load_embedded_asset!(world.resource::<AssetServer>(), "placing.wgsl");
        let copying = load_embedded_asset!(world.resource::<AssetServer>(), "copying.wgsl");
        let kernel = |shader: &Handle<Shader>, name: &'static str, more: &[Binding]| {
            Kernel::new(shader, name, &[&[FRAME, DRAWINGS, STATES, SHOWN], more].concat())
        };
        Self {
            show: kernel(
                &showing,
                "show_particles",
                &[PARTICLES, STARTS, RESTS, SOLVER_WORDS, POSES],
            ),
            clear: kernel(
                &clearing,
                "clear_particles",
                &[PARTICLES, STARTS, SHOWN_COLLIDERS, COLLIDER_BUFFER],
            ),
            write: kernel(&vertices, "write_vertices", &[WORDS, VERTICES, MORPHS, POSES]),
            copy: Kernel::new(&copying, "copy_words", &[COPIES, COPIED, SLAB]),
            place: Kernel::new(
                &placing,
                "place_meshes",
                &[STATES, SHOWN, PLACED_MESHES, INSTANCE_ROWS],
            ),
        }
    }
}

/// The buffers in which the GPU works out every cloth's vertices.
#[derive(Resource)]
pub(crate) struct VertexWriter {
    frame: Pool,
    drawings: Pool,
    words: Pool,
    vertices: Pool,
    pub(super) shown: Pool,
    poses: Pool,
    colliders: Pool,
    morphs: Pool,
    pub copier: MeshCopier,
    /// For each drawing, where its two morph targets lie, if it has them and they fit.
    first_morphs: Vec<Option<u32>>,
    /// The drawings in the buffers, by revision. Each has where it was last copied to, unless it was written since.
    residents: HashMap<u64, Option<(BufferId, u32)>>,
    /// The `Drawing::morphing` of those whose words a morph has replaced, by revision.
    morphings: HashMap<u64, u64>,
    block_count: u32,
    /// Whether some drawing of this frame has colliders.
    has_colliders: bool,
    /// The kernels that are compiled, bound, with the generation of the solver's storage that they refer to.
    bound: Option<(u64, [Option<BoundKernel>; 3])>,
}

impl FromWorld for VertexWriter {
    fn from_world(world: &mut World) -> Self {
        let device = world.resource::<RenderDevice>();
        Self {
            frame: Pool::of_uniforms(device, "cloth frame"),
            drawings: Pool::of::<Drawn>(device, "cloth drawings"),
            words: Pool::of::<u32>(device, "cloth vertex bindings"),
            vertices: Pool::of::<u32>(device, "cloth vertices"),
            shown: Pool::of::<Vec4>(device, "cloth shown particles"),
            poses: Pool::of::<Pose>(device, "cloth showing poses"),
            colliders: Pool::of::<SweptCollider>(device, "cloth shown colliders"),
            morphs: Pool::of::<MorphAttributes>(device, "cloth morph targets"),
            copier: default(),
            first_morphs: Vec::new(),
            residents: default(),
            morphings: default(),
            block_count: 0,
            has_colliders: false,
            bound: None,
        }
    }
}

impl VertexWriter {
    pub fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue, frame: &DrawFrame) {
        let (mut is_replaced, mut former) = (false, None);
        let is_unchanged = frame.drawings.len() == self.residents.len()
            && frame.drawings.iter().all(|it| self.residents.contains_key(&it.revision));
        if !is_unchanged {
            let mut encoder = device.create_command_encoder(&default());
            let end =
                |of: fn(&FrameDrawing) -> u32| frame.drawings.iter().map(of).max().unwrap_or(0);
            is_replaced = self.words.fit(device, Some(&mut encoder), end(|it| it.words.end))
                | self.shown.fit(device, None, end(|it| it.placement.particles.end))
                | self.vertices.fit(device, Some(&mut encoder), end(|it| it.vertices.end));
            queue.submit([encoder.finish()]);
            for new in frame.drawings.iter().filter(|it| !self.residents.contains_key(&it.revision))
            {
                self.words.write(queue, new.words.start, &new.drawing.words);
                self.vertices.write(queue, new.vertices.start, &new.drawing.vertices);
            }
            let copied_to = |revision: u64| self.residents.get(&revision).copied().flatten();
            let residents =
                frame.drawings.iter().map(|it| (it.revision, copied_to(it.revision))).collect();
            former = Some(std::mem::replace(&mut self.residents, residents));
            if frame.drawings.is_empty() {
                self.copier = default();
            }
            self.morphings.retain(|revision, _| self.residents.contains_key(revision));
        }

        self.block_count = 0;
        let mut drawings = Vec::with_capacity(frame.drawings.len());
        let (mut morph_count, room) = (0, max_storage_bytes(&device.limits()));
        self.first_morphs.clear();
        for it in &frame.drawings {
            let morphing = it.drawing.morphing;
            if morphing != 0 && self.morphings.insert(it.revision, morphing) != Some(morphing) {
                self.words.write(queue, it.words.start, &it.drawing.words);
            }
            let (count, first) = (it.drawing.vertex_count, morph_count);
            let target = it.morph_target.filter(|_| self.morphs.bytes(first + 2 * count) <= room);
            morph_count += target.map_or(0, |_| 2 * count);
            self.first_morphs.push(target.map(|_| first));
            let is_new = former.as_ref().is_some_and(|all| !all.contains_key(&it.revision));
            let is_copied = self.residents.get(&it.revision).is_some_and(Option::is_some);
            if !it.is_due && is_copied {
                continue;
            }
            self.residents.insert(it.revision, None);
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
                particle_count: it.particle_count,
                first_guide: it.first_guide.saturating_add(it.placement.words.start),
                first_pose: it.first_pose.unwrap_or(NONE),
                simulated_share: it.simulated_share,
                first_embedding: it.drawing.layout.first_embedding,
                shown_target: target.map_or(NONE, |it| first + it * count),
                idle_target: target.map_or(NONE, |it| first + (1 - it) * count),
                is_new: is_new.into(),
                is_idle: it.is_idle.into(),
                first_collider: it.colliders.start,
                collider_count: it.colliders.len() as u32,
                thickness: it.thickness,
                first_anchor: it.first_anchor,
                padding: default(),
                floor_normal: it.supports[0],
                first_stencil: it.drawing.layout.first_stencil,
                wall_normal: it.supports[1],
                first_added: it.drawing.layout.first_added,
            });
            self.block_count += count.max(it.particle_count).div_ceil(BLOCK);
        }
        // With nothing to draw the blend is held, so that an idle frame uploads nothing.
        let blend = if drawings.is_empty() { 0.0 } else { frame.blend };
        let header = uniform_record(&DrawInputs {
            blend,
            drawing_count: drawings.len() as u32,
            block_count: self.block_count,
        });
        self.has_colliders = !frame.colliders.is_empty();
        if is_replaced
            | self.colliders.refill(device, queue, &frame.colliders)
            | self.morphs.fit(device, None, morph_count)
            | self.poses.refill(device, queue, &frame.poses)
            | self.drawings.refresh(device, queue, &drawings)
            | self.frame.refresh(device, queue, &[header])
        {
            self.bound = None;
        }
    }

    /// Binds the buffers, unless they are bound already or the pipeline is still compiling.
    pub fn bind(
        &mut self,
        device: &RenderDevice,
        cache: &PipelineCache,
        kernels: &VertexKernels,
        storage: &Storage,
    ) {
        if let Some((generation, [Some(_), clear, Some(_)])) = &self.bound
            && *generation == storage.generation
            && (clear.is_some() || !self.has_colliders)
        {
            return;
        }
        let buffers = [
            (FRAME, &self.frame.buffer),
            (DRAWINGS, &self.drawings.buffer),
            (WORDS, &self.words.buffer),
            (PARTICLES, &storage.particles.buffer),
            (STARTS, &storage.starts.buffer),
            (RESTS, &storage.rests.buffer),
            (STATES, &storage.states.buffer),
            (VERTICES, &self.vertices.buffer),
            (SHOWN, &self.shown.buffer),
            (SOLVER_WORDS, &storage.words.buffer),
            (POSES, &self.poses.buffer),
            (MORPHS, &self.morphs.buffer),
            (SHOWN_COLLIDERS, &self.colliders.buffer),
            (COLLIDER_BUFFER, &storage.colliders.pool.buffer),
        ];
        let bound = [&kernels.show, &kernels.clear, &kernels.write]
            .map(|it| it.bind(device, cache, &buffers));
        self.bound = Some((storage.generation, bound));
    }

    pub fn encode(&self, pass: &mut CountedPass) {
        let Some((_, [Some(show), clear, Some(write)])) = &self.bound else { return };
        let kernels = [Some(show), clear.as_ref().filter(|_| self.has_colliders), Some(write)];
        for kernel in kernels.into_iter().flatten().filter(|_| self.block_count > 0) {
            pass.dispatch(kernel, self.block_count.min(MAX_WORKGROUPS));
        }
    }

    /// Lists the copies of all that was written, or that the renderer has moved or replaced.
    pub fn plan_copies(
        &mut self,
        device: &RenderDevice,
        frame: &DrawFrame,
        meshes: &RenderAssets<RenderMesh>,
        fresh: &ExtractedAssets<RenderMesh>,
        allocator: &MeshAllocator,
    ) {
        for (FrameDrawing { revision, drawing, mesh, vertices, .. }, first_morph) in
            frame.drawings.iter().zip(&self.first_morphs)
        {
            let copied_to = self.residents.entry(*revision).or_default();
            let (is_written, is_fresh) = (copied_to.is_none(), fresh.added.contains(mesh));
            let (count, targets) = (drawing.vertex_count, allocator.mesh_morph_target_slice(mesh));
            if let (Some(first), Some(targets)) =
                (first_morph, targets.filter(|it| it.range.len() as u32 == 2 * count))
            {
                let [from, to, bytes] =
                    [*first, targets.range.start, 2 * count].map(|it| self.morphs.bytes(it));
                let written = to..to + bytes * u64::from(is_written);
                self.copier.add(device, &self.morphs.buffer, from, targets.buffer, written);
            }
            // The allocator may move a mesh in any frame, and a user may have edited ours.
            let (Some(slice), Some(mesh)) = (allocator.mesh_vertex_slice(mesh), meshes.get(*mesh))
            else {
                *copied_to = None;
                continue;
            };
            let (stride, place) =
                (4 * u64::from(drawing.stride), (slice.buffer.id(), slice.range.start));
            let is_due = (copied_to.replace(place) != Some(place) || is_fresh)
                && mesh.vertex_count == count
                && mesh.layout.0.layout().array_stride == stride;
            let (from, to) =
                (self.vertices.bytes(vertices.start), u64::from(slice.range.start) * stride);
            let written = to..to + u64::from(count) * stride * u64::from(is_due);
            self.copier.add(device, &self.vertices.buffer, from, slice.buffer, written);
        }
    }

    pub fn pools(&self) -> impl Iterator<Item = &Pool> {
        [
            &self.frame,
            &self.drawings,
            &self.words,
            &self.vertices,
            &self.shown,
            &self.poses,
            &self.colliders,
            &self.morphs,
        ]
        .into_iter()
        .chain(self.copier.pools())
    }
}
