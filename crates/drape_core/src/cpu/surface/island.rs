//! What the surfaces of one island share during a step.

use std::{
    hash::BuildHasher,
    sync::{Mutex, RwLock},
};

use bevy_platform::hash::FixedHasher;

use super::{
    impact_zones::ImpactZones, pairs::ClusterId, state::History, surfaces::Surfaces,
    untangling::Untangler,
};
use crate::{
    cpu::{cloth::CpuCloth, support::BoxHash},
    sync::{lock, own, read},
};

/// The steps between two searches for intersections while nothing can cause one but a change of layers.
const CALM_STEPS: u32 = 12;

#[derive(Default)]
pub(crate) struct SurfaceIsland {
    /// The indices of the island's cloths that have a surface.
    pub(super) running: Vec<u32>,
    /// The clusters of those cloths. A cluster's job is its index here.
    pub(super) clusters: Vec<ClusterId>,
    /// The histories of all those surfaces, joined.
    pub(super) history: History,
    pub(super) hash: RwLock<ClusterHash>,
    pub(super) untangler: Mutex<Untangler>,
    pub(super) zones: Mutex<ImpactZones>,
}

#[derive(Default)]
pub(super) struct ClusterHash {
    pub boxes: BoxHash,
    /// The version of the trajectories, which rises each time that the hash is built.
    pub version: u64,
}

impl SurfaceIsland {
    /// Lists those of the island's `cloths` that have a surface, and their clusters.
    pub fn begin_step(&mut self, surfaces: &Surfaces, cloths: impl Iterator<Item = u32>) {
        self.running.clear();
        self.running.extend(cloths.filter(|&it| surfaces.by_cloth[it as usize].is_some()));
        self.clusters.clear();
        let company = Some(FixedHasher.hash_one(&self.running));
        let mut joined = History { company, calm_steps: CALM_STEPS, ..Default::default() };
        let mut is_unchanged = true;
        for &index in &self.running {
            let Some(surface) = &surfaces.by_cloth[index as usize] else { continue };
            self.clusters.extend((0..surface.clusters.len()).map(|it| [index, it as u32]));
            let own = *lock(&surface.history);
            is_unchanged &= own.company == company;
            joined.substeps = joined.substeps.max(own.substeps);
            joined.version = joined.version.max(own.version);
            joined.calm_steps = joined.calm_steps.min(own.calm_steps);
        }
        if !is_unchanged {
            (joined.substeps, joined.calm_steps) = (joined.substeps + 1, 0);
        }
        (self.history, own(&mut self.hash).version) = (joined, joined.version);
        lock(&self.untangler).intersections.clear();
    }

    /// Whether none of the island's cloths has a surface.
    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    pub fn end_step(&self, surfaces: &Surfaces, cloths: &[CpuCloth], substeps: u32) {
        let may_intersect = !lock(&self.untangler).intersections.is_empty()
            || self.running.iter().any(|&it| !cloths[it as usize].pins.is_empty());
        let calm_steps = self.history.calm_steps.checked_sub(1).unwrap_or(CALM_STEPS);
        let history = History {
            substeps: self.history.substeps + u64::from(substeps),
            calm_steps: if may_intersect { 0 } else { calm_steps },
            version: read(&self.hash).version,
            ..self.history
        };
        for surface in self.running.iter().flat_map(|&it| &surfaces.by_cloth[it as usize]) {
            *lock(&surface.history) = history;
        }
    }
}
