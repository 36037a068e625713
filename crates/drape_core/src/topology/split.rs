//! Splits the particles at the ends of a slit.

use crate::{
    bake::{BakedCloth, Slit},
    geometry::Csr,
};

impl BakedCloth {
    /// Opens `slit` in the facets, and adds the positions of any copies. `around` has the facets of each
    /// original particle.
    pub(super) fn open(&mut self, around: &Csr<u32>, slit: Slit) {
        self.tears.slits.push(slit);
        if !self.tears.is_slit.insert(slit) {
            return;
        }
        for &facet in around.of(slit[0]) {
            let corners = self.facets[facet as usize];
            if !corners.iter().any(|&it| self.original_of(it) == slit[1]) {
                continue;
            }
            if corners[1] == corners[2] {
                self.detach_link(around, facet);
                continue;
            }
            for particle in corners {
                if slit.contains(&self.original_of(particle)) {
                    self.divide_fan(around, particle);
                }
            }
        }
    }

    fn facets_at(&self, around: &Csr<u32>, particle: u32) -> Vec<u32> {
        let facets = around.of(self.original_of(particle)).iter().copied();
        facets.filter(|&it| self.facets[it as usize].contains(&particle)).collect()
    }

    /// A link comes away from an end that has something else to hold its mass.
    fn detach_link(&mut self, around: &Csr<u32>, link: u32) {
        let ends = self.facets[link as usize];
        if let Some(end) = ends.into_iter().find(|&it| self.facets_at(around, it).len() > 1) {
            self.give_copy(end, &[link]);
        }
    }

    /// The first group of triangles that edges still join keeps the particle, and its links.
    fn divide_fan(&mut self, around: &Csr<u32>, particle: u32) {
        let mut left = self.facets_at(around, particle);
        left.retain(|&it| (it as usize) < self.warps.len());
        let mut is_first = true;
        while !left.is_empty() {
            let (mut part, mut visited) = (vec![left.remove(0)], 0);
            while let Some(&facet) = part.get(visited) {
                part.extend(left.extract_if(.., |&mut it| self.are_joined(particle, [facet, it])));
                visited += 1;
            }
            if !std::mem::take(&mut is_first) {
                self.give_copy(particle, &part);
            }
        }
    }

    fn are_joined(&self, particle: u32, facets: [u32; 2]) -> bool {
        let [first, second] = facets.map(|it| self.facets[it as usize]);
        first
            .into_iter()
            .any(|end| end != particle && second.contains(&end) && !self.is_slit(particle, end))
    }

    pub(super) fn slit_of(&self, first: u32, second: u32) -> Slit {
        let [a, b] = [first, second].map(|it| self.original_of(it));
        [a.min(b), a.max(b)]
    }

    pub(super) fn is_slit(&self, first: u32, second: u32) -> bool {
        self.tears.is_slit.contains(&self.slit_of(first, second))
    }

    fn give_copy(&mut self, particle: u32, facets: &[u32]) {
        let (copy, original) = (self.positions.len() as u32, self.original_of(particle));
        self.positions.push(self.positions[particle as usize]);
        self.tears.parents.push(particle);
        self.tears.originals.push(original);
        for &facet in facets {
            let corners = &mut self.facets[facet as usize];
            *corners = corners.map(|it| if it == particle { copy } else { it });
        }
    }
}

/// Gives each added particle the value of its original.
pub(super) fn copy_originals<T: Copy>(values: &mut Vec<T>, whole_count: usize, originals: &[u32]) {
    values.truncate(whole_count);
    originals.iter().for_each(|&it| values.push(values[it as usize]));
}
