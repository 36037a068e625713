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
    runtime::{FrameSchedule, FrameSystems, ResultSchedule, ResultSystems},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<RigidBodies>()
        .add_systems(FixedFirst, plan_pushes.in_set(ClothSystems::Push))
        .add_systems(
            FrameSchedule,
            (
                mark_tumbling.in_set(FrameSystems::Begin),
                list_bodies.in_set(FrameSystems::Surroundings),
                weigh_bodies_on_cloths.in_set(FrameSystems::Parameters),
                forget_unmoved_bodies.in_set(FrameSystems::Rewind),
            ),
        )
        .add_systems(ResultSchedule, measure_proxy_offsets.in_set(ResultSystems::Read));
}
