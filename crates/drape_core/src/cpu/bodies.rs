//! Once a substep: moves the bodies that cloth pushes. `gpu/bodies.wgsl` explains it.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use bevy_math::prelude::*;

use super::maths::rotation_of;
use crate::abi::{Body, BodyPart, ProxyOffset, StepInputs, SweptCollider};

const GREATEST_TURN: f32 = 1.0;
const GIVE: f32 = 1.5;
const RECENT_SECONDS: f32 = 0.02;
const USUAL_SECONDS: f32 = 0.15;

/// What particles did to one body in a substep, in fixed point: the impulse, its moment, and the mass
/// that touched.
#[derive(Default)]
pub(super) struct Reaction([AtomicI32; 7]);

impl Reaction {
    /// `moment` is about the collider's own centre.
    pub fn add(&self, collider: &SweptCollider, impulse: Vec3, moment: Vec3, mass: f32) {
        let moment = (moment + collider.lever.cross(impulse)) / collider.arm;
        let values = [impulse.x, impulse.y, impulse.z, moment.x, moment.y, moment.z, mass];
        for (sum, value) in self.0.iter().zip(values) {
            sum.fetch_add((value / collider.impulse_unit).round() as i32, Relaxed);
        }
    }
}

pub(super) fn move_body(
    (body, parts): (&Body, &[BodyPart]),
    (proxy_offset, reaction): (&mut ProxyOffset, &Reaction),
    colliders: &mut [SweptCollider],
    (inputs, substep): (&StepInputs, u32),
) {
    let unit = if proxy_offset.id == body.id { body.impulse_unit } else { 0.0 };
    let sums = reaction.0.each_ref().map(|it| it.swap(0, Relaxed) as f32 * unit);
    let [impulse, moment] = [0, 3].map(|it| {
        Vec3::from_slice(&sums[it..]) / (sums[6] * body.mobility * (1.0 + GIVE)).max(1.0)
    });
    let (seconds, share) = (inputs.substep_seconds(), (inputs.substeps as f32).recip());
    *proxy_offset = proxy_offset.of(body);
    let gained = [body.inverse_mass * impulse, body.inverse_inertia() * (moment * body.arm)];
    proxy_offset.velocity += gained[0] - body.acceleration * seconds;
    proxy_offset.spin += gained[1] - body.angular_acceleration * seconds;
    for ((recent, usual), gained) in
        proxy_offset.recent.iter_mut().zip(&mut proxy_offset.usual).zip(gained)
    {
        *recent = (*recent + gained.extend(0.0)) / (1.0 + seconds / RECENT_SECONDS);
        *usual = usual.lerp(*recent, seconds / (seconds + USUAL_SECONDS));
    }

    let [travel, turn] = motion_of(body, proxy_offset, inputs);
    let (elapsed, turned) = (substep as f32 * share, rotation_of(proxy_offset.turn));
    for part in &parts[body.first_part as usize..][..body.part_count as usize] {
        let [own_travel, own_turn, low, high, lever] =
            [part.travel, part.turn, part.low, part.high, part.lever]
                .map(|it| Vec3::from_slice(&it));
        let (shift, further) =
            (proxy_offset.shift + (turned * lever - lever), travel + turn.cross(lever));
        let margin = share * further.length()
            + (proxy_offset.turn.length() + share * turn.length()) * body.arm;
        let collider = &mut colliders[part.collider as usize];
        (collider.travel, collider.turn) = (own_travel + further, own_turn + turn);
        collider.offset = part.offset + shift - elapsed * further;
        let rotation = turned * rotation_of(elapsed * own_turn) * Quat::from_array(part.rotation);
        collider.rotation = (rotation_of(-elapsed * collider.turn) * rotation).to_array();
        (collider.low, collider.high) = (low + shift - margin, high + shift + margin);
    }
    proxy_offset.shift += share * travel;
    proxy_offset.turn = (proxy_offset.turn + share * turn).clamp_length_max(GREATEST_TURN);
}

/// How far a whole step would move and turn a body, beyond what its engine does.
pub(super) fn motion_of(body: &Body, proxy_offset: &ProxyOffset, inputs: &StepInputs) -> [Vec3; 2] {
    let [speed, spin] =
        [0, 1].map(|k| GIVE * (proxy_offset.recent[k] - proxy_offset.usual[k]).truncate());
    [
        (proxy_offset.velocity + speed) * inputs.seconds - body.shift,
        (proxy_offset.spin + spin) * inputs.seconds - body.turn,
    ]
}
