//! Finds what acts on each live cloth or piece, and joins those that may meet in this frame.
//!
//! A cloth meets only the cloths that take the same steps, so neighbours sleep, pause and lag together. Within those, the
//! solver finds each step's own islands, which share their substeps.

use std::sync::Arc;

use bevy::{math::bounding::IntersectsVolume, prelude::*};
use drape_core::{
    abi::{AttachmentConstraint, AttachmentTerm, Body, FORCE, NONE, PINS, SEAM, SweptCollider},
    frame::PackedCloth,
    geometry::{BoxTree, DisjointSets},
};

use super::node::IslandNode;
use crate::cloth::{
    components::{ClothActivity, ClothSettings},
    runtime::{FrameBuilder, StepBuilder},
};

/// In m/s². A body that cloth pushes by less is not resting on it.
const LEAST_PUSH: f32 = 0.01;
/// In m/s². A body that stands still while pins pull on it by less does not hang from them.
const LEAST_PULL: f32 = 1.0;

#[derive(Default)]
pub(super) struct IslandBuilder {
    /// The nodes of one cloth follow each other.
    pub nodes: Vec<IslandNode>,
    /// For each slot: its cloth's first node, and its packing if the nodes are its pieces.
    slots: Vec<(usize, Option<Arc<PackedCloth>>)>,
    /// The reaches of the nodes.
    index: BoxTree,
    sets: DisjointSets,
}

