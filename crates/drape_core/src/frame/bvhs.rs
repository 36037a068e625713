//! The BVHs of all colliders. Each shape keeps its place for as long as it is used, so one comes and goes by itself.

use std::sync::Arc;

use crate::abi::BvhEntry;

/// One shape's BVHs.
#[derive(Clone)]
pub struct BvhPart {
    /// The shape's place in the GPU's buffer, by which its colliders name it.
    pub first_entry: u32,
    pub entries: Arc<Vec<BvhEntry>>,
    /// How many of the entries the GPU is to have by now. A large shape goes up over several frames, before any
    /// collider names it.
    pub due_length: usize,
}

#[derive(Clone, Default)]
pub struct Bvhs(Arc<[BvhPart]>);

impl FromIterator<BvhPart> for Bvhs {
    fn from_iter<I: IntoIterator<Item = BvhPart>>(parts: I) -> Self {
        let mut parts = Vec::from_iter(parts);
        parts.sort_unstable_by_key(|it| it.first_entry);
        Self(parts.into())
    }
}

impl Bvhs {
    /// In the order of their places.
    pub fn parts(&self) -> &[BvhPart] {
        &self.0
    }

    pub fn part_at(&self, first_entry: u32) -> Option<&BvhPart> {
        Some(&self.0[self.0.binary_search_by_key(&first_entry, |it| it.first_entry).ok()?])
    }

    /// The entries of the shape that a collider names.
    pub fn at(&self, first_entry: u32) -> &[BvhEntry] {
        &self.part_at(first_entry).expect("a frame has the shapes of its colliders").entries
    }

    /// One past the last entry.
    pub fn end(&self) -> u32 {
        self.0.last().map_or(0, |it| it.first_entry + it.entries.len() as u32)
    }

    /// Whether this is the very list that `other` is. A list is replaced, and never changed.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
