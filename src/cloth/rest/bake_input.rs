//! From a copy of what was authored to particles, with their paint and skin.

use bevy::{math::DAffine3, prelude::*};
use drape_core::{
    bake::ParticleTraits,
    geometry::{Garment, bounding_box, weld},
};

use super::{
    attributes::faces_of,
    drawn_mesh::{DrawnMesh, mesh_by_hand},
    factors::read_factors,
    merging::{Merged, SourceMesh},
    paint::{check_paint, has_white, take_paint},
    particle_mesh::ParticleMesh,
    pinning::select_pins,
    reduction::{Reducer, pin_by_height},
    source::sheet_mesh,
    tessellation::segments_for,
};
use crate::cloth::components::{ClothConstraints, ClothPaint, ClothParticles, ClothProblem, Pins};

/// A cloth that is scaled down by more than this, to under so many metres, is growing from nothing.
const SPECK: f32 = 0.05;

pub(crate) enum ShapeSource {
    Mesh(Box<Mesh>),
    Sheet { size: Vec2, vertices: UVec2 },
    ByHand(ClothParticles, ClothConstraints),
}

/// A copy of all that a cloth is baked from.
pub(crate) struct BakeInput {
    pub source: ShapeSource,
    pub mask: Option<Vec<f32>>,
    pub factors: ClothPaint,
    pub colors_are_paint: bool,
    pub parts: Vec<SourceMesh>,
    pub pins: Pins,
    /// `BuildState::first_pins`, if the cloth is running.
    pub first_pins: Option<Pins>,
    pub is_on_bone: bool,
    pub has_guide: bool,
    pub has_pressure: bool,
    /// Every triangle is to be simulated, since a snapshot has them all.
    pub keeps_all: bool,
    /// Zero without a skin.
    pub joint_count: usize,
    /// `ClothDetail::subdivisions`, if the cloth has that.
    pub subdivisions: Option<u32>,
    /// `ClothDetail::smoothing`.
    pub smoothing: Option<u32>,
    /// `ClothDetail::drawn`.
    pub drawn: Option<Mesh>,
    /// `StartConditions::up`.
    pub up: Vec3,
}

/// The number of vertices, or more where there are over two triangles for each.
fn size_of_mesh(mesh: &Mesh) -> u64 {
    let vertices = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).map_or(0, |it| it.len());
    vertices.max(mesh.try_indices().map_or(0, |it| it.len() / 6)) as u64
}

impl BakeInput {
    /// About the number of vertices to simulate.
    pub fn simulated_size(&self) -> u64 {
        let factor = 4_u64.pow(self.subdivisions.unwrap_or(0));
        let parts = self.parts.iter().filter(|_| self.drawn.is_none());
        let of_parts = parts.map(|it| size_of_mesh(&it.mesh)).sum::<u64>();
        match &self.source {
            ShapeSource::Mesh(mesh) => (size_of_mesh(mesh) + of_parts) * factor,
            ShapeSource::Sheet { vertices, .. } => {
                (vertices.as_u64vec2().element_product() + of_parts).saturating_mul(factor)
            }
            ShapeSource::ByHand(particles, ClothConstraints { triangles, links, .. }) => {
                particles.positions.len().max((triangles.len() + links.len()) / 2) as u64
            }
        }
    }

    /// About the number of vertices to simulate or to draw, whichever is more.
    pub fn size(&self) -> u64 {
        let drawn = self.drawn.iter().chain(self.parts.iter().map(|it| &it.mesh));
        let size = self.simulated_size().max(drawn.map(size_of_mesh).sum());
        size.saturating_mul(self.smoothing.map_or(1, |it| u64::from(it).pow(2)))
    }

