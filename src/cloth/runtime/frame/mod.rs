//! Builds each frame's `SolverFrame` from what the subjects add, and hands it to the backend.

mod builder;
mod commit;
mod entries;
mod needs;
mod params;
mod settling;
mod status;
mod wearers;

pub(crate) use builder::{FrameBuilder, StandIn, StepBuilder};
pub(crate) use wearers::Wearers;

use bevy::prelude::*;
use builder::begin_frame;
use commit::{commit_ticks, list_cloths, step_solver};
use entries::{assign_roles, begin_entries, count_settling_steps};
use needs::{follow_tears, gather_needs};
use params::apply_scales;
use settling::{commit_settling, plan_settling};
use status::{await_new_cloth, report_problems, update_statuses};

use crate::cloth::runtime::{
    resources::{AddToStage, FrameSchedule, FrameSystems},
    state::{Jumps, SolverCloth},
};

pub(super) fn plugin(app: &mut App) {
    let has_settlers = |builder: Res<FrameBuilder>| builder.has_settlers;
    app.init_resource::<FrameBuilder>()
        .configure_sets(FrameSchedule, FrameSystems::Settling.run_if(has_settlers))
        .add_observer(await_new_cloth)
        .register_required_components::<SolverCloth, Jumps>();
    app.add_to_stage(
        FrameSystems::Begin,
        (begin_frame, begin_entries, follow_tears, report_problems),
    )
    .add_to_stage(FrameSystems::Roles, (count_settling_steps, assign_roles, apply_scales))
    .add_to_stage(FrameSystems::Gather, gather_needs)
    .add_to_stage(FrameSystems::Settling, plan_settling)
    .add_to_stage(
        FrameSystems::Commit,
        (commit_ticks, commit_settling.run_if(has_settlers), list_cloths),
    )
    .add_to_stage(FrameSystems::Finish, update_statuses)
    .add_to_stage(FrameSystems::Step, step_solver);
}
