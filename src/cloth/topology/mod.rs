//! Tears and cuts, and the repacking of a running cloth that they need.

mod editor;
mod tearing;

pub(crate) use editor::{Editable, EditableItem, Tearing, TopologyEditor};

use bevy::prelude::*;
use tearing::{relax_posed_cloths, tear_cloths};

use crate::cloth::{
    components::{ClothCut, ClothTorn},
    runtime::{BuildSchedule, BuildSystems, FrameSchedule, FrameSystems, SolverCloth},
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<ClothCut>()
        .add_message::<ClothTorn>()
        .add_systems(BuildSchedule, tear_cloths.in_set(BuildSystems::Tear))
        .add_systems(FrameSchedule, relax_posed_cloths.in_set(FrameSystems::Parameters))
        .register_required_components::<SolverCloth, Tearing>();
}
