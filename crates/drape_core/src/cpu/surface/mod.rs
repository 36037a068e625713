//! `SelfCollision::Surface`: contacts between triangles before the particles move, and the guard
//! that keeps them from crossing after.

mod boxes;
mod contacts;
mod groups;
mod meetings;
mod nearest;
mod sides;
mod slabs;
mod table;
mod tangles;
mod threats;
mod zones;

use std::sync::{Mutex, RwLock};

use bevy_math::prelude::*;
use contacts::{Corrections, collide};
use fearless_simd::{Level, prelude::*};
use meetings::Searcher;
use sides::{Sides, SlabId, spread_between};
use slabs::ROW;
use tangles::{Tangles, find_crossings, mark_overstretched};
use zones::Zones;

use super::{cloth::CpuCloth, crew::Worker, hash::TileHash};
use crate::{
    abi::CUT_CROWDED,
    bake::PATCH_CAPACITY,
    simd::lanes::*,
    sync::{lock, read, write},
};

pub(super) use slabs::Surface;

/// The steps between two searches for tangles while nothing can cause one but a change of layers.
const CALM_STEPS: u32 = 12;
/// The pairs that one slab's searches take on in a stage: about a thousand for each triangle. One that
/// finds more meets nothing for some substeps.
const MOST_CANDIDATES: usize = 1 << 19;
const CRUSHED_SUBSTEPS: u64 = 32;

/// What the cloths in this mode share.
#[derive(Default)]
pub(super) struct Surfaces {
    /// Those that are running, and their slabs.
    cloths: Vec<usize>,
    slabs: Vec<SlabId>,
    /// The substeps before this step. A gap in the count outdates every list.
    substeps: u64,
    /// Those until the next search for tangles.
    calm_steps: u32,
    hash: RwLock<SlabHash>,
    tangles: Mutex<Tangles>,
    zones: Mutex<Zones>,
}

#[derive(Default)]
struct SlabHash {
    boxes: TileHash,
    /// How many times it was built.
    search: u64,
}

/// One worker's own memory.
#[derive(Default)]
pub(super) struct SurfaceScratch {
    neighbors: Vec<usize>,
    searcher: Searcher,
    corrections: [Corrections; 2],
}

/// One substep of all [`Surfaces`].
pub(super) struct SurfaceStages<'a> {
    pub level: Level,
    pub cloths: &'a [CpuCloth],
    pub surfaces: &'a Surfaces,
    pub substep: u32,
    pub seconds: f32,
    /// What gravity adds to a velocity before the next substep of this step.
    pub fall: Vec3,
}

fn surface_of(cloth: &CpuCloth) -> &Surface {
    cloth.surface.as_ref().expect("only cloths with a surface are listed")
}

