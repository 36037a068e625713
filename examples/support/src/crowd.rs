//! Figures made in code, each with a skinned cape and eight capsules.

use bevy::{
    mesh::{
        VertexAttributeValues,
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    prelude::*,
};
use bevy_drape::prelude::*;

use crate::{grid::Grid, scenes::InScene};

/// The places of the hips and the two shoulders, which are the cape's joints.
const JOINTS: [Vec3; 3] =
    [Vec3::new(0.0, 1.0, 0.0), Vec3::new(-0.2, 1.45, 0.0), Vec3::new(0.2, 1.45, 0.0)];

/// Makes a figure jog round in a ring, or swings a limb. [`stride`] moves it.
#[derive(Component)]
pub enum Striding {
    /// About this centre.
    Ring(Vec3),
    /// By up to this many radians.
    Swing(f32),
}

/// The entities of one figure.
pub struct Figure {
    /// It stands on the ground, facing +Z.
    pub root: Entity,
    /// The hips, and the two shoulders.
    pub joints: [Entity; 3],
    /// It has 13×23 vertices, and the first 13 are pinned.
    pub cape: Entity,
}

/// A cape on the back of a figure at the origin, weighted to the joints of a [`Figure`].
pub fn cape_mesh() -> Mesh {
    let mut grid = Grid::new(Vec2::new(0.6, 1.0), UVec2::new(13, 23));
    grid.positions.iter_mut().for_each(|it| *it = Vec3::new(-it.x, it.y + 0.95, -0.16));
    let weights: Vec<[f32; 4]> = grid
        .uvs
        .iter()
        .map(|uv| [uv.y, (1.0 - uv.y) * uv.x, (1.0 - uv.y) * (1.0 - uv.x), 0.0])
        .collect();
    let joints = VertexAttributeValues::Uint16x4(vec![[0, 1, 2, 0]; weights.len()]);
    grid.mesh()
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints)
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights)
}

fn skeleton(world: &mut World, place: Transform) -> (Entity, [Entity; 3]) {
    let root = world.spawn((InScene, place, Visibility::default())).id();
    let joints = JOINTS.map(|at| {
        world.spawn((Transform::from_translation(at), Visibility::default(), ChildOf(root))).id()
    });
    (root, joints)
}

/// A figure that stands still, with a cape and no colliders.
pub fn figure(world: &mut World, place: Transform) -> Figure {
    let (root, joints) = skeleton(world, place);
    let bindposes =
        SkinnedMeshInverseBindposes::from(JOINTS.map(|at| Mat4::from_translation(-at)).to_vec());
    let skin = SkinnedMesh { inverse_bindposes: world.add_asset(bindposes), joints: joints.into() };
    let cloth = Cloth::from_mesh(world.add_asset(cape_mesh()));
    let cape = world.spawn((cloth, skin, Pins::vertices(0..13), ChildOf(root))).id();
    Figure { root, joints, cape }
}

/// Figures 4 m apart, ten to a row, who jog at 2 m/s.
pub fn crowd(world: &mut World, count: u32) {
    for center in (0..count).map(ring_center) {
        let Figure { root, joints, .. } =
            figure(world, Transform::from_translation(center + Vec3::NEG_X));
        set_jogging(world, root, joints, center);
    }
}

/// The figure of this index in a [`crowd`], without its cape. It gives the root and the joints.
pub fn bare_jogger(world: &mut World, index: u32) -> (Entity, [Entity; 3]) {
    let center = ring_center(index);
    let (root, joints) = skeleton(world, Transform::from_translation(center + Vec3::NEG_X));
    set_jogging(world, root, joints, center);
    (root, joints)
}

fn ring_center(index: u32) -> Vec3 {
    4.0 * Vec3::new((index % 10) as f32, 0.0, (index / 10) as f32)
}

/// Gives a figure its legs and capsules, and its way round `center`.
fn set_jogging(world: &mut World, root: Entity, joints: [Entity; 3], center: Vec3) {
    world.entity_mut(root).insert(Striding::Ring(center));
    let mut flesh = |joint: Entity, [bottom, top]: [f32; 2], at: Vec2, length: f32| {
        let place = Transform::from_translation(at.extend(0.0));
        world.spawn((ClothCollider::tapered_capsule(bottom, top, length), place, ChildOf(joint)));
    };
    flesh(joints[0], [0.12, 0.14], Vec2::new(0.0, 0.2), 0.35);
    flesh(joints[0], [0.1, 0.1], Vec2::new(0.0, 0.65), 0.05);
    for (shoulder, side) in [(joints[1], -1.0), (joints[2], 1.0)] {
        flesh(shoulder, [0.04, 0.06], Vec2::new(0.04 * side, -0.28), 0.5);
    }
    for (shoulder, side) in [(joints[1], -1.0), (joints[2], 1.0)] {
        world.entity_mut(shoulder).insert(Striding::Swing(0.3 * side));
        let hip = Transform::from_xyz(0.09 * side, -0.1, 0.0);
        let leg = world
            .spawn((hip, Visibility::default(), Striding::Swing(-0.5 * side), ChildOf(joints[0])))
            .id();
        for (radii, height) in [([0.06, 0.09], -0.2), ([0.04, 0.06], -0.62)] {
            let collider = ClothCollider::tapered_capsule(radii[0], radii[1], 0.4);
            world.spawn((collider, Transform::from_xyz(0.0, height, 0.0), ChildOf(leg)));
        }
    }
}

/// Moves everything [`Striding`]. Add it to `Update`.
pub fn stride(mut movers: Query<(&Striding, &mut Transform)>, time: Res<Time>) {
    let seconds = time.elapsed_secs();
    for (striding, mut transform) in &mut movers {
        match *striding {
            Striding::Ring(center) => {
                transform.rotation = Quat::from_rotation_y(2.0 * seconds);
                transform.translation = center + transform.rotation * Vec3::NEG_X;
            }
            Striding::Swing(angle) => {
                transform.rotation = Quat::from_rotation_x(angle * (9.0 * seconds).sin())
            }
        }
    }
}
