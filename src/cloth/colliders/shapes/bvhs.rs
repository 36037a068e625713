//! Keeps the BVHs of the meshes that colliders use. Colliders with one mesh share its BVH.

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashMap, prelude::*};
use drape_core::{frame::Bvhs, geometry::ColliderMesh};

use super::{
    indexing::{Allowance, KnownMesh, Shape},
    mesh_source::{missing_asset, missing_component},
    swept::PlacedBvh,
};
use crate::cloth::{
    components::{ClothBudget, ClothCollider, ClothColliderShape, ClothProblem, ClothStats},
    runtime::MeshSource,
    solver::Backend,
};

#[derive(Resource)]
pub(crate) struct ColliderMeshes {
    pub(crate) bvhs: Bvhs,
    /// Some collider's mesh is on its way from a file.
    pub(crate) are_loading: bool,
    rod: Shape,
    cube: Shape,
    meshes: HashMap<AssetId<Mesh>, KnownMesh>,
    /// The `Backend::epoch` whose room the shapes have.
    epoch: Option<u32>,
}

impl Default for ColliderMeshes {
    fn default() -> Self {
        let [rod, cube] = [ColliderMesh::rod(), ColliderMesh::cube()].map(Shape::from);
        Self { bvhs: default(), are_loading: false, rod, cube, meshes: default(), epoch: None }
    }
}

impl ColliderMeshes {
    /// Where the collider's BVHs lie, or `None` while its mesh loads. A mesh that deforms has none here.
    pub(crate) fn bvh_of(
        &self,
        collider: &ClothCollider,
        mesh: Option<AssetId<Mesh>>,
    ) -> Result<Option<PlacedBvh>, ClothProblem> {
        match (collider.shape, mesh) {
            (ClothColliderShape::Mesh, None) => Err(missing_component()),
            (ClothColliderShape::Mesh, Some(mesh)) => {
                self.meshes.get(&mesh).map_or(Ok(None), KnownMesh::placed)
            }
            (ClothColliderShape::DeformingMesh, _) => Ok(None),
            (ClothColliderShape::Cuboid { .. }, _) => Ok(Some(self.cube.placed())),
            _ => Ok(Some(self.rod.placed())),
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

pub(crate) fn read_collider_meshes(
    mut known: ResMut<ColliderMeshes>,
    colliders: Query<(&ClothCollider, &Mesh3d), Allow<Disabled>>,
    meshes: MeshSource,
    mut events: Option<MessageReader<AssetEvent<Mesh>>>,
    backend: Res<Backend>,
    budget: Res<ClothBudget>,
    mut stats: ResMut<ClothStats>,
) {
    let known = &mut *known;
    let mut has_changed = known.follow_backend(&backend);
    for event in events.iter_mut().flat_map(MessageReader::read) {
        if let AssetEvent::Added { id } | AssetEvent::Modified { id } = event
            && let Some(mesh) = known.meshes.get_mut(id)
        {
            // A file that failed to load arrives as a new asset once it is mended.
            mesh.is_read &= mesh.problem.is_none() && !event.is_modified(*id);
        }
    }

    let upload_room = backend.solver.as_ref().map_or(usize::MAX, |it| it.upload_room());
    let mut allowance = if *budget == ClothBudget::Unlimited {
        Allowance::UNLIMITED
    } else {
        Allowance::new(upload_room)
    };
    let handles =
        || colliders.iter().filter(|it| it.0.shape == ClothColliderShape::Mesh).map(|it| it.1);
    handles().for_each(|it| known.meshes.entry(it.id()).or_default().is_used = true);
    let count = known.meshes.len();
    known.meshes.retain(|_, mesh| mesh.is_used);
    has_changed |= known.meshes.len() != count;

    known.are_loading = false;
    for handle in handles() {
        let Some(mesh) = known.meshes.get_mut(&handle.id()).filter(|it| it.is_used) else {
            continue;
        };
        mesh.is_used = false;
        if mesh.is_due() {
            match meshes.read(handle).transpose() {
                None if meshes.is_loading(handle) => known.are_loading = true,
                read => {
                    mesh.read(read.unwrap_or(Err(missing_asset())), &mut allowance);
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
