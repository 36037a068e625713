//! Keeps circles from being pressed through the fixed circles and segments that they touch, by any load.

use bevy_math::Vec2;

use super::rows::Rows;
use crate::voronoi::physics::{
    contacts::Contact,
    state::{Circles, DEEPEST},
};

/// `fixed` are the indices of the contacts with fixed circles and segments.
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
