//! How a limb comes in while a garment is untangled: a ball slides from the body to the limb's root, and grows from there.

use bevy::prelude::*;
use drape_core::abi::{Layers, SweptCollider};

use super::limb::Limb;
use crate::cloth::{
    colliders::shapes::{FINE_SHARE, PlacedBvh, sweep_collider},
    components::ClothCollider,
};

/// Points are in the limb's own space, and times count the steps of settling.
#[derive(Clone, Copy)]
pub(super) struct Entrance {
    /// Where the ball appears, on the body's side of the cloth.
    pub source: Vec3,
    /// The point of the core that the limb grows from.
    pub root: Vec3,
    /// When the ball appears, when it is at the root, and when the limb is whole.
    pub times: [f32; 3],
}

impl Entrance {
    /// That of a limb which is there from the start.
    pub const NONE: Self = Self { source: Vec3::ZERO, root: Vec3::ZERO, times: [-3.0, -2.0, -1.0] };

    /// The end of the core's longest axis that is further from the root.
    pub fn tip(&self, core: Vec3) -> Vec3 {
        let axis = core.max_position();
        Vec3::AXES[axis] * core[axis].copysign(-self.root[axis])
    }

    pub fn is_over(&self, step: u32) -> bool {
        step as f32 >= self.times[2]
    }

    /// The middle of what there is of the limb at `time`, and its share of the whole core.
    fn part_at(&self, time: f32) -> (Vec3, f32) {
        let [slid, grown] = [0, 1].map(|it| {
            let [start, end] = [self.times[it], self.times[it + 1]];
            ((time - start) / (end - start).max(f32::EPSILON)).clamp(0.0, 1.0)
        });
        (self.source.lerp(self.root, slid) - grown * self.root, grown)
    }

    /// What stands in for the still collider `whole` in a `step`, while its limb comes from the pose `before`. A
    /// collider keeps its size through a step, so the part moves as its tip does.
    pub fn sweep(
        &self,
        whole: &SweptCollider,
        limb: &Limb,
        before: Isometry3d,
        step: u32,
    ) -> SweptCollider {
        if (step + 1) as f32 <= self.times[0] {
            return SweptCollider { layers: Layers([0; 2]), ..*whole };
        }
        let [(center, share), (next_center, next_share)] =
            [step, step + 1].map(|it| self.part_at(it as f32));
        let end = next_center + (next_share - share) * self.tip(limb.core);
        let core = share * limb.core;
        let (shape, corner) = if limb.is_box {
            (ClothCollider::cuboid(2.0 * (core + limb.radius)), Vec3::ONE)
        } else {
            let [bottom, top] = [-core.y, core.y]
                .map(|it| limb.radius - limb.slope * (it + (1.0 - share) * self.root.y));
            (ClothCollider::tapered_capsule(bottom, top, 2.0 * core.y), Vec3::Y)
        };
        let bvh = PlacedBvh {
            first_entry: whole.first_entry,
            is_solid: true,
            corners: [-corner, corner],
        };
        let ends = [(before, center), (limb.pose, end)].map(|(pose, point)| {
            Transform::from_translation(pose * point).with_rotation(pose.rotation)
        });
        let swept = sweep_collider(&shape, &bvh, whole.filter(), ends);
        let (friction, finest_edge_cell) = match self.is_over(step) {
            true => (whole.friction, whole.finest_edge_cell),
            // The cloth must slide over the tip, which must not slip between its particles.
            false => (0.0, FINE_SHARE * swept.radius),
        };
        SweptCollider { friction, finest_edge_cell, ..swept }
    }
}
