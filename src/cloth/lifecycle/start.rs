//! Starts each cloth once its mesh is there, and again when what it was built from changes.

use bevy::{
    camera::{
        primitives::Aabb,
        visibility::{DynamicSkinnedMeshBounds, NoAutoAabb},
    },
    ecs::{entity_disabling::Disabled, query::QueryData, system::SystemParam},
    math::DAffine3,
    mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    platform::collections::HashSet,
    prelude::*,
    tasks::{AsyncComputeTaskPool, futures::check_ready},
};

use super::{
    Backend, ClothActivity, ClothClock, ClothStatus, ColliderMeshes,
    instance::{Instance, StartingPlace, Tie},
    life::{Life, Morphs, Stage, StandIn},
    meshes::read_mesh,
    order::{Built, Order},
    pattern::Pattern,
    poses::{current_pose, precise},
    repinning::Repinning,
    shape::{Recipe, Source},
};
use crate::cloth::{
    authoring::{
        Cloth, ClothConstraints, ClothDetail, ClothGuide, ClothParticles, ClothSkin,
        ColorsArePaint, Fabric, PinMask, Pins, SelfCollision,
    },
    present::ClothReadback,
    problem::ClothProblem,
    solver::cpu::CpuSolver,
};

/// A cloth of this many vertices builds in a few milliseconds. Doing that at once shows it in the
/// frame that spawned it, and starts it at the same step in every run.
const LARGEST_BUILT_AT_ONCE: u64 = 2048;

#[derive(QueryData)]
pub(crate) struct Authored {
    entity: Entity,
    cloth: Ref<'static, Cloth>,
    transform: &'static Transform,
    pins: Option<&'static Pins>,
    particles: Option<Ref<'static, ClothParticles>>,
    constraints: Option<Ref<'static, ClothConstraints>>,
    mask: Option<Ref<'static, PinMask>>,
    detail: Option<Ref<'static, ClothDetail>>,
    skinned: Option<Ref<'static, SkinnedMesh>>,
    skin: Option<&'static ClothSkin>,
    mesh: Option<&'static Mesh3d>,
    has_skinned_bounds: Has<DynamicSkinnedMeshBounds>,
    fabric: Option<&'static Fabric>,
    self_collision: Option<&'static SelfCollision>,
    has_guide: Has<ClothGuide>,
    colors_are_paint: Has<ColorsArePaint>,
    is_disabled: Has<Disabled>,
}

impl AuthoredItem<'_, '_> {
    /// Which it has of the components whose coming or going restarts it.
    fn extras(&self) -> [bool; 4] {
        [self.mask.is_some(), self.detail.is_some(), self.skeleton().is_some(), self.has_guide]
    }

    fn skeleton(&self) -> Option<(&Handle<SkinnedMeshInverseBindposes>, &[Entity])> {
        let fresh = self.skinned.as_ref().map(|it| (&it.inverse_bindposes, &it.joints[..]));
        fresh.or(self.skin.map(|it| (&it.inverse_bindposes, &it.joints[..])))
    }
}

#[derive(SystemParam)]
pub(crate) struct Builder<'w, 's> {
    commands: Commands<'w, 's>,
    transforms: TransformHelper<'w, 's>,
    clock: Res<'w, ClothClock>,
    backend: Res<'w, Backend>,
    cpu: ResMut<'w, CpuSolver>,
    collider_meshes: Res<'w, ColliderMeshes>,
    meshes: Option<ResMut<'w, Assets<Mesh>>>,
    bindposes: Option<Res<'w, Assets<SkinnedMeshInverseBindposes>>>,
    server: Option<Res<'w, AssetServer>>,
}

/// The meshes that this frame's events name.
#[derive(Default)]
pub(crate) struct MeshNews {
    added: HashSet<AssetId<Mesh>>,
    modified: HashSet<AssetId<Mesh>>,
}

