//! A running cloth's anchors.

use bevy::{math::DAffine3, prelude::*};
use drape_core::frame::PackedCloth;

use super::inertia::Inertia;
use crate::cloth::{components::ClothMotion, runtime::Jump};

#[derive(Component, Default)]
pub(crate) struct Anchors {
    /// An anchor for each group of pins, and then one for each joint that the cloth is weighted to.
    pub list: Vec<Anchor>,
    pub inertia: Inertia,
    /// The inertia before this frame's steps.
    pub(super) inertia_before: Inertia,
    /// The cloth's `ClothRole`, given or found, is `Worn`.
    pub is_worn: bool,
    /// The cloth's valid `ClothMotion`, or the limits for one of its role.
    pub(super) motion: ClothMotion,
    /// `ClothGuide::blend`, or 1 without a guide.
    pub simulated_share: f32,
    /// The cloth has paused while it was blended out, and its animated pose has gone on without it.
    pub has_left_pose: bool,
    /// The time scale that `inertia` goes with.
    pub(super) time_scale: Option<f32>,
    /// This frame's teleport of the wearer takes along the pieces that are torn off.
    pub(super) takes_pieces: bool,
    /// The cloth cannot go on as it was built.
    pub(super) wants_restart: bool,
    /// The map of the world that has resized the cloth, and that its particles have yet to take.
    pub(super) resized: Option<DAffine3>,
    /// While the wearer is too small or too flat to simulate: the map that draws the cloth on it.
    pub shrunk: Option<DAffine3>,
}

/// What one group of pins follows, or a joint. Its maps are from the cloth's rest positions.
#[derive(Clone)]
pub(crate) struct Anchor {
    /// `None` for the world.
    pub entity: Option<Entity>,
    /// `None` until the anchor first has a pose.
    pub anchor_from_rest: Option<DAffine3>,
    /// The map to the world as the last step ended, as it began, and as this frame is drawn.
    pub world_from_rest: DAffine3,
    pub before: DAffine3,
    pub now: DAffine3,
    /// `world_from_rest` before this frame's steps, and after each.
    pub(super) path: Vec<DAffine3>,
    pub(super) has_teleported: bool,
}

impl Anchor {
    /// `world_from_rest` before this frame's steps.
    pub fn first_pose(&self) -> DAffine3 {
        self.path.first().copied().unwrap_or(self.world_from_rest)
    }

    pub(super) fn new(entity: Option<Entity>, world_from_rest: DAffine3) -> Self {
        let (before, now) = (world_from_rest, world_from_rest);
        Self {
            entity,
            anchor_from_rest: None,
            world_from_rest,
            before,
            now,
            path: Vec::new(),
            has_teleported: false,
        }
    }
}

impl Anchors {
    /// Whether any anchor moves in this frame's steps.
    pub fn are_moving(&self) -> bool {
        self.list.iter().any(|it| it.path.iter().any(|&pose| pose != it.path[0]))
    }

    /// Takes back the steps of a cloth that does not take them after all. The next frame carries it, as a whole, to
    /// where its wearer has got to.
    pub fn stay_behind(&mut self) {
        self.inertia = self.inertia_before;
        self.list
            .iter_mut()
            .for_each(|it| (it.before, it.world_from_rest) = (it.path[0], it.path[0]));
    }

    /// Follows a jump of the whole cloth that is not its wearer's own.
    pub fn jump(&mut self, jump: Jump) {
        self.move_by(jump.motion);
        self.follow_velocity(jump);
    }

    /// The inertia's part in such a jump.
    pub fn follow_velocity(&mut self, jump: Jump) {
        self.inertia.turn(jump.motion.matrix3);
        // A garment goes on feeling as much of its wearer's motion. Other cloth feels all of it, in any space.
        if self.is_worn {
            self.inertia.carried.linear += jump.boost;
        } else {
            self.inertia.felt.linear += jump.boost;
        }
    }

    /// The part of its space's `velocity` that the cloth's air goes against.
    pub fn felt_part(&self, velocity: Vec3) -> Vec3 {
        (velocity * self.motion.linear).clamp_length_max(self.motion.max_speed)
    }

    /// Moves the poses that the last step began and ended in.
    pub fn move_by(&mut self, motion: DAffine3) {
        self.shrunk = self.shrunk.map(|it| it * motion.inverse());
        self.resized = self.resized.map(|it| motion * it * motion.inverse());
        for anchor in &mut self.list {
            (anchor.before, anchor.world_from_rest) =
                (motion * anchor.before, motion * anchor.world_from_rest);
        }
    }
}

/// In m: a bound on how far apart two maps from a cloth's rest shape take any point of it.
pub(crate) fn furthest_travel(packed: &PackedCloth, start: DAffine3, end: DAffine3) -> f32 {
    let (low, high) = (packed.at_rest.low, packed.at_rest.high);
    let center = low.midpoint(high).as_dvec3();
    let turning = (end.matrix3 - start.matrix3).abs() * (0.5 * (high - low)).as_dvec3();
    (end.transform_point3(center).distance(start.transform_point3(center)) + turning.length())
        as f32
}
