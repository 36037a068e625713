//! Garments and bodies as artists make them.

use std::f32::consts::TAU;

use bevy::{
    mesh::{
        VertexAttributeValues::Uint16x4,
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    prelude::*,
};
use bevy_drape::prelude::*;
use drape_support::grid::Grid;

use crate::rig::*;

/// A grid whose vertex at each UV is at `place`.
pub fn surface(columns: u32, rows: u32, place: impl Fn(Vec2) -> Vec3) -> Grid {
    let mut grid = Grid::new(Vec2::ONE, UVec2::new(columns, rows));
    grid.positions = grid.uvs.iter().map(|&it| place(it)).collect();
    grid
}

/// An open tube from `top` straight down, with the radii of both ends.
pub fn tube(top: Vec3, length: f32, radii: [f32; 2], vertices: [u32; 2]) -> Grid {
    surface(vertices[0], vertices[1], |uv| {
        let outwards = Quat::from_rotation_y(TAU * uv.x.fract()) * Vec3::Z;
        top + outwards * radii[0].lerp(radii[1], uv.y) - Vec3::Y * length * uv.y
    })
}

pub fn merged(meshes: impl IntoIterator<Item = Mesh>) -> Mesh {
    let merge = |mut all: Mesh, mesh: Mesh| all.merge(&mesh).map(|()| all).unwrap();
    meshes.into_iter().reduce(merge).unwrap()
}

pub fn on_joint(mesh: Mesh, joint: u16) -> Mesh {
    let count = mesh.count_vertices();
    mesh.with_inserted_attribute(
        Mesh::ATTRIBUTE_JOINT_INDEX,
        Uint16x4(vec![[joint, 0, 0, 0]; count]),
    )
    .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[1.0_f32, 0.0, 0.0, 0.0]; count])
}

/// The places of a [`Skeleton`]'s joints: hips, chest, and each leg's thigh and shin.
pub const JOINTS: [Vec3; 6] = [
    Vec3::new(0.0, 1.0, 0.0),
    Vec3::new(0.0, 1.1, 0.0),
    Vec3::new(-0.08, 0.9, 0.0),
    Vec3::new(-0.08, 0.5, 0.0),
    Vec3::new(0.08, 0.9, 0.0),
    Vec3::new(0.08, 0.5, 0.0),
];

pub struct Skeleton {
    pub root: Entity,
    pub skin: SkinnedMesh,
}

impl Skeleton {
    pub fn new(rig: &mut Rig, place: Transform) -> Self {
        let (root, mut joints) = (rig.spawn((place, Visibility::default())), Vec::<Entity>::new());
        for (at, parent) in
            JOINTS.into_iter().zip([None, Some(0), Some(0), Some(2), Some(0), Some(4)])
        {
            let (parent, from) = parent.map_or((root, Vec3::ZERO), |it| (joints[it], JOINTS[it]));
            joints.push(rig.spawn((
                Transform::from_translation(at - from),
                Visibility::default(),
                ChildOf(parent),
            )));
        }
        let bindposes = SkinnedMeshInverseBindposes::from(
            JOINTS.map(|it| Mat4::from_translation(-it)).to_vec(),
        );
        Self {
            root,
            skin: SkinnedMesh { inverse_bindposes: rig.world_mut().add_asset(bindposes), joints },
        }
    }

    pub fn add_body(&self, rig: &mut Rig, mesh: Mesh) -> Entity {
        let mesh = Mesh3d(rig.world_mut().add_asset(mesh));
        rig.spawn((mesh, self.skin.clone(), ChildOf(self.root)))
    }

    pub fn add_garment(&self, rig: &mut Rig, mesh: Mesh, pins: Pins) -> Entity {
        let cloth = rig.mesh(mesh);
        rig.cloth((cloth, pins, self.skin.clone(), ChildOf(self.root)))
    }
}

/// A chest that is wider than deep, and two shins. Nothing is modelled between them.
pub fn chest_and_shins() -> Mesh {
    let chest =
        tube(Vec3::Y * 1.5, 0.45, [0.11; 2], [17, 6]).mesh().scaled_by(Vec3::new(1.7, 1.0, 1.0));
    let shin = |joint: u16| {
        on_joint(tube(JOINTS[joint as usize], 0.45, [0.06, 0.045], [13, 6]).mesh(), joint)
    };
    merged([on_joint(chest, 1), shin(3), shin(5)])
}

/// From the waist to the knees, on the hips.
pub fn skirt(vertices: [u32; 2]) -> Mesh {
    on_joint(tube(Vec3::Y * 1.05, 0.5, [0.17, 0.27], vertices).mesh(), 0)
}

pub fn pinned_positions(rig: &Rig, cloth: Entity) -> Vec<Vec3> {
    let particles = (0..).zip(rig.positions(cloth));
    particles.filter(|it| rig.get::<ClothInfo>(cloth).is_pinned(it.0)).map(|it| it.1).collect()
}
