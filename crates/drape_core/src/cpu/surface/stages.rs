//! Once a substep: the stages of `SelfCollision::Surface`, as each worker walks through them.

use std::sync::Mutex;

use fearless_simd::Level;

use super::{
    clusters::Cluster,
    contacts::{Corrections, collide_clusters},
    impact_zones::ImpactZones,
    intersections::find_intersections,
    island::SurfaceIsland,
    pair_cache::{PairCache, Searcher},
    pairs::{ClusterId, ClusterPair, spread_between},
    primitives::ROW,
    state::SurfaceCloths,
    surfaces::Surfaces,
    untangling::mark_overstretched,
};
use crate::{
    abi::{CCD_ROUNDS, SHORTFALL_HELD},
    cpu::{
        cloth::CpuCloth,
        support::{HashedBox, Substep, Worker},
    },
    simd::lanes::*,
    sync::{lock, read, write},
};

/// The pairs that one cluster's searches take on in a stage: about a thousand for each triangle. More
/// are an overflow.
const MOST_CANDIDATES: usize = 1 << 19;
/// The substeps for which a cluster does not search after an overflow, which would only overflow again.
const OVERFLOW_SUBSTEPS: u64 = 32;

/// One worker's own memory for surfaces.
#[derive(Default)]
pub(crate) struct SurfaceMemory {
    /// The jobs of the clusters that the hash paired with the cluster in hand.
    neighbors: Vec<usize>,
    searcher: Searcher,
    corrections: [Corrections; 2],
}

/// One substep of an island's surfaces.
pub(crate) struct SurfaceStages<'a> {
    level: Level,
    cloths: SurfaceCloths<'a>,
    surfaces: &'a SurfaceIsland,
    substep: Substep<'a>,
    /// The substep's number among those of all steps. It is past zero, so that new lists are outdated.
    serial: u64,
}

impl<'a> SurfaceStages<'a> {
    pub fn new(
        level: Level,
        cloths: &'a [CpuCloth],
        all: &'a Surfaces,
        surfaces: &'a SurfaceIsland,
        substep: Substep<'a>,
    ) -> Self {
        let cloths = SurfaceCloths { cloths, surfaces: &all.by_cloth };
        let serial = surfaces.history.substeps + u64::from(substep.index) + 2;
        Self { level, cloths, surfaces, substep, serial }
    }

    /// Before the particles move: adds contacts and untangling to the tiles' contact sums.
    pub fn solve_contacts(&self, worker: &mut Worker, memory: &mut SurfaceMemory) {
        let Self { level, cloths, surfaces, substep, .. } = *self;
        let seconds = substep.seconds();
        worker.share(surfaces.running.len(), |job| {
            let index = surfaces.running[job];
            let (cloth, trajectories) = (cloths.cloth(index), &cloths.surface(index).trajectories);
            in_lanes!(level, simd => write(trajectories).predict(simd, cloth, seconds));
            self.find_ranges(index, false);
            if substep.index == 0 {
                mark_overstretched(cloths, index);
                write(trajectories).mark_seams();
            }
        });
        worker.share(1, |_| self.hash_clusters());
        if substep.index == 0 && surfaces.history.calm_steps == 0 {
            self.find_intersections(worker, memory);
        }
        worker.share(surfaces.clusters.len(), |job| {
            if job == 0 {
                lock(&surfaces.untangler).pull(cloths, seconds);
            }
            let SurfaceMemory { neighbors, searcher, corrections } = memory;
            self.for_each_neighbor(job, neighbors, searcher, |sides, cache, searcher| {
                let sums = sides.ids.map(|[cloth, _]| &cloths.surface(cloth).sums);
                in_lanes!(level, simd => {
                    let lists = cache.renew(simd, sides, self.serial, searcher);
                    collide_clusters(simd, sides, lists, seconds, sums, corrections);
                });
            });
        });
        worker.share(surfaces.running.len(), |job| {
            let index = surfaces.running[job];
            cloths.surface(index).hand_over_sums(cloths.cloth(index));
        });
    }

