//! Reads what a cloth is baked from.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    mesh::skinning::SkinnedMesh,
    prelude::*,
};

use super::build_state::{BuildState, Extras};
use crate::cloth::{
    components::{
        Cloth, ClothConstraints, ClothDetail, ClothGuide, ClothPaint, ClothParticles, ClothProblem,
        ClothSkin, ColorsArePaint, PinMask, Pins, Skeleton,
    },
    rest::{BakeInput, ShapeSource},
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
    pub detail: Option<Ref<'static, ClothDetail>>,
    pub skinned: Option<Ref<'static, SkinnedMesh>>,
    pub skin: Option<&'static ClothSkin>,
    pub has_guide: Has<ClothGuide>,
    pub colors_are_paint: Has<ColorsArePaint>,
    pub is_disabled: Has<Disabled>,
}

impl AuthoredItem<'_, '_> {
    pub(super) fn extras(&self) -> Extras {
        Extras {
            has_mask: self.mask.is_some(),
            has_paint: self.paint.is_some(),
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
        meshes: &MeshSource,
    ) -> Result<Option<BakeInput>, ClothProblem> {
        let read = |handle: &Handle<Mesh>| meshes.read(handle).map(Option::<&Mesh>::cloned);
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
        Ok(source.filter(|_| !is_waiting).map(|source| BakeInput {
            source,
            pins: state.pins.clone(),
            mask: self.mask.as_ref().map(|it| it.0.clone()),
            factors: self.paint.as_deref().cloned().unwrap_or_default(),
            colors_are_paint: self.colors_are_paint,
            has_guide: self.has_guide,
            joint_count,
            subdivisions: detail.subdivisions,
            drawn: drawn.flatten(),
        }))
    }
}
