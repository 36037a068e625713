//! Binds each vertex of a mesh to its particle, and to the faces that give its normal.

use bevy::{math::DAffine3, mesh::VertexAttributeValues, prelude::*};
use drape_core::{
    abi::{BINDING_WORDS, NONE},
    bake::BakedCloth,
    geometry::Csr,
};

use super::attributes::faces_of;

/// Vertices of one particle shade as one surface when the cosine between their normals is above
/// this, which is 2.5°. Any further apart, the artist made a hard edge.
pub(super) const SMOOTH_COSINE: f32 = 0.999;

pub(super) struct Binder<'a> {
    baked: &'a BakedCloth,
    solver_index_of: &'a [u32],
    /// From the entity's space to the world's, at rest.
    linear: Mat3,
    /// The particle of each vertex.
    particles: Vec<u32>,
    /// The normal of each vertex, in the entity's space.
    pub normals: Vec<Vec3>,
    /// The drawn faces around each vertex.
    fans: Csr<[u32; 2]>,
    /// The vertices of each particle.
    siblings: Csr<u32>,
}

/// A face's corner at some vertex, at rest in the world.
struct Corner {
    others: [u32; 2],
    edges: [Vec3; 2],
    normal: Vec3,
    angle: f32,
}

impl<'a> Binder<'a> {
    pub fn new(
        mesh: &Mesh,
        vertex_particles: &[Option<u32>],
        baked: &'a BakedCloth,
        solver_index_of: &'a [u32],
        world_from_local: DAffine3,
    ) -> Self {
        let normals = match mesh.attribute(Mesh::ATTRIBUTE_NORMAL).and_then(|it| it.as_float3()) {
            Some(normals) => normals.iter().map(|&it| Vec3::from(it).normalize_or_zero()).collect(),
            None => vec![Vec3::ZERO; vertex_particles.len()],
        };
        Self {
            baked,
            solver_index_of,
            linear: world_from_local.matrix3.as_mat3(),
            // A vertex that no face uses is never drawn, so it may sit on any particle.
            particles: vertex_particles.iter().map(|it| it.unwrap_or(0)).collect(),
            normals,
            fans: Csr::fans(vertex_particles.len(), faces_of(mesh)),
            siblings: Csr::new(
                baked.positions.len(),
                (0..).zip(vertex_particles).filter_map(|(v, p)| Some(((*p)?, v))),
            ),
        }
    }

    /// Sets the bindings of `vertices`, with which `words` starts, and appends their fans.
    pub fn bind_all(
        &self,
        mesh: &Mesh,
        vertices: impl Iterator<Item = usize>,
        words: &mut Vec<u32>,
    ) {
        let tangents: &[[f32; 4]] = match mesh.attribute(Mesh::ATTRIBUTE_TANGENT) {
            Some(VertexAttributeValues::Float32x4(tangents)) => tangents,
            _ => &[],
        };
        for vertex in vertices {
            let tangent = tangents.get(vertex).map_or(Vec3::ZERO, |it| Vec3::from_slice(it));
            let binding = self.bind(vertex as u32, tangent, words);
            words[BINDING_WORDS * vertex..][..BINDING_WORDS].copy_from_slice(&binding);
        }
    }

    fn corners(&self, vertex: u32) -> impl Iterator<Item = Corner> {
        let position = |vertex: u32| self.baked.positions[self.particles[vertex as usize] as usize];
        self.fans.of(vertex).iter().filter_map(move |&others| {
            let edges = others.map(|other| position(other) - position(vertex));
            let normal = edges[0].cross(edges[1]).try_normalize()?;
            Some(Corner { others, edges, normal, angle: edges[0].angle_between(edges[1]) })
        })
    }

    /// A mesh without normals is shaded smooth. Faces that oppose a vertex's first one are the back
    /// of a two-sided mesh, and would cancel the front.
    pub fn fill_missing_normals(&mut self) {
        for vertex in 0..self.normals.len() as u32 {
            if self.normals[vertex as usize] != Vec3::ZERO {
                continue;
            }
            let front = self.corners(vertex).next().map_or(Vec3::ZERO, |corner| corner.normal);
            let sum: Vec3 = (self.siblings.of(self.particles[vertex as usize]).iter())
                .flat_map(|&sibling| self.corners(sibling))
                .map(|corner| corner.angle * side_of(corner.normal, front) * corner.normal)
                .sum();
            let local = self.linear.transpose() * sum * self.linear.determinant().signum();
            self.normals[vertex as usize] = local.normalize_or(Vec3::Y);
        }
    }

    /// Appends the vertex's fan to `words`, and gives its binding.
    ///
    /// The shader builds a frame from the faces around the vertex, and the authored normal keeps
    /// its place in that frame: at rest the mesh shades just as it was made.
    fn bind(&self, vertex: u32, tangent: Vec3, words: &mut Vec<u32>) -> [u32; BINDING_WORDS] {
        let stored = |vertex: u32| self.solver_index_of[self.particles[vertex as usize] as usize];
        let authored = self.normals[vertex as usize];
        let normal = (self.linear.inverse().transpose() * authored).normalize();
        let Some(widest) = self.corners(vertex).max_by(|a, b| {
            let area = |it: &Corner| it.edges[0].cross(it.edges[1]).length();
            area(a).total_cmp(&area(b))
        }) else {
            return [stored(vertex), NONE, 0, 0, 0, 0, 0, 0, 0];
        };

        let fan = words.len();
        words.push(0);
        let mut face_normal = Vec3::ZERO;
        for &sibling in self.siblings.of(self.particles[vertex as usize]) {
            if sibling == vertex || self.normals[sibling as usize].dot(authored) > SMOOTH_COSINE {
                for corner in self.corners(sibling) {
                    // The sign turns a face that is wound against the normal.
                    let weight = corner.angle.copysign(corner.normal.dot(normal));
                    face_normal += weight * corner.normal;
                    words.extend([
                        stored(corner.others[0]),
                        stored(corner.others[1]),
                        weight.to_bits(),
                    ]);
                    words[fan] += 1;
                }
            }
        }
        let face_normal = face_normal.normalize_or(widest.normal);

        // The mix of the widest face's edges that lies along the tangent, seen down the normal.
        let [first, second] = widest.edges;
        let tangent = self.linear * tangent;
        let mix = Vec2::new(tangent.cross(second).dot(normal), first.cross(tangent).dot(normal))
            / first.cross(second).dot(normal);
        let mix = mix.normalize_or(Vec2::X);
        let along = (mix.x * first + mix.y * second)
            .reject_from_normalized(face_normal)
            .normalize_or_zero();
        let in_frame =
            Mat3::from_cols(along, face_normal.cross(along), face_normal).transpose() * normal;

        let [x, y, z] = in_frame.to_array().map(f32::to_bits);
        let [second, third] = widest.others.map(stored);
        [stored(vertex), fan as u32, second, third, mix.x.to_bits(), mix.y.to_bits(), x, y, z]
    }
}

/// -1 for a face that is all but opposite to `front`, and otherwise 1.
fn side_of(normal: Vec3, front: Vec3) -> f32 {
    if normal.dot(front) < -0.5 { -1.0 } else { 1.0 }
}
