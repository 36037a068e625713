//! Colours the contact graph and packs it sixteen contacts to a batch, so that no free body is in a batch twice.

use crate::simd::lanes::LANES;

const COLORS: usize = u32::BITS as usize;

/// A contact, and the places of its bodies.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub contact: u32,
    pub places: [u32; 2],
}

impl Entry {
    /// Fills an empty lane.
    pub const NONE: Self = Self { contact: u32::MAX, places: [0; 2] };
}

#[derive(Default)]
pub(super) struct Packer {
    /// The colours that each body's contacts have taken.
    taken: Vec<u32>,
    by_color: [Vec<Entry>; COLORS],
    packed: Vec<Entry>,
}

impl Packer {
    /// Colours greedily, and empties `entries`. A circle with more contacts than there are colours
    /// leaves the rest to further rounds.
    pub fn pack(&mut self, entries: &mut Vec<Entry>, is_free: &[bool]) -> &[[Entry; LANES]] {
        self.packed.clear();
        while !entries.is_empty() {
            self.taken.clear();
            self.taken.resize(is_free.len(), 0);
            entries.retain(|&entry| {
                let [a, b] = entry.places.map(|it| it as usize);
                let color = (self.taken[a] | self.taken[b]).trailing_ones();
                let Some(members) = self.by_color.get_mut(color as usize) else { return true };
                members.push(entry);
                self.taken[a] |= u32::from(is_free[a]) << color;
                self.taken[b] |= u32::from(is_free[b]) << color;
                false
            });
            // A large circle's contacts often lie in order along its rim. Solved in that order they
            // would carry an error round with them, and set the circle trembling.
            for color in
                (0..COLORS as u32).map(|it| it.reverse_bits() >> (u32::BITS - COLORS.ilog2()))
            {
                let members = &mut self.by_color[color as usize];
                self.packed.append(members);
                self.packed.resize(self.packed.len().next_multiple_of(LANES), Entry::NONE);
            }
        }
        self.packed.as_chunks().0
    }
}
