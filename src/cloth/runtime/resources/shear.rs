//! Takes apart a pose that a `Transform` cannot hold: that of an entity which is turned under an unevenly scaled parent.

use bevy::{math::Affine3A, prelude::*};

/// The greatest cosine between two axes that count as square, and the least change of a shear that counts as one. It is
/// a millimetre in each metre.
pub(crate) const LEAST_SHEAR: f32 = 1e-3;

/// A pose as a shear, followed by a transform.
#[derive(Clone, Copy)]
pub(crate) struct ShearedPose {
    pub transform: Transform,
    pub shear: Mat3,
}

impl ShearedPose {
    /// The transform keeps the Y axis, which a capsule lies along, and the length of each axis.
    pub fn new(pose: &GlobalTransform) -> Self {
        if !is_sheared(pose) {
            return Self { transform: pose.compute_transform(), shear: Mat3::IDENTITY };
        }
        let axes = Mat3::from(pose.affine().matrix3);
        let lengths = [axes.x_axis, axes.y_axis, axes.z_axis].map(Vec3::length);
        let scale = Vec3::from(lengths) * Vec3::ONE.with_x(axes.determinant().signum());
        let y = axes.y_axis / scale.y;
        let z = (axes.x_axis / scale.x).cross(y).normalize_or(y.any_orthonormal_vector());
        let turn = Mat3::from_cols(y.cross(z), y, z);
        let rotation = Quat::from_mat3(&turn).normalize();
        Self {
            transform: Transform { translation: pose.translation(), rotation, scale },
            shear: Mat3::from_diagonal(scale.recip()) * turn.transpose() * axes,
        }
    }

    pub fn lerp(self, end: Self, fraction: f32) -> GlobalTransform {
        let (from, to) = (self.transform, end.transform);
        let between = GlobalTransform::from(Transform {
            translation: from.translation + fraction * (to.translation - from.translation),
            rotation: from.rotation.slerp(to.rotation, fraction).normalize(),
            scale: from.scale.lerp(to.scale, fraction),
        });
        match self.shear + (end.shear - self.shear) * fraction {
            shear if shear == Mat3::IDENTITY => between,
            shear => (between.affine() * Affine3A::from_mat3(shear)).into(),
        }
    }
}

pub(crate) fn is_sheared(pose: &GlobalTransform) -> bool {
    let Mat3A { x_axis, y_axis, z_axis } = pose.affine().matrix3;
    [[x_axis, y_axis], [y_axis, z_axis], [z_axis, x_axis]].iter().any(|[a, b]| {
        a.dot(*b).powi(2) > LEAST_SHEAR * LEAST_SHEAR * a.length_squared() * b.length_squared()
    })
}
