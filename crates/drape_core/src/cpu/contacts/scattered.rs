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
    geometry::{BoxTree, TreePlace},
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

/// The pairs of fragments that one tile leads.
#[derive(Default)]
pub(super) struct FragmentPairs {
    leaders: Vec<BoxedFragment>,
    pairs: Vec<Pair>,
}

/// Indices into [`FragmentPairs::leaders`] and [`ScatteredTiles::fragments`], which are quicker to sort than fragments.
struct Pair {
    leader: u32,
    other: u32,
    other_job: u32,
}

/// The fragments of an island's scattered tiles.
#[derive(Default)]
pub(super) struct ScatteredTiles {
    fragments: Vec<BoxedFragment>,
    /// Those of `fragments`, by job and then in the tree's order, so that a search finds the last one's nodes cached.
    places: Vec<TreePlace>,
    /// For each job, its part of `fragments` and of `places`, and its cloth's origin from the first job's.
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
        if substep.index > 0 {
            return self.tree.refit(box_of);
        }
        self.tree.fill((0..self.fragments.len()).map(|id| (box_of(id), id)));
        self.places.clear();
        self.places.extend(self.tree.places());
        self.places.sort_unstable_by_key(|it| (self.fragments[it.id].job, *it));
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

    /// Refills `found` with the pairs that the tile of `job` leads. Says whether it passed any by for the work limit.
    pub fn find_pairs(
        &self,
        job: usize,
        tile: &Tile,
        seconds: f32,
        found: &mut FragmentPairs,
    ) -> bool {
        found.leaders.clear();
        found.pairs.clear();
        let ((range, shift), mut is_cut) = (self.of_jobs[job].clone(), false);
        // Of two fragments the earlier in the tree leads, and of a pack and a fragment the pack.
        for &place in &self.places[range.clone()] {
            is_cut |=
                self.add_pairs(self.fragments[place.id], self.tree.overlapping_from(place), found);
        }
        if range.is_empty() && !self.fragments.is_empty() {
            let boxes = &read(&tile.scratch).boxes;
            for pack in 0..tile.rests.len() {
                let (fragment, moving) =
                    (Fragment { pack, lanes: tile.lanes_of(pack) }, boxes.of_pack(pack));
                let others = self.tree.overlapping(swept_box(moving, shift, seconds));
                is_cut |= self.add_pairs(BoxedFragment { job, fragment, moving }, others, found);
            }
        }
        found.pairs.sort_unstable_by_key(|it| it.other_job);
        is_cut
    }

    /// Says whether there are more `others` than the work limit.
    fn add_pairs(
        &self,
        leader: BoxedFragment,
        mut others: impl Iterator<Item = usize>,
        found: &mut FragmentPairs,
    ) -> bool {
        others.by_ref().take(WORK_LIMIT as usize).for_each(|other| {
            found.pairs.push(Pair {
                leader: found.leaders.len() as u32,
                other: other as u32,
                other_job: self.fragments[other].job as u32,
            });
        });
        found.leaders.push(leader);
        others.next().is_some()
    }

    /// The job of each tile that `found` meets, and the pairs with that tile.
    pub fn by_tile<'a>(
        &'a self,
        found: &'a FragmentPairs,
    ) -> impl Iterator<Item = (usize, impl Iterator<Item = [&'a BoxedFragment; 2]>)> {
        let resolve =
            |it: &Pair| [&found.leaders[it.leader as usize], &self.fragments[it.other as usize]];
        (found.pairs.chunk_by(|a, b| a.other_job == b.other_job))
            .map(move |pairs| (pairs[0].other_job as usize, pairs.iter().map(resolve)))
    }
}
