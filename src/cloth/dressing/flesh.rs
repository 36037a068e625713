//! Shares a character's drawn surface out among its bones.

use std::collections::BTreeMap;

use bevy::{
    ecs::{entity::EntityHashSet, query::QueryData, system::SystemParam},
    mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    prelude::*,
};
use drape_core::{
    bake::Influences,
    geometry::{area_of, bounding_box, spread_points},
};

use super::wearers::Hierarchy;
use crate::cloth::{
    components::{Cloth, ClothDetail, ClothParticles, ClothParts, ClothProblem, ClothSkin, Fabric},
    rest::{RestData, VertexHost, read_influences, read_surface},
    runtime::{BuildStage, BuildState, MeshSource, current_pose},
};

/// A rigid mesh on a bare bone is a head, and no sword or book, if it is at least this stout, has this share of the body's
/// area, and stands over the skeleton's root within this cosine.
const LEAST_STOUTNESS: f32 = 0.3;
const LEAST_RIGID_SHARE: f32 = 0.05;
const UPRIGHT_COSINE: f32 = 0.95;
/// The points of one garment that a fit heeds.
const CLOTHING_POINTS: usize = 768;
/// How far cloth can swing out of a collider, for each metre from its pins; and as a share of its size, the room that it
/// needs at the pins.
const SWING_SHARE: f32 = 0.1;
const ROOM_AT_PINS: f32 = 0.015;

/// One bone's part of a character, in the bone's own space.
#[derive(Default)]
pub(super) struct Flesh {
    /// The triangles of the body that the bone does most to move.
    pub triangles: Vec<[Vec3; 3]>,
    /// Points of the garments, each with how deep it may lie in a collider.
    pub clothing: Vec<(Vec3, f32)>,
    /// Whether any vertex of body or garment is weighted to the bone.
    pub is_weighted: bool,
}

impl Flesh {
    fn add_clothing(&mut self, clothing: &[(Vec3, f32)], bone_from_mesh: Mat4) {
        let scale = bone_from_mesh.determinant().abs().cbrt();
        self.clothing.extend(
            clothing.iter().map(|it| (bone_from_mesh.transform_point3(it.0), scale * it.1)),
        );
    }
}

/// [`Flesh::clothing`] for the free part of one garment, in its mesh's space.
fn sample_clothing(rest: &RestData, particles: &ClothParticles) -> Vec<(Vec3, f32)> {
    let (baked, positions) = (&rest.baked, &particles.positions);
    let is_pinned = |it: &u32| baked.pin_groups[*it as usize].is_some();
    let free = baked.triangles().iter().filter(|it| !it.iter().all(is_pinned));
    let point = |particle: u32| positions[baked.original_of(particle) as usize];
    let triangles: Vec<[Vec3; 3]> = free.clone().map(|it| it.map(point)).collect();
    let pins: Vec<Vec3> = free.flatten().copied().filter(is_pinned).map(point).collect();
    let [low, high] = bounding_box(triangles.as_flattened().iter().copied());
    let (size, pins) = (low.distance(high), pins.iter().step_by(1 + pins.len() / CLOTHING_POINTS));
    let with_slack = |[point, _]: [Vec3; 2]| {
        let from_pins = pins.clone().fold(size, |least, it| least.min(it.distance(point)));
        (point, SWING_SHARE * from_pins - ROOM_AT_PINS * size)
    };
    spread_points(&triangles, CLOTHING_POINTS).into_iter().map(with_slack).collect()
}

pub(super) type Body = BTreeMap<Entity, Flesh>;

pub(super) fn skin_area(body: &Body) -> f32 {
    body.values().map(|it| area_of(&it.triangles)).sum()
}

#[derive(QueryData)]
struct Drawer {
    mesh: Option<&'static Mesh3d>,
    skinned: Option<&'static SkinnedMesh>,
    skin: Option<&'static ClothSkin>,
    cloth: Option<&'static Cloth>,
    parts: Option<&'static ClothParts>,
    detail: Option<&'static ClothDetail>,
    fabric: Option<&'static Fabric>,
    state: Option<&'static BuildState>,
    built: Option<(&'static RestData, &'static ClothParticles)>,
}

