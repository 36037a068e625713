//! Starts each cloth once its mesh is there, and again when what it was built from changes.

use bevy::{
    asset::LoadState,
    camera::{
        primitives::Aabb,
        visibility::{DynamicSkinnedMeshBounds, NoAutoAabb},
    },
    ecs::{entity_disabling::Disabled, query::QueryData, system::SystemParam},
    math::DAffine3,
    mesh::skinning::SkinnedMesh,
    prelude::*,
};

use super::{
    Arenas, ClothClock, ClothInfo, ClothStatus, SolverLink,
    instance::{Instance, Shape, StartingPlace, Tie},
    poses::{current_pose, precise},
};
use crate::cloth::{
    authoring::{Cloth, ClothConstraints, ClothParticles, Pins},
    build::sheet_mesh,
    present::ClothReadback,
    problem::ClothProblem,
};

/// The plugin's own state for one cloth. It is not reflected, so scenes do not save it.
#[derive(Component, Default)]
pub(crate) struct Life {
    pub stage: Stage,
    /// The pins that it was started with.
    pins: Pins,
    /// They date from spawning and outlive restarts, because an anchor moves on while the cloth's
    /// own `Transform` stays behind. Moving that `Transform` makes new ones.
    ties: Vec<Tie>,
    tied_at: Transform,
    /// [`Arenas::room`] after the last attempt to build it.
    room: u64,
}

#[derive(Default)]
pub(crate) enum Stage {
    #[default]
    Loading,
    Built(Box<Instance>),
    Failed(ClothProblem),
}

impl Life {
    pub fn instance_mut(&mut self) -> Option<&mut Instance> {
        match &mut self.stage {
            Stage::Built(instance) => Some(instance),
            _ => None,
        }
    }

    /// Pins that hold a NaN equal nothing, not even themselves, and must not restart every frame.
    #[expect(clippy::eq_op, reason = "the comparison finds NaN")]
    fn has_pins(&self, pins: &Pins) -> bool {
        self.pins == *pins || (self.pins != self.pins && pins != pins)
    }
}

/// What the plugin adds to a cloth that is built.
type Outputs = (Mesh3d, Aabb, NoAutoAabb, ClothInfo);

#[derive(QueryData)]
pub(crate) struct Authored {
    entity: Entity,
    cloth: Ref<'static, Cloth>,
    transform: &'static Transform,
    pins: Option<&'static Pins>,
    particles: Option<Ref<'static, ClothParticles>>,
    constraints: Option<Ref<'static, ClothConstraints>>,
    is_disabled: Has<Disabled>,
}

#[derive(SystemParam)]
pub(crate) struct Builder<'w, 's> {
    commands: Commands<'w, 's>,
    transforms: TransformHelper<'w, 's>,
    clock: Res<'w, ClothClock>,
    link: Res<'w, SolverLink>,
    arenas: Option<Res<'w, Arenas>>,
    meshes: Option<ResMut<'w, Assets<Mesh>>>,
    server: Option<Res<'w, AssetServer>>,
}

pub(crate) fn start_cloths(
    mut cloths: Query<(Authored, Option<&mut Life>, Option<&mut ClothReadback>)>,
    mut builder: Builder,
    mesh_events: Option<MessageReader<AssetEvent<Mesh>>>,
) {
    let events: Vec<AssetEvent<Mesh>> =
        mesh_events.map_or_else(Vec::new, |mut events| events.read().copied().collect());
    let no_pins = Pins::default();
    for (authored, life, readback) in &mut cloths {
        let pins = authored.pins.unwrap_or(&no_pins);
        let Some(mut life) = life else {
            let mut life = Life::default();
            builder.restart(&authored, pins, &mut life);
            builder.commands.entity(authored.entity).try_insert((life, ClothStatus::Loading));
            continue;
        };
        if !life.has_pins(pins)
            || source_changed(&authored, &life.stage, &events)
            || builder.may_succeed(&life)
        {
            builder.restart(&authored, pins, &mut life);
            if let Some(mut readback) = readback {
                *readback = default();
            }
        }
    }
}

