//! Gives each collider that a game listens to its part of the frame's `TouchSums`.

use std::collections::VecDeque;

use bevy::{
    ecs::{entity::EntityHashSet, system::SystemParam},
    math::bounding::Aabb3d,
    prelude::*,
};
use drape_core::{
    abi::{MOST_TOUCHES, REACH_SAFETY, TRIANGLE_REACH},
    geometry::{BoxTree, box_around, grown},
};

use crate::cloth::{
    colliders::ListedColliders,
    components::{ClothProblem, ReportClothContacts},
    runtime::{ClothClock, FrameBuilder, FrameEntry, Measurement, Reporter, SolverCloth, Wearers},
};

/// The frames whose sums may still come. A GPU that is further behind has been lost.
const MOST_AWAITED: usize = 64;
/// In m: how far beyond its box a rigid body's proxy is taken to reach.
const PROXY_LEAD: f32 = 0.5;

/// On a collider that stands for another entity's, which is the one that messages name.
#[derive(Component)]
pub(crate) struct ReportedAs(pub Entity);

/// The frames whose sums have yet to come, oldest first.
#[derive(Resource, Default)]
pub(super) struct AskedPairs(pub VecDeque<AskedFrame>);

pub(super) struct AskedFrame {
    /// The count of steps after the frame.
    pub step: u64,
    pub pairs: Vec<Pair>,
    /// The cloths that take steps, and the length of those in s.
    pub stepped: EntityHashSet,
    pub seconds: f32,
}

pub(super) struct Pair {
    pub cloth: Entity,
    pub collider: Entity,
    /// The index of the pair's sums.
    pub touch: usize,
    /// The collider's centre in the world, as the steps end.
    pub center: Vec3,
}

#[derive(SystemParam)]
pub(super) struct Listeners<'w, 's> {
    marked: Query<'w, 's, (), With<ReportClothContacts>>,
    aliases: Query<'w, 's, &'static ReportedAs>,
    wearers: Wearers<'w, 's>,
}

impl Listeners<'_, '_> {
    pub fn are_none(&self) -> bool {
        self.marked.is_empty()
    }

    /// The entity that messages name for a collider.
    pub fn name_of(&self, collider: Entity) -> Entity {
        self.aliases.get(collider).map_or(collider, |it| it.0)
    }

    pub fn hear(&self, cloth: Entity, collider: Entity) -> bool {
        self.marked.contains(cloth)
            || self.wearers.lineage(collider).any(|it| self.marked.contains(it))
    }
}

/// The least count, or nearly, that leaves each of these `slots` a remainder of its own.
fn count_for(slots: impl Iterator<Item = u32> + Clone) -> u32 {
    let mut count = slots.clone().count() as u32;
    loop {
        let mut is_taken = vec![false; count as usize];
        if slots.clone().all(|it| !std::mem::replace(&mut is_taken[(it % count) as usize], true)) {
            return count;
        }
        count += 1 + count / 8;
    }
}

pub(super) fn list_pairs(
    cloths: Query<(Entity, &SolverCloth, &FrameEntry, &Measurement)>,
    listeners: Listeners,
    listed: Res<ListedColliders>,
    mut builder: ResMut<FrameBuilder>,
    mut asked: ResMut<AskedPairs>,
    clock: Res<ClothClock>,
    mut reporter: Reporter,
) {
    if listeners.are_none() || builder.ticks.is_empty() {
        return;
    }
    let (end, seconds) = (builder.end_of_ticks(clock.now), builder.merged.seconds);
    let awake: Vec<_> =
        cloths.iter().filter(|it| it.2.is_live() && it.2.activity.takes_steps()).collect();
    let reach_of = |entry: &FrameEntry, measurement: &Measurement| -> Aabb3d {
        let margin = TRIANGLE_REACH * measurement.state.summary.largest_size
            + REACH_SAFETY * entry.driven_travel();
        measurement.reach(end, margin)
    };
    let mut tree = BoxTree::default();
    tree.fill(awake.iter().map(|it| reach_of(it.2, it.3)).zip(0..));

    let (FrameBuilder { frame, ticks, merged, .. }, mut pairs, mut near) =
        (&mut *builder, Vec::new(), Vec::new());
    for (index, &entity) in listed.entities.iter().enumerate() {
        let last = ticks[ticks.len() - 1].colliders[index];
        let swept =
            ticks.iter().map(|it| it.colliders[index].bounds()).fold(last.bounds(), box_around);
        let swept = grown(swept, if last.impulse_unit > 0.0 { PROXY_LEAD } else { 0.0 });
        near.clear();
        near.extend(
            tree.overlapping(swept)
                .map(|it| awake[it])
                .filter(|it| last.filter().touches(it.2.params.filter())),
        );
        if !near.iter().any(|it| listeners.hear(it.0, entity)) {
            continue;
        }
        // The cloths that nobody listens to have sums too, or they would add to another's.
        let (first, count) = (frame.touch_count, count_for(near.iter().map(|it| it.1.slot())));
        if (first + count) as usize > MOST_TOUCHES {
            let what = "pairs of a collider and a cloth near it, under `ReportClothContacts`";
            reporter.report(None, &ClothProblem::TooMany { what, limit: MOST_TOUCHES as u32 });
            break;
        }
        frame.touch_count += count;
        for collider in
            ticks.iter_mut().chain([&mut *merged]).filter_map(|it| it.colliders.get_mut(index))
        {
            (collider.first_touch, collider.touch_count) = (first, count);
        }
        let center = last.origin.as_dvec3() + (last.offset + last.travel).as_dvec3();
        pairs.extend(near.iter().filter(|it| listeners.hear(it.0, entity)).map(
            |&(cloth, own, entry, _)| Pair {
                cloth,
                collider: listeners.name_of(entity),
                touch: (first + own.slot() % count) as usize,
                center: (center + entry.space.offset).as_vec3(),
            },
        ));
    }
    // A frame without pairs still tells that contacts have ended.
    frame.touch_count = frame.touch_count.max(1);
    if asked.0.len() == MOST_AWAITED {
        asked.0.pop_front();
    }
    asked.0.push_back(AskedFrame {
        step: end.step,
        pairs,
        stepped: awake.iter().map(|it| it.0).collect(),
        seconds,
    });
}