impl DrawerItem<'_, '_> {
    /// Whether this is a cloth that is yet to be built, and can be.
    fn is_pending(&self) -> bool {
        let has_failed = self.state.is_some_and(|it| matches!(it.stage, BuildStage::Failed(_)))
            || self.fabric.is_some_and(|it| it.check().is_err());
        self.cloth.is_some() && self.built.is_none() && !has_failed
    }
}

#[derive(SystemParam)]
pub(super) struct Bodies<'w, 's> {
    pub hierarchy: Hierarchy<'w, 's>,
    pub transforms: Query<'w, 's, &'static Transform>,
    world_poses: TransformHelper<'w, 's>,
    drawers: Query<'w, 's, Drawer>,
    meshes: MeshSource<'w>,
    bindposes: Option<Res<'w, Assets<SkinnedMeshInverseBindposes>>>,
}

impl Bodies<'_, '_> {
    /// Of a garment only the part that is not simulated counts. A mesh that cannot be read is left out, and adds to
    /// `problems`. `None` while a mesh or a skin loads, or a garment is built.
    pub fn read(&self, entities: &[Entity], problems: &mut Vec<ClothProblem>) -> Option<Body> {
        let skins = self
            .drawers
            .iter_many(entities)
            .filter_map(|it| ClothSkin::newest(it.skinned, it.skin));
        let root = self.hierarchy.common_root(skins.flat_map(|it| it.1).copied());
        let hanging: Vec<Entity> =
            root.into_iter().flat_map(|it| self.hierarchy.children.iter_descendants(it)).collect();
        if self.drawers.iter_many(entities.iter().chain(&hanging)).any(|it| it.is_pending()) {
            return None;
        }
        let parts = self.drawers.iter_many(entities).filter_map(|it| it.cloth.and(it.parts));
        let parts: EntityHashSet = parts.flat_map(|it| &it.0).map(|it| it.entity).collect();
        let mut body = Body::new();
        for drawer in self.drawers.iter_many(entities.iter().filter(|it| !parts.contains(*it))) {
            let Some((bindposes, joints)) =
                ClothSkin::newest(drawer.skinned, drawer.cloth.and(drawer.skin))
            else {
                continue;
            };
            let bindposes = self.bindposes.as_ref()?.get(bindposes)?;
            let (handles, hosts): (Vec<&Handle<Mesh>>, _) = match (drawer.cloth, drawer.built) {
                (None, _) => (drawer.mesh.iter().map(|it| &it.0).collect(), None),
                (Some(Cloth::Mesh(own)), Some((rest, particles))) => {
                    let clothing = sample_clothing(rest, particles);
                    for (&joint, &bindpose) in joints.iter().zip(bindposes.iter()) {
                        body.entry(joint).or_default().add_clothing(&clothing, bindpose);
                    }
                    let parts =
                        drawer.parts.filter(|_| drawer.detail.is_none_or(|it| it.drawn.is_none()));
                    let parts = parts.into_iter().flat_map(|it| &it.0).map(|it| &it.mesh);
                    ([own].into_iter().chain(parts).collect(), Some(&rest.reduction.hosts[..]))
                }
                (Some(_), _) => continue,
            };
            let mut first = 0;
            for handle in handles {
                let Ok(mesh) = self.meshes.read(handle).map_err(|it| problems.push(it)) else {
                    continue;
                };
                let mesh = mesh?;
                let is_body = |vertex: u32| {
                    hosts.is_none_or(|it| {
                        matches!(it.get(first + vertex as usize), Some(VertexHost::Pose(_)))
                    })
                };
                match add_skinned(&mut body, mesh, joints, bindposes, is_body) {
                    Ok(()) => first += mesh.count_vertices(),
                    Err(problem) => problems.push(problem),
                }
            }
        }
        self.add_rigid(&mut body);
        self.add_hanging(&mut body, &hanging);
        Some(body)
    }

