//! Builds one cloth from copies of what was authored, so that any thread can do it.

use bevy::{math::DAffine3, prelude::*};
use drape_core::{cpu::CpuCloth, frame::PackedCloth};

use super::{
    arena::{Arenas, Lease},
    pattern::Pattern,
    shape::{Recipe, Shape},
};
use crate::cloth::{
    components::{ClothBackend, ClothProblem},
    rest::Drawing,
};

pub(super) struct Order {
    pub recipe: Recipe,
    pub has_guide: bool,
    pub world_from_local: DAffine3,
    pub backend: ClothBackend,
    /// False in an app without mesh assets.
    pub is_drawn: bool,
    pub arenas: Arenas,
    pub slot: Lease,
}

/// A cloth that lacks only its place in the world and in the solver.
pub(crate) struct Built {
    pub(super) shape: Shape,
    pub(super) on_cpu: Option<CpuCloth>,
    pub(super) parts: Parts,
}

/// What an `Instance` keeps of a [`Built`].
pub(super) struct Parts {
    pub pattern: Pattern,
    pub packed: PackedCloth,
    /// With a copy of the mesh that it binds.
    pub drawing: Option<(Mesh, Drawing)>,
    pub slot: Lease,
}

impl Order {
    pub fn build(mut self) -> Result<Built, ClothProblem> {
        let Self { world_from_local, slot, .. } = self;
        let detail = self.recipe.drawn.take();
        let check_count = |count: u64| self.arenas.particles.check(count);
        let (pattern, mut shape) =
            Pattern::new(self.recipe, (self.has_guide, world_from_local), check_count)?;
        let (baked, mut packed) = (&pattern.baked, pattern.pack(slot.range.start));

        let Shape { vertex_particles, drawn, .. } = &mut shape;
        let bind = || match detail {
            Some(detail) => {
                Drawing::riding(drawn, &detail, (baked, &packed.stored_at), world_from_local)
            }
            None => {
                Drawing::new(drawn, vertex_particles, baked, &packed.stored_at, world_from_local)
            }
        };
        let mut drawing = self.is_drawn.then(bind).transpose()?.map(|it| (drawn.clone(), it));

        let on_cpu =
            (self.backend == ClothBackend::Cpu).then(|| CpuCloth::new(&mut packed, &baked.facets));
        if let (None, Some((mesh, drawing))) = (&on_cpu, &mut drawing) {
            drawing.interleave(mesh);
        }
        Ok(Built { shape, on_cpu, parts: Parts { pattern, packed, drawing, slot } })
    }
}
