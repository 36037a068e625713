//! Rigid bodies that cloth pushes and pulls.

mod coupling;
mod listing;
mod loads;
mod pins;
mod slots;

pub(crate) use slots::RigidBodies;

use bevy::prelude::*;
use listing::{list_bodies, mark_tumbling};
use loads::{Ballast, weigh_bodies_on_cloths};
use pins::{PullingPins, await_pin_kernels, find_pulled_bodies, pull_bodies};
use slots::{forget_unmoved_bodies, measure_proxy_offsets, plan_pushes};

use crate::cloth::{
    components::ClothSystems,
    runtime::{AddToStage, BuildSystems, FrameSystems, ResultSystems, SolverCloth},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<RigidBodies>()
        .add_systems(FixedFirst, plan_pushes.in_set(ClothSystems::Push))
        .add_to_stage(BuildSystems::Prepare, await_pin_kernels)
        .add_to_stage(FrameSystems::Begin, mark_tumbling)
        .add_to_stage(FrameSystems::Surroundings, list_bodies)
        .add_to_stage(FrameSystems::Loads, (find_pulled_bodies, weigh_bodies_on_cloths))
        .add_to_stage(FrameSystems::Parameters, pull_bodies)
        .add_to_stage(FrameSystems::Rewind, forget_unmoved_bodies)
        .add_to_stage(ResultSystems::Read, measure_proxy_offsets)
        .register_required_components::<SolverCloth, PullingPins>()
        .register_required_components::<SolverCloth, Ballast>();
}
