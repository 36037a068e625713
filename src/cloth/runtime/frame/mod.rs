//! Builds each frame's `SolverFrame` from what the subjects add, and hands it to the backend.

mod builder;
mod commit;
mod entries;
mod params;
mod status;

pub(crate) use builder::{FrameBuilder, StepBuilder};

use bevy::prelude::*;
use builder::begin_frame;
use commit::{commit_settling, commit_ticks, list_cloths, step_solver};
use entries::{assign_roles, begin_entries, gather_needs};
use status::{report_problems, update_statuses};

use crate::cloth::runtime::resources::{FrameSchedule, FrameSystems};

pub(super) fn plugin(app: &mut App) {
    let has_settlers = |builder: Res<FrameBuilder>| builder.has_settlers;
    app.init_resource::<FrameBuilder>()
        .configure_sets(FrameSchedule, FrameSystems::Settling.run_if(has_settlers))
        .add_systems(
            FrameSchedule,
            (
                (begin_frame, begin_entries, report_problems).in_set(FrameSystems::Begin),
                assign_roles.in_set(FrameSystems::Roles),
                gather_needs.in_set(FrameSystems::Gather),
                (list_cloths, commit_ticks, commit_settling.run_if(has_settlers))
                    .chain()
                    .in_set(FrameSystems::Commit),
                update_statuses.in_set(FrameSystems::Finish),
                step_solver.in_set(FrameSystems::Step),
            ),
        );
}
