//! Finds the limbs that a starting garment is tangled with, and plans their entrances.

use bevy::prelude::*;

use super::{
    entrance::Entrance,
    limb::{Limb, nearest_on_triangle},
    skeleton::{Bone, Joint, join_limbs},
};

/// In m: what a flat box counts as thick, and a point as off the cloth.
const LEAST_DEPTH: f32 = 1e-3;
/// Cores nearer than this many times their two radii leave no room for cloth between them.
const JOINED_SHARE: f32 = 1.1;
/// How far a tip goes in a step: a share of its radius, and in m at most. Any faster, and it would fling the cloth.
const PACE_SHARE: f32 = 0.5;
const GREATEST_PACE: f32 = 0.04;
/// The most steps that all entrances take together.
const MOST_STEPS: f32 = 48.0;

/// A cloth as it starts, in the world.
pub(super) struct Garment<'a> {
    pub positions: Vec<Vec3>,
    pub triangles: &'a [[u32; 3]],
    pub pin_groups: &'a [Option<u32>],
}

/// In m: cloth this near to the core of a limb of this `radius` may be pushed out to both sides of it. The solvers
/// push any other dip out rightly.
fn piercing_distance(radius: f32) -> f32 {
    (0.25 * radius).clamp(LEAST_DEPTH, 0.02)
}

impl Garment<'_> {
    fn corners(&self, triangle: &[u32; 3]) -> [Vec3; 3] {
        triangle.map(|it| self.positions[it as usize])
    }

    /// Whether a limb's core passes through the free part of the cloth, or all but does.
    fn is_pierced_by(&self, limb: &Limb) -> bool {
        let is_free = |it: &&[u32; 3]| it.iter().all(|&it| self.pin_groups[it as usize].is_none());
        self.triangles
            .iter()
            .filter(is_free)
            .any(|it| limb.is_core_near(self.corners(it), piercing_distance(limb.radius)))
    }

    /// A place for a ball that is on the same side of the cloth as `center`, and not deep in it. From on the cloth, it
    /// lies behind the faces.
    fn beside(&self, center: Vec3, radius: f32) -> Vec3 {
        let ways = (self.triangles.iter().map(|it| self.corners(it)))
            .map(|corners| (center - nearest_on_triangle(corners, center), corners));
        match ways.min_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared())) {
            Some((way, [a, b, c])) if way.length() < piercing_distance(radius) => {
                let normal = (b - a).cross(c - a).normalize_or_zero();
                center + normal * if way.dot(normal) > LEAST_DEPTH { radius } else { -radius }
            }
            _ => center,
        }
    }

    /// The middle of the pins, or of all particles if there is none.
    fn hold(&self) -> Vec3 {
        let has_pins = self.pin_groups.iter().any(Option::is_some);
        let held =
            self.positions.iter().zip(self.pin_groups).filter(|it| it.1.is_some() == has_pins);
        let [low, high] = drape_core::geometry::bounding_box(held.map(|it| *it.0));
        low.midpoint(high)
    }
}

/// An entrance for each limb that pierces the garment, and for all that hang on those: they are on its wrong side.
pub(super) fn plan_entrances(garment: &Garment, limbs: &[Limb], bones: &[Bone]) -> Vec<Entrance> {
    let mut entrances = vec![Entrance::NONE; limbs.len()];
    let hold = garment.hold();
    let reach = garment.positions.iter().fold(0.0, |most, it| it.distance(hold).max(most));
    let may_enter =
        |it: &Joint| !bones[it.limb].is_trunk && limbs[it.limb].distance_to(hold) < reach;
    for Joint { limb: index, parent, source, root, .. } in
        join_limbs(limbs, bones, hold).into_iter().filter(may_enter)
    {
        let limb = &limbs[index];
        let is_joint_pierced = |parent: &Limb| {
            source.distance(root) < JOINED_SHARE * (parent.radius + limb.radius)
                && garment.is_pierced_by(&Limb::capsule(
                    source,
                    root,
                    parent.radius.min(limb.radius),
                ))
        };
        let after = parent.map(|it| entrances[it].times[2]).filter(|&it| it >= 0.0);
        if after.is_none()
            && !garment.is_pierced_by(limb)
            && !parent.is_some_and(|it| !bones[it].is_trunk && is_joint_pierced(&limbs[it]))
        {
            continue;
        }
        let source = if parent.is_some() { source } else { garment.beside(root, limb.radius) };
        let entrance = &mut entrances[index];
        [entrance.source, entrance.root] = [source, root].map(|it| limb.to_local(it));
        let pace = (PACE_SHARE * limb.radius).clamp(LEAST_DEPTH, GREATEST_PACE);
        let (start, length) = (after.unwrap_or(0.0), (limb.core + entrance.root.abs()).length());
        let at_root = start + source.distance(root) / pace;
        entrance.times = [start, at_root, at_root + (length / pace).max(1.0)];
    }
    let last = entrances.iter().fold(MOST_STEPS, |last, it| it.times[2].max(last));
    entrances.iter_mut().for_each(|it| it.times = it.times.map(|it| it * MOST_STEPS / last));
    entrances
}
