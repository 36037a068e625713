//! Orders sites so that those near in the list are near in space.

use bevy_math::{Rect, Vec2};

use crate::voronoi::primitives::site::Site;

/// Halves the list at the median of its longer side, again and again. Unlike a space-filling curve
/// over fixed cells, this suits clumps and lines too.
pub(super) fn sort_by_place<T>(items: &mut [T], site_of: impl Fn(&T) -> Site + Copy) {
    let points = items.iter().map(site_of).map(|site| Vec2::new(site.x, site.y));
    halve(points.fold(Rect::EMPTY, |bounds, it| bounds.union_point(it)), items, site_of);
}

fn halve<T>(bounds: Rect, items: &mut [T], site_of: impl Fn(&T) -> Site + Copy) {
    if items.len() <= 4 {
        return;
    }
    let (axis, middle) = (usize::from(bounds.height() > bounds.width()), items.len() / 2);
    let along = |item: &T| if axis == 0 { site_of(item).x } else { site_of(item).y };
    items.select_nth_unstable_by(middle, |a, b| along(a).total_cmp(&along(b)));
    let (mut low, mut high, cut) = (bounds, bounds, along(&items[middle]));
    (low.max[axis], high.min[axis]) = (cut, cut);
    let (first, second) = items.split_at_mut(middle);
    halve(low, first, site_of);
    halve(high, second, site_of);
}

/// Every number below `count` once, in rounds that each fill the gaps of the last. Inserting sites
/// in this order keeps both the walks and the flips short.
pub(super) fn coarse_to_fine(count: u32) -> impl Iterator<Item = u32> {
    let rounds = (0..=count.max(1).ilog2() / 2).rev().flat_map(move |round| {
        let stride = 1 << (2 * round);
        (stride..count).step_by(stride as usize).filter(move |it| (it / stride) % 4 != 0)
    });
    (0..count.min(1)).chain(rounds)
}
