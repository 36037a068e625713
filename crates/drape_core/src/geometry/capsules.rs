//! Fits a tapered capsule to a piece of a body's surface.

use bevy_math::prelude::*;

use super::{bounding_box, triangles::spread_points};

/// A capsule grows until it holds all of a limb with this share of its radius to spare. Its tips stay on
/// the limb's, so on a limb with round ends it grows as far as [`OVERHANG`] allows.
const SPARE: f32 = 0.03;
/// A capsule that stood out of a flat chest would hold a cape off it, and pull against the cape's pins. So it
/// passes the innermost fifth of the surface by no more than this share of its radius.
const OVERHANG: f32 = 0.1;

/// The hull of two spheres.
#[derive(Clone, Copy)]
pub struct FittedCapsule {
    pub ends: [Vec3; 2],
    pub radii: [f32; 2],
}

impl FittedCapsule {
    /// The share of the way along the core that is nearest to `point`, and the distance from there.
    fn nearest(&self, point: Vec3) -> (f32, f32) {
        let (arm, axis) = (point - self.ends[0], self.ends[1] - self.ends[0]);
        let share = (arm.dot(axis) / axis.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        (share, arm.distance(share * axis))
    }

    /// How far `point` is outside, or a little more on a steep taper. It is negative inside.
    pub fn distance(&self, point: Vec3) -> f32 {
        let (share, distance) = self.nearest(point);
        distance - self.radii[0].lerp(self.radii[1], share)
    }

    /// Narrows the capsule, most at the nearer end, until `point` is no deeper inside than `slack`, and well off its core.
    /// A radius may turn negative.
    pub fn keep_clear_of(&mut self, point: Vec3, slack: f32) {
        let widest = |distance: f32| distance + slack.min(0.4 * distance);
        for (radius, end) in self.radii.iter_mut().zip(self.ends) {
            *radius = radius.min(widest(end.distance(point)));
        }
        let (share, distance) = self.nearest(point);
        let depth = self.radii[0].lerp(self.radii[1], share) - widest(distance);
        let weights = Vec2::new(1.0 - share, share);
        self.radii =
            (Vec2::from(self.radii) - weights * depth.max(0.0) / weights.length_squared()).into();
    }
}

/// The value that `share` of the weight lies under. A sample is a value and its weight.
fn quantile(samples: impl Iterator<Item = (f32, f32)>, share: f32) -> Option<f32> {
    let mut samples: Vec<(f32, f32)> = samples.collect();
    samples.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = share * samples.iter().map(|it| it.1).sum::<f32>();
    samples.into_iter().find_map(|(value, weight)| {
        left -= weight;
        (left <= 0.0).then_some(value)
    })
}

/// Points of the surface, and the areas that they stand for.
fn weighted_samples(triangles: &[[Vec3; 3]]) -> Vec<(Vec3, f32)> {
    let [low, high] = bounding_box(triangles.as_flattened().iter().copied());
    let spans_all = |&[a, b, c]: &[Vec3; 3]| {
        a.distance(b).max(b.distance(c)).max(c.distance(a)) > 0.75 * (high - low).max_element()
    };
    // A limb of one ring of faces has edges only at its ends and its middle.
    if triangles.iter().any(spans_all) {
        return spread_points(triangles, 256).into_iter().map(|it| (it[0], 1.0)).collect();
    }
    // The middles of the edges integrate a square exactly.
    let middles = |&[a, b, c]: &[Vec3; 3]| {
        [a.midpoint(b), b.midpoint(c), c.midpoint(a)].map(|it| (it, (b - a).cross(c - a).length()))
    };
    triangles.iter().flat_map(middles).collect()
}

/// `None` if the triangles enclose nothing.
pub(super) fn fit_capsule(triangles: &[[Vec3; 3]]) -> Option<FittedCapsule> {
    let samples = weighted_samples(triangles);
    let total: f32 = samples.iter().map(|it| it.1).sum();
    let center = samples.iter().map(|&(point, area)| point * area).sum::<Vec3>() / total;
    let mut covariance = Mat3::ZERO;
    for &(point, area) in &samples {
        let arm = point - center;
        covariance += Mat3::from_cols(arm * arm.x, arm * arm.y, arm * arm.z) * area;
    }
    // Power iteration: squaring leaves only the principal axis.
    for _ in 0..12 {
        covariance /= covariance.x_axis.x + covariance.y_axis.y + covariance.z_axis.z;
        covariance *= covariance;
    }
    let columns = [covariance.x_axis, covariance.y_axis, covariance.z_axis];
    let axis =
        columns.into_iter().max_by(|a, b| a.length().total_cmp(&b.length()))?.try_normalize()?;

    let along = |point: Vec3| (point - center).dot(axis);
    let reaches = triangles.as_flattened().iter().map(|&it| along(it));
    let tips = [reaches.clone().reduce(f32::min)?, reaches.reduce(f32::max)?];
    let (middle, half_length) = (tips[0].midpoint(tips[1]), 0.5 * (tips[1] - tips[0]));
    let radial_distances = samples
        .iter()
        .map(|&(it, area)| ((it - center).reject_from_normalized(axis).length(), area));
    let mut radii = [quantile(radial_distances, 0.5)?; 2];
    let mut centers = tips;
    for _ in 0..8 {
        centers = [tips[0] + radii[0].min(half_length), tips[1] - radii[1].min(half_length)];
        let heights = samples.iter().map(|&(point, area)| {
            let share =
                ((along(point) - centers[0]) / (centers[1] - centers[0]).max(1e-9)).clamp(0.0, 1.0);
            let core = center + axis * centers[0].lerp(centers[1], share);
            (along(point) > middle, point.distance(core) - radii[0].lerp(radii[1], share), area)
        });
        let heights: Vec<(bool, f32, f32)> = heights.collect();
        for (end, radius) in radii.iter_mut().enumerate() {
            let heights = heights.iter().filter(|it| it.0 == (end == 1)).map(|it| (it.1, it.2));
            let [inner, outer] = [0.2, 0.98].map(|it| quantile(heights.clone(), it).unwrap_or(0.0));
            *radius +=
                (outer + SPARE * *radius).min(inner + OVERHANG * *radius).max(-0.5 * *radius);
        }
    }
    let ends = centers.map(|it| center + axis * it);
    (radii[0].min(radii[1]) > 0.02 * half_length).then_some(FittedCapsule { ends, radii })
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use super::*;

    #[test]
    fn it_finds_a_known_capsule_and_none_for_a_sliver() {
        let turn = Quat::from_euler(EulerRot::XYZ, 0.3, 1.0, 2.0);
        let taper = |it: Vec3| {
            let core = Vec3::Y * it.y.clamp(-0.25, 0.25);
            core + (it - core) * (1.0 - 0.8 * core.y)
        };
        // A capsule along Y, of radius 0.1 and length 0.5: 9 rings on each cap and 7 between them.
        let vertex = |ring: u32, side: u32| {
            let latitude = (ring.min(8) + ring.saturating_sub(16)) as f32 / 16.0 * PI - 0.5 * PI;
            let core = Vec3::Y * ((ring.clamp(8, 16) - 8) as f32 / 16.0 - 0.25);
            let outwards = Quat::from_rotation_y(side as f32 / 16.0 * PI)
                * Vec2::from_angle(latitude).extend(0.0);
            turn * taper(core + 0.1 * outwards) + Vec3::X
        };
        let triangles: Vec<[Vec3; 3]> = (0..24 * 32)
            .flat_map(|quad| {
                let [a, b, c, d] = [[0, 0], [0, 1], [1, 1], [1, 0]]
                    .map(|[up, round]| vertex(quad / 32 + up, quad % 32 + round));
                [[a, b, c], [a, c, d]]
            })
            .collect();
        let FittedCapsule { ends, radii } = fit_capsule(&triangles).unwrap();
        for (end, radius) in ends.into_iter().zip(radii) {
            let local = turn.inverse() * (end - Vec3::X);
            let tip = if local.y < 0.0 { 0.37 } else { 0.33 };
            assert!(
                local.xz().length() < 1e-3 && (local.y.abs() + radius - tip).abs() < 0.005,
                "{local}"
            );
            assert!(
                (1.0..1.13).contains(&(radius / (0.1 - 0.08 * local.y))),
                "{radius} at {local}"
            );
        }
        assert!(fit_capsule(&[[Vec3::ZERO, Vec3::X, Vec3::X * 2.0]]).is_none());
    }
}
