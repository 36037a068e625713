//! Decides where cloth tears: where it is overloaded, and where a blade has passed.

use bevy::{
    ecs::entity_disabling::Disabled, platform::collections::HashSet, prelude::*,
    tasks::futures::check_ready,
};
use drape_core::{
    bake::Slit,
    geometry::bounding_box,
    topology::{Load, TensionGauge},
};

use super::{
    editor::{Editable, EditableItem, Tearing, TopologyEditor},
    first_cut::FirstCut,
};
use crate::cloth::{
    components::{
        ClothBudget, ClothCut, ClothProblem, ClothStats, ClothTorn, Fabric, check_finite,
    },
    runtime::{FrameBuilder, FrameEntry, Reporter, StartCause, background_pool},
    solver::{StateReadback, StepStamp},
};

/// Cuts that a failed backend left unmade. Unlike `Tearing`, they outlast the cloth's restart on the next.
#[derive(Component, Default)]
pub(crate) struct InheritedCuts(pub Vec<ClothCut>);

pub(super) fn tear_cloths(
    mut cloths: Query<(Editable, &Fabric, &mut InheritedCuts)>,
    mut cuts: MessageReader<ClothCut>,
    mut torn: MessageWriter<ClothTorn>,
    mut editor: TopologyEditor,
    mut stats: ResMut<ClothStats>,
    mut reporter: Reporter,
    mut last_cuts: Local<Vec<ClothCut>>,
) {
    let is_valid = |cut: &&ClothCut| {
        let checked = points_of(cut).try_for_each(|it| check_finite("ClothCut", it));
        checked.inspect_err(|problem| reporter.report(None, problem)).is_ok()
    };
    let cuts: Vec<ClothCut> = cuts.read().filter(is_valid).copied().collect();
    // Most cloths have nothing to do here, and a filter spares them the fetching of all that is editable.
    let busy = cloths.iter_mut().filter(|(target, fabric, inherited)| {
        fabric.strength.is_some()
            || !cuts.is_empty()
            || !inherited.0.is_empty()
            || target.tearing.has_unmade_cuts()
            || target.rest.baked.can_compact()
    });
    for (mut target, fabric, mut inherited) in busy {
        if target.progress.pending_start == Some(StartCause::Lost) {
            continue;
        }
        queue_cuts(&mut target, &std::mem::take(&mut inherited.0), &[], editor.clock.now);
        queue_cuts(&mut target, &cuts, &last_cuts, editor.clock.now);
        // Each edit would outdate the snapshot that the next backend waits for.
        if editor.awaits_handover() {
            continue;
        }
        let strength = fabric.strength.filter(|_| fabric.check().is_ok());
        let has_cuts = target.tearing.has_unmade_cuts();
        if strength.is_none() && !has_cuts {
            target.rest.baked.compact();
            continue;
        }
        // The tension of a cloth that takes no steps was gauged as it stopped, by the substeps that it took then.
        let strength = strength.filter(|_| target.progress.activity.takes_steps());
        if (strength.is_some() || has_cuts)
            && target.progress.pending_start != Some(StartCause::Restored)
        {
            match tear_cloth(&mut target, fabric, strength, &mut editor) {
                Ok(reports) => _ = torn.write_batch(reports),
                Err(problem) => {
                    target.tearing.forget_cuts();
                    target.warnings.add(problem);
                }
            }
        }
        target.readbacks.is_awaited |= target.tearing.has_unmade_cuts();
        stats.background_jobs += u32::from(target.tearing.first_cut.is_some());
    }
    *last_cuts = cuts;
}

pub(super) fn relax_posed_cloths(
    mut cloths: Query<(&FrameEntry, &mut Tearing), Allow<Disabled>>,
    builder: Res<FrameBuilder>,
) {
    for (_, mut tearing) in cloths.iter_mut().filter(|(entry, _)| entry.is_posed()) {
        tearing.relax_from(builder.steps_after());
    }
}

fn points_of(cut: &ClothCut) -> impl Iterator<Item = Vec3> {
    cut.from.into_iter().chain(cut.to)
}

/// Keeps the cuts that are meant for the cloth and pass through its bounds.
fn queue_cuts(
    target: &mut EditableItem,
    cuts: &[ClothCut],
    last_cuts: &[ClothCut],
    now: StepStamp,
) {
    for cut in cuts.iter().filter(|it| it.cloth.is_none_or(|it| it == target.entity)) {
        let bounds = target.measurement.reach(now, 0.0);
        let (mut cut, from_world) = (*cut, target.entry.space.drawn.inverse());
        // A stroke that began in the last frame includes the way of the cloth's vehicle. It did so if it goes on from another,
        // or is shorter without that way.
        let carried = cut.from.map(|it| it + target.entry.space.travel);
        let length = |from: [Vec3; 2]| from[0].distance(cut.to[0]) + from[1].distance(cut.to[1]);
        if last_cuts.iter().any(|it| it.to == cut.from) || length(carried) < length(cut.from) {
            cut.from = carried;
        }
        [cut.from, cut.to] = [cut.from, cut.to]
            .map(|it| it.map(|it| from_world.transform_point3(it.as_dvec3()).as_vec3()));
        let [low, high] = bounding_box(points_of(&cut)).map(Vec3A::from);
        if (low - bounds.max).max(bounds.min - high).max_element() <= 0.0 {
            target.tearing.pending_cuts.push((target.readbacks.next_ticket(), cut));
        }
    }
}

