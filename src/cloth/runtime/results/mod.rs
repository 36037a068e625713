//! Asks the backend for each cloth's state, and takes in what comes back.

mod intake;
mod requests;

use bevy::prelude::*;
use intake::{collect_deliveries, take_in_readbacks};
use requests::request_readbacks;

use crate::cloth::{
    runtime::resources::{FrameSchedule, FrameSystems, ResultSchedule, ResultSystems},
    solver::Deliveries,
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Deliveries>()
        .add_systems(FrameSchedule, request_readbacks.in_set(FrameSystems::Request))
        .add_systems(
            ResultSchedule,
            (
                collect_deliveries.in_set(ResultSystems::Collect),
                take_in_readbacks.in_set(ResultSystems::TakeIn),
            ),
        );
}
