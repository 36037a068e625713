//! Gives a running cloth its new pins.

use bevy::{
    math::{DAffine3, DMat3, DQuat, DVec3},
    prelude::*,
    tasks::{Task, futures::check_ready},
};

use super::anchor::{Anchor, Anchors};
use crate::cloth::{
    components::{ClothProblem, Pins},
    rest::{BakeInput, RestData},
    runtime::{
        Authored, BakeSources, BuildState, Progress, StartCause, StateReadbacks, background_pool,
    },
    solver::StateReadback,
    topology::{Editable, EditableItem, TopologyEditor},
};

type Rebaked = Result<Box<RestData>, ClothProblem>;

/// The running cloth baked with its new pins, and the first ticket whose particles those pins may take hold of.
#[derive(Component, Default)]
pub(super) struct Repinning(Option<(Rebake, u64)>);

enum Rebake {
    Baking(Task<Rebaked>),
    Baked(Rebaked),
}

/// Has each cloth whose pins have changed baked with them. One that is still as it started had better start again.
pub(super) fn watch_pins(
    mut cloths: Query<(
        Authored,
        &mut BuildState,
        Option<(&RestData, &Progress, &StateReadbacks, &mut Repinning)>,
    )>,
    sources: BakeSources,
) {
    let no_pins = Pins::default();
    for (authored, mut state, running) in &mut cloths {
        let pins = authored.pins.unwrap_or(&no_pins);
        // Pins that change in every frame must not keep putting off the change before.
        if state.must_restart
            || state.has_pins(pins)
            || running.as_ref().is_some_and(|(.., it)| it.0.is_some())
        {
            continue;
        }
        state.pins.clone_from(pins);
        if let Some((rest, progress, readbacks, mut repinning)) = running
            && progress.has_history(rest)
            && let Ok(Some(input)) = authored.bake_input(&state, &sources)
        {
            // What is simulated stays the same if it can, so that the cloth goes on.
            let (first_pins, subdivisions) =
                (Some(state.first_pins.clone()), Some(rest.reduction.subdivisions));
            let input = BakeInput { first_pins, subdivisions, ..input };
            repinning.0 = Some((rebake(input, rest.baked_at), readbacks.next_ticket()));
        } else {
            state.must_restart = true;
        }
    }
}

fn rebake(input: BakeInput, pose: DAffine3) -> Rebake {
    let (pool, has_guide) = (background_pool(input.simulated_size()), input.has_guide);
    let bake = move || RestData::new(&input.into_particles(pose)?, has_guide, pose).map(Box::new);
    match pool {
        Some(pool) => Rebake::Baking(pool.spawn(async { bake() })),
        None => Rebake::Baked(bake()),
    }
}

pub(super) fn repin_cloths(
    mut cloths: Query<(Editable, &BuildState, &mut Anchors, &mut Repinning)>,
    mut editor: TopologyEditor,
) {
    // The filter spares the other cloths the fetching of all that is editable.
    let busy = cloths.iter_mut().filter(|(.., repinning)| repinning.0.is_some());
    for (mut target, state, mut anchors, mut repinning) in busy {
        let Some((mut rebake, ticket)) = repinning.0.take() else { continue };
        target.progress.awaits_new_pins = false;
        if let Rebake::Baking(task) = &mut rebake
            && let Some(rest) = check_ready(task)
        {
            rebake = Rebake::Baked(rest);
        }
        // The solver has yet to take a restored state.
        let is_due = matches!(rebake, Rebake::Baked(_))
            && target.progress.pending_start != Some(StartCause::Restored);
        match (rebake, is_due.then(|| editor.take_readback(&mut target)).flatten()) {
            (Rebake::Baked(rest), Some(readback)) if readback.ticket >= ticket => {
                use ClothProblem::{
                    IndexOutOfRange, InvalidValue, NoEdgeToGather, NothingPinned, UnusablePaint,
                };
                target.warnings.problems.retain(|it| {
                    !matches!(
                        it,
                        NothingPinned
                            | IndexOutOfRange { .. }
                            | UnusablePaint(_)
                            | NoEdgeToGather
                            | InvalidValue { field: "Pins::gather" | "PinRegion::Top", .. }
                    )
                });
                let repinned = rest.and_then(|rest| {
                    repin(&mut target, &mut anchors, *rest, &state.pins, &readback, &mut editor)
                });
                repinned.unwrap_or_else(|problem| target.warnings.add(problem));
            }
            (rebake, readback) => {
                repinning.0 = Some((rebake, ticket));
                target.readbacks.latest = readback.or(target.readbacks.latest.take());
                (target.readbacks.is_awaited, target.progress.awaits_new_pins) = (true, true);
            }
        }
    }
}

