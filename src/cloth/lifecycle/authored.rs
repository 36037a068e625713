//! Reads what a cloth is built from, and whether that has changed.

use bevy::{
    camera::visibility::DynamicSkinnedMeshBounds,
    ecs::{entity_disabling::Disabled, query::QueryData},
    math::DAffine3,
    mesh::skinning::SkinnedMesh,
    platform::collections::HashSet,
    prelude::*,
};

use super::{
    instance::Tie,
    life::{Life, Morphs, Stage},
    shape::{Recipe, Source},
};
use crate::cloth::{
    components::{ClothProblem, *},
    embedded::SavedTies,
};

/// The meshes that this frame's events name.
#[derive(Default)]
pub(crate) struct MeshNews {
    added: HashSet<AssetId<Mesh>>,
    modified: HashSet<AssetId<Mesh>>,
}

impl MeshNews {
    pub fn read<'a>(&mut self, events: impl Iterator<Item = &'a AssetEvent<Mesh>>) {
        self.added.clear();
        self.modified.clear();
        for event in events {
            match *event {
                AssetEvent::Added { id } => self.added.insert(id),
                AssetEvent::Modified { id } => self.modified.insert(id),
                _ => false,
            };
        }
    }
}

#[derive(QueryData)]
pub(crate) struct Authored {
    pub entity: Entity,
    pub cloth: Ref<'static, Cloth>,
    pub transform: &'static Transform,
    pub pins: Option<&'static Pins>,
    pub particles: Option<Ref<'static, ClothParticles>>,
    pub constraints: Option<Ref<'static, ClothConstraints>>,
    pub mask: Option<Ref<'static, PinMask>>,
    pub detail: Option<Ref<'static, ClothDetail>>,
    pub skinned: Option<Ref<'static, SkinnedMesh>>,
    pub skin: Option<&'static ClothSkin>,
    pub mesh: Option<&'static Mesh3d>,
    pub has_skinned_bounds: Has<DynamicSkinnedMeshBounds>,
    pub morphs: Option<&'static Morphs>,
    pub has_pressure: Has<Pressure>,
    pub fabric: Option<&'static Fabric>,
    pub self_collision: Option<&'static SelfCollision>,
    saved_ties: Option<&'static SavedTies>,
    pub has_guide: Has<ClothGuide>,
    pub colors_are_paint: Has<ColorsArePaint>,
    pub is_disabled: Has<Disabled>,
}

impl AuthoredItem<'_, '_> {
    /// Which it has of the components whose coming or going restarts it.
    pub fn extras(&self) -> [bool; 4] {
        [self.mask.is_some(), self.detail.is_some(), self.skeleton().is_some(), self.has_guide]
    }

    pub fn skeleton(&self) -> Option<Skeleton<'_>> {
        ClothSkin::newest(self.skinned.as_deref(), self.skin)
    }

    pub(super) fn saved_ties(&self) -> Vec<Tie> {
        let saved = self.saved_ties.iter().flat_map(|it| it.anchors.iter().zip(&it.poses));
        let tie = |(&anchor, pose): (&Entity, &[f64; 12])| Tie {
            anchor: Some(anchor),
            anchor_from_local: Some(DAffine3::from_cols_array(pose))
                .filter(|it| it.inverse().is_finite()),
        };
        saved.map(tie).collect()
    }

    pub fn has_new_source(&self, stage: &Stage, news: &MeshNews) -> bool {
        // A file that failed to load arrives as a new asset once it is mended.
        let is_news = |mesh: &Handle<Mesh>| {
            let has_failed = matches!(stage, Stage::Failed(_));
            news.modified.contains(&mesh.id()) || (has_failed && news.added.contains(&mesh.id()))
        };
        self.cloth.is_changed()
            || self.mask.as_ref().is_some_and(DetectChanges::is_changed)
            || self.skinned.as_ref().is_some_and(DetectChanges::is_changed)
            || self
                .detail
                .as_ref()
                .is_some_and(|it| it.is_changed() || it.drawn.iter().any(is_news))
            || match &*self.cloth {
                Cloth::Mesh(mesh) => is_news(mesh),
                Cloth::Sheet { .. } => false,
                Cloth::ByHand => {
                    self.particles.as_ref().is_some_and(DetectChanges::is_changed)
                        || self.constraints.as_ref().is_some_and(DetectChanges::is_changed)
                }
            }
    }

    /// `None` while a mesh or the skin loads.
    pub(super) fn recipe<'a>(
        &self,
        life: &Life,
        read_mesh: impl Fn(&Handle<Mesh>) -> Result<Option<&'a Mesh>, ClothProblem>,
    ) -> Result<Option<Recipe>, ClothProblem> {
        let read = |handle: &Handle<Mesh>| read_mesh(handle).map(Option::<&Mesh>::cloned);
        let detail = self.detail.as_deref().cloned().unwrap_or_default();
        detail.check()?;
        let source = match (&*self.cloth, &self.particles, &self.constraints) {
            (Cloth::Mesh(handle), ..) => read(handle)?.map(|mesh| Source::Mesh(mesh.into())),
            (&Cloth::Sheet { size, vertices }, ..) => Some(Source::Sheet { size, vertices }),
            (Cloth::ByHand, Some(particles), Some(constraints)) => {
                Some(Source::ByHand((**particles).clone(), (**constraints).clone()))
            }
            (Cloth::ByHand, ..) => return Err(ClothProblem::Empty),
        };
        let drawn = detail.drawn.as_ref().map(read).transpose()?;
        let awaits_skin =
            self.skeleton().is_some_and(|it| !it.1.is_empty()) && life.joints.is_empty();
        let is_waiting = awaits_skin || matches!(drawn, Some(None));
        Ok(source.filter(|_| !is_waiting).map(|source| Recipe {
            source,
            pins: life.pins.clone(),
            mask: self.mask.as_ref().map(|it| it.0.clone()),
            colors_are_paint: self.colors_are_paint,
            joint_count: life.joints.len(),
            subdivisions: detail.subdivisions,
            drawn: drawn.flatten(),
        }))
    }
}
