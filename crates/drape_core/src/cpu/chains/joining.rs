//! Finds which chains of a sheet are neighbours. Files list bones by name or by age, and seldom around the waist.

use bevy_math::Vec3A;

use crate::geometry::DisjointSets;

/// How chains hold on to each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joining {
    /// They do not.
    Loose,
    /// Side by side, with two free ends.
    Open,
    /// Side by side, and the last to the first.
    Closed,
}

/// The pairs of neighbours among chains that hang at `places`: the shorter of two paths through them all, that in the given
/// order and that which takes the shortest gaps first.
pub(super) fn find_neighbours(places: &[Vec3A], joining: Joining) -> Vec<[usize; 2]> {
    if joining == Joining::Loose {
        return Vec::new();
    }
    let count = places.len();
    let gap = |&[a, b]: &[usize; 2]| places[a].distance(places[b]);
    let mut given: Vec<[usize; 2]> = (1..count).map(|it| [it - 1, it]).collect();

    let mut greedy: Vec<[usize; 2]> =
        (0..count).flat_map(|b| (0..b).map(move |a| [a, b])).collect();
    greedy.sort_by(|a, b| gap(a).total_cmp(&gap(b)));
    let (mut degrees, mut paths) = (vec![0; count], DisjointSets::default());
    paths.reset(count);
    greedy.retain(|&[a, b]| {
        let fits = degrees[a] < 2 && degrees[b] < 2 && paths.root_of(a) != paths.root_of(b);
        if fits {
            paths.join([a, b]);
            (degrees[a], degrees[b]) = (degrees[a] + 1, degrees[b] + 1);
        }
        fits
    });

    if joining == Joining::Closed && count > 2 {
        given.push([0, count - 1]);
        let mut ends = (0..count).filter(|&it| degrees[it] < 2);
        greedy.extend(ends.next().zip(ends.next()).map(<[usize; 2]>::from));
    }
    let length = |path: &[[usize; 2]]| path.iter().map(gap).sum::<f32>();
    // A tie must not open an even ring at another gap than the author's.
    if length(&greedy) < 0.99 * length(&given) { greedy } else { given }
}
