//! Lets new and reset cloths hang before they run, for as many steps in a frame as cause no hitch.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use drape_core::{
    abi::{ClothStep, SETTLING},
    frame::substep_work,
    geometry::{BoxTree, DisjointSets},
};

use super::{
    builder::{FrameBuilder, StandIn, StepBuilder},
    needs::{Needy, NeedyItem},
    params::SETTLING_DAMPING,
};
use crate::cloth::runtime::{
    resources::{ClothClock, ValidSettings},
    state::{FrameEntry, Progress, SETTLING_STEP},
};

/// The particles that take a substep of settling in one frame: 5 to 10 ms on one core. A frame takes one step at least.
const SETTLING_WORK: f32 = 200_000.0;
/// What a substep counts as at least, for its dispatches.
const LEAST_SUBSTEP_WORK: f32 = 250.0;

/// Cloth that settles does not meet cloth that runs. So those that begin together, and can swing into each other, also
/// end together, and so do `partners`.
fn share_durations(settlers: &mut [NeedyItem], partners: &[[Entity; 2]]) {
    let reach = |it: &NeedyItem| {
        let at_rest = it.cloth.packed.at_rest;
        it.measurement.reach(it.measurement.stamp, at_rest.low.distance(at_rest.high))
    };
    let starting = || settlers.iter().zip(0..).filter(|(it, _)| it.entry.start.is_some());
    let (mut tree, mut groups) = (BoxTree::default(), DisjointSets::default());
    tree.fill(starting().map(|(it, id)| (reach(it), id)));
    groups.reset(settlers.len());
    for (cloth, id) in starting() {
        tree.overlapping(reach(cloth)).for_each(|other| groups.join([id, other]));
    }
    let ids: EntityHashMap<usize> = settlers.iter().map(|it| it.entity).zip(0..).collect();
    for pair in partners {
        if let [Some(&first), Some(&second)] = pair.map(|it| ids.get(&it)) {
            groups.join([first, second]);
        }
    }
    let mut longest = vec![0; settlers.len()];
    for (id, cloth) in settlers.iter().enumerate() {
        let most = &mut longest[groups.root_of(id)];
        *most = cloth.progress.settling_steps.max(*most);
    }
    for (id, cloth) in settlers.iter_mut().enumerate() {
        cloth.progress.settling_steps = longest[groups.root_of(id)];
    }
}

/// The work of one step of settling for a cloth that asks this of it.
fn work_of(entry: &FrameEntry, asked: &ClothStep) -> f32 {
    (substep_work(&entry.params, entry.params.particle_count) * u64::from(asked.least_substeps))
        as f32
}

/// Adds the cloths to the step that settles them, and finds how often this frame takes it.
pub(super) fn plan_settling(
    mut cloths: Query<Needy>,
    mut builder: ResMut<FrameBuilder>,
    clock: Res<ClothClock>,
) {
    let FrameBuilder { settling, settling_count, ticks, partners, .. } = &mut *builder;
    let mut settlers: Vec<NeedyItem> = cloths.iter_mut().filter(|it| it.entry.settles).collect();
    share_durations(&mut settlers, partners);
    settlers.iter_mut().for_each(|it| it.ask_of(settling, default(), SETTLING_STEP, 1));

    let longest = settlers.iter().map(|it| it.progress.settling_steps).max().unwrap_or(0);
    // A step with stand-ins has lists of its own. One always has room.
    let most = (longest as usize).min(clock.most_steps().saturating_sub(ticks.len()).max(1));
    let mut room = SETTLING_WORK;
    *settling_count = 0;
    while room > 0.0 && (*settling_count as usize) < most {
        let work: f32 = (settlers.iter().zip(&settling.cloths))
            .filter(|(it, _)| it.progress.settling_steps > *settling_count)
            .map(|(it, asked)| work_of(&it.entry, asked))
            .sum();
        room -= work.max(LEAST_SUBSTEP_WORK * settling.most_substeps as f32);
        *settling_count += 1;
    }
}

pub(super) fn commit_settling(
    mut cloths: Query<(&mut FrameEntry, &mut Progress)>,
    mut builder: ResMut<FrameBuilder>,
    settings: Res<ValidSettings>,
) {
    let FrameBuilder { frame, settling, settling_count, stand_ins, .. } = &mut *builder;
    let mut settlers: Vec<_> = cloths.iter_mut().filter(|it| it.0.settles).collect();
    settlers.sort_unstable_by_key(|it| it.0.params.step_index);
    let sinking = settings.gravity.length() / SETTLING_DAMPING * SETTLING_STEP;

    let (mut still, mut stand_ins) = (None, &mut stand_ins[..]);
    for step in 0..*settling_count {
        let own;
        (own, stand_ins) = stand_ins.split_at_mut(stand_ins.partition_point(|it| it.step <= step));
        let mut inputs = if own.is_empty() {
            *still.get_or_insert_with(|| settling.append_to(frame, SETTLING, &settings))
        } else {
            swap_colliders(settling, own);
            let inputs = settling.append_to(frame, SETTLING, &settings);
            swap_colliders(settling, own);
            inputs
        };
        (inputs.first_cloth_step, frame.work.last_tick) = (frame.cloth_steps.len() as u32, 0.0);
        for ((entry, progress), &(mut asked)) in settlers.iter_mut().zip(&settling.cloths) {
            match progress.settling_steps.checked_sub(1) {
                Some(left) => {
                    progress.settling_steps = left;
                    entry.settling_travel += asked.travel.max(inputs.collider_travel)
                        + sinking * entry.params.gravity_scale.abs();
                    frame.work.last_tick += work_of(entry, &asked);
                }
                None => asked.least_substeps = 0,
            }
            frame.cloth_steps.push(asked);
        }
        frame.add_tick([inputs]);
        frame.work.all += frame.work.last_tick;
    }
}

fn swap_colliders(step: &mut StepBuilder, stand_ins: &mut [StandIn]) {
    for StandIn { index, collider, .. } in stand_ins {
        std::mem::swap(&mut step.colliders[*index], collider);
    }
}
