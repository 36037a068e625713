//! Shares a character's drawn surface out among its bones.

use std::collections::BTreeMap;

use bevy::{
    ecs::{entity::EntityHashSet, query::QueryData, system::SystemParam},
    mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    prelude::*,
};
use drape_core::{bake::Influences, geometry::bounding_box};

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
/// The most particles of one garment that a fit heeds.
const MOST_CLOTHING: usize = 512;
/// Cloth within this share of its size from a pin has too little slack to get out of a collider.
const HELD_REACH: f32 = 0.08;

/// One bone's part of a character, in the bone's own space.
#[derive(Default)]
pub(super) struct Flesh {
    /// The triangles of the body that the bone does most to move.
    pub triangles: Vec<[Vec3; 3]>,
    /// Some particles of the garments, and those of them that are beside pins.
    pub clothing: Vec<Vec3>,
    pub held_clothing: Vec<Vec3>,
    /// Whether any vertex of body or garment is weighted to the bone.
    pub is_weighted: bool,
}

impl Flesh {
    fn add_clothing(&mut self, clothing: &[(Vec3, bool)], bone_from_mesh: Mat4) {
        for &(point, is_held) in clothing {
            self.clothing.push(bone_from_mesh.transform_point3(point));
            self.held_clothing.extend(self.clothing.last().filter(|_| is_held));
        }
    }
}

/// Some of a garment's particles, and whether each is near both a pin and free cloth.
fn sample_clothing(rest: &RestData, particles: &ClothParticles) -> Vec<(Vec3, bool)> {
    let points =
        particles.positions.iter().copied().zip(rest.baked.pin_groups.iter().map(Option::is_some));
    let [low, high] = bounding_box(particles.positions.iter().copied());
    let (pins, free): (Vec<_>, Vec<_>) = points.partition(|it| it.1);
    let thinned = |all: Vec<(Vec3, bool)>| -> Vec<Vec3> {
        all.iter().step_by(1 + 2 * all.len() / MOST_CLOTHING).map(|it| it.0).collect()
    };
    let (pins, free) = (thinned(pins), thinned(free));
    let gap = |point: Vec3, others: &[Vec3]| {
        others.iter().fold(f32::MAX, |least, it| least.min(it.distance(point)))
    };
    let reach = HELD_REACH * low.distance(high);
    // On a coarse mesh the first free row is further off than that.
    let first_row = pins.iter().fold(f32::MAX, |least, &it| least.min(gap(it, &free)));
    let of_pins = pins.iter().map(|&it| (it, gap(it, &free) < (1.5 * first_row).max(0.5 * reach)));
    of_pins.chain(free.iter().map(|&it| (it, gap(it, &pins) < reach))).collect()
}

pub(super) type Body = BTreeMap<Entity, Flesh>;

pub(super) fn area_of(triangles: &[[Vec3; 3]]) -> f32 {
    triangles.iter().map(|&[a, b, c]| 0.5 * (b - a).cross(c - a).length()).sum()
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
    /// Of a garment only the part that is not simulated counts. `None` while a mesh or a skin loads, or a garment is built.
    pub fn read(&self, entities: &[Entity]) -> Result<Option<Body>, ClothProblem> {
        let parts = self.drawers.iter_many(entities).filter_map(|it| it.cloth.and(it.parts));
        let parts: EntityHashSet = parts.flat_map(|it| &it.0).map(|it| it.entity).collect();
        let mut body = Body::new();
        for drawer in self.drawers.iter_many(entities.iter().filter(|it| !parts.contains(*it))) {
            let Some((bindposes, joints)) =
                ClothSkin::newest(drawer.skinned, drawer.cloth.and(drawer.skin))
            else {
                continue;
            };
            let Some(bindposes) = self.bindposes.as_ref().and_then(|it| it.get(bindposes)) else {
                return Ok(None);
            };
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
                (Some(Cloth::Mesh(_)), None) if drawer.is_pending() => return Ok(None),
                (Some(_), _) => continue,
            };
            let mut first = 0;
            for handle in handles {
                let Some(mesh) = self.meshes.read(handle)? else { return Ok(None) };
                let is_body = |vertex: u32| {
                    hosts.is_none_or(|it| {
                        matches!(it.get(first + vertex as usize), Some(VertexHost::Pose(_)))
                    })
                };
                add_skinned(&mut body, mesh, joints, bindposes, is_body)?;
                first += mesh.count_vertices();
            }
        }
        self.add_rigid(&mut body);
        Ok(self.add_hanging(&mut body).map(|()| body))
    }

    fn pose_of(&self, entity: Entity) -> Option<Mat4> {
        current_pose(&self.world_poses, entity).map(|it| it.to_matrix())
    }

    /// Notes the garments that hang on a bone and have no skin. `None` while one is built.
    fn add_hanging(&self, body: &mut Body) -> Option<()> {
        let root = self.hierarchy.common_root(body.keys().copied());
        for entity in root.into_iter().flat_map(|it| self.hierarchy.children.iter_descendants(it)) {
            let Ok(drawer) = self.drawers.get(entity) else { continue };
            if drawer.is_pending() {
                return None;
            }
            if let (Some((rest, particles)), None, None) =
                (drawer.built, drawer.skinned, drawer.skin)
            {
                let (clothing, pose) = (sample_clothing(rest, particles), self.pose_of(entity)?);
                for (&joint, flesh) in body.iter_mut() {
                    self.pose_of(joint)
                        .into_iter()
                        .for_each(|it| flesh.add_clothing(&clothing, it.inverse() * pose));
                }
            }
        }
        Some(())
    }

    /// Low-poly figures often have a head that is a child of its bone, and not skinned.
    fn add_rigid(&self, body: &mut Body) {
        let least_area =
            LEAST_RIGID_SHARE * body.values().map(|it| area_of(&it.triangles)).sum::<f32>();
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
