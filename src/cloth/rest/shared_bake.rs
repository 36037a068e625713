//! Lets cloths from one mesh hold one bake, wherever they are and however they are turned.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use bevy::math::{DAffine3, DMat3};
use drape_core::{
    bake::BakedCloth,
    sharing::{ContentKey, Interner, SharedBytes},
};

/// The bits of a scale's fraction that a bake goes by. Turning an entity rounds those after them.
const SCALE_BITS: u32 = 19;
/// The most by which rounding skews a pose's axes.
const LEAST_SHEAR: f64 = 1e-5;

/// The pose to bake in for an entity at `pose`: its scale alone, unless it is sheared. Rest data then depends on nothing
/// that a rigid motion changes.
pub(super) fn baking_pose(pose: DAffine3) -> DAffine3 {
    let scale = pose.to_scale_rotation_translation().0;
    let axes = pose.matrix3 * DMat3::from_diagonal(scale.recip());
    if !(axes.transpose() * axes).abs_diff_eq(DMat3::IDENTITY, LEAST_SHEAR) {
        return pose;
    }
    let dropped = f64::MANTISSA_DIGITS - 1 - SCALE_BITS;
    DAffine3::from_scale(
        scale.map(|it| f64::from_bits((it.to_bits() + (1 << (dropped - 1))) >> dropped << dropped)),
    )
}

/// A cloth's bake. Changing it gives the cloth a copy of its own.
#[derive(Clone)]
pub(crate) struct SharedBake {
    baked: Arc<BakedCloth>,
    /// `None` once it has been changed.
    key: Option<ContentKey>,
}

impl SharedBake {
    pub fn new(baked: BakedCloth) -> Self {
        Self { key: Some(baked.content_key()), baked: baked.into() }
    }

    /// Frees what a running solver does not read, and shares the rest with the cloths that have the same.
    pub fn compact(&mut self) {
        static BAKES: Interner<BakedCloth> = Interner::empty();

        if self.baked.can_compact() {
            Arc::make_mut(&mut self.baked).compact();
            if let Some(key) = self.key {
                self.baked = BAKES.share(key, || self.baked.clone());
            }
        }
    }

    pub fn count_bytes(&self, shared: &mut SharedBytes) {
        shared.add(&self.baked, self.baked.bytes());
    }
}

impl Deref for SharedBake {
    type Target = BakedCloth;

    fn deref(&self) -> &BakedCloth {
        &self.baked
    }
}

impl DerefMut for SharedBake {
    fn deref_mut(&mut self) -> &mut BakedCloth {
        self.key = None;
        Arc::make_mut(&mut self.baked)
    }
}
