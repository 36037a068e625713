//! What a cloth remembers of how hard it has to work: `pacing.rs` decides that.

use bevy::prelude::*;

use super::{inertia::Inertia, instance::Instance, life::Life};
use crate::cloth::{components::ClothLod, present::Stamp};

/// In s: how long a cloth goes on unseen. A glance away stops nothing, and a new cloth gets going.
const UNSEEN_SECONDS: f32 = 1.0;
/// In m: how far outside a view a cloth that can pause is already running.
const VIEW_MARGIN: f32 = 1.0;
/// The share of its distance within which a distant cloth must come back, so that it does not flicker.
const RETURNING_SHARE: f32 = 0.9;

/// How hard a cloth is working. The plugin keeps one on every [`Cloth`](crate::Cloth); it means nothing
/// unless the cloth's [`ClothStatus`](crate::ClothStatus) is `Running`.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ClothActivity {
    /// At rest, and takes no steps. See [`ClothSleep`](crate::ClothSleep).
    Asleep,
    /// Out of view, and takes no steps. See [`ClothLod`].
    Unseen,
    /// It takes half the substeps. See [`ClothLod`].
    Distant,
    /// It takes them all.
    #[default]
    Awake,
}

impl ClothActivity {
    pub(super) fn takes_steps(self) -> bool {
        self >= Self::Distant
    }
}

#[derive(Default)]
pub(crate) struct Pace {
    pub activity: ClothActivity,
    /// It takes none of this frame's steps, for whatever reason.
    pub is_idle: bool,
    /// The count of steps after the last that it took.
    pub last_step: u64,
    /// It rises whenever its particles move or are replaced.
    pub changes: u64,
    /// The count of steps since which it has been slow and left alone. A restored cloth can have been so
    /// from before the first.
    pub(super) calm_since: i64,
    /// A checksum of all that acts on it, while it is slow.
    pub(super) surroundings: u32,
    /// In m: by how much its bounds are grown.
    pub(super) view_margin: f32,
    is_seen: bool,
    unseen_seconds: f32,
}

impl Pace {
    /// For when its particles were changed, after `steps` steps, by anything but a step.
    pub fn stir(&mut self, steps: u64) {
        (self.changes, self.last_step, self.calm_since) = (self.changes + 1, steps, steps as i64);
        if self.activity == ClothActivity::Asleep {
            self.activity = ClothActivity::Awake;
        }
    }

    /// Whether it sleeps, and has not moved since `steps` steps.
    pub fn rests_since(&self, steps: u64) -> bool {
        self.activity == ClothActivity::Asleep && steps >= self.last_step
    }

    /// What `lod` allows, in a frame whose steps last `seconds`. `distance` is from the nearest camera.
    pub(super) fn allowance(
        &mut self,
        lod: &ClothLod,
        seconds: f32,
        distance: impl FnOnce() -> Option<f32>,
    ) -> Allowance {
        self.view_margin = if lod.pauses_unseen { VIEW_MARGIN } else { 0.0 };
        self.unseen_seconds =
            if self.is_seen || !lod.pauses_unseen { 0.0 } else { self.unseen_seconds + seconds };
        let share = if self.activity == ClothActivity::Distant { RETURNING_SHARE } else { 1.0 };
        Allowance {
            is_unseen: self.unseen_seconds > UNSEEN_SECONDS,
            is_distant: lod
                .distance
                .is_some_and(|least| distance().is_some_and(|it| it > share * least)),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Allowance {
    pub is_unseen: bool,
    pub is_distant: bool,
}

/// By the time that steps are queued, Bevy may have cleared the last frame's visibility.
pub(crate) fn note_visibility(
    mut cloths: Query<(&mut Life, Option<&ViewVisibility>), With<ClothLod>>,
) {
    for (mut life, visibility) in &mut cloths {
        life.instance_mut()
            .into_iter()
            .for_each(|it| it.pace.is_seen = visibility.is_none_or(|it| it.get()));
    }
}

impl Instance {
    /// The moment to which its bounds must be grown from its last measurement.
    pub(super) fn moving_until(&self, now: Stamp) -> Stamp {
        if self.pace.rests_since(self.measurement.stamp.step) {
            self.measurement.stamp
        } else {
            now
        }
    }

    pub(super) fn has_moving_anchors(&self) -> bool {
        self.anchors.iter().any(|it| it.path.iter().any(|&pose| pose != it.path[0]))
    }

    /// Takes back its walk through steps that it does not take after all. The next frame carries it, as a
    /// whole, to where its wearer has got to.
    pub(super) fn stay_behind(&mut self, inertia: Inertia) {
        self.inertia = inertia;
        self.anchors
            .iter_mut()
            .for_each(|it| (it.before, it.world_from_rest) = (it.path[0], it.path[0]));
    }
}
