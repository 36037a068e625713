//! Turns a collider's shape and its motion during one step into the solvers' record.

use bevy::prelude::*;
use bytemuck::Zeroable;
use drape_core::abi::{
    CollisionFilter, DEFORMING, PLANE, ROUNDED_BOX, SHELL, SOLID, SweptCollider, TAPERED,
    split_metres,
};

use crate::cloth::{
    components::{ClothCollider, ClothColliderShape},
    runtime::{ShearedPose, is_sheared},
};

/// Cells up to this share of a radius cannot let a round collider through, and need only keep a
/// little further off.
pub(crate) const FINE_SHARE: f32 = 0.5;

/// `FINE_SHARE` for a tapered capsule. Those are limbs, whose garments stretch little and are too many to
/// test by the triangle. Even the coarsest of these cells must stretch by half to let one through.
const FINE_SHARE_FOR_LIMBS: f32 = 1.5;

/// In m: the furthest that `FINE_SHARE_FOR_LIMBS` may keep a garment off a limb.
const WIDEST_GAP: f32 = 0.02;

/// A mesh's scale that changes by a smaller share in a step has only been rounded.
const LEAST_GROWTH: f32 = 1e-5;

/// In m: beyond any cloth.
const ENDLESS: f32 = 1e30;

/// Where a collider's BVHs lie among all, and what is known of them.
#[derive(Clone, Copy)]
pub(crate) struct PlacedBvh {
    /// `NONE` while the shape is being indexed.
    pub first_entry: u32,
    pub is_solid: bool,
    /// The corners of the shape's box, before the scale.
    pub corners: [Vec3; 2],
}

/// A collider's `pose` without its shear. A plane and a capsule's axis stay where that has them, and a box or a mesh has been
/// indexed with it.
pub(crate) fn place_of(collider: &ClothCollider, pose: GlobalTransform) -> Transform {
    let mut pose = pose.affine();
    match collider.shape {
        // Its vertices are posed in this very frame.
        ClothColliderShape::DeformingMesh => {
            return GlobalTransform::from(pose).compute_transform();
        }
        ClothColliderShape::Plane if is_sheared(&pose.into()) => {
            pose.matrix3.y_axis = pose.matrix3.inverse().row(1);
        }
        _ => {}
    }
    ShearedPose::new(&pose.into()).transform
}

/// A collider that moves from `start` to `end` during one step.
pub(crate) fn sweep_collider(
    collider: &ClothCollider,
    shape: &PlacedBvh,
    filter: CollisionFilter,
    [start, end]: [Transform; 2],
) -> SweptCollider {
    // A sheared transform has no rotation of unit length.
    let [start, end] = [start, end].map(|it| it.with_rotation(it.rotation.normalize()));
    let factors = end.scale.abs();
    let (mut slope, mut swelling) = (0.0, 0.0);
    let (kind, scale, radius) = match collider.shape {
        ClothColliderShape::Plane => (PLANE, Vec3::ZERO, 0.0),
        ClothColliderShape::Sphere { radius } => {
            (ROUNDED_BOX, Vec3::ZERO, radius * factors.max_element())
        }
        ClothColliderShape::Capsule { radius, length } => {
            (ROUNDED_BOX, Vec3::Y * 0.5 * length * factors.y, radius * factors.xz().max_element())
        }
        ClothColliderShape::TaperedCapsule { bottom_radius, top_radius, length } => {
            let [bottom, top] =
                [bottom_radius, top_radius].map(|it| it * factors.xz().max_element());
            let length = (length * factors.y).max(1e-9);
            // Any steeper, and the larger end holds the smaller.
            slope = ((bottom - top) * end.scale.y.signum() / length).clamp(-0.99, 0.99);
            swelling = slope.abs() * length;
            (TAPERED, Vec3::Y * 0.5 * length, bottom.max(top) - swelling)
        }
        ClothColliderShape::Cuboid { size } => (ROUNDED_BOX, 0.5 * size * factors, 0.0),
        ClothColliderShape::DeformingMesh => (DEFORMING, Vec3::ONE, 0.0),
        ClothColliderShape::Mesh => (if shape.is_solid { SOLID } else { SHELL }, end.scale, 0.0),
    };
    let turn = end.rotation * start.rotation.inverse();
    // The product of a rotation and its inverse is not exactly the identity.
    let turn = match start.rotation == end.rotation {
        true => Vec3::ZERO,
        false => (if turn.w < 0.0 { -turn } else { turn }).to_scaled_axis(),
    };
    let travel = end.translation - start.translation;
    // Cloth is moved out of a convex shape that has overtaken it, but a mesh's faces must sweep it along.
    let ratios = end.scale / start.scale;
    let grows = matches!(kind, SHELL | SOLID)
        && ratios.min_element() > 0.0
        && !ratios.abs_diff_eq(Vec3::ONE, LEAST_GROWTH);
    let growth = if grows { end.scale - start.scale } else { Vec3::ZERO };

    let [low, high] = shape.corners.map(|corner| corner * scale);
    let spread = (shape.corners[0].abs().max(shape.corners[1].abs()) * growth).length();
    let arm = low.abs().max(high.abs()).length();
    // The arc of a turn bulges beyond its ends, and world positions are rounded.
    let bulge = arm * turn.length_squared() / 8.0;
    let margin = radius + swelling + bulge + spread + 1e-6 * start.translation.abs().max_element();
    let [first, last] = [start, end].map(|pose| {
        let center = pose.translation + pose.rotation * low.midpoint(high);
        let half_size = Mat3::from_quat(pose.rotation).abs() * (0.5 * (high - low).abs());
        let half_size = half_size + if kind == PLANE { ENDLESS } else { margin };
        [center - half_size, center + half_size]
    });
    let (origin, offset) = split_metres(start.translation.as_dvec3());
    SweptCollider {
        rotation: start.rotation.to_array(),
        origin,
        kind,
        offset,
        friction: collider.friction.unwrap_or(-1.0),
        travel,
        radius,
        turn,
        finest_edge_cell: finest_edge_cell(kind, radius),
        scale,
        growth,
        first_entry: shape.first_entry,
        low: first[0].min(last[0]),
        sweep: travel.length() + turn.length() * arm + spread,
        high: first[1].max(last[1]),
        slope,
        layers: filter.layers,
        wearer: filter.wearer,
        space: filter.space,
        arm: arm + radius + swelling,
        ..Zeroable::zeroed()
    }
}

/// In m: cloth with cells over this size is tested against the collider's feature edges.
fn finest_edge_cell(kind: u32, radius: f32) -> f32 {
    let for_limbs = (FINE_SHARE_FOR_LIMBS * radius).min((4.0 * WIDEST_GAP * radius).sqrt());
    match kind {
        PLANE | DEFORMING => ENDLESS,
        TAPERED => for_limbs.max(FINE_SHARE * radius),
        _ => FINE_SHARE * radius,
    }
}
