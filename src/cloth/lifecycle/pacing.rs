//! Decides which cloths sleep, pause or take fewer substeps in this frame.
//!
//! A slow cloth keeps a checksum of all that acts on it, and sleeps once that has not changed for long
//! enough. So anything that comes, goes, moves or is edited wakes it before the frame's steps. A cloth
//! meets only those that take the same steps, so neighbours form an *island*, which works as hard as any
//! of them must.

use std::sync::Arc;

use bevy::math::bounding::{Aabb3d, IntersectsVolume};
use drape_core::{
    abi::{AttachmentConstraint, BvhEntry, DISTANT, FORCE, LIVE, NONE, SHELL},
    frame::SolverFrame,
};

use super::{ClothActivity::*, movers::Motion, overlaps::BoxIndex, pace::Pace, runner::Runner};
use crate::cloth::components::{ClothSettings, ClothSleep};

/// In m/s². A body that cloth pushes by less is not resting on it.
const LEAST_PUSH: f32 = 0.01;

#[derive(Default)]
pub(crate) struct Pacer {
    pub(super) runners: Vec<Runner>,
    /// Those that might do less.
    index: BoxIndex,
    /// For each runner, an earlier one in its island, or itself.
    parents: Vec<usize>,
    runner_in_slot: Vec<usize>,
    /// The colliders' trees as of the last steps.
    trees: Arc<[BvhEntry]>,
}

impl Pacer {
    /// Finds all that acts on the cloths in the steps of `motions`, of which there is at least one.
    pub(super) fn survey(
        &mut self,
        frame: &SolverFrame,
        motions: &[Motion],
        settings: &ClothSettings,
    ) {
        let may_do_less =
            |it: &Runner| it.is_calm || it.allowance.is_unseen || it.allowance.is_distant;
        let runners = self.runners.iter().zip(0..).filter(|it| may_do_less(it.0));
        self.index.fill(runners.map(|(it, id)| (it.reach, id)));
        self.parents.clear();
        self.parents.extend(0..self.runners.len());
        let has_new_trees =
            !Arc::ptr_eq(&std::mem::replace(&mut self.trees, frame.trees.clone()), &frame.trees);
        let Some(last) = motions.last().filter(|_| !self.index.is_empty()) else { return };

        for (id, runner) in self.runners.iter().enumerate() {
            let slot = frame.cloths[runner.listed_at].placement.slot as usize;
            self.runner_in_slot.resize(self.runner_in_slot.len().max(slot + 1), 0);
            self.runner_in_slot[slot] = id;
        }
        for (step, motion) in (1..).zip(motions) {
            self.meet_colliders(frame, motion, [step == motions.len(), has_new_trees]);
            self.meet_attachments(frame, motion, step == motions.len());
        }
        self.meet_air(last, settings);
        self.meet_neighbors(frame);
    }

    fn meet_colliders(
        &mut self,
        frame: &SolverFrame,
        motion: &Motion,
        [is_last, has_new_trees]: [bool; 2],
    ) {
        for collider in motion.colliders.iter().filter(|it| is_last || it.sweep > 0.0) {
            let bounds = Aabb3d { min: collider.low.into(), max: collider.high.into() };
            for id in self.index.overlapping(bounds) {
                let runner = &mut self.runners[id];
                let params = &frame.cloths[runner.listed_at].params;
                if !collider.layers.touch(params.layers) {
                    continue;
                }
                let is_body = collider.impulse_unit > 0.0 && collider.body != params.carrier;
                let is_borne = is_body
                    && (motion.bodies.iter()).any(|it| {
                        it.slot == collider.body && it.acceleration.length() > LEAST_PUSH
                    });
                runner.is_needed |= is_body;
                if is_borne || collider.sweep > 0.0 || (has_new_trees && collider.kind >= SHELL) {
                    runner.is_calm = false;
                } else if runner.measured.intersects(&bounds) {
                    runner.note(collider);
                }
            }
        }
    }

    fn meet_attachments(&mut self, frame: &SolverFrame, motion: &Motion, is_last: bool) {
        for attachment in &motion.attachments {
            let terms = attachment.terms(&frame.terms);
            let ends = [terms[0], terms[terms.len() - 1]];
            let ids = ends.map(|it| self.runner_in_slot[it.slot as usize]);
            self.join(ids);
            for (id, term) in ids.into_iter().zip(ends) {
                let runner = &mut self.runners[id];
                runner.is_needed = true;
                runner.is_calm &= attachment.kind != FORCE
                    && attachment.body == NONE
                    && attachment.travel.length() == 0.0;
                if is_last {
                    runner.note(&AttachmentConstraint { first_term: term.particle, ..*attachment });
                }
            }
        }
    }