pub(crate) fn start_cloths(
    mut cloths: Query<(Authored, Option<&mut Life>, Option<&mut ClothReadback>)>,
    mut builder: Builder,
    mut mesh_events: Option<MessageReader<AssetEvent<Mesh>>>,
    mut news: Local<MeshNews>,
) {
    news.added.clear();
    news.modified.clear();
    for event in mesh_events.iter_mut().flat_map(MessageReader::read) {
        match *event {
            AssetEvent::Added { id } => news.added.insert(id),
            AssetEvent::Modified { id } => news.modified.insert(id),
            _ => false,
        };
    }
    let no_pins = Pins::default();
    for (authored, life, readback) in &mut cloths {
        let pins = authored.pins.unwrap_or(&no_pins);
        let Some(mut life) = life else {
            let stand_in = authored.mesh.map(|mesh| StandIn {
                mesh: mesh.clone(),
                skin: authored.skinned.as_deref().cloned(),
                has_skinned_bounds: authored.has_skinned_bounds,
            });
            let mut life = Life { stand_in, ..default() };
            builder.restart(&authored, pins, &mut life);
            builder.commands.entity(authored.entity).try_insert((
                life,
                ClothStatus::Loading,
                ClothActivity::Awake,
            ));
            continue;
        };
        if life.extras != authored.extras()
            || life.backend != builder.backend.in_use
            || source_changed(&authored, &life.stage, &news)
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

fn source_changed(authored: &AuthoredItem, stage: &Stage, news: &MeshNews) -> bool {
    // A file that failed to load arrives as a new asset once it is mended.
    let is_news = |mesh: &Handle<Mesh>| {
        let has_failed = matches!(stage, Stage::Failed(_));
        news.modified.contains(&mesh.id()) || (has_failed && news.added.contains(&mesh.id()))
    };
    authored.cloth.is_changed()
        || authored.mask.as_ref().is_some_and(DetectChanges::is_changed)
        || authored.skinned.as_ref().is_some_and(DetectChanges::is_changed)
        || authored
            .detail
            .as_ref()
            .is_some_and(|it| it.is_changed() || it.drawn.iter().any(is_news))
        || match &*authored.cloth {
            Cloth::Mesh(mesh) => is_news(mesh),
            Cloth::Sheet { .. } => false,
            Cloth::ByHand => {
                authored.particles.as_ref().is_some_and(DetectChanges::is_changed)
                    || authored.constraints.as_ref().is_some_and(DetectChanges::is_changed)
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

    fn pose(&self, entity: Entity) -> Option<DAffine3> {
        current_pose(&self.transforms, entity).as_ref().map(precise)
    }

    fn restart(&mut self, authored: &AuthoredItem, pins: &Pins, life: &mut Life) {
        // The old cloth's places are freed first, so that the new one can take them.
        let was_built = matches!(std::mem::take(&mut life.stage), Stage::Built(_));
        life.pins.clone_from(pins);
        (life.backend, life.extras) = (self.backend.in_use, authored.extras());
        if !authored.is_disabled {
            self.tie(authored, life);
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
        let has_changed = |it: &&Instance| it.has_moved || !it.pattern.baked.tears.slits.is_empty();
        let Some(pose) = life.instance().filter(has_changed).map(|it| it.pattern.world_from_local)
        else {
            return false;
        };
        let Ok(Some(recipe)) = self.read_recipe(authored, life) else { return false };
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

    fn tie(&self, authored: &AuthoredItem, life: &mut Life) {
        let mut earlier = std::mem::take(&mut life.ties);
        if std::mem::replace(&mut life.tied_at, *authored.transform) != *authored.transform {
            earlier.clear();
        }
        life.joints.clear();
        if let Some((bindposes, joints)) = authored.skeleton() {
            let bindposes = self.bindposes.as_ref().and_then(|it| it.get(bindposes));
            life.joints.extend(
                joints.iter().zip(bindposes.into_iter().flat_map(|it| it.iter())).map(
                    |(&joint, pose)| Tie {
                        anchor: Some(joint),
                        anchor_from_local: Some(DAffine3::from_mat4(pose.as_dmat4())),
                    },
                ),
            );
        }
        let own_pose = match authored.skeleton().is_some_and(|it| !it.1.is_empty()) {
            true => self.pose_on_skin(&life.joints),
            false => self.pose(authored.entity),
        };
        life.ties.extend(life.pins.groups().map(|(_, anchor)| {
            // On one of its own joints it sits as it was bound, whatever the pose is now.
            let known = life.joints.iter().chain(&earlier).find(|tie| tie.anchor == anchor);
            let as_now = || Some(self.pose(anchor?)?.inverse() * own_pose?);
            Tie {
                anchor,
                anchor_from_local: known.and_then(|it| it.anchor_from_local).or_else(as_now),
            }
        }));
    }

    fn pose_on(&self, tie: &Tie) -> Option<DAffine3> {
        Some(self.pose(tie.anchor?)? * tie.anchor_from_local?)
    }

    /// A skinned mesh lies where its joints put it, whatever its own transform.
    fn pose_on_skin(&self, joints: &[Tie]) -> Option<DAffine3> {
        joints.iter().filter_map(|it| self.pose_on(it)).find(|pose| pose.inverse().is_finite())
    }

    fn starting_pose(&self, entity: Entity, life: &Life) -> Result<DAffine3, ClothProblem> {
        let own_pose = self.pose(entity).ok_or(ClothProblem::InvalidTransform)?;
        let on_anchor = || self.pose_on(life.ties.first()?);
        Ok(self.pose_on_skin(&life.joints).or_else(on_anchor).unwrap_or(own_pose))
    }

    fn build(&mut self, authored: &AuthoredItem, life: &Life) -> Result<Stage, ClothProblem> {
        let world_from_local = self.starting_pose(authored.entity, life)?;
        let backend = self.backend.in_use.ok_or(ClothProblem::NoGpu)?;
        // Built any sooner, it would have to catch up with its anchor in its first step, or
        // would fall through a collider that is still to come.
        let can_run = self.backend.can_run(authored.self_collision.copied().unwrap_or_default());
        if !can_run || !self.backend.is_ready() || self.collider_meshes.are_loading {
            return Ok(Stage::Loading);
        }
        // Built, it would stand still while its wearer walks away.
        if life.stand_in.is_some() && authored.fabric.is_some_and(|it| it.check().is_err()) {
            return Ok(Stage::Loading);
        }
        let Some(recipe) = self.read_recipe(authored, life)? else { return Ok(Stage::Loading) };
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
        let world_from_local = self.starting_pose(authored.entity, life)?;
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

    /// `None` while a mesh or the skin loads.
    fn read_recipe(
        &self,
        authored: &AuthoredItem,
        life: &Life,
    ) -> Result<Option<Recipe>, ClothProblem> {
        let read = |handle: &Handle<Mesh>| {
            read_mesh(handle, self.meshes.as_deref(), self.server.as_deref())
                .map(Option::<&Mesh>::cloned)
        };
        let detail = authored.detail.as_deref().cloned().unwrap_or_default();
        detail.check()?;
        let source = match (&*authored.cloth, &authored.particles, &authored.constraints) {
            (Cloth::Mesh(handle), ..) => read(handle)?.map(|mesh| Source::Mesh(mesh.into())),
            (&Cloth::Sheet { size, vertices }, ..) => Some(Source::Sheet { size, vertices }),
            (Cloth::ByHand, Some(particles), Some(constraints)) => {
                Some(Source::ByHand((**particles).clone(), (**constraints).clone()))
            }
            (Cloth::ByHand, ..) => return Err(ClothProblem::Empty),
        };
        let drawn = detail.drawn.as_ref().map(read).transpose()?;
        let awaits_skin =
            authored.skeleton().is_some_and(|it| !it.1.is_empty()) && life.joints.is_empty();
        let is_waiting = awaits_skin || matches!(drawn, Some(None));
        Ok(source.filter(|_| !is_waiting).map(|source| Recipe {
            source,
            pins: life.pins.clone(),
            mask: authored.mask.as_ref().map(|it| it.0.clone()),
            colors_are_paint: authored.colors_are_paint,
            joint_count: life.joints.len(),
            subdivisions: detail.subdivisions,
            drawn: drawn.flatten(),
        }))
    }
}
