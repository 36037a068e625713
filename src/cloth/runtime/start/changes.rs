//! Finds the cloths that must be built again, and stops them.

use bevy::{
    ecs::{entity_disabling::Disabled, system::entity_command},
    platform::collections::HashSet,
    prelude::*,
};

use super::{
    authored::{Authored, AuthoredItem, BakeSources},
    build_state::{BuildStage, BuildState},
};
use crate::cloth::{
    components::{
        Cloth, ClothActivity, ClothInfo, ClothPart, ClothProblem, ClothReadback, ClothStats,
        ClothStatus,
    },
    rest::RestData,
    runtime::{
        resources::{current_pose, is_usable, precise},
        state::{
            FrameEntry, Measurement, Progress, SolverCloth, StateReadbacks, VertexBinding, Warnings,
        },
    },
    solver::{Arenas, Backend},
};

/// What the runtime gives a cloth once it is built. Subjects' components come and go with `SolverCloth`.
type Running = (
    SolverCloth,
    RestData,
    VertexBinding,
    Progress,
    FrameEntry,
    Measurement,
    StateReadbacks,
    Warnings,
);

/// The meshes that this frame's events name.
#[derive(Default)]
pub(super) struct ChangedMeshes {
    added: HashSet<AssetId<Mesh>>,
    modified: HashSet<AssetId<Mesh>>,
}

impl ChangedMeshes {
    pub fn read<'a>(&mut self, events: impl Iterator<Item = &'a AssetEvent<Mesh>>) {
        self.added.clear();
        self.modified.clear();
        for event in events {
            match *event {
                AssetEvent::Added { id } => self.added.insert(id),
                AssetEvent::Modified { id } => self.modified.insert(id),
                _ => false,
            };
        }
    }
}

/// Takes back what the runtime and the subjects added, from entities that are no longer cloth.
pub(super) fn forget_former_cloths(
    mut commands: Commands,
    former: Query<Entity, (With<BuildState>, Without<Cloth>, Allow<Disabled>)>,
) {
    type Owned = (Running, BuildState, ClothInfo, ClothStatus, ClothActivity);
    for entity in &former {
        commands.entity(entity).queue_silenced(entity_command::remove_with_requires::<Owned>());
    }
}

pub(super) fn detect_changes(
    mut commands: Commands,
    mut cloths: Query<(Authored, Option<&mut BuildState>)>,
    sources: BakeSources,
    backend: Res<Backend>,
    mut mesh_events: Option<MessageReader<AssetEvent<Mesh>>>,
    mut stats: ResMut<ClothStats>,
    mut changed: Local<ChangedMeshes>,
) {
    // Subjects count their own in the later stages.
    stats.background_jobs = 0;
    changed.read(mesh_events.iter_mut().flat_map(MessageReader::read));
    for (authored, state) in &mut cloths {
        let Some(mut state) = state else {
            let state = BuildState { must_restart: true, ..default() };
            commands.entity(authored.entity).try_insert((
                state,
                ClothStatus::Loading,
                ClothActivity::Awake,
            ));
            continue;
        };
        state.keeps_all &= !authored.cloth.is_changed();
        state.must_restart = state.extras != authored.extras()
            || state.epoch != backend.epoch
            || has_new_source(&authored, &state.stage, &changed, &sources)
            || may_succeed_now(&state, &backend.arenas);
    }
}

fn has_new_source(
    authored: &AuthoredItem,
    stage: &BuildStage,
    changed: &ChangedMeshes,
    sources: &BakeSources,
) -> bool {
    // A file that failed to load arrives as a new asset once it is mended.
    let has_changed = |mesh: &Handle<Mesh>| {
        let has_failed = matches!(stage, BuildStage::Failed(_));
        changed.modified.contains(&mesh.id()) || (has_failed && changed.added.contains(&mesh.id()))
    };
    let has_part_changed = |part: &ClothPart| {
        has_changed(&part.mesh)
            || sources.part_paint.get(part.entity).is_ok_and(|it| {
                it.mask.is_some_and(|it| it.is_changed())
                    || it.paint.is_some_and(|it| it.is_changed())
            })
    };
    authored.cloth.is_changed()
        || authored
            .parts
            .as_ref()
            .is_some_and(|it| it.is_changed() || it.0.iter().any(has_part_changed))
        || authored.mask.as_ref().is_some_and(DetectChanges::is_changed)
        || authored.paint.as_ref().is_some_and(DetectChanges::is_changed)
        || authored.skinned.as_ref().is_some_and(DetectChanges::is_changed)
        || authored
            .detail
            .as_ref()
            .is_some_and(|it| it.is_changed() || it.drawn.iter().any(has_changed))
        || match &*authored.cloth {
            Cloth::Mesh(mesh) => has_changed(mesh),
            Cloth::Sheet { .. } => false,
            Cloth::ByHand => {
                authored.particles.as_ref().is_some_and(DetectChanges::is_changed)
                    || authored.constraints.as_ref().is_some_and(DetectChanges::is_changed)
            }
        }
}

/// Whether a cloth that is not built might be now, with no change to it.
fn may_succeed_now(state: &BuildState, arenas: &Arenas) -> bool {
    match &state.stage {
        BuildStage::Loading | BuildStage::Failed(ClothProblem::InvalidTransform) => true,
        BuildStage::Failed(problem @ ClothProblem::TooLarge { .. }) => {
            arenas.room() > state.room || arenas.slots.has_room_after(problem)
        }
        BuildStage::Baking(_) | BuildStage::Built | BuildStage::Failed(_) => false,
    }
}

/// The old cloths' room is freed before any is baked, so that the new ones can take it.
pub(super) fn stop_restarting_cloths(
    mut commands: Commands,
    mut cloths: Query<(Authored, &Transform, &mut BuildState, Option<&mut ClothReadback>)>,
    backend: Res<Backend>,
    transforms: TransformHelper,
) {
    for (authored, &own, mut state, readback) in &mut cloths {
        if state.must_restart {
            if let BuildStage::Built = std::mem::take(&mut state.stage) {
                commands
                    .entity(authored.entity)
                    .queue_silenced(entity_command::remove_with_requires::<Running>());
            }
            state.pins = authored.pins.cloned().unwrap_or_default();
            state.first_pins = state.pins.clone();
            (state.epoch, state.extras) = (backend.epoch, authored.extras());
            // A disabled cloth stays `Loading`, and so tries again in each frame.
            state.must_restart = !authored.is_disabled;
            readback.into_iter().for_each(|mut it| *it = default());
        }
        if state.is_pending() {
            let pose = current_pose(&transforms, authored.entity);
            let is_finite = || {
                transforms
                    .compute_global_transform(authored.entity)
                    .is_ok_and(|it| it.affine().is_finite())
            };
            state.conditions.is_shrunk = pose.is_none() && is_usable(&own.into()) && is_finite();
            (state.conditions.world_from_local, state.conditions.must_wait) =
                (pose.as_ref().map(precise), false);
        }
    }
}