    /// After the particles move: continuous collision detection (CCD) takes back whatever of the motion could
    /// have made cloth cross. If it cannot show the substep to be safe, the island's surfaces are held still.
    pub fn run_ccd(&self, worker: &mut Worker, memory: &mut SurfaceMemory) {
        let Self { cloths, surfaces, substep, .. } = *self;
        worker.share(surfaces.running.len(), |job| {
            let index = surfaces.running[job];
            write(&cloths.surface(index).trajectories).arrive(cloths.cloth(index));
            self.find_ranges(index, false);
        });
        worker.share(1, |_| self.hash_clusters());
        worker.share(surfaces.clusters.len(), |job| self.find_impacts(job, memory, 0));
        // One job, since all workers must know the number of stages beforehand.
        worker.share(1, |_| {
            let mut zones = lock(&surfaces.zones);
            let is_resolved = self.resolve_impacts(&mut zones, memory);
            let fall_seconds = if substep.is_last() { 0.0 } else { substep.seconds() };
            zones.commit(cloths, substep.seconds(), substep.inputs.gravity, fall_seconds);
            let has_overflowed = |&id: &ClusterId| lock(self.cache(id)).resumes_at > self.serial;
            if !is_resolved || surfaces.clusters.iter().any(has_overflowed) {
                self.hold_still();
            }
        });
    }

    /// Resolves the impacts and looks for more, round after round, and says whether none is left.
    fn resolve_impacts(&self, zones: &mut ImpactZones, memory: &mut SurfaceMemory) -> bool {
        let surfaces = self.surfaces;
        let mut round = 0;
        let is_resolved = loop {
            for &id in &surfaces.clusters {
                zones.impacts.append(&mut lock(self.cache(id)).impacts);
            }
            let has_changed = zones.resolve(self.cloths, round);
            if !has_changed || round == CCD_ROUNDS {
                break !has_changed;
            }
            round += 1;
            surfaces.running.iter().for_each(|&it| self.find_ranges(it, true));
            self.hash_clusters();
            (0..surfaces.clusters.len()).for_each(|job| self.find_impacts(job, memory, round));
        };
        if round > 0 {
            self.remeasure();
        }
        is_resolved
    }

    fn hold_still(&self) {
        for &index in &self.surfaces.running {
            let (cloth, surface) = (self.cloths.cloth(index), self.cloths.surface(index));
            write(&surface.trajectories).hold_still(cloth, self.substep.seconds());
            self.cloths.report(index, SHORTFALL_HELD);
        }
    }

    /// A changed path can make the other of two clusters lead their pairs, and the lists of the first then
    /// hear no more of how far the two move.
    fn remeasure(&self) {
        let motions = |[cloth, cluster]: ClusterId| {
            read(&self.cloths.surface(cloth).trajectories).motions(cluster)
        };
        for &id in &self.surfaces.clusters {
            let spread_to = |other: ClusterId| spread_between([id, other].map(motions));
            lock(self.cache(id)).remeasure(self.serial, spread_to);
        }
    }

    fn cluster(&self, [cloth, cluster]: ClusterId) -> &Cluster {
        &self.cloths.surface(cloth).clusters[cluster as usize]
    }

    fn cache(&self, [cloth, cluster]: ClusterId) -> &Mutex<PairCache> {
        &self.cloths.surface(cloth).caches[cluster as usize]
    }

    /// Renews the range of each of a cloth's clusters, or only of those with a rerouted particle.
    fn find_ranges(&self, cloth: u32, rerouted_only: bool) {
        let surface = self.cloths.surface(cloth);
        let trajectories = &mut *write(&surface.trajectories);
        for (index, Cluster { particles, .. }) in surface.clusters.iter().enumerate() {
            trajectories.has_rerouted[index] = rerouted_only
                && particles.iter().any(|it| trajectories.is_rerouted[(it / ROW) as usize]);
            if trajectories.has_rerouted[index] || !rerouted_only {
                in_lanes!(self.level, simd => trajectories.find_range(simd, index, particles));
            }
        }
        if rerouted_only {
            trajectories.is_rerouted.fill(false);
        }
    }

