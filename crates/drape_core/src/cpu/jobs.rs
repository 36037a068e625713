//! Lists the tiles and patches that a step's stages share out among the workers.

use super::cloth::{CpuCloth, PartId};

/// The jobs of the cloths that are running.
#[derive(Default)]
pub(super) struct Jobs {
    pub tiles: Vec<PartId>,
    pub colliding_tiles: Vec<PartId>,
    pub inflated_tiles: Vec<PartId>,
    /// The patches of each phase.
    pub phases: Vec<Vec<PartId>>,
}

impl Jobs {
    /// Lists the cloths that take steps of this kind.
    pub fn list(&mut self, cloths: &[CpuCloth], step_kind: u32) {
        self.tiles.clear();
        self.colliding_tiles.clear();
        self.inflated_tiles.clear();
        self.phases.iter_mut().for_each(Vec::clear);
        for (index, cloth) in (0..).zip(cloths).filter(|(_, it)| it.params.step_kind == step_kind) {
            let jobs =
                |count: usize| (0..count as u32).map(move |part| PartId { cloth: index, part });
            self.tiles.extend(jobs(cloth.tiles.len()));
            if cloth.params.self_collides != 0 {
                self.colliding_tiles.extend(jobs(cloth.tiles.len()));
            }
            if cloth.params.is_inflated() {
                self.inflated_tiles.extend(jobs(cloth.tiles.len()));
            }
            self.phases.resize_with(self.phases.len().max(cloth.phases.len()), Vec::new);
            for (all, patches) in self.phases.iter_mut().zip(&cloth.phases) {
                all.extend(jobs(patches.len()));
            }
        }
    }
}
