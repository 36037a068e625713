//! Once a substep: moves the solver's proxies of the rigid bodies that cloth pushes. `bodies.wgsl` explains it.

use bevy_math::prelude::*;

use super::{
    colliders::ColliderBuffer,
    support::{Substep, rotation_of},
};
use crate::abi::{
    BODY_GIVE, Body, BodyPart, ProxyOffset, RECENT_SECONDS, StepInputs, USUAL_SECONDS,
};

/// Gives a body's proxy the last substep's reaction, and moves these `parts` of it in `buffer`.
pub(super) fn move_body(
    body: &Body,
    parts: &[BodyPart],
    proxy_offset: &mut ProxyOffset,
    buffer: &mut ColliderBuffer,
    substep: Substep,
) {
    let unit = if proxy_offset.id == body.id { body.impulse_unit } else { 0.0 };
    let sums = buffer.reactions[body.slot as usize].take(unit);
    let [impulse, moment] = [0, 3].map(|it| {
        Vec3::from_slice(&sums[it..]) / (sums[6] * body.mobility * (1.0 + BODY_GIVE)).max(1.0)
    });
    let (seconds, share) = (substep.seconds(), substep.share());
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

    let [travel, turn] = motion_of(body, proxy_offset, substep.inputs);
    let (elapsed, turned) = (substep.index as f32 * share, rotation_of(proxy_offset.turn));
    for part in parts {
        let [own_travel, own_turn, low, high, lever] =
            [part.travel, part.turn, part.low, part.high, part.lever]
                .map(|it| Vec3::from_slice(&it));
        let (shift, further) =
            (proxy_offset.shift + (turned * lever - lever), travel + turn.cross(lever));
        let margin = share * further.length()
            + (proxy_offset.turn.length() + share * turn.length()) * body.arm;
        let collider = &mut buffer.colliders[part.collider as usize];
        (collider.travel, collider.turn) = (own_travel + further, own_turn + turn);
        collider.offset = part.offset + shift - elapsed * further;
        let rotation = turned * rotation_of(elapsed * own_turn) * Quat::from_array(part.rotation);
        collider.rotation = (rotation_of(-elapsed * collider.turn) * rotation).to_array();
        (collider.low, collider.high) = (low + shift - margin, high + shift + margin);
    }
    proxy_offset.shift += share * travel;
    let own_turn = parts.first().map_or(Vec3::ZERO, |it| Vec3::from_slice(&it.turn));
    let next = rotation_of(share * (own_turn + turn)) * turned * rotation_of(-share * own_turn);
    proxy_offset.turn = (if next.w < 0.0 { -next } else { next }).to_scaled_axis();
}

/// How far a whole step would move and turn a body, beyond what its engine does.
pub(super) fn motion_of(body: &Body, proxy_offset: &ProxyOffset, inputs: &StepInputs) -> [Vec3; 2] {
    let [speed, spin] =
        [0, 1].map(|k| BODY_GIVE * (proxy_offset.recent[k] - proxy_offset.usual[k]).truncate());
    [
        (proxy_offset.velocity + speed) * inputs.seconds - body.shift,
        (proxy_offset.spin + spin) * inputs.seconds - body.turn,
    ]
}
