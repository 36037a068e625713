//! Writes a cloth's positions, normals and tangents, as `vertices.wgsl` does.

use bevy_math::{Affine3A, DAffine3, Mat3A, Vec3A, prelude::*};
use bevy_tasks::TaskPool;

use crate::abi::{
    BINDING_WORDS, CORNER_WORDS, EMBEDDING_WORDS, GUIDE_WORDS, Guide, LEAST_NORMAL_SQUARED, NONE,
    PARENT_WORDS, POSED_GUIDE_WORD, Pose, TINY,
};

/// Vertices in one task: a tenth of a millisecond.
const CHUNK: usize = 4096;

/// The parts of a mesh that follow the cloth. `tangents` may be empty.
pub struct VertexAttributes<'a> {
    pub positions: &'a mut [[f32; 3]],
    pub normals: &'a mut [[f32; 3]],
    pub tangents: &'a mut [[f32; 4]],
}

impl VertexAttributes<'_> {
    fn split_at(self, vertex: usize) -> [Self; 2] {
        fn split<T>(all: &mut [T], at: usize) -> (&mut [T], &mut [T]) {
            all.split_at_mut(at.min(all.len()))
        }
        let (positions, normals, tangents) = (
            split(self.positions, vertex),
            split(self.normals, vertex),
            split(self.tangents, vertex),
        );
        [
            Self { positions: positions.0, normals: normals.0, tangents: tangents.0 },
            Self { positions: positions.1, normals: normals.1, tangents: tangents.1 },
        ]
    }

    /// Calls `write` with each chunk and the index of its first vertex.
    fn in_chunks(
        &mut self,
        pool: Option<&TaskPool>,
        write: impl Fn(usize, VertexAttributes) + Sync,
    ) {
        let (count, write) = (self.positions.len(), &write);
        let mut tangents = self.tangents.chunks_mut(CHUNK);
        let chunks = self.positions.chunks_mut(CHUNK).zip(self.normals.chunks_mut(CHUNK));
        let jobs = chunks.enumerate().map(|(chunk, (positions, normals))| {
            let tangents = tangents.next().unwrap_or_default();
            move || write(chunk * CHUNK, VertexAttributes { positions, normals, tangents })
        });
        match pool.filter(|_| count > CHUNK) {
            Some(pool) => {
                _ = pool.scope(|scope| jobs.for_each(|mut job| scope.spawn(async move { job() })))
            }
            None => jobs.for_each(|mut job| job()),
        }
    }
}

/// Where the parts of a drawing lie. Its words start with one binding for each vertex, and the fans that those point to.
#[derive(Clone, Copy)]
pub struct DrawingLayout {
    /// The word at which the embeddings start, or [`NONE`]. An *embedding* binds a vertex of a separate drawn mesh to a
    /// triangle, by barycentric weights. The bindings are then the particles'.
    pub first_embedding: u32,
    /// The word at which a table starts that has the word of each vertex's *stencil*. It and its entries may be [`NONE`]. A
    /// stencil is a count and so many particles, each with a weight, whose sum moves the vertex.
    pub first_stencil: u32,
    /// The first vertex that smoothing added, or [`NONE`]. Those have no binding, and lie between three earlier ones.
    pub first_added: u32,
}

impl DrawingLayout {
    /// Each vertex is on its particle.
    pub const PLAIN: Self = Self { first_embedding: NONE, first_stencil: NONE, first_added: NONE };
}

/// Writes the vertices of one cloth, from its particles at the moment that a frame shows.
pub struct CpuVertexWriter<'a> {
    words: &'a [u32],
    layout: DrawingLayout,
    /// The particles' positions in the solver order, from the cloth's origin.
    particles: &'a [Vec3A],
    /// The maps from the mesh to there, for the vertices that follow anchors.
    anchors: Vec<Affine3A>,
    /// The cloth's origin from the entity's.
    origin: Vec3A,
    world_from_local: Mat3A,
    local_from_world: Mat3A,
    supports: [Vec3; 2],
}

