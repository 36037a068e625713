//! Works out how to draw a cloth where its anchors are by now, though its steps lag up to one behind.

use bevy::{
    camera::primitives::Aabb,
    math::{DAffine3, DMat3},
};
use drape_core::abi::Pose;

use super::instance::Instance;

/// All that the drawn vertices depend on, unless there are poses to show them with.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Look {
    changes: u64,
    blend: f32,
    world_from_local: DAffine3,
    has_morphs: bool,
}

impl Instance {
    /// Whether its vertices must be written in this frame, which the caller then does.
    pub(super) fn needs_drawing(&mut self, blend: f32) -> bool {
        let is_plain = !self.lags() && self.simulated_share == 1.0;
        let Some(drawn) = &mut self.drawn else { return false };
        let look = Look {
            changes: self.pace.changes,
            blend: if self.pace.is_idle { 1.0 } else { blend },
            world_from_local: self.world_from_local,
            has_morphs: drawn.morph_target.is_some(),
        };
        let repeats =
            drawn.written.filter(|it| it.0 == look).map_or(0, |it| it.1.saturating_add(1));
        drawn.written = is_plain.then_some((look, repeats));
        // One more frame empties both morph targets.
        !is_plain || repeats <= u32::from(look.has_morphs)
    }

    fn lags(&self) -> bool {
        self.pattern.following.is_held
            && self.anchors.iter().any(|it| it.before != it.now || it.world_from_rest != it.now)
    }

    /// Adds the poses that `present/gpu/showing.wgsl` describes, unless it is drawn as it was stepped.
    pub(super) fn push_showing(&self, poses: &mut Vec<Pose>, blend: f32) {
        if !self.lags() && self.simulated_share == 1.0 {
            return;
        }
        let mut corrections = [DAffine3::IDENTITY; 2];
        let mut pivot = self.anchors[0].now.translation;
        if let Some(wearer) = self.wearer().filter(|it| it.is_alone) {
            let (anchor, center) = (&self.anchors[wearer.anchor], wearer.center.as_dvec3());
            pivot = anchor.now.transform_point3(center);
            corrections = [anchor.before, anchor.world_from_rest].map(|then| match wearer.turns {
                true => anchor.now * then.inverse(),
                false => DAffine3::from_translation(pivot - then.transform_point3(center)),
            });
        }
        poses.extend(corrections.map(|it| {
            Pose::field(pivot, it.transform_point3(pivot) - pivot, it.matrix3 - DMat3::IDENTITY)
        }));
        for anchor in self.anchors.iter().filter(|_| !self.packed.guides.is_empty()) {
            let (start, end, blend) = (
                corrections[0] * anchor.before,
                corrections[1] * anchor.world_from_rest,
                f64::from(blend),
            );
            let left = DAffine3::from_mat3_translation(
                anchor.now.matrix3 - start.matrix3 * (1.0 - blend) - end.matrix3 * blend,
                anchor.now.translation - start.translation.lerp(end.translation, blend),
            );
            poses.extend([left, anchor.now].map(Pose::from));
        }
    }

    /// In m: how far from the particles' own box it can be drawn.
    pub(super) fn showing_margin(&self) -> f32 {
        let riding = self.drawn.as_ref().map_or(0.0, |it| it.drawing.furthest_rider);
        let lags =
            self.anchors.iter().filter(|_| self.pattern.following.is_held).flat_map(|it| {
                [it.before, it.world_from_rest].map(|then| self.sweep(then, it.now))
            });
        // It may hang to the far side of its anchor from its rest shape.
        riding + 3.0 * lags.fold(0.0, f32::max)
    }

    /// Grows `bounds`, which are in the entity's space, to hold any part of the animated pose that is
    /// drawn.
    pub(super) fn with_animated_pose(&self, bounds: Aabb) -> Aabb {
        self.anchors.iter().filter(|_| self.simulated_share < 1.0).fold(bounds, |bounds, anchor| {
            let posed = self
                .packed
                .at_rest
                .moved_by((self.world_from_local.inverse() * anchor.now).as_affine3a());
            Aabb::from_min_max(
                posed.low.min(bounds.min().into()),
                posed.high.max(bounds.max().into()),
            )
        })
    }
}