    /// The cloth's size in m, if it is worn by something that is scaled to nearly nothing at `pose`.
    pub fn speck_size(&self, pose: DAffine3) -> Option<f32> {
        let is_worn = self.joint_count > 0 || self.pins.groups().any(|it| it.1.is_some());
        let scale = pose.matrix3.determinant().abs().cbrt() as f32;
        let size = || match &self.source {
            ShapeSource::Mesh(mesh) => {
                let positions = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).ok()?.as_float3()?;
                Some(bounding_box(positions.iter().map(|&it| it.into())))
            }
            ShapeSource::Sheet { size, .. } => Some([Vec3::ZERO, size.extend(0.0)]),
            ShapeSource::ByHand(it, _) => Some(bounding_box(it.positions.iter().copied())),
        };
        let [low, high] = (is_worn && scale < SPECK).then(size)??;
        Some(scale * low.distance(high)).filter(|&it| it < SPECK)
    }

    /// The particles, and the meshes that draw them.
    pub fn into_particles(self, pose: DAffine3) -> Result<ParticleMesh, ClothProblem> {
        // A mesh that is only drawn has the detail that its artist wanted.
        let smoothing = self.smoothing.or(self.drawn.as_ref().map(|_| 1));
        let mut mesh = self.find_particles(pose)?;
        let (linear, triangles) = (pose.matrix3.as_mat3(), &mesh.constraints.triangles);
        let cells = triangles.iter().filter_map(|corners| {
            let [a, b, c] = corners.map(|it| mesh.particles.positions.get(it as usize));
            Some((linear * (b? - a?)).cross(linear * (c? - a?)).length())
        });
        let cell = (cells.sum::<f32>() / triangles.len() as f32).sqrt();
        let drawn_count = mesh.drawn.iter().map(|it| faces_of(&it.mesh).len()).sum();
        mesh.reduction.segments = segments_for(smoothing, cell, drawn_count);
        Ok(mesh)
    }

    /// Merges, subdivides and welds the meshes, and finds the sheet among them.
    fn find_particles(self, pose: DAffine3) -> Result<ParticleMesh, ClothProblem> {
        let Self { mut pins, mask, factors, colors_are_paint, mut parts, mut first_pins, .. } =
            self;
        let linear = pose.matrix3.as_mat3();
        let up = (linear.inverse().transpose() * self.up).normalize_or(Vec3::Y);
        let draws_own = self.drawn.is_none();
        let only_drawn: Vec<Mesh> = match (self.drawn, &self.source) {
            (None, ShapeSource::Mesh(_) | ShapeSource::Sheet { .. }) => Vec::new(),
            (drawn, _) => drawn.into_iter().chain(parts.drain(..).map(|it| it.mesh)).collect(),
        };
        let is_plain = matches!(self.source, ShapeSource::Sheet { .. }) && parts.is_empty();
        let mesh = match self.source {
            ShapeSource::Mesh(mesh) => *mesh,
            ShapeSource::Sheet { size, vertices } => sheet_mesh(size, vertices)?,
            ShapeSource::ByHand(particles, constraints) => {
                let count = particles.positions.len();
                let vertex_particles: Vec<_> = (0..count as u32).map(Some).collect();
                let mut own = mesh_by_hand(&particles, &constraints);
                let paint = take_paint(&mut own, mask, &pins)?;
                check_paint(&paint, &pins)?;
                let mut pinned =
                    select_pins(&pins, &particles.positions, &paint, &vertex_particles)?;
                let shaped = particles.positions.iter().map(|&it| linear * it).collect();
                let mut garment = Garment::new(shaped, &[], pinned.groups, up);
                pin_by_height(&mut garment, &pins, !has_white(&paint))?;
                pinned.groups = garment.pin_groups;
                let own = draws_own.then(|| Ok(DrawnMesh::on_particles(own)));
                return Ok(ParticleMesh {
                    traits: ParticleTraits {
                        paint,
                        factors: read_factors(&factors, count)?,
                        skin: Vec::new(),
                    },
                    drawn: own
                        .into_iter()
                        .chain(only_drawn.iter().map(DrawnMesh::apart))
                        .collect::<Result<_, _>>()?,
                    reduction: default(),
                    particles,
                    constraints,
                    vertex_particles,
                    pins,
                    pinned,
                });
            }
        };

        parts.insert(0, SourceMesh { mesh, mask, factors, colors_are_paint });
        let mut merged = Merged::new(parts, &pins, self.joint_count)?;
        let subdivisions = match self.subdivisions {
            None if pins.are_automatic() => merged.subdivisions_needed(),
            given => given.unwrap_or(0),
        };
        for _ in 0..subdivisions {
            merged.subdivide([&mut pins].into_iter().chain(&mut first_pins))?;
        }
        let mut welded = weld(&merged.soup()).ok_or(ClothProblem::Empty)?;
        let faces = std::mem::take(&mut welded.faces);
        let reducer = Reducer {
            pins,
            first_pins,
            is_worn: self.is_on_bone || self.joint_count > 0,
            linear,
            up,
            joint_count: self.joint_count,
            has_guide: self.has_guide,
            has_pressure: self.has_pressure,
            keeps_all: self.keeps_all || is_plain,
        };
        let mut mesh = reducer.reduce(welded, &merged.traits)?;
        mesh.reduction.subdivisions = subdivisions;
        mesh.drawn = match only_drawn.is_empty() {
            true => merged.into_drawn(&faces, mesh.reduction.hosts.is_empty())?,
            false => only_drawn.iter().map(DrawnMesh::apart).collect::<Result<_, _>>()?,
        };
        Ok(mesh)
    }
}
