//! What the inspector may see of a running cloth. Particles are in the order of `ClothReadback`.

use bevy::{math::DAffine3, prelude::*};

use super::{instance::Instance, life::Life};

/// As in `strays.wgsl`: the GPU's lists reach this many sizes.
const LIST_RANGE: f32 = drape_core::abi::LIST_RANGE;

#[derive(Clone, Copy)]
pub(crate) struct Anatomy<'a>(&'a Instance);

/// A particle's animated pose, in the world.
pub(crate) struct Goal {
    pub position: Vec3,
    pub normal: Vec3,
    /// The share of a `ClothGuide`'s distances that its paint leaves it.
    pub freedom: f32,
}

impl Life {
    pub fn anatomy(&self) -> Option<Anatomy<'_>> {
        self.instance().map(Anatomy)
    }

    /// For each group that holds it: the anchor, or `None` for the world, and the cloth's pose in that.
    pub fn holds(&self) -> Vec<(Option<Entity>, DAffine3)> {
        let Some(Instance { anchors, pattern, .. }) = self.instance() else {
            return self
                .ties
                .iter()
                .filter_map(|it| Some((it.anchor, it.anchor_from_local?)))
                .collect();
        };
        let groups = (0..).zip(&anchors[..anchors.len() - pattern.following.joints.len()]);
        let holds = groups.filter_map(|(group, anchor)| {
            let is_pinning = pattern.baked.pin_groups.contains(&Some(group));
            let from_rest = match anchor.entity {
                Some(_) => anchor.anchor_from_rest?,
                None => is_pinning.then_some(anchor.world_from_rest)?,
            };
            Some((anchor.entity, from_rest * pattern.rest_from_local()))
        });
        holds.collect()
    }

    /// Brings back the tethers of a cloth that has freed them.
    pub fn keep_tethers(&mut self) {
        self.instance_mut().into_iter().for_each(|it| it.pattern.baked.expand());
    }
}

impl<'a> Anatomy<'a> {
    /// At the world's scale.
    pub fn rest_positions(self) -> &'a [Vec3] {
        &self.0.pattern.baked.positions
    }

    /// In m: about the length of each particle's edges.
    pub fn sizes(self) -> &'a [f32] {
        &self.0.pattern.baked.sizes
    }

    /// The index among `Pins::groups` of the one that holds each particle.
    pub fn pin_groups(self) -> &'a [Option<u32>] {
        &self.0.pattern.baked.pin_groups
    }

    /// The particle of each vertex, with those that subdivision added.
    pub fn vertex_particles(self) -> &'a [Option<u32>] {
        &self.0.pattern.vertex_particles
    }

    /// Each link and each edge of a triangle, once.
    pub fn edges(self) -> Vec<[u32; 2]> {
        let sides =
            self.0.pattern.baked.facets.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let mut edges: Vec<[u32; 2]> =
            sides.filter(|[a, b]| a != b).map(|[a, b]| [a.min(b), a.max(b)]).collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    /// The particle, the pin and the length in m of each. It needs `Life::keep_tethers`.
    pub fn tethers(self) -> impl Iterator<Item = ([u32; 2], f32)> + 'a {
        (0..).zip(&self.0.pattern.baked.tethers).flat_map(|(particle, pair)| {
            pair.iter().flatten().map(move |it| ([particle, it.pin], it.length))
        })
    }

    /// `None` without a guide, and for a piece that is torn off.
    pub fn goal(self, particle: usize) -> Option<Goal> {
        let Instance { packed, anchors, .. } = self.0;
        let guide = packed.guides.get(*packed.stored_at.get(particle)? as usize)?;
        let pose = |anchor: usize| anchors[anchor].world_from_rest.as_affine3a();
        let normal = guide.mix(|it| pose(it).transform_vector3a(guide.normal.into()));
        (!guide.is_loose()).then(|| Goal {
            position: guide.mix(|it| pose(it).transform_point3a(guide.rest.into())).into(),
            normal: normal.normalize_or_zero().into(),
            freedom: guide.freedom,
        })
    }

    /// The width in m of the cells that the GPU's hash sorts a particle into.
    pub fn cell_width(self, particle: usize, thickness: f32) -> f32 {
        (LIST_RANGE * self.sizes()[particle].abs().max(thickness)).log2().ceil().exp2()
    }
}
