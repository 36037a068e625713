//! What a running cloth keeps of its bake, to be packed anew from when it tears or its pins change.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DQuat},
    prelude::*,
};
use drape_core::{
    abi::Guide,
    bake::{AnchorBindings, BakedCloth, GREATEST_GATHER, NoEdge, Resolution, Wearer},
    frame::PackedCloth,
    sharing::SharedBytes,
};

use super::{
    geometry::bake_particles,
    particle_mesh::{ParticleMesh, Reduction},
    shared_bake::{SharedBake, baking_pose},
};
use crate::cloth::components::{
    ClothInfo, ClothPlace, ClothPoint, ClothProblem, check_index, check_value,
};

#[derive(Component, Clone)]
pub(crate) struct RestData {
    pub baked: SharedBake,
    pub anchor_bindings: AnchorBindings,
    /// Measured on the whole cloth, so that a piece which comes off costs no more substeps.
    pub resolution: Resolution,
    /// Some region of the cloth's `Pins` holds no vertex.
    pub has_empty_region: bool,
    /// The pose that the rest shape lies in; and the entity's as it was baked, before any resizing.
    pub world_from_local: DAffine3,
    pub baked_at: DAffine3,
    /// All resizing since: the rest position that has stayed, and the factors about it.
    pub resizing: Option<[Vec3; 2]>,
    pub reduction: Reduction,
    pub fingerprint: Fingerprint,
    /// A checksum of the group that pins each particle.
    pub pin_checksum: u32,
    /// The particle of each vertex, and the triangles and links, all as they were before any tear.
    pub vertex_particles: Arc<[Option<u32>]>,
    triangles: Arc<[[u32; 3]]>,
    links: Vec<[u32; 2]>,
}

/// Tells one whole cloth from another, wherever it was spawned.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Fingerprint {
    pub particles: u32,
    /// A checksum of the facets' corners.
    pub facets: u32,
    /// The area in m², and the edge length in m. Rounding differs with the pose that the cloth was baked in.
    pub area: f32,
    pub edge_length: f32,
}

impl Fingerprint {
    fn of(baked: &BakedCloth) -> Self {
        let perimeter = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|it| baked.positions[it as usize]);
            f64::from(a.distance(b) + b.distance(c) + c.distance(a))
        };
        Self {
            particles: baked.positions.len() as u32,
            facets: checksum(baked.facets.as_flattened().iter().copied()),
            area: baked.area,
            edge_length: baked.facets.iter().map(perimeter).sum::<f64>() as f32,
        }
    }

    pub fn matches(&self, other: &Self) -> bool {
        let is_close = |a: f32, b: f32| (a - b).abs() <= 1e-3 * a.abs();
        (self.particles, self.facets) == (other.particles, other.facets)
            && is_close(self.area, other.area)
            && is_close(self.edge_length, other.edge_length)
    }
}

/// A checksum of `words` that is the same on every platform.
fn checksum(words: impl Iterator<Item = u32>) -> u32 {
    crc32fast::hash(&words.flat_map(u32::to_le_bytes).collect::<Vec<u8>>())
}

impl RestData {
    pub fn new(mesh: &ParticleMesh, has_guide: bool, pose: DAffine3) -> Result<Self, ClothProblem> {
        let world_from_local = baking_pose(pose);
        let ParticleMesh { particles, constraints, vertex_particles, traits, pins, pinned, .. } =
            mesh;
        let mut baked = bake_particles(
            particles,
            constraints,
            &traits.factors,
            pinned.groups.clone(),
            world_from_local,
        )?;
        if let Some((group, share)) = pins.gathered_group() {
            check_value(
                "Pins::gather",
                share,
                (0.0..=GREATEST_GATHER).contains(&share),
                "a number from 0 to 0.75",
            )?;
            baked.gather(group, share).map_err(|NoEdge| ClothProblem::NoEdgeToGather)?;
        }
        let is_mirrored = world_from_local.matrix3.determinant() < 0.0;
        let anchors: Vec<_> =
            pins.groups().map(|(_, anchor)| anchor.map(Entity::to_bits)).collect();
        Ok(Self {
            anchor_bindings: AnchorBindings::new(&baked, &anchors, traits, has_guide, is_mirrored),
            resolution: Resolution::of(&baked),
            has_empty_region: pinned.has_empty_region,
            world_from_local,
            baked_at: pose,
            resizing: None,
            reduction: mesh.reduction.clone(),
            fingerprint: Fingerprint::of(&baked),
            pin_checksum: checksum(baked.pin_groups.iter().map(|it| it.map_or(0, |it| it + 1))),
            vertex_particles: vertex_particles[..].into(),
            triangles: constraints.triangles[..].into(),
            links: constraints.links.iter().map(|it| it.ends).collect(),
            baked: SharedBake::new(baked),
        })
    }

    /// Resizes a cloth that is whole, and gives the map of its rest positions. The `factors` scale evenly, and may mirror X.
    /// The first `center` holds for all later calls.
    pub fn resize(&mut self, center: Vec3, factors: Vec3) -> DAffine3 {
        let [center, earlier] = self.resizing.unwrap_or([center, Vec3::ONE]);
        self.resizing = Some([center, earlier * factors]);
        self.baked.resize(center, factors);
        let to_center = DAffine3::from_translation(center.as_dvec3());
        let map = to_center * DAffine3::from_scale(factors.as_dvec3()) * to_center.inverse();
        let (moved, scale) = (map.as_affine3a(), factors.y);
        for guide in &mut self.anchor_bindings.guides {
            guide.rest = moved.transform_point3(guide.rest);
            guide.normal *= factors.signum();
            if guide.max_distance < Guide::UNLIMITED {
                guide.max_distance *= scale;
            }
        }
        if let Some(wearer) = &mut self.anchor_bindings.wearer {
            wearer.center = moved.transform_point3(wearer.center);
        }
        let origin = DAffine3::from_translation(self.baked.origin.as_dvec3());
        self.world_from_local = origin * map * self.rest_from_local();
        self.reduction.thickness *= scale;
        (self.resolution, self.fingerprint) =
            (Resolution::of(&self.baked), Fingerprint::of(&self.baked));
        map
    }

