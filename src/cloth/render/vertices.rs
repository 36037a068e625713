//! Has the backend write the vertices of each cloth whose drawn shape has changed.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};
use drape_core::abi::Pose;

use super::{
    lag::{is_drawn_as_stepped, push_corrections},
    outputs::{Shown, VertexInputs},
};
use crate::cloth::{
    anchors::Anchors,
    rest::RestData,
    runtime::{ClothClock, FrameEntry, Progress, SolverCloth, StartCause, VertexBinding},
    solver::{Backend, DrawRequest},
};

#[derive(QueryData)]
pub(super) struct Drawable {
    cloth: &'static SolverCloth,
    rest: &'static RestData,
    binding: &'static VertexBinding,
    entry: &'static FrameEntry,
    progress: &'static Progress,
    anchors: &'static Anchors,
    /// `InheritedVisibility` stays hidden in an app that never computes visibility.
    visibility: Option<&'static InheritedVisibility>,
    is_disabled: Has<Disabled>,
}

pub(super) fn draw_cloths(
    mut cloths: Query<(Drawable, &mut Shown)>,
    mut backend: ResMut<Backend>,
    meshes: Option<ResMut<Assets<Mesh>>>,
    clock: Res<ClothClock>,
    time: Res<Time<Fixed>>,
    mut poses: Local<Vec<Pose>>,
) {
    let (Some(solver), Some(mut meshes)) = (&mut backend.solver, meshes) else { return };
    let blend = clock.blend(&time);
    for (
        DrawableItem { cloth, rest, binding, entry, progress, anchors, visibility, is_disabled },
        shown,
    ) in &mut cloths
    {
        let Shown {
            mesh: Some(mesh),
            world_from_local,
            written,
            morph_target,
            last_positions,
            colliders,
        } = shown.into_inner()
        else {
            continue;
        };
        poses.clear();
        if !is_drawn_as_stepped(rest, anchors) {
            push_corrections(&mut poses, &cloth.packed, rest, anchors, blend);
        }
        let is_plain = poses.is_empty() && colliders.is_empty();
        let inputs = VertexInputs {
            changes: progress.changes,
            blend: if progress.is_idle { 1.0 } else { blend },
            world_from_local: *world_from_local,
            has_morphs: morph_target.is_some(),
        };
        let repeats = written
            .filter(|(last, _)| *last == inputs)
            .map_or(0, |(_, count)| count.saturating_add(1));
        let is_hidden = is_disabled || !visibility.is_some_and(|it| it.get());
        let request = DrawRequest {
            id: cloth.id,
            packed: &cloth.packed,
            placement: cloth.placement(),
            drawing: &binding.drawing,
            words: binding.words.range.clone(),
            vertices: binding.vertices.range.clone(),
            mesh: mesh.id(),
            world_from_local: *world_from_local,
            poses: &poses,
            colliders,
            thickness: entry.params.thickness,
            simulated_share: anchors.simulated_share,
            morph_target: *morph_target,
            last_positions,
            // One more frame empties both morph targets.
            is_due: !is_plain || repeats <= u32::from(inputs.has_morphs),
            is_idle: progress.is_idle,
            may_skip: is_hidden || progress.pending_start == Some(StartCause::Lost),
        };
        if solver.draw(request, meshes.reborrow()) {
            *written = is_plain.then_some((inputs, repeats));
        }
    }
}
