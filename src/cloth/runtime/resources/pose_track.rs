//! One entity's poses at the ends of a frame's steps.
//!
//! An entity that moves in the fixed schedules is sampled after each tick. One that moves once a
//! frame, as an animated bone does, is interpolated to each step's moment: otherwise it would jump
//! in a frame's first step and stand still in the others.

use bevy::{math::DAffine3, prelude::*};

use super::shear::ShearedPose;
use crate::cloth::{components::ClothTeleport, rest::rotation_of};

/// An entity whose volume changes by more than this factor in one frame has teleported: 15% on each axis.
const GREATEST_SWELLING: f32 = 1.5;
/// In teleport distances a step: up to this pace, an entity that goes on as it went has not teleported.
const GREATEST_PACE: f32 = 8.0;

pub(crate) struct PoseTrack {
    /// The whole metres that these poses are measured from. They are zero in the world's space.
    pub origin: IVec3,
    /// The pose before this frame's steps, then after each.
    pub steps: Vec<GlobalTransform>,
    /// The pose that this frame draws, and that the last one did.
    pub now: GlobalTransform,
    pub last_now: GlobalTransform,
    /// The entity teleported, and all those poses are where it arrived.
    pub has_teleported: bool,
    /// The frames for which the entity has been tracked before this one. In the first two, `steps` begins at the moment
    /// of a frame and not of a step.
    pub age: u32,
    /// The pose that the last step before this frame ended in.
    pub left: GlobalTransform,
    /// The pose that the last step began in, and that at the moment which this frame shows of that step.
    last_start: GlobalTransform,
    shown: GlobalTransform,
    /// In m a step: how the entity last moved, and whether that was in the ticks.
    pace: Vec3,
    moves_with_ticks: bool,
    pub(super) before_ticks: GlobalTransform,
    pub(super) after_ticks: Vec<GlobalTransform>,
    pub(super) is_resolved: bool,
}

/// When this frame's steps end.
#[derive(Default)]
pub(super) struct StepTimes {
    /// From 0 at the last frame to 1 at this one.
    pub fractions: Vec<f32>,
    /// The frame's length, in steps.
    pub length: f32,
    pub is_paused: bool,
    /// `ClothClock::blend`.
    pub blend: f32,
    /// The thresholds of a teleport from `ClothSettings`, in m a step and in radians.
    pub teleport_distance: f32,
    pub teleport_angle: f32,
}

impl PoseTrack {
    pub(super) fn new(origin: IVec3, now: GlobalTransform) -> Self {
        Self {
            origin,
            steps: vec![now],
            now,
            last_now: now,
            has_teleported: false,
            age: 0,
            left: now,
            last_start: now,
            shown: now,
            pace: Vec3::ZERO,
            moves_with_ticks: false,
            before_ticks: now,
            after_ticks: Vec::new(),
            is_resolved: false,
        }
    }

    /// One of these poses, with the origin.
    pub fn precise(&self, pose: &GlobalTransform) -> DAffine3 {
        let pose = precise(pose);
        DAffine3 { translation: pose.translation + self.origin.as_dvec3(), ..pose }
    }

    /// The poses at the two ends of each step; or of the one step that settles cloths, in which all stands still.
    pub fn spans(&self, is_settling: bool) -> impl Iterator<Item = [GlobalTransform; 2]> {
        let moving = self.steps.windows(2).filter(move |_| !is_settling).map(|it| [it[0], it[1]]);
        moving.chain(is_settling.then_some([self.now; 2]))
    }

    /// The poses at the two ends of the last step, which may be of an earlier frame.
    pub fn last_span(&self) -> [GlobalTransform; 2] {
        [self.last_start, self.steps[self.steps.len() - 1]]
    }

    /// The pose at the moment that this frame shows of cloth, which is up to a step ago, and the pose now.
    pub fn lag(&self) -> [GlobalTransform; 2] {
        [self.shown, self.now]
    }

    /// In m: how far the entity has gone since the last frame, unless it teleported.
    pub fn displacement(&self) -> Vec3 {
        if self.has_teleported {
            Vec3::ZERO
        } else {
            self.now.translation() - self.last_now.translation()
        }
    }

    /// Has the next frame's steps start from where the entity is now.
    pub(super) fn stand_still(&mut self) {
        self.steps.fill(self.now);
        self.last_start = self.now;
    }

    /// Keeps only the pose that the last step ended in.
    pub(super) fn begin_frame(&mut self) {
        self.steps.drain(..self.steps.len() - 1);
        (self.left, self.last_now) = (self.steps[0], self.now);
    }

    /// Follows the filling of `steps`. With `is_cut`, the steps of earlier frames do not lead up to those.
    pub(super) fn end_frame(&mut self, now: GlobalTransform, is_cut: bool, blend: f32) {
        match self.steps[..] {
            [.., start, _] => self.last_start = start,
            [only] if is_cut => self.last_start = only,
            _ => {}
        }
        self.shown = interpolate(self.last_start, self.steps[self.steps.len() - 1], blend);
        (self.now, self.is_resolved) = (now, true);
    }

