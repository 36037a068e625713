//! Two tiles whose particles may touch, locked for reading.

use std::sync::RwLockReadGuard;

use bevy_math::prelude::*;

use crate::{
    cpu::{
        cloth::{CpuCloth, Tile, TileScratch},
        support::Rows,
    },
    sync::read,
};

pub(crate) struct LockedTile<'a> {
    pub tile: &'a Tile,
    pub particles: RwLockReadGuard<'a, Vec<Rows>>,
    pub scratch: RwLockReadGuard<'a, TileScratch>,
}

/// Two tiles whose boxes overlap, or one tile twice.
pub(crate) struct TilePair<'a> {
    pub sides: [LockedTile<'a>; 2],
    /// The first tile's origin, from the second's.
    pub shift: Vec3,
    pub is_one_cloth: bool,
    pub is_one_tile: bool,
    pub seconds: f32,
    pub friction: f32,
}

impl<'a> TilePair<'a> {
    pub fn new([own, other]: [&'a CpuCloth; 2], tiles: [&'a Tile; 2], seconds: f32) -> Self {
        Self {
            sides: tiles.map(|tile| LockedTile {
                tile,
                particles: read(&tile.particles),
                scratch: read(&tile.scratch),
            }),
            shift: own.state.next_origin.wrapping_sub(other.state.next_origin).as_vec3(),
            is_one_cloth: own.id == other.id,
            is_one_tile: std::ptr::eq(tiles[0], tiles[1]),
            seconds,
            friction: 0.5 * (own.params.friction + other.params.friction),
        }
    }
}
