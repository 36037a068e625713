//! What pulls on points of a cloth: seams, grabs and external forces. Each becomes an attachment constraint in its
//! step.

mod constraints;
mod forces;
mod grabs;
mod seams;

use bevy::prelude::*;
use constraints::color_attachments;
use forces::{apply_forces, date_forces};
use grabs::hold_grabs;
use seams::{hold_sewn_cloths, sew_seams};

use crate::cloth::runtime::{FrameSchedule, FrameSystems, TickSystems};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(FixedLast, date_forces.in_set(TickSystems::Collect)).add_systems(
        FrameSchedule,
        (
            hold_sewn_cloths.in_set(FrameSystems::Begin),
            apply_forces.in_set(FrameSystems::Forces),
            (sew_seams, hold_grabs).chain().in_set(FrameSystems::Attachments),
            color_attachments.in_set(FrameSystems::Trim),
        ),
    );
}
