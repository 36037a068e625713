//! Decides where cloth tears: where it is overloaded, and where a blade has passed.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use drape_core::{
    bake::Slit,
    geometry::bounding_box,
    topology::{Load, TensionGauge},
};

use super::editor::{Editable, EditableItem, Tearing, TopologyEditor};
use crate::cloth::{
    components::{ClothCut, ClothProblem, ClothTorn, Fabric, check_finite},
    runtime::{FrameBuilder, FrameEntry, Reporter, StartCause},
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
    mut reporter: Reporter,
) {
    let is_valid = |cut: &&ClothCut| {
        let checked = points_of(cut).try_for_each(|it| check_finite("ClothCut", it));
        checked.inspect_err(|problem| reporter.report(None, problem)).is_ok()
    };
    let cuts: Vec<ClothCut> = cuts.read().filter(is_valid).copied().collect();
    // Most cloths have nothing to do here, and a filter spares them the fetching of all that is editable.
    let busy = cloths.iter_mut().filter(|(target, fabric, inherited)| {
        fabric.strength.is_some()
            || !(cuts.is_empty()
                && inherited.0.is_empty()
                && target.tearing.pending_cuts.is_empty())
            || target.rest.baked.can_compact()
    });
    for (mut target, fabric, mut inherited) in busy {
        if target.progress.pending_start == Some(StartCause::Lost) {
            continue;
        }
        queue_cuts(&mut target, &std::mem::take(&mut inherited.0), editor.clock.now);
        queue_cuts(&mut target, &cuts, editor.clock.now);
        // Each edit would outdate the snapshot that the next backend waits for.
        if editor.awaits_handover() {
            continue;
        }
        let strength = fabric.strength.filter(|_| fabric.check().is_ok());
        let has_cuts = !target.tearing.pending_cuts.is_empty();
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
                Err(problem) => target.warnings.add(problem),
            }
        }
        target.readbacks.is_awaited |= !target.tearing.pending_cuts.is_empty();
    }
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
fn queue_cuts(target: &mut EditableItem, cuts: &[ClothCut], now: StepStamp) {
    for cut in cuts.iter().filter(|it| it.cloth.is_none_or(|it| it == target.entity)) {
        let bounds = target.measurement.world_box(now, 0.0);
        let [low, high] = bounding_box(points_of(cut)).map(Vec3A::from);
        if (low - bounds.max).max(bounds.min - high).max_element() <= 0.0 {
            target.tearing.pending_cuts.push((target.readbacks.next_ticket(), *cut));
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
    target.rest.baked.expand();
    let positions = readback.positions(&target.cloth.packed);
    let mut tears = take_cuts(target, &readback, &positions);
    let cut_count = tears.len();
    if let Some(strength) = strength.filter(|_| readback.stamp.step >= target.tearing.next_gauging)
    {
        target.tearing.next_gauging = readback.stamp.step + 1;
        tears.extend(find_tears(target, &readback, &positions, fabric, strength));
    }
    if tears.is_empty() {
        target.readbacks.latest = Some(readback);
        return Ok(Vec::new());
    }

    let baked = &target.rest.baked;
    let slits = [&baked.tears.slits[..], &tears.concat()].concat();
    let length = |&[a, b]: &Slit| baked.positions[a as usize].distance(baked.positions[b as usize]);
    let report = |(index, tear): (usize, &Vec<Slit>)| ClothTorn {
        cloth: target.entity,
        position: readback.state.origin.as_vec3()
            + positions[baked.particle_on(tear[tear.len() / 2]) as usize],
        length: tear.iter().map(length).sum(),
        is_cut: index < cut_count,
    };
    let reports = tears.iter().enumerate().map(report).collect();
    editor.tear_to(target, &slits, |_| Ok(()))?;
    target.publish(&readback);
    Ok(reports)
}

/// The slits of each cut that `readback` serves, unless the cut missed.
fn take_cuts(
    target: &mut EditableItem,
    readback: &StateReadback,
    positions: &[Vec3],
) -> Vec<Vec<Slit>> {
    let (baked, mut tears) = (&target.rest.baked, Vec::<Vec<Slit>>::new());
    for (_, cut) in
        target.tearing.pending_cuts.extract_if(.., |(ticket, _)| *ticket <= readback.ticket)
    {
        let [[a, b], [c, d]] =
            [cut.from, cut.to].map(|it| it.map(|it| it - readback.state.origin.as_vec3()));
        let mut slits = [[a, b, d], [a, d, c]].map(|it| baked.slits_across(positions, it)).concat();
        slits.sort_unstable();
        slits.dedup();
        slits.retain(|slit| tears.iter().all(|it| it.binary_search(slit).is_err()));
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
