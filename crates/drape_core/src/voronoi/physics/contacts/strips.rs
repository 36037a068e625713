//! Deals pairs and contacts to the strips of their circles. Those that cross a cut go to the *seam*.

use super::{
    contact::{Contact, key_of},
    list::ContactList,
    zones::Zone,
};
use crate::voronoi::primitives::Jobs;

#[derive(Default)]
pub struct Contacts {
    /// A list for each strip, and then the seam's.
    pub lists: Vec<ContactList>,
    /// The contacts that are in no list until the next step: those of swept impacts and of patches that woke.
    pub loose: Vec<Contact>,
    pub zones: Vec<Zone>,
}

/// The list that a pair belongs to, if either circle is awake.
#[inline]
fn list_of(pair: [u32; 2], zones: &[Zone], seam: usize) -> Option<usize> {
    match pair.map(|it| zones[it as usize].strip()) {
        [Some(first), Some(second)] => Some(if first == second { first } else { seam }),
        [first, second] => first.or(second),
    }
}

impl Contacts {
    /// Forgets which contacts started and ended in the last step.
    pub fn forget_changes(&mut self) {
        self.lists.iter_mut().for_each(ContactList::forget_changes);
    }

    /// Readies each list for its renewal, from the pairs that overlap now.
    pub fn deal<'a>(
        &mut self,
        strips: usize,
        found: impl Iterator<Item = &'a [[u32; 2]]>,
        jobs: Jobs,
    ) {
        let Self { lists, loose, zones } = self;
        loose.extend(lists.drain((strips + 1).min(lists.len())..).flat_map(|it| it.current));
        lists.resize_with(strips + 1, ContactList::default);

        let mut keys: Vec<_> = lists.iter_mut().map(|it| std::mem::take(&mut it.found)).collect();
        let found: Vec<_> = found.collect();
        jobs.both(
            || {
                for &pair in found.iter().copied().flatten() {
                    if let Some(list) = list_of(pair, zones, strips) {
                        keys[list].push(key_of(pair));
                    }
                }
            },
            || {
                jobs.each(lists.iter_mut().enumerate(), |(index, list)| {
                    let leaves =
                        |it: &mut Contact| list_of(it.bodies, zones, strips) != Some(index);
                    list.leavers.extend(list.current.extract_if(.., leaves));
                });
            },
        );
        for (list, keys) in lists.iter_mut().zip(keys) {
            list.found = keys;
            loose.append(&mut list.leavers);
        }
        for contact in loose.drain(..) {
            // The seam ends the contacts that have lost their free circles.
            lists[list_of(contact.bodies, zones, strips).unwrap_or(strips)].arrivals.push(contact);
        }
    }

    /// Adds the impacts of the step's sweeps, each to its pair's contact if it has one.
    pub fn add_impacts(&mut self, impacts: &mut Vec<Contact>) {
        if impacts.is_empty() {
            return;
        }
        let Self { lists, loose, zones } = self;
        let seam = lists.len() - 1;
        for impact in impacts.drain(..) {
            let list = &mut lists[list_of(impact.bodies, zones, seam).unwrap_or(seam)];
            match list.current.binary_search_by_key(&impact.key(), Contact::key) {
                Ok(index) => {
                    list.current[index].bounce += impact.bounce;
                    list.touch(index);
                }
                Err(_) => loose.push(impact),
            }
        }
        loose.sort_by_key(Contact::key);
        loose.dedup_by(|later, first| {
            let is_same = later.bodies == first.bodies;
            if is_same {
                (first.bounce, first.is_touching) = (first.bounce + later.bounce, true);
            }
            is_same
        });
    }

    /// The contacts of awake circles, remembered ones too.
    pub fn all(&self) -> impl Iterator<Item = &Contact> {
        self.lists.iter().flat_map(|it| &it.current).chain(&self.loose)
    }

    pub fn jammed(&self) -> impl Iterator<Item = u32> {
        self.lists.iter().flat_map(|it| it.jammed.iter().copied())
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Contact> {
        self.lists.iter_mut().flat_map(|it| &mut it.current).chain(&mut self.loose)
    }

    pub fn started(&self) -> impl Iterator<Item = &Contact> {
        let listed = (self.lists.iter())
            .flat_map(|list| list.started.iter().map(|&it| &list.current[it as usize]));
        listed.chain(self.loose.iter().filter(|it| it.is_touching && !it.was_touching))
    }

    pub fn ended(&self) -> impl Iterator<Item = [u32; 2]> {
        self.lists.iter().flat_map(ContactList::ended)
    }
}
