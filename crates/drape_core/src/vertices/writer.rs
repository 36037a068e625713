//! Writes a cloth's positions, normals and tangents, as `vertices.wgsl` does.

use bevy_math::{Affine3A, DAffine3, Mat3A, Vec3A, prelude::*};
use bevy_tasks::TaskPool;

use crate::abi::{
    BINDING_WORDS, CORNER_WORDS, EMBEDDING_WORDS, GUIDE_WORDS, Guide, LEAST_NORMAL_SQUARED, NONE,
    POSED_GUIDE_WORD, Pose, TINY,
};

/// Vertices in one task: a tenth of a millisecond.
const CHUNK: usize = 4096;

/// The parts of a mesh that follow the cloth. `tangents` may be empty.
pub struct VertexAttributes<'a> {
    pub positions: &'a mut [[f32; 3]],
    pub normals: &'a mut [[f32; 3]],
    pub tangents: &'a mut [[f32; 4]],
}

/// Writes the vertices of one cloth, from its particles at the moment that a frame shows.
pub struct CpuVertexWriter<'a> {
    /// One binding for each vertex, then the fans that they point to, and then any embeddings.
    words: &'a [u32],
    /// Where the embeddings start in `words`, or [`NONE`]. An *embedding* binds a vertex of a separate drawn mesh to a
    /// triangle, by barycentric weights.
    first_embedding: u32,
    /// The particles' positions in the solver order, from the cloth's origin.
    particles: &'a [Vec3A],
    /// The maps from the mesh to there, for the vertices that follow anchors.
    anchors: Vec<Affine3A>,
    /// The cloth's origin from the entity's.
    origin: Vec3A,
    world_from_local: Mat3A,
    local_from_world: Mat3A,
}

impl<'a> CpuVertexWriter<'a> {
    pub fn new(
        words: &'a [u32],
        first_embedding: u32,
        particles: &'a [Vec3A],
        anchors: &[Pose],
        origin: IVec3,
        pose: DAffine3,
    ) -> Self {
        Self {
            words,
            first_embedding,
            particles,
            anchors: anchors.iter().map(|it| it.seen_from(origin)).collect(),
            origin: (origin.as_dvec3() - pose.translation).as_vec3a(),
            world_from_local: pose.matrix3.as_mat3().into(),
            local_from_world: pose.matrix3.inverse().as_mat3().into(),
        }
    }

    pub fn write_vertices(&self, attributes: VertexAttributes, pool: Option<&TaskPool>) {
        let VertexAttributes { positions, normals, tangents } = attributes;
        let count = positions.len();
        let mut tangents = tangents.chunks_mut(CHUNK);
        let chunks = positions.chunks_mut(CHUNK).zip(normals.chunks_mut(CHUNK));
        let jobs = chunks.enumerate().map(|(chunk, (positions, normals))| {
            let tangents = tangents.next().unwrap_or_default();
            move || self.write_chunk(chunk * CHUNK, positions, normals, tangents)
        });
        match pool.filter(|_| count > CHUNK) {
            Some(pool) => {
                _ = pool.scope(|scope| jobs.for_each(|mut job| scope.spawn(async move { job() })))
            }
            None => jobs.for_each(|mut job| job()),
        }
    }

    fn write_chunk(
        &self,
        first: usize,
        positions: &mut [[f32; 3]],
        normals: &mut [[f32; 3]],
        tangents: &mut [[f32; 4]],
    ) {
        for (vertex, position) in positions.iter_mut().enumerate() {
            let (here, directions) = match self.first_embedding {
                NONE => self.on_particle(first + vertex),
                first_embedding => {
                    self.on_triangle(first_embedding as usize + EMBEDDING_WORDS * (first + vertex))
                }
            };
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
