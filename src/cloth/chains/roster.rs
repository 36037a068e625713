//! Keeps the roster in step with the components, and with the hierarchy under their roots.

use std::cell::LazyCell;

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        system::SystemParam,
    },
    prelude::*,
};

use super::{
    bones::BonePoses,
    finding::Hierarchy,
    running::{Roster, Running, Skeleton},
};
use crate::cloth::components::{ClothChains, ClothCollider, ClothProblem};

#[derive(SystemParam)]
pub(super) struct Rearrangements<'w, 's> {
    changed: Query<'w, 's, Entity, Or<(Changed<Children>, Changed<ChildOf>, Added<ClothCollider>)>>,
    orphaned: RemovedComponents<'w, 's, ChildOf>,
    found: Local<'s, EntityHashSet>,
}

pub(super) fn update_roster(
    components: Query<(Entity, &ClothChains)>,
    mut roster: ResMut<Roster>,
    mut rearranged: Rearrangements,
    hierarchy: Hierarchy,
    mut poses: BonePoses,
) {
    let Rearrangements { changed, orphaned, found } = &mut rearranged;
    found.clear();
    found.extend(changed.iter().chain(orphaned.read()));

    // A root that one component gains or gives up may be another's too.
    roster.0.retain(|&entity, running| {
        let remains = components.contains(entity);
        if !remains {
            running.release(&mut poses);
            found.extend(&running.roots);
        }
        remains
    });
    for (entity, chains) in &components {
        let (running, roots) = (roster.0.entry(entity).or_default(), chains.roots_on(&entity));
        if running.roots != roots || running.join != chains.join {
            found.extend(running.roots.iter().chain(roots));
            (running.roots, running.join, running.is_stale) = (roots.into(), chains.join, true);
        }
    }
    if !found.is_empty() {
        for running in roster.0.values_mut() {
            let mut bones = running.skeleton.iter().flat_map(|it| &it.bones);
            running.is_stale |=
                running.problem.is_some() || bones.any(|it| found.contains(&it.entity));
        }
    }
    if roster.0.values().any(|it| it.is_stale) {
        find_bones_again(&mut roster, &hierarchy, &mut poses);
    }
}

fn find_bones_again(roster: &mut Roster, hierarchy: &Hierarchy, poses: &mut BonePoses) {
    // Of two components that name one root, that on the older entity has it.
    let mut owners = EntityHashMap::<Entity>::default();
    for (&entity, running) in &roster.0 {
        for &root in &running.roots {
            let owner = owners.entry(root).or_insert(entity);
            *owner = std::cmp::min_by_key(*owner, entity, |it| it.index_u32());
        }
    }
    for running in roster.0.values_mut() {
        // Such a root may have been moved under another's bones, with no change to its own.
        running.is_stale |=
            running.roots.iter().any(|&it| outer_root(it, &owners, hierarchy).is_some());
        if running.is_stale {
            running.release(poses);
        }
    }
    let joints = LazyCell::new(|| hierarchy.joints());
    for (&entity, running) in roster.0.iter_mut().filter(|it| it.1.is_stale) {
        let (mut roots, mut refusal) = (Vec::new(), None);
        for &root in &running.roots {
            let is_repeated = roots.contains(&root) || owners[&root] != entity;
            match check_root(root, is_repeated, &owners, hierarchy, poses) {
                Ok(()) => roots.push(root),
                Err(problem) => refusal = refusal.or(Some(problem)),
            }
        }
        let (skeleton, problem) = hierarchy.find_skeleton(&roots, running.join, &joints, poses);
        // A hat that is put on must not stop the hair under it.
        let both = skeleton.as_ref().zip(running.skeleton.as_ref());
        running.motion.take_if(|_| !both.is_some_and(|(new, old)| new.swings_like(old)));
        (running.problem, running.is_stale) = (refusal.or(problem), false);
        running.skeleton = skeleton;
    }
}

fn outer_root(
    root: Entity,
    all_roots: &EntityHashMap<Entity>,
    hierarchy: &Hierarchy,
) -> Option<Entity> {
    hierarchy.parents.iter_ancestors(root).find(|it| all_roots.contains_key(it))
}

fn check_root(
    root: Entity,
    is_repeated: bool,
    all_roots: &EntityHashMap<Entity>,
    hierarchy: &Hierarchy,
    poses: &BonePoses,
) -> Result<(), ClothProblem> {
    let fault = if !poses.contains(root) {
        "is despawned, disabled or without a `Transform`; take it out of `ClothChains::roots`"
            .into()
    } else if is_repeated {
        "is named twice, and swings by the first; name it once".into()
    } else if let Some(outer) = outer_root(root, all_roots, hierarchy) {
        format!(
            "lies under the root {}, and swings with that; name only the first bone of a chain",
            hierarchy.label(outer)
        )
    } else {
        return Ok(());
    };
    Err(hierarchy.root_problem(root, &fault))
}

impl Running {
    fn release(&mut self, poses: &mut BonePoses) {
        if let Some(skeleton) = &mut self.skeleton {
            poses.release(&mut skeleton.bones);
        }
    }
}

impl Skeleton {
    /// Whether the same bones turn, in the same order.
    fn swings_like(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|it| it.bones.iter().filter(|it| it.turns).map(|it| it.entity));
        self.wearer == other.wearer && own.eq(others) && self.layout.has_links_of(&other.layout)
    }
}