    fn pose_of(&self, entity: Entity) -> Option<Mat4> {
        current_pose(&self.world_poses, entity).map(|it| it.to_matrix())
    }

    /// Notes the garments among `entities` that hang on a bone and have no skin.
    fn add_hanging(&self, body: &mut Body, entities: &[Entity]) {
        for &entity in entities {
            if let Ok(DrawerItem {
                built: Some((rest, particles)), skinned: None, skin: None, ..
            }) = self.drawers.get(entity)
                && let Some(pose) = self.pose_of(entity)
            {
                let clothing = sample_clothing(rest, particles);
                for (&joint, flesh) in body.iter_mut() {
                    self.pose_of(joint)
                        .into_iter()
                        .for_each(|it| flesh.add_clothing(&clothing, it.inverse() * pose));
                }
            }
        }
    }

    /// Low-poly figures often have a head that is a child of its bone, and not skinned.
    fn add_rigid(&self, body: &mut Body) {
        let least_area = LEAST_RIGID_SHARE * skin_area(body);
        let root = self.hierarchy.common_root(body.keys().copied()).and_then(|it| self.pose_of(it));
        let is_upright = |joint: &Entity| {
            let arm = self
                .pose_of(*joint)
                .zip(root)
                .map(|(own, root)| (own.w_axis - root.w_axis).truncate());
            arm.is_some_and(|it| it.y >= UPRIGHT_COSINE * it.length())
        };
        let bare = body.iter().filter(|it| it.1.triangles.is_empty()).map(|it| *it.0);
        for joint in bare.filter(is_upright).collect::<Vec<_>>() {
            let (mut pending, mut triangles) = (vec![(joint, Transform::IDENTITY)], Vec::new());
            while let Some((entity, place)) = pending.pop() {
                let children = self.hierarchy.children.get(entity).into_iter().flatten();
                let children = children.filter(|it| !body.contains_key(it));
                pending.extend(
                    children.filter_map(|&it| Some((it, place * *self.transforms.get(it).ok()?))),
                );
                let drawer = self.drawers.get(entity).ok();
                let mesh = drawer
                    .filter(|it| it.cloth.is_none() && it.skinned.is_none())
                    .and_then(|it| it.mesh);
                if let Some(Ok(surface)) =
                    mesh.and_then(|it| self.meshes.read(it).ok()?).map(read_surface)
                {
                    let corners =
                        |face: &[u32; 3]| face.map(|it| place * surface.positions[it as usize]);
                    triangles.extend(surface.faces.iter().map(corners));
                }
            }
            let [low, high] = bounding_box(triangles.as_flattened().iter().copied());
            let is_stout =
                (high - low).min_element() > LEAST_STOUTNESS * (high - low).max_element();
            if is_stout && area_of(&triangles) > least_area {
                body.entry(joint).or_default().triangles = triangles;
            }
        }
    }
}

fn add_skinned(
    body: &mut Body,
    mesh: &Mesh,
    joints: &[Entity],
    bindposes: &[Mat4],
    is_body: impl Fn(u32) -> bool,
) -> Result<(), ClothProblem> {
    let surface = read_surface(mesh)?;
    let influences = read_influences(mesh, joints.len().min(bindposes.len()))?;
    joints.iter().for_each(|&it| _ = body.entry(it).or_default());
    for face in surface.faces {
        let parts = face.iter().flat_map(|&it| influences[it as usize].parts());
        let joint = usize::from(Influences::blend(parts).anchors[0]);
        let flesh = body.entry(joints[joint]).or_default();
        flesh.is_weighted = true;
        if face.into_iter().all(&is_body) {
            flesh.triangles.push(
                face.map(|it| bindposes[joint].transform_point3(surface.positions[it as usize])),
            );
        }
    }
    Ok(())
}
