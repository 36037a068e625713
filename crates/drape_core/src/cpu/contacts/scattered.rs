//! The broad phase for *scattered* tiles, whose pieces have drifted apart.
//!
//! The boxes of such a tile and its packs hold mostly air and overlap all others, so a search by them would compare
//! every pair. A tree holds a box for each of their fragments instead.

use std::ops::Range;

use bevy_math::{Vec3A, bounding::Aabb3d, prelude::*};

use crate::{
    abi::WORK_LIMIT,
    cpu::{
        cloth::{CpuCloth, Fragment, MovingBox, PartId, Tile},
        support::{Row, Substep},
    },
    geometry::BoxTree,
    simd::lanes::*,
    sync::read,
};

/// A fragment, or a whole pack of a tile that is not scattered.
#[derive(Clone, Copy)]
pub(super) struct BoxedFragment {
    /// The job of the fragment's tile.
    pub job: usize,
    pub fragment: Fragment,
    /// From the origin of the fragment's cloth.
    pub moving: MovingBox,
}

/// The fragments of an island's scattered tiles.
#[derive(Default)]
pub(super) struct ScatteredTiles {
    fragments: Vec<BoxedFragment>,
    /// For each job, its part of `fragments`, and its cloth's origin from the first job's.
    of_jobs: Vec<(Range<usize>, Vec3)>,
    tree: BoxTree,
}

fn swept_box(moving: MovingBox, shift: Vec3, seconds: f32) -> Aabb3d {
    let [min, max] = moving.shifted(shift).swept(seconds).map(Vec3A::from);
    Aabb3d { min, max }
}

impl ScatteredTiles {
    pub fn holds(&self, job: usize) -> bool {
        !self.of_jobs[job].0.is_empty()
    }

    /// Boxes the fragments anew. Which tiles are scattered is decided in a step's first substep.
    pub fn renew(&mut self, cloths: &[CpuCloth], tiles: &[PartId], substep: Substep) {
        if substep.index == 0 {
            self.list(cloths, tiles);
        }
        for (id, (range, _)) in tiles.iter().zip(&self.of_jobs).filter(|it| !it.1.0.is_empty()) {
            let particles = read(&id.tile(cloths).1.particles);
            for BoxedFragment { fragment, moving, .. } in &mut self.fragments[range.clone()] {
                let (mut least, mut greatest) = ([Vec4::MAX; 2], [Vec4::MIN; 2]);
                for lane in set_bits(fragment.lanes) {
                    let row: [Vec4; 2] = bytemuck::cast::<Row, _>(particles[fragment.pack].0[lane]);
                    least = [least[0].min(row[0]), least[1].min(row[1])];
                    greatest = [greatest[0].max(row[0]), greatest[1].max(row[1])];
                }
                *moving = MovingBox::new(bytemuck::cast(least), bytemuck::cast(greatest));
            }
        }
        let box_of = |id: usize| {
            let BoxedFragment { job, moving, .. } = self.fragments[id];
            swept_box(moving, self.of_jobs[job].1, substep.seconds())
        };
        match substep.index {
            0 => self.tree.fill((0..self.fragments.len()).map(|id| (box_of(id), id))),
            _ => self.tree.refit(box_of),
        }
    }

    fn list(&mut self, cloths: &[CpuCloth], tiles: &[PartId]) {
        self.fragments.clear();
        self.of_jobs.clear();
        let origin = tiles[0].tile(cloths).0.state.next_origin;
        for (job, (cloth, tile)) in tiles.iter().map(|it| it.tile(cloths)).enumerate() {
            let first = self.fragments.len();
            if tile.is_scattered() {
                let moving = tile
                    .fragments
                    .list
                    .iter()
                    .filter(|it| it.lanes & tile.moving_lanes_of(it.pack) != 0);
                self.fragments.extend(moving.map(|&fragment| BoxedFragment {
                    job,
                    fragment,
                    moving: MovingBox::default(),
                }));
            }
            let shift = cloth.state.next_origin.wrapping_sub(origin).as_vec3();
            self.of_jobs.push((first..self.fragments.len(), shift));
        }
    }

    /// Refills `pairs` with those that the tile of `job` leads, in the order of the other tiles. Says whether it passed
    /// any by for the work limit.
    pub fn find_pairs(
        &self,
        job: usize,
        tile: &Tile,
        seconds: f32,
        pairs: &mut Vec<[BoxedFragment; 2]>,
    ) -> bool {
        pairs.clear();
        let ((range, shift), mut is_cut) = (self.of_jobs[job].clone(), false);
        let mut search = |own: BoxedFragment, first: usize| {
            let mut found = self.tree.overlapping(swept_box(own.moving, shift, seconds));
            let within_limit = found.by_ref().take(WORK_LIMIT as usize);
            pairs
                .extend(within_limit.filter(|&it| it >= first).map(|it| [own, self.fragments[it]]));
            is_cut |= found.next().is_some();
        };
        // Of two fragments the earlier leads, and of a pack and a fragment the pack.
        range.clone().for_each(|id| search(self.fragments[id], id));
        if range.is_empty() && !self.fragments.is_empty() {
            let boxes = &read(&tile.scratch).boxes;
            for pack in 0..tile.rests.len() {
                let fragment = Fragment { pack, lanes: tile.lanes_of(pack) };
                search(BoxedFragment { job, fragment, moving: boxes.of_pack(pack) }, 0);
            }
        }
        pairs.sort_unstable_by_key(|it| it[1].job);
        is_cut
    }
}
