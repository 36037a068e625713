//! Has cloth take a body and its *riders* as one: the bodies that lie on it or are jointed to it, and that no cloth bears.
//!
//! Told only of the body, the solver's proxy would be too light, and the stack would sink through the cloth for seconds. So the
//! proxy is the whole, and each change of its push goes to all members as to one rigid body. That holds whatever their contacts do. The
//! steady part of the push then passes to the body alone, so that the riders weigh on it again and friction holds them.

use avian3d::{dynamics::solver::joint_graph::JointGraph, math::AsF32, prelude::*};
use bevy::{
    ecs::{entity::EntityHashSet, system::SystemParam},
    prelude::*,
};
use drape_core::bake::EARTH_GRAVITY;

use super::precision::narrow;
use crate::ClothPush;

/// In m/s²: a body that cloth pushes by this much rests on it, and is no rider.
pub(super) const LEAST_BEARING: f32 = 1.0;
/// A contact bears a rider if its normal is within this cosine of straight up.
pub(super) const UPWARD_COSINE: f32 = 0.5;
/// The share of the push that passes to the body alone in each tick.
const STEADYING: f32 = 0.05;
/// In the body's own mass: the most of its riders that weighs on it. Avian's contacts and joints give way under more.
const GREATEST_PASSED_LOAD: f32 = 2.0;
/// In 1/s for each m/s² of steady push: the rolling resistance of a stack, which would rock for longer than loose bodies do.
const ROLLING_RESISTANCE: f32 = 0.15;
/// A larger heap is left to the coupling's care for hindered bodies.
const MOST_RIDERS: usize = 64;

/// On each body that cloth may push.
#[derive(Component, Default)]
pub(super) struct Stack {
    /// The body, and then its riders. Empty where it has none.
    pub members: Vec<Member>,
    /// In m/s²: the steady part of the push.
    steady: Vec3,
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub entity: Entity,
    mass: f32,
    /// About its own centre of mass, in the world's axes.
    inertia: Mat3,
    /// In m: its centre of mass, from that of the whole.
    pub arm: Vec3,
    spin: Vec3,
}

impl Stack {
    pub fn mass(&self) -> f32 {
        self.members.iter().map(|it| it.mass).sum()
    }

    pub fn inertia(&self) -> Mat3 {
        let of_member = |Member { mass, inertia, arm, .. }: &Member| {
            let outer = Mat3::from_cols(*arm * arm.x, *arm * arm.y, *arm * arm.z);
            *inertia + *mass * (Mat3::IDENTITY * arm.length_squared() - outer)
        };
        self.members.iter().map(of_member).sum()
    }

    /// Divides this tick's `push` on the whole: gives each member's acceleration, and its angular one.
    pub fn divide(&mut self, push: &ClothPush) -> Vec<(Entity, [Vec3; 2])> {
        let Some((body, riders)) = self.members.split_first() else { return Vec::new() };
        self.steady = self.steady.lerp(push.acceleration, STEADYING);
        let load = self.mass() / body.mass - 1.0;
        let passed = self.steady * (GREATEST_PASSED_LOAD / load).min(1.0);
        let lever: Vec3 = riders.iter().map(|it| it.mass * (it.arm - body.arm)).sum();
        let own = (body, [load * passed, body.inertia.inverse() * lever.cross(passed)]);
        let resistance = ROLLING_RESISTANCE * self.steady.length().min(EARTH_GRAVITY);
        let turning = push.angular_acceleration - resistance * body.spin;
        let all = riders.iter().map(|it| (it, [-passed, Vec3::ZERO])).chain([own]);
        all.map(|(it, [linear, angular])| {
            let rigid = push.acceleration + turning.cross(it.arm);
            (it.entity, [rigid + linear, turning + angular])
        })
        .collect()
    }
}

