//! The anchors' part of a snapshot.

use bevy::{ecs::entity_disabling::Disabled, math::DAffine3, prelude::*};

use super::{
    anchor::{Anchor, Anchors},
    inertia::{Inertia, Velocities},
};
use crate::cloth::{
    rest::RestData,
    runtime::FrameEntry,
    snapshot::{Restored, SavedAffine, SavedAnchor, SavedAnchors, SavedVelocities, SnapshotDrafts},
};

pub(super) fn save_anchors(
    mut cloths: Query<(&RestData, &Anchors, &mut SnapshotDrafts), Allow<Disabled>>,
) {
    for (rest, anchors, mut drafts) in &mut cloths {
        let Some(draft) = drafts.open_draft() else { continue };
        let save = |anchor: &Anchor| SavedAnchor {
            anchor_from_rest: anchor.anchor_from_rest.map(|it| it.to_cols_array()),
            world_from_rest: anchor.world_from_rest.to_cols_array(),
        };
        let [felt, carried] = [anchors.inertia.felt, anchors.inertia.carried]
            .map(|it| SavedVelocities { linear: it.linear.into(), angular: it.angular.into() });
        draft.anchors = SavedAnchors {
            pin_checksum: rest.pin_checksum,
            rest_from_local: rest.rest_from_local().to_cols_array(),
            list: anchors.list.iter().map(save).collect(),
            felt,
            carried,
        };
    }
}

/// With other pins than were saved, the anchors stay, and the pins glide to them.
pub(super) fn restore_anchors(
    mut cloths: Query<(&RestData, &FrameEntry, &mut Anchors)>,
    restored: Res<Restored>,
) {
    for (entity, saved, motion) in &restored.cloths {
        let (Ok((rest, entry, mut anchors)), saved) = (cloths.get_mut(*entity), &saved.anchors)
        else {
            continue;
        };
        let [felt, carried] = [saved.felt, saved.carried]
            .map(|it| Velocities { linear: it.linear.into(), angular: it.angular.into() });
        anchors.inertia = Inertia { felt, carried };
        anchors.inertia.turn(motion.matrix3);
        // A cloth is restored in the world's space.
        anchors.move_by(entry.space.drawn);
        if saved.pin_checksum != rest.pin_checksum || saved.list.len() != anchors.list.len() {
            continue;
        }
        let [then, now] =
            [DAffine3::from_cols_array(&saved.rest_from_local), rest.rest_from_local()];
        let from_rest = |map: &SavedAffine| match then == now {
            true => DAffine3::from_cols_array(map),
            false => DAffine3::from_cols_array(map) * then * now.inverse(),
        };
        for (anchor, saved) in anchors.list.iter_mut().zip(&saved.list) {
            anchor.anchor_from_rest = saved.anchor_from_rest.as_ref().map(from_rest);
            anchor.world_from_rest = *motion * from_rest(&saved.world_from_rest);
            anchor.before = anchor.world_from_rest;
        }
    }
}
