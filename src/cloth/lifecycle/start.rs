//! Starts each cloth once its mesh is there, and again when what it was built from changes.

use bevy::{
    camera::{
        primitives::Aabb,
        visibility::{DynamicSkinnedMeshBounds, NoAutoAabb},
    },
    ecs::system::SystemParam,
    mesh::skinning::SkinnedMesh,
    prelude::*,
    tasks::{AsyncComputeTaskPool, futures::check_ready},
};

use super::{
    Backend, ClothActivity, ClothClock, ClothStatus, ColliderMeshes,
    authored::{Authored, AuthoredItem, MeshNews},
    instance::{Instance, StartingPlace},
    kernel_needs::Environment,
    life::{Life, Morphs, Stage, StandIn},
    meshes::read_mesh,
    order::{Built, Order},
    pattern::Pattern,
    repinning::Repinning,
    shape::{Recipe, Source},
    tying::Tying,
};
use crate::cloth::components::{Cloth, ClothProblem, ClothReadback, ClothSkin, Pins};

/// A cloth of this many vertices builds in a few milliseconds. Doing that at once shows it in the
/// frame that spawned it, and starts it at the same step in every run, once its shaders have compiled.
const LARGEST_BUILT_AT_ONCE: u64 = 2048;

#[derive(SystemParam)]
pub(crate) struct Builder<'w, 's> {
    commands: Commands<'w, 's>,
    tying: Tying<'w, 's>,
    clock: Res<'w, ClothClock>,
    backend: Res<'w, Backend>,
    environment: Environment<'w, 's>,
    cpu: ResMut<'w, crate::cloth::solver::Cpu>,
    collider_meshes: Res<'w, ColliderMeshes>,
    meshes: Option<ResMut<'w, Assets<Mesh>>>,
    server: Option<Res<'w, AssetServer>>,
}

pub(crate) fn start_cloths(
    mut cloths: Query<(Authored, Option<&mut Life>, Option<&mut ClothReadback>)>,
    mut builder: Builder,
    mut mesh_events: Option<MessageReader<AssetEvent<Mesh>>>,
    mut news: Local<MeshNews>,
) {
    news.read(mesh_events.iter_mut().flat_map(MessageReader::read));
    let no_pins = Pins::default();
    for (authored, life, readback) in &mut cloths {
        let pins = authored.pins.unwrap_or(&no_pins);
        let Some(mut life) = life else {
            let stand_in = authored.mesh.map(|mesh| StandIn {
                mesh: mesh.clone(),
                skin: authored.skinned.as_deref().cloned(),
                has_skinned_bounds: authored.has_skinned_bounds,
                morphs: authored.morphs.cloned(),
            });
            let (ties, tied_at) = (authored.saved_ties(), *authored.transform);
            let mut life = Life { stand_in, ties, tied_at, ..default() };
            builder.restart(&authored, pins, &mut life);
            builder.commands.entity(authored.entity).try_insert((
                life,
                ClothStatus::Loading,
                ClothActivity::Awake,
            ));
            continue;
        };
        // Until it is built the weights are the game's, which may have changed them.
        if life.instance().is_none()
            && let Some(stand_in) = &mut life.stand_in
        {
            stand_in.morphs = authored.morphs.cloned();
        }
        if life.extras != authored.extras()
            || life.backend != builder.backend.in_use
            || authored.has_new_source(&life.stage, &news)
            || builder.may_succeed(&life)
            || (!life.has_pins(pins) && !builder.repin(&authored, pins, &mut life))
        {
            builder.restart(&authored, pins, &mut life);
            if let Some(mut readback) = readback {
                *readback = default();
            }
        } else if let Stage::Building(task) = &mut life.stage
            && !authored.is_disabled
            && let Some(built) = check_ready(task)
        {
            let stage = built.and_then(|built| builder.place(&authored, &life, built));
            builder.enter(&mut life, stage);
        }
    }
}

impl Builder<'_, '_> {
    /// Whether a cloth that is not built might be now, with no change to it.
    fn may_succeed(&self, life: &Life) -> bool {
        match life.stage {
            Stage::Loading | Stage::Failed(ClothProblem::InvalidTransform) => true,
            Stage::Failed(ref problem @ ClothProblem::TooLarge { .. }) => {
                let arenas = &self.backend.arenas;
                arenas.room() > life.room || arenas.slots.has_relented(problem)
            }
            Stage::Building(_) | Stage::Built(_) | Stage::Failed(_) => false,
        }
    }

    fn recipe(&self, authored: &AuthoredItem, life: &Life) -> Result<Option<Recipe>, ClothProblem> {
        authored.recipe(life, |it| read_mesh(it, self.meshes.as_deref(), self.server.as_deref()))
    }

    fn restart(&mut self, authored: &AuthoredItem, pins: &Pins, life: &mut Life) {
        // The old cloth's places are freed first, so that the new one can take them.
        let was_built = matches!(std::mem::take(&mut life.stage), Stage::Built(_));
        life.pins.clone_from(pins);
        (life.backend, life.extras) = (self.backend.in_use, authored.extras());
        if !authored.is_disabled {
            self.tying.tie(authored, life);
            let stage = self.build(authored, life);
            self.enter(life, stage);
        }
        if was_built && !matches!(life.stage, Stage::Built(_)) {
            life.remove_outputs(&mut self.commands.entity(authored.entity));
        }
    }

