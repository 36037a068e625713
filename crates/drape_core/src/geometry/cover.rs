//! Covers a piece of a body's surface with a few tapered capsules, where one will not do: a torso is wider than deep.
//!
//! The capsules are kept inside the piece's convex hull, slightly grown, so that none holds cloth off the body. Where the
//! piece is open, because the next bone's flesh goes on, the hull is open too.

use std::f32::consts::PI;

use bevy_math::prelude::*;

use super::capsules::{FittedCapsule, fit_capsule};

const SAMPLES: usize = 192;
/// The directions in which the hull may have a face.
const DIRECTIONS: usize = 72;
/// How far a capsule may stand out of the hull, as a share of its radius.
const OVERHANG: f32 = 0.07;
/// A piece is covered once at most this share of its surface is outside, by over this share of its thickness.
const BARE_SHARE: f32 = 0.04;
const TOLERANCE: f32 = 0.04;
/// The cosine within which the surface must face a direction for the hull to end there.
const FACING_COSINE: f32 = 0.75;

/// A point of the surface, and its normal. Each stands for the same area.
type Sample = [Vec3A; 2];

/// At most `most` capsules. There are none if the triangles enclose nothing.
pub fn cover_with_capsules(triangles: &[[Vec3; 3]], most: usize) -> Vec<FittedCapsule> {
    let Some(single) = fit_capsule(triangles) else { return Vec::new() };
    let samples = sample_surface(triangles);
    let thickness = single.radii[0].midpoint(single.radii[1]);
    let is_covered = |gaps: &[f32]| {
        let bare = gaps.iter().filter(|&&it| it > TOLERANCE * thickness).count();
        bare as f32 <= BARE_SHARE * gaps.len() as f32
    };
    let endless = vec![f32::MAX; samples.len()];
    let single_gaps: Vec<f32> = gaps_left(&single, &samples, &endless).collect();
    let Some(hull) = Hull::of(&samples, triangles).filter(|_| !is_covered(&single_gaps)) else {
        return vec![single];
    };

    let cost = |gaps: &[f32]| gaps.iter().map(|it| it * it).sum::<f32>();
    let (mut capsules, mut gaps) = (Vec::new(), endless);
    while capsules.len() < most && !is_covered(&gaps) {
        // The first lies along the piece, and each later one reaches for the barest place.
        let barest = (0..gaps.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b])).unwrap_or(0);
        let first_guess = match capsules.is_empty() {
            true => single.ends.map(Vec3A::from),
            false => [0.4, 0.7].map(|it| hull.center.lerp(samples[barest][0], it)),
        };
        let capsule = hull.best_capsule(first_guess, &samples, &gaps);
        let left: Vec<f32> = gaps_left(&capsule, &samples, &gaps).collect();
        if cost(&left) > 0.9 * cost(&gaps) {
            break;
        }
        capsules.push(capsule);
        gaps = left;
    }
    if cost(&gaps) < cost(&single_gaps) { capsules } else { vec![single] }
}

/// How far each sample is outside both a capsule and what left `gaps`.
fn gaps_left(
    capsule: &FittedCapsule,
    samples: &[Sample],
    gaps: &[f32],
) -> impl Iterator<Item = f32> {
    samples.iter().zip(gaps).map(|(sample, &gap)| match gap > 0.0 {
        true => capsule.distance(sample[0].into()).clamp(0.0, gap),
        false => 0.0,
    })
}

/// Spreads points evenly by area, at low-discrepancy places within their triangles.
fn sample_surface(triangles: &[[Vec3; 3]]) -> Vec<Sample> {
    let area_normal = |&[a, b, c]: &[Vec3; 3]| (b - a).cross(c - a);
    let stride = triangles.iter().map(|it| area_normal(it).length()).sum::<f32>() / SAMPLES as f32;
    let (mut samples, mut covered) = (Vec::new(), 0.0);
    for triangle @ &[a, b, c] in triangles {
        covered += area_normal(triangle).length();
        while samples.len() < SAMPLES && (samples.len() as f32 + 0.5) * stride < covered {
            let place = (samples.len() as f32 * Vec2::new(0.754_877_7, 0.569_840_3) + 0.3).fract();
            let place = if place.element_sum() > 1.0 { 1.0 - place } else { place };
            let point = a + place.x * (b - a) + place.y * (c - a);
            samples.push([point.into(), area_normal(triangle).normalize_or_zero().into()]);
        }
    }
    samples
}

struct Hull {
    /// Each face's outward normal, and its distance from the origin.
    faces: Vec<(Vec3A, f32)>,
    center: Vec3A,
    /// The distance from the centre to the furthest corner.
    reach: f32,
}

