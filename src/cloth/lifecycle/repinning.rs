//! Gives a running cloth its new pins.

use bevy::{
    math::{DAffine3, DMat3, DQuat, DVec3},
    prelude::*,
    tasks::{Task, futures::check_ready},
};

use super::{
    instance::{Anchor, Instance},
    life::Life,
    pattern::Pattern,
    workshop::Workshop,
};
use crate::cloth::{components::ClothProblem, present::Sighting};

/// The same cloth, baked with the new pins.
pub(super) enum Repinning {
    Baking(Task<Result<Box<Pattern>, ClothProblem>>),
    Baked(Result<Box<Pattern>, ClothProblem>),
}

pub(crate) fn repin_cloths(mut cloths: Query<(Entity, &mut Life)>, mut workshop: Workshop) {
    for (entity, mut life) in &mut cloths {
        let Some((instance, pins)) = life.instance_and_pins() else { continue };
        let Some((ticket, mut repinning)) = instance.errands.repinning.take() else { continue };
        if let Repinning::Baking(task) = &mut repinning
            && let Some(pattern) = check_ready(task)
        {
            repinning = Repinning::Baked(pattern);
        }
        let is_baked = matches!(repinning, Repinning::Baked(_));
        let sighting = is_baked.then(|| workshop.sight(instance)).flatten();
        match (repinning, sighting) {
            (Repinning::Baked(pattern), Some(sighting)) if sighting.ticket >= ticket => {
                use ClothProblem::{IndexOutOfRange, NothingPinned, UnusablePaint};
                (instance.warnings).retain(|it| {
                    !matches!(it, NothingPinned | IndexOutOfRange { .. } | UnusablePaint(_))
                });
                let entities: Vec<Option<Entity>> = pins.groups().map(|it| it.1).collect();
                let repinned = pattern.and_then(|pattern| {
                    instance.repin((entity, *pattern, &entities), &sighting, &mut workshop)
                });
                repinned.unwrap_or_else(|problem| instance.warn(problem));
            }
            (repinning, sighting) => {
                instance.errands.repinning = Some((ticket, repinning));
                instance.errands.sighting = sighting.or(instance.errands.sighting.take());
            }
        }
    }
}

impl Instance {
    /// `entities` has the anchor of each new group.
    fn repin(
        &mut self,
        (entity, mut pattern, entities): (Entity, Pattern, &[Option<Entity>]),
        sighting: &Sighting,
        workshop: &mut Workshop,
    ) -> Result<(), ClothProblem> {
        // Its mesh has changed too, which restarts it as soon as that is announced.
        if pattern.fingerprint != self.pattern.fingerprint
            || pattern.following.joints != self.pattern.following.joints
        {
            return Ok(());
        }
        if !self.pattern.baked.tears.slits.is_empty() {
            pattern.baked.tear_to(&self.pattern.baked.tears.slits);
        }
        let (groups, joints) =
            self.anchors.split_at(self.anchors.len() - pattern.following.joints.len());
        let positions = sighting.positions(&self.packed.stored_at);
        let anchor_of = |(group, &entity): (u32, &Option<Entity>)| {
            let held =
                (0..positions.len()).filter(|&it| pattern.baked.pin_groups[it] == Some(group));
            let former = held.clone().filter_map(|it| self.pattern.baked.pin_groups[it]);
            // A group with no pins, or on the skin, only needs some pose.
            let is_idle = held.clone().next().is_none() || (entity.is_none() && !joints.is_empty());
            let known = (former.map(|it| &groups[it as usize]).chain(joints))
                .chain(groups.iter().filter(|_| is_idle))
                .find(|it| it.entity == entity);
            known.cloned().unwrap_or_else(|| {
                let pairs = held
                    .map(|it| [pattern.baked.positions[it], positions[it]].map(|it| it.as_dvec3()));
                let origin = DAffine3::from_translation(sighting.state.origin.as_dvec3());
                let fitted = best_fit(&pairs.collect::<Vec<_>>()).map(|it| origin * it);
                Anchor::new(entity, fitted.unwrap_or(groups[0].world_from_rest))
            })
        };
        let anchors = (0..).zip(entities).map(anchor_of).chain(joints.iter().cloned()).collect();

        let former = std::mem::replace(&mut self.pattern, pattern);
        if let Err(problem) = workshop.repack((entity, self), false) {
            self.pattern = former;
            return Err(problem);
        }
        self.anchors = anchors;
        if !self.wearer().is_some_and(|it| it.is_alone) {
            self.inertia = default();
        }
        if self.pattern.has_empty_region {
            self.warn(ClothProblem::NothingPinned);
        }
        Ok(())
    }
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
