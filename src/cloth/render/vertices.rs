//! Has the backend write the vertices of each cloth whose drawn shape has changed.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    math::DMat3,
    prelude::*,
};
use drape_core::abi::{Pose, SweptCollider};

use super::{
    lag::{is_drawn_as_stepped, push_corrections},
    outputs::{Shown, VertexInputs},
};
use crate::cloth::{
    anchors::Anchors,
    rest::RestData,
    runtime::{ClothClock, FrameEntry, Progress, SolverCloth, StartCause, VertexBinding},
    solver::{Backend, DrawRequest, ShownParticles},
};

#[derive(QueryData)]
pub(super) struct Drawable {
    cloth: &'static SolverCloth,
    rest: &'static RestData,
    binding: &'static VertexBinding,
    entry: &'static FrameEntry,
    progress: &'static Progress,
    anchors: &'static Anchors,
    is_disabled: Has<Disabled>,
}

impl Shown {
    /// What the vertices depend on now, and in how many frames they were drawn from just that.
    fn inputs(&self, progress: &Progress, blend: f32) -> (VertexInputs, u32) {
        let inputs = VertexInputs {
            changes: progress.changes,
            blend: if progress.is_idle { 1.0 } else { blend },
            world_from_local: self.world_from_local,
            has_morphs: self.morph_target.is_some(),
        };
        let written = self.written.filter(|(last, _)| *last == inputs);
        (inputs, written.map_or(0, |(_, count)| count.saturating_add(1)))
    }
}

/// The lists of a `DrawRequest` that a cloth's meshes share.
#[derive(Default)]
pub(super) struct SharedLists {
    poses: Vec<Pose>,
    anchors: Vec<Pose>,
    colliders: Vec<SweptCollider>,
}

pub(super) fn draw_cloths(
    mut cloths: Query<(Entity, Drawable, Option<&mut ShownParticles>)>,
    // `InheritedVisibility` stays hidden in an app that never computes visibility.
    mut drawers: Query<(&mut Shown, Option<&InheritedVisibility>), Allow<Disabled>>,
    mut backend: ResMut<Backend>,
    meshes: Option<ResMut<Assets<Mesh>>>,
    clock: Res<ClothClock>,
    time: Res<Time<Fixed>>,
    mut lists: Local<SharedLists>,
) {
    let (Some(solver), Some(mut meshes)) = (&mut backend.solver, meshes) else { return };
    let (blend, lists) = (clock.blend(&time), &mut *lists);
    for (
        entity,
        DrawableItem { cloth, rest, binding, entry, progress, anchors, is_disabled },
        mut probed,
    ) in &mut cloths
    {
        let Ok((shown, _)) = drawers.get(entity) else { continue };
        lists.poses.clear();
        if !is_drawn_as_stepped(rest, anchors) {
            push_corrections(&mut lists.poses, &cloth.packed, rest, anchors, blend);
        } else if shown.lead != Vec3::ZERO && cloth.packed.guides.is_empty() {
            lists.poses.extend([Pose::field(default(), shown.lead.as_dvec3(), DMat3::ZERO); 2]);
        }
        lists.colliders.clone_from(&shown.colliders);
        lists.anchors.clear();
        lists.anchors.extend(shown.anchors.iter().map(|&it| Pose::from(it)));
        let supports = shown.supports;
        let is_plain = lists.poses.is_empty() && lists.colliders.is_empty();
        let is_due = !is_plain
            || drawers.iter_many(binding.iter().map(|it| it.entity)).any(|(shown, _)| {
                // One more frame empties both morph targets.
                let (inputs, repeats) = shown.inputs(progress, blend);
                repeats <= u32::from(inputs.has_morphs)
            });
        for bound in binding.iter() {
            let Ok((shown, visibility)) = drawers.get_mut(bound.entity) else { continue };
            let (inputs, shown) = (shown.inputs(progress, blend), shown.into_inner());
            let Some(mesh) = &shown.mesh else { continue };
            let is_hidden = is_disabled || !visibility.is_some_and(|it| it.get());
            let request = DrawRequest {
                id: cloth.id,
                is_first: bound.entity == entity,
                packed: &cloth.packed,
                placement: cloth.placement(),
                drawing: shown.morphed.as_ref().map_or(&bound.drawing, |it| &it.0),
                words: bound.words.range.clone(),
                vertices: bound.vertices.range.clone(),
                mesh: mesh.id(),
                world_from_local: shown.world_from_local,
                poses: &lists.poses,
                anchors: &lists.anchors,
                colliders: &lists.colliders,
                supports,
                thickness: entry.params.thickness,
                simulated_share: anchors.simulated_share,
                morph_target: shown.morph_target,
                last_positions: &mut shown.last_positions,
                probed: probed.as_deref_mut().filter(|_| bound.entity == entity),
                is_due,
                is_idle: progress.is_idle,
                may_skip: is_hidden || progress.pending_start == Some(StartCause::Lost),
            };
            let is_drawn = solver.draw(request, meshes.reborrow());
            shown.written = (is_drawn && is_plain).then_some(inputs);
        }
    }
}
