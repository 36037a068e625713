//! Outlines colliders.

use bevy::{color::palettes::css, prelude::*};

use super::{
    ClothInspector, Overlay,
    pen::{InspectorGizmos, Pen},
};
use crate::{
    ClothCollider, ClothColliderShape,
    cloth::{colliders::DeformingMeshes, rest::read_surface},
};

const COLOR: Srgba = css::DARK_ORANGE;
/// In m: how far from its entity a plane is drawn, with a line each half metre.
const PLANE_REACH: i32 = 2;

pub(super) fn draw_colliders(
    inspector: Res<ClothInspector>,
    colliders: Query<(&ClothCollider, &GlobalTransform, Option<&Mesh3d>, Entity)>,
    deforming: Res<DeformingMeshes>,
    poses: Query<&GlobalTransform>,
    meshes: Option<Res<Assets<Mesh>>>,
    mut gizmos: Gizmos<InspectorGizmos>,
) {
    if !inspector.shows(Overlay::Obstacles) {
        return;
    }
    let mut pen = Pen::new(&mut gizmos);
    let usable =
        colliders.iter().filter(|it| it.0.check().is_ok() && it.1.affine().inverse().is_finite());
    for (collider, pose, mesh, entity) in usable {
        // Colliders ignore shear, and stay round under uneven scale.
        let pose = pose.compute_transform();
        let pose = pose.with_rotation(pose.rotation.normalize());
        let (factors, place) = (pose.scale.abs(), |it: Vec3| pose.transform_point(it));
        let mut limb = |length: f32, radii: [f32; 2], factor: f32| {
            let ends = [-0.5, 0.5].map(|it| place(Vec3::Y * it * length));
            draw_limb(&mut pen, ends, radii.map(|it| it * factor), pose.rotation);
        };
        match collider.shape {
            ClothColliderShape::Sphere { radius } => limb(0.0, [radius; 2], factors.max_element()),
            ClothColliderShape::Capsule { radius, length } => {
                limb(length, [radius; 2], factors.xz().max_element());
            }
            ClothColliderShape::TaperedCapsule { bottom_radius, top_radius, length } => {
                limb(length, [bottom_radius, top_radius], factors.xz().max_element());
            }
            ClothColliderShape::Cuboid { size } => pen.cuboid(|it| place((it - 0.5) * size), COLOR),
            ClothColliderShape::Plane => {
                let [x, z] = [Vec3::X, Vec3::Z].map(|it| pose.rotation * it);
                for [along, across] in [[x, z], [z, x]] {
                    for line in -2 * PLANE_REACH..=2 * PLANE_REACH {
                        let middle = pose.translation + 0.5 * line as f32 * across;
                        let half = PLANE_REACH as f32 * along;
                        pen.line(middle - half, middle + half, COLOR);
                    }
                }
            }
            ClothColliderShape::DeformingMesh => {
                let Some(body) = deforming.bodies.get(&entity) else { continue };
                let Ok(frame) = poses.get(body.frame).map(|it| it.compute_transform()) else {
                    continue;
                };
                let frame = Isometry3d::new(frame.translation, frame.rotation.normalize());
                for corners in body.triangles().map(|corners| corners.map(|it| frame * it)) {
                    (0..3).for_each(|it| pen.line(corners[it], corners[(it + 1) % 3], COLOR));
                }
            }
            ClothColliderShape::Mesh => {
                let mesh = mesh.zip(meshes.as_ref()).and_then(|(it, all)| all.get(it));
                let Some(Ok(surface)) = mesh.map(read_surface) else { continue };
                for face in surface.faces {
                    let corners = face.map(|it| place(surface.positions[it as usize]));
                    (0..3).for_each(|it| pen.line(corners[it], corners[(it + 1) % 3], COLOR));
                }
            }
        }
    }
}

/// A ball at each end, and lines between them.
fn draw_limb(pen: &mut Pen, ends: [Vec3; 2], radii: [f32; 2], rotation: Quat) {
    for (end, radius) in ends.into_iter().zip(radii) {
        Vec3::AXES.into_iter().for_each(|axis| pen.ring(end, rotation * axis, radius, COLOR));
    }
    for side in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|it| rotation * it) {
        pen.line(ends[0] + radii[0] * side, ends[1] + radii[1] * side, COLOR);
    }
}