impl<'a> CpuVertexWriter<'a> {
    pub fn new(
        words: &'a [u32],
        layout: DrawingLayout,
        particles: &'a [Vec3A],
        anchors: &[Pose],
        origin: IVec3,
        pose: DAffine3,
    ) -> Self {
        Self {
            words,
            layout,
            particles,
            anchors: anchors.iter().map(|it| it.seen_from(origin)).collect(),
            origin: (origin.as_dvec3() - pose.translation).as_vec3a(),
            world_from_local: pose.matrix3.as_mat3().into(),
            local_from_world: pose.matrix3.inverse().as_mat3().into(),
            supports: [Vec3::ZERO; 2],
        }
    }

    /// Sets the unit normals of a floor and a wall that the cloth may lie on, or zero for none. A curve overshoots where cloth
    /// turns onto a plane. So along these normals, no vertex that smoothing added is lower than those that it lies between.
    #[must_use]
    pub fn above(self, supports: [Vec3; 2]) -> Self {
        Self { supports, ..self }
    }

    pub fn write_vertices(&self, attributes: VertexAttributes, pool: Option<&TaskPool>) {
        let [mut bound, mut added] = attributes.split_at(self.layout.first_added as usize);
        bound.in_chunks(pool, |first, chunk| self.write_bound(first, chunk));
        added.in_chunks(pool, |first, chunk| self.write_added(first, chunk, &bound));
    }

    /// The words from a vertex's stencil on.
    fn stencil_of(&self, vertex: usize) -> Option<&[u32]> {
        let table = Some(self.layout.first_stencil).filter(|&it| it != NONE)?;
        self.words.get(self.words[table as usize + vertex] as usize..)
    }

    fn sum_of(&self, stencil: &[u32]) -> Vec3A {
        let terms = stencil[1..][..2 * stencil[0] as usize].as_chunks().0.iter();
        terms.map(|&[it, weight]| f32::from_bits(weight) * self.particles[it as usize]).sum()
    }

    /// Writes vertices that smoothing added, from the `bound` ones. `first` counts among the former.
    fn write_added(&self, first: usize, chunk: VertexAttributes, bound: &VertexAttributes) {
        let VertexAttributes { positions, normals, tangents } = chunk;
        let supports = self.supports.map(Vec3A::from).map(|it| {
            let measure = self.world_from_local.transpose() * it;
            (measure, self.local_from_world * it)
        });
        for (index, (position, normal)) in positions.iter_mut().zip(normals).enumerate() {
            let Some(words) = self.stencil_of(bound.positions.len() + first + index) else {
                continue;
            };
            let (parents, stencil) = words.split_at(PARENT_WORDS);
            let weights = vector_in(&parents[3..]);
            let [a, b, c] = [0, 1, 2].map(|k| parents[k] as usize);
            let of_parents =
                |all: &[[f32; 3]]| Mat3A::from_cols(all[a].into(), all[b].into(), all[c].into());
            let corners = of_parents(bound.positions);
            let mut here = corners * weights + self.local_from_world * self.sum_of(stencil);
            for (measure, way) in supports {
                let lowest = (corners.transpose() * measure).min_element();
                here += way * (lowest - here.dot(measure)).max(0.0);
            }
            let up = unit(of_parents(bound.normals) * weights);
            (*position, *normal) = (here.into(), up.into());
            if let Some(tangent) = tangents.get_mut(index) {
                let [a, b, c] = [a, b, c].map(|it| Vec3A::from_vec4(bound.tangents[it].into()));
                let thread = Mat3A::from_cols(a, b, c) * weights;
                unit(thread.reject_from_normalized(up)).write_to_slice(tangent);
            }
        }
    }

