//! A range of a mesh's edges, in which one thread can flip while others flip elsewhere.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::elements::{HalfEdge, Vertex, twin};
use crate::simd::{lanes::LANES, prefetch::prefetch_item};

/// The fields are parts of the `Mesh`'s.
pub(super) struct Region<'a> {
    /// The first half that it holds.
    pub first: HalfEdge,
    pub corners: &'a mut [[Vertex; 2]],
    pub links: &'a mut [[HalfEdge; 2]],
    pub near: &'a mut [u16],
    /// Those of all vertices. Only the region that holds a spoke changes it, and to another half of its own.
    pub spokes: &'a [AtomicU32],
}

impl Region<'_> {
    /// Where the region keeps a half. It is past the end for one of another region.
    #[inline(always)]
    pub fn index(&self, half: HalfEdge) -> usize {
        half.wrapping_sub(self.first) as usize
    }

    /// The origin and apex of an edge's first half, and then of its second.
    #[inline(always)]
    pub fn quad(&self, half: HalfEdge) -> [Vertex; 4] {
        bytemuck::cast(self.corners.as_chunks::<2>().0[self.index(half) / 2])
    }

    /// Asks for the record of an edge that may soon flip.
    #[inline(always)]
    pub fn prefetch_edge(&self, half: HalfEdge) {
        prefetch_item(self.corners, self.index(half));
        prefetch_item(self.links, self.index(half));
    }

    /// Asks for the rest of what that flip reads and writes, once the record has come.
    #[inline(always)]
    pub fn prefetch_around(&self, half: HalfEdge) {
        let ([a, _, b, _], links) =
            (self.quad(half), self.links.as_chunks::<2>().0[self.index(half) / 2]);
        links.as_flattened().iter().for_each(|&it| self.prefetch_edge(it));
        prefetch_item(self.spokes, a as usize);
        prefetch_item(self.spokes, b as usize);
    }

    /// Turns an edge to join its apexes, unless one of the four halves around it is in another region. Gives those,
    /// starting with the two that face the old apex of `half`. `is_near` is whether the new ends may overlap.
    #[inline(always)]
    pub fn flip(&mut self, half: HalfEdge, is_near: bool) -> Option<[HalfEdge; 4]> {
        let (here, first) = (self.index(half), self.first);
        let (corners, twin) = (&mut *self.corners, twin(half));
        let links = &mut self.links[..corners.len()];
        let ([a, c], [b, d]) = (corners[here], corners[here ^ 1]);
        let ([bc, ca], [ad, db]) = (links[here], links[here ^ 1]);
        let around = [ad, db, bc, ca].map(|it| it.wrapping_sub(first) as usize);
        if around.iter().any(|&it| it >= corners.len()) {
            return None;
        }
        (corners[here], links[here]) = ([d, a], [ca, ad]);
        (corners[here ^ 1], links[here ^ 1]) = ([c, b], [db, bc]);
        (corners[around[0]], links[around[0]]) = ([a, c], [half, ca]);
        (corners[around[1]], links[around[1]]) = ([d, c], [bc, twin]);
        (corners[around[2]], links[around[2]]) = ([b, d], [twin, db]);
        (corners[around[3]], links[around[3]]) = ([c, d], [ad, half]);

        // A branch here would often be mispredicted.
        let unused = AtomicU32::new(0);
        for (vertex, old, new) in [(a, half, ad), (b, twin, bc)] {
            let spoke = &self.spokes[vertex as usize];
            std::hint::select_unpredictable(spoke.load(Relaxed) == old, spoke, &unused)
                .store(new, Relaxed);
        }
        let (mask, lane) = (&mut self.near[here / 2 / LANES], here / 2 % LANES);
        *mask = *mask & !(1 << lane) | u16::from(is_near) << lane;
        Some([ad, db, bc, ca])
    }
}
