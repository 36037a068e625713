//! Takes in the snapshots that the GPU sent back, and asks for this frame's drawing.

use bevy::{camera::primitives::Aabb, ecs::entity_disabling::Disabled, prelude::*};

use super::{
    ClothClock, LastValidSettings,
    poses::{is_usable, precise},
    report::Reporter,
    start::Life,
};
use crate::cloth::{
    present::{
        ClothReadback, DrawFrame, FrameDrawing, Measurement, Snapshot, SnapshotInbox,
        SnapshotRequest,
    },
    problem::ClothProblem,
    solver::{
        gpu::WORK_LIMIT,
        records::{CUT_CROWDED, CUT_FAST},
    },
};

pub(crate) fn receive_snapshots(
    inbox: Res<SnapshotInbox>,
    mut cloths: Query<(&mut Life, Option<&mut ClothReadback>), Allow<Disabled>>,
) {
    for Snapshot { entity, id, stamp, state, particles } in inbox.take() {
        let Ok((mut life, readback)) = cloths.get_mut(entity) else { continue };
        let is_newer = |it: &Measurement| it.stamp.step <= stamp.step;
        let Some(instance) =
            life.instance_mut().filter(|it| it.id == id && is_newer(&it.measurement))
        else {
            continue;
        };
        instance.measurement = Measurement { state, stamp };
        let problems = [
            (
                state.summary.cuts & CUT_CROWDED != 0,
                ClothProblem::ContactsCut { limit: WORK_LIMIT },
            ),
            (state.summary.cuts & CUT_FAST != 0, ClothProblem::TooFast),
            (!state.summary.velocity_sum.is_finite(), ClothProblem::BlownUp),
        ];
        for (is_present, problem) in problems {
            if is_present && !instance.warnings.contains(&problem) {
                instance.warnings.push(problem);
            }
        }

        if let Some(mut readback) = readback.filter(|_| !particles.is_empty()) {
            let in_order = instance.packed.stored_at.iter().map(|&place| particles[place as usize]);
            let origin = state.origin.as_vec3();
            (readback.positions, readback.velocities) =
                in_order.map(|it| (origin + it.position, it.velocity)).unzip();
            readback.step = Some(stamp.step);
        }
    }
}

pub(crate) fn queue_drawing(
    mut cloths: Query<
        (Entity, &mut Life, &GlobalTransform, Option<&mut Aabb>, Has<ClothReadback>),
        Allow<Disabled>,
    >,
    mut frame: ResMut<DrawFrame>,
    clock: Res<ClothClock>,
    time: Res<Time<Fixed>>,
    settings: Res<LastValidSettings>,
    mut reporter: Reporter,
) {
    let blend = if clock.paused { 1.0 } else { time.overstep_fraction() };
    *frame = DrawFrame { blend, stamp: clock.now, ..default() };
    for (entity, mut life, pose, aabb, wants_particles) in &mut cloths {
        let Some(instance) = life.instance_mut() else { continue };
        if is_usable(pose) {
            instance.world_from_local = precise(pose);
        } else if !pose.affine().is_finite() {
            // A zero scale is no fault here: it is how games shrink things away.
            reporter.report(Some(entity), &ClothProblem::InvalidTransform);
        }
        if let Some(mut aabb) = aabb {
            let local_from_world = instance.world_from_local.inverse();
            aabb.set_if_neq(instance.measurement.bounds(
                clock.now,
                settings.gravity,
                local_from_world,
            ));
        }

        let placement = instance.placement();
        let first = placement.particles.start;
        let count = if wants_particles { instance.particle_count() } else { 0 };
        let (id, slot) = (instance.id, placement.slot);
        frame.requests.push(SnapshotRequest { entity, id, slot, particles: first..first + count });
        frame.drawings.push(FrameDrawing {
            id,
            drawing: instance.drawing.clone(),
            mesh: instance.mesh.id(),
            placement,
            words: instance.drawing_words.range.clone(),
            vertices: instance.vertex_words.range.clone(),
            world_from_local: instance.world_from_local,
        });
    }
}
