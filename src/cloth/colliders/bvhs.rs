//! Keeps the BVHs of the meshes that colliders use. Colliders with one mesh share its BVH.

use std::sync::Arc;

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashMap, prelude::*};
use drape_core::{abi::BvhEntry, geometry::ColliderMesh};

use super::{mesh_source::build_collider_mesh, swept::PlacedBvh};
use crate::cloth::{
    components::{ClothCollider, ClothColliderShape, ClothProblem},
    runtime::MeshSource,
    solver::Backend,
};

#[derive(Resource)]
pub(super) struct ColliderMeshes {
    /// The BVHs of all shapes, end to end.
    pub(super) bvhs: Arc<[BvhEntry]>,
    /// Some collider's mesh is on its way from a file.
    pub(super) are_loading: bool,
    rod: PlacedBvh,
    cube: PlacedBvh,
    /// The length of the rod's and the cube's BVHs, which come first.
    own_length: usize,
    meshes: HashMap<AssetId<Mesh>, KnownMesh>,
    /// The bytes that the BVHs were fitted into.
    room: u64,
}

/// A mesh that some collider uses.
struct KnownMesh {
    /// Where the mesh's BVHs lie, and their length.
    shape: Result<(PlacedBvh, usize), ClothProblem>,
    is_used: bool,
}

impl Default for ColliderMeshes {
    fn default() -> Self {
        let mut bvhs = Vec::new();
        let [rod, cube] =
            [ColliderMesh::rod(), ColliderMesh::cube()].map(|it| place(it, &mut bvhs).0);
        let (own_length, bvhs) = (bvhs.len(), bvhs.into());
        Self { bvhs, are_loading: false, rod, cube, own_length, meshes: default(), room: 0 }
    }
}

fn place(shape: ColliderMesh, bvhs: &mut Vec<BvhEntry>) -> (PlacedBvh, usize) {
    let ColliderMesh { entries, is_solid, low, high } = shape;
    let placed = PlacedBvh { first_entry: bvhs.len() as u32, is_solid, corners: [low, high] };
    bvhs.extend(&entries);
    (placed, entries.len())
}

impl ColliderMeshes {
    /// Where the collider's BVHs lie, or `None` while its mesh loads.
    pub(super) fn bvh_of(
        &self,
        collider: &ClothCollider,
        mesh: Option<AssetId<Mesh>>,
    ) -> Result<Option<PlacedBvh>, ClothProblem> {
        match (collider.shape, mesh) {
            (ClothColliderShape::Mesh, None) => Err(ClothProblem::UnusableMesh(
                "the collider's entity has no `Mesh3d`; add one, or put the collider on the child \
                 that has it"
                    .into(),
            )),
            (ClothColliderShape::Mesh, Some(mesh)) => {
                let known = self.meshes.get(&mesh);
                known.map(|it| it.shape.clone().map(|it| it.0)).transpose()
            }
            (ClothColliderShape::Cuboid { .. }, _) => Ok(Some(self.cube)),
            _ => Ok(Some(self.rod)),
        }
    }

    /// Lays out anew the BVHs that are kept, and then the `fresh` ones, as far as they fit.
    fn repack(&mut self, fresh: Vec<(AssetId<Mesh>, Result<ColliderMesh, ClothProblem>)>) {
        let (mut bvhs, limit) = (self.bvhs[..self.own_length].to_vec(), self.room);
        let check_room = |bvhs: &[BvhEntry], more: &[BvhEntry]| {
            let what = "bytes of mesh, at about 250 a triangle";
            let fits = (size_of_val(bvhs) + size_of_val(more)) as u64 <= limit;
            fits.then_some(()).ok_or(ClothProblem::TooManyObstacles { what, limit })
        };
        for known in self.meshes.values_mut() {
            known.shape = known.shape.clone().and_then(|(shape, length)| {
                let entries = &self.bvhs[shape.first_entry as usize..][..length];
                check_room(&bvhs, entries)?;
                let moved = PlacedBvh { first_entry: bvhs.len() as u32, ..shape };
                bvhs.extend(entries);
                Ok((moved, length))
            });
        }
        for (mesh, shape) in fresh {
            let shape = shape.and_then(|shape| {
                check_room(&bvhs, &shape.entries)?;
                Ok(place(shape, &mut bvhs))
            });
            self.meshes.insert(mesh, KnownMesh { shape, is_used: false });
        }
        self.bvhs = bvhs.into();
    }
}

/// A BVH is built in the frame that its mesh arrives, so that no cloth falls through meanwhile.
pub(super) fn read_collider_meshes(
    mut known: ResMut<ColliderMeshes>,
    colliders: Query<(&ClothCollider, &Mesh3d), Allow<Disabled>>,
    meshes: MeshSource,
    mut events: Option<MessageReader<AssetEvent<Mesh>>>,
    backend: Res<Backend>,
) {
    let count = known.meshes.len();
    // The other half of the buffer holds each step's colliders.
    let room = backend.arenas.buffer_bytes / 2;
    let has_new_room = std::mem::replace(&mut known.room, room) != room;
    for event in events.iter_mut().flat_map(MessageReader::read) {
        if let AssetEvent::Added { id } | AssetEvent::Modified { id } = event {
            // A file that failed to load arrives as a new asset once it is mended.
            let has_failed = matches!(known.meshes.get(id), Some(KnownMesh { shape: Err(_), .. }));
            if has_failed || event.is_modified(*id) {
                known.meshes.remove(id);
            }
        }
    }
    let colliders = || colliders.iter().filter(|it| it.0.shape == ClothColliderShape::Mesh);
    for (_, mesh) in colliders() {
        known.meshes.entry(mesh.id()).and_modify(|known| known.is_used = true);
    }
    known.meshes.retain(|_, known| std::mem::take(&mut known.is_used));
    let has_changed = has_new_room || known.meshes.len() != count;
    if has_changed {
        known
            .meshes
            .retain(|_, it| !matches!(it.shape, Err(ClothProblem::TooManyObstacles { .. })));
    }

    let mut fresh = Vec::new();
    known.are_loading = false;
    for (_, mesh) in colliders() {
        if known.meshes.contains_key(&mesh.id()) || fresh.iter().any(|(id, _)| *id == mesh.id()) {
            continue;
        }
        match meshes.read(mesh).transpose() {
            Some(read) => fresh.push((mesh.id(), read.and_then(build_collider_mesh))),
            None if meshes.is_loading(mesh) => known.are_loading = true,
            None => {
                let cause = "it is not among the assets, and is not loading; add it or load it";
                fresh.push((mesh.id(), Err(ClothProblem::UnusableMesh(cause.into()))));
            }
        }
    }
    if has_changed || !fresh.is_empty() {
        known.repack(fresh);
    }
}
