//! Frees the bulk of a baked cloth that is running, since only a tear or a cut reads it again.

use std::sync::OnceLock;

use super::{baked_cloth::BakedCloth, elements::Element};
use crate::geometry::Csr;

#[derive(Default)]
pub enum Shelf {
    /// It has all its parts, and nothing has asked for them since it was baked.
    #[default]
    Fresh,
    /// It has no fans, no links between particles, no tethers and no triangle among its elements.
    /// A grip that needs the fans keeps them here.
    Shelved(OnceLock<Csr<[u32; 2]>>),
    InUse,
}

impl BakedCloth {
    /// Does nothing to a cloth that has been taken down from the shelf before.
    pub fn shelve(&mut self) {
        if let Shelf::Fresh = self.shelf {
            self.shelf = Shelf::Shelved(OnceLock::new());
            self.elements.retain(|it| matches!(it, Element::Link { .. }));
            self.elements.shrink_to_fit();
            (self.fans, self.linked) = Default::default();
            (self.element_facets, self.tethers, self.weft_shares) = Default::default();
        }
    }

    /// Gives it all its parts for good, to the bit as they were baked.
    pub fn unshelve(&mut self) {
        if let Shelf::Shelved(_) = std::mem::replace(&mut self.shelf, Shelf::InUse) {
            let (count, links) = (self.positions.len(), &self.facets[self.warps.len()..]);
            self.linked = Csr::linked(count, links.iter().map(|it| [it[0], it[1]]));
            self.fans = Csr::fans(count, self.triangles());
            self.add_triangles_and_tethers();
        }
    }

    pub(super) fn fans_even_if_shelved(&self) -> &Csr<[u32; 2]> {
        match &self.shelf {
            Shelf::Shelved(fans) => {
                fans.get_or_init(|| Csr::fans(self.positions.len(), self.triangles()))
            }
            _ => &self.fans,
        }
    }

    /// An estimate, which leaves out the record of its tears.
    pub fn bytes(&self) -> usize {
        let (particles, facets) = (self.positions.len(), self.facets.len());
        // A layout lists each element once, and each particle in its order and in about two patches.
        let layout = size_of::<u32>() * (facets + 3 * particles);
        let lists = [
            size_of_val(&self.positions[..]),
            size_of_val(&self.masses[..]),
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

    use super::super::baked_cloth::{BakedCloth, bake};
    use crate::geometry::weld;

    #[test]
    fn a_shelved_cloth_is_gripped_as_before_and_comes_back_the_same() {
        let mesh = sheet_mesh(Vec2::ONE, UVec2::splat(20)).unwrap();
        let mut welded = weld(&read_surface(&mesh).unwrap()).unwrap();
        welded.constraints.links.push(Link { ends: [0, 399], stiffness: None });
        welded.constraints.links.push(Link { ends: [19, 380], stiffness: Some(50.0) });
        let pins = (0..400).map(|it| (it < 40).then_some(0)).collect();
        let mut baked =
            bake(&welded.particles, &welded.constraints, pins, Default::default()).unwrap();
        let grip = |it: &BakedCloth| it.grip([210; 3], Vec3::X, 0.2);
        let parts = |it: &BakedCloth| {
            let lists = (&it.elements, &it.element_facets, &it.tethers, &it.weft_shares);
            format!("{:?}", (lists, &it.fans, &it.linked))
        };
        let before = (grip(&baked), parts(&baked), baked.bytes());
        baked.shelve();
        assert!(before.0.len() > 20 && grip(&baked) == before.0 && baked.bytes() < before.2 / 2);
        baked.unshelve();
        baked.shelve();
        assert!(parts(&baked) == before.1);
    }
}
