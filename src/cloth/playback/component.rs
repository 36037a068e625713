//! The components that play a recording.

use bevy::{
    asset::HandleTemplate,
    ecs::template::{SpecializeFromTemplate, TemplateContext},
    prelude::*,
};

use crate::{
    cloth::{
        components::{ClothProblem, check_value},
        recording::ClothRecording,
    },
    util::builders::builders,
};

/// Plays a [`ClothRecording`] on this entity, with no solver. The plugin gives the entity its `Mesh3d` and bounds, so add
/// just a material. Changes apply at once, and it keeps the time of `Time<Virtual>`.
///
/// The recording is in the coordinates of the cloth's mesh, and follows this entity's `Transform`: put it where the cloth was,
/// as a child of what wore that. On an entity with the cloth's `SkinnedMesh` it follows the joint that wore the cloth instead.
/// An entity that is also a [`Cloth`](crate::Cloth) is simulated, and plays once that is removed.
///
/// Players that show the same moment of one recording share a mesh, and those out of view write none. So a crowd is
/// cheapest with a few speeds, and with [`start`](Self::start) left alone.
#[derive(Component, Reflect, Debug, Clone, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[require(Transform, Visibility)]
#[non_exhaustive]
pub struct ClothPlayback {
    /// What to play. It may still be loading.
    pub recording: Handle<ClothRecording>,
    /// 1 is as it was recorded, and under 0 is backwards. A change goes on from the moment that shows.
    pub speed: f32,
    /// The moment of the recording to begin at, in s; a change goes there. With `None` a loop takes one of 32 phases, so
    /// that a crowd is not in step, and any other playback begins at its start. In a loop, a moment outside the
    /// [`loop_range`](ClothRecording::loop_range) is moved into it by whole turns of the loop.
    pub start: Option<f32>,
    /// Holds the moment that shows.
    pub paused: bool,
    /// Whether to repeat the [`loop_range`](ClothRecording::loop_range), or to play all once and hold the last frame.
    pub looped: bool,
}

builders!(ClothPlayback {
    with_speed(speed: f32),
    with_paused(paused: bool),
    with_looped(looped: bool);
    with_start(start: f32),
});

impl ClothPlayback {
    /// Loops a recording.
    pub fn new(recording: Handle<ClothRecording>) -> Self {
        Self { recording, speed: 1.0, start: None, paused: false, looped: true }
    }

    /// Plays all of a recording once.
    pub fn once(recording: Handle<ClothRecording>) -> Self {
        Self::new(recording).with_looped(false)
    }

    pub(super) fn check(&self) -> Result<(), ClothProblem> {
        check_value("ClothPlayback::speed", self.speed, true, "a finite number")?;
        check_value("ClothPlayback::start", self.start.unwrap_or(0.0), true, "a finite number")
    }
}

impl Default for ClothPlayback {
    fn default() -> Self {
        Self::new(default())
    }
}

/// Beside a [`ClothPlayback`]: the entities that draw the [`ClothParts`](crate::ClothParts) of its recording, in their
/// order and each with its own material. They must be where the player is, as its children or siblings.
///
/// The player itself draws any parts that are left.
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct ClothPlaybackParts(#[entities] pub Vec<Entity>);

/// [`ClothPlayback`] in `bsn!`, where its recording may be a path.
// Written out because the derived template would start with a speed of zero.
#[doc(hidden)]
#[non_exhaustive]
pub struct ClothPlaybackTemplate {
    pub recording: HandleTemplate<ClothRecording>,
    pub speed: f32,
    pub start: Option<f32>,
    pub paused: bool,
    pub looped: bool,
}

impl ClothPlaybackTemplate {
    /// [`ClothPlayback::new`], from a path or a handle.
    pub fn new(recording: impl Into<HandleTemplate<ClothRecording>>) -> Self {
        Self { recording: recording.into(), ..default() }
    }

    /// [`ClothPlayback::once`], from a path or a handle.
    pub fn once(recording: impl Into<HandleTemplate<ClothRecording>>) -> Self {
        Self { looped: false, ..Self::new(recording) }
    }
}

impl Default for ClothPlaybackTemplate {
    fn default() -> Self {
        let ClothPlayback { speed, start, paused, looped, .. } = default();
        Self { recording: default(), speed, start, paused, looped }
    }
}

impl Template for ClothPlaybackTemplate {
    type Output = ClothPlayback;

    fn build_template(&self, context: &mut TemplateContext) -> Result<ClothPlayback> {
        let &Self { speed, start, paused, looped, .. } = self;
        let recording = self.recording.build_template(context)?;
        Ok(ClothPlayback { recording, speed, start, paused, looped })
    }

    fn clone_template(&self) -> Self {
        Self { recording: self.recording.clone_template(), ..*self }
    }
}

impl FromTemplate for ClothPlayback {
    type Template = ClothPlaybackTemplate;
}

// Bevy's way to opt out of the template that every `Clone + Default` type gets.
impl Unpin for ClothPlayback where for<'a> [()]: SpecializeFromTemplate {}
