//! Turns [`FitClothColliders`] into capsules on bones.

use std::collections::BTreeMap;

use bevy::{
    ecs::system::SystemParam,
    mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    prelude::*,
};
use drape_core::{
    bake::Influences,
    geometry::{FittedCapsule, fit_capsule},
};

use crate::cloth::{
    components::{Cloth, ClothCollider, ClothLayers, ClothProblem, FitClothColliders},
    rest::{read_influences, read_surface},
    runtime::{MeshSource, Reporter},
};

/// A bone with less of the body's surface than this, such as a finger's, is not worth a collider.
const LEAST_AREA_SHARE: f32 = 0.005;

/// The triangles that each joint does most to move, in its own space.
type Pieces = BTreeMap<Entity, Vec<[Vec3; 3]>>;

#[derive(SystemParam)]
pub(super) struct SkinnedBodies<'w, 's> {
    children: Query<'w, 's, &'static Children>,
    skinned: Query<'w, 's, (&'static Mesh3d, &'static SkinnedMesh), Without<Cloth>>,
    meshes: MeshSource<'w>,
    bindposes: Option<Res<'w, Assets<SkinnedMeshInverseBindposes>>>,
}

pub(super) fn fit_colliders(
    mut commands: Commands,
    requests: Query<(Entity, &FitClothColliders, Option<&ClothLayers>)>,
    bodies: SkinnedBodies,
    mut reporter: Reporter,
) {
    for (entity, request, layers) in &requests {
        let Some(pieces) = bodies.split_by_joint(entity).transpose() else { continue };
        commands.entity(entity).try_remove::<FitClothColliders>();
        let pieces = pieces
            .inspect_err(|problem| reporter.report(Some(entity), problem))
            .unwrap_or_default();
        let area = |piece: &Vec<[Vec3; 3]>| {
            piece.iter().map(|&[a, b, c]| (b - a).cross(c - a).length()).sum::<f32>()
        };
        let least_area = LEAST_AREA_SHARE * pieces.values().map(area).sum::<f32>();
        for (&joint, piece) in pieces.iter().filter(|it| area(it.1) >= least_area) {
            let Some(FittedCapsule { ends: [bottom, top], radii }) = fit_capsule(piece) else {
                continue;
            };
            let collider = ClothCollider::tapered_capsule(radii[0], radii[1], bottom.distance(top));
            let upright = Quat::from_rotation_arc(Vec3::Y, (top - bottom).normalize_or(Vec3::Y));
            commands.spawn((
                collider.with_friction(request.friction),
                layers.copied().unwrap_or_default(),
                Transform::from_translation(bottom.midpoint(top)).with_rotation(upright),
                ChildOf(joint),
            ));
        }
    }
}

impl SkinnedBodies<'_, '_> {
    /// `None` while a mesh or a skin loads.
    fn split_by_joint(&self, root: Entity) -> Result<Option<Pieces>, ClothProblem> {
        let mut pieces = Pieces::new();
        for (mesh, skin) in
            self.skinned.iter_many(self.children.iter_descendants(root).chain([root]))
        {
            let mesh = self.meshes.read(mesh)?;
            let bindposes = self.bindposes.as_ref().and_then(|it| it.get(&skin.inverse_bindposes));
            let (Some(mesh), Some(bindposes)) = (mesh, bindposes) else { return Ok(None) };
            let surface = read_surface(mesh)?;
            let influences = read_influences(mesh, skin.joints.len().min(bindposes.len()))?;
            for face in surface.faces {
                let parts = face.iter().flat_map(|&it| influences[it as usize].parts());
                let joint = usize::from(Influences::blend(parts).anchors[0]);
                let corners = face
                    .map(|it| bindposes[joint].transform_point3(surface.positions[it as usize]));
                pieces.entry(skin.joints[joint]).or_default().push(corners);
            }
        }
        if pieces.is_empty() {
            let cause = "no skinned mesh is on or under it; add `FitClothColliders` once the body has spawned";
            return Err(ClothProblem::UnusableMesh(cause.into()));
        }
        Ok(Some(pieces))
    }
}
