//! Lets new and reset cloths hang before they run, for as many steps in a frame as cause no hitch.

use bevy::prelude::*;
use drape_core::{
    abi::SETTLING,
    frame::substep_work,
    geometry::{BoxTree, DisjointSets},
};

use super::{
    builder::FrameBuilder,
    needs::{Needy, NeedyItem},
    params::SETTLING_DAMPING,
};
use crate::cloth::runtime::{resources::ValidSettings, state::SETTLING_STEP};

/// The particles that take a substep of settling in one frame: 5 to 10 ms on one core. A frame takes one step at least.
const SETTLING_WORK: f32 = 200_000.0;
/// What a substep counts as at least, for its dispatches.
const LEAST_SUBSTEP_WORK: f32 = 250.0;

/// Cloth that settles does not meet cloth that runs. So those that begin together, and can swing into each other, also
/// end together.
fn share_durations(settlers: &mut [NeedyItem]) {
    let reach = |it: &NeedyItem| {
        let at_rest = it.cloth.packed.at_rest;
        it.measurement.world_box(it.measurement.stamp, at_rest.low.distance(at_rest.high))
    };
    let starting = || settlers.iter().zip(0..).filter(|(it, _)| it.entry.start.is_some());
    let (mut tree, mut groups) = (BoxTree::default(), DisjointSets::default());
    tree.fill(starting().map(|(it, id)| (reach(it), id)));
    groups.reset(settlers.len());
    for (cloth, id) in starting() {
        tree.overlapping(reach(cloth)).for_each(|other| groups.join([id, other]));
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

pub(super) fn commit_settling(
    mut cloths: Query<Needy>,
    mut builder: ResMut<FrameBuilder>,
    settings: Res<ValidSettings>,
) {
    let FrameBuilder { frame, settling, .. } = &mut *builder;
    let mut settlers: Vec<NeedyItem> = cloths.iter_mut().filter(|it| it.entry.settles).collect();
    share_durations(&mut settlers);
    settlers.iter_mut().for_each(|it| it.ask_of(settling, default(), SETTLING_STEP, 1));
    let mut inputs = settling.append_to(frame, SETTLING, &settings);
    let sinking = settings.gravity.length() / SETTLING_DAMPING * SETTLING_STEP;

    let mut room = SETTLING_WORK;
    while room > 0.0 && settlers.iter().any(|it| it.progress.settling_steps > 0) {
        (inputs.first_cloth_step, frame.work.last_tick) = (frame.cloth_steps.len() as u32, 0.0);
        for (NeedyItem { entry, progress, .. }, &(mut asked)) in
            settlers.iter_mut().zip(&settling.cloths)
        {
            match progress.settling_steps.checked_sub(1) {
                Some(left) => {
                    progress.settling_steps = left;
                    entry.settling_travel +=
                        asked.travel + sinking * entry.params.gravity_scale.abs();
                    let work = substep_work(&entry.params, entry.params.particle_count);
                    frame.work.last_tick += (work * u64::from(asked.least_substeps)) as f32;
                }
                None => asked.least_substeps = 0,
            }
            frame.cloth_steps.push(asked);
        }
        frame.add_tick([inputs]);
        frame.work.all += frame.work.last_tick;
        room -= frame.work.last_tick.max(LEAST_SUBSTEP_WORK * inputs.substeps as f32);
    }
}
