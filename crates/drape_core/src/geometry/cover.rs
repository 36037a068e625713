//! Covers a piece of a body's surface with a few tapered capsules, where one will not do: a torso is wider than deep.
//!
//! The capsules are kept inside the piece's convex hull, slightly grown, so that none holds cloth off the body. Where the
//! piece is open, because the next bone's flesh goes on, the hull is open too.

use std::f32::consts::PI;

use bevy_math::prelude::*;

use super::{
    capsules::{FittedCapsule, fit_capsule},
    triangles::{area_of, spread_points},
};

const SAMPLES: usize = 192;
/// The directions in which the hull may have a face, beside those of the surface.
const DIRECTIONS: usize = 48;
/// How far a capsule may stand out of the hull, as a share of the radius of a ball with the piece's area.
const OVERHANG: f32 = 0.1;
/// How far the surface may stand out of the capsules, as a share of the piece's thickness.
const TOLERANCE: f32 = 0.04;
/// A piece is covered once at most this share of its surface is further out.
const BARE_SHARE: f32 = 0.04;
/// The hull is closed in a direction from which this share of the piece's outline shows surface.
const CLOSED_SHARE: f32 = 0.45;
/// As a share of its radius: how much deeper cloth may be in a lone capsule. A waistband is as tight as the skin.
const TIGHTEST_FIT: f32 = 0.2;
/// A corner under clothes shows through them if it is further out than this share of the piece's thickness.
const SHOWING: f32 = 0.15;

/// A point of the surface. Each stands for the same area.
#[derive(Clone, Copy)]
struct Sample {
    point: Vec3A,
    normal: Vec3A,
    /// What a gap here counts for.
    weight: f32,
}

/// At most `most` capsules, and one more for corners that would show through clothes. There are none if the triangles enclose nothing.
///
/// `cloth` has points of the garments, each with how deep in a capsule it may be: cloth that cannot swing out of one
/// shakes. `weight_of` says what a gap counts for at a point, up to 1. A flat piece, such as a hand, is covered as if it
/// were `least_radius` thick, since cloth catches on thinner capsules.
pub fn cover_with_capsules(
    triangles: &[[Vec3; 3]],
    cloth: &[(Vec3, f32)],
    weight_of: impl Fn(Vec3) -> f32,
    least_radius: f32,
    most: usize,
) -> Vec<FittedCapsule> {
    let Some(single) = fit_capsule(triangles) else { return Vec::new() };
    let samples = sample_surface(triangles, &weight_of);
    let thickness = single.radii[0].midpoint(single.radii[1]);
    let is_covered = |gaps: &[f32]| {
        let bare = gaps.iter().filter(|&&it| it > TOLERANCE * thickness).count();
        bare as f32 <= BARE_SHARE * gaps.len() as f32
    };
    let endless = vec![f32::MAX; samples.len()];
    let single_gaps: Vec<f32> = gaps_left(&single, &samples, &endless).collect();
    let is_clear = cloth
        .iter()
        .all(|&(point, slack)| single.distance(point) > -slack.max(0.0) - TIGHTEST_FIT * thickness);
    let Some(hull) = Hull::of(&samples, triangles, cloth, least_radius) else {
        return vec![single];
    };

    let (mut capsules, mut gaps) = (Vec::new(), endless);
    let is_enough = is_clear && is_covered(&single_gaps);
    while !is_enough && capsules.len() < most && !is_covered(&gaps) {
        let guesses = match capsules.is_empty() {
            true => vec![single.ends.map(Vec3A::from)],
            false => hull.guesses(&samples, &gaps),
        };
        let best = hull.best_of(guesses, &samples, &gaps);
        let Some((capsule, left)) = best.filter(|it| cost(&it.1) < 0.95 * cost(&gaps)) else {
            break;
        };
        capsules.push(capsule);
        gaps = left;
    }
    if is_clear && cost(&single_gaps) <= cost(&gaps) {
        capsules = vec![single];
    }

    // The rim of a limb that ends under a skirt has no area, so no sample speaks for it.
    let gap_at =
        |point: Vec3| capsules.iter().map(|it| it.distance(point)).fold(f32::MAX, f32::min);
    let corners = triangles.as_flattened().iter().step_by(1 + triangles.len() / SAMPLES);
    let (corners, gaps): (Vec<Sample>, Vec<f32>) = corners
        .map(|&it| (it, gap_at(it)))
        .filter(|it| it.1 > SHOWING * thickness && !cloth.is_empty() && weight_of(it.0) == 1.0)
        .map(|(point, gap)| (Sample { point: point.into(), normal: Vec3A::ZERO, weight: 1.0 }, gap))
        .unzip();
    if !corners.is_empty() {
        let best = hull.best_of(hull.guesses(&corners, &gaps), &corners, &gaps);
        capsules.extend(best.filter(|it| cost(&it.1) < 0.3 * cost(&gaps)).map(|it| it.0));
    }
    capsules
}

fn cost(gaps: &[f32]) -> f32 {
    gaps.iter().map(|it| it * it).sum()
}

