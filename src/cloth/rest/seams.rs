//! Finds the edges of a cloth along which its meshes' texture or shading breaks.

use bevy::{platform::collections::HashSet, prelude::*};

use super::{
    attributes::{faces_of, look_alike, vectors_of},
    binder::SMOOTH_COSINE,
    drawn_mesh::DrawnMesh,
    particle_mesh::VertexHost,
    rest_data::RestData,
};

/// Edges of the whole cloth, the lower particle first. Its borders are among both kinds.
#[derive(Default)]
pub(super) struct Seams {
    /// Between two materials, UV islands or colours.
    of_texture: HashSet<[u32; 2]>,
    creases: HashSet<[u32; 2]>,
}

/// One side of one drawn triangle.
struct Side {
    edge: [u32; 2],
    /// The particle at the triangle's third corner.
    wing: u32,
    mesh: usize,
    vertices: [u32; 2],
}

impl Seams {
    /// Looks only at the edges of the particles that are wanted.
    pub fn new(meshes: &[&DrawnMesh], rest: &RestData, is_wanted: impl Fn(u32) -> bool) -> Self {
        let mut sides = Vec::new();
        for (mesh, drawn) in meshes.iter().enumerate() {
            let particle_of = |vertex: u32| {
                let own =
                    if drawn.is_embedded { *drawn.vertices.get(vertex as usize)? } else { vertex };
                let host = rest.reduction.hosts.get(own as usize);
                let is_particle = host.is_none_or(|it| *it == VertexHost::Particle);
                Some((rest.vertex_particles[own as usize].filter(|_| is_particle)?, vertex))
            };
            for face in faces_of(&drawn.mesh) {
                let [Some(a), Some(b), Some(c)] = face.map(particle_of) else { continue };
                for [a, b, (wing, _)] in [[a, b, c], [b, c, a], [c, a, b]] {
                    let (low, high) = (a.min(b), a.max(b));
                    if is_wanted(low.0) || is_wanted(high.0) {
                        let (edge, vertices) = ([low.0, high.0], [low.1, high.1]);
                        sides.push(Side { edge, wing, mesh, vertices });
                    }
                }
            }
        }
        sides.sort_unstable_by_key(|it| it.edge);

        let normals: Vec<&[Vec3]> =
            meshes.iter().map(|it| vectors_of(&it.mesh, Mesh::ATTRIBUTE_NORMAL)).collect();
        let normal = |side: &Side, end: usize| {
            normals[side.mesh].get(side.vertices[end] as usize).map(|it| it.normalize_or_zero())
        };
        let shade_alike = |a: &Side, b: &Side, end: usize| {
            normal(a, end).zip(normal(b, end)).is_none_or(|(a, b)| a.dot(b) > SMOOTH_COSINE)
        };
        let are_painted_alike = |a: &Side, b: &Side, end: usize| {
            a.mesh == b.mesh && look_alike(&meshes[a.mesh].mesh, a.vertices[end], b.vertices[end])
        };
        let mut seams = Self::default();
        for sides in sides.chunk_by(|a, b| a.edge == b.edge) {
            // The back of a two-sided mesh need not match its front, so each side looks for its own partner.
            let breaks = |is_alike: &dyn Fn(&Side, &Side, usize) -> bool| {
                let goes_on =
                    |a: &Side, b: &Side| a.wing != b.wing && (0..2).all(|it| is_alike(a, b, it));
                let has_break = sides.iter().any(|a| !sides.iter().any(|b| goes_on(a, b)));
                has_break.then_some(sides[0].edge)
            };
            seams.of_texture.extend(breaks(&are_painted_alike));
            seams.creases.extend(breaks(&shade_alike));
        }
        seams
    }

    pub fn breaks_texture(&self, first: u32, second: u32) -> bool {
        self.of_texture.contains(&[first.min(second), first.max(second)])
    }

    pub fn is_crease(&self, first: u32, second: u32) -> bool {
        self.creases.contains(&[first.min(second), first.max(second)])
    }
}
