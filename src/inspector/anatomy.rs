//! What the inspector may see of a running cloth. Particles are in the order of `ClothReadback`.

use bevy::{ecs::query::QueryData, math::DAffine3, prelude::*};
use drape_core::abi::{Guide, LIST_RANGE};

use crate::cloth::{
    anchors::{Anchors, Ties},
    components::PaintLayer,
    rest::{RestData, VertexHost},
    runtime::{FrameEntry, SolverCloth},
};

#[derive(QueryData)]
pub(super) struct Anatomy {
    rest: &'static RestData,
    cloth: &'static SolverCloth,
    anchors: &'static Anchors,
    entry: &'static FrameEntry,
}

/// A particle's animated pose, in the world.
pub(super) struct Goal {
    pub position: Vec3,
    pub normal: Vec3,
    /// The share of a `ClothGuide`'s distances that its paint leaves it.
    pub freedom: f32,
}

/// For each group of pins that holds a cloth: the anchor, or `None` for the world, and the cloth's pose in that.
pub(super) fn holds_of(cloth: EntityRef) -> Option<Vec<(Option<Entity>, DAffine3)>> {
    let Some((rest, anchors)) = cloth.get::<RestData>().zip(cloth.get::<Anchors>()) else {
        let ties = cloth.get::<Ties>()?.groups.iter();
        return Some(ties.filter_map(|it| Some((it.anchor, it.anchor_from_local?))).collect());
    };
    let groups = (0..).zip(&anchors.list[..anchors.list.len() - rest.anchor_bindings.joints.len()]);
    let holds = groups.filter_map(|(group, anchor)| {
        let is_pinning = rest.baked.pin_groups.contains(&Some(group));
        let from_rest = match anchor.entity {
            Some(_) => anchor.anchor_from_rest?,
            None => is_pinning.then_some(anchor.world_from_rest)?,
        };
        Some((anchor.entity, from_rest * rest.rest_from_local()))
    });
    Some(holds.collect())
}

impl<'a> AnatomyItem<'a, '_> {
    /// The rest shape, at the world's scale.
    pub fn rest_positions(&self) -> &'a [Vec3] {
        &self.rest.baked.positions
    }

    /// In m: about the length of each particle's edges.
    pub fn sizes(&self) -> &'a [f32] {
        &self.rest.baked.sizes
    }

    /// The index among `Pins::groups` of the one that holds each particle.
    pub fn pin_groups(&self) -> &'a [Option<u32>] {
        &self.rest.baked.pin_groups
    }

    /// The particle of each vertex, with those that subdivision added.
    pub fn vertex_particles(&self) -> &'a [Option<u32>] {
        &self.rest.vertex_particles
    }

    /// Whether a vertex rides on the cloth, and has no particle of its own.
    pub fn is_riding(&self, vertex: usize) -> bool {
        matches!(
            self.rest.reduction.hosts.get(vertex),
            Some(VertexHost::Nearest | VertexHost::Span(_))
        )
    }

    /// Whether a vertex is in a part of the mesh that is held all over, and so is not simulated.
    pub fn is_posed(&self, vertex: usize) -> bool {
        matches!(self.rest.reduction.hosts.get(vertex), Some(VertexHost::Pose(_)))
    }

    /// A particle's value in a layer of paint, unless that changes nothing.
    pub fn painted(&self, layer: PaintLayer, particle: usize) -> Option<f32> {
        let (baked, particle) = (&self.rest.baked, particle as u32);
        match layer {
            PaintLayer::MaxDistance => {
                let guide =
                    self.rest.anchor_bindings.guides.get(baked.original_of(particle) as usize)?;
                // Between a painted vertex and a free one, subdivision leaves a share of no limit.
                Some(guide.max_distance).filter(|&it| it < Guide::UNLIMITED.sqrt())
            }
            PaintLayer::Stiffness => Some(baked.factors_of(particle).x).filter(|&it| it != 1.0),
            PaintLayer::Mass => Some(baked.factors_of(particle).y).filter(|&it| it != 1.0),
        }
    }

    /// Each link and each edge of a triangle, once.
    pub fn edges(&self) -> Vec<[u32; 2]> {
        let sides = self.rest.baked.facets.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let mut edges: Vec<[u32; 2]> =
            sides.filter(|[a, b]| a != b).map(|[a, b]| [a.min(b), a.max(b)]).collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    /// Each tether's particle and pin, and its length in m. The baked cloth must be expanded.
    pub fn tethers(&self) -> impl Iterator<Item = ([u32; 2], f32)> + 'a {
        (0..).zip(&self.rest.baked.tethers).flat_map(|(particle, pair)| {
            pair.iter().flatten().map(move |it| ([particle, it.pin], it.length))
        })
    }

    /// A particle's animated pose: `None` without a guide, and for a piece that is torn off.
    pub fn goal(&self, particle: usize) -> Option<Goal> {
        let (packed, anchors) = (&self.cloth.packed, &self.anchors.list);
        let guide = packed.guides.get(*packed.solver_index_of.get(particle)? as usize)?;
        let pose = |anchor: usize| {
            (DAffine3::from_translation(self.entry.space.offset) * anchors[anchor].world_from_rest)
                .as_affine3a()
        };
        let normal = guide.mix(|it| pose(it).transform_vector3a(guide.normal.into()));
        (!guide.is_loose()).then(|| Goal {
            position: guide.mix(|it| pose(it).transform_point3a(guide.rest.into())).into(),
            normal: normal.normalize_or_zero().into(),
            freedom: guide.freedom,
        })
    }

    /// The width in m of the cells that the GPU's hash sorts a particle into.
    pub fn cell_width(&self, particle: usize, thickness: f32) -> f32 {
        (LIST_RANGE * self.sizes()[particle].abs().max(thickness)).log2().ceil().exp2()
    }
}
