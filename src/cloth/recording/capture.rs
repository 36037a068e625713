//! Follows a cloth that has a `ClothRecorder`, from its first sample to its `ClothRecorded`.
//!
//! The GPU's particles come back some frames late, by when the wearer has moved on. So each frame leaves a note of its
//! poses, for the readback of that frame to find.

use std::collections::VecDeque;

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    math::DAffine3,
    prelude::*,
    tasks::{AsyncComputeTaskPool, Task, TaskPool, futures::check_ready},
};
use drape_core::abi::Pose;

use super::{
    asset::ClothRecording,
    footage::{Footage, Placing},
    format::RecordingError,
};
use crate::cloth::{
    anchors::{Anchors, Ties},
    components::{Cloth, ClothProblem, ClothRecorder, ClothSkin, ClothStatus},
    render::Shown,
    rest::RestData,
    runtime::{
        ClothClock, FrameEntry, Reporter, SolverCloth, StateReadbacks, VertexBinding, precise,
    },
    solver::{ClothVersion, Deliveries, StepStamp},
};

/// The frames for which a take that has ended waits for its last readbacks.
const PATIENCE: u32 = 8;

/// In s: a cloth that starts again this early in a take, as a garment does when its wearer's first clip begins, is recorded anew.
const FALSE_START: f64 = 0.1;

const TORN: &str = "it tore or was cut, and a recording has one mesh; record before that, or after";
const RESTARTED: &str =
    "it stopped or started again; record it while nothing restarts or restores it";
const FULL: &str =
    "a recording holds 26 million positions; record fewer seconds, or a coarser mesh";

/// The answer to a [`ClothRecorder`]. It comes a moment after the last step, since the recording is compressed off the
/// main thread.
#[derive(Message, Debug, Clone)]
#[non_exhaustive]
pub struct ClothRecorded {
    /// The cloth's entity.
    pub cloth: Entity,
    /// Keep a clone of this handle to keep the recording.
    pub recording: Handle<ClothRecording>,
}

/// A recording that is under way.
#[derive(Component)]
pub(super) struct Take {
    /// The last valid settings.
    settings: ClothRecorder,
    /// When the cloth first ran with its recorder, by the cloth's clock, in s.
    since: f64,
    /// `None` during the delay.
    footage: Option<(Footage, Identity)>,
    /// The frames whose readbacks have yet to come, oldest first.
    moments: VecDeque<Moment>,
    /// Why the take has ended early.
    interruption: Option<&'static str>,
    /// Once the take has ended: the frames that it has waited for its `moments`.
    waited: Option<u32>,
}

/// What must stay the same through a take: the cloth and its start, and its mesh.
#[derive(PartialEq)]
struct Identity {
    start: (u64, u32),
    slit_count: usize,
    vertex_counts: Vec<u32>,
}

struct Moment {
    stamp: StepStamp,
    version: ClothVersion,
    placing: Placing,
}

/// The takes that are being compressed.
#[derive(Resource, Default)]
pub(super) struct Encodings(Vec<(Entity, Task<Result<ClothRecording, RecordingError>>)>);

/// A cloth's joints, and the entities that draw it.
type Others<'w, 's> =
    Query<'w, 's, (&'static GlobalTransform, Option<&'static Shown>), Allow<Disabled>>;

#[derive(QueryData)]
pub(super) struct Recorded {
    cloth: &'static SolverCloth,
    rest: &'static RestData,
    binding: &'static VertexBinding,
    anchors: &'static Anchors,
    ties: &'static Ties,
    entry: &'static FrameEntry,
    status: &'static ClothStatus,
    skin: Option<&'static ClothSkin>,
}

impl RecordedItem<'_, '_> {
    fn identity(&self) -> Identity {
        Identity {
            start: (self.cloth.id, self.cloth.start.serial),
            slit_count: self.rest.baked.tears.slits.len(),
            vertex_counts: self.binding.iter().map(|it| it.drawing.vertex_count).collect(),
        }
    }

    /// The anchor that the recording is relative to. For a cloth that nothing wears, it stays where the cloth started.
    fn wearer(&self) -> usize {
        self.rest.wearer().map_or(0, |it| it.anchor)
    }

    fn joint(&self) -> Option<u32> {
        let wearer = self.anchors.list[self.wearer()].entity?;
        self.skin?.joints.iter().position(|&it| it == wearer).map(|it| it as u32)
    }

