//! The straight paths of a cloth's particles in one substep, in one array from which lanes can gather any of them.

use bevy_math::prelude::*;
use fearless_simd::{f32x8, prelude::*};

use super::primitives::{Offsets, ROW};
use crate::{
    abi::{PATCH_CAPACITY, Particle, SEWN},
    cpu::{
        cloth::{CpuCloth, SEWN_MARK},
        support::{Particles, Row, Rows, gather},
    },
    simd::lanes::*,
    sync::{read, write},
};

/// The particles' rows go by tile, with `PATCH_CAPACITY` for each.
pub(super) struct Trajectories {
    /// A [`Particle`] as the substep begins, with the substep's motion in place of its velocity.
    pub paths: Vec<Row>,
    /// A copy of `TileScratch::histories`.
    pub histories: Vec<Row>,
    /// Each particle's `INTERSECTING`, `TORN_LOOSE` and `SEWN`, for this step.
    pub marks: Vec<u8>,
    /// Whether any particle has a mark.
    pub is_marked: bool,
    /// Whether each particle has been in an impact in this step.
    pub is_pressed: Vec<bool>,
    /// For each cluster, the least and the greatest of each field of its paths.
    pub ranges: Vec<[Row; 2]>,
    /// For each particle, whether the last round of CCD changed its path or found it in an impact.
    pub is_rerouted: Vec<bool>,
    /// For each cluster, whether it has such a particle.
    pub has_rerouted: Vec<bool>,
}

impl Trajectories {
    pub fn new(rows: usize, clusters: usize) -> Self {
        Self {
            paths: vec![Default::default(); rows],
            histories: vec![Default::default(); rows],
            marks: vec![0; rows],
            is_marked: false,
            is_pressed: vec![false; rows],
            ranges: vec![Default::default(); clusters],
            is_rerouted: vec![false; rows],
            has_rerouted: vec![false; clusters],
        }
    }

    /// Takes where the particles are, and where their velocities lead.
    #[inline(always)]
    pub fn predict<S: Simd>(&mut self, simd: S, cloth: &CpuCloth, seconds: f32) {
        let scale = f32x8::load_array(simd, [1.0, 1.0, 1.0, 1.0, seconds, seconds, seconds, 1.0]);
        for (tile, first) in cloth.tiles.iter().zip((0..).step_by(PATCH_CAPACITY)) {
            let particles = read(&tile.particles);
            for (path, row) in self.paths[first..].iter_mut().zip(as_rows(&particles)) {
                *path = *(f32x8::load_array_ref(simd, row) * scale);
            }
            let histories = &read(&tile.scratch).histories;
            self.histories[first..][..LANES * histories.len()].copy_from_slice(as_rows(histories));
        }
    }

    /// Marks the particles that are sewn in this step.
    pub fn mark_seams(&mut self) {
        for (marks, _) in
            self.marks.iter_mut().zip(&self.histories).filter(|it| it.1[7] >= SEWN_MARK)
        {
            (*marks, self.is_marked) = (*marks | SEWN, true);
        }
    }

    /// Takes where the particles ended the substep.
    pub fn arrive(&mut self, cloth: &CpuCloth) {
        for (tile, first) in cloth.tiles.iter().zip((0..).step_by(PATCH_CAPACITY)) {
            let particles = read(&tile.particles);
            for (path, row) in self.paths[first..].iter_mut().zip(as_rows(&particles)) {
                three!(axis => path[4 + axis] = row[axis] - path[axis]);
            }
        }
    }

    /// Takes back the substep: every particle returns to its start, with the velocity that CCD left it.
    pub fn hold_still(&mut self, cloth: &CpuCloth, seconds: f32) {
        for (tile, paths) in cloth.tiles.iter().zip(self.paths.chunks(PATCH_CAPACITY)) {
            let mut rows = write(&tile.particles);
            let particles: &mut [Particle] = bytemuck::cast_slice_mut(&mut rows);
            for (particle, &path) in particles.iter_mut().zip(paths) {
                let Particle { position, velocity: motion, inverse_mass, .. } =
                    bytemuck::cast(path);
                particle.position = position;
                if inverse_mass != 0.0 {
                    particle.velocity = motion / seconds;
                }
            }
        }
        self.is_rerouted.fill(false);
    }

    /// Renews the range of a cluster, which has these `particles`.
    #[inline(always)]
    pub fn find_range<S: Simd>(&mut self, simd: S, cluster: usize, particles: &[u32]) {
        let mut least = f32x8::splat(simd, f32::INFINITY);
        let mut greatest = -least;
        for &particle in particles {
            let row = f32x8::load_array_ref(simd, &self.paths[(particle / ROW) as usize]);
            (least, greatest) = (least.min(row), greatest.max(row));
        }
        self.ranges[cluster] = [*least, *greatest];
    }

    /// The corners of a box around a cluster's whole path.
    pub fn swept(&self, cluster: usize) -> [Vec3; 2] {
        let [least, greatest] = self.ranges[cluster].map(bytemuck::cast::<Row, Particle>);
        [
            least.position + least.velocity.min(Vec3::ZERO),
            greatest.position + greatest.velocity.max(Vec3::ZERO),
        ]
    }

    /// The least and the greatest of a cluster's motions.
    pub fn motions(&self, cluster: u32) -> [Vec3; 2] {
        self.ranges[cluster as usize].map(|it| Vec3::from_slice(&it[4..]))
    }

    pub fn path(&self, particle: u32) -> Particle {
        bytemuck::cast(self.paths[(particle / ROW) as usize])
    }

    pub fn rest(&self, particle: u32) -> Vec3 {
        Vec3::from_slice(&self.histories[(particle / ROW) as usize][4..])
    }

    #[inline(always)]
    pub fn gather_paths<S: Simd>(&self, simd: S, offsets: &Offsets) -> Particles<S> {
        shared_body!(simd, { Particles::new(gather(simd, self.paths.as_flattened(), offsets)) })
    }

    #[inline(always)]
    pub fn gather_histories<S: Simd>(&self, simd: S, offsets: &Offsets) -> [Floats<S>; 8] {
        shared_body!(simd, { gather(simd, self.histories.as_flattened(), offsets) })
    }

    #[inline(always)]
    pub fn gather_rests<S: Simd>(&self, simd: S, offsets: &Offsets) -> Vectors<S> {
        shared_body!(simd, {
            let [.., x, y, z, _] = gather(simd, self.histories.as_flattened(), offsets);
            Vectors([x, y, z])
        })
    }
}

fn as_rows(packs: &[Rows]) -> &[Row] {
    bytemuck::cast_slice(packs)
}
