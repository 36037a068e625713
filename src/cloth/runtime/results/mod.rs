//! Asks the backend for each cloth's state, and takes in what comes back.

mod intake;
mod requests;

use bevy::prelude::*;
use intake::{carry_readbacks, collect_deliveries, take_in_readbacks};
use requests::request_readbacks;

use crate::cloth::{
    runtime::resources::{AddToStage, FrameSystems, ResultSystems},
    solver::Deliveries,
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Deliveries>()
        .add_to_stage(FrameSystems::Request, request_readbacks)
        .add_to_stage(ResultSystems::Collect, collect_deliveries)
        .add_to_stage(ResultSystems::TakeIn, (take_in_readbacks, carry_readbacks));
}
