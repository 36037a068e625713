//! How well a cloth can be seen, and what its `ClothLod` lets it save.

use bevy::{ecs::entity_disabling::Disabled, math::bounding::Aabb3d, prelude::*};

use crate::cloth::{components::ClothLod, runtime::Reporter};

/// In s: how long a cloth goes on unseen. A glance away stops nothing, and a new cloth gets going.
const UNSEEN_SECONDS: f32 = 1.0;
/// In m: how far outside a view a cloth that can pause is already running.
const VIEW_MARGIN: f32 = 1.0;
/// The share of its distance within which a distant cloth must come back, so that it does not flicker.
const RETURNING_SHARE: f32 = 0.9;

/// The share of its prominence that a cloth has outside every view.
const UNSEEN_PROMINENCE: f32 = 0.01;

#[derive(Component, Default)]
pub(crate) struct LevelOfDetail {
    /// In m: by how much the cloth's culling bounds are grown.
    pub view_margin: f32,
    /// The cloth's valid `ClothLod`, if it has one.
    settings: Option<ClothLod>,
    /// A view had the cloth in the last frame, or the app computes no visibility.
    pub(super) is_seen: bool,
    /// `Visibility::Hidden` is on the cloth, or reaches it from an ancestor.
    pub(super) is_hidden: bool,
    unseen_seconds: f32,
    /// The frames with ticks for which the cloth has paused.
    pub(super) paused_frames: u32,
}

/// The app computes visibility. In one that does not, such as a server, everything looks hidden.
#[derive(Resource)]
pub(super) struct ComputesVisibility;

/// In m: from `bounds` to the nearest of `cameras`, if there is any.
fn camera_distance(bounds: Aabb3d, cameras: &[Vec3A]) -> Option<f32> {
    cameras.iter().map(|&it| it.distance(bounds.closest_point(it))).reduce(f32::min)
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
    pub(super) fn is_distant(
        &self,
        was_distant: bool,
        bounds: impl Fn() -> Aabb3d,
        cameras: &[Vec3A],
    ) -> bool {
        let share = if was_distant { RETURNING_SHARE } else { 1.0 };
        self.settings.and_then(|it| it.distance).is_some_and(|least| {
            camera_distance(bounds(), cameras).is_some_and(|it| it > share * least)
        })
    }

    /// About the angle that `bounds` take up from the nearest of `cameras`, and far less if no view has the cloth.
    pub(super) fn prominence(&self, bounds: Aabb3d, cameras: &[Vec3A]) -> f32 {
        let size = bounds.min.distance(bounds.max);
        let distance = camera_distance(bounds, cameras).unwrap_or(size);
        size / (size + distance) * if self.is_seen { 1.0 } else { UNSEEN_PROMINENCE }
    }
}

/// By the time that steps are queued, Bevy may have cleared the last frame's visibility.
pub(super) fn note_visibility(
    mut cloths: Query<(&mut LevelOfDetail, Option<&ViewVisibility>)>,
    computes: Option<Res<ComputesVisibility>>,
) {
    for (mut detail, visibility) in &mut cloths {
        detail.is_seen = visibility.is_none_or(|it| it.get()) || computes.is_none();
    }
}

pub(super) fn choose_detail(
    mut cloths: Query<
        (Entity, Option<&ClothLod>, Option<&InheritedVisibility>, &mut LevelOfDetail),
        Allow<Disabled>,
    >,
    computes: Option<Res<ComputesVisibility>>,
    mut reporter: Reporter,
) {
    for (entity, lod, visibility, mut detail) in &mut cloths {
        detail.settings = reporter.checked(entity, lod, ClothLod::check);
        detail.is_hidden = computes.is_some() && visibility.is_some_and(|it| !it.get());
    }
}
