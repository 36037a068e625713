//! What holds and carries a cloth: the anchors of its pins, the joints of its skin, and its guide.

mod anchor;
mod following;
mod guide;
mod inertia;
mod merging;
mod repinning;
mod resizing;
mod roles;
mod saving;
mod ties;

pub(crate) use anchor::{Anchor, Anchors, furthest_travel};
pub(crate) use inertia::Inertia;
#[cfg(feature = "avian")]
pub(crate) use roles::{Figure, is_figure};
pub(crate) use ties::Ties;

use bevy::prelude::*;
use following::{move_anchors, trace_anchors};
use guide::guide_cloths;
use merging::merge_anchors;
use repinning::{Repinning, repin_cloths, watch_pins};
use resizing::{Scaling, resize_cloths, restart_outgrown, set_thicknesses};
use roles::find_roles;
use saving::{restore_anchors, save_anchors};
use ties::{create_anchors, tie_cloths};

use crate::cloth::runtime::{AddToStage, BuildState, BuildSystems, FrameSystems, SolverCloth};

pub(super) fn plugin(app: &mut App) {
    app.add_to_stage(BuildSystems::RequestRestarts, (restart_outgrown, watch_pins))
        .add_to_stage(BuildSystems::Prepare, tie_cloths)
        .add_to_stage(BuildSystems::Start, create_anchors)
        .add_to_stage(BuildSystems::Repin, (repin_cloths, resize_cloths))
        .add_to_stage(BuildSystems::RestoreSubjects, restore_anchors)
        .add_to_stage(FrameSystems::Begin, find_roles)
        .add_to_stage(FrameSystems::Restarts, trace_anchors)
        .add_to_stage(FrameSystems::Anchors, move_anchors)
        .add_to_stage(FrameSystems::Parameters, (guide_cloths, set_thicknesses))
        .add_to_stage(FrameSystems::Trim, merge_anchors)
        .add_to_stage(FrameSystems::Save, save_anchors);
    app.register_required_components::<BuildState, Ties>()
        .register_required_components::<SolverCloth, Anchors>()
        .register_required_components::<SolverCloth, Scaling>()
        .register_required_components::<SolverCloth, Repinning>();
}
