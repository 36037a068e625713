//! Finds what acts on each live cloth, and joins the cloths that may meet.
//!
//! A cloth meets only the cloths that take the same steps, so neighbours form an *island*, which works as hard as any
//! of them must.

use std::sync::Arc;

use bevy::{
    math::bounding::{Aabb3d, IntersectsVolume},
    prelude::*,
};
use bytemuck::Pod;
use drape_core::abi::{
    AttachmentConstraint, AttachmentTerm, Body, BvhEntry, ClothParams, FORCE, NONE, SHELL,
};

use super::sweep_and_prune::SweepAndPrune;
use crate::cloth::{
    components::{ClothActivity, ClothSettings},
    runtime::{FrameBuilder, StepBuilder},
};

/// In m/s². A body that cloth pushes by less is not resting on it.
const LEAST_PUSH: f32 = 0.01;

/// A live cloth, for one frame.
#[derive(Clone, Copy)]
pub(super) struct IslandNode {
    pub slot: u32,
    pub params: ClothParams,
    /// Where the cloth can be touched: as last measured, and by the end of this frame.
    pub measured: Aabb3d,
    pub reach: Aabb3d,
    /// What the cloth's level of detail allows.
    pub may_pause: bool,
    pub is_distant: bool,
    pub feels_air: bool,
    /// The cloth was slow when last measured, and nothing has been found to move it.
    pub is_calm: bool,
    /// The sum of the checksums of all that acts on the cloth, while it is calm.
    pub surroundings: u32,
    /// The wind that reaches the cloth is unsteady.
    pub is_in_unsteady_wind: bool,
    /// A zone keeps the global wind off the whole cloth.
    pub is_sheltered: bool,
    /// An attachment or a body acts on the cloth, and those take part in live steps alone.
    pub is_needed: bool,
    /// The cloth would sleep, were it alone.
    pub can_sleep: bool,
    pub activity: ClothActivity,
}

impl IslandNode {
    /// Adds `influence` to the checksum of the cloth's surroundings. The order does not matter.
    pub fn note<T: Pod>(&mut self, influence: &T) {
        self.surroundings =
            self.surroundings.wrapping_add(crc32fast::hash(bytemuck::bytes_of(influence)));
    }
}

#[derive(Default)]
pub(super) struct IslandBuilder {
    pub nodes: Vec<IslandNode>,
    /// The reaches of the nodes that might do less.
    index: SweepAndPrune,
    /// A union-find forest: for each node, an earlier one in its island, or itself.
    parents: Vec<usize>,
    node_in_slot: Vec<usize>,
    /// The colliders' BVHs as of the last steps.
    bvhs: Arc<[BvhEntry]>,
}

impl IslandBuilder {
    /// Finds all that acts on the nodes in the builder's ticks.
    pub fn survey(&mut self, builder: &FrameBuilder, settings: &ClothSettings) {
        let nodes = self
            .nodes
            .iter()
            .zip(0..)
            .filter(|(it, _)| it.is_calm || it.may_pause || it.is_distant);
        self.index.fill(nodes.map(|(it, id)| (it.reach, id)));
        self.parents.clear();
        self.parents.extend(0..self.nodes.len());
        let bvhs = &builder.frame.bvhs;
        let has_new_bvhs = !Arc::ptr_eq(&std::mem::replace(&mut self.bvhs, bvhs.clone()), bvhs);
        let Some(last) = builder.ticks.last().filter(|_| !self.index.is_empty()) else { return };

        for (id, node) in self.nodes.iter().enumerate() {
            self.node_in_slot.resize(self.node_in_slot.len().max(node.slot as usize + 1), 0);
            self.node_in_slot[node.slot as usize] = id;
        }
        for (count, step) in (1..).zip(&builder.ticks) {
            let is_last = count == builder.ticks.len();
            self.find_colliders(step, is_last, has_new_bvhs);
            self.find_attachments(step, &builder.frame.terms, is_last);
        }
        self.find_wind(last, settings);
        self.find_neighbors();
    }