    /// Vertices that follow anchors keep the place that this frame gives them on the wearer.
    fn placing(&self, others: &Others) -> Placing {
        let pose_of = |it| Some(precise(others.get(it).ok()?.0)).filter(DAffine3::is_finite);
        let shown = |it| others.get(it).ok()?.1;
        let morphed = |it| Some(&shown(it)?.morphed.as_ref()?.0);
        let (list, rest_from_local) = (&self.anchors.list, self.rest.rest_from_local());
        let wearer = &list[self.wearer()];
        let world_from_local = wearer.world_from_rest * rest_from_local;
        let (back, from_world) =
            (wearer.world_from_rest * wearer.now.inverse(), self.entry.space.drawn.inverse());
        let joints = self.ties.skin_poses(pose_of);
        let joints = joints.map(|it| it.map_or(world_from_local, |it| back * from_world * it));
        let groups = &list[..list.len() - self.rest.anchor_bindings.joints.len()];
        let groups = groups.iter().map(|it| back * it.now * rest_from_local);
        Placing {
            drawings: self
                .binding
                .iter()
                .map(|it| morphed(it.entity).unwrap_or(&it.drawing).clone())
                .collect(),
            world_from_local,
            supports: shown(self.binding[0].entity).map_or_else(default, |it| it.supports),
            anchors: joints.chain(groups).map(Pose::from).collect(),
        }
    }
}

pub(super) fn note_moments(
    mut commands: Commands,
    mut cloths: Query<(Entity, Recorded, &ClothRecorder, &mut StateReadbacks, Option<&mut Take>)>,
    others: Others,
    meshes: Option<Res<Assets<Mesh>>>,
    clock: Res<ClothClock>,
    time: Res<Time<Fixed>>,
    mut reporter: Reporter,
) {
    let (stamp, step_seconds) = (clock.now, f64::from(time.timestep().as_secs_f32()));
    for (entity, cloth, recorder, mut readbacks, take) in &mut cloths {
        let settings = reporter.checked(entity, Some(recorder), ClothRecorder::check);
        let mut new = settings.filter(|_| take.is_none()).map(|it| Take::new(it, stamp.seconds));
        let Some(take) = take.map(Mut::into_inner).or(new.as_mut()) else { continue };
        let is_ready = cloth.entry.is_running && *cloth.status == ClothStatus::Running;
        if take.waited.is_some() || !is_ready {
            continue;
        }
        take.settings = settings.unwrap_or(take.settings);
        let is_due =
            stamp.seconds + 0.5 * step_seconds > take.since + f64::from(take.settings.delay);
        if take.footage.is_none() && is_due {
            let mesh_of =
                |entity: Entity| meshes.as_ref()?.get(others.get(entity).ok()?.1?.mesh.as_ref()?);
            let parts =
                cloth.binding.iter().map(|it| Some((mesh_of(it.entity)?, it.drawing.vertex_count)));
            let parts: Option<Vec<_>> = parts.collect();
            let is_mirrored = cloth.rest.world_from_local.matrix3.determinant() < 0.0;
            let footage =
                parts.and_then(|it| Footage::new(&it, cloth.joint(), is_mirrored, step_seconds));
            take.footage = footage.map(|it| (it, cloth.identity()));
            if take.footage.is_none() {
                let cause = "its mesh or a part's is gone or was edited; leave their `Mesh3d` to the plugin";
                reporter.report(Some(entity), &ClothProblem::NotRecorded(cause.into()));
            }
        }
        if let Some((footage, _)) = take.footage.as_ref().filter(|it| it.1 == cloth.identity()) {
            // Particles that have come back before the take began are not sent again unless they are awaited.
            readbacks.is_awaited |= footage.is_empty();
            readbacks.is_watched = true;
            let version = cloth.cloth.version(entity);
            if take.moments.back().is_none_or(|it| (it.stamp, it.version) != (stamp, version)) {
                take.moments.push_back(Moment { stamp, version, placing: cloth.placing(&others) });
            }
        }
        if let Some(new) = new {
            commands.entity(entity).try_insert(new);
        }
    }
}

impl Take {
    fn new(settings: ClothRecorder, since: f64) -> Self {
        Self {
            settings,
            since,
            footage: None,
            moments: default(),
            interruption: None,
            waited: None,
        }
    }

    fn is_complete(&self) -> bool {
        self.footage.as_ref().is_some_and(|it| it.0.covers(self.settings.seconds))
    }

