//! From a copy of what was authored to particles, with their paint and skin.

use bevy::{platform::collections::HashSet, prelude::*};
use drape_core::{
    bake::{Influences, ParticleTraits},
    geometry::{extend_between, weld},
};

use super::{
    drawing::{drawn_copy, mesh_by_hand},
    factors::read_factors,
    paint::take_paint,
    skin::read_influences,
    source::{read_surface, sheet_mesh},
    subdivide::subdivide,
};
use crate::cloth::components::{
    ClothConstraints, ClothPaint, ClothParticles, ClothProblem, PinRegion, Pins,
};

pub(crate) enum ShapeSource {
    Mesh(Box<Mesh>),
    Sheet { size: Vec2, vertices: UVec2 },
    ByHand(ClothParticles, ClothConstraints),
}

/// A copy of all that a cloth is baked from.
pub(crate) struct BakeInput {
    pub source: ShapeSource,
    pub pins: Pins,
    pub mask: Option<Vec<f32>>,
    pub factors: ClothPaint,
    pub colors_are_paint: bool,
    pub has_guide: bool,
    /// Zero without a skin.
    pub joint_count: usize,
    /// `ClothDetail::subdivisions`.
    pub subdivisions: u32,
    /// `ClothDetail::drawn`.
    pub drawn: Option<Mesh>,
}

/// Particles and constraints, with the mesh that draws them.
pub(crate) struct ParticleMesh {
    pub particles: ClothParticles,
    pub constraints: ClothConstraints,
    /// The particle that each vertex of `drawn` was welded into.
    pub vertex_particles: Vec<Option<u32>>,
    pub traits: ParticleTraits,
    pub drawn: Mesh,
    /// The pins, with the vertices that subdivision has put between pinned ones.
    pub pins: Pins,
}

/// The number of vertices, or more where there are over two triangles for each.
fn size_of_mesh(mesh: &Mesh) -> u64 {
    let vertices = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).map_or(0, |it| it.len());
    vertices.max(mesh.try_indices().map_or(0, |it| it.len() / 6)) as u64
}

impl BakeInput {
    /// About the number of vertices to simulate.
    pub fn simulated_size(&self) -> u64 {
        let factor = 4_u64.pow(self.subdivisions);
        match &self.source {
            ShapeSource::Mesh(mesh) => size_of_mesh(mesh) * factor,
            ShapeSource::Sheet { vertices, .. } => {
                vertices.as_u64vec2().element_product().saturating_mul(factor)
            }
            ShapeSource::ByHand(particles, ClothConstraints { triangles, links, .. }) => {
                particles.positions.len().max((triangles.len() + links.len()) / 2) as u64
            }
        }
    }

    /// About the number of vertices to simulate or to draw, whichever is more.
    pub fn size(&self) -> u64 {
        self.simulated_size().max(self.drawn.as_ref().map_or(0, size_of_mesh))
    }

    /// Subdivides and welds the source.
    pub fn into_particles(self) -> Result<ParticleMesh, ClothProblem> {
        let Self { mut pins, mask, .. } = self;
        let mut mesh = match self.source {
            ShapeSource::Mesh(mesh) => *mesh,
            ShapeSource::Sheet { size, vertices } => sheet_mesh(size, vertices)?,
            ShapeSource::ByHand(particles, constraints) => {
                let vertex_particles = (0..particles.positions.len() as u32).map(Some).collect();
                let mut drawn = mesh_by_hand(&particles, &constraints);
                let paint = take_paint(&mut drawn, mask, &pins)?;
                let factors = read_factors(&self.factors, particles.positions.len())?;
                let traits = ParticleTraits { paint, factors, skin: Vec::new() };
                return Ok(ParticleMesh {
                    particles,
                    constraints,
                    vertex_particles,
                    traits,
                    drawn,
                    pins,
                });
            }
        };
        read_surface(&mesh)?;
        if self.colors_are_paint && mask.is_some() {
            mesh.remove_attribute(Mesh::ATTRIBUTE_COLOR);
        }
        let mut paint = take_paint(&mut mesh, mask, &pins)?;
        let mut factors = read_factors(&self.factors, mesh.count_vertices())?;
        let mut skin = match self.joint_count {
            0 => Vec::new(),
            count => read_influences(&mesh, count)?,
        };
        for _ in 0..self.subdivisions {
            let first_new = mesh.count_vertices() as u32;
            let parents = subdivide(&mut mesh)?;
            extend_between(&mut paint, &parents, f32::midpoint);
            extend_between(&mut factors, &parents, Vec3::midpoint);
            extend_between(&mut skin, &parents, |a, b| {
                Influences::blend(a.parts().chain(b.parts()))
            });
            pin_between(&mut pins, first_new, &parents);
        }

        let welded = weld(&read_surface(&mesh)?).ok_or(ClothProblem::Empty)?;
        let count = welded.positions.len();
        Ok(ParticleMesh {
            traits: ParticleTraits {
                paint: by_particle(&paint, &welded.vertex_particles, count, f32::max),
                factors: by_particle(&factors, &welded.vertex_particles, count, |first, _| first),
                skin: by_particle(&skin, &welded.vertex_particles, count, |first, _| first),
            },
            drawn: drawn_copy(&mesh, &welded.faces),
            particles: ClothParticles::new(welded.positions),
            constraints: ClothConstraints::from_triangles(welded.triangles).with_warp(welded.warp),
            vertex_particles: welded.vertex_particles,
            pins,
        })
    }
}

/// Pins each new vertex whose two `parents` are in one list of pinned vertices.
fn pin_between(pins: &mut Pins, first_new: u32, parents: &[[u32; 2]]) {
    for region in pins.groups_mut().flat_map(|it| it.0) {
        if let PinRegion::Vertices(vertices) = region {
            let pinned: HashSet<u32> = vertices.iter().copied().collect();
            let between = (first_new..)
                .zip(parents)
                .filter(|(_, ends)| ends.iter().all(|it| pinned.contains(it)));
            vertices.extend(between.map(|(vertex, _)| vertex));
        }
    }
}

/// Turns a value for each vertex into one for each of `count` particles.
fn by_particle<T: Copy>(
    values: &[T],
    vertex_particles: &[Option<u32>],
    count: usize,
    merge: fn(T, T) -> T,
) -> Vec<T> {
    let mut merged: Vec<Option<T>> = vec![None; count.min(values.len())];
    for (&value, particle) in values.iter().zip(vertex_particles) {
        if let Some(known) = particle.map(|it| &mut merged[it as usize]) {
            *known = Some(known.map_or(value, |it| merge(it, value)));
        }
    }
    merged.into_iter().flatten().collect()
}