    fn find_colliders(&mut self, step: &StepBuilder, is_last: bool, has_new_bvhs: bool) {
        for collider in step.colliders.iter().filter(|it| is_last || it.sweep > 0.0) {
            let bounds = Aabb3d { min: collider.low.into(), max: collider.high.into() };
            for id in self.index.overlapping(bounds) {
                let node = &mut self.nodes[id];
                if !collider.layers.touch(node.params.layers) {
                    continue;
                }
                let is_body = collider.impulse_unit > 0.0 && collider.body != node.params.carrier;
                let is_pushed =
                    |it: &Body| it.slot == collider.body && it.acceleration.length() > LEAST_PUSH;
                let is_borne = is_body && step.bodies.iter().any(is_pushed);
                node.is_needed |= is_body;
                if is_borne || collider.sweep > 0.0 || (has_new_bvhs && collider.kind >= SHELL) {
                    node.is_calm = false;
                } else if node.measured.intersects(&bounds) {
                    node.note(collider);
                }
            }
        }
    }

    fn find_attachments(&mut self, step: &StepBuilder, terms: &[AttachmentTerm], is_last: bool) {
        for attachment in &step.attachments {
            let terms = attachment.terms(terms);
            let ends = [terms[0], terms[terms.len() - 1]];
            let ids = ends.map(|it| self.node_in_slot[it.slot as usize]);
            self.join(ids);
            for (id, term) in ids.into_iter().zip(ends) {
                let node = &mut self.nodes[id];
                node.is_needed = true;
                node.is_calm &= attachment.kind != FORCE
                    && attachment.body == NONE
                    && attachment.travel.length() == 0.0;
                if is_last {
                    node.note(&AttachmentConstraint { first_term: term.particle, ..*attachment });
                }
            }
        }
    }

    fn find_wind(&mut self, step: &StepBuilder, settings: &ClothSettings) {
        for zone in &step.wind_zones {
            for id in self.index.overlapping(zone.bounds()) {
                let node = &mut self.nodes[id];
                if node.feels_air && node.measured.intersects(&zone.bounds()) {
                    node.note(zone);
                    node.is_in_unsteady_wind |= zone.wind.length() * settings.turbulence > 0.0;
                    node.is_sheltered |= zone.shelters(&node.measured);
                }
            }
        }
        for node in
            self.nodes.iter_mut().filter(|it| it.is_calm && it.feels_air && !it.is_sheltered)
        {
            node.note(&settings.wind);
            node.is_in_unsteady_wind |=
                settings.wind.length() * (settings.gusts + settings.turbulence) > 0.0;
        }
    }

    fn find_neighbors(&mut self) {
        let index = std::mem::take(&mut self.index);
        for id in 0..self.nodes.len() {
            let IslandNode { params: own, measured, reach, .. } = self.nodes[id];
            for other_id in
                index.overlapping(reach).filter(|&it| it != id && own.self_collides != 0)
            {
                let other = &mut self.nodes[other_id];
                if other.params.self_collides != 0 && own.touches(&other.params) {
                    if other.measured.intersects(&measured) {
                        other.note(&own.particle_count);
                    }
                    self.join([id, other_id]);
                }
            }
        }
        self.index = index;
    }

    fn root_of(&mut self, mut id: usize) -> usize {
        while self.parents[id] != id {
            self.parents[id] = self.parents[self.parents[id]];
            id = self.parents[id];
        }
        id
    }

    fn join(&mut self, ids: [usize; 2]) {
        let [a, b] = ids.map(|it| self.root_of(it));
        self.parents[a.max(b)] = a.min(b);
    }

    /// An island sleeps if all in it would. Otherwise each works as hard as the busiest must when awake.
    pub fn level(&mut self) {
        for id in 0..self.nodes.len() {
            let (IslandNode { activity, can_sleep, .. }, root) = (self.nodes[id], self.root_of(id));
            let root = &mut self.nodes[root];
            (root.activity, root.can_sleep) =
                (root.activity.max(activity), root.can_sleep && can_sleep);
        }
        for id in 0..self.nodes.len() {
            let root = self.root_of(id);
            let root = &self.nodes[root];
            self.nodes[id].activity =
                if root.can_sleep { ClothActivity::Asleep } else { root.activity };
        }
    }

    /// Drops the attachments of the cloths that take no live step.
    pub fn drop_idle_attachments(&self, builder: &mut FrameBuilder) {
        let FrameBuilder { frame, ticks, .. } = builder;
        let node_of = |it: &AttachmentConstraint| {
            self.node_in_slot[frame.terms[it.first_term as usize].slot as usize]
        };
        for step in ticks.iter_mut().filter(|_| !self.index.is_empty()) {
            step.attachments.retain(|it| self.nodes[node_of(it)].activity == ClothActivity::Awake);
        }
    }
}
