//! The order of a frame.
//!
//! The systems are small and mostly share one resource, so they run in schedules of their own, on one thread: a task
//! for each would cost more than its work. That thread is the main one.
//! The order of the subjects means nothing, so what one needs of another goes in a later stage.

use bevy::{
    asset::AssetEventSystems, camera::visibility::VisibilitySystems, ecs::schedule::ScheduleLabel,
    prelude::*,
};

use super::stages::{Stage, add_schedule};
use crate::cloth::{components::ClothSystems, solver::BackendSystems};

/// Runs in [`ClothSystems::Build`].
#[derive(ScheduleLabel, Debug, Default, Clone, PartialEq, Eq, Hash)]
pub(crate) struct BuildSchedule;

/// Runs first in [`ClothSystems::Queue`].
#[derive(ScheduleLabel, Debug, Default, Clone, PartialEq, Eq, Hash)]
pub(crate) struct FrameSchedule;

/// Runs second in [`ClothSystems::Queue`], and for results that came late in [`ClothSystems::Receive`].
#[derive(ScheduleLabel, Debug, Default, Clone, PartialEq, Eq, Hash)]
pub(crate) struct ResultSchedule;

/// Runs last in [`ClothSystems::Queue`].
#[derive(ScheduleLabel, Debug, Default, Clone, PartialEq, Eq, Hash)]
pub(crate) struct DrawSchedule;

/// The sets of [`ClothSystems::Tick`], in order.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum TickSystems {
    /// Subjects note what this tick's step is to take.
    Collect,
    /// The clock counts the step.
    Count,
}

/// The stages of [`BuildSchedule`], in order.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum BuildSystems {
    /// Finds the cloths that are new, gone, or made from something that has changed.
    Detect,
    /// Subjects ask for further restarts, through `BuildState::must_restart`.
    RequestRestarts,
    /// Cloths that restart give up their room in the solver.
    Stop,
    /// Subjects say where a cloth starts and whether it must wait, in `BuildState::conditions`.
    Prepare,
    /// Bakes cloths, and gives those that are baked a `SolverCloth`.
    Bake,
    /// Subjects fill their own components, for each `Added<SolverCloth>`.
    Start,
    /// Running cloths take their new pins.
    Repin,
    /// Snapshots are restored.
    Restore,
    /// Subjects take their own parts of those snapshots.
    RestoreSubjects,
    /// Cloths tear and are cut.
    Tear,
    /// Entities get the meshes that show all this.
    Show,
}

impl Stage for BuildSystems {
    type Schedule = BuildSchedule;
}

/// The stages of [`FrameSchedule`], in order. A subject adds to `FrameBuilder` what is the world's, and to each cloth's
/// `FrameEntry` what is that cloth's.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum FrameSystems {
    /// Checks the settings, and finds when the frame's steps end.
    Time,
    /// Empties the builder and the entries. Subjects do what must precede the tracking of any pose.
    Begin,
    /// Colliders go into each step.
    Colliders,
    /// Cloths go along with a teleport of their entity, and into or out of a vehicle's space.
    Spaces,
    /// Colliders are copied into those spaces.
    Copies,
    /// Rigid bodies and the wind go into each step.
    Surroundings,
    /// Bone chains take those steps, and their bones are written before any cloth follows them.
    Chains,
    /// Anchors are traced, and may have their cloth start again.
    Restarts,
    /// Cloths that start across a limb ask to settle.
    Untangle,
    /// Decides which cloths are live, settle or sit the frame out, and gives them their fabric.
    Roles,
    /// Cloths find the rigid bodies that they pull on or bear, which can change their time scale.
    Loads,
    /// External forces go into their steps.
    Forces,
    /// Anchors' poses go into each step.
    Anchors,
    /// Subjects set each cloth's parameters, and ask for the substeps that it needs.
    Parameters,
    /// Seams and grabs go into each step.
    Attachments,
    /// Decides which live cloths sleep, pause or take fewer substeps.
    Activity,
    /// Gives each cloth its kind of step, and merges the ticks for those that lag.
    Gather,
    /// Subjects drop, merge or order their records, now that it is known who steps.
    Trim,
    /// Colliders and the wind go into the step that settles cloths. It runs only if some cloth does.
    Settling,
    /// Turns the builder into the `SolverFrame`, and moves the clock on.
    Commit,
    /// Subjects go back to what a snapshot had, for the next frame to start from.
    Rewind,
    /// Sets statuses, and forgets what no step used.
    Finish,
    /// The backend takes the steps.
    Step,
    /// Snapshots that are asked for get a draft.
    Draft,
    /// Subjects add their parts to those drafts.
    Save,
    /// Asks the backend for each cloth's state.
    Request,
}

impl Stage for FrameSystems {
    type Schedule = FrameSchedule;
}

/// The stages of [`ResultSchedule`], in order.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ResultSystems {
    /// Fills `Deliveries`.
    Collect,
    /// Subjects read the deliveries.
    Read,
    /// Empties the deliveries into each cloth's measurement and readback.
    TakeIn,
}

impl Stage for ResultSystems {
    type Schedule = ResultSchedule;
}

/// The stages of [`DrawSchedule`], in order.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum DrawSystems {
    /// Morph targets and culling bounds.
    Prepare,
    /// The backend writes the vertices.
    Draw,
    /// Entities go to the points of cloth that they are attached to.
    Attach,
    /// Forgets the problems that were not reported again.
    Finish,
}

impl Stage for DrawSystems {
    type Schedule = DrawSchedule;
}

pub(super) fn add_schedules(app: &mut App) {
    add_schedule::<BuildSystems>(app);
    add_schedule::<FrameSystems>(app);
    add_schedule::<ResultSystems>(app);
    add_schedule::<DrawSystems>(app);
    app.configure_sets(
        FixedLast,
        (TickSystems::Collect, TickSystems::Count).chain().in_set(ClothSystems::Tick),
    )
    .configure_sets(PreUpdate, {
        use BackendSystems::*;
        (Results, Device, Recover, HandOver, Abandon, Choose).chain().in_set(ClothSystems::Receive)
    })
    .configure_sets(
        PostUpdate,
        (
            ClothSystems::Build.after(TransformSystems::Propagate),
            // The meshes made and written must be announced in time to be drawn in this frame.
            ClothSystems::Queue
                .after(VisibilitySystems::VisibilityPropagate)
                .before(AssetEventSystems)
                .before(VisibilitySystems::CalculateBounds),
        )
            .chain(),
    )
    .add_systems(PreUpdate, receive_results.in_set(BackendSystems::Results))
    .add_systems(
        PostUpdate,
        (build_cloths.in_set(ClothSystems::Build), queue_frame.in_set(ClothSystems::Queue)),
    );
}

fn receive_results(world: &mut World) {
    world.run_schedule(ResultSchedule);
}

fn build_cloths(world: &mut World) {
    world.run_schedule(BuildSchedule);
}

fn queue_frame(world: &mut World) {
    world.run_schedule(FrameSchedule);
    world.run_schedule(ResultSchedule);
    world.run_schedule(DrawSchedule);
}
