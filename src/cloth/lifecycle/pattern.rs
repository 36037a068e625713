//! What a running cloth keeps of its build, to be packed anew from when it tears or its pins change.

use std::sync::Arc;

use bevy::{math::DAffine3, prelude::*};
use drape_core::{
    abi::Guide,
    bake::{AnchorBindings, BakedCloth, Resolution},
    frame::PackedCloth,
    topology::TensionGauge,
};

use super::{
    ClothInfo,
    shape::{Recipe, Shape},
};
use crate::cloth::{
    components::{ClothPlace, ClothPoint, ClothProblem, check_index, check_value},
    rest::{Drawing, bake_particles, select_pins},
    snapshot::{Fingerprint, checksum},
};

pub(crate) struct Pattern {
    pub baked: BakedCloth,
    pub following: AnchorBindings,
    /// That of the whole cloth, so that a piece which comes off costs no more substeps.
    pub resolution: Resolution,
    pub has_empty_region: bool,
    /// The entity's pose that it was baked for.
    pub world_from_local: DAffine3,
    pub fingerprint: Fingerprint,
    /// As in `Saved`.
    pub pins: u32,
    /// `None` until it is needed after each change.
    pub gauge: Option<TensionGauge>,
    /// These three are as authored.
    pub vertex_particles: Arc<[Option<u32>]>,
    triangles: Arc<[[u32; 3]]>,
    links: Vec<[u32; 2]>,
}

impl Pattern {
    pub(super) fn new(
        recipe: Recipe,
        (has_guide, world_from_local): (bool, DAffine3),
        check_count: impl FnOnce(u64) -> Result<(), ClothProblem>,
    ) -> Result<(Self, Shape), ClothProblem> {
        let (shape, pins) = recipe.into_shape()?;
        let Shape { particles, constraints, vertex_particles, traits, .. } = &shape;
        check_count(particles.positions.len() as u64)?;
        let pinned = select_pins(&pins, (&particles.positions, &traits.paint), vertex_particles)?;
        let baked = bake_particles(particles, constraints, pinned.groups, world_from_local)?;
        let is_mirrored = world_from_local.matrix3.determinant() < 0.0;
        let pattern = Self {
            following: AnchorBindings::new(
                &baked,
                &pins.groups().map(|it| it.1.map(Entity::to_bits)).collect::<Vec<_>>(),
                traits,
                has_guide,
                is_mirrored,
            ),
            resolution: Resolution::of(&baked),
            has_empty_region: pinned.has_empty_region,
            world_from_local,
            fingerprint: fingerprint_of(&baked),
            pins: checksum(baked.pin_groups.iter().map(|it| it.map_or(0, |it| it + 1))),
            gauge: None,
            vertex_particles: vertex_particles[..].into(),
            triangles: constraints.triangles[..].into(),
            links: constraints.links.iter().map(|it| it.ends).collect(),
            baked,
        };
        Ok((pattern, shape))
    }

    pub fn is_torn(&self) -> bool {
        !self.baked.tears.parents.is_empty()
    }

    pub fn triangle_count(&self) -> u32 {
        self.triangles.len() as u32
    }

    pub fn bytes(&self) -> u64 {
        let authored = size_of_val(&*self.vertex_particles) + size_of_val(&*self.triangles);
        (self.baked.bytes() + authored + size_of_val(&self.following.guides[..])) as u64
    }

    pub fn rest_from_local(&self) -> DAffine3 {
        DAffine3::from_translation(-self.baked.origin.as_dvec3()) * self.world_from_local
    }

    pub fn pack(&self, slot: u32) -> PackedCloth {
        let guide_of = |particle: u32| {
            let guide = *self.following.guides.get(self.baked.original_of(particle) as usize)?;
            Some(if self.baked.is_torn_off(particle) { guide.loosened() } else { guide })
        };
        let guides: Vec<Guide> =
            (0..self.baked.positions.len() as u32).map_while(guide_of).collect();
        PackedCloth::new(&self.baked, &guides, slot)
    }

    pub fn info(&self) -> ClothInfo {
        let Self { baked, triangles, .. } = self;
        let torn = triangles.iter().enumerate().map(|(index, &it)| baked.torn_corners(index, it));
        let added = baked.whole_count() as u32..baked.positions.len() as u32;
        ClothInfo {
            area: baked.area,
            vertex_particles: self.vertex_particles.clone(),
            triangles: if self.is_torn() { torn.collect() } else { triangles.clone() },
            whole_count: added.start,
            originals: added.map(|it| baked.original_of(it)).collect(),
        }
    }

    /// The mesh and the drawing that show it now, from those of the whole cloth.
    pub fn redraw(
        &self,
        (mesh, drawing): &(Mesh, Arc<Drawing>),
        info: &ClothInfo,
        packed: &PackedCloth,
    ) -> Result<(Mesh, Drawing), ClothProblem> {
        // Links are drawn only where there is no triangle.
        let links = self.links.iter().enumerate().filter(|_| self.triangles.is_empty());
        let ends: Vec<u32> =
            links.flat_map(|(index, &it)| self.baked.torn_corners(index, it)).collect();
        let corners = if ends.is_empty() { info.triangles.as_flattened() } else { &ends };
        let cloth = (&self.baked, &packed.stored_at[..]);
        drawing.torn(mesh, (&self.vertex_particles, corners), cloth, self.world_from_local)
    }

    /// The particles that a pull on `point` acts on, with their shares. There are none for a vertex
    /// that no triangle uses.
    pub fn grip(&self, point: &ClothPoint) -> Result<Vec<(u32, f32)>, ClothProblem> {
        point.check()?;
        let (corners, shares) = match point.place {
            ClothPlace::Vertex(vertex) => {
                check_index("a `ClothPoint`", vertex, self.vertex_particles.len())?;
                let Some(particle) = self.vertex_particles[vertex as usize] else {
                    return Ok(Vec::new());
                };
                ([particle; 3], Vec3::X)
            }
            ClothPlace::Triangle(index, shares) => {
                let exists = (index as usize) < self.triangles.len();
                check_value(
                    "ClothPlace::Triangle",
                    index as f32,
                    exists,
                    "the index of a triangle",
                )?;
                (self.baked.torn_corners(index as usize, self.triangles[index as usize]), shares)
            }
        };
        Ok(self.baked.grip(corners, shares, point.radius))
    }
}

fn fingerprint_of(baked: &BakedCloth) -> Fingerprint {
    let perimeter = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|it| baked.positions[it as usize]);
        f64::from(a.distance(b) + b.distance(c) + c.distance(a))
    };
    Fingerprint {
        particles: baked.positions.len() as u32,
        facets: checksum(baked.facets.as_flattened().iter().copied()),
        area: baked.area,
        edge_length: baked.facets.iter().map(perimeter).sum::<f64>() as f32,
    }
}