/// Makes the cuts that can be made by now, and the tears of a tension over `strength` N/m.
fn tear_cloth(
    target: &mut EditableItem,
    fabric: &Fabric,
    strength: Option<f32>,
    editor: &mut TopologyEditor,
) -> Result<Vec<ClothTorn>, ClothProblem> {
    let Some(readback) = editor.take_readback(target) else { return Ok(Vec::new()) };
    if strength.is_some() || !target.tearing.pending_cuts.is_empty() {
        find_slits(target, &readback, fabric, strength);
    }
    let made = make_tears(target, editor)?;
    match made.is_empty() {
        true => target.readbacks.latest = Some(readback),
        false => target.publish(&readback),
    }
    Ok(made)
}

/// Adds to `Tearing::found`.
fn find_slits(
    target: &mut EditableItem,
    readback: &StateReadback,
    fabric: &Fabric,
    strength: Option<f32>,
) {
    let positions = readback.positions(&target.cloth.packed);
    let mut tears = take_cuts(target, readback, &positions);
    let cut_count = tears.len();
    if let Some(strength) = strength.filter(|_| readback.stamp.step >= target.tearing.next_gauging)
    {
        target.rest.baked.expand();
        target.tearing.next_gauging = readback.stamp.step + 1;
        tears.extend(find_tears(target, readback, &positions, fabric, strength));
    }
    let baked = &target.rest.baked;
    let length = |&[a, b]: &Slit| baked.positions[a as usize].distance(baked.positions[b as usize]);
    for (index, tear) in tears.into_iter().enumerate() {
        let report = ClothTorn {
            cloth: target.entity,
            position: readback
                .in_world(positions[baked.particle_on(tear[tear.len() / 2]) as usize]),
            length: tear.iter().map(length).sum(),
            is_cut: index < cut_count,
        };
        target.tearing.found.push((tear, report));
    }
}

/// Opens the cloth along those of the tears that have been found which can be made by now, and gives their reports.
fn make_tears(
    target: &mut EditableItem,
    editor: &mut TopologyEditor,
) -> Result<Vec<ClothTorn>, ClothProblem> {
    let mut made = Vec::new();
    let may_wait = *editor.budget != ClothBudget::Unlimited && !target.tearing.is_urgent;
    // Any other edit meanwhile outdates the task.
    let first = target.tearing.first_cut.take();
    if let Some(mut first) =
        first.filter(|it| may_wait && it.revision == target.cloth.packed.revision)
    {
        let Some(output) = check_ready(&mut first.task) else {
            target.tearing.first_cut = Some(first);
            return Ok(made);
        };
        let (rest, repacked) = output?;
        editor.adopt(target, rest, repacked)?;
        target.tearing.gauge = None;
        made.extend(target.tearing.found.drain(..first.tear_count).map(|it| it.1));
    }
    let may_wait = may_wait && target.rest.baked.is_compact();
    match background_pool(target.cloth.particle_count().into()).filter(|_| may_wait) {
        _ if target.tearing.found.is_empty() => {}
        Some(pool) => {
            let (rest, binding, tears) =
                (target.rest.clone(), target.binding.as_deref(), &target.tearing.found);
            let first =
                FirstCut::begin(&target.cloth, rest, binding, tears, editor.preparer()?, pool);
            target.tearing.first_cut = Some(first);
            return Ok(made);
        }
        None => {
            let mut slits = target.rest.baked.tears.slits.clone();
            slits.extend(target.tearing.found.iter().flat_map(|it| &it.0));
            editor.tear_to(target, &slits, |_| Ok(()))?;
            made.extend(target.tearing.found.drain(..).map(|it| it.1));
        }
    }
    target.tearing.found_cuts.clear();
    Ok(made)
}

/// The slits of each cut that `readback` serves, unless the cut missed.
fn take_cuts(
    target: &mut EditableItem,
    readback: &StateReadback,
    positions: &[Vec3],
) -> Vec<Vec<Slit>> {
    let (baked, mut tears) = (&target.rest.baked, Vec::<Vec<Slit>>::new());
    let Tearing { pending_cuts, found, found_cuts, .. } = &mut *target.tearing;
    let mut known: HashSet<Slit> = found.iter().flat_map(|it| &it.0).copied().collect();
    for (_, cut) in pending_cuts.extract_if(.., |(ticket, _)| *ticket <= readback.ticket) {
        found_cuts.push(cut);
        let [[a, b], [c, d]] =
            [cut.from, cut.to].map(|it| it.map(|it| it - readback.state.origin.as_vec3()));
        let mut slits = [[a, b, d], [a, d, c]].map(|it| baked.slits_across(positions, it)).concat();
        slits.sort_unstable();
        slits.retain(|&slit| known.insert(slit));
        tears.extend((!slits.is_empty()).then_some(slits));
    }
    tears
}

/// The slits of each tear that the tension in `readback` makes.
fn find_tears(
    target: &mut EditableItem,
    readback: &StateReadback,
    positions: &[Vec3],
    fabric: &Fabric,
    strength: f32,
) -> Vec<Vec<Slit>> {
    let (baked, packed) = (&target.rest.baked, &target.cloth.packed);
    let pulls: Vec<f32> =
        packed.solver_index_of.iter().map(|&it| readback.particles[it as usize].pull).collect();
    let load = Load {
        positions,
        pulls: &pulls,
        compliance: Vec3::new(fabric.weft_stiffness, fabric.warp_stiffness, fabric.shear_stiffness)
            .recip(),
        mass_scale: packed.mass_scale(fabric.density),
        substep_seconds: readback.state.pace.substep_seconds,
    };
    target
        .tearing
        .gauge
        .get_or_insert_with(|| TensionGauge::new(baked))
        .find_tears(baked, &load, strength)
}
