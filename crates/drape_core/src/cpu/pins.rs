//! Once a step: poses a cloth's anchors, and aims each pin at where its anchors will have it.

use bevy_math::{Affine3A, prelude::*};

use super::cloth::{CpuCloth, PinPaths};
use crate::{
    abi::{PIN_HOMING, Particle, Pose, StepInputs},
    sync::own,
};

/// `poses` has this step's anchors and fields for all cloths.
pub(super) fn aim_pins(cloth: &mut CpuCloth, poses: &[Pose], inputs: &StepInputs) {
    let (shift, origin, params) = (cloth.origin_shift(), cloth.state.next_origin, &cloth.params);
    let poses = &poses[params.first_anchor as usize..];
    let count = params.anchor_count as usize * if cloth.guides.is_empty() { 1 } else { 2 };
    cloth.anchors.clear();
    cloth.anchors.extend(poses[..count].iter().map(|it| it.seen_from(origin)));
    let fields = poses.get(params.first_field as usize..).and_then(<[Pose]>::first_chunk::<3>);
    cloth.fields =
        fields.map(|it| it.map(|it| it.field_from(origin))).filter(|it| *it != [Affine3A::ZERO; 3]);

    let PinPaths { rows, pulls } = own(&mut cloth.pin_paths);
    for (index, (pin, path)) in cloth.pins.iter().zip(rows).enumerate() {
        let tile = &mut cloth.tiles[pin.tile];
        let by_anchor = |anchor: usize| cloth.anchors[anchor].transform_point3a(pin.rest.into());
        let goal = match cloth.guides.get(tile.first + pin.place) {
            Some(guide) => guide.mix(by_anchor),
            None => by_anchor(pin.anchor),
        };
        let particles: &[Particle] = bytemuck::cast_slice(&own(&mut tile.particles)[..]);
        path.position = particles[pin.place].position - shift;
        let pull = pulls.get_mut(index).and_then(Option::as_mut);
        let way = Vec3::from(goal) + pull.as_ref().map_or(Vec3::ZERO, |it| it.lead) - path.position;
        let stride = params.chosen.pin_stride + PIN_HOMING * way.length();
        path.velocity = way.clamp_length_max(stride) / inputs.seconds;
        if let Some(pull) = pull {
            pull.anchor_velocity = path.velocity;
            pull.velocity += path.velocity;
            path.velocity = pull.velocity;
        }
    }
}
