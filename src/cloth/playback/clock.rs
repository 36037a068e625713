//! Finds the moment that each player shows.
//!
//! A moment is worked out from the game's clock and not summed frame by frame, so that players in one phase agree to the bit
//! whenever they began, and can share a mesh.

use bevy::{asset::LoadState, prelude::*};

use super::component::ClothPlayback;
use crate::cloth::{
    components::{Cloth, ClothProblem},
    recording::ClothRecording,
    runtime::Reporter,
};

/// The phases that loops are spread over, and how many on from the last the next player's is. Players that are spawned in a
/// row are thus far apart in phase.
const PHASES: u32 = 32;
const PHASE_STRIDE: u32 = 13;

/// On a player whose recording has loaded.
#[derive(Component)]
pub(super) struct Playhead {
    pub recording: ClothRecording,
    /// In s: the moment of the recording that shows in this frame.
    pub seconds: f64,
    pub looped: bool,
    /// That moment is `origin + rate × clock`, before it is wrapped or clamped.
    origin: f64,
    rate: f64,
    start: Option<f32>,
}

fn rate_of(playback: &ClothPlayback) -> f64 {
    if playback.paused { 0.0 } else { playback.speed.into() }
}

impl Playhead {
    fn new(
        recording: &ClothRecording,
        playback: &ClothPlayback,
        clock: f64,
        phase: &mut u32,
    ) -> Self {
        let &ClothPlayback { start, looped, speed, .. } = playback;
        let (rate, cycle) = (rate_of(playback), recording.loop_range());
        let origin = match start {
            None if looped => {
                *phase = (*phase + PHASE_STRIDE) % PHASES;
                f64::from(cycle.start.lerp(cycle.end, *phase as f32 / PHASES as f32))
            }
            None if speed < 0.0 => f64::from(recording.seconds()) - rate * clock,
            start => f64::from(start.unwrap_or(0.0)) - rate * clock,
        };
        let seconds = recording.confine(origin + rate * clock, looped);
        Self { recording: recording.clone(), seconds, looped, origin, rate, start }
    }

    /// A new rate counts from the moment that showed at `last_clock`.
    fn advance(&mut self, playback: &ClothPlayback, last_clock: f64, clock: f64) {
        if (rate_of(playback), playback.looped) != (self.rate, self.looped) {
            (self.rate, self.looped) = (rate_of(playback), playback.looped);
            self.origin = self.seconds - self.rate * last_clock;
        }
        self.seconds = self.recording.confine(self.origin + self.rate * clock, self.looped);
    }
}

/// Why a recording that is not among the assets never will be.
fn failure_of(handle: &Handle<ClothRecording>, server: Option<&AssetServer>) -> Option<String> {
    match server.map(|it| it.load_state(handle)) {
        None => Some("the app has no assets; add `AssetPlugin` and `MeshPlugin`".into()),
        Some(LoadState::Failed(error)) => Some(error.to_string().trim_end().into()),
        Some(_) => (*handle == Handle::default()).then(|| {
            "its handle is the default one, as that of a new recording is once saved in a scene; \
             load the recording from a file"
                .into()
        }),
    }
}

/// A player whose recording is missing or whose settings are invalid holds what it shows.
pub(super) fn move_playheads(
    mut commands: Commands,
    mut players: Query<(Entity, &ClothPlayback, Option<&mut Playhead>), Without<Cloth>>,
    recordings: Option<Res<Assets<ClothRecording>>>,
    server: Option<Res<AssetServer>>,
    time: Res<Time<Virtual>>,
    mut phase: Local<u32>,
    mut reporter: Reporter,
) {
    let clock = time.elapsed_secs_f64();
    // One bad file is one problem, however large the crowd.
    let mut missing = Vec::new();
    for (entity, playback, playhead) in &mut players {
        let handle = &playback.recording;
        let Some(recording) = recordings.as_ref().and_then(|it| it.get(handle)) else {
            if !missing.contains(&handle.id()) {
                missing.push(handle.id());
                if let Some(cause) = failure_of(handle, server.as_deref()) {
                    reporter.report(Some(entity), &ClothProblem::UnusableRecording(cause));
                }
            }
            continue;
        };
        if let Err(problem) = playback.check() {
            reporter.report(Some(entity), &problem);
            continue;
        }
        let is_current = |it: &Playhead| {
            it.recording.identity() == recording.identity() && it.start == playback.start
        };
        match playhead {
            Some(mut it) if is_current(&it) => {
                it.advance(playback, clock - time.delta_secs_f64(), clock)
            }
            Some(mut it) => *it = Playhead::new(recording, playback, clock, &mut phase),
            None => {
                let playhead = Playhead::new(recording, playback, clock, &mut phase);
                commands.entity(entity).try_insert(playhead);
            }
        }
    }
}
