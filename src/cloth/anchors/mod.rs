//! What holds and carries a cloth: the anchors of its pins, the joints of its skin, and its guide.

mod anchor;
mod following;
mod guide;
mod inertia;
mod repinning;
mod saving;
mod ties;

pub(crate) use anchor::{Anchor, Anchors, furthest_travel};
pub(crate) use inertia::Inertia;
pub(crate) use ties::Ties;

use bevy::prelude::*;
use following::{move_anchors, trace_anchors};
use guide::guide_cloths;
use repinning::{Repinning, repin_cloths, watch_pins};
use saving::{restore_anchors, save_anchors};
use ties::{create_anchors, tie_cloths};

use crate::cloth::runtime::{
    BuildSchedule, BuildState, BuildSystems, FrameSchedule, FrameSystems, SolverCloth,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        BuildSchedule,
        (
            watch_pins.in_set(BuildSystems::RequestRestarts),
            tie_cloths.in_set(BuildSystems::Prepare),
            create_anchors.in_set(BuildSystems::Start),
            repin_cloths.in_set(BuildSystems::Repin),
            restore_anchors.in_set(BuildSystems::RestoreSubjects),
        ),
    )
    .add_systems(
        FrameSchedule,
        (
            trace_anchors.in_set(FrameSystems::Restarts),
            move_anchors.in_set(FrameSystems::Anchors),
            guide_cloths.in_set(FrameSystems::Parameters),
            save_anchors.in_set(FrameSystems::Save),
        ),
    );
    app.register_required_components::<BuildState, Ties>()
        .register_required_components::<SolverCloth, Anchors>()
        .register_required_components::<SolverCloth, Repinning>();
}