impl IslandBuilder {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.slots.clear();
    }

    /// Says that the next nodes are of the cloth in `slot`: one for each of the `pieces` of a packing, or else one.
    pub fn begin_cloth(&mut self, slot: u32, pieces: Option<&Arc<PackedCloth>>) {
        self.slots.resize(self.slots.len().max(slot as usize + 1), (0, None));
        self.slots[slot as usize] = (self.nodes.len(), pieces.cloned());
    }

    /// The index of the first node of the cloth in `slot`.
    pub fn first_of(&self, slot: u32) -> usize {
        self.slots[slot as usize].0
    }

    fn node_of(&self, term: AttachmentTerm) -> usize {
        let (first, packed) = &self.slots[term.slot as usize];
        first + packed.as_ref().map_or(0, |it| it.pieces[term.particle as usize] as usize)
    }

    /// Finds all that acts on the nodes in the builder's ticks.
    pub fn survey(&mut self, builder: &FrameBuilder, settings: &ClothSettings) {
        self.sets.reset(self.nodes.len());
        let Some(last) = builder.ticks.last() else { return };
        let ticks =
            || (1..).zip(&builder.ticks).map(|(count, step)| (step, count == builder.ticks.len()));
        ticks()
            .for_each(|(step, is_last)| self.find_attachments(step, &builder.frame.terms, is_last));
        self.strand_sewn_nodes_together();
        let present = self.nodes.iter().zip(0..).filter(|(it, _)| !it.is_stranded);
        self.index.fill(present.map(|(it, id)| (it.reach, id)));
        ticks().for_each(|(step, is_last)| self.find_colliders(step, is_last));
        self.await_meshes(&builder.awaited_colliders);
        self.find_wind(last, settings);
        self.find_neighbors();
    }

    /// Nodes that are sewn together are stranded only if each of them is. No others have been joined yet.
    fn strand_sewn_nodes_together(&mut self) {
        for id in 0..self.nodes.len() {
            let root = self.root_of(id);
            self.nodes[root].is_stranded &= self.nodes[id].is_stranded;
        }
        for id in 0..self.nodes.len() {
            let root = self.root_of(id);
            self.nodes[id].is_stranded = self.nodes[root].is_stranded;
        }
    }

    /// Strands the loose nodes that could fall through one of the `awaited` colliders. One that hangs from something, or may
    /// lie on something that moves, goes on without it: stopping would part the two.
    fn await_meshes(&mut self, awaited: &[SweptCollider]) {
        if awaited.is_empty() {
            return;
        }
        let is_held = |it: &IslandNode| it.is_pinned || it.found.has_load || it.found.sweep > 0.0;
        // For each root of sewn nodes: whether one of them is near such a collider, and whether one must go on.
        let mut groups = vec![(false, false); self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate() {
            let (is_near, goes_on) = &mut groups[self.sets.root_of(id)];
            *is_near |= awaited
                .iter()
                .any(|it| it.filter().touches(node.filter) && it.bounds().intersects(&node.reach));
            let mut others = self.index.overlapping(node.measured).map(|it| &self.nodes[it]);
            *goes_on |= is_held(node)
                || others.any(|it| {
                    it.slot != node.slot && is_held(it) && it.measured.intersects(&node.measured)
                });
        }
        for (id, node) in self.nodes.iter_mut().enumerate() {
            if groups[self.sets.root_of(id)] == (true, false) {
                (node.is_stranded, node.is_calm) = (true, false);
            }
        }
    }

    fn find_colliders(&mut self, step: &StepBuilder, is_last: bool) {
        for collider in step.colliders.iter().filter(|it| is_last || it.sweep > 0.0) {
            for id in self.index.overlapping(collider.bounds()) {
                let node = &mut self.nodes[id];
                if !collider.filter().touches(node.filter) {
                    continue;
                }
                let is_body = collider.impulse_unit > 0.0 && collider.body != node.carrier;
                let is_pushed =
                    |it: &Body| it.slot == collider.body && it.acceleration.length() > LEAST_PUSH;
                let is_borne = is_body && node.is_calm && step.bodies.iter().any(is_pushed);
                node.found.has_load |= is_body;
                node.found.needs_every_step |= is_body;
                node.found.sweep = node.found.sweep.max(collider.sweep);
                node.is_calm &= !is_borne && collider.sweep == 0.0;
                if node.measured.intersects(&collider.bounds()) {
                    node.note_collider(collider);
                }
            }
        }
    }

    fn find_attachments(&mut self, step: &StepBuilder, terms: &[AttachmentTerm], is_last: bool) {
        for attachment in &step.attachments {
            let ends = attachment.ends(terms);
            let ids = ends.map(|it| self.node_of(it));
            self.sets.join(ids);
            for (id, term) in ids.into_iter().zip(ends) {
                let node = &mut self.nodes[id];
                node.is_stranded &= attachment.kind == SEAM;
                node.found.has_load |= attachment.kind != SEAM;
                node.found.needs_every_step |= attachment.body != NONE;
                let body = step.bodies.get(attachment.body as usize);
                node.is_calm &= attachment.kind != FORCE
                    && body.is_none_or(|it| {
                        attachment.kind == PINS && it.acceleration.length() < LEAST_PULL
                    })
                    && attachment.travel.length() == 0.0;
                if is_last {
                    node.note_attachment(&AttachmentConstraint {
                        first_term: term.particle,
                        ..*attachment
                    });
                }
            }
        }
    }

    fn find_wind(&mut self, step: &StepBuilder, settings: &ClothSettings) {
        for zone in &step.wind_zones {
            let travel = zone.air_speed() * (1.0 + settings.turbulence) * step.seconds;
            for id in self.index.overlapping(zone.bounds()) {
                let node = &mut self.nodes[id];
                if zone.space != node.filter.space {
                    continue;
                }
                node.found.zone_travel = node.found.zone_travel.max(travel);
                if node.feels_air && node.measured.intersects(&zone.bounds()) {
                    node.note_zone(zone);
                    node.found.has_unsteady_wind |= zone.wind.length() * settings.turbulence > 0.0;
                    node.found.has_shelter |= zone.shelters(&node.measured);
                }
            }
        }
        for node in self.nodes.iter_mut().filter(|it| it.feels_air && !it.found.has_shelter) {
            node.note_direction(settings.wind);
            node.found.has_unsteady_wind |=
                settings.wind.length() * (settings.gusts + settings.turbulence) > 0.0;
        }
    }

    fn find_neighbors(&mut self) {
        for id in 0..self.nodes.len() {
            let IslandNode {
                slot,
                filter,
                self_collides,
                is_stranded,
                particle_count,
                measured,
                reach,
                ..
            } = self.nodes[id];
            if !self_collides || is_stranded {
                continue;
            }
            for other_id in self.index.overlapping(reach).filter(|&it| it != id) {
                let other = &mut self.nodes[other_id];
                if other.self_collides
                    && !other.is_stranded
                    && (slot == other.slot || filter.touches(other.filter))
                {
                    if other.measured.intersects(&measured) {
                        other.note(&particle_count);
                    }
                    self.sets.join([id, other_id]);
                }
            }
        }
    }

    /// The index of the first node in the same island.
    pub fn root_of(&mut self, id: usize) -> usize {
        self.sets.root_of(id)
    }

    /// An island sleeps if all in it would. Otherwise each node works as hard as the busiest must when awake.
    pub fn level(&mut self) {
        for id in 0..self.nodes.len() {
            let root = self.root_of(id);
            self.nodes[root].can_sleep &= self.nodes[id].can_sleep;
        }
        // The pieces of one cloth that are awake take the same steps.
        let mut last_awake: Option<usize> = None;
        for id in 0..self.nodes.len() {
            let root = self.root_of(id);
            self.nodes[id].can_sleep = self.nodes[root].can_sleep;
            if !self.nodes[id].can_sleep {
                let last =
                    last_awake.replace(id).filter(|&it| self.nodes[it].slot == self.nodes[id].slot);
                self.sets.join([id, last.unwrap_or(id)]);
            }
        }
        for id in 0..self.nodes.len() {
            let root = self.root_of(id);
            self.nodes[root].activity = self.nodes[root].activity.max(self.nodes[id].activity);
            self.nodes[root].is_piece |= self.nodes[id].is_piece;
        }
        for id in 0..self.nodes.len() {
            let root = self.root_of(id);
            let IslandNode { can_sleep, activity, .. } = self.nodes[root];
            let node = &mut self.nodes[id];
            node.activity = if can_sleep { ClothActivity::Asleep } else { activity };
            node.is_halved = node.activity == ClothActivity::Distant;
        }
    }
}
