//! Leaves each attachment in just the steps that its cloths take.

use bevy::{platform::collections::HashMap, prelude::*};
use drape_core::abi::{AttachmentConstraint, FORCE, LIVE, MERGED};

use crate::cloth::runtime::{FrameBuilder, FrameEntry, SolverCloth};

pub(super) fn trim_attachments(
    cloths: Query<(Entity, &SolverCloth, &FrameEntry)>,
    mut builder: ResMut<FrameBuilder>,
    mut in_slots: Local<HashMap<u32, Entity>>,
) {
    let FrameBuilder { frame, ticks, merged, .. } = &mut *builder;
    if ticks.iter().all(|it| it.attachments.is_empty()) {
        return;
    }
    in_slots.clear();
    in_slots.extend(cloths.iter().map(|(entity, cloth, _)| (cloth.slot(), entity)));
    let is_in = |kind: u32, attachment: &AttachmentConstraint| {
        attachment.ends(&frame.terms).iter().all(|end| {
            in_slots.get(&end.slot).and_then(|&it| cloths.get(it).ok()).is_some_and(
                |(_, cloth, entry)| {
                    entry.params.step_kind == kind
                        && !cloth.packed.is_stopped(end.particle as usize, &entry.stopped)
                },
            )
        })
    };

    // Each tick has the same grabs and seams, in one order, and forces of its own.
    let lagging = |step: usize| ticks[step].attachments.iter().filter(|it| is_in(MERGED, it));
    merged.attachments.extend(lagging(0).filter(|it| it.kind != FORCE));
    for step in 1..ticks.len() {
        let later = lagging(step).filter(|it| it.kind != FORCE);
        merged.attachments.iter_mut().zip(later).for_each(|(all, it)| all.travel += it.travel);
    }
    let forces = (0..ticks.len()).flat_map(lagging).filter(|it| it.kind == FORCE);
    merged.attachments.extend(
        forces.map(|&it| AttachmentConstraint { force: it.force / ticks.len() as f32, ..it }),
    );
    ticks.iter_mut().for_each(|step| step.attachments.retain(|it| is_in(LIVE, it)));
}
