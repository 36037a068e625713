//! Two tiles whose particles may touch, locked for reading.

use std::sync::RwLockReadGuard;

use bevy_math::prelude::*;

use crate::{
    abi::{FIRST_PARTING_SPEED, PARTICLE_PARTING_SPEED},
    cpu::{
        cloth::{CpuCloth, Tile, TileScratch},
        support::Rows,
    },
    simd::lanes::LANES,
    sync::read,
};

pub(crate) struct LockedTile<'a> {
    pub tile: &'a Tile,
    pub particles: RwLockReadGuard<'a, Vec<Rows>>,
    pub discs: RwLockReadGuard<'a, Vec<[u32; LANES]>>,
    pub scratch: RwLockReadGuard<'a, TileScratch>,
}

/// Two tiles whose boxes overlap, or one tile twice.
pub(crate) struct TilePair<'a> {
    pub sides: [LockedTile<'a>; 2],
    /// The first tile's origin, from the second's.
    pub shift: Vec3,
    pub is_one_cloth: bool,
    pub is_one_tile: bool,
    pub is_one_family: bool,
    /// In m: the greater of the two fabrics' thicknesses.
    pub thickness: f32,
    pub seconds: f32,
    /// The greater of the two cloths' slowings.
    pub slowing: f32,
    /// In m/s: the fastest that particles which overlap part.
    pub parting_speed: f32,
    pub friction: f32,
}

impl<'a> TilePair<'a> {
    pub fn new([own, other]: [&'a CpuCloth; 2], tiles: [&'a Tile; 2], seconds: f32) -> Self {
        Self {
            sides: tiles.map(|tile| LockedTile {
                tile,
                particles: read(&tile.particles),
                discs: read(&tile.discs),
                scratch: read(&tile.scratch),
            }),
            shift: own.state.next_origin.wrapping_sub(other.state.next_origin).as_vec3(),
            is_one_cloth: own.id == other.id,
            is_one_tile: std::ptr::eq(tiles[0], tiles[1]),
            is_one_family: own.params.family == other.params.family,
            thickness: own.params.thickness.max(other.params.thickness),
            seconds,
            slowing: own.params.chosen.slowing.max(other.params.chosen.slowing),
            parting_speed: match own.state.pace.is_new() || other.state.pace.is_new() {
                true => FIRST_PARTING_SPEED,
                false => PARTICLE_PARTING_SPEED,
            },
            friction: 0.5 * (own.params.friction + other.params.friction),
        }
    }
}
