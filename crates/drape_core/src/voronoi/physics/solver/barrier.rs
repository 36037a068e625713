//! Keeps circles from being pressed through the bodies that they touch.

use bevy_math::Vec2;

use super::rows::Rows;
use crate::voronoi::physics::{
    contacts::Contact,
    state::{Circles, DEEPEST},
};

/// An overlap of two free circles is deep at this share of the smaller radius.
pub(super) const DEEP: f32 = 0.25;
const PASSES: u32 = 4;

/// Holds against any load. `fixed` are the indices of the contacts with fixed circles and segments.
pub(super) fn hold_back(fixed: &[u32], contacts: &[Contact], rows: &mut Rows, circles: &Circles) {
    for is_last_resort in [false, true] {
        for &index in fixed {
            let (contact, places) = (&contacts[index as usize], rows.pairs[index as usize]);
            let side = usize::from(rows.shifts[places[1] as usize][3] > 0.0);
            let outwards = if side == 1 { contact.normal } else { -contact.normal };
            let [own, other] =
                [side, 1 - side].map(|it| Vec2::from_slice(&rows.shifts[places[it] as usize]));
            let radius = circles.discs[contact.bodies[side] as usize].radius as f32;
            let room = (DEEPEST * radius - contact.depth).max(0.0);
            let excess = (other - own).dot(outwards) - room;
            let held = if !is_last_resort {
                own + outwards * excess.max(0.0)
            } else if excess > 1e-4 * radius && other == Vec2::ZERO {
                // In a wedge each side sends it into the other. Cutting its way short suits both.
                own * (room / (room + excess))
            } else {
                continue;
            };
            held.write_to_slice(&mut rows.shifts[places[side] as usize]);
        }
    }
}

/// Parting leaves its error on a few contacts, the same in every step, until their circles change places. So the `deep`
/// contacts of free circles get the last word, the deepest last, and go no deeper.
pub(super) fn hold_apart(deep: &mut [u32], contacts: &[Contact], rows: &mut Rows) {
    let depth = |index: u32| contacts[index as usize].depth / contacts[index as usize].radius;
    deep.sort_unstable_by(|&a, &b| depth(a).total_cmp(&depth(b)).then(a.cmp(&b)));
    for &index in (0..PASSES).flat_map(|_| deep.iter()) {
        let (contact, places) = (&contacts[index as usize], rows.pairs[index as usize]);
        let [a, b] = places.map(|it| rows.shifts[it as usize]);
        let room = (DEEPEST * contact.radius - contact.depth).max(0.0);
        let excess = (Vec2::from_slice(&a) - Vec2::from_slice(&b)).dot(contact.normal) - room;
        let push = contact.normal * (excess.max(0.0) / (a[3] + b[3]));
        (Vec2::from_slice(&a) - push * a[3]).write_to_slice(&mut rows.shifts[places[0] as usize]);
        (Vec2::from_slice(&b) + push * b[3]).write_to_slice(&mut rows.shifts[places[1] as usize]);
    }
}
