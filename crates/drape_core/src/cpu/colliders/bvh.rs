//! Tests sixteen boxes at once against the nodes of a collider's BVH. `geometry/bvh.rs` walks it.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::clearance::FAR;
use crate::{
    abi::SEAM_OVERLAP,
    geometry::{BvhNode, BvhQuery},
    simd::lanes::*,
};

/// The lanes whose boxes overlap the node's.
#[inline(always)]
pub(crate) fn overlaps<S: Simd>(
    node: &BvhNode,
    center: Vectors<S>,
    half_size: Vectors<S>,
) -> Mask<S> {
    let [x, y, z] = three!(axis =>
        (center.0[axis] - node.center[axis]).abs() - half_size.0[axis] - node.half_size[axis]);
    x.max(y).max(z).simd_le(0.0)
}

/// One box around those of `lanes`: a BVH's inner nodes are tested much sooner against that.
#[inline(always)]
pub(crate) fn wanted_by<S: Simd>(
    lanes: Mask<S>,
    center: Vectors<S>,
    half_size: Vectors<S>,
    sharpness: Vec2,
) -> BvhQuery {
    let far = Floats::splat(center.0[0].simd, FAR);
    let low = Vec3A::from(
        three!(axis => lanes.select(center.0[axis] - half_size.0[axis], far).reduce_min()),
    );
    let high = Vec3A::from(
        three!(axis => lanes.select(center.0[axis] + half_size.0[axis], -far).reduce_max()),
    );
    BvhQuery { center: low.midpoint(high), half_size: 0.5 * (high - low) + SEAM_OVERLAP, sharpness }
}
