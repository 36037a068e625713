//! A particle's animated pose.

use bevy_math::prelude::*;
use bytemuck::{Pod, Zeroable};

const BOUNDLESS_FREEDOM: f32 = 1e9;

/// `gpu/guides.wgsl` reads these from a cloth's words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Guide {
    pub rest: Vec3,
    /// One less its paint.
    pub freedom: f32,
    pub normal: Vec3,
    pub anchors: [u16; 4],
    pub weights: [f32; 4],
}

impl Guide {
    /// For a piece that is torn off, which nothing keeps near its pose.
    pub fn loosened(self) -> Self {
        Self { freedom: BOUNDLESS_FREEDOM, ..self }
    }

    pub fn is_loose(&self) -> bool {
        self.freedom == BOUNDLESS_FREEDOM
    }

    /// The sum of what its anchors make of something, by their weights.
    #[inline(always)]
    pub fn mix(&self, by_anchor: impl Fn(usize) -> Vec3A) -> Vec3A {
        let parts = self.anchors.into_iter().zip(self.weights).take_while(|it| it.1 > 0.0);
        parts.map(|(anchor, weight)| weight * by_anchor(usize::from(anchor))).sum()
    }
}