fn source_changed(authored: &AuthoredItem, stage: &Stage, events: &[AssetEvent<Mesh>]) -> bool {
    authored.cloth.is_changed()
        || match &*authored.cloth {
            Cloth::Mesh(mesh) => {
                // A file that failed to load arrives as a new asset once it is mended.
                let has_failed = matches!(stage, Stage::Failed(_));
                events.iter().any(|it| it.is_modified(mesh) || (has_failed && it.is_added(mesh)))
            }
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
            Stage::Failed(ClothProblem::TooLarge { .. }) => self.room() > life.room,
            Stage::Built(_) | Stage::Failed(_) => false,
        }
    }

    fn room(&self) -> u64 {
        self.arenas.as_ref().map_or(0, |arenas| arenas.room())
    }

    fn pose(&self, entity: Entity) -> Option<DAffine3> {
        current_pose(&self.transforms, entity).as_ref().map(precise)
    }

    fn restart(&mut self, authored: &AuthoredItem, pins: &Pins, life: &mut Life) {
        // The old cloth's places are freed first, so that the new one can take them.
        let was_built = matches!(std::mem::take(&mut life.stage), Stage::Built(_));
        life.pins.clone_from(pins);
        if !authored.is_disabled {
            self.tie(authored, life);
            life.stage = self.build(authored, life).unwrap_or_else(Stage::Failed);
        }
        match life.stage {
            Stage::Built(_) => return,
            Stage::Failed(_) => life.room = self.room(),
            Stage::Loading => {}
        }
        if was_built {
            self.commands.entity(authored.entity).try_remove::<Outputs>();
        }
    }

    fn tie(&self, authored: &AuthoredItem, life: &mut Life) {
        let mut earlier = std::mem::take(&mut life.ties);
        if std::mem::replace(&mut life.tied_at, *authored.transform) != *authored.transform {
            earlier.clear();
        }
        life.ties.extend(life.pins.groups().map(|(_, anchor)| {
            let kept = earlier.iter().find(|tie| tie.anchor == anchor);
            let as_now = || Some(self.pose(anchor?)?.inverse() * self.pose(authored.entity)?);
            Tie {
                anchor,
                anchor_from_local: kept.and_then(|it| it.anchor_from_local).or_else(as_now),
            }
        }));
    }

    fn build(&mut self, authored: &AuthoredItem, life: &Life) -> Result<Stage, ClothProblem> {
        let own_pose = self.pose(authored.entity).ok_or(ClothProblem::InvalidTransform)?;
        let on_anchor = |tie: &Tie| Some(self.pose(tie.anchor?)? * tie.anchor_from_local?);
        let world_from_local = life.ties.first().and_then(on_anchor).unwrap_or(own_pose);
        let (Some(arenas), Some(meshes)) = (&self.arenas, &mut self.meshes) else {
            return Err(ClothProblem::NoGpu);
        };
        // Built any sooner, it would have to catch up with its anchor in its first step.
        if !self.link.is_ready() {
            return Ok(Stage::Loading);
        }
        let Some(mut shape) = read_shape(authored, arenas, meshes, self.server.as_deref())? else {
            return Ok(Stage::Loading);
        };
        let place = StartingPlace { world_from_local, ties: &life.ties };
        let (instance, info) =
            Instance::new(&mut shape, &life.pins, &place, self.clock.now, arenas, meshes)?;

        let outputs: Outputs = (Mesh3d(instance.mesh.clone()), Aabb::default(), NoAutoAabb, info);
        let mut entity = self.commands.entity(authored.entity);
        entity.try_remove::<(SkinnedMesh, DynamicSkinnedMeshBounds)>().try_insert(outputs);
        if *authored.cloth != Cloth::ByHand {
            entity.try_insert((shape.particles, shape.constraints));
        }
        Ok(Stage::Built(Box::new(instance)))
    }
}

/// `None` while the mesh loads.
fn read_shape(
    authored: &AuthoredItem,
    arenas: &Arenas,
    meshes: &Assets<Mesh>,
    server: Option<&AssetServer>,
) -> Result<Option<Shape>, ClothProblem> {
    match &*authored.cloth {
        Cloth::Mesh(handle) => match (meshes.get(handle), server.map(|it| it.load_state(handle))) {
            (Some(mesh), _) => Shape::of_mesh(mesh).map(Some),
            (None, Some(LoadState::Failed(error))) => {
                Err(ClothProblem::UnusableMesh(format!("{error}; check the path and the file")))
            }
            (None, _) if *handle == Handle::default() => Err(ClothProblem::UnusableMesh(
                "its handle is the default one, as a mesh made in code is once saved in a scene; \
                 load the mesh from a file"
                    .into(),
            )),
            (None, _) => Ok(None),
        },
        Cloth::Sheet { size, vertices } => {
            arenas.particles.check(vertices.as_u64vec2().element_product())?;
            Shape::of_mesh(&sheet_mesh(*size, *vertices)?).map(Some)
        }
        Cloth::ByHand => match (&authored.particles, &authored.constraints) {
            (Some(particles), Some(constraints)) => {
                Ok(Some(Shape::by_hand(particles, constraints)))
            }
            _ => Err(ClothProblem::Empty),
        },
    }
}

/// Takes back what the plugin added, from entities that are no longer cloth.
pub(crate) fn stop_cloths(
    mut commands: Commands,
    former: Query<(Entity, &Life), (Without<Cloth>, Allow<Disabled>)>,
) {
    for (entity, life) in &former {
        let mut entity = commands.entity(entity);
        entity.try_remove::<(Life, ClothStatus)>();
        if let Stage::Built(_) = life.stage {
            entity.try_remove::<Outputs>();
        }
    }
}
