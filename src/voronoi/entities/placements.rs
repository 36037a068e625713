//! Where the bodies' `Transform`s last put them, from which the game's own changes are told.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use bevy::{ecs::entity::EntityHashMap, math::Affine3A, prelude::*};
use drape_core::voronoi::keep_moved;

use crate::voronoi::interface::{
    authoring::{CircleBody, FixedCircle},
    problem::CircleProblem,
};

/// The ancestors of any entity.
pub(super) type Ancestry<'w, 's> = Query<
    'w,
    's,
    (Option<&'static Transform>, Option<&'static ChildOf>, Has<CircleBody>, Has<FixedCircle>),
>;

/// The way to the world from a parent, and back.
pub(super) type Frames = [Affine3A; 2];

#[derive(Resource, Default)]
pub struct Placements {
    /// Where each slot's `Transform` left it, as bits that threads can write. While the two agree, a circle keeps its
    /// `f64` place.
    shown: Vec<AtomicU64>,
    /// Where each fixed body's X axis pointed.
    pub(super) facings: Vec<Vec2>,
    /// Each circle's radius and mass as they were last read.
    pub(super) sizes: Vec<(f32, Option<f32>)>,
    /// The time of the tick that took the last step.
    pub(super) stepped_at: Duration,
    parents: EntityHashMap<Result<Frames, CircleProblem>>,
    /// The fixed bodies that the game moved for the last step, and for this one.
    moves: [EntityHashMap<Move>; 2],
}

#[derive(Clone, Copy)]
struct Move {
    shift: Vec2,
    is_jump: bool,
}

/// A body's place and X axis in the world.
#[derive(Clone, Copy)]
pub(super) struct Pose {
    pub position: Vec2,
    pub facing: Vec2,
}

impl Pose {
    #[inline]
    pub fn of(transform: &Transform, frames: Option<&Frames>) -> Self {
        let facing = transform.rotation * Vec3::X;
        let facing = frames.map_or(facing, |it| it[0].transform_vector3(facing));
        Self { position: position_of(transform, frames), facing: facing.truncate() }
    }
}

#[inline]
pub(super) fn position_of(transform: &Transform, frames: Option<&Frames>) -> Vec2 {
    frames
        .map_or(transform.translation, |it| it[0].transform_point3(transform.translation))
        .truncate()
}

impl Placements {
    pub(super) fn start_step(&mut self) {
        self.parents.clear();
        self.moves.swap(0, 1);
        self.moves[1].clear();
    }

    pub(super) fn grow(&mut self, slots: usize) {
        self.shown.resize_with(slots, default);
        self.facings.resize(slots, Vec2::X);
        self.sizes.resize(slots, default());
    }

    pub(super) fn renumber(&mut self, moves: &[Option<u32>]) {
        keep_moved(&mut self.shown, moves);
        keep_moved(&mut self.facings, moves);
        keep_moved(&mut self.sizes, moves);
    }

    #[inline]
    pub(super) fn shown(&self, slot: usize) -> Vec2 {
        Vec2::from_array(bytemuck::cast(self.shown[slot].load(Relaxed)))
    }

    #[inline]
    pub(super) fn show(&self, slot: usize, position: Vec2) {
        self.shown[slot].store(bytemuck::cast(position.to_array()), Relaxed);
    }

    /// Takes a body's new pose. Gives how far it has moved, and turned in radians.
    pub(super) fn replace_pose(&mut self, slot: usize, pose: Pose) -> (Vec2, f32) {
        let (shift, last) = (pose.position - self.shown(slot), self.facings[slot]);
        self.show(slot, pose.position);
        self.facings[slot] = pose.facing;
        let turn = last.perp_dot(pose.facing).atan2(last.dot(pose.facing));
        (shift, if turn.is_finite() { turn } else { 0.0 })
    }

    /// Whether the game's move of a fixed body by `shift` is a teleport. Up to its `span` it never is. Beyond that it must
    /// continue the last step's move, or be what the body's own velocity has `announced`.
    pub(super) fn is_jump(
        &mut self,
        body: Entity,
        shift: Vec2,
        span: f32,
        announced: Vec2,
    ) -> bool {
        let is_like = |other: Vec2| shift.distance(other) <= span.max(0.5 * other.length());
        let continues = self.moves[0].get(&body).is_some_and(|last| {
            // A body in motion may also turn back.
            is_like(last.shift) || (!last.is_jump && is_like(-last.shift))
        });
        let is_jump = !(shift.length() <= span || continues || is_like(announced));
        self.moves[1].insert(body, Move { shift, is_jump });
        is_jump
    }

    /// Works out a parent's frames, once a step. `GlobalTransform` lags behind within a frame, so this multiplies the
    /// ancestors' own.
    pub(super) fn locate(&mut self, parent: Entity, ancestry: &Ancestry) {
        self.parents.entry(parent).or_insert_with(|| {
            let (mut to_world, mut next) = (Affine3A::IDENTITY, Some(parent));
            while let Some(Ok((Some(transform), child_of, is_circle, is_fixed))) =
                next.map(|it| ancestry.get(it))
            {
                if is_circle && !is_fixed {
                    return Err(CircleProblem::InsideCircle);
                }
                (to_world, next) =
                    (transform.compute_affine() * to_world, child_of.map(ChildOf::parent));
            }
            let back = to_world.inverse();
            if back.is_finite() { Ok([to_world, back]) } else { Err(CircleProblem::FlatParent) }
        });
    }

    /// The frames of a body's parent, which has been [located](Self::locate).
    #[inline]
    pub(super) fn frames(
        &self,
        child_of: Option<&ChildOf>,
    ) -> Result<Option<&Frames>, &CircleProblem> {
        child_of.and_then(|it| self.parents.get(&it.parent())).map(Result::as_ref).transpose()
    }
}
