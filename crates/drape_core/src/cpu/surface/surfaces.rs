//! What all cloths in `SelfCollision::Surface` share from step to step.

use std::sync::{Mutex, RwLock};

use super::{impact_zones::ImpactZones, pairs::ClusterId, state::Surface, untangling::Untangler};
use crate::{
    cpu::{cloth::CpuCloth, support::BoxHash},
    sync::lock,
};

/// The steps between two searches for intersections while nothing can cause one but a change of layers.
const CALM_STEPS: u32 = 12;

#[derive(Default)]
pub(crate) struct Surfaces {
    /// For each of the solver's cloths, its surface if it has one.
    pub(super) by_cloth: Vec<Option<Surface>>,
    /// The sum of those surfaces' `bytes`.
    bytes: usize,
    /// The indices of the running cloths that have a surface.
    pub(super) running: Vec<u32>,
    /// The clusters of the running cloths. A cluster's job is its index here.
    pub(super) clusters: Vec<ClusterId>,
    /// The substeps before this step. A gap in the count outdates every list of pairs.
    pub(super) substeps: u64,
    /// The steps until the next search for intersections.
    pub(super) calm_steps: u32,
    pub(super) hash: RwLock<ClusterHash>,
    pub(super) untangler: Mutex<Untangler>,
    pub(super) zones: Mutex<ImpactZones>,
}

#[derive(Default)]
pub(super) struct ClusterHash {
    pub boxes: BoxHash,
    /// The version of the trajectories: how many times the hash was built.
    pub version: u64,
}

impl Surfaces {
    /// Makes room for a cloth that the solver inserts at `index`.
    pub fn insert_cloth(&mut self, index: usize) {
        self.by_cloth.insert(index, None);
        self.forget_pairs();
    }

    /// Drops the places of the cloths that the solver drops.
    pub fn retain_cloths(&mut self, is_kept: &[bool]) {
        let mut is_kept = is_kept.iter();
        for gone in self.by_cloth.extract_if(.., |_| is_kept.next() != Some(&true)).flatten() {
            self.bytes -= gone.bytes();
        }
        self.forget_pairs();
    }

    /// Gives the cloth at `index` a surface, or takes it away, if it runs and has changed its mode.
    pub fn follow_mode(&mut self, index: usize, cloth: &CpuCloth) {
        let is_wanted = cloth.params.has_surface();
        if cloth.params.step_kind != 0 && is_wanted != self.by_cloth[index].is_some() {
            self.replace(index, is_wanted.then(|| Surface::new(&cloth.tiles)));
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
        self.forget_pairs();
    }

    /// Drops what the surface of the cloth at `index` remembers, if it has one.
    pub fn forget_history(&mut self, index: usize) {
        if let Some(surface) = &mut self.by_cloth[index] {
            surface.forget_history();
            self.forget_pairs();
        }
    }

    /// Outdates every list of pairs, for when cloths teleport or change their indices.
    pub fn forget_pairs(&mut self) {
        (self.substeps, self.calm_steps) = (self.substeps + 1, 0);
    }

    /// Lists the cloths that take steps of this kind, and their clusters.
    pub fn list(&mut self, cloths: &[CpuCloth], step_kind: u32) {
        self.running.clear();
        self.clusters.clear();
        for ((index, cloth), surface) in (0..).zip(cloths).zip(&self.by_cloth) {
            if let Some(surface) = surface.as_ref().filter(|_| cloth.params.step_kind == step_kind)
            {
                self.running.push(index);
                self.clusters.extend((0..surface.clusters.len()).map(|it| [index, it as u32]));
            }
        }
    }

    /// Whether none of the listed cloths has a surface.
    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    pub fn end_step(&mut self, cloths: &[CpuCloth], substeps: u32) {
        if self.is_empty() {
            return;
        }
        self.substeps += u64::from(substeps);
        let may_intersect = !lock(&self.untangler).intersections.is_empty()
            || self.running.iter().any(|&it| !cloths[it as usize].pins.is_empty());
        self.calm_steps =
            if may_intersect { 0 } else { self.calm_steps.checked_sub(1).unwrap_or(CALM_STEPS) };
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}
