//! Records a cloth's motion into an asset, and reads and writes that asset. `playback/` shows it.

mod asset;
mod capture;
mod footage;
mod format;
mod meshes;
mod saved;

pub(crate) use asset::Scratch;
pub(crate) use meshes::MeshLayout;

pub use asset::ClothRecording;
pub use capture::ClothRecorded;
pub use format::RecordingError;

use asset::RecordingLoader;
use bevy::prelude::*;
use capture::{Encodings, announce_recordings, end_takes, note_moments, take_samples};

use crate::cloth::runtime::{AddToStage, DrawSystems, FrameSystems, ResultSystems};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<ClothRecorded>()
        .init_resource::<Encodings>()
        .add_to_stage(FrameSystems::Save, note_moments)
        .add_to_stage(ResultSystems::Read, take_samples)
        .add_to_stage(DrawSystems::Attach, (end_takes, announce_recordings));
    register_asset(app);
}

/// Does nothing in an app that has no assets yet, or that knows this one already.
pub(super) fn register_asset(app: &mut App) {
    let world = app.world();
    if world.contains_resource::<AssetServer>()
        && !world.contains_resource::<Assets<ClothRecording>>()
    {
        app.init_asset::<ClothRecording>()
            .register_asset_reflect::<ClothRecording>()
            .register_asset_loader(RecordingLoader);
    }
}
