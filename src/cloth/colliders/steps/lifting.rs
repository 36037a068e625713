//! Lifts cloth that starts inside a solid mesh out of it. The solvers see only faces that are near a particle, and so can
//! do that for convex shapes alone.

use bevy::{math::DVec3, prelude::*};
use drape_core::{
    abi::{AMPLE_CLEARANCE, SOLID, SweptCollider},
    frame::{Bvhs, ParticleState},
    geometry::{bounding_box, way_out_of_solid},
};

use super::listing::ListedColliders;
use crate::cloth::{
    rest::RestData,
    runtime::{FrameBuilder, FrameEntry, Measurement, SolverCloth, StartCause},
};

/// Out of one solid a particle may be in the next, or in another part of the same.
const LIFTING_ROUNDS: u32 = 3;

pub(crate) fn lift_starting_cloths(
    mut cloths: Query<(&mut SolverCloth, &RestData, &FrameEntry, &mut Measurement)>,
    listed: Res<ListedColliders>,
    builder: Res<FrameBuilder>,
) {
    for (mut cloth, rest, entry, mut measurement) in &mut cloths {
        if entry.start.is_none_or(|it| it == StartCause::Restored) {
            continue;
        }
        let mut state = cloth.start.state;
        let [low, high] =
            [state.summary.low, state.summary.high].map(|it| it + state.origin.as_vec3());
        let is_near = |it: &&SweptCollider| {
            it.kind == SOLID
                && it.filter().touches(entry.params.filter())
                && it.low.cmple(high).all()
                && low.cmple(it.high).all()
        };
        let solids: Vec<&SweptCollider> = listed.shown.iter().filter(is_near).collect();
        if solids.is_empty() {
            continue;
        }
        let (baked, clearance) = (&rest.baked, entry.fabric.thickness.max(AMPLE_CLEARANCE));
        let mut is_lifted = false;
        let lifted = |(place, &particle): (usize, &u32)| {
            let mut start = cloth.start.particle(place, baked.pose_of(particle));
            for _ in (0..LIFTING_ROUNDS).filter(|_| baked.pin_groups[particle as usize].is_none()) {
                let point = state.origin.as_dvec3() + start.position.as_dvec3();
                let Some(way) =
                    solids.iter().find_map(|it| way_out(it, &builder.frame.bvhs, point))
                else {
                    break;
                };
                start.position += way + clearance * way.normalize_or_zero();
                is_lifted = true;
            }
            start
        };
        let particles: Vec<ParticleState> =
            baked.layout.order.iter().enumerate().map(lifted).collect();
        if is_lifted {
            [state.summary.low, state.summary.high] =
                bounding_box(particles.iter().map(|it| it.position));
            cloth.start = cloth.start.restored(state, particles.into());
            measurement.state = state;
        }
    }
}

/// The way from a point of the world out of a solid as it ends its sweep, if the point is inside.
fn way_out(solid: &SweptCollider, bvhs: &Bvhs, point: DVec3) -> Option<Vec3> {
    let rotation = Quat::from_scaled_axis(solid.turn) * Quat::from_array(solid.rotation);
    let arm = (point - solid.origin.as_dvec3()).as_vec3() - solid.offset - solid.travel;
    let way = way_out_of_solid(bvhs.at(solid.first_entry), solid.scale, rotation.inverse() * arm)?;
    Some(rotation * way)
}
