//! Takes the steps, answers readbacks and writes the meshes, all within the frame.

use bevy::{platform::time::Instant, prelude::*, tasks::ComputeTaskPool};
use drape_core::{
    abi::SETTLING,
    cpu::{CpuCloth, CpuSolver},
    frame::{Bvhs, PackedCloth, SolverFrame, Start},
    vertices::{CpuVertexWriter, Interpolator},
};

use super::mesh::attributes_of;
use crate::cloth::{
    components::{ClothBackend, ClothThreads},
    solver::interface::{
        Deliveries, DrawRequest, PreparedCloth, Preparer, ReadbackRequest, ShownParticles, Solver,
        StateReadback, StepContext, StepStamp, TouchReadback,
    },
};
use crate::util::cores::CORES;

#[derive(Default)]
pub(crate) struct CpuAdapter {
    solver: CpuSolver,
    is_optimized: bool,
    /// The moment after the last frame's steps, from its `StepContext`.
    stamp: StepStamp,
    blend: f32,
    threads: usize,
    cost: Option<f32>,
    ready: Deliveries,
    interpolator: Interpolator,
    /// The last frame's `SolverFrame::bvhs`.
    bvhs: Bvhs,
}

/// As many as Bevy's pool has, and the main one. Workers spin between stages, so unless asked for there are
/// no more of them than cores.
fn thread_count(most: ClothThreads) -> usize {
    let pool = ComputeTaskPool::try_get().filter(|_| bevy::tasks::cfg::multi_threaded!());
    pool.map_or(1, |pool| pool.thread_num() + 1).min(most.0.unwrap_or(*CORES))
}

impl CpuAdapter {
    pub fn new(is_optimized: bool) -> Self {
        Self { is_optimized, ..default() }
    }

    /// `spare` gives its memory to the answer.
    fn read(
        &mut self,
        request: &ReadbackRequest,
        stamp: StepStamp,
        spare: Option<&mut StateReadback>,
    ) -> Option<StateReadback> {
        let (mut particles, mut touching) = spare
            .map(|it| (std::mem::take(&mut it.particles), std::mem::take(&mut it.touching)))
            .unwrap_or_default();
        if request.wants_particles {
            self.solver.read_particles(request.cloth.id, &mut particles);
        }
        let cloth = self.solver.cloth(request.cloth.id)?;
        match request.wants_contacts {
            true => cloth.list_touching(&mut touching),
            false => touching.clear(),
        }
        let (cloth, state) = (request.cloth, cloth.state);
        Some(StateReadback {
            drift: request.drift,
            cloth,
            ticket: u64::MAX,
            stamp,
            state,
            particles,
            touching,
        })
    }
}

impl Solver for CpuAdapter {
    fn kind(&self) -> ClothBackend {
        ClothBackend::Cpu
    }

    fn preparer(&self) -> Preparer {
        Preparer {
            cloth: |packed, facets| Box::new(CpuCloth::new(packed, facets)),
            drawing: |_, _| (),
        }
    }

    fn upload(&mut self, id: u64, cloth: PreparedCloth, start: &Start) {
        if !self.is_optimized {
            warn_once!(
                "The CPU's cloth solver was compiled without optimisation, and is too slow to use; set \
                 `opt-level = 3` and `debug-assertions = false` under `[profile.dev.package.drape_core]` in \
                 your `Cargo.toml`"
            );
        }
        if let Ok(cloth) = cloth.downcast() {
            self.solver.admit(id, *cloth, start);
        }
    }

    fn repack(
        &mut self,
        id: u64,
        packed: &mut PackedCloth,
        facets: &[[u32; 3]],
        prepared: Option<PreparedCloth>,
    ) {
        self.solver.repack(id, packed, facets, prepared.and_then(|it| Some(*it.downcast().ok()?)));
    }

    fn step(&mut self, frame: &mut SolverFrame, context: StepContext) {
        let StepContext { stamp, blend, threads, profile, stats, .. } = context;
        (self.stamp, self.blend, self.threads) = (stamp, blend, thread_count(threads));
        self.bvhs = frame.bvhs.clone();
        let start = Instant::now();
        let threads = self.solver.run(frame, self.threads, profile);
        if frame.work.all > 0.0 {
            self.cost = Some(start.elapsed().as_secs_f32() / frame.work.all);
        }
        if frame.ticks > 0 {
            stats.threads = threads;
        }
        if frame.steps.last().is_some_and(|it| it.kind != SETTLING) {
            stats.substeps = self.solver.substeps();
        }
        stats.cpu_bytes = self.solver.bytes();
        self.ready.add_bodies(stamp.step, self.solver.proxy_offsets());
        if frame.touch_count > 0 {
            let sums = self.solver.take_touches(frame.touch_count).collect();
            self.ready.touches.push(TouchReadback { step: stamp.step, sums });
        }
    }

