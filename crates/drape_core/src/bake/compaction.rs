//! Frees the bulk of a baked cloth that is running, since only a tear or a cut reads it again.

use std::sync::OnceLock;

use bytemuck::cast_slice;

use super::{
    baked_cloth::{BakedCloth, Compaction},
    elements::Element,
};
use crate::{geometry::Csr, sharing::ContentKey};

impl BakedCloth {
    /// Whether [`Self::compact`] has anything to free.
    pub fn can_compact(&self) -> bool {
        matches!(self.compaction, Compaction::Fresh)
    }

    pub fn is_compact(&self) -> bool {
        matches!(self.compaction, Compaction::Compact(_))
    }

    /// Frees what a running solver does not read. Does nothing to a cloth that was ever expanded.
    pub fn compact(&mut self) {
        if self.can_compact() {
            self.compaction = Compaction::Compact(OnceLock::new());
            self.elements.retain(|it| matches!(it, Element::Link { .. }));
            self.elements.shrink_to_fit();
            (self.fans, self.linked) = Default::default();
            (self.element_facets, self.tethers, self.weft_shares) = Default::default();
        }
    }

    /// Rebuilds what [`Self::compact`] freed, to the bit as it was baked, and keeps it for good.
    pub fn expand(&mut self) {
        if let Compaction::Compact(_) =
            std::mem::replace(&mut self.compaction, Compaction::Expanded)
        {
            let (count, links) = (self.positions.len(), &self.facets[self.warps.len()..]);
            self.linked = Csr::linked(count, links.iter().map(|it| [it[0], it[1]]));
            self.fans = Csr::fans(count, self.triangles());
            self.add_triangles_and_tethers();
        }
    }

    pub(crate) fn fans_even_if_compact(&self) -> &Csr<[u32; 2]> {
        match &self.compaction {
            Compaction::Compact(fans) => {
                fans.get_or_init(|| Csr::fans(self.positions.len(), self.triangles()))
            }
            _ => &self.fans,
        }
    }

    /// Equal for two cloths that have just been baked from the same input.
    pub fn content_key(&self) -> ContentKey {
        let Self { positions, gathered, masses, warps, paint, .. } = self;
        let numbers: [&[u8]; 5] = [
            cast_slice(positions),
            cast_slice(gathered),
            cast_slice(masses),
            cast_slice(warps),
            cast_slice(&paint.factors),
        ];
        let compliances = self.elements.iter().filter_map(|it| match it {
            Element::Link { compliance, .. } => Some(compliance.to_bits()),
            Element::Triangle(_) => None,
        });
        let topology = (&self.facets, &self.facet_of, &self.pin_groups);
        ContentKey::of((
            self.origin,
            self.mass_is_area,
            numbers,
            topology,
            compliances.collect::<Vec<_>>(),
        ))
    }

    /// An estimate of the cloth's heap memory, which leaves out the record of its tears.
    pub fn bytes(&self) -> usize {
        let (particles, facets) = (self.positions.len(), self.facets.len());
        // A layout lists each element once, and each particle in its order and in about two patches.
        let layout = size_of::<u32>() * (facets + 3 * particles);
        let lists = [
            size_of_val(&self.positions[..]),
            size_of_val(&self.gathered[..]),
            size_of_val(&self.masses[..]),
            size_of_val(&self.paint.factors[..]),
            size_of_val(&self.sizes[..]),
            size_of_val(&self.pin_groups[..]),
            size_of_val(&self.tethers[..]),
            size_of_val(&self.weft_shares[..]),
            size_of_val(&self.facets[..]),
            size_of_val(&self.facet_of[..]),
            size_of_val(&self.warps[..]),
            size_of_val(&self.elements[..]),
            size_of_val(&self.element_facets[..]),
        ];
        lists.iter().sum::<usize>() + self.fans.bytes() + self.linked.bytes() + layout
    }
}

#[cfg(test)]
mod tests {
    use bevy_math::prelude::*;

    use crate::bake::{BakedCloth, Spring, baked_sheet};

    #[test]
    fn a_compact_cloth_is_gripped_as_before_and_comes_back_the_same() {
        let links = [
            Spring { ends: [0, 399], compliance: 0.0 },
            Spring { ends: [19, 380], compliance: 0.02 },
        ];
        let mut baked = baked_sheet(Vec2::ONE, UVec2::splat(20), &Vec::from_iter(0..40), &links);
        let grip = |it: &BakedCloth| it.grip([210; 3], Vec3::X, 0.2);
        let parts = |it: &BakedCloth| {
            let lists = (&it.elements, &it.element_facets, &it.tethers, &it.weft_shares);
            format!("{:?}", (lists, &it.fans, &it.linked))
        };
        let before = (grip(&baked), parts(&baked), baked.bytes());
        baked.compact();
        assert!(before.0.len() > 20 && grip(&baked) == before.0 && baked.bytes() < before.2 / 2);
        baked.expand();
        baked.compact();
        assert!(parts(&baked) == before.1);
    }
}
