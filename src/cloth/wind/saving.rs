//! The wind's part of a snapshot.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::weather::Weather;
use crate::cloth::snapshot::{Restored, SavedWeather, SnapshotDrafts};

pub(super) fn save_weather(
    mut cloths: Query<&mut SnapshotDrafts, Allow<Disabled>>,
    weather: Res<Weather>,
) {
    for mut drafts in &mut cloths {
        if let Some(draft) = drafts.open_draft() {
            draft.weather =
                SavedWeather { gust_phase: weather.gust_phase, eddy_phases: weather.eddy_phases };
        }
    }
}

pub(super) fn rewind_weather(mut weather: ResMut<Weather>, restored: Res<Restored>) {
    if let Some(saved) = &restored.rewind {
        *weather = Weather {
            gust_phase: saved.weather.gust_phase,
            eddy_phases: saved.weather.eddy_phases,
        };
    }
}
