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

use crate::cloth::runtime::{BuildSchedule, BuildSystems, FrameSchedule, FrameSystems};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Weather>()
        .add_systems(BuildSchedule, await_wind_kernels.in_set(BuildSystems::Prepare))
        .add_systems(
            FrameSchedule,
            (
                (list_zones::<false>, advance_wind::<false>)
                    .chain()
                    .in_set(FrameSystems::Surroundings),
                demand_substeps_for_wind.in_set(FrameSystems::Parameters),
                (list_zones::<true>, advance_wind::<true>).chain().in_set(FrameSystems::Settling),
                rewind_weather.in_set(FrameSystems::Rewind),
                save_weather.in_set(FrameSystems::Save),
            ),
        );
}