#[derive(SystemParam)]
pub(super) struct Neighbors<'w, 's> {
    bodies: Query<
        'w,
        's,
        (&'static RigidBody, Option<&'static RigidBodyColliders>, Option<&'static ClothPush>),
        Without<RigidBodyDisabled>,
    >,
    masses: Query<
        'w,
        's,
        (
            (&'static ComputedMass, &'static ComputedAngularInertia, &'static ComputedCenterOfMass),
            (&'static Position, &'static Rotation, &'static AngularVelocity),
        ),
    >,
    contacts: Res<'w, ContactGraph>,
    joints: Res<'w, JointGraph>,
    gravity: Res<'w, Gravity>,
}

impl Neighbors<'_, '_> {
    /// Each body that touches this one or is jointed to it, and whether it could ride on it. `None` for a collider with no body.
    pub fn of(&self, body: Entity) -> impl Iterator<Item = (Option<Entity>, bool)> {
        let up = -self.gravity.0.f32().normalize_or_zero();
        let colliders = self
            .bodies
            .get(body)
            .ok()
            .and_then(|it| it.1)
            .into_iter()
            .flat_map(RelationshipTarget::iter);
        let pairs = colliders.flat_map(|it| self.contacts.contact_pairs_with(it));
        let touching =
            pairs.filter(|it| it.is_touching() && it.generates_constraints()).map(move |pair| {
                let (other, up) =
                    if pair.body1 == Some(body) { (pair.body2, up) } else { (pair.body1, -up) };
                (other, pair.manifolds.iter().any(|it| it.normal.f32().dot(up) > UPWARD_COSINE))
            });
        touching.chain(self.joints.bodies_attached_to(body).map(|it| (Some(it), true)))
    }

    fn push_on(&self, body: Entity) -> f32 {
        self.bodies.get(body).ok().and_then(|it| it.2).map_or(0.0, |it| it.acceleration.length())
    }

    /// These bodies as one, unless a mass or an inertia among them is unbounded.
    fn weigh(&self, bodies: &[Entity]) -> Option<Vec<Member>> {
        let origin = self.masses.get(bodies[0]).ok()?.1.0.0;
        let member = |&entity: &Entity| {
            let ((mass, inertia, center), (position, rotation, spin)) =
                self.masses.get(entity).ok()?;
            let (mass, arm) = (narrow(mass.value()), position.0 - origin + rotation.0 * center.0);
            let inertia = inertia.rotated(rotation.0).inverse().to_mat3().f32().inverse();
            let member = Member { entity, mass, inertia, arm: arm.f32(), spin: spin.0.f32() };
            (mass.is_normal() && inertia.is_finite()).then_some(member)
        };
        let mut members: Vec<Member> = bodies.iter().map(member).collect::<Option<_>>()?;
        let mass: f32 = members.iter().map(|it| it.mass).sum();
        let center = members.iter().map(|it| it.mass * it.arm).sum::<Vec3>() / mass;
        members.iter_mut().for_each(|it| it.arm -= center);
        Some(members)
    }

    /// A `bearer` and its riders, if it has any and none of them touches anything else. None of them may be `taken` already.
    fn stack_on(&self, bearer: Entity, taken: &EntityHashSet) -> Option<Vec<Member>> {
        let mut members = vec![bearer];
        let mut visited = 0;
        while let Some(&member) = members.get(visited) {
            for other in self.of(member).filter(|it| it.1).filter_map(|it| it.0) {
                let is_free = self.bodies.get(other).is_ok_and(|it| it.0.is_dynamic())
                    && !taken.contains(&other);
                if is_free && self.push_on(other) < LEAST_BEARING && !members.contains(&other) {
                    members.push(other);
                }
            }
            visited += 1;
            if members.len() > MOST_RIDERS {
                return None;
            }
        }
        let is_apart = members
            .iter()
            .flat_map(|&it| self.of(it))
            .all(|it| it.0.is_some_and(|it| members.contains(&it)));
        (is_apart && members.len() > 1).then(|| self.weigh(&members))?
    }
}

pub(super) fn find_stacks(
    mut stacks: Query<(Entity, &mut Stack)>,
    neighbors: Neighbors,
    mut taken: Local<EntityHashSet>,
) {
    // Of two bodies on a joint, the bearer is the one that cloth pushes harder.
    let mut stacks: Vec<_> =
        stacks.iter_mut().map(|(body, stack)| (neighbors.push_on(body), body, stack)).collect();
    stacks.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.index_u32().cmp(&b.1.index_u32())));
    taken.clear();
    for (_, body, mut stack) in stacks {
        match (!taken.contains(&body)).then(|| neighbors.stack_on(body, &taken)).flatten() {
            Some(members) => stack.members = members,
            None => *stack = default(),
        }
        taken.extend(stack.members.iter().map(|it| it.entity));
    }
}
