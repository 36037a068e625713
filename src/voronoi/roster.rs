//! Gives each circle a slot that lasts, so that the diagram and the contacts carry over.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use drape_core::voronoi::{WALLS, keep_moved};

/// Fewer empty slots than this are not worth closing up.
const LEAST_GAPS: usize = 256;

pub(super) struct Roster {
    /// The entity of each slot. A slot that is left keeps it until the next roll call.
    entities: Vec<Entity>,
    slots: EntityHashMap<u32>,
    /// The slots in the order of the last roll call. It seldom changes, which spares the hashing.
    order: Vec<u32>,
    called: usize,
    /// The slots that the last roll call found empty. Their contacts must end before any reuse.
    pub left: Vec<u32>,
    free: Vec<u32>,
}

impl Default for Roster {
    fn default() -> Self {
        Self {
            entities: vec![Entity::PLACEHOLDER; WALLS as usize],
            slots: default(),
            order: Vec::new(),
            called: 0,
            left: Vec::new(),
            free: Vec::new(),
        }
    }
}

impl Roster {
    pub fn slot(&self, entity: Entity) -> Option<u32> {
        self.slots.get(&entity).copied()
    }

    /// The same, but quicker when `entity` was the `position`th to be called.
    #[inline]
    pub fn slot_at(&self, position: usize, entity: Entity) -> Option<u32> {
        let expected = self.order.get(position).copied();
        expected.filter(|&it| self.entities[it as usize] == entity).or_else(|| self.slot(entity))
    }

    pub fn entity(&self, slot: u32) -> Entity {
        self.entities[slot as usize]
    }

    pub fn start_roll_call(&mut self) {
        for slot in self.left.drain(..) {
            self.entities[slot as usize] = Entity::PLACEHOLDER;
            self.free.push(slot);
        }
        self.called = 0;
    }

    /// Gives the entity's slot, and whether it is new to it.
    #[inline]
    pub fn call(&mut self, entity: Entity) -> (u32, bool) {
        let position = self.called;
        self.called += 1;
        match self.order.get(position) {
            Some(&slot) if self.entities[slot as usize] == entity => (slot, false),
            _ => self.call_out_of_turn(position, entity),
        }
    }

    fn call_out_of_turn(&mut self, position: usize, entity: Entity) -> (u32, bool) {
        let known = self.slot(entity);
        let slot = known.unwrap_or_else(|| {
            let slot = self.free.pop().unwrap_or(self.entities.len() as u32);
            self.entities.resize(self.entities.len().max(slot as usize + 1), entity);
            self.entities[slot as usize] = entity;
            self.slots.insert(entity, slot);
            slot
        });
        self.order.resize(self.order.len().max(position + 1), slot);
        self.order[position] = slot;
        (slot, known.is_none())
    }

    pub fn end_roll_call(&mut self) {
        self.order.truncate(self.called);
        if self.slots.len() == self.called {
            return;
        }
        let mut is_present = vec![false; self.entities.len()];
        self.order.iter().for_each(|&it| is_present[it as usize] = true);
        for ((entity, is_present), slot) in self.entities.iter().zip(is_present).zip(0..) {
            if !is_present && self.slots.remove(entity).is_some() {
                self.left.push(slot);
            }
        }
    }

    /// When most slots are empty, closes the gaps in order. Gives each slot's new number, if any.
    pub fn close_gaps(&mut self) -> Option<Vec<Option<u32>>> {
        if self.free.len() < LEAST_GAPS.max(self.slots.len()) {
            return None;
        }
        let is_kept =
            |(entity, slot): (&Entity, u32)| slot < WALLS || *entity != Entity::PLACEHOLDER;
        let mut numbers = 0..;
        let moves: Vec<_> = self
            .entities
            .iter()
            .zip(0..)
            .map(|it| is_kept(it).then(|| numbers.next()).flatten())
            .collect();
        keep_moved(&mut self.entities, &moves);
        self.slots.values_mut().for_each(|it| *it = moves[*it as usize].unwrap_or(0));
        self.order.clear();
        self.free.clear();
        Some(moves)
    }
}
