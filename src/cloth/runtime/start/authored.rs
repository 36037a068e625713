//! Reads what a cloth is baked from.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData, system::SystemParam},
    mesh::skinning::SkinnedMesh,
    prelude::*,
};

use super::build_state::{BuildState, Extras};
use crate::cloth::{
    components::{
        Cloth, ClothConstraints, ClothDetail, ClothGuide, ClothPaint, ClothPart, ClothParticles,
        ClothParts, ClothProblem, ClothSkin, ColorsArePaint, PinMask, Pins, Pressure, Skeleton,
    },
    rest::{BakeInput, ShapeSource, SourceMesh},
    runtime::resources::MeshSource,
};

#[derive(QueryData)]
pub(crate) struct Authored {
    pub entity: Entity,
    pub cloth: Ref<'static, Cloth>,
    pub pins: Option<&'static Pins>,
    pub particles: Option<Ref<'static, ClothParticles>>,
    pub constraints: Option<Ref<'static, ClothConstraints>>,
    pub mask: Option<Ref<'static, PinMask>>,
    pub paint: Option<Ref<'static, ClothPaint>>,
    pub parts: Option<Ref<'static, ClothParts>>,
    pub detail: Option<Ref<'static, ClothDetail>>,
    pub skinned: Option<Ref<'static, SkinnedMesh>>,
    pub skin: Option<&'static ClothSkin>,
    pub has_guide: Has<ClothGuide>,
    pub has_pressure: Has<Pressure>,
    pub colors_are_paint: Has<ColorsArePaint>,
    pub is_disabled: Has<Disabled>,
}

/// What a cloth is baked from that is not on its own entity.
#[derive(SystemParam)]
pub(crate) struct BakeSources<'w, 's> {
    pub meshes: MeshSource<'w>,
    pub(super) part_paint: Query<'w, 's, PartPaint, Allow<Disabled>>,
}

#[derive(QueryData)]
pub(super) struct PartPaint {
    pub mask: Option<Ref<'static, PinMask>>,
    pub paint: Option<Ref<'static, ClothPaint>>,
    colors_are_paint: Has<ColorsArePaint>,
    is_cloth: Has<Cloth>,
}

impl BakeSources<'_, '_> {
    /// `None` while the mesh loads. A part whose entity is gone is simulated all the same.
    fn read_part(&self, part: &ClothPart) -> Result<Option<SourceMesh>, ClothProblem> {
        let own = self.part_paint.get(part.entity).ok();
        if own.as_ref().is_some_and(|it| it.is_cloth) {
            let cause =
                "one of its `ClothParts` is a `Cloth` itself; remove that component, or the part";
            return Err(ClothProblem::UnusableMesh(cause.into()));
        }
        let own = own.as_ref();
        Ok(self.meshes.read(&part.mesh)?.map(|mesh| SourceMesh {
            mesh: mesh.clone(),
            mask: own.and_then(|it| Some(it.mask.as_ref()?.0.clone())),
            factors: own.and_then(|it| it.paint.as_deref().cloned()).unwrap_or_default(),
            colors_are_paint: own.is_some_and(|it| it.colors_are_paint),
        }))
    }
}

impl AuthoredItem<'_, '_> {
    pub fn parts(&self) -> &[ClothPart] {
        self.parts.as_ref().map_or(&[], |it| &it.0)
    }

    /// The entities that draw the cloth: its own, and then its parts'.
    pub fn drawers(&self) -> impl Iterator<Item = Entity> {
        std::iter::once(self.entity).chain(self.parts().iter().map(|it| it.entity))
    }

    pub(super) fn extras(&self) -> Extras {
        Extras {
            has_mask: self.mask.is_some(),
            has_paint: self.paint.is_some(),
            has_parts: self.parts.is_some(),
            has_detail: self.detail.is_some(),
            has_skin: self.skeleton().is_some(),
            has_guide: self.has_guide,
        }
    }

    pub fn skeleton(&self) -> Option<Skeleton<'_>> {
        ClothSkin::newest(self.skinned.as_deref(), self.skin)
    }

    pub fn has_joints(&self) -> bool {
        self.skeleton().is_some_and(|(_, joints)| !joints.is_empty())
    }

    /// `None` while a mesh or the skin loads.
    pub fn bake_input(
        &self,
        state: &BuildState,
        sources: &BakeSources,
    ) -> Result<Option<BakeInput>, ClothProblem> {
        let read = |handle: &Handle<Mesh>| sources.meshes.read(handle).map(Option::<&Mesh>::cloned);
        let detail = self.detail.as_deref().cloned().unwrap_or_default();
        detail.check()?;
        let source = match (&*self.cloth, &self.particles, &self.constraints) {
            (Cloth::Mesh(handle), ..) => read(handle)?.map(|mesh| ShapeSource::Mesh(mesh.into())),
            (&Cloth::Sheet { size, vertices }, ..) => Some(ShapeSource::Sheet { size, vertices }),
            (Cloth::ByHand, Some(particles), Some(constraints)) => {
                Some(ShapeSource::ByHand((**particles).clone(), (**constraints).clone()))
            }
            (Cloth::ByHand, ..) => return Err(ClothProblem::Empty),
        };
        let drawn = detail.drawn.as_ref().map(read).transpose()?;
        let joint_count = state.conditions.joint_count;
        let is_waiting = (self.has_joints() && joint_count == 0) || matches!(drawn, Some(None));
        let parts = self.parts().iter().map(|it| sources.read_part(it));
        let parts: Option<Vec<SourceMesh>> = parts.collect::<Result<_, _>>()?;
        Ok(source.filter(|_| !is_waiting).zip(parts).map(|(source, parts)| BakeInput {
            source,
            parts,
            has_pressure: self.has_pressure,
            keeps_all: state.keeps_all,
            first_pins: None,
            is_on_bone: state.conditions.is_on_bone,
            up: state.conditions.up,
            pins: state.pins.clone(),
            mask: self.mask.as_ref().map(|it| it.0.clone()),
            factors: self.paint.as_deref().cloned().unwrap_or_default(),
            colors_are_paint: self.colors_are_paint,
            has_guide: self.has_guide,
            joint_count,
            subdivisions: self.detail.as_ref().map(|it| it.subdivisions),
            smoothing: detail.smoothing,
            drawn: drawn.flatten(),
        }))
    }
}
