//! A particle's animated pose.

use std::mem::offset_of;

use bevy_math::prelude::*;
use bytemuck::{Pod, Zeroable};

use super::declare::shared;

shared! {
    /// The words that a `Guide` takes.
    pub const GUIDE_WORDS: usize = size_of::<Guide>() / 4;
    /// The word of a `Guide` at which `freedom` starts.
    pub const GUIDE_FREEDOM_WORD: usize = offset_of!(Guide, freedom) / 4;
    /// The word of a `Guide` at which `max_distance` starts.
    pub const GUIDE_MAX_DISTANCE_WORD: usize = offset_of!(Guide, max_distance) / 4;
    /// The word of a `Guide` at which `normal` starts.
    pub const GUIDE_NORMAL_WORD: usize = offset_of!(Guide, normal) / 4;
    /// The word of a `Guide` at which `anchors` starts.
    pub const GUIDE_ANCHORS_WORD: usize = offset_of!(Guide, anchors) / 4;
    /// The word of a `Guide` at which `weights` starts.
    pub const GUIDE_WEIGHTS_WORD: usize = offset_of!(Guide, weights) / 4;
}

const BOUNDLESS_FREEDOM: f32 = 1e9;

/// How a particle is skinned to anchors. Shaders read it from a cloth's words, and take `rest` to come first.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Guide {
    pub rest: Vec3,
    /// One less the particle's paint.
    pub freedom: f32,
    /// In m: the painted limit, or [`Self::UNLIMITED`].
    pub max_distance: f32,
    pub normal: Vec3,
    pub anchors: [u16; 4],
    pub weights: [f32; 4],
}

impl Guide {
    /// In m: stands for no limit.
    pub const UNLIMITED: f32 = 1e15;

    /// The guide for a piece that is torn off, which nothing keeps near its pose.
    pub fn loosened(self) -> Self {
        Self { freedom: BOUNDLESS_FREEDOM, max_distance: Self::UNLIMITED, ..self }
    }

    pub fn is_loose(&self) -> bool {
        self.freedom == BOUNDLESS_FREEDOM
    }

    /// The sum of what the guide's anchors make of something, by their weights.
    #[inline(always)]
    pub fn mix(&self, by_anchor: impl Fn(usize) -> Vec3A) -> Vec3A {
        let parts = self.anchors.into_iter().zip(self.weights).take_while(|it| it.1 > 0.0);
        parts.map(|(anchor, weight)| weight * by_anchor(usize::from(anchor))).sum()
    }
}
