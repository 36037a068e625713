//! The main world's side of the CPU backend: it takes the steps, and writes the meshes.

use std::{sync::LazyLock, thread::available_parallelism};

use bevy::{
    ecs::{entity_disabling::Disabled, system::NonSendMarker},
    prelude::*,
    tasks::ComputeTaskPool,
};
use drape_core::{
    abi::Particle,
    vertices::{CpuVertexWriter, Interpolator},
};

use super::{Bodies, ClothClock, ClothStats, life::Life};
use crate::cloth::{
    components::{ClothProfile, ClothReadback, ClothThreads},
    present::Measurement,
};

/// The pool's threads and the main one. Workers spin between stages, so unless asked for there are
/// no more of them than cores.
fn thread_count(most: ClothThreads) -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| available_parallelism().map_or(1, usize::from));
    let pool = ComputeTaskPool::try_get().filter(|_| bevy::tasks::cfg::multi_threaded!());
    pool.map_or(1, |pool| pool.thread_num() + 1).min(most.0.unwrap_or(*CORES))
}

/// It runs on the main thread, so it takes up none of the pool's threads itself.
pub(crate) fn step_on_cpu(
    _: NonSendMarker,
    (mut solver, frame, threads): (
        ResMut<crate::cloth::solver::Cpu>,
        Res<crate::cloth::solver::Frame>,
        Res<ClothThreads>,
    ),
    (mut stats, mut profile): (ResMut<ClothStats>, Option<ResMut<ClothProfile>>),
    (clock, mut bodies): (Res<ClothClock>, ResMut<Bodies>),
    mut cloths: Query<(&mut Life, Option<&mut ClothReadback>), Allow<Disabled>>,
    (mut particles, mut touching): (Local<Vec<Particle>>, Local<Vec<bool>>),
) {
    stats.threads =
        solver.run(&frame, thread_count(*threads), profile.as_mut().map(|it| &mut it.0));
    stats.cpu_bytes = solver.bytes();
    bodies.measure(clock.now.step, solver.proxy_offsets());
    for (mut life, readback) in &mut cloths {
        let Some(instance) = life.instance_mut() else { continue };
        let Some(cloth) = solver.cloth(instance.id) else { continue };
        let has_moved = instance.measurement.stamp != clock.now;
        if !instance.take_in(Measurement { state: cloth.state, stamp: clock.now }) {
            continue;
        }
        if let Some(mut readback) = readback
            && !instance.renew_if_asleep(&mut readback, clock.now.step)
            && (has_moved || readback.step != Some(clock.now.step))
        {
            particles.clear();
            cloth.for_each_particle(|&particle, _, _| particles.push(particle));
            cloth.list_touching(&mut touching);
            let in_order = instance.packed.stored_at.iter().map(|&it| it as usize);
            readback.fill(
                clock.now.step,
                cloth.state.origin,
                in_order.map(|it| ([particles[it].position, particles[it].velocity], touching[it])),
            );
        }
    }
}

/// A hidden cloth is skipped, and so is every cloth in an app that never computes visibility.
pub(crate) fn draw_on_cpu(
    (solver, threads): (Res<crate::cloth::solver::Cpu>, Res<ClothThreads>),
    (clock, time): (Res<ClothClock>, Res<Time<Fixed>>),
    mut cloths: Query<(&mut Life, &InheritedVisibility)>,
    meshes: Option<ResMut<Assets<Mesh>>>,
    mut moment: Local<Interpolator>,
    mut poses: Local<Vec<drape_core::abi::Pose>>,
) {
    let Some(mut meshes) = meshes else { return };
    let blend = clock.blend(&time);
    for (mut life, visibility) in &mut cloths {
        let Some(instance) = life.instance_mut().filter(|_| visibility.get()) else { continue };
        // Asking whether a cloth of the GPU's needs drawing would count as having drawn it.
        let Some(cloth) = solver.cloth(instance.id) else { continue };
        if instance.needs_reset || !instance.needs_drawing(blend) {
            continue;
        }
        poses.clear();
        instance.push_showing(&mut poses, blend);
        let Some(drawn) = &mut instance.drawn else { continue };
        let Some(mut mesh) = meshes.get_mut(&drawn.mesh) else { continue };
        let particles =
            moment.show(cloth, &instance.packed.guides, &poses, blend, instance.simulated_share);
        CpuVertexWriter::new(
            &drawn.drawing.words,
            drawn.drawing.first_rider,
            particles,
            cloth.state.origin,
            instance.world_from_local,
        )
        .write_vertices(
            crate::cloth::solver::attributes_of(&mut mesh, drawn.drawing.vertex_count as usize),
            thread_count(*threads) > 1,
        );
        #[cfg(feature = "gpu")]
        if let Some(target) = drawn.morph_target {
            super::motion_vectors::morph_from_last_frame(&mut mesh, &mut drawn.last_drawn, target);
        }
    }
}