fn repin(
    target: &mut EditableItem,
    anchors: &mut Anchors,
    mut rest: RestData,
    pins: &Pins,
    readback: &StateReadback,
    editor: &mut TopologyEditor,
) -> Result<(), ClothProblem> {
    let former = &*target.rest;
    if let Some([center, factors]) = former.resizing {
        rest.resize(center, factors);
        rest.world_from_local = former.world_from_local;
    }
    // The mesh has changed too, or these pins leave another part of it to be simulated.
    if !rest.fingerprint.matches(&former.fingerprint)
        || rest.anchor_bindings.joints != former.anchor_bindings.joints
    {
        anchors.wants_restart = true;
        return Ok(());
    }
    // The tears' copies of a pin are pins too.
    let torn = (!former.baked.tears.slits.is_empty()).then(|| {
        let mut torn = rest.baked.clone();
        torn.tear_to(&former.baked.tears.slits);
        torn
    });
    let baked = torn.as_ref().unwrap_or(&rest.baked);
    let (groups, joints) =
        anchors.list.split_at(anchors.list.len() - rest.anchor_bindings.joints.len());
    let positions = readback.positions(&target.cloth.packed);
    let anchor_of = |(group, entity): (u32, Option<Entity>)| {
        let held = (0..positions.len()).filter(|&it| baked.pin_groups[it] == Some(group));
        let former_groups = held.clone().filter_map(|it| former.baked.pin_groups[it]);
        // A group with no pins, or on the skin, only needs some pose.
        let is_idle = held.clone().next().is_none() || (entity.is_none() && !joints.is_empty());
        let known = (former_groups.map(|it| &groups[it as usize]).chain(joints))
            .chain(groups.iter().filter(|_| is_idle))
            .find(|it| it.entity == entity);
        known.cloned().unwrap_or_else(|| {
            let pairs =
                held.map(|it| [baked.pose_of(it as u32), positions[it]].map(|it| it.as_dvec3()));
            let origin = DAffine3::from_translation(readback.state.origin.as_dvec3());
            let fitted = best_fit(&pairs.collect::<Vec<_>>()).map(|it| origin * it);
            Anchor::new(entity, fitted.unwrap_or(groups[0].world_from_rest))
        })
    };
    let entities = pins.groups().map(|(_, anchor)| anchor);
    let list = (0..).zip(entities).map(anchor_of).chain(joints.iter().cloned()).collect();

    editor.replace_rest_data(target, rest)?;
    anchors.list = list;
    if target.rest.sole_wearer().is_none() {
        anchors.inertia = default();
    }
    if target.rest.has_empty_region {
        target.warnings.add(ClothProblem::NothingPinned);
    }
    Ok(())
}

/// The rigid motion that takes the first point of each pair nearest to the second. It turns by the
/// torque of springs between them until there is none (Müller et al. 2016, "A robust method to extract the
/// rotational part of deformations"), so a row or a point turns no more than it must.
fn best_fit(pairs: &[[DVec3; 2]]) -> Option<DAffine3> {
    let centers = [0, 1].map(|k| pairs.iter().map(|it| it[k]).sum::<DVec3>() / pairs.len() as f64);
    let mut spread = DMat3::ZERO;
    for [from, to] in pairs.iter().map(|it| [it[0] - centers[0], it[1] - centers[1]]) {
        spread += DMat3::from_cols(to * from.x, to * from.y, to * from.z);
    }
    let size: f64 = (0..3).map(|it| spread.col(it).length()).sum();
    let mut turn = DQuat::IDENTITY;
    for _ in 0..if size > 0.0 { 200 } else { 0 } {
        let torque: DVec3 = (0..3).map(|it| (turn * DVec3::AXES[it]).cross(spread.col(it))).sum();
        turn = (DQuat::from_scaled_axis(torque / size) * turn).normalize();
    }
    Some(DAffine3::from_rotation_translation(turn, centers[1] - turn * centers[0]))
        .filter(DAffine3::is_finite)
}
