//! Counts overlapping pairs by whole groups, to tell a hopeless crowd without listing its pairs.

use bevy_math::DVec3;

use crate::voronoi::primitives::Disc;

/// The box around the centres (`x`, `y`) and radii (`z`) of some discs.
#[derive(Clone, Copy)]
struct Group {
    min: DVec3,
    max: DVec3,
    count: u64,
}

/// At least this many pairs overlap. It takes the time of a sort.
pub(super) fn least_pairs(discs: &[Disc]) -> u64 {
    let valid = discs.iter().filter(|it| it.is_valid());
    let mut points: Vec<DVec3> = valid.map(|it| it.center.extend(it.radius)).collect();
    // Pairs of groups then number a few for each disc.
    let (most_members, mut groups) = (points.len().isqrt() / 2 + 1, Vec::new());
    divide(&mut points, most_members, &mut groups);
    let mut pairs = 0;
    for (index, group) in groups.iter().enumerate() {
        if group.wholly_overlaps(group) {
            pairs += group.count * group.count.saturating_sub(1) / 2;
        }
        let others = groups[..index].iter().filter(|it| it.wholly_overlaps(group));
        pairs += group.count * others.map(|it| it.count).sum::<u64>();
    }
    pairs
}

/// Halves the points across their widest extent, again and again.
fn divide(points: &mut [DVec3], most_members: usize, groups: &mut Vec<Group>) {
    let (min, max) =
        points.iter().fold((DVec3::MAX, DVec3::MIN), |(min, max), &it| (min.min(it), max.max(it)));
    if points.len() <= most_members {
        return groups.push(Group { min, max, count: points.len() as u64 });
    }
    let (axis, middle) = ((max - min).max_position(), points.len() / 2);
    points.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis]));
    let (low, high) = points.split_at_mut(middle);
    divide(low, most_members, groups);
    divide(high, most_members, groups);
}

impl Group {
    /// Whether each disc overlaps each of `other`. Rounding keeps order, so this agrees with [`Disc::overlaps`].
    fn wholly_overlaps(&self, other: &Self) -> bool {
        let furthest = (self.max - other.min).max(other.max - self.min).truncate();
        let reach = self.min.z + other.min.z;
        furthest.length_squared() < reach * reach
    }
}
