//! Keeps the BVHs of the meshes that colliders use. Colliders with one mesh share its BVH, unless they are sheared.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, system::SystemParam},
    platform::collections::HashMap,
    prelude::*,
};
use drape_core::{frame::Bvhs, geometry::ColliderMesh};

use super::{
    indexing::{Allowance, KnownMesh, Shape},
    mesh_source::{missing_asset, missing_component},
    sheared::{ShearedForm, Shears, Unsheared},
    swept::PlacedBvh,
};
use crate::cloth::{
    components::{ClothBudget, ClothCollider, ClothColliderShape, ClothProblem, ClothStats},
    runtime::MeshSource,
    solver::Backend,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum MeshKey {
    Shared(AssetId<Mesh>),
    /// With the collider's entity.
    Sheared(Entity),
}

#[derive(Resource)]
pub(crate) struct ColliderMeshes {
    pub(crate) bvhs: Bvhs,
    /// Some collider's mesh is on its way from a file.
    pub(crate) are_loading: bool,
    rod: Shape,
    cube: Shape,
    meshes: HashMap<MeshKey, KnownMesh>,
    /// What each sheared collider's mesh is to be.
    forms: EntityHashMap<ShearedForm>,
    /// The `Backend::epoch` whose room the shapes have.
    epoch: Option<u32>,
}

impl Default for ColliderMeshes {
    fn default() -> Self {
        let [rod, cube] = [ColliderMesh::rod(), ColliderMesh::cube()].map(Shape::from);
        Self {
            bvhs: default(),
            are_loading: false,
            rod,
            cube,
            meshes: default(),
            forms: default(),
            epoch: None,
        }
    }
}

impl ColliderMeshes {
    /// The collider as the solvers meet it: a sheared box is a mesh.
    pub(crate) fn as_met(&self, entity: Entity, collider: ClothCollider) -> ClothCollider {
        match self.forms.contains_key(&entity) {
            true => ClothCollider { shape: ClothColliderShape::Mesh, ..collider },
            false => collider,
        }
    }

    /// Where the collider's BVHs lie, or `None` while its mesh loads. A mesh that deforms has none here.
    pub(crate) fn bvh_of(
        &self,
        entity: Entity,
        collider: &ClothCollider,
        mesh: Option<AssetId<Mesh>>,
    ) -> Result<Option<PlacedBvh>, ClothProblem> {
        if let Some(sheared) = self.meshes.get(&MeshKey::Sheared(entity)) {
            return sheared.placed();
        }
        match (collider.shape, mesh) {
            (ClothColliderShape::Mesh, None) => Err(missing_component()),
            (ClothColliderShape::Mesh, Some(mesh)) => {
                self.meshes.get(&MeshKey::Shared(mesh)).map_or(Ok(None), KnownMesh::placed)
            }
            (ClothColliderShape::DeformingMesh, _) => Ok(None),
            (ClothColliderShape::Cuboid { .. }, _) => Ok(Some(self.cube.placed())),
            _ => Ok(Some(self.rod.placed())),
        }
    }

    /// A box that was never sheared has no mesh.
    fn key_of(&self, entity: Entity, source: Unsheared) -> Option<MeshKey> {
        match source {
            _ if self.forms.contains_key(&entity) => Some(MeshKey::Sheared(entity)),
            Unsheared::Mesh(id) => Some(MeshKey::Shared(id)),
            Unsheared::Cuboid(_) => None,
        }
    }

    /// Marks the mesh that a collider uses. A collider that has been sheared keeps its own mesh, so that one which turns
    /// through square is never without.
    fn note_use(&mut self, entity: Entity, source: Unsheared, shear: Mat3) {
        let form = ShearedForm { source, shear };
        let is_outdated =
            self.forms.get(&entity).map_or(shear != Mat3::IDENTITY, |it| !it.is_like(&form));
        self.forms.extend(is_outdated.then_some((entity, form)));
        if let Some(key) = self.key_of(entity, source) {
            let mesh = self.meshes.entry(key).or_default();
            (mesh.is_used, mesh.is_read) = (true, mesh.is_read && !is_outdated);
        }
    }

    /// Has all that was made from an asset read again, if it `is_modified` or has failed.
    fn outdate(&mut self, id: AssetId<Mesh>, is_modified: bool) {
        let sheared = self.forms.iter().filter(|it| it.1.source == Unsheared::Mesh(id));
        for key in sheared.map(|it| MeshKey::Sheared(*it.0)).chain([MeshKey::Shared(id)]) {
            if let Some(mesh) = self.meshes.get_mut(&key) {
                // A file that failed to load arrives as a new asset once it is mended.
                mesh.is_read &= mesh.problem.is_none() && !is_modified;
            }
        }
    }

    /// Gives the shapes room anew if the backend has changed, and says whether it has.
    fn follow_backend(&mut self, backend: &Backend) -> bool {
        let is_new = self.epoch.replace(backend.epoch) != Some(backend.epoch);
        if is_new {
            for shape in [&mut self.rod, &mut self.cube] {
                shape.take_back();
                shape.hand_over(&backend.arenas, &mut { Allowance::UNLIMITED });
            }
            self.meshes.values_mut().for_each(KnownMesh::take_back);
        }
        is_new
    }
}

/// What colliders' meshes are made from.
#[derive(SystemParam)]
pub(crate) struct ColliderSources<'w, 's> {
    colliders:
        Query<'w, 's, (Entity, &'static ClothCollider, Option<&'static Mesh3d>), Allow<Disabled>>,
    shears: Shears<'w, 's>,
    meshes: MeshSource<'w>,
    events: Option<MessageReader<'w, 's, AssetEvent<Mesh>>>,
}

pub(crate) fn read_collider_meshes(
    mut known: ResMut<ColliderMeshes>,
    ColliderSources { colliders, shears, meshes, mut events }: ColliderSources,
    backend: Res<Backend>,
    budget: Res<ClothBudget>,
    mut stats: ResMut<ClothStats>,
) {
    let known = &mut *known;
    let mut has_changed = known.follow_backend(&backend);
    for event in events.iter_mut().flat_map(MessageReader::read) {
        if let AssetEvent::Added { id } | AssetEvent::Modified { id } = event {
            known.outdate(*id, event.is_modified(*id));
        }
    }

    let upload_room = backend.solver.as_ref().map_or(usize::MAX, |it| it.upload_room());
    let mut allowance = if *budget == ClothBudget::Unlimited {
        Allowance::UNLIMITED
    } else {
        Allowance::new(upload_room)
    };
    let uses = || {
        colliders.iter().filter_map(|(entity, collider, handle)| {
            let source = match collider.shape {
                ClothColliderShape::Mesh => Unsheared::Mesh(handle?.id()),
                ClothColliderShape::Cuboid { size } if collider.check().is_ok() => {
                    Unsheared::Cuboid(size)
                }
                _ => return None,
            };
            Some((entity, source, handle))
        })
    };
    uses().for_each(|(entity, source, _)| known.note_use(entity, source, shears.of(entity)));
    let count = known.meshes.len();
    known.meshes.retain(|_, mesh| mesh.is_used);
    known.forms.retain(|&it, _| known.meshes.contains_key(&MeshKey::Sheared(it)));
    has_changed |= known.meshes.len() != count;

    known.are_loading = false;
    for (entity, source, handle) in uses() {
        let Some(key) = known.key_of(entity, source) else { continue };
        let Some(mesh) = known.meshes.get_mut(&key).filter(|it| it.is_used) else {
            continue;
        };
        mesh.is_used = false;
        if mesh.is_due() {
            let (cuboid, handle) = match source {
                Unsheared::Cuboid(size) => (Some(Mesh::from(Cuboid::from_size(size))), None),
                Unsheared::Mesh(_) => (None, handle),
            };
            match handle.map_or(Ok(cuboid.as_ref()), |it| meshes.read(it)).transpose() {
                None if handle.is_some_and(|it| meshes.is_loading(it)) => known.are_loading = true,
                read => {
                    let read = read.unwrap_or(Err(missing_asset()));
                    let sheared = match (key, &read) {
                        (MeshKey::Sheared(entity), Ok(plain)) => known.forms[&entity].apply(plain),
                        _ => None,
                    };
                    mesh.read(sheared.as_ref().map_or(read, Ok), &mut allowance);
                    has_changed = true;
                }
            }
        }
        has_changed |= mesh.advance(&backend.arenas, &mut allowance);
        stats.background_jobs += u32::from(mesh.is_indexing());
    }
    if has_changed {
        let own = [&known.rod, &known.cube].into_iter().filter_map(Shape::part);
        known.bvhs = own.chain(known.meshes.values().flat_map(KnownMesh::parts)).collect();
    }
}
