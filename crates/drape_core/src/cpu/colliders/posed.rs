//! A collider during one substep, as one cloth sees it.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::buffer::ColliderBuffer;
use crate::{
    abi::{Particle, RUNAWAY_SPEED, SweptCollider},
    cpu::{
        cloth::CpuCloth,
        support::{Particles, Substep, rotation_of, transform},
    },
    simd::lanes::*,
};

pub(crate) struct PosedCollider {
    /// With its scale as the substep begins.
    pub collider: SweptCollider,
    pub friction: f32,
    /// The collider is on a rigid body that this cloth pushes.
    recoils: bool,
    /// The index of the `TouchSums` of the collider and this cloth, if a game listens.
    touch: Option<u32>,
    pub world_from_local: Mat3,
    /// `SweptCollider::phases`, for the substep.
    pub phases: Vec2,
    /// The collider's centre as the substep begins, from the cloth's origin.
    center: Vec3,
    /// How far the centre moves in the substep.
    travel: Vec3,
    /// Gives how far the substep's turn and growth move a point. Kept apart from the point, a tiny turn is
    /// not rounded away.
    turning: Mat3,
}

impl PosedCollider {
    pub fn new(collider: &SweptCollider, cloth: &CpuCloth, substep: Substep) -> Self {
        Self {
            recoils: collider.impulse_unit > 0.0 && collider.body != cloth.params.carrier,
            touch: cloth.slot.checked_rem(collider.touch_count).map(|it| collider.first_touch + it),
            ..Self::seen_from(collider, cloth.state.next_origin, cloth.params.friction, substep)
        }
    }

    /// For particles that count from `origin`, whose fabric has this `friction`, and that push no body.
    #[inline]
    pub fn seen_from(
        collider: &SweptCollider,
        origin: IVec3,
        friction: f32,
        substep: Substep,
    ) -> Self {
        let share = substep.share();
        let elapsed = substep.index as f32 * share;
        let mut rotation = Quat::from_array(collider.rotation);
        let mut turning = [Vec3::ZERO; 3];
        if collider.turn != Vec3::ZERO {
            rotation = rotation_of(elapsed * collider.turn) * rotation;
            let turn = rotation_of(share * collider.turn);
            turning = Vec3::AXES.map(|axis| {
                let across = 2.0 * turn.xyz().cross(axis);
                turn.w * across + turn.xyz().cross(across)
            });
        }
        let (world_from_local, mut scale) = (Mat3::from_quat(rotation), collider.scale);
        let mut turning = Mat3::from_cols(turning[0], turning[1], turning[2]);
        if collider.growth != Vec3::ZERO {
            scale -= (1.0 - elapsed) * collider.growth;
            let swelling = Mat3::from_diagonal(share * collider.growth / scale);
            turning += world_from_local * swelling * world_from_local.transpose();
        }
        let metres = collider.origin.wrapping_sub(origin).as_vec3();
        Self {
            collider: SweptCollider { scale, ..*collider },
            recoils: false,
            touch: None,
            phases: collider.phases.x
                + (collider.phases.y - collider.phases.x) * Vec2::new(elapsed, elapsed + share),
            friction: collider.friction_or(friction),
            world_from_local,
            center: collider.offset + metres + elapsed * collider.travel,
            travel: share * collider.travel,
            turning,
        }
    }

    /// Where some particles start the substep and how far they go, in the collider's own frame.
    #[inline(always)]
    pub fn paths_of<S: Simd>(&self, particles: &Particles<S>, seconds: f32) -> [Vectors<S>; 2] {
        let simd = particles.size.simd;
        let arm = particles.position - Vectors::splat(simd, self.center);
        let carried = Vectors::splat(simd, self.travel) + transform(self.turning, arm);
        let local_from_world = self.world_from_local.transpose();
        [
            transform(local_from_world, arm),
            transform(local_from_world, particles.velocity * seconds - carried),
        ]
    }

    /// Whether a body or the game is to learn of the collider's impulses.
    #[inline(always)]
    pub fn is_felt(&self) -> bool {
        self.recoils || self.touch.is_some()
    }

    /// Passes on the impulse that changed some particles' velocities from `before`.
    #[inline(always)]
    pub fn pass_on<S: Simd>(
        &self,
        particles: &Particles<S>,
        before: Vectors<S>,
        buffer: &ColliderBuffer,
    ) {
        let change = before - particles.velocity;
        let is_tame = (before.square() + change.square()).simd_lt(RUNAWAY_SPEED * RUNAWAY_SPEED);
        let touches = is_tame & change.square().simd_gt(0.0) & particles.inverse_mass.simd_ne(0.0);
        if !touches.any_true() {
            return;
        }
        let mass = or_zero(touches, particles.inverse_mass.recip());
        let arm = particles.position - Vectors::splat(mass.simd, self.center);
        if self.recoils {
            let impulse = change * mass;
            let moment = arm.cross(impulse);
            let [impulse, moment] =
                two!(k => Vec3::from(three!(axis => [impulse, moment][k].0[axis].reduce_sum())));
            let reaction = &buffer.reactions[self.collider.body as usize];
            reaction.add_on(&self.collider, impulse, moment, mass.reduce_sum());
        }
        if let Some(touch) = self.touch {
            let (speed, far) =
                (or_zero(touches, change.square().sqrt()), Floats::splat(mass.simd, f32::MAX));
            let low = three!(axis => touches.select(arm.0[axis], far).reduce_min());
            let high = three!(axis => touches.select(arm.0[axis], -far).reduce_max());
            let impulse = (speed * mass).reduce_sum();
            buffer.touches[touch as usize].add(
                impulse,
                speed.reduce_max(),
                [low.into(), high.into()],
            );
        }
    }

    /// As [`pass_on`](Self::pass_on), for one particle whose velocity grew by `change`.
    pub fn pass_on_once(&self, particle: &Particle, change: Vec3, buffer: &ColliderBuffer) {
        if !(change.abs() + particle.velocity.abs()).cmplt(Vec3::splat(RUNAWAY_SPEED)).all() {
            return;
        }
        let (mass, arm) = (particle.inverse_mass.recip(), particle.position - self.center);
        let impulse = change * -mass;
        if self.recoils {
            let reaction = &buffer.reactions[self.collider.body as usize];
            reaction.add_on(&self.collider, impulse, arm.cross(impulse), mass);
        }
        if let Some(touch) = self.touch {
            buffer.touches[touch as usize].add(impulse.length(), change.length(), [arm; 2]);
        }
    }

    /// How far the substep moves the point of the collider that is at `position`.
    pub fn motion_at(&self, position: Vec3) -> Vec3 {
        self.travel + self.turning * (position - self.center)
    }
}