/// How far each sample is outside both a capsule and what left `gaps`.
fn gaps_left(
    capsule: &FittedCapsule,
    samples: &[Sample],
    gaps: &[f32],
) -> impl Iterator<Item = f32> {
    samples.iter().zip(gaps).map(|(sample, &gap)| match gap > 0.0 {
        true => (sample.weight * capsule.distance(sample.point.into())).clamp(0.0, gap),
        false => 0.0,
    })
}

fn sample_surface(triangles: &[[Vec3; 3]], weight_of: impl Fn(Vec3) -> f32) -> Vec<Sample> {
    let sample = |[point, normal]: [Vec3; 2]| Sample {
        point: point.into(),
        normal: normal.into(),
        weight: weight_of(point),
    };
    spread_points(triangles, SAMPLES).into_iter().map(sample).collect()
}

/// The room that capsules may take.
struct Hull {
    /// Each face's outward normal, and its distance from the origin.
    faces: Vec<(Vec3A, f32)>,
    /// The points of cloth that a capsule could take in too deeply.
    cloth: Vec<(Vec3, f32)>,
    center: Vec3A,
    /// The distance from the centre to the furthest corner.
    reach: f32,
    least_radius: f32,
}

impl Hull {
    /// `None` for a flat piece.
    fn of(
        samples: &[Sample],
        triangles: &[[Vec3; 3]],
        cloth: &[(Vec3, f32)],
        least_radius: f32,
    ) -> Option<Self> {
        let center = samples.iter().map(|it| it.point).sum::<Vec3A>() / samples.len() as f32;
        let corners = triangles.as_flattened().iter().map(|&it| center.distance(it.into()));
        let reach = corners.reduce(f32::max)?;
        let area = area_of(triangles);
        let size = (area / (4.0 * PI)).sqrt();
        // The surface's own normals give faces that lie flat on a box or along a limb.
        let own = samples
            .iter()
            .step_by(4)
            .map(|it| it.normal * it.normal.dot(it.point - center).signum());
        let even = (0..DIRECTIONS).map(|index| {
            let height = 1.0 - (2 * index + 1) as f32 / DIRECTIONS as f32;
            let around = Vec2::from_angle(index as f32 * PI * (3.0 - 5.0_f32.sqrt()));
            Vec3A::from((around * (1.0 - height * height).sqrt()).extend(height))
        });
        let face = |normal: Vec3A| {
            let (first, second) = normal.any_orthonormal_pair();
            let (mut height, mut shown, mut spread) = (0.0_f32, 0.0, Vec3::ZERO);
            for (arm, facing) in
                samples.iter().map(|it| (it.point - center, it.normal.dot(normal).abs()))
            {
                let [x, y, z] = [first, second, normal].map(|it| it.dot(arm));
                (height, spread) = (height.max(z), spread + Vec3::new(x * x, y * y, x * y));
                shown += if z > 0.0 && facing > 0.5 { facing * area } else { 0.0 };
            }
            // An ellipsoid's outline has three times the area of the ellipse of its surface's deviations.
            let outline = 3.0 * PI * (spread.x * spread.y - spread.z * spread.z).sqrt();
            let slack = if shown > CLOSED_SHARE * outline { 0.0 } else { 0.6 * size };
            (normal, normal.dot(center) + height + slack + OVERHANG * size)
        };
        let faces = own.chain(even).map(face).collect();
        let mut hull =
            Self { faces, cloth: Vec::new(), center, reach, least_radius: 0.6 * least_radius };
        let shortfall = (least_radius - hull.depth_of(center)).max(0.0);
        hull.faces.iter_mut().for_each(|it| it.1 += shortfall);
        let least_depth = |slack: f32| slack.min(0.3 * hull.least_radius);
        hull.cloth = cloth
            .iter()
            .copied()
            .filter(|it| hull.depth_of(it.0.into()) > least_depth(it.1))
            .collect();
        (hull.depth_of(center) > 0.02 * reach).then_some(hull)
    }

    fn depth_of(&self, point: Vec3A) -> f32 {
        self.faces
            .iter()
            .map(|&(normal, distance)| distance - normal.dot(point))
            .fold(f32::MAX, f32::min)
    }

    /// The largest capsule between two points, unless that is too thin to be of use.
    fn capsule_at(&self, ends: [Vec3A; 2]) -> Option<FittedCapsule> {
        let mut capsule =
            FittedCapsule { ends: ends.map(Vec3::from), radii: ends.map(|it| self.depth_of(it)) };
        self.cloth.iter().for_each(|&(point, slack)| capsule.keep_clear_of(point, slack));
        capsule.radii.iter().all(|&it| it > self.least_radius).then_some(capsule)
    }

