//! A deforming mesh at one moment.

use bevy::{math::Affine3A, prelude::*};

use super::source::DeformingSource;
use crate::cloth::components::ClothProblem;

/// In m. Poses that differ by less are one: that is the rounding of a body which moves rigidly.
const LEAST_CHANGE: f32 = 2e-6;

/// All that decides a shape.
#[derive(Default)]
pub(super) struct MeshPose {
    /// The map from the mesh to its rigid frame for each of `DeformingSource::joints`, or one for a mesh without a skin.
    pub maps: Vec<Affine3A>,
    pub weights: Vec<f32>,
}

impl MeshPose {
    /// `radius` is how far the mesh reaches from its own origin.
    pub fn is_like(&self, other: &Self, radius: f32) -> bool {
        let is_near = |(a, b): (&Affine3A, &Affine3A)| {
            a.matrix3.abs_diff_eq(b.matrix3, LEAST_CHANGE / radius)
                && a.translation.abs_diff_eq(b.translation, LEAST_CHANGE)
        };
        self.weights == other.weights
            && self.maps.len() == other.maps.len()
            && self.maps.iter().zip(&other.maps).all(is_near)
    }
}

#[derive(Default)]
pub(super) struct Shape {
    pub pose: MeshPose,
    /// In m, in the rigid frame.
    pub points: Vec<Vec3A>,
}

impl Shape {
    /// Morphs and then skins, as the renderer does.
    pub fn new(source: &DeformingSource, pose: MeshPose) -> Result<Self, ClothProblem> {
        let mut points = source.points.clone();
        for (target, &weight) in source.morphs.iter().zip(&pose.weights).filter(|it| *it.1 != 0.0) {
            target.iter().for_each(|&(point, offset)| points[point as usize] += weight * offset);
        }
        if let [map] = pose.maps[..] {
            points.iter_mut().for_each(|it| *it = map.transform_point3a(*it));
        } else {
            for (point, influences) in points.iter_mut().zip(&source.influences) {
                let by_joint = |(joint, weight): (u16, f32)| {
                    weight * pose.maps[usize::from(joint)].transform_point3a(*point)
                };
                *point = influences.parts().map(by_joint).sum();
            }
        }
        if !points.iter().all(|it| it.is_finite()) {
            let cause =
                "a joint, a bind pose or a morph target makes it NaN or infinite; repair that";
            return Err(ClothProblem::UnusableMesh(cause.into()));
        }
        Ok(Self { pose, points })
    }

    /// Whether the pose turns the mesh's faces round.
    pub fn is_mirrored(&self) -> bool {
        self.pose.maps.iter().map(|it| it.matrix3.determinant()).sum::<f32>() < 0.0
    }

    /// In m: the furthest that a point is from its place in `other`.
    pub fn distance_to(&self, other: &Self) -> f32 {
        let squares = self.points.iter().zip(&other.points).map(|(a, b)| a.distance_squared(*b));
        if std::ptr::eq(self, other) { 0.0 } else { squares.fold(0.0, f32::max).sqrt() }
    }
}
