//! Packs contacts sixteen to a batch, so that no free body is in a batch twice.

use crate::simd::lanes::LANES;

/// Marks an empty lane.
pub(super) const NO_CONTACT: u32 = u32::MAX;
const COLORS: usize = u32::BITS as usize;

/// A contact, and its bodies.
pub(super) type Entry = (u32, [u32; 2]);

#[derive(Default)]
pub(super) struct Packer {
    /// The colours that each body's contacts have taken.
    taken: Vec<u32>,
    by_color: [Vec<u32>; COLORS],
}

impl Packer {
    /// Colours greedily, and empties `entries`. A circle with more contacts than there are colours
    /// leaves the rest to further rounds. `is_free` has a place for every body.
    pub fn pack(
        &mut self,
        entries: &mut Vec<Entry>,
        is_free: &[bool],
        mut emit: impl FnMut([u32; LANES]),
    ) {
        while !entries.is_empty() {
            self.taken.clear();
            self.taken.resize(is_free.len(), 0);
            entries.retain(|&(contact, bodies)| {
                let [a, b] = bodies.map(|it| it as usize);
                let color = (self.taken[a] | self.taken[b]).trailing_ones();
                let Some(members) = self.by_color.get_mut(color as usize) else { return true };
                members.push(contact);
                self.taken[a] |= u32::from(is_free[a]) << color;
                self.taken[b] |= u32::from(is_free[b]) << color;
                false
            });
            for members in &mut self.by_color {
                members.resize(members.len().next_multiple_of(LANES), NO_CONTACT);
                members.as_chunks().0.iter().copied().for_each(&mut emit);
                members.clear();
            }
        }
    }
}
