//! Lets equal rest data be held once, whichever cloth or thread makes it.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, Hash},
    sync::{Arc, Mutex, Weak},
};

use bevy_platform::{collections::HashSet, hash::FixedHasher};

use crate::sync::lock;

/// A hash of all that some data is made from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ContentKey(u64);

impl ContentKey {
    pub fn of(content: impl Hash) -> Self {
        Self(FixedHasher.hash_one(content))
    }
}

/// Finds the values that are still in use by their keys, and keeps none alive. A key decides its value, so an interner
/// can serve the whole process and change no result.
pub struct Interner<T>(Mutex<Entries<T>>);

struct Entries<T> {
    values: BTreeMap<ContentKey, Weak<T>>,
    /// The length at which the entries of dropped values are next swept out.
    sweep_at: usize,
}

impl<T> Interner<T> {
    pub const fn empty() -> Self {
        Self(Mutex::new(Entries { values: BTreeMap::new(), sweep_at: 0 }))
    }

    /// The value of `key`, which `make` gives if nothing holds one.
    pub fn share(&self, key: ContentKey, make: impl FnOnce() -> Arc<T>) -> Arc<T> {
        let found = lock(&self.0).values.get(&key).and_then(Weak::upgrade);
        // Other threads go on meanwhile, and one may make the same.
        let made = found.unwrap_or_else(make);
        let Entries { values, sweep_at } = &mut *lock(&self.0);
        if values.len() >= *sweep_at {
            values.retain(|_, it| it.strong_count() > 0);
            *sweep_at = 2 * values.len();
        }
        let entry = values.entry(key).or_default();
        entry.upgrade().unwrap_or_else(|| {
            *entry = Arc::downgrade(&made);
            made
        })
    }
}

/// Sums the bytes of shared values, each once however many hold it.
#[derive(Default)]
pub struct SharedBytes {
    addresses: HashSet<usize>,
    total: usize,
}

impl SharedBytes {
    pub fn add<T>(&mut self, value: &Arc<T>, bytes: usize) {
        if self.addresses.insert(Arc::as_ptr(value).addr()) {
            self.total += bytes;
        }
    }

    pub fn clear(&mut self) {
        self.addresses.clear();
        self.total = 0;
    }

    pub fn total(&self) -> usize {
        self.total
    }
}