impl Hull {
    /// `None` for a flat piece.
    fn of(samples: &[Sample], triangles: &[[Vec3; 3]]) -> Option<Self> {
        let center = samples.iter().map(|it| it[0]).sum::<Vec3A>() / samples.len() as f32;
        let corners = triangles.as_flattened().iter().map(|&it| center.distance(it.into()));
        let reach = corners.reduce(f32::max)?;
        // The surface's own normals give faces that lie flat on a box or along a limb.
        let own = samples.iter().step_by(4).map(|it| it[1] * it[1].dot(it[0] - center).signum());
        let even = (0..DIRECTIONS).map(|index| {
            let height = 1.0 - (2 * index + 1) as f32 / DIRECTIONS as f32;
            let around = Vec2::from_angle(index as f32 * PI * (3.0 - 5.0_f32.sqrt()));
            Vec3A::from((around * (1.0 - height * height).sqrt()).extend(height))
        });
        let face = |normal: Vec3A| {
            let heights = || samples.iter().map(|it| normal.dot(it[0] - center));
            let height = heights().fold(0.0, f32::max);
            let facing = heights().zip(samples).filter(|(own, sample)| {
                *own > 0.6 * height && sample[1].dot(normal).abs() > FACING_COSINE
            });
            let is_closed = facing.count() >= 3;
            (normal, normal.dot(center) + height + if is_closed { 0.0 } else { 0.6 * reach })
        };
        let hull = Self { faces: own.chain(even).map(face).collect(), center, reach };
        (hull.radius_at(center) > 0.02 * reach).then_some(hull)
    }

    /// The radius of the largest ball there, which is negative outside.
    fn radius_at(&self, point: Vec3A) -> f32 {
        let depths = self.faces.iter().map(|&(normal, distance)| distance - normal.dot(point));
        (1.0 + OVERHANG) * depths.fold(f32::MAX, f32::min)
    }

    /// Moves a capsule's ends, by pattern search, to where it leaves the least gaps.
    fn best_capsule(&self, ends: [Vec3A; 2], samples: &[Sample], gaps: &[f32]) -> FittedCapsule {
        let cost = |capsule: &FittedCapsule| -> f32 {
            gaps_left(capsule, samples, gaps).map(|it| it * it).sum()
        };
        let least_radius = 0.02 * self.reach;
        let ends = ends.map(|it| if self.radius_at(it) > least_radius { it } else { self.center });
        let mut best =
            FittedCapsule { ends: ends.map(Vec3::from), radii: ends.map(|it| self.radius_at(it)) };
        let (mut least_cost, mut stride) = (cost(&best), 0.25 * self.reach);
        while stride > 0.01 * self.reach {
            let cost_before = least_cost;
            for (end, direction) in
                (0..12).map(|it| (it / 6, Vec3::AXES[it % 3] * [1.0, -1.0][it / 3 % 2]))
            {
                let mut moved = best;
                moved.ends[end] += stride * direction;
                moved.radii[end] = self.radius_at(moved.ends[end].into());
                let moved_cost =
                    if moved.radii[end] > least_radius { cost(&moved) } else { f32::MAX };
                if moved_cost < least_cost {
                    (best, least_cost) = (moved, moved_cost);
                }
            }
            if least_cost >= 0.98 * cost_before {
                stride *= 0.5;
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The side of an elliptic cylinder along Y, with these half axes.
    fn tube(half: Vec3) -> Vec<[Vec3; 3]> {
        let corner = |side: u32, y: f32| {
            let around = Vec2::from_angle(side as f32 * PI / 16.0);
            half * Vec3::new(around.x, y, around.y)
        };
        let quads = (0..32).map(|it| {
            [(it, -1.0), (it, 1.0), (it + 1, 1.0), (it + 1, -1.0)].map(|it| corner(it.0, it.1))
        });
        quads.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()
    }

    #[test]
    fn a_short_barrel_and_a_flat_chest_are_covered_and_not_overhung() {
        for half in [Vec3::new(0.4, 0.12, 0.37), Vec3::new(0.2, 0.15, 0.11)] {
            let capsules = cover_with_capsules(&tube(half), 5);
            let distance =
                |point: Vec3| capsules.iter().map(|it| it.distance(point)).fold(f32::MAX, f32::min);
            let samples = sample_surface(&tube(half));
            let distances: Vec<f32> =
                samples.iter().map(|it| distance(it[0].into()) / half.z).collect();
            let bare = distances.iter().filter(|&&it| it > 0.1).count();
            assert!(bare < SAMPLES / 10, "{bare} for {half}");
            assert!(distances.iter().all(|&it| it > -0.13), "{distances:?}");
        }
    }
}
