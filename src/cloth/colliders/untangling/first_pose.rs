//! Starts a garment again when its wearer's first clip begins with a jump.
//!
//! A character is spawned in its file's pose, often with the arms out, and its animation starts some frames later. The hands
//! then get to the hips in one step, and would chop through a skirt.

use std::cell::LazyCell;

use bevy::{platform::collections::HashMap, prelude::*};
use drape_core::abi::{NO_WEARER, TAPERED};

use crate::cloth::runtime::{FrameBuilder, FrameEntry, StartCause};

/// In radians: a limb that turns by more than the first in one frame has jumped, and by more than the second has moved.
const JUMP: f32 = 0.5;
const STIR: f32 = 1e-3;

/// Whether the cloth's wearer has moved a limb since the cloth was built.
#[derive(Component, Default)]
pub(crate) struct HasStirred(bool);

pub(crate) fn restart_in_first_pose(
    mut cloths: Query<(&mut FrameEntry, &mut HasStirred)>,
    builder: Res<FrameBuilder>,
) {
    let turns = LazyCell::new(|| {
        let mut greatest = HashMap::<u32, f32>::new();
        let colliders = builder.ticks.first().map_or(&[][..], |it| &it.colliders);
        for (index, limb) in colliders.iter().enumerate().filter(|it| it.1.kind == TAPERED) {
            let turn: f32 = builder.ticks.iter().map(|it| it.colliders[index].turn.length()).sum();
            if turn > STIR {
                let most = greatest.entry(limb.wearer).or_default();
                *most = most.max(turn);
            }
        }
        greatest
    });
    for (mut entry, mut has_stirred) in &mut cloths {
        has_stirred.0 |= entry.start == Some(StartCause::Restored);
        if !has_stirred.0
            && entry.params.wearer != NO_WEARER
            && let Some(&turn) = turns.get(&entry.params.wearer)
        {
            has_stirred.0 = true;
            if turn > JUMP {
                entry.start.get_or_insert(StartCause::Teleported);
            }
        }
    }
}
