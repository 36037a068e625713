//! Gives each circle and segment a slot that lasts, so that the diagram and the contacts carry over.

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
    /// Their entities.
    ordered_entities: Vec<Entity>,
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
            ordered_entities: Vec::new(),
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

    /// The slots in the order in which this scan visited their entities.
    pub fn order(&self) -> &[u32] {
        &self.order[..self.visited]
    }

    /// As [`Self::slot`], but quicker when `entity` was the `position`th to be visited.
    #[inline]
    pub fn slot_at(&self, position: usize, entity: Entity) -> Option<u32> {
        let is_expected = self.ordered_entities.get(position) == Some(&entity);
        if is_expected { Some(self.order[position]) } else { self.slot(entity) }
    }

    /// How many slots there are, empty ones and the walls' too.
    pub fn count(&self) -> usize {
        self.entities.len()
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

    /// Adds the entities' slots to the [order](Self::order).
    pub fn visit(&mut self, entities: &[Entity]) {
        let (first, end) = (self.visited, self.visited + entities.len());
        self.visited = end;
        if self.order.len() < end {
            self.order.resize(end, 0);
            self.ordered_entities.resize(end, Entity::PLACEHOLDER);
        }
        let pairs = self.ordered_entities[first..end].iter().zip(entities);
        // Without a branch, this compares several at a time.
        if pairs.fold(0, |differences, (a, b)| differences | (a.to_bits() ^ b.to_bits())) == 0 {
            return;
        }
        for (&entity, position) in entities.iter().zip(first..) {
            if std::mem::replace(&mut self.ordered_entities[position], entity) != entity {
                self.order[position] = self.slot(entity).unwrap_or_else(|| self.admit(entity));
            }
        }
    }

    fn admit(&mut self, entity: Entity) -> u32 {
        let slot = self.free.pop().unwrap_or(self.entities.len() as u32);
        self.entities.resize(self.entities.len().max(slot as usize + 1), entity);
        self.entities[slot as usize] = entity;
        self.by_entity.insert(entity, slot);
        slot
    }

    pub fn end_scan(&mut self) {
        self.order.truncate(self.visited);
        self.ordered_entities.truncate(self.visited);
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
        self.ordered_entities.clear();
        self.free.clear();
        Some(moves)
    }
}
