//! What pulls on points of a cloth: seams, grabs and external forces. Each becomes an attachment constraint in its
//! step.

mod constraints;
mod forces;
mod grabs;
mod seams;
mod trimming;

use bevy::prelude::*;
use constraints::color_attachments;
use forces::{apply_forces, date_forces};
use grabs::hold_grabs;
use seams::{hold_sewn_cloths, sew_seams};
use trimming::trim_attachments;

use crate::cloth::runtime::{AddToStage, FrameSystems, TickSystems};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(FixedLast, date_forces.in_set(TickSystems::Collect))
        .add_to_stage(FrameSystems::Begin, hold_sewn_cloths)
        .add_to_stage(FrameSystems::Forces, apply_forces)
        .add_to_stage(FrameSystems::Attachments, (sew_seams, hold_grabs))
        .add_to_stage(FrameSystems::Trim, (trim_attachments, color_attachments));
}
