//! Gives each cloth its wearer, so that it meets no other character.

use bevy::prelude::*;
use drape_core::abi::NO_WEARER;

use crate::cloth::{
    anchors::Anchors,
    rest::RestData,
    runtime::{FrameEntry, Wearers},
};

pub(crate) fn find_wearers(
    mut cloths: Query<(Entity, &RestData, &Anchors, &mut FrameEntry)>,
    wearers: Wearers,
) {
    for (entity, rest, anchors, mut entry) in &mut cloths {
        let holders = match rest.wearer() {
            Some(wearer) if wearer.is_alone => &anchors.list[wearer.anchor..=wearer.anchor],
            _ => &anchors.list,
        };
        let mut ids = (holders.iter().filter_map(|it| it.entity))
            .map(|it| wearers.id_of(it))
            .filter(|&it| it != NO_WEARER);
        entry.params.wearer = match ids.next() {
            // A sheet that two characters carry must meet both.
            Some(first) if ids.any(|it| it != first) => NO_WEARER,
            Some(first) => first,
            None => wearers.id_of(entity),
        };
    }
}