    fn write_bound(&self, first: usize, chunk: VertexAttributes) {
        let VertexAttributes { positions, normals, tangents } = chunk;
        for (vertex, position) in positions.iter_mut().enumerate() {
            let (mut here, directions) = match self.layout.first_embedding {
                NONE => self.on_particle(first + vertex),
                first_embedding => {
                    self.on_triangle(first_embedding as usize + EMBEDDING_WORDS * (first + vertex))
                }
            };
            if let Some(stencil) = self.stencil_of(first + vertex) {
                here += self.sum_of(stencil);
            }
            *position = (self.local_from_world * (here + self.origin)).into();
            // Where the faces are crushed flat, the last frame's normal is the best there is.
            let Some([normal, thread]) = directions else { continue };
            // The renderer takes normals to the world by the inverse transpose, which this undoes.
            normals[vertex] = unit(self.world_from_local.transpose() * normal).into();
            if let Some(tangent) = tangents.get_mut(vertex) {
                unit(self.local_from_world * thread.reject_from_normalized(normal))
                    .write_to_slice(tangent);
            }
        }
    }

    /// A vertex's position, and its normal and thread.
    fn on_particle(&self, vertex: usize) -> (Vec3A, Option<[Vec3A; 2]>) {
        let binding = &self.words.as_chunks().0[vertex];
        let frame = frame_at(self.words, self.particles, binding);
        let directions =
            frame.map(|(frame, thread)| [unit(frame * vector_in(&binding[6..])), thread]);
        (self.particles[binding[0] as usize], directions)
    }

    /// As [`on_particle`](Self::on_particle), for the embedding that starts at this word.
    fn on_triangle(&self, embedding: usize) -> (Vec3A, Option<[Vec3A; 2]>) {
        let words = self.words;
        if words[embedding] == NONE {
            let (guide, tangent) = words[embedding + POSED_GUIDE_WORD..].split_at(GUIDE_WORDS);
            let guide: &Guide = &bytemuck::cast_slice(guide)[0];
            let turned =
                |vector: Vec3A| guide.mix(|it| self.anchors[it].transform_vector3a(vector));
            let position = guide.mix(|it| self.anchors[it].transform_point3a(guide.rest.into()));
            return (
                position,
                Some([unit(turned(guide.normal.into())), turned(vector_in(tangent))]),
            );
        }
        let [mut position, mut normal, mut thread] = [Vec3A::ZERO; 3];
        for corner in words[embedding..][..EMBEDDING_WORDS].chunks(CORNER_WORDS) {
            let binding = &words[corner[0] as usize..].as_chunks().0[0];
            let weight = f32::from_bits(corner[1]);
            let frame = frame_at(words, self.particles, binding).map_or(Mat3A::IDENTITY, |it| it.0);
            position +=
                weight * (self.particles[binding[0] as usize] + frame * vector_in(&corner[2..]));
            normal += weight * (frame * vector_in(&corner[5..]));
            thread += weight * (frame * vector_in(&corner[8..]));
        }
        (position, Some([unit(normal), thread]))
    }
}

/// The frame of the faces around a binding's particle, and the thread that its first axis follows.
#[inline]
pub fn frame_at(
    words: &[u32],
    particles: &[Vec3A],
    binding: &[u32; BINDING_WORDS],
) -> Option<(Mat3A, Vec3A)> {
    let [particle, fan, first_end, second_end, first_share, second_share, ..] = *binding;
    let here = particles[particle as usize];
    let edge = |particle: u32| particles[particle as usize] - here;
    let (&count, faces) = words.get(fan as usize..).filter(|_| fan != NONE)?.split_first()?;
    let sum: Vec3A = (faces[..3 * count as usize].as_chunks().0.iter())
        .map(|&[a, b, weight]| f32::from_bits(weight) * unit(edge(a).cross(edge(b))))
        .sum();
    let up = (sum.length_squared() >= LEAST_NORMAL_SQUARED).then(|| unit(sum))?;
    let thread = f32::from_bits(first_share) * edge(first_end)
        + f32::from_bits(second_share) * edge(second_end);
    let along = unit(thread.reject_from_normalized(up));
    Some((Mat3A::from_cols(along, up.cross(along), up), thread))
}

fn vector_in(words: &[u32]) -> Vec3A {
    Vec3A::from([0, 1, 2].map(|it| f32::from_bits(words[it])))
}

fn unit(vector: Vec3A) -> Vec3A {
    vector / vector.length_squared().max(TINY).sqrt()
}
