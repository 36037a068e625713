//! Keeps a mesh's own morph targets working while it is cloth.

use bevy::{
    mesh::morph::{MeshMorphWeights, MorphWeights},
    prelude::*,
};

use super::{
    motion_vectors::weights_showing,
    outputs::{Shown, StandIn},
};
use crate::cloth::runtime::VertexBinding;

pub(super) fn apply_morphs(
    mut commands: Commands,
    cloths: Query<&VertexBinding>,
    mut all_shown: Query<(&mut Shown, &mut StandIn, Option<&MeshMorphWeights>)>,
    referenced: Query<&MorphWeights>,
) {
    for bound in cloths.iter().flat_map(|it| &it.0).filter(|it| it.drawing.has_morph_targets()) {
        let Ok((mut shown, mut stand_in, present)) = all_shown.get_mut(bound.entity) else {
            continue;
        };
        // The drawn mesh has no use for the game's weights, and may have its own for motion vectors.
        let is_ours = |it: &MeshMorphWeights| {
            let ours = shown.morph_target.map(weights_showing);
            matches!(it, MeshMorphWeights::Value { weights } if ours.is_some_and(|it| weights[..] == it))
        };
        if let Some(given) = present.filter(|it| !is_ours(it)) {
            stand_in.morphs = Some(given.clone());
            commands.entity(bound.entity).try_remove::<MeshMorphWeights>();
        }
        let weights = match &stand_in.morphs {
            Some(MeshMorphWeights::Value { weights }) => weights,
            Some(MeshMorphWeights::Reference(it)) => {
                referenced.get(*it).map_or(&[][..], MorphWeights::weights)
            }
            None => &[],
        };
        let is_current = match &shown.morphed {
            Some((_, known)) => {
                known.iter().map(|it| it.to_bits()).eq(weights.iter().map(|it| it.to_bits()))
            }
            None => weights.iter().all(|&it| it == 0.0),
        };
        if !is_current {
            shown.morphed = Some((bound.drawing.morphed(weights).into(), weights.into()));
            shown.written = None;
        }
    }
}