impl Surfaces {
    pub fn list(&mut self, cloths: &[CpuCloth], step_kind: u32) {
        self.cloths.clear();
        self.slabs.clear();
        for (index, cloth) in cloths.iter().enumerate() {
            if let Some(surface) =
                cloth.surface.as_ref().filter(|_| cloth.params.step_kind == step_kind)
            {
                self.cloths.push(index);
                self.slabs.extend((0..surface.slabs.len()).map(|it| [index as u32, it as u32]));
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.cloths.is_empty()
    }

    /// For when cloths jump, or change their indices.
    pub fn forget_lists(&mut self) {
        (self.substeps, self.calm_steps) = (self.substeps + 1, 0);
    }

    pub fn end_step(&mut self, cloths: &[CpuCloth], substeps: u32) {
        if self.is_empty() {
            return;
        }
        self.substeps += u64::from(substeps);
        let may_tangle = !lock(&self.tangles).crossings.is_empty()
            || self.cloths.iter().any(|&it| !cloths[it].pins.is_empty());
        self.calm_steps =
            if may_tangle { 0 } else { self.calm_steps.checked_sub(1).unwrap_or(CALM_STEPS) };
    }
}

impl SurfaceStages<'_> {
    /// Adds to the tiles' contact sums.
    pub fn solve_contacts(&self, worker: &mut Worker, scratch: &mut SurfaceScratch) {
        let Self { level, cloths, surfaces, seconds, .. } = *self;
        worker.share(surfaces.cloths.len(), |job| {
            let cloth = &cloths[surfaces.cloths[job]];
            in_lanes!(level, simd => write(&surface_of(cloth).table).predict(simd, cloth, seconds));
            self.find_ranges(cloth, false);
            if self.substep == 0 {
                mark_overstretched(cloth);
            }
        });
        worker.share(1, |_| self.hash_slabs());
        if self.substep == 0 && surfaces.calm_steps == 0 {
            self.find_tangles(worker, scratch);
        }
        worker.share(surfaces.slabs.len(), |job| {
            if job == 0 {
                lock(&surfaces.tangles).pull(cloths, seconds);
            }
            let SurfaceScratch { neighbors, searcher, corrections } = scratch;
            self.for_each_meeting(job, (neighbors, searcher), |sides, searcher| {
                in_lanes!(level, simd => self.meet(simd, sides, searcher, corrections));
            });
        });
        worker.share(surfaces.cloths.len(), |job| hand_over_sums(&cloths[surfaces.cloths[job]]));
    }

    /// Takes back whatever of the substep's motion could have made cloth cross.
    pub fn guard(&self, worker: &mut Worker, scratch: &mut SurfaceScratch) {
        let Self { cloths, surfaces, .. } = *self;
        worker.share(surfaces.cloths.len(), |job| {
            let cloth = &cloths[surfaces.cloths[job]];
            write(&surface_of(cloth).table).arrive(cloth);
            self.find_ranges(cloth, false);
        });
        worker.share(1, |_| self.hash_slabs());
        worker.share(surfaces.slabs.len(), |job| self.check(job, scratch, 0));
        // One job, since all workers must know the number of stages beforehand.
        worker.share(1, |_| {
            let mut zones = lock(&surfaces.zones);
            let mut rounds = 0;
            loop {
                for &slab in &surfaces.slabs {
                    zones.threats.append(&mut lock(&self.slab(slab).meetings).threats);
                }
                if !zones.reroute(cloths, rounds) {
                    break;
                }
                rounds += 1;
                surfaces.cloths.iter().for_each(|&it| self.find_ranges(&cloths[it], true));
                self.hash_slabs();
                (0..surfaces.slabs.len()).for_each(|job| self.check(job, scratch, rounds));
            }
            if rounds > 0 {
                self.remeasure();
            }
            zones.commit(cloths, self.seconds, self.fall);
        });
    }

    /// Rerouting can give the lead of two slabs to the other, whose meeting then hears no more of it.
    fn remeasure(&self) {
        let motions = |[cloth, slab]: SlabId| {
            read(&surface_of(&self.cloths[cloth as usize]).table).motions(slab)
        };
        for &slab in &self.surfaces.slabs {
            let spread_to = |other: SlabId| spread_between([slab, other].map(motions));
            lock(&self.slab(slab).meetings).remeasure(self.count(), spread_to);
        }
    }

    fn count(&self) -> u64 {
        // Past zero, so that a new meeting is outdated.
        self.surfaces.substeps + u64::from(self.substep) + 2
    }

    fn slab(&self, [cloth, slab]: SlabId) -> &slabs::Slab {
        &surface_of(&self.cloths[cloth as usize]).slabs[slab as usize]
    }

    fn find_ranges(&self, cloth: &CpuCloth, rerouted_only: bool) {
        let surface = surface_of(cloth);
        let table = &mut *write(&surface.table);
        for (index, slab) in surface.slabs.iter().enumerate() {
            table.has_rerouted[index] = rerouted_only
                && slab.particles.iter().any(|it| table.is_rerouted[(it / ROW) as usize]);
            if table.has_rerouted[index] || !rerouted_only {
                in_lanes!(self.level, simd => table.find_range(simd, index, slab));
            }
        }
        if rerouted_only {
            table.is_rerouted.fill(false);
        }
    }

    fn hash_slabs(&self) {
        let mut hash = write(&self.surfaces.hash);
        hash.search += 1;
        hash.boxes.create(self.surfaces.slabs.iter().map(|&[cloth, slab]| {
            let cloth = &self.cloths[cloth as usize];
            let [low, high] = read(&surface_of(cloth).table).swept(slab as usize);
            let reach = cloth.params.surface_thickness;
            (cloth.state.next_origin, [low - reach, high + reach])
        }));
    }

    fn for_each_meeting(
        &self,
        job: usize,
        (neighbors, searcher): (&mut Vec<usize>, &mut Searcher),
        mut meet: impl FnMut(&Sides, &mut Searcher),
    ) {
        let own = self.surfaces.slabs[job];
        if lock(&self.slab(own).meetings).resumes_at > self.count() {
            return;
        }
        let hash = read(&self.surfaces.hash);
        hash.boxes.query(job, neighbors);
        searcher.found.allowance = MOST_CANDIDATES;
        let cloth = &self.cloths[own[0] as usize];
        let table = read(&surface_of(cloth).table);
        for other in neighbors.iter().map(|&it| self.surfaces.slabs[it]) {
            let other_cloth = &self.cloths[other[0] as usize];
            if own[0] == other[0] || cloth.params.touches(&other_cloth.params) {
                let other_table =
                    (own[0] != other[0]).then(|| read(&surface_of(other_cloth).table));
                let tables = [&*table, other_table.as_deref().unwrap_or(&table)];
                let slabs = [self.slab(own), self.slab(other)];
                meet(
                    &Sides::new([own, other], [cloth, other_cloth], (slabs, tables), hash.search),
                    searcher,
                );
            }
            if searcher.found.allowance == 0 {
                lock(&self.slab(own).meetings).give_up_until(self.count() + CRUSHED_SUBSTEPS);
                lock(&cloth.tiles[0].sums).cuts |= CUT_CROWDED;
                return;
            }
        }
    }

    fn find_tangles(&self, worker: &mut Worker, scratch: &mut SurfaceScratch) {
        worker.share(self.surfaces.slabs.len(), |job| {
            self.for_each_meeting(job, (&mut scratch.neighbors, &mut scratch.searcher), |sides, searcher| {
                let crossings = &mut lock(&sides.slabs[0].meetings).crossings;
                for &kind in &sides.kinds()[1..] {
                    let sides = sides.facing(kind);
                    let own = &self.cloths[sides.ids[0][0] as usize];
                    let found = &mut searcher.found;
                    in_lanes!(self.level, simd => find_crossings(simd, (&sides, own), found, crossings));
                }
            });
        });
        worker.share(1, |_| {
            let mut tangles = lock(&self.surfaces.tangles);
            tangles.crossings.clear();
            for &slab in &self.surfaces.slabs {
                tangles.crossings.append(&mut lock(&self.slab(slab).meetings).crossings);
            }
            tangles.plan(self.cloths);
        });
    }

    #[inline(always)]
    fn meet<S: Simd>(
        &self,
        simd: S,
        sides: &Sides,
        searcher: &mut Searcher,
        corrections: &mut [Corrections; 2],
    ) {
        let mut meetings = lock(&sides.slabs[0].meetings);
        let meeting = meetings.renew(simd, (sides, self.count()), searcher);
        let (worn, spread) = (meeting.worn, sides.spread);
        for (&kind, list) in sides.kinds().iter().zip(&mut meeting.lists) {
            let sides = sides.facing(kind);
            for batch in list.iter_mut().filter(|it| it.rooms[0] <= worn + spread) {
                collide(simd, (&sides, batch), [worn, self.seconds], corrections);
            }
            for (corrections, [cloth, _]) in corrections.iter_mut().zip(sides.ids) {
                if !corrections.is_empty() {
                    let sums = &surface_of(&self.cloths[cloth as usize]).sums;
                    corrections.move_to(simd, &mut lock(sums));
                }
            }
        }
    }

    fn check(&self, job: usize, scratch: &mut SurfaceScratch, round: u32) {
        self.for_each_meeting(job, (&mut scratch.neighbors, &mut scratch.searcher), |sides, searcher| {
            let has_rerouted = |side: usize| sides.tables[side].has_rerouted[sides.ids[side][1] as usize];
            if round == 0 || has_rerouted(0) || has_rerouted(1) {
                let mut meetings = lock(&sides.slabs[0].meetings);
                in_lanes!(self.level, simd => meetings.check(simd, (sides, self.count(), round), searcher));
            }
        });
    }
}

fn hand_over_sums(cloth: &CpuCloth) {
    let mut sums = lock(&surface_of(cloth).sums);
    for (tile, own) in cloth.tiles.iter().zip(sums.chunks_mut(PATCH_CAPACITY)) {
        let mut sums = lock(&tile.sums);
        for (sum, own) in sums.of_packs.as_flattened_mut().iter_mut().zip(own) {
            *sum = IVec4::from(*sum).wrapping_add(std::mem::take(own).into()).into();
        }
    }
}
