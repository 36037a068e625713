//! Keeps a surface for each cloth in `SelfCollision::Surface`.

use super::state::Surface;
use crate::{cpu::cloth::CpuCloth, sync::lock};

#[derive(Default)]
pub(crate) struct Surfaces {
    /// For each of the solver's cloths, its surface if it has one.
    pub(super) by_cloth: Vec<Option<Surface>>,
    /// The sum of those surfaces' `bytes`.
    bytes: usize,
}

impl Surfaces {
    /// Makes room for a cloth that the solver inserts at `index`.
    pub fn insert_cloth(&mut self, index: usize) {
        self.by_cloth.insert(index, None);
    }

    /// Drops the places of the cloths that the solver drops.
    pub fn retain_cloths(&mut self, is_kept: &[bool]) {
        let mut is_kept = is_kept.iter();
        for gone in self.by_cloth.extract_if(.., |_| is_kept.next() != Some(&true)).flatten() {
            self.bytes -= gone.bytes();
        }
    }

    /// Gives the cloth at `index` a surface, or takes it away, if it runs and has changed its mode.
    pub fn follow_mode(&mut self, index: usize, cloth: &CpuCloth) {
        let is_wanted = cloth.params.has_surface();
        if cloth.params.step_kind != 0 && is_wanted != self.by_cloth[index].is_some() {
            self.replace(index, is_wanted.then(|| Surface::new(&cloth.tiles)));
        }
    }

    /// Readies the surface of the cloth at `index` for a step, if it has one.
    pub fn begin_step(&mut self, index: usize, cloth: &CpuCloth) {
        if let Some(surface) = &mut self.by_cloth[index] {
            self.bytes -= surface.bytes();
            surface.follow_pieces(&cloth.tiles);
            self.bytes += surface.bytes();
        }
    }

    /// Drops the surface of a cloth whose triangles have changed. Its next step makes a new one.
    pub fn discard(&mut self, index: usize) {
        self.replace(index, None);
    }

    fn replace(&mut self, index: usize, surface: Option<Surface>) {
        self.bytes += surface.as_ref().map_or(0, Surface::bytes);
        let former = std::mem::replace(&mut self.by_cloth[index], surface);
        self.bytes -= former.map_or(0, |it| it.bytes());
    }

    /// Drops what the surface of the cloth at `index` remembers, if it has one.
    pub fn forget_history(&mut self, index: usize) {
        if let Some(surface) = &mut self.by_cloth[index] {
            surface.forget_history();
            self.forget_pairs(index);
        }
    }

    /// Outdates the lists of pairs of the cloth at `index` and its island, for when it teleports.
    pub fn forget_pairs(&mut self, index: usize) {
        self.by_cloth[index].iter().for_each(|it| lock(&it.history).company = None);
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}
