//! A convex collider as a core with a thickness around it.

use bevy::prelude::*;
use drape_core::{
    abi::{ROUNDED_BOX, SweptCollider, TAPERED},
    geometry::closest_barycentric,
};

/// Projecting onto two convex shapes in turn closes in on their nearest points. It is slow only where they are
/// nearly parallel, and there any pair is about as near.
const PROJECTIONS: u32 = 24;

#[derive(Clone, Copy)]
pub(super) struct Limb {
    pub pose: Isometry3d,
    /// In m: the half size of the core, which is a point for a ball and a segment for a capsule.
    pub core: Vec3,
    /// In m: the thickness around the core's middle.
    pub radius: f32,
    /// As `SweptCollider::slope`.
    pub slope: f32,
    pub is_box: bool,
}

impl Limb {
    /// The collider as it ends its sweep, unless it is a plane or a mesh.
    pub fn new(collider: &SweptCollider) -> Option<Self> {
        let SweptCollider { scale, slope, .. } = *collider;
        let is_box = collider.radius == 0.0;
        let inset = if is_box { scale.min_element() } else { 0.0 };
        let rotation = Quat::from_scaled_axis(collider.turn) * Quat::from_array(collider.rotation);
        let center = collider.origin.as_vec3() + (collider.offset + collider.travel);
        matches!(collider.kind, ROUNDED_BOX | TAPERED).then(|| Self {
            pose: Isometry3d::new(center, rotation),
            core: scale - inset,
            radius: collider.radius + slope.abs() * scale.y + inset,
            slope,
            is_box,
        })
    }

    pub fn capsule(start: Vec3, end: Vec3, radius: f32) -> Self {
        let rotation = Quat::from_rotation_arc(Vec3::Y, (end - start).normalize_or(Vec3::Y));
        let (pose, core) =
            (Isometry3d::new(start.midpoint(end), rotation), 0.5 * start.distance(end) * Vec3::Y);
        Self { pose, core, radius, slope: 0.0, is_box: false }
    }

    pub fn to_local(self, point: Vec3) -> Vec3 {
        self.pose.inverse_transform_point(point).into()
    }

    /// The point of the core that is nearest to `point`. Both are in the world.
    pub fn nearest_on_core(&self, point: Vec3) -> Vec3 {
        self.pose * self.to_local(point).clamp(-self.core, self.core)
    }

    /// In m, and negative inside. It takes no account of the taper, or of a box's corners.
    pub fn distance_to(&self, point: Vec3) -> f32 {
        self.nearest_on_core(point).distance(point) - self.radius
    }

    /// The nearest points of this core and of `other`'s. Of equally near ones it gives those near `guess`.
    pub fn nearest_cores(&self, other: &Self, guess: Vec3) -> [Vec3; 2] {
        (0..PROJECTIONS).fold([guess; 2], |[own, _], _| {
            let others = other.nearest_on_core(own);
            [self.nearest_on_core(others), others]
        })
    }

    /// Whether a triangle comes within `distance` of the core.
    pub fn is_core_near(&self, corners: [Vec3; 3], distance: f32) -> bool {
        let mut point = corners[0];
        let span = point.distance(corners[1]).max(point.distance(corners[2]));
        self.nearest_on_core(point).distance(point) < distance + span
            && (0..PROJECTIONS).any(|_| {
                let on_core = self.nearest_on_core(point);
                point = nearest_on_triangle(corners, on_core);
                point.distance(on_core) < distance
            })
    }
}

pub(super) fn nearest_on_triangle(corners: [Vec3; 3], point: Vec3) -> Vec3 {
    let [a, b, c] = corners.map(|it| it - point);
    let arms = Mat3::from_cols(a, b, c);
    point + arms * closest_barycentric(arms)
}
