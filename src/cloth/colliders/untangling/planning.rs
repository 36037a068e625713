//! Finds the limbs that a starting garment is tangled with, and plans their entrances.

use bevy::prelude::*;

use super::{
    entrance::Entrance,
    limb::{Limb, nearest_on_triangle},
};

/// Cloth nearer to a core than this share of the radius may be pushed out to both sides of it.
const DEEP_SHARE: f32 = 0.25;
/// In m: that distance at least, for a box that is flat.
const LEAST_DEPTH: f32 = 1e-3;
/// Cores nearer than this many times their two radii leave no room for cloth between them.
const JOINED_SHARE: f32 = 1.1;
/// What a metre along the body counts as, beside a metre of gap. It has a limb grow from its end nearer to the pins.
const PATH_WEIGHT: f32 = 0.1;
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

/// How a limb hangs on the body.
#[derive(Clone, Copy)]
struct Joint {
    limb: usize,
    parent: Option<usize>,
    /// The nearest points of the parent's core and of the limb's own.
    source: Vec3,
    root: Vec3,
    /// In m: the way from the pins to `source`, along the body.
    path: f32,
}

impl Joint {
    fn cost(&self) -> f32 {
        self.source.distance(self.root) + PATH_WEIGHT * self.path
    }
}

impl Garment<'_> {
    fn corners(&self, triangle: &[u32; 3]) -> [Vec3; 3] {
        triangle.map(|it| self.positions[it as usize])
    }

    /// Whether cloth is deep in a limb, and not held there by its own pins.
    fn is_deep_in(&self, limb: &Limb) -> bool {
        let is_pinned = |it: &u32| self.pin_groups[*it as usize].is_some();
        let is_held =
            |it: &u32| is_pinned(it) && limb.distance_to(self.positions[*it as usize]) < 0.0;
        let depth = (DEEP_SHARE * limb.radius).max(LEAST_DEPTH);
        (self.triangles.iter())
            .filter(|it| !it.iter().all(is_pinned) && !it.iter().any(is_held))
            .any(|it| limb.is_core_near(self.corners(it), depth))
    }

    /// A place for a ball that is on the same side of the cloth as `center`, and not deep in it. From on the cloth, it
    /// lies behind the faces.
    fn beside(&self, center: Vec3, radius: f32) -> Vec3 {
        let ways = (self.triangles.iter().map(|it| self.corners(it)))
            .map(|corners| (center - nearest_on_triangle(corners, center), corners));
        match ways.min_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared())) {
            Some((way, [a, b, c])) if way.length() < DEEP_SHARE * radius => {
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

/// Joins the limbs into a tree from the one that is nearest to `hold`, by Prim's algorithm. Parents come first. It goes
/// by where the limbs are, since colliders need not hang on bones, and a cape hangs from the middle of a skeleton.
fn join_limbs(limbs: &[Limb], mut left: Vec<usize>, hold: Vec3) -> Vec<Joint> {
    left.sort_by(|&a, &b| limbs[a].distance_to(hold).total_cmp(&limbs[b].distance_to(hold)));
    let on_hold = |limb: usize| {
        let root = limbs[limb].nearest_on_core(hold);
        Joint { limb, parent: None, source: root, root, path: 0.0 }
    };
    let (mut tree, mut left) = (Vec::new(), Vec::from_iter(left.into_iter().map(on_hold)));
    while let Some(next) =
        (0..left.len()).min_by(|&a, &b| left[a].cost().total_cmp(&left[b].cost()))
    {
        let parent = left.remove(next);
        for joint in &mut left {
            let [source, root] = limbs[parent.limb].nearest_cores(&limbs[joint.limb], parent.root);
            let path =
                parent.path + parent.source.distance(parent.root) + parent.root.distance(source);
            let other = Joint { limb: joint.limb, parent: Some(parent.limb), source, root, path };
            if joint.parent.is_none() || other.cost() < joint.cost() {
                *joint = other;
            }
        }
        tree.push(parent);
    }
    tree
}

/// An entrance for each limb that the garment is deep in, and for all that hang on those: they are on its wrong side.
pub(super) fn plan_entrances(garment: &Garment, limbs: &[Limb]) -> Vec<Entrance> {
    let mut entrances = vec![Entrance::NONE; limbs.len()];
    let hold = garment.hold();
    let reach = garment.positions.iter().fold(0.0, |most, it| it.distance(hold).max(most));
    let near = (0..limbs.len()).filter(|&it| limbs[it].distance_to(hold) < reach).collect();
    for Joint { limb: index, parent, source, root, .. } in join_limbs(limbs, near, hold) {
        let limb = &limbs[index];
        let is_deep_in_joint = |parent: &Limb| {
            source.distance(root) < JOINED_SHARE * (parent.radius + limb.radius)
                && garment.is_deep_in(&Limb::capsule(source, root, parent.radius.min(limb.radius)))
        };
        let after = parent.map(|it| entrances[it].times[2]).filter(|&it| it >= 0.0);
        if after.is_none()
            && !garment.is_deep_in(limb)
            && !parent.is_some_and(|it| is_deep_in_joint(&limbs[it]))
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