    /// Has a running cloth baked with its new pins, and says whether it is one. A cloth that is still
    /// as it started had better start again.
    fn repin(&self, authored: &AuthoredItem, pins: &Pins, life: &mut Life) -> bool {
        // Pins that change in every frame must not keep putting off the change before.
        if life.instance().is_some_and(|it| it.errands.repinning.is_some()) {
            return true;
        }
        life.pins.clone_from(pins);
        let Some(pose) =
            life.instance().filter(|it| it.has_changed()).map(|it| it.pattern.world_from_local)
        else {
            return false;
        };
        let Ok(Some(recipe)) = self.recipe(authored, life) else { return false };
        let (is_large, has_guide) =
            (recipe.simulated_size() > LARGEST_BUILT_AT_ONCE, authored.has_guide);
        let bake =
            move || Pattern::new(recipe, (has_guide, pose), |_| Ok(())).map(|it| Box::new(it.0));
        let repinning = match AsyncComputeTaskPool::try_get().filter(|_| is_large) {
            Some(pool) => Repinning::Baking(pool.spawn(async { bake() })),
            None => Repinning::Baked(bake()),
        };
        let errands = life.instance_mut().map(|it| &mut it.errands);
        errands.map(|it| it.repinning = Some((it.next_ticket(), repinning))).is_some()
    }

    fn enter(&self, life: &mut Life, stage: Result<Stage, ClothProblem>) {
        life.stage = stage.unwrap_or_else(Stage::Failed);
        match &life.stage {
            Stage::Failed(problem) => {
                life.room = self.backend.arenas.room();
                life.last_problem = Some(problem.clone());
            }
            Stage::Building(_) => {}
            Stage::Loading | Stage::Built(_) => life.last_problem = None,
        }
    }

    fn build(&mut self, authored: &AuthoredItem, life: &Life) -> Result<Stage, ClothProblem> {
        let world_from_local = self.tying.starting_pose(authored.entity, life)?;
        let backend = self.backend.check()?;
        // Built any sooner, it would have to catch up with its anchor in its first step, or
        // would fall through a collider that is still to come.
        if !self.backend.can_start(authored, &self.environment) || self.collider_meshes.are_loading
        {
            return Ok(Stage::Loading);
        }
        // Built, it would stand still while its wearer walks away.
        if life.stand_in.is_some() && authored.fabric.is_some_and(|it| it.check().is_err()) {
            return Ok(Stage::Loading);
        }
        let Some(recipe) = self.recipe(authored, life)? else { return Ok(Stage::Loading) };
        // A mesh's own vertices may weld into far fewer particles.
        if recipe.subdivisions > 0 || matches!(recipe.source, Source::Sheet { .. }) {
            self.backend.arenas.particles.check(recipe.simulated_size())?;
        }
        let is_large = recipe.size() > LARGEST_BUILT_AT_ONCE;
        let order = Order {
            recipe,
            has_guide: authored.has_guide,
            world_from_local,
            backend,
            is_drawn: self.meshes.is_some(),
            arenas: self.backend.arenas.clone(),
            slot: self.backend.arenas.slots.lease(1)?,
        };
        match AsyncComputeTaskPool::try_get().filter(|_| is_large) {
            Some(pool) => Ok(Stage::Building(pool.spawn(async { order.build() }))),
            None => self.place(authored, life, order.build()?),
        }
    }

    /// Starts a cloth where its entity, or its anchor, is by now.
    fn place(
        &mut self,
        authored: &AuthoredItem,
        life: &Life,
        built: Built,
    ) -> Result<Stage, ClothProblem> {
        let Built { shape, on_cpu, parts } = built;
        let world_from_local = self.tying.starting_pose(authored.entity, life)?;
        let place = StartingPlace { world_from_local, ties: &life.ties, joints: &life.joints };
        let mesh = self.meshes.as_mut().map(|meshes| meshes.add(shape.drawn));
        let instance =
            Instance::new(parts, mesh.clone(), &place, self.clock.now, &self.backend.arenas)?;
        if let Some(cloth) = on_cpu {
            self.cpu.admit(instance.id, cloth, &instance.start);
        }

        let mut entity = self.commands.entity(authored.entity);
        if let Some(SkinnedMesh { inverse_bindposes, joints }) =
            authored.skinned.as_deref().cloned()
        {
            entity.try_insert(ClothSkin { inverse_bindposes, joints });
        }
        entity.try_remove::<(SkinnedMesh, DynamicSkinnedMeshBounds, Morphs)>();
        entity.try_insert((Aabb::default(), NoAutoAabb, instance.pattern.info()));
        if let Some(mesh) = mesh {
            entity.try_insert(Mesh3d(mesh));
        }
        if *authored.cloth != Cloth::ByHand {
            entity.try_insert((shape.particles, shape.constraints));
        }
        Ok(Stage::Built(Box::new(instance)))
    }
}
