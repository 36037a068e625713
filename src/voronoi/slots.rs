//! Gives each circle a slot that lasts, so that the diagram and the contacts carry over.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use drape_core::voronoi::{WALLS, keep_moved};

/// Fewer empty slots than this are not worth closing up.
const LEAST_GAPS: usize = 256;

/// A map between entities and slots, which a scan of all circles renews in each step.
pub(super) struct Slots {
    /// The entity of each slot. A vacated slot keeps it until the next scan.
    entities: Vec<Entity>,
    by_entity: EntityHashMap<u32>,
    /// The slots in the order of the last scan. It seldom changes, which spares the hashing.
    order: Vec<u32>,
    /// How many circles this scan has visited.
    visited: usize,
    /// The slots that the last scan found empty. Their contacts must end before any reuse.
    pub vacated: Vec<u32>,
    free: Vec<u32>,
}

impl Default for Slots {
    fn default() -> Self {
        Self {
            entities: vec![Entity::PLACEHOLDER; WALLS as usize],
            by_entity: default(),
            order: Vec::new(),
            visited: 0,
            vacated: Vec::new(),
            free: Vec::new(),
        }
    }
}

impl Slots {
    pub fn slot(&self, entity: Entity) -> Option<u32> {
        self.by_entity.get(&entity).copied()
    }

    /// As [`Self::slot`], but quicker when `entity` was the `position`th to be visited.
    #[inline]
    pub fn slot_at(&self, position: usize, entity: Entity) -> Option<u32> {
        let expected = self.order.get(position).copied();
        expected.filter(|&it| self.entities[it as usize] == entity).or_else(|| self.slot(entity))
    }

    #[inline]
    pub fn entity(&self, slot: u32) -> Entity {
        self.entities[slot as usize]
    }

    pub fn start_scan(&mut self) {
        for slot in self.vacated.drain(..) {
            self.entities[slot as usize] = Entity::PLACEHOLDER;
            self.free.push(slot);
        }
        self.visited = 0;
    }

    /// Gives the entity's slot, and whether it is new to it.
    #[inline]
    pub fn visit(&mut self, entity: Entity) -> (u32, bool) {
        let position = self.visited;
        self.visited += 1;
        match self.order.get(position) {
            Some(&slot) if self.entities[slot as usize] == entity => (slot, false),
            _ => self.visit_out_of_order(position, entity),
        }
    }

    fn visit_out_of_order(&mut self, position: usize, entity: Entity) -> (u32, bool) {
        let known = self.slot(entity);
        let slot = known.unwrap_or_else(|| {
            let slot = self.free.pop().unwrap_or(self.entities.len() as u32);
            self.entities.resize(self.entities.len().max(slot as usize + 1), entity);
            self.entities[slot as usize] = entity;
            self.by_entity.insert(entity, slot);
            slot
        });
        self.order.resize(self.order.len().max(position + 1), slot);
        self.order[position] = slot;
        (slot, known.is_none())
    }

    pub fn end_scan(&mut self) {
        self.order.truncate(self.visited);
        if self.by_entity.len() == self.visited {
            return;
        }
        let mut is_present = vec![false; self.entities.len()];
        self.order.iter().for_each(|&it| is_present[it as usize] = true);
        for ((entity, is_present), slot) in self.entities.iter().zip(is_present).zip(0..) {
            if !is_present && self.by_entity.remove(entity).is_some() {
                self.vacated.push(slot);
            }
        }
    }

    /// When most slots are empty, closes the gaps in order. Gives each slot's new number, if any.
    pub fn close_gaps(&mut self) -> Option<Vec<Option<u32>>> {
        if self.free.len() < LEAST_GAPS.max(self.by_entity.len()) {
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
        self.by_entity.values_mut().for_each(|it| *it = moves[*it as usize].unwrap_or(0));
        self.order.clear();
        self.free.clear();
        Some(moves)
    }
}
