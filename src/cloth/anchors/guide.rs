//! Keeps a cloth near its animated pose, as its `ClothGuide` says.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::anchor::Anchors;
use crate::cloth::{
    components::ClothGuide,
    runtime::{FrameEntry, Reporter, SolverCloth},
};

/// In m: stands for a distance that the guide does not limit.
const UNLIMITED: f32 = 1e15;

pub(super) fn guide_cloths(
    mut cloths: Query<
        (Entity, &SolverCloth, Option<&ClothGuide>, &mut Anchors, &mut FrameEntry),
        Allow<Disabled>,
    >,
    mut reporter: Reporter,
) {
    for (entity, cloth, guide, mut anchors, mut entry) in &mut cloths {
        let guide = reporter.checked(entity, guide, ClothGuide::check);
        let guide = guide.filter(|_| !cloth.packed.guides.is_empty()).unwrap_or_default();
        anchors.simulated_share = guide.blend;
        if entry.needs_params() {
            let params = &mut entry.params;
            params.is_guided =
                u32::from(guide.max_distance.or(guide.backstop).is_some() || guide.pull > 0.0);
            params.is_guided |= u32::from(cloth.packed.has_max_distances);
            [params.max_distance, params.backstop] =
                [guide.max_distance, guide.backstop].map(|it| it.unwrap_or(UNLIMITED));
            params.pull = guide.pull;
        }
    }
}
