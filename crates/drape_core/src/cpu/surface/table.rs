//! A copy of a cloth's particles in one piece, from which lanes can gather any of them.

use bevy_math::prelude::*;
use fearless_simd::{f32x8, prelude::*};

use super::slabs::{Offsets, ROW, Slab};
use crate::{
    abi::Particle,
    bake::PATCH_CAPACITY,
    cpu::{cloth::CpuCloth, rows::*},
    simd::lanes::*,
    sync::read,
};

pub(super) struct Table {
    /// A [`Particle`] as the substep begins, with the substep's motion in place of its velocity.
    pub paths: Vec<Row>,
    /// As in `Carry`.
    pub histories: Vec<Row>,
    /// `TANGLED` and `TORN_LOOSE`, for this step.
    pub marks: Vec<u8>,
    pub is_marked: bool,
    /// Whether it has been threatened in this step.
    pub is_pressed: Vec<bool>,
    /// For each slab, the least and the greatest of each field of its paths.
    pub ranges: Vec<[Row; 2]>,
    /// For each particle and each slab, whether the last round of zones changed its path.
    pub is_rerouted: Vec<bool>,
    pub has_rerouted: Vec<bool>,
}

impl Table {
    pub fn new(rows: usize, slabs: usize) -> Self {
        Self {
            paths: vec![Default::default(); rows],
            histories: vec![Default::default(); rows],
            marks: vec![0; rows],
            is_marked: false,
            is_pressed: vec![false; rows],
            ranges: vec![Default::default(); slabs],
            is_rerouted: vec![false; rows],
            has_rerouted: vec![false; slabs],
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
            let histories = &read(&tile.carry).histories;
            self.histories[first..][..LANES * histories.len()].copy_from_slice(as_rows(histories));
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

    #[inline(always)]
    pub fn find_range<S: Simd>(&mut self, simd: S, index: usize, slab: &Slab) {
        let mut least = f32x8::splat(simd, f32::INFINITY);
        let mut greatest = -least;
        for &particle in &slab.particles {
            let row = f32x8::load_array_ref(simd, &self.paths[(particle / ROW) as usize]);
            (least, greatest) = (least.min(row), greatest.max(row));
        }
        self.ranges[index] = [*least, *greatest];
    }

    /// The corners of a box around a slab's whole path.
    pub fn swept(&self, slab: usize) -> [Vec3; 2] {
        let [least, greatest] = self.ranges[slab].map(bytemuck::cast::<Row, Particle>);
        [
            least.position + least.velocity.min(Vec3::ZERO),
            greatest.position + greatest.velocity.max(Vec3::ZERO),
        ]
    }

    /// The least and the greatest of a slab's motions.
    pub fn motions(&self, slab: u32) -> [Vec3; 2] {
        self.ranges[slab as usize].map(|it| Vec3::from_slice(&it[4..]))
    }

    pub fn path(&self, particle: u32) -> Particle {
        bytemuck::cast(self.paths[(particle / ROW) as usize])
    }

    pub fn rest(&self, particle: u32) -> Vec3 {
        Vec3::from_slice(&self.histories[(particle / ROW) as usize][4..])
    }

    #[inline(always)]
    pub fn gather_paths<S: Simd>(&self, simd: S, offsets: &Offsets) -> Particles<S> {
        Particles::new(gather(simd, self.paths.as_flattened(), offsets))
    }

    #[inline(always)]
    pub fn gather_rests<S: Simd>(&self, simd: S, offsets: &Offsets) -> Vectors<S> {
        let [.., x, y, z, _] = gather(simd, self.histories.as_flattened(), offsets);
        Vectors([x, y, z])
    }
}

fn as_rows(packs: &[Rows]) -> &[Row] {
    bytemuck::cast_slice(packs)
}
