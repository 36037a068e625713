//! Tears and cuts, and the repacking of a running cloth that they need.

mod editor;
mod first_cut;
mod repacked;
mod tearing;

pub(crate) use editor::{Editable, EditableItem, Tearing, TopologyEditor};
pub(crate) use tearing::InheritedCuts;

use bevy::prelude::*;
use tearing::{relax_posed_cloths, tear_cloths};

use crate::cloth::{
    components::{ClothCut, ClothTorn},
    runtime::{AddToStage, BuildState, BuildSystems, FrameSystems, SolverCloth},
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<ClothCut>()
        .add_message::<ClothTorn>()
        .add_to_stage(BuildSystems::Tear, tear_cloths)
        .add_to_stage(FrameSystems::Parameters, relax_posed_cloths)
        .register_required_components::<BuildState, InheritedCuts>()
        .register_required_components::<SolverCloth, Tearing>();
}
