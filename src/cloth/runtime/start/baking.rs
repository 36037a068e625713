//! Starts each bake, and puts the cloths that are baked into the solver.

use bevy::{ecs::system::SystemParam, prelude::*, tasks::futures::check_ready};

use super::{
    authored::{Authored, AuthoredItem, BakeSources},
    bake_job::{BakeJob, BakeOutput, background_pool},
    build_state::{BuildStage, BuildState, Speck},
};
use crate::cloth::{
    components::{Cloth, ClothInfo, ClothProblem},
    rest::ShapeSource,
    runtime::{
        resources::ClothClock,
        state::{
            BoundMesh, FrameEntry, Measurement, Progress, SolverCloth, StartCause, StateReadbacks,
            VertexBinding, Warnings,
        },
    },
    solver::{Backend, KernelGroup},
};

/// A speck that keeps its size for so many frames is a miniature and is built, unless it is under so many metres.
const SPECK_FRAMES: u32 = 10;
const LEAST_SPECK: f32 = 0.005;

#[derive(SystemParam)]
pub(super) struct Baker<'w, 's> {
    commands: Commands<'w, 's>,
    clock: Res<'w, ClothClock>,
    backend: ResMut<'w, Backend>,
    sources: BakeSources<'w, 's>,
}

pub(super) fn bake_cloths(
    mut cloths: Query<(Authored, &mut BuildState, Has<ClothInfo>)>,
    mut baker: Baker,
) {
    for (authored, mut state, has_info) in &mut cloths {
        let outcome = match (std::mem::take(&mut state.must_restart), &mut state.stage) {
            (true, _) => Some(baker.bake(&authored, &mut state)),
            (false, BuildStage::Baking(task)) if !authored.is_disabled => {
                check_ready(task).map(|output| baker.start(&authored, &state, output?))
            }
            (false, _) => None,
        };
        if let Some(outcome) = outcome {
            state.stage = outcome.unwrap_or_else(BuildStage::Failed);
            match &state.stage {
                BuildStage::Failed(problem) => {
                    (state.last_problem, state.room) =
                        (Some(problem.clone()), baker.backend.arenas.room());
                }
                BuildStage::Baking(_) => {}
                BuildStage::Loading | BuildStage::Built => state.last_problem = None,
            }
        }
        if has_info && !matches!(state.stage, BuildStage::Built) {
            baker.commands.entity(authored.entity).try_remove::<ClothInfo>();
        }
    }
}

impl Baker<'_, '_> {
    fn bake(
        &mut self,
        authored: &AuthoredItem,
        state: &mut BuildState,
    ) -> Result<BuildStage, ClothProblem> {
        if state.conditions.is_shrunk {
            return Ok(BuildStage::Loading);
        }
        let world_from_local =
            state.conditions.world_from_local.ok_or(ClothProblem::InvalidTransform)?;
        let solver = self.backend.solver_or_problem()?;
        // Built any sooner, a cloth would have to catch up with its anchor in its first step.
        if !solver.request_kernels(KernelGroup::Base)
            || !solver.is_ready()
            || state.conditions.must_wait
        {
            return Ok(BuildStage::Loading);
        }
        let volume = world_from_local.matrix3.determinant();
        let steady = state.speck.take().filter(|it| (it.volume / volume - 1.0).abs() < 1e-3);
        if let Some(speck) = steady.filter(|it| it.frames < SPECK_FRAMES || it.size < LEAST_SPECK) {
            state.speck = Some(Speck { frames: speck.frames.saturating_add(1), ..speck });
            return Ok(BuildStage::Loading);
        }
        let (preparer, arenas) = (solver.preparer(), &self.backend.arenas);
        let Some(input) = authored.bake_input(state, &self.sources)? else {
            return Ok(BuildStage::Loading);
        };
        if let Some(size) = input.speck_size(world_from_local).filter(|_| steady.is_none()) {
            state.speck = Some(Speck { volume, frames: 0, size });
            return Ok(BuildStage::Loading);
        }
        // A mesh's own vertices may weld into far fewer particles.
        if input.subdivisions > Some(0) || matches!(input.source, ShapeSource::Sheet { .. }) {
            arenas.particles.check(input.simulated_size())?;
        }
        let pool = background_pool(input.size());
        let job = BakeJob {
            input,
            world_from_local,
            preparer,
            is_drawn: self.sources.meshes.exists(),
            particle_room: arenas.particles.clone(),
            slot: arenas.slots.lease(1)?,
        };
        match pool {
            Some(pool) => Ok(BuildStage::Baking(pool.spawn(async { job.run() }))),
            None => self.start(authored, state, job.run()?),
        }
    }

    /// Starts a cloth where its entity, or its anchor, is by now.
    fn start(
        &mut self,
        authored: &AuthoredItem,
        state: &BuildState,
        output: BakeOutput,
    ) -> Result<BuildStage, ClothProblem> {
        let BakeOutput { mesh, rest, packed, prepared, drawn, slot } = output;
        let pose = state.conditions.world_from_local.ok_or(ClothProblem::InvalidTransform)?;
        let arenas = &self.backend.arenas;
        let cloth = SolverCloth::new(packed, slot, rest.world_from_rest(pose), arenas)?;
        let bound =
            authored.drawers().zip(drawn).map(|(entity, it)| BoundMesh::new(entity, it, arenas));
        let binding = VertexBinding(bound.collect::<Result<_, _>>()?);
        self.backend.solver_or_problem()?.upload(cloth.id, prepared, &cloth.start);

        let measurement = Measurement::new(cloth.start.state, self.clock.now);
        let progress = Progress { pending_start: Some(StartCause::New), ..default() };
        let mut warnings = Warnings::default();
        if rest.has_empty_region {
            warnings.add(ClothProblem::NothingPinned);
        }
        let (entry, readbacks) = (FrameEntry::default(), StateReadbacks::default());
        let mut entity = self.commands.entity(authored.entity);
        entity.try_insert((
            rest.info(),
            cloth,
            rest,
            progress,
            entry,
            measurement,
            readbacks,
            warnings,
        ));
        if !binding.is_empty() {
            entity.try_insert(binding);
        }
        if *authored.cloth != Cloth::ByHand {
            entity.try_insert((mesh.particles, mesh.constraints));
        }
        Ok(BuildStage::Built)
    }
}