    /// How many times as large the cloth is as when it was baked.
    pub fn growth(&self) -> f32 {
        self.resizing.map_or(1.0, |[_, factors]| factors.y)
    }

    /// Whether a tear has parted any particle.
    pub fn is_torn(&self) -> bool {
        !self.baked.tears.parents.is_empty()
    }

    pub fn triangle_count(&self) -> u32 {
        self.triangles.len() as u32
    }

    /// Whether the cloth is open, and its mesh has no faces of its own for the back.
    #[cfg(feature = "pbr")]
    pub fn has_bare_back(&self) -> bool {
        self.baked.volume.is_none()
            && !self.is_modelled_closed()
            && 2 * self.baked.triangles().len() > self.triangles.len()
    }

    /// Whether a shell or a lid hides the sheet's back.
    pub fn is_modelled_closed(&self) -> bool {
        self.reduction.thickness > 0.0 || self.reduction.has_lid
    }

    pub fn wearer(&self) -> Option<Wearer> {
        self.anchor_bindings.wearer
    }

    /// The wearer, if nothing else holds the cloth, so that it can carry the cloth as a whole.
    pub fn sole_wearer(&self) -> Option<Wearer> {
        self.wearer().filter(|it| it.is_alone)
    }

    /// The memory that the cloth has to itself. What it may share goes into `shared`.
    pub fn count_bytes(&self, shared: &mut SharedBytes) -> u64 {
        self.baked.count_bytes(shared);
        let authored = size_of_val(&*self.vertex_particles) + size_of_val(&*self.triangles);
        (authored + size_of_val(&self.anchor_bindings.guides[..])) as u64
    }

    pub fn rest_from_local(&self) -> DAffine3 {
        DAffine3::from_translation(-self.baked.origin.as_dvec3()) * self.world_from_local
    }

    pub fn local_from_rest(&self) -> DAffine3 {
        self.world_from_local.inverse() * DAffine3::from_translation(self.baked.origin.as_dvec3())
    }

    /// Where the rest shape lies while its entity is at `pose`.
    pub fn world_from_rest(&self, pose: DAffine3) -> DAffine3 {
        let rigid =
            |it: DAffine3| DAffine3::from_rotation_translation(rotation_of(it), it.translation);
        let motion = match pose == self.world_from_local {
            true => DAffine3::IDENTITY,
            false => rigid(pose) * rigid(self.world_from_local).inverse(),
        };
        motion * DAffine3::from_translation(self.baked.origin.as_dvec3())
    }

    /// The solver's records.
    pub fn pack(&self) -> PackedCloth {
        let guide_of = |particle: u32| {
            let guide =
                *self.anchor_bindings.guides.get(self.baked.original_of(particle) as usize)?;
            Some(if self.baked.is_torn_off(particle) { guide.loosened() } else { guide })
        };
        let guides: Vec<Guide> =
            (0..self.baked.positions.len() as u32).map_while(guide_of).collect();
        PackedCloth::new(&self.baked, &guides)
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
            pinned: (0..).zip(&baked.pin_groups).filter_map(|it| it.1.map(|_| it.0)).collect(),
            subdivisions: self.reduction.subdivisions,
            is_skirt: self.reduction.is_skirt,
            originals: added.map(|it| baked.original_of(it)).collect(),
        }
    }

    /// The particle that each index of the drawn mesh stands for, as tears have left it.
    pub fn drawn_corners(&self, info: &ClothInfo) -> Vec<u32> {
        // Links are drawn only where there is no triangle.
        match self.triangles.is_empty() {
            true => (self.links.iter().enumerate())
                .flat_map(|(index, &ends)| self.baked.torn_corners(index, ends))
                .collect(),
            false => info.triangles.as_flattened().to_vec(),
        }
    }

    /// The particles that a pull on `point` acts on, with their weights. There are none for a vertex that no triangle
    /// uses.
    pub fn grip(&self, point: &ClothPoint) -> Result<Vec<(u32, f32)>, ClothProblem> {
        let place = self.corners_of(point)?;
        Ok(place
            .map(|(corners, barycentric)| self.baked.grip(corners, barycentric, point.radius))
            .unwrap_or_default())
    }

    /// The particles around a point, and its barycentric weights. `None` for a vertex that has no particle.
    pub fn corners_of(&self, point: &ClothPoint) -> Result<Option<([u32; 3], Vec3)>, ClothProblem> {
        point.check()?;
        let (corners, barycentric) = match point.place {
            ClothPlace::Vertex(vertex) => {
                check_index("a `ClothPoint`", vertex, self.vertex_particles.len())?;
                let Some(particle) = self.vertex_particles[vertex as usize] else {
                    return Ok(None);
                };
                ([particle; 3], Vec3::X)
            }
            ClothPlace::Triangle(index, barycentric) => {
                let exists = (index as usize) < self.triangles.len();
                check_value(
                    "ClothPlace::Triangle",
                    index as f32,
                    exists,
                    "the index of a triangle",
                )?;
                (
                    self.baked.torn_corners(index as usize, self.triangles[index as usize]),
                    barycentric,
                )
            }
        };
        Ok(Some((corners, barycentric)))
    }
}

pub(crate) fn rotation_of(pose: DAffine3) -> DQuat {
    pose.to_scale_rotation_translation().1.normalize()
}
