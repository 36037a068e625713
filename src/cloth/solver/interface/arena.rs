//! Shares out a backend's room. It happens here, in the main world, so that a cloth that does not
//! fit is refused before the device sees it.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

use bevy::prelude::*;
use drape_core::{
    abi::{BvhEntry, ConstraintRow, MOST_CLOTHS},
    sync::lock,
};
use range_alloc::RangeAllocator;

use crate::cloth::components::ClothProblem;

/// What a backend holds for all cloths together.
#[derive(Clone, Copy)]
pub(crate) struct Capacity {
    pub particles: u32,
    /// The most bytes in one buffer.
    pub bytes: u64,
}

impl Capacity {
    /// Building this many particles takes some gigabytes. A limit turns a mistyped size into an error, where running
    /// out of memory would end the game.
    pub const CPU: Self = Self { particles: 1 << 22, bytes: 1 << 32 };
}

#[derive(Clone)]
pub(crate) struct Arenas {
    pub slots: Arena,
    pub particles: Arena,
    pub elements: Arena,
    pub words: Arena,
    pub drawing_words: Arena,
    pub vertex_words: Arena,
    pub bvh_entries: Arena,
    pub buffer_bytes: u64,
}

impl Arenas {
    /// A figure that rises whenever a cloth leaves. Slots do not count, since a build that fails
    /// gives one back too, and two such cloths would set each other off for ever.
    pub fn room(&self) -> u64 {
        let arenas = [&self.particles, &self.elements, &self.words];
        arenas.iter().map(|arena| u64::from(lock(&arena.free).total_available())).sum()
    }

    pub fn new(Capacity { particles, bytes }: Capacity) -> Self {
        Self {
            slots: Arena::new("place among the cloths", MOST_CLOTHS as u64),
            particles: Arena::new("particles", particles.into()),
            elements: Arena::new("rows of constraints", bytes / size_of::<ConstraintRow>() as u64),
            words: Arena::new("words of topology", bytes / 4),
            drawing_words: Arena::new("words of vertex bindings", bytes / 4),
            vertex_words: Arena::new("words of vertex data", bytes / 4),
            // The other half of the buffer holds each step's colliders.
            bvh_entries: Arena::new("entries of BVHs", bytes / 2 / size_of::<BvhEntry>() as u64),
            buffer_bytes: bytes,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Arena {
    what: &'static str,
    limit: u64,
    free: Arc<Mutex<RangeAllocator<u32>>>,
}

impl Arena {
    fn new(what: &'static str, limit: u64) -> Self {
        // The cap leaves room to grow a capacity by half in `u32`.
        let limit = limit.min(1 << 31);
        Self { what, limit, free: Arc::new(Mutex::new(RangeAllocator::new(0..limit as u32))) }
    }

    /// Refuses early what could not fit even alone.
    pub fn check(&self, needed: u64) -> Result<(), ClothProblem> {
        if needed <= self.limit { Ok(()) } else { Err(self.too_large(needed)) }
    }

    /// Whether this arena refused with `problem`, and has a free place now.
    pub fn has_room_after(&self, problem: &ClothProblem) -> bool {
        *problem == self.too_large(1) && lock(&self.free).total_available() > 0
    }

    pub fn lease(&self, needed: usize) -> Result<Lease, ClothProblem> {
        self.check(needed as u64)?;
        let mut free = lock(&self.free);
        let range =
            free.allocate_range(needed.max(1) as u32).map_err(|_| self.too_large(needed as u64))?;
        Ok(Lease { range, free: self.free.clone() })
    }

    fn too_large(&self, needed: u64) -> ClothProblem {
        ClothProblem::TooLarge { what: self.what, needed, limit: self.limit }
    }
}

/// A range of an [`Arena`], which returns to it when dropped.
pub(crate) struct Lease {
    pub range: Range<u32>,
    free: Arc<Mutex<RangeAllocator<u32>>>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&self.free).free_range(self.range.clone());
    }
}
