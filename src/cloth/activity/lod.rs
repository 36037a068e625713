//! What a cloth's `ClothLod` lets it save, by the cameras.

use bevy::{ecs::entity_disabling::Disabled, math::bounding::Aabb3d, prelude::*};

use crate::cloth::{components::ClothLod, runtime::Reporter};

/// In s: how long a cloth goes on unseen. A glance away stops nothing, and a new cloth gets going.
const UNSEEN_SECONDS: f32 = 1.0;
/// In m: how far outside a view a cloth that can pause is already running.
const VIEW_MARGIN: f32 = 1.0;
/// The share of its distance within which a distant cloth must come back, so that it does not flicker.
const RETURNING_SHARE: f32 = 0.9;

#[derive(Component, Default)]
pub(crate) struct LevelOfDetail {
    /// In m: by how much the cloth's culling bounds are grown.
    pub view_margin: f32,
    /// The cloth's valid `ClothLod`, if it has one.
    settings: Option<ClothLod>,
    is_seen: bool,
    unseen_seconds: f32,
}

impl LevelOfDetail {
    /// Moves on by a frame whose steps last `seconds`, and says whether the cloth may pause.
    pub(super) fn may_pause(&mut self, seconds: f32) -> bool {
        let pauses_unseen = self.settings.is_some_and(|it| it.pauses_unseen);
        self.view_margin = if pauses_unseen { VIEW_MARGIN } else { 0.0 };
        self.unseen_seconds =
            if self.is_seen || !pauses_unseen { 0.0 } else { self.unseen_seconds + seconds };
        self.unseen_seconds > UNSEEN_SECONDS
    }

    /// Whether `bounds` are far enough from every one of `cameras`, if there is any, to take fewer substeps.
    pub(super) fn is_distant(&self, was_distant: bool, bounds: Aabb3d, cameras: &[Vec3A]) -> bool {
        let share = if was_distant { RETURNING_SHARE } else { 1.0 };
        let nearest =
            || cameras.iter().map(|&it| it.distance(bounds.closest_point(it))).reduce(f32::min);
        self.settings
            .and_then(|it| it.distance)
            .is_some_and(|least| nearest().is_some_and(|it| it > share * least))
    }
}

/// By the time that steps are queued, Bevy may have cleared the last frame's visibility.
pub(super) fn note_visibility(
    mut cloths: Query<(&mut LevelOfDetail, Option<&ViewVisibility>), With<ClothLod>>,
) {
    for (mut detail, visibility) in &mut cloths {
        detail.is_seen = visibility.is_none_or(|it| it.get());
    }
}

pub(super) fn choose_detail(
    mut cloths: Query<(Entity, Option<&ClothLod>, &mut LevelOfDetail), Allow<Disabled>>,
    mut reporter: Reporter,
) {
    for (entity, lod, mut detail) in &mut cloths {
        detail.settings = reporter.checked(entity, lod, ClothLod::check);
    }
}