    fn take_cost(&mut self) -> Option<f32> {
        self.cost.take()
    }

    fn request_readback(&mut self, request: ReadbackRequest, latest: &mut Option<StateReadback>) {
        let answer =
            self.read(&request, self.stamp, latest.as_mut().filter(|_| request.wants_particles));
        self.ready.cloths.extend(answer);
        // A snapshot cannot hold what a surface remembers, so the cloth goes on as a restored one would.
        if request.wants_memory {
            self.solver.forget_surface(request.cloth.id);
        }
    }

    fn receive(&mut self, deliveries: &mut Deliveries) {
        deliveries.append(&mut self.ready);
    }

    fn read_now(&mut self, request: &ReadbackRequest, now: StepStamp) -> Option<StateReadback> {
        self.read(request, now, None)
    }

    fn draw(&mut self, mut request: DrawRequest, mut meshes: Mut<Assets<Mesh>>) -> bool {
        if let Some(probed) = request.probed.as_mut().filter(|_| request.may_skip || request.is_due)
        {
            probed.positions.clear();
        }
        if request.may_skip || !request.is_due {
            return !request.may_skip;
        }
        let (Some(cloth), Some(mut mesh)) =
            (self.solver.cloth(request.id), meshes.get_mut(request.mesh))
        else {
            return false;
        };
        let DrawRequest { packed, drawing, poses, simulated_share, world_from_local, .. } = request;
        let blend = if request.is_idle { 1.0 } else { self.blend };
        let particles =
            self.interpolator.show(cloth, &packed.guides, poses, blend, simulated_share);
        self.solver.clear_of_colliders(cloth, blend, request.colliders, &self.bvhs, particles);
        if let Some(ShownParticles { places, positions, .. }) = request.probed {
            let origin = cloth.state.origin.as_dvec3();
            positions.extend(places.iter().map(|&it| origin + particles[it as usize].as_dvec3()));
        }
        CpuVertexWriter::new(
            &drawing.words,
            drawing.layout,
            particles,
            request.anchors,
            cloth.state.origin,
            world_from_local,
        )
        .above(request.supports)
        .write_vertices(
            attributes_of(&mut mesh, drawing.vertex_count as usize),
            self.solver.threads().filter(|_| self.threads > 1),
        );
        #[cfg(feature = "gpu")]
        if let Some(target) = request.morph_target {
            super::mesh::morph_from_last_frame(&mut mesh, request.last_positions, target);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use bevy::log::{tracing::subscriber::with_default, tracing_subscriber::fmt};

    use super::*;
    use crate::{Cloth, ClothPlugin, cloth::solver::Backend};

    struct Log(Arc<Mutex<Vec<u8>>>);

    impl std::io::Write for Log {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn an_unoptimised_solver_says_so_once_and_only_with_cloth() {
        // The last case is a solver made anew, as after a change of backend.
        let cases = [(false, 0, 0), (true, 2, 0), (false, 2, 1), (false, 2, 0)];
        for (is_optimized, cloths, warnings) in cases {
            let log = Arc::new(Mutex::new(Vec::new()));
            let writer = log.clone();
            with_default(fmt().with_writer(move || Log(writer.clone())).finish(), || {
                let mut app = App::new();
                app.add_plugins((MinimalPlugins, ClothPlugin::default()));
                app.world_mut().resource_mut::<Backend>().solver =
                    Some(Box::new(CpuAdapter::new(is_optimized)));
                for _ in 0..cloths {
                    app.world_mut().spawn(Cloth::sheet(Vec2::ONE, UVec2::splat(2)));
                    app.update();
                }
                app.update();
            });
            let text = String::from_utf8(log.lock().unwrap().clone()).unwrap();
            assert_eq!(
                text.matches("[profile.dev.package.drape_core]").count(),
                warnings,
                "{text}"
            );
        }
    }
}
