//! Gives the cloths that lag their poses in the merged step.

use bevy::{
    math::{DMat3, DVec3},
    prelude::*,
};
use drape_core::abi::{MERGED, NONE, Pose};

use super::anchor::Anchors;
use crate::cloth::runtime::{FrameBuilder, FrameEntry, SolverCloth};

pub(super) fn merge_anchors(
    mut cloths: Query<(&SolverCloth, &FrameEntry, &mut Anchors)>,
    mut builder: ResMut<FrameBuilder>,
) {
    let FrameBuilder { ticks, merged, has_lagging_cloths: true, .. } = &mut *builder else {
        return;
    };
    let Some(last) = ticks.last() else { return };
    merged.anchors.extend(&last.anchors);
    let pace = (ticks.len() as f64).recip();
    for (cloth, entry, mut anchors) in
        cloths.iter_mut().filter(|it| it.1.params.step_kind == MERGED)
    {
        let (first, count) = (entry.params.first_anchor as usize, anchors.list.len());
        if !cloth.packed.guides.is_empty() {
            let starts = first + count..first + 2 * count;
            merged.anchors[starts.clone()].copy_from_slice(&ticks[0].anchors[starts]);
        }
        if entry.params.first_field != NONE {
            let at = first + entry.params.first_field as usize;
            let sum = |field: usize| {
                ticks.iter().map(|it| it.anchors[at + field]).reduce(Pose::plus_field)
            };
            let [kick, pushed] = [1, 2].map(|it| sum(it).unwrap_or(last.anchors[at]));
            // In its slow motion the cloth would feel its wearer as so much faster, so the excess carries it instead.
            let felt =
                [anchors.inertia_before, anchors.inertia].map(|it| it.felt.linear * (1.0 - pace));
            let even = |value: DVec3| Pose::field(DVec3::ZERO, value, DMat3::ZERO);
            merged.anchors[at..at + 3].copy_from_slice(&[
                last.anchors[at].plus_field(even(felt[1])),
                kick.plus_field(even(felt[1] - felt[0])),
                even(pushed.field_from(IVec3::ZERO).translation.as_dvec3() * pace * pace),
            ]);
        }
        // The cloth is drawn as the step leaves it.
        anchors.list.iter_mut().for_each(|it| it.before = it.world_from_rest);
    }
}