    /// Capsules to start a search from: under the barest place, and from there along the surface to the next barest.
    fn guesses(&self, samples: &[Sample], gaps: &[f32]) -> Vec<[Vec3A; 2]> {
        let barest = |weight: &dyn Fn(usize) -> f32| {
            samples[(0..gaps.len()).max_by(|&a, &b| weight(a).total_cmp(&weight(b))).unwrap_or(0)]
                .point
        };
        // A place counts by the gaps around it, so that a buckle or a nose does not lead.
        let bare = || samples.iter().zip(gaps).filter(|it| *it.1 > 0.0);
        let is_near = |a: Vec3A, b: Vec3A| a.distance_squared(b) < 0.16 * self.reach * self.reach;
        let around = |at: usize| {
            bare()
                .filter(|it| is_near(it.0.point, samples[at].point))
                .map(|it| it.1 * it.1)
                .sum::<f32>()
        };
        let first = barest(&|at| if gaps[at] > 0.0 { gaps[at] * around(at) } else { 0.0 });
        let second = barest(&|at| {
            let distance = samples[at].point.distance(first);
            gaps[at] * distance * f32::from(distance < self.reach)
        });
        let under = |point: Vec3A, share: f32| self.center.lerp(point, share);
        vec![[under(first, 0.3), under(first, 0.6)], [under(first, 0.7), under(second, 0.7)]]
    }

    /// The best capsule that a search from any of `guesses` finds, and the gaps that it leaves.
    fn best_of(
        &self,
        guesses: Vec<[Vec3A; 2]>,
        samples: &[Sample],
        gaps: &[f32],
    ) -> Option<(FittedCapsule, Vec<f32>)> {
        let found = guesses.into_iter().filter_map(|it| self.best_capsule(it, samples, gaps));
        let found = found.map(|it| (it, gaps_left(&it, samples, gaps).collect::<Vec<f32>>()));
        found.min_by(|a, b| cost(&a.1).total_cmp(&cost(&b.1)))
    }

    /// Moves a capsule's ends, by pattern search, to where it leaves the least gaps.
    fn best_capsule(
        &self,
        ends: [Vec3A; 2],
        samples: &[Sample],
        gaps: &[f32],
    ) -> Option<FittedCapsule> {
        let (samples, gaps): (Vec<Sample>, Vec<f32>) =
            samples.iter().zip(gaps).filter(|it| *it.1 > 0.0).unzip();
        let cost = |capsule: &FittedCapsule| -> f32 {
            gaps_left(capsule, &samples, &gaps).map(|it| it * it).sum()
        };
        let mut best = [0.0, 0.5, 1.0]
            .into_iter()
            .find_map(|share| self.capsule_at(ends.map(|it| it.lerp(self.center, share))))?;
        let (mut least_cost, mut stride) = (cost(&best), 0.2 * self.reach);
        while stride > 0.015 * self.reach {
            let cost_before = least_cost;
            for (end, direction) in
                (0..12).map(|it| (it / 6, Vec3::AXES[it % 3] * [1.0, -1.0][it / 3 % 2]))
            {
                let mut ends = best.ends;
                ends[end] += stride * direction;
                let moved = self.capsule_at(ends.map(Vec3A::from)).map(|it| (it, cost(&it)));
                (best, least_cost) =
                    moved.filter(|it| it.1 < least_cost).unwrap_or((best, least_cost));
            }
            if least_cost >= 0.98 * cost_before {
                stride *= 0.5;
            }
        }
        Some(best)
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
    fn the_rim_of_a_stump_is_covered_under_a_skirt() {
        let (leg, skirt) = (tube(Vec3::new(0.08, 0.6, 0.08)), tube(Vec3::new(0.14, 0.7, 0.14)));
        let skirt: Vec<(Vec3, f32)> = skirt.as_flattened().iter().map(|&it| (it, 0.02)).collect();
        let worst_gap = |cloth: &[(Vec3, f32)]| {
            let capsules =
                cover_with_capsules(&leg, cloth, |it| if it.y > 0.0 { 1.0 } else { 0.25 }, 0.02, 1);
            let gap =
                |point: &Vec3| capsules.iter().map(|it| it.distance(*point)).fold(1.0, f32::min);
            leg.as_flattened().iter().filter(|it| it.y > 0.0).map(gap).fold(0.0, f32::max)
        };
        let gaps = [worst_gap(&[]), worst_gap(&skirt)];
        assert!((0.015..0.05).contains(&gaps[0]) && gaps[1] < SHOWING * 0.08, "{gaps:?}");
    }

    #[test]
    fn a_short_barrel_and_a_flat_chest_are_covered_and_not_overhung() {
        for half in [Vec3::new(0.4, 0.12, 0.37), Vec3::new(0.2, 0.15, 0.11)] {
            let capsules = cover_with_capsules(&tube(half), &[], |_| 1.0, 0.02, 5);
            let distance =
                |point: Vec3| capsules.iter().map(|it| it.distance(point)).fold(f32::MAX, f32::min);
            let samples = sample_surface(&tube(half), |_| 1.0);
            let distances: Vec<f32> =
                samples.iter().map(|it| distance(it.point.into()) / half.z).collect();
            let bare = distances.iter().filter(|&&it| it > 0.1).count();
            assert!(bare < SAMPLES / 10, "{bare} for {half}");
            assert!(distances.iter().all(|&it| it > -0.16), "{distances:?}");
        }
    }
}
