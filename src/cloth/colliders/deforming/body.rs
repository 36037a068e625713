//! One deforming collider, from frame to frame.

use std::sync::Arc;

use bevy::prelude::*;
use drape_core::{
    abi::{BvhEntry, KEY_SHAPES, SweptCollider},
    frame::BvhPart,
};

use super::{
    shape::{MeshPose, Shape},
    source::DeformingSource,
};
use crate::cloth::{
    colliders::shapes::PlacedBvh,
    components::ClothProblem,
    solver::{Arenas, Lease},
};

/// When a frame's steps and its drawing take place.
#[derive(Clone, Copy, Default)]
pub(super) struct Timing {
    pub step_count: usize,
    /// When the last step ends, from 0 at the last frame to 1 at this one.
    pub last_fraction: f32,
    /// `ClothClock::blend`.
    pub blend: f32,
}

/// A morph target's weight as the last step began, as it ended, and as the last frame was drawn.
#[derive(Clone, Copy)]
struct WeightTrack([f32; 3]);

pub(crate) struct Body {
    pub(super) source: Arc<DeformingSource>,
    /// The entity whose rotation and translation are the rigid frame.
    pub frame: Entity,
    /// In radians: the most that a joint turns in this frame's steps.
    pub(super) swing: f32,
    timing: Timing,
    weights: Vec<WeightTrack>,
    keys: [Arc<Shape>; KEY_SHAPES],
    /// The shape that the last step ended in.
    stepped: Arc<Shape>,
    /// In m: the furthest that a point goes in this frame's steps, and from there to where it is drawn.
    travels: [f32; 2],
    place: Lease,
    entries: Arc<Vec<BvhEntry>>,
    corners: [Vec3; 2],
}

impl Body {
    pub(super) fn new(
        source: Arc<DeformingSource>,
        frame: Entity,
        arenas: &Arenas,
    ) -> Result<Self, ClothProblem> {
        let what = "bytes of mesh, at about 110 a triangle that deforms";
        let too_large = |_| ClothProblem::TooManyObstacles { what, limit: arenas.buffer_bytes / 2 };
        Ok(Self {
            place: arenas.bvh_entries.lease(source.bvh.entries.len()).map_err(too_large)?,
            source,
            frame,
            swing: 0.0,
            timing: default(),
            weights: Vec::new(),
            keys: default(),
            stepped: default(),
            travels: [0.0; 2],
            entries: default(),
            corners: default(),
        })
    }

    /// The morph weights of each key shape, given those that this frame draws. Without a step, the first two keys are the
    /// moment that the frame shows of cloth.
    pub(super) fn follow_weights(
        &mut self,
        drawn: &[f32],
        timing: Timing,
    ) -> [Vec<f32>; KEY_SHAPES] {
        let drawn = &drawn[..drawn.len().min(self.source.morphs.len())];
        if self.weights.len() != drawn.len() {
            self.weights = drawn.iter().map(|&it| WeightTrack([it; 3])).collect();
        }
        let mut keys: [Vec<f32>; KEY_SHAPES] = default();
        for (WeightTrack([start, end, last]), &now) in self.weights.iter_mut().zip(drawn) {
            let mut own = [start.lerp(*end, timing.blend); 2];
            if timing.step_count > 0 {
                own = [*end, last.lerp(now, timing.last_fraction)];
                [*start, *end] = [own[1].lerp(own[0], (timing.step_count as f32).recip()), own[1]];
            }
            *last = now;
            keys.iter_mut().zip([own[0], own[1], now]).for_each(|(key, it)| key.push(it));
        }
        keys
    }

    /// Takes this frame's key shapes, and says whether that changed the BVH.
    pub(super) fn deform(
        &mut self,
        poses: [MeshPose; KEY_SHAPES],
        timing: Timing,
    ) -> Result<bool, ClothProblem> {
        let radius = self.source.bvh.low.abs().max(self.source.bvh.high.abs()).length();
        let mut keys = self.keys.clone();
        for (index, pose) in poses.into_iter().enumerate() {
            let mut known = keys[..index].iter().rev().chain(self.keys.iter().rev());
            keys[index] = match known.find(|it| it.pose.is_like(&pose, radius)) {
                Some(shape) => shape.clone(),
                None => Arc::new(Shape::new(&self.source, pose)?),
            };
        }
        self.travels = [0, 1].map(|it| keys[it].distance_to(&keys[it + 1]));
        if timing.step_count > 0 {
            // A shape that changed in a pause or a teleport is not swept, and must still wake cloth.
            let last = std::mem::replace(&mut self.stepped, keys[1].clone());
            if self.travels[0] == 0.0 && last.distance_to(&keys[1]) > 0.0 {
                self.travels[0] = f32::EPSILON;
            }
        }
        let has_changed = !keys.iter().zip(&self.keys).all(|(a, b)| Arc::ptr_eq(a, b));
        if has_changed {
            let points = keys.each_ref().map(|it| &it.points[..]);
            let bvh = self.source.bvh.refitted(points, keys[2].is_mirrored());
            (self.entries, self.corners) = (bvh.entries.into(), [bvh.low, bvh.high]);
        }
        (self.keys, self.timing) = (keys, timing);
        Ok(has_changed)
    }

    pub(super) fn part(&self) -> BvhPart {
        let (entries, due_length) = (self.entries.clone(), self.entries.len());
        BvhPart { first_entry: self.place.range.start, entries, due_length }
    }

    pub fn placed(&self) -> PlacedBvh {
        PlacedBvh { first_entry: self.place.range.start, is_solid: false, corners: self.corners }
    }

    /// Adds the mesh's own motion to the sweep of its frame in the step at `index`, or stands it as it is drawn.
    pub fn in_step(&self, rigid: SweptCollider, index: usize, is_settling: bool) -> SweptCollider {
        if is_settling {
            return SweptCollider { phases: Vec2::splat(2.0), ..rigid };
        }
        let count = self.timing.step_count as f32;
        SweptCollider {
            phases: Vec2::new(index as f32, index as f32 + 1.0) / count,
            sweep: rigid.sweep + self.travels[0] / count,
            joint_swing: self.swing / count,
            ..rigid
        }
    }

    /// Adds the mesh's own motion from the moment that this frame shows of cloth to where it is drawn.
    pub fn as_shown(&self, rigid: SweptCollider) -> SweptCollider {
        let left = (1.0 - self.timing.blend) / self.timing.step_count.max(1) as f32;
        let sweep = rigid.sweep + left * self.travels[0] + self.travels[1];
        SweptCollider { phases: Vec2::new(1.0 - left, 2.0), sweep, ..rigid }
    }

    /// The triangles as they are drawn, in the rigid frame.
    #[cfg(feature = "inspector")]
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.source
            .bvh
            .deforming_triangles()
            .map(|corners| corners.map(|it| self.keys[2].points[it as usize].into()))
    }
}
