//! Starts each cloth once its mesh is there, and again when what it was built from changes.

use bevy::{
    asset::LoadState,
    camera::{
        primitives::Aabb,
        visibility::{DynamicSkinnedMeshBounds, NoAutoAabb},
    },
    ecs::{query::QueryData, system::SystemParam},
    math::DAffine3,
    mesh::skinning::SkinnedMesh,
    prelude::*,
};

use super::{
    Arenas, ClothClock, ClothInfo, ClothStatus,
    instance::{Instance, Shape, StartingPlace},
    poses::{current_pose, precise},
};
use crate::cloth::{
    authoring::{Cloth, ClothConstraints, ClothParticles, Pins},
    build::sheet_mesh,
    present::ClothReadback,
    problem::ClothProblem,
};

/// The plugin's own state for one cloth. It is not reflected, so scenes do not save it.
#[derive(Component)]
pub(crate) struct Life {
    /// The pins that it was started with.
    pins: Pins,
    pub stage: Stage,
}

/// What the plugin adds to a cloth that is built.
type Outputs = (Mesh3d, Aabb, NoAutoAabb, ClothInfo);

pub(crate) enum Stage {
    /// Holds [`StartingPlace::anchors`] from the moment of spawning, since they may move on while
    /// the mesh loads.
    Loading(Vec<Option<(Entity, DAffine3)>>),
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
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Authored {
    entity: Entity,
    cloth: Ref<'static, Cloth>,
    transform: Ref<'static, Transform>,
    pins: Option<&'static Pins>,
    particles: Option<Ref<'static, ClothParticles>>,
    constraints: Option<Ref<'static, ClothConstraints>>,
    life: Option<&'static mut Life>,
}

#[derive(SystemParam)]
pub(crate) struct Builder<'w, 's> {
    commands: Commands<'w, 's>,
    transforms: TransformHelper<'w, 's>,
    clock: Res<'w, ClothClock>,
    arenas: Option<Res<'w, Arenas>>,
    meshes: Option<ResMut<'w, Assets<Mesh>>>,
    server: Option<Res<'w, AssetServer>>,
}

pub(crate) fn start_cloths(
    mut cloths: Query<Authored>,
    mut builder: Builder,
    mesh_events: Option<MessageReader<AssetEvent<Mesh>>>,
) {
    let events: Vec<AssetEvent<Mesh>> =
        mesh_events.map_or_else(Vec::new, |mut events| events.read().copied().collect());

    let no_pins = Pins::default();
    for mut authored in &mut cloths {
        let pins = authored.pins.unwrap_or(&no_pins);
        let source_changed = match &*authored.cloth {
            Cloth::Mesh(mesh) => {
                // A file that failed to load arrives as a new asset once it is mended.
                let has_failed =
                    authored.life.as_ref().is_some_and(|it| matches!(it.stage, Stage::Failed(_)));
                events.iter().any(|it| it.is_modified(mesh) || (has_failed && it.is_added(mesh)))
            }
            Cloth::Sheet { .. } => false,
            Cloth::ByHand => {
                authored.particles.as_ref().is_some_and(DetectChanges::is_changed)
                    || authored.constraints.as_ref().is_some_and(DetectChanges::is_changed)
            }
        };
        let is_current =
            |life: &&Life| !source_changed && !authored.cloth.is_changed() && life.has_pins(pins);
        let anchors = match authored.life.as_deref().filter(is_current).map(|life| &life.stage) {
            Some(Stage::Loading(anchors)) if !authored.transform.is_changed() => anchors.clone(),
            None | Some(Stage::Loading(_)) => builder.note_anchors(authored.entity, pins),
            Some(Stage::Failed(ClothProblem::InvalidTransform)) => {
                builder.note_anchors(authored.entity, pins)
            }
            Some(Stage::Built(_) | Stage::Failed(_)) => continue,
        };

        // The old cloth's places are freed first, so that the new one can take them.
        let was_built = authored.life.as_mut().is_some_and(|life| {
            matches!(
                std::mem::replace(&mut life.stage, Stage::Loading(Vec::new())),
                Stage::Built(_)
            )
        });
        let stage = builder.build(&authored, pins, anchors).unwrap_or_else(Stage::Failed);

        let mut entity = builder.commands.entity(authored.entity);
        entity.entry::<ClothReadback>().and_modify(|mut readback| *readback = default());
        if was_built && !matches!(stage, Stage::Built(_)) {
            entity.try_remove::<Outputs>();
        }
        entity
            .try_insert(Life { pins: pins.clone(), stage })
            .try_insert_if_new(ClothStatus::Loading);
    }
}

impl Life {
    /// Pins that hold a NaN equal nothing, not even themselves, and must not restart every frame.
    #[expect(clippy::eq_op, reason = "the comparison finds NaN")]
    fn has_pins(&self, pins: &Pins) -> bool {
        self.pins == *pins || (self.pins != self.pins && pins != pins)
    }
}

impl Builder<'_, '_> {
    fn pose(&self, entity: Entity) -> Option<DAffine3> {
        current_pose(&self.transforms, entity).as_ref().map(precise)
    }

    /// An anchor without a pose is taken to be at the world's origin. The steps report it.
    fn note_anchors(&self, cloth: Entity, pins: &Pins) -> Vec<Option<(Entity, DAffine3)>> {
        let world_from_local = self.pose(cloth).unwrap_or_default();
        let relative = |anchor: Entity| {
            (anchor, self.pose(anchor).unwrap_or_default().inverse() * world_from_local)
        };
        pins.groups().map(|(_, anchor)| anchor.map(relative)).collect()
    }

    fn build(
        &mut self,
        authored: &AuthoredItem,
        pins: &Pins,
        anchors: Vec<Option<(Entity, DAffine3)>>,
    ) -> Result<Stage, ClothProblem> {
        let own_pose = self.pose(authored.entity).ok_or(ClothProblem::InvalidTransform)?;
        let on_first_anchor =
            anchors[0].and_then(|(anchor, from_local)| Some(self.pose(anchor)? * from_local));
        let (Some(arenas), Some(meshes)) = (&self.arenas, &mut self.meshes) else {
            return Err(ClothProblem::NoGpu);
        };
        let Some(mut shape) = read_shape(authored, arenas, meshes, self.server.as_deref())? else {
            return Ok(Stage::Loading(anchors));
        };
        let place =
            StartingPlace { world_from_local: on_first_anchor.unwrap_or(own_pose), anchors };
        let (instance, info) =
            Instance::new(&mut shape, pins, &place, self.clock.now, arenas, meshes)?;

        let mut entity = self.commands.entity(authored.entity);
        entity.try_remove::<(SkinnedMesh, DynamicSkinnedMeshBounds)>().try_insert((
            Mesh3d(instance.mesh.clone()),
            Aabb::default(),
            NoAutoAabb,
            info,
        ));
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
pub(crate) fn stop_cloths(mut commands: Commands, former: Query<(Entity, &Life), Without<Cloth>>) {
    for (entity, life) in &former {
        let mut entity = commands.entity(entity);
        entity.try_remove::<(Life, ClothStatus)>();
        if let Stage::Built(_) = life.stage {
            entity.try_remove::<Outputs>();
        }
    }
}
