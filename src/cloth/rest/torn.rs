//! Opens the drawn mesh along a cloth's tears. A vertex on a tear is copied, with all its attributes.

use bevy::{platform::collections::HashMap, prelude::*};
use drape_core::{
    abi::{BINDING_WORDS, NONE},
    bake::BakedCloth,
};

use super::{
    attributes::gathered,
    binder::Binder,
    drawing::{Drawing, Seat},
    drawn_mesh::DrawnMesh,
    rest_data::RestData,
};
use crate::cloth::components::ClothProblem;

/// The vertices that are added to a mesh.
struct Copies {
    indices: Vec<u32>,
    /// For each vertex, old or new, the old vertex that it comes from.
    sources: Vec<u32>,
    /// The copies made so far, by the old vertex and a particle on the copy's side.
    known: HashMap<[u32; 2], u32>,
}

impl Copies {
    fn of(mesh: &Mesh) -> Self {
        let indices = mesh.indices().iter().flat_map(|it| it.iter()).map(|it| it as u32).collect();
        Self { indices, sources: (0..mesh.count_vertices() as u32).collect(), known: default() }
    }

    /// Has the corner at `index` use its vertex's copy for `particle`, and says whether that is new.
    fn redirect(&mut self, index: usize, particle: u32) -> bool {
        let (vertex, next) = (self.indices[index], self.sources.len() as u32);
        self.indices[index] = *self.known.entry([vertex, particle]).or_insert(next);
        let is_new = self.indices[index] == next;
        self.sources.extend(is_new.then_some(vertex));
        is_new
    }

    fn applied_to(self, mesh: &Mesh) -> Mesh {
        gathered(mesh, self.sources, self.indices)
    }
}

impl Drawing {
    /// The mesh and the drawing of a torn cloth, from those of the whole one. `corners` has the particle
    /// that each of the mesh's indices stands for by now.
    pub fn torn(
        &self,
        drawn: &DrawnMesh,
        corners: &[u32],
        rest: &RestData,
        solver_index_of: &[u32],
    ) -> Result<(Mesh, Self), ClothProblem> {
        let (mesh, RestData { baked, vertex_particles, .. }) = (&drawn.mesh, rest);
        let mut copies = Copies::of(mesh);
        if self.layout.first_embedding != NONE {
            let particle_of =
                |vertex: u32| vertex_particles[*drawn.vertices.get(vertex as usize)? as usize];
            let seats = self.seats_after_tears(baked, particle_of, &mut copies);
            let sources = copies.sources.clone();
            let mesh = copies.applied_to(mesh);
            return Self::seated(&mesh, seats, &drawn.morphs, sources, rest, solver_index_of)
                .map(|it| (mesh, it));
        }
        let mut particles = vertex_particles.to_vec();
        for (index, &particle) in corners.iter().enumerate() {
            if particle as usize >= baked.whole_count() && copies.redirect(index, particle) {
                particles.push(Some(particle));
            }
        }
        let mesh = copies.applied_to(mesh);

        // Only the vertices on and beside a tear are bound again.
        let (bindings, fans) = self.words.split_at(BINDING_WORDS * vertex_particles.len());
        let mut words = bindings.to_vec();
        words.resize(BINDING_WORDS * particles.len(), 0);
        let shift = (words.len() - bindings.len()) as u32;
        for binding in words.chunks_mut(BINDING_WORDS) {
            binding[1] = binding[1].saturating_add(shift);
        }
        words.extend(fans);
        let mut is_near = baked.split_particles();
        for particle in (0..).zip(baked.split_particles()).filter(|it| it.1).map(|it| it.0) {
            baked
                .fans
                .of(particle)
                .as_flattened()
                .iter()
                .for_each(|&it| is_near[it as usize] = true);
        }
        let stale =
            (0..particles.len()).filter(|&it| particles[it].is_some_and(|it| is_near[it as usize]));
        Binder::new(&mesh, &particles, baked, solver_index_of, rest.world_from_local)
            .bind_all(&mesh, stale, &mut words);
        Self::of(&mesh, words).map(|it| (mesh, it))
    }

    /// Keeps each face with the facet that its vertices' particles make, or else on the side of its first vertex. A vertex
    /// across a tear from there gets a copy which is embedded on this side. It gives all seats.
    fn seats_after_tears(
        &self,
        baked: &BakedCloth,
        particle_of: impl Fn(u32) -> Option<u32>,
        copies: &mut Copies,
    ) -> Vec<Seat> {
        let sorted = |mut corners: [u32; 3]| {
            corners.sort_unstable();
            corners
        };
        let wholes = baked.triangles().iter().map(|it| sorted(it.map(|it| baked.original_of(it))));
        let facets: HashMap<[u32; 3], u32> = wholes.zip(0..).collect();
        let mut seats = self.seats.to_vec();
        for first in (0..copies.indices.len()).step_by(3) {
            let face = [0, 1, 2].map(|it| copies.indices[first + it]);
            let particles = face.map(|it| particle_of(it).unwrap_or(NONE));
            let own_facets = face.map(|it| match self.seats[it as usize] {
                Seat::Facet(facet) => Some(facet),
                Seat::Span(_) | Seat::Pose(_) => None,
            });
            let exact = facets.get(&sorted(particles)).copied();
            let Some(home) = exact.or(own_facets[0]) else { continue };
            for (k, own) in own_facets.into_iter().enumerate() {
                let Some(own) = own.map(|it| baked.facets[it as usize]) else { continue };
                let is_parted = |&particle: &u32| {
                    let original = baked.original_of(particle);
                    (exact.is_none() || original == particles[k])
                        && own.iter().any(|&it| it != particle && baked.original_of(it) == original)
                };
                if let Some(particle) = baked.facets[home as usize].into_iter().find(is_parted)
                    && copies.redirect(first + k, particle)
                {
                    seats.push(Seat::Facet(home));
                }
            }
        }
        seats
    }
}