    /// Why the take cannot go on with the cloth as that is now.
    fn break_with(&self, cloth: Option<&RecordedItem>) -> Option<&'static str> {
        let then = &self.footage.as_ref()?.1;
        match cloth.map(RecordedItem::identity) {
            Some(now) if now == *then => None,
            Some(now) if now.start == then.start => Some(TORN),
            _ => Some(RESTARTED),
        }
    }
}

pub(super) fn take_samples(
    mut takes: Query<&mut Take, Allow<Disabled>>,
    deliveries: Res<Deliveries>,
) {
    for readback in deliveries.cloths.iter().filter(|it| !it.particles.is_empty()) {
        let Ok(take) = takes.get_mut(readback.cloth.entity) else { continue };
        let is_complete = take.is_complete();
        let Take { footage: Some((footage, _)), moments, interruption, .. } = take.into_inner()
        else {
            continue;
        };
        let is_shown = |it: &Moment| (it.stamp, it.version) == (readback.stamp, readback.cloth);
        // The GPU skips a frame's copy when it is busy.
        let Some(index) = moments.iter().position(is_shown) else { continue };
        let Some(moment) = moments.drain(..=index).next_back().filter(|_| !is_complete) else {
            continue;
        };
        if !footage.has_room_at(moment.stamp.seconds) {
            *interruption = Some(FULL);
        } else if readback.state.summary.has_blown_up() || !footage.add(readback, &moment.placing) {
            *interruption = Some(RESTARTED);
        }
    }
}

pub(super) fn end_takes(
    mut commands: Commands,
    mut takes: Query<(Entity, &mut Take, Option<Recorded>, Has<ClothRecorder>), Allow<Disabled>>,
    idle: Query<(Entity, Has<Cloth>), (With<ClothRecorder>, Without<VertexBinding>)>,
    meshes: Option<Res<Assets<Mesh>>>,
    clock: Res<ClothClock>,
    mut encodings: ResMut<Encodings>,
    mut reporter: Reporter,
) {
    for (entity, is_cloth) in idle.iter().filter(|it| !takes.contains(it.0)) {
        let cause = match is_cloth {
            false => "it is no `Cloth`; put the `ClothRecorder` on the entity that is",
            true if meshes.is_none() => {
                "the app has no mesh assets; add `AssetPlugin` and `MeshPlugin`"
            }
            true => continue,
        };
        reporter.report(Some(entity), &ClothProblem::NotRecorded(cause.into()));
    }
    for (entity, mut take, cloth, has_recorder) in &mut takes {
        if take.waited.is_none() {
            let cause = take.break_with(cloth.as_ref());
            let is_early =
                clock.now.seconds < take.since + f64::from(take.settings.delay) + FALSE_START;
            if cause == Some(RESTARTED) && is_early && has_recorder && take.interruption.is_none() {
                commands.entity(entity).try_remove::<Take>();
                continue;
            }
            take.interruption = take.interruption.or(cause);
            if has_recorder && take.interruption.is_none() && !take.is_complete() {
                continue;
            }
            commands.entity(entity).try_remove::<ClothRecorder>();
        }
        let waited = *take.waited.get_or_insert(0) + 1;
        take.waited = Some(waited);
        if !(take.moments.is_empty() || take.is_complete() || waited > PATIENCE) {
            continue;
        }
        commands.entity(entity).try_remove::<Take>();
        if let Some(cause) = take.interruption.filter(|_| !take.is_complete()) {
            reporter.report_once(Some(entity), &ClothProblem::RecordingEnded(cause));
        }
        if let Some((footage, _)) = take.footage.take().filter(|it| !it.0.is_empty()) {
            let ClothRecorder { seconds, tolerance, .. } = take.settings;
            let pool = AsyncComputeTaskPool::get_or_init(TaskPool::default);
            encodings
                .0
                .push((entity, pool.spawn(async move { footage.encode(seconds, tolerance) })));
        }
    }
}

pub(super) fn announce_recordings(
    mut encodings: ResMut<Encodings>,
    recordings: Option<ResMut<Assets<ClothRecording>>>,
    mut messages: MessageWriter<ClothRecorded>,
    mut reporter: Reporter,
) {
    let Some(mut recordings) = recordings else { return };
    encodings.0.retain_mut(|(cloth, task)| {
        match check_ready(task) {
            None => return true,
            Some(Ok(it)) => {
                _ = messages.write(ClothRecorded { cloth: *cloth, recording: recordings.add(it) })
            }
            Some(Err(error)) => {
                reporter.report_once(Some(*cloth), &ClothProblem::NotRecorded(error.to_string()));
            }
        }
        false
    });
}
