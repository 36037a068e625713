//! Gives crowded circles places that have room, near where they are.

use std::f64::consts::TAU;

use bevy_math::DVec2;

use crate::voronoi::{physics::contacts::GOLDEN_ANGLE, primitives::Disc};

/// The share of its area that a crowd covers once it has spread. Rings of equal circles begin to overlap at 0.78.
const COVER: f64 = 0.6;
/// A group is spread if that makes it wider by this factor.
const LEAST_GROWTH: f64 = 1.1;

pub(super) struct Placing {
    pub slot: u32,
    /// Where the circle would be without help.
    pub disc: Disc,
    /// From there to its place.
    pub shift: DVec2,
    /// How many circles are spread together with it, if any.
    pub group: usize,
}

/// Halves the list until a part is too full for the room that it takes, and spreads that part into a disc. A burst is
/// one such part, and a long row is many. `room` gives the lowest and the highest corner of the box that a part is in.
pub(super) fn find_room(circles: &mut [Placing], room: &impl Fn(&[Placing]) -> [DVec2; 2]) {
    if circles.len() < 2 {
        return;
    }
    let count = circles.len() as f64;
    let center = circles.iter().map(|it| it.disc.center).sum::<DVec2>() / count;
    let variance =
        circles.iter().map(|it| (it.disc.center - center).powf(2.0)).sum::<DVec2>() / count;
    let squared_radii: f64 = circles.iter().map(|it| it.disc.radius.powi(2)).sum();
    // An even disc's squared radius is twice its variance.
    if squared_radii / COVER > 2.0 * variance.element_sum() * LEAST_GROWTH.powi(2) {
        let (radius, [low, high]) = ((squared_radii / COVER).sqrt(), room(circles));
        // In a shaft the disc becomes an ellipse of the same area. Where neither way has room, it keeps the box's shape.
        let fits = (high - low) / (2.0 * radius);
        let widening = if fits.element_product() < 1.0 {
            (fits.x / fits.y).sqrt()
        } else {
            fits.y.recip().max(1.0).min(fits.x)
        };
        let stretch = DVec2::new(widening, widening.recip());
        let (least, most) = (low + radius * stretch, high - radius * stretch);
        let inside =
            DVec2::select(least.cmple(most), center.max(least).min(most), low.midpoint(high));
        return spread_in_rings(circles, center, inside, stretch);
    }
    let (axis, middle) = (usize::from(variance.y > variance.x), circles.len() / 2);
    circles
        .select_nth_unstable_by(middle, |a, b| a.disc.center[axis].total_cmp(&b.disc.center[axis]));
    let (low, high) = circles.split_at_mut(middle);
    find_room(low, room);
    find_room(high, room);
}

/// Keeps the circles' order outwards and round each ring, so that the crowd seems to swell.
fn spread_in_rings(mut circles: &mut [Placing], center: DVec2, new_center: DVec2, stretch: DVec2) {
    let group = circles.len();
    let distance = |it: &Placing| it.disc.center.distance_squared(center);
    circles.sort_unstable_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.slot.cmp(&b.slot)));
    let mut inner = 0.0f64;
    while !circles.is_empty() {
        // A ring takes circles until the area that they need makes it as wide as they are, with their share of room.
        let (mut count, mut radii, mut squared_outer) = (0, 0.0, inner * inner);
        for circle in circles.iter() {
            (count, radii) = (count + 1, radii + circle.disc.radius);
            squared_outer += circle.disc.radius.powi(2) / COVER;
            if squared_outer >= (inner + 2.2 * radii / count as f64).powi(2) {
                break;
            }
        }
        let (ring, rest) = circles.split_at_mut(count);
        let width = 2.2 * radii / count as f64;
        let angle = |it: &Placing| (it.disc.center - center).to_angle();
        ring.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
        // The ring is not quite aligned with any axis, so that no row stays a row.
        let mut heading = 0.05 * (inner / width * GOLDEN_ANGLE).sin() - 0.5 * TAU;
        for circle in ring {
            let sector = TAU * circle.disc.radius / radii;
            let place = new_center
                + DVec2::from_angle(heading + 0.5 * sector) * (inner + 0.5 * width) * stretch;
            (circle.shift, heading) = (place - circle.disc.center, heading + sector);
            circle.group = group;
        }
        (circles, inner) = (rest, squared_outer.sqrt());
    }
}
