//! Rigid bodies that cloth pushes.

mod coupling;
mod listing;
mod slots;

pub(crate) use slots::RigidBodies;

use bevy::prelude::*;
use listing::{list_bodies, mark_tumbling, weigh_bodies_on_cloths};
use slots::{forget_unmoved_bodies, measure_proxy_offsets, plan_pushes};

use crate::cloth::{
    components::ClothSystems,
    runtime::{AddToStage, FrameSystems, ResultSystems},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<RigidBodies>()
        .add_systems(FixedFirst, plan_pushes.in_set(ClothSystems::Push))
        .add_to_stage(FrameSystems::Begin, mark_tumbling)
        .add_to_stage(FrameSystems::Surroundings, list_bodies)
        .add_to_stage(FrameSystems::Parameters, weigh_bodies_on_cloths)
        .add_to_stage(FrameSystems::Rewind, forget_unmoved_bodies)
        .add_to_stage(ResultSystems::Read, measure_proxy_offsets);
}
