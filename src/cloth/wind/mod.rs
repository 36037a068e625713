//! Gives each step its wind: the global one with its gusts and eddies, and the zones.
//!
//! The solvers apply it as drag and lift, in `wind_drag.wgsl` and in `drape_core`'s `cpu/wind_drag.rs`.

mod needs;
mod saving;
mod weather;
mod zones;

use bevy::prelude::*;
use needs::{await_wind_kernels, demand_substeps_for_wind};
use saving::{rewind_weather, save_weather};
use weather::{Weather, advance_wind};
use zones::list_zones;

use crate::cloth::runtime::{AddToStage, BuildSystems, FrameSystems};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Weather>()
        .add_to_stage(BuildSystems::Prepare, await_wind_kernels)
        .add_to_stage(FrameSystems::Surroundings, (list_zones::<false>, advance_wind::<false>))
        .add_to_stage(FrameSystems::Parameters, demand_substeps_for_wind)
        .add_to_stage(FrameSystems::Settling, (list_zones::<true>, advance_wind::<true>))
        .add_to_stage(FrameSystems::Rewind, rewind_weather)
        .add_to_stage(FrameSystems::Save, save_weather);
}
