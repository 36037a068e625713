//! Lists the tiles and patches that a step's stages share out among the workers.

use super::{
    cloth::{CpuCloth, Hold, PartId},
    islands::Member,
};

/// The jobs of the cloths of one island.
#[derive(Default)]
pub(super) struct Jobs {
    pub all_tiles: Vec<PartId>,
    /// Those of `all_tiles` in which not every particle is stopped.
    pub tiles: Vec<PartId>,
    pub colliding_tiles: Vec<PartId>,
    pub inflated_tiles: Vec<PartId>,
    /// One of each kind of hold among the cloths.
    pub holds: Vec<Hold>,
    /// The patches of each phase.
    pub phases: Vec<Vec<PartId>>,
}

impl Jobs {
    pub fn list(&mut self, cloths: &[CpuCloth], members: &[Member]) {
        self.all_tiles.clear();
        self.tiles.clear();
        self.colliding_tiles.clear();
        self.inflated_tiles.clear();
        self.holds.clear();
        self.phases.iter_mut().for_each(Vec::clear);
        // A surface's particles collide only with those of a cloth that has none.
        let mut all = members.iter().map(|it| &cloths[it.index as usize].params);
        let has_contacts = all.any(|it| it.self_collides != 0 && !it.has_surface());
        for &Member { index, .. } in members {
            let cloth = &cloths[index as usize];
            let jobs =
                |count: usize| (0..count as u32).map(move |part| PartId { cloth: index, part });
            self.all_tiles.extend(jobs(cloth.tiles.len()));
            // A surface hands corrections to all its tiles, which must take them.
            let tiles = jobs(cloth.tiles.len())
                .filter(|it| !it.tile(cloths).1.is_stopped() || cloth.params.has_surface());
            self.tiles.extend(tiles.clone());
            if cloth.params.self_collides != 0 && has_contacts {
                self.colliding_tiles.extend(tiles.clone());
            }
            if cloth.params.is_inflated() {
                self.inflated_tiles.extend(tiles);
            }
            self.holds
                .extend(cloth.hold.filter(|new| self.holds.iter().all(|it| it.count != new.count)));
            self.phases.resize_with(self.phases.len().max(cloth.phases.len()), Vec::new);
            for (all, patches) in self.phases.iter_mut().zip(&cloth.phases) {
                all.extend(jobs(patches.len()).filter(|it| !patches[it.part as usize].is_stopped));
            }
        }
    }
}