    fn meet_air(&mut self, motion: &Motion, settings: &ClothSettings) {
        for zone in &motion.zones {
            for id in self.index.overlapping(zone.bounds()) {
                let runner = &mut self.runners[id];
                if runner.feels_air && runner.measured.intersects(&zone.bounds()) {
                    runner.note(zone);
                    runner.is_buffeted |= zone.wind.length() * settings.turbulence > 0.0;
                    runner.is_sheltered |= zone.shelters(&runner.measured);
                }
            }
        }
        for runner in
            self.runners.iter_mut().filter(|it| it.is_calm && it.feels_air && !it.is_sheltered)
        {
            runner.note(&settings.wind);
            runner.is_buffeted |=
                settings.wind.length() * (settings.gusts + settings.turbulence) > 0.0;
        }
    }

    fn meet_neighbors(&mut self, frame: &SolverFrame) {
        let index = std::mem::take(&mut self.index);
        for id in 0..self.runners.len() {
            let Runner { listed_at, measured, reach, .. } = self.runners[id];
            let own = &frame.cloths[listed_at].params;
            for other_id in
                index.overlapping(reach).filter(|&it| it != id && own.self_collides != 0)
            {
                let runner = &mut self.runners[other_id];
                let other = &frame.cloths[runner.listed_at].params;
                if other.self_collides != 0 && own.touches(other) {
                    if runner.measured.intersects(&measured) {
                        runner.note(&own.particle_count);
                    }
                    self.join([id, other_id]);
                }
            }
        }
        self.index = index;
    }

    fn leader_of(&mut self, mut id: usize) -> usize {
        while self.parents[id] != id {
            self.parents[id] = self.parents[self.parents[id]];
            id = self.parents[id];
        }
        id
    }

    fn join(&mut self, ids: [usize; 2]) {
        let [a, b] = ids.map(|it| self.leader_of(it));
        self.parents[a.max(b)] = a.min(b);
    }

    /// An island sleeps if all in it would. Otherwise each works as hard as the busiest must when awake.
    pub(super) fn level_islands(&mut self) {
        for id in 0..self.runners.len() {
            let (Runner { activity, is_drowsy, .. }, leader) =
                (self.runners[id], self.leader_of(id));
            let leader = &mut self.runners[leader];
            (leader.activity, leader.is_drowsy) =
                (leader.activity.max(activity), leader.is_drowsy && is_drowsy);
        }
        for id in 0..self.runners.len() {
            let leader = self.leader_of(id);
            let leader = &self.runners[leader];
            self.runners[id].activity = if leader.is_drowsy { Asleep } else { leader.activity };
        }
    }

    /// Gives each runner its kind of step, and drops the attachments of those that take none.
    pub(super) fn apply(&self, frame: &mut SolverFrame, motions: &mut [Motion]) {
        for runner in &self.runners {
            frame.cloths[runner.listed_at].params.step_kind = match runner.activity {
                Awake => LIVE,
                Distant => DISTANT,
                Asleep | Unseen => 0,
            };
        }
        for motion in motions.iter_mut().filter(|_| !self.index.is_empty()) {
            let slot_of =
                |it: &AttachmentConstraint| frame.terms[it.first_term as usize].slot as usize;
            motion
                .attachments
                .retain(|it| self.runners[self.runner_in_slot[slot_of(it)]].activity == Awake);
        }
    }
}

impl Runner {
    /// Finds the least that it may do, apart from its island. The counts are those of the steps at its last
    /// measurement and after this frame, and each step lasts `seconds`.
    pub(super) fn find_least_activity(
        &mut self,
        pace: &mut Pace,
        sleep: &ClothSleep,
        ([measured, until], seconds): ([u64; 2], f32),
    ) {
        let is_unchanged =
            std::mem::replace(&mut pace.surroundings, self.surroundings) == self.surroundings;
        if !self.is_calm || self.is_buffeted || !is_unchanged || pace.activity == Unseen {
            pace.calm_since = until as i64;
        }
        self.is_drowsy = (measured as i64 - pace.calm_since) as f32 * seconds >= sleep.seconds;
        self.activity = match self.allowance {
            _ if self.is_needed => Awake,
            it if it.is_unseen => Unseen,
            it if it.is_distant => Distant,
            _ => Awake,
        };
    }
}
