//! Plays recordings. Nothing here uses a solver: the CPU writes one mesh for each moment that is seen.

mod clock;
mod component;
mod drawers;
#[cfg(feature = "inspector")]
pub(crate) mod given_skin;
mod riding;
mod showing;

pub use component::{ClothPlayback, ClothPlaybackParts, ClothPlaybackTemplate};

use bevy::{asset::AssetEventSystems, camera::visibility::VisibilitySystems, prelude::*};
use clock::{Playhead, move_playheads};
use drawers::{Drawer, release_drawers, take_drawers};
use riding::ride_joints;
use showing::show_recordings;

use crate::cloth::components::ClothSystems;

/// Moves the players, and writes their meshes.
#[derive(SystemSet, Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct PlaybackSystems;

pub(super) fn plugin(app: &mut App) {
    let is_playing = any_match_filter::<Or<(With<ClothPlayback>, With<Playhead>, With<Drawer>)>>;
    app.register_type::<(ClothPlayback, ClothPlaybackParts)>().add_systems(
        PostUpdate,
        (
            // An entity that becomes cloth in this frame must first have its own mesh and skin back.
            release_drawers.run_if(is_playing).before(TransformSystems::Propagate),
            (move_playheads, take_drawers, ride_joints, show_recordings)
                .chain()
                .in_set(PlaybackSystems)
                .run_if(is_playing)
                .after(ClothSystems::Queue)
                .after(VisibilitySystems::UpdateFrusta)
                .before(AssetEventSystems)
                .before(VisibilitySystems::CalculateBounds),
        ),
    );
}