    /// `asked` is the teleport that the game has declared.
    pub(super) fn resolve(
        &mut self,
        now: GlobalTransform,
        times: &StepTimes,
        asked: Option<ClothTeleport>,
        tumbles: bool,
    ) {
        self.begin_frame();
        let (count, pace, had_teleported) = (times.fractions.len(), self.pace, self.has_teleported);
        let is_paused = times.is_paused && count == 0;
        if is_paused {
            // What moved during a pause has no speed when it ends.
            self.steps[0] = now;
        }
        if self.after_ticks.len() == count
            && self.after_ticks.iter().any(|&it| it != self.before_ticks)
        {
            self.steps.extend(&self.after_ticks);
            (self.has_teleported, self.moves_with_ticks) = (false, true);
            for ends in self.steps.windows(2) {
                self.has_teleported |= times.is_teleport([ends[0], ends[1]], 1, self.pace, tumbles);
                self.pace = times.pace_of(ends[1].translation() - ends[0].translation());
            }
        } else {
            self.steps.extend(times.fractions.iter().map(|&it| interpolate(self.now, now, it)));
            self.has_teleported =
                times.is_teleport([self.now, now], count.max(1), self.pace * times.length, tumbles);
            if times.length > 0.0 && (count > 0 || now != self.now) {
                self.pace =
                    times.pace_of((now.translation() - self.now.translation()) / times.length);
                self.moves_with_ticks &= count == 0;
            }
        }
        self.has_teleported |= asked.is_some();
        if self.has_teleported {
            self.steps.fill(now);
        }
        if asked == Some(ClothTeleport::KeepShape) && !had_teleported && !is_paused {
            self.keep_pace(pace, times);
        }
        self.after_ticks.clear();
        self.end_frame(now, is_paused || self.has_teleported, times.blend);
    }

    /// Has an entity that has teleported go on through the steps at its `pace`. A shift of origin must not stop a vehicle
    /// dead under its cloth.
    fn keep_pace(&mut self, pace: Vec3, times: &StepTimes) {
        self.pace = self.steps[0].rotation() * self.left.rotation().inverse() * pace;
        let lead = if self.moves_with_ticks { 0.0 } else { times.blend };
        for (earlier, pose) in
            self.steps.iter_mut().rev().enumerate().filter(|_| pace != Vec3::ZERO)
        {
            *pose = GlobalTransform::from_translation(-self.pace * (earlier as f32 + lead)) * *pose;
        }
    }
}

impl StepTimes {
    /// A `stride` of one step as a pace, which is zero if no vehicle is so fast.
    fn pace_of(&self, stride: Vec3) -> Vec3 {
        if stride.length() <= GREATEST_PACE * self.teleport_distance { stride } else { Vec3::ZERO }
    }

    /// `expected` is the way that the entity would have gone at its pace. The angle does not grow with the steps, since half a
    /// turn is the most that two poses can show.
    pub fn is_teleport(
        &self,
        [start, end]: [GlobalTransform; 2],
        steps: usize,
        expected: Vec3,
        tumbles: bool,
    ) -> bool {
        let cosines = || {
            [0, 1, 2].map(|axis| {
                let [a, b] = [start, end].map(|it| it.affine().matrix3.col(axis).normalize());
                a.dot(b)
            })
        };
        // No sweep shows a change of size, and none leads into a mirror image.
        let volume_ratio =
            || end.affine().matrix3.determinant() / start.affine().matrix3.determinant();
        let way = end.translation() - start.translation();
        start != end
            && (!(GREATEST_SWELLING.recip()..=GREATEST_SWELLING).contains(&volume_ratio())
                || way.length().min(way.distance(expected)) > self.teleport_distance * steps as f32
                || (!tumbles
                    && (0.5 * (cosines().iter().sum::<f32>() - 1.0)).clamp(-1.0, 1.0).acos()
                        > self.teleport_angle))
    }
}

pub(super) fn interpolate(
    start: GlobalTransform,
    end: GlobalTransform,
    fraction: f32,
) -> GlobalTransform {
    if start == end || fraction >= 1.0 {
        return end;
    }
    let translation = start.translation() + fraction * (end.translation() - start.translation());
    // Taking a pose apart and putting it together again would turn it by its rounding.
    if start.affine().matrix3 == end.affine().matrix3 {
        return bevy::math::Affine3A { translation: translation.into(), ..end.affine() }.into();
    }
    ShearedPose::new(&start).lerp(ShearedPose::new(&end), fraction)
}

/// Products of poses far from the origin need `f64`.
pub(crate) fn precise(pose: &GlobalTransform) -> DAffine3 {
    pose.affine().as_daffine3()
}

/// The turn and the shift that take an entity from one pose to another, whatever becomes of its scale.
pub(crate) fn rigid_motion([from, to]: [DAffine3; 2]) -> DAffine3 {
    let is_alike = (to.matrix3.determinant() / from.matrix3.determinant()) > 0.0;
    let turn = match from.matrix3 != to.matrix3 && is_alike {
        true => rotation_of(to) * rotation_of(from).inverse(),
        false => default(),
    };
    DAffine3::from_rotation_translation(turn, to.translation - turn * from.translation)
}
