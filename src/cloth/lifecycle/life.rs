//! What the plugin keeps on each cloth's entity, and takes back when that is no longer cloth.

use bevy::{
    camera::{
        primitives::Aabb,
        visibility::{DynamicSkinnedMeshBounds, NoAutoAabb},
    },
    ecs::entity_disabling::Disabled,
    mesh::skinning::SkinnedMesh,
    prelude::*,
    tasks::Task,
};

use super::{
    ClothActivity, ClothInfo, ClothStatus,
    instance::{Instance, Tie},
    order::Built,
};
use crate::cloth::components::{Cloth, ClothBackend, ClothProblem, Pins};

/// The plugin's own state for one cloth. It is not reflected, so scenes do not save it.
#[derive(Component, Default)]
pub(crate) struct Life {
    pub stage: Stage,
    /// The backend that it was started with, and the pins that it was last given.
    pub(super) backend: Option<ClothBackend>,
    pub(super) pins: Pins,
    /// `Authored::extras` then.
    pub(super) extras: [bool; 4],
    /// One for each joint of its skin.
    pub(super) joints: Vec<Tie>,
    /// They date from spawning and outlive restarts, because an anchor moves on while the cloth's
    /// own `Transform` stays behind. Moving that `Transform` makes new ones.
    pub(super) ties: Vec<Tie>,
    pub(super) tied_at: Transform,
    /// `Arenas::room` after the last attempt to build it.
    pub(super) room: u64,
    /// What drew the entity before it was cloth, and draws it whenever it is not built.
    pub(super) stand_in: Option<StandIn>,
    /// What ended the last attempt. It lasts through the next, so that it is not logged anew.
    pub last_problem: Option<ClothProblem>,
}

#[derive(Clone)]
pub(super) struct StandIn {
    pub(super) mesh: Mesh3d,
    pub(super) skin: Option<SkinnedMesh>,
    pub(super) has_skinned_bounds: bool,
    /// A mesh with morph targets and no weights is a validation error on WebGL2, which quits the app.
    pub(super) morphs: Option<Morphs>,
}

#[derive(Default)]
pub(crate) enum Stage {
    #[default]
    Loading,
    Building(Task<Result<Built, ClothProblem>>),
    Built(Box<Instance>),
    Failed(ClothProblem),
}

impl Life {
    pub fn instance_mut(&mut self) -> Option<&mut Instance> {
        match &mut self.stage {
            Stage::Built(instance) => Some(instance),
            _ => None,
        }
    }

    pub fn instance(&self) -> Option<&Instance> {
        match &self.stage {
            Stage::Built(instance) => Some(instance),
            _ => None,
        }
    }

    pub(super) fn instance_and_pins(&mut self) -> Option<(&mut Instance, &Pins)> {
        match &mut self.stage {
            Stage::Built(instance) => Some((instance, &self.pins)),
            _ => None,
        }
    }

    pub(super) fn remove_outputs(&self, entity: &mut EntityCommands) {
        entity.try_remove::<Outputs>();
        if let Some(StandIn { mesh, skin, has_skinned_bounds, morphs }) = self.stand_in.clone() {
            entity.try_insert(mesh).try_insert_if(DynamicSkinnedMeshBounds, || has_skinned_bounds);
            if let Some(skin) = skin {
                entity.try_insert(skin);
            }
            if let Some(morphs) = morphs {
                entity.try_insert(morphs);
            }
        }
    }

    /// Pins that hold a NaN equal nothing, not even themselves, and must not restart every frame.
    #[expect(clippy::eq_op, reason = "the comparison finds NaN")]
    pub(super) fn has_pins(&self, pins: &Pins) -> bool {
        self.pins == *pins || (self.pins != self.pins && pins != pins)
    }
}

/// What the plugin adds to a cloth that is built.
type Outputs = (Mesh3d, Morphs, Aabb, NoAutoAabb, ClothInfo);
#[cfg(feature = "gpu")]
pub(crate) type Morphs = bevy::mesh::morph::MeshMorphWeights;
/// Stands in for morph weights, which Bevy may lack without the `gpu` feature. No entity has it.
#[cfg(not(feature = "gpu"))]
#[derive(Component, Clone)]
pub(crate) struct Morphs;

/// Takes back what the plugin added, from entities that are no longer cloth.
pub(crate) fn stop_cloths(
    mut commands: Commands,
    former: Query<(Entity, &Life), (Without<Cloth>, Allow<Disabled>)>,
) {
    for (entity, life) in &former {
        let mut entity = commands.entity(entity);
        entity.try_remove::<(Life, ClothStatus, ClothActivity)>();
        if let Stage::Built(_) = life.stage {
            life.remove_outputs(&mut entity);
        }
    }
}