    fn hash_clusters(&self) {
        let mut hash = write(&self.surfaces.hash);
        hash.version += 1;
        hash.boxes.create(self.surfaces.clusters.iter().map(|&[cloth, cluster]| {
            let [low, high] =
                read(&self.cloths.surface(cloth).trajectories).swept(cluster as usize);
            let CpuCloth { params, state, .. } = self.cloths.cloth(cloth);
            let reach = params.surface_thickness;
            HashedBox::new(state.next_origin, [low - reach, high + reach])
        }));
    }

    /// Calls `visit` with the cluster of `job` and each that the hash pairs it with, until the searches overflow.
    fn for_each_neighbor(
        &self,
        job: usize,
        neighbors: &mut Vec<usize>,
        searcher: &mut Searcher,
        mut visit: impl FnMut(&ClusterPair, &mut PairCache, &mut Searcher),
    ) {
        let own = self.surfaces.clusters[job];
        let mut cache = lock(self.cache(own));
        if cache.resumes_at > self.serial {
            return;
        }
        let hash = read(&self.surfaces.hash);
        hash.boxes.query(job, neighbors);
        searcher.found.allowance = MOST_CANDIDATES;
        let (cloth, trajectories) =
            (self.cloths.cloth(own[0]), read(&self.cloths.surface(own[0]).trajectories));
        for other in neighbors.iter().map(|&it| self.surfaces.clusters[it]) {
            let other_cloth = self.cloths.cloth(other[0]);
            if own[0] == other[0] || cloth.params.touches(&other_cloth.params) {
                let other_trajectories =
                    (own[0] != other[0]).then(|| read(&self.cloths.surface(other[0]).trajectories));
                let trajectories =
                    [&*trajectories, other_trajectories.as_deref().unwrap_or(&trajectories)];
                let (ids, cloths) = ([own, other], [cloth, other_cloth]);
                let sides = ClusterPair::new(
                    ids,
                    cloths,
                    ids.map(|it| self.cluster(it)),
                    trajectories,
                    hash.version,
                );
                visit(&sides, &mut cache, searcher);
            }
            if searcher.found.allowance == 0 {
                return cache.give_up_until(self.serial + OVERFLOW_SUBSTEPS);
            }
        }
    }

    fn find_intersections(&self, worker: &mut Worker, memory: &mut SurfaceMemory) {
        let SurfaceMemory { neighbors, searcher, .. } = memory;
        worker.share(self.surfaces.clusters.len(), |job| {
            self.for_each_neighbor(job, neighbors, searcher, |sides, cache, searcher| {
                for &kind in &sides.kinds()[1..] {
                    let sides = sides.facing(kind);
                    let [own, _] = sides.ids[0];
                    let (own, wings) = (self.cloths.cloth(own), &self.cloths.surface(own).wings);
                    let (found, intersections) = (&mut searcher.found, &mut cache.intersections);
                    in_lanes!(self.level, simd =>
                        find_intersections(simd, &sides, own, wings, found, intersections));
                }
            });
        });
        worker.share(1, |_| {
            let mut untangler = lock(&self.surfaces.untangler);
            untangler.intersections.clear();
            for &id in &self.surfaces.clusters {
                untangler.intersections.append(&mut lock(self.cache(id)).intersections);
            }
            untangler.plan(self.cloths);
        });
    }

    /// One round of CCD for the cluster of `job`. After the first, only what was rerouted is checked.
    fn find_impacts(&self, job: usize, memory: &mut SurfaceMemory, round: u32) {
        let SurfaceMemory { neighbors, searcher, .. } = memory;
        self.for_each_neighbor(job, neighbors, searcher, |sides, cache, searcher| {
            let has_rerouted =
                |side: usize| sides.trajectories[side].has_rerouted[sides.ids[side][1] as usize];
            if round == 0 || has_rerouted(0) || has_rerouted(1) {
                in_lanes!(self.level, simd =>
                    cache.find_impacts(simd, sides, self.serial, round, searcher));
            }
        });
    }
}
