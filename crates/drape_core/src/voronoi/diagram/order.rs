//! Orders sites so that those near in the list are near in space.

use bevy_math::{Rect, Vec2};

use crate::voronoi::primitives::site::Site;

/// Halves the list at the median of its longer side, again and again. Unlike a space-filling curve
/// over fixed cells, this suits clumps and lines too.
pub(super) fn sort_by_place<T>(items: &mut [(Site, T)]) {
    let points = items.iter().map(|(site, _)| Vec2::new(site.x, site.y));
    halve(points.fold(Rect::EMPTY, |bounds, it| bounds.union_point(it)), items);
}

fn halve<T>(bounds: Rect, items: &mut [(Site, T)]) {
    if items.len() <= 4 {
        return;
    }
    let (axis, middle) = (usize::from(bounds.height() > bounds.width()), items.len() / 2);
    let along = |site: &Site| if axis == 0 { site.x } else { site.y };
    items.select_nth_unstable_by(middle, |a, b| along(&a.0).total_cmp(&along(&b.0)));
    let (mut low, mut high, cut) = (bounds, bounds, along(&items[middle].0));
    (low.max[axis], high.min[axis]) = (cut, cut);
    let (first, second) = items.split_at_mut(middle);
    halve(low, first);
    halve(high, second);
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
