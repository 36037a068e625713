//! Bounces, one pair at a time. Each conserves momentum, and at restitution 1 energy too.

use bevy_math::Vec2;

use super::rows::Rows;
use crate::voronoi::{
    physics::{
        contacts::{Contact, ContactList},
        state::{Circles, Step},
    },
    primitives::{Disc, rows::Row},
};

/// A bounce can start others, as in Newton's cradle. What these passes leave, the substeps absorb.
const PASSES: u32 = 4;
/// The share of their overlap that elastic circles lose in a step.
const PARTING: f32 = 0.5;

pub(super) fn bounce(list: &mut ContactList, rows: &mut Rows, step: &Step) {
    for _ in 0..PASSES {
        let mut has_impacts = false;
        for (index, places) in rows.pairs.iter().enumerate() {
            let contact = &mut list.current[index];
            let mut motions = places.map(|it| rows.motions[it as usize]);
            if approach(contact, &motions) > contact.least_bouncing_speed(step) {
                apply_impact(contact, &mut motions);
                [rows.motions[places[0] as usize], rows.motions[places[1] as usize]] = motions;
                list.touch(index);
                has_impacts = true;
            }
        }
        if !has_impacts {
            return;
        }
    }
}

/// The speed at which a contact's two bodies come closer.
#[inline]
pub fn approach(contact: &Contact, motions: &[Row; 2]) -> f32 {
    let [a, b] = motions;
    Vec2::new(a[0] - b[0], a[1] - b[1]).dot(contact.normal)
}

#[inline]
pub fn apply_impact(contact: &mut Contact, motions: &mut [Row; 2]) {
    let [a, b] = *motions;
    let along = a[3] + b[3];
    let turning = [a[3] * contact.arms[0], b[3] * contact.arms[1]].map(|it| 2.0 * it);
    let across = along + turning[0] * contact.arms[0] + turning[1] * contact.arms[1];
    let push = (1.0 + contact.restitution) * approach(contact, motions) / along;
    let rims = a[2] * contact.arms[0] + b[2] * contact.arms[1];
    let slip = Vec2::new(b[0] - a[0], b[1] - a[1]).dot(contact.normal.perp()) - rims;
    let most_friction = contact.friction * push;
    let tangential = (-slip / across).max(-most_friction).min(most_friction);
    let impulse = contact.normal * push + contact.normal.perp() * tangential;
    for (side, sign) in [(0, -1.0), (1, 1.0)] {
        let [x, y, rim_speed, inverse_mass] = motions[side];
        let gain = impulse * (sign * inverse_mass);
        motions[side] =
            [x + gain.x, y + gain.y, rim_speed - tangential * turning[side], inverse_mass];
    }
    contact.bounce += push;
}

/// Shifts perfectly elastic pairs out of their overlap. A pair's centre of mass stays put, and so does its
/// energy under gravity. A fixed body could not keep it so, and leaves the parting to the bounce.
pub(super) fn part_elastic_circles(
    contacts: &[Contact],
    rows: &mut Rows,
    circles: &Circles,
    step: &Step,
) {
    for (contact, places) in contacts.iter().zip(&rows.pairs).filter(|it| !it.0.is_pressing) {
        let mut shifts = places.map(|it| rows.shifts[it as usize]);
        let [a, b] = shifts.map(|it| it[3]);
        let push = contact.normal * (PARTING * contact.depth / (a + b));
        let mut is_clear = a > 0.0 && b > 0.0;
        for (side, share) in [-a, b].into_iter().enumerate() {
            let shift = Vec2::from_slice(&shifts[side]) + push * share;
            shift.write_to_slice(&mut shifts[side]);
            let disc = circles.discs[contact.bodies[side] as usize];
            is_clear &=
                !step.walls.is_near(&Disc { center: disc.center + shift.as_dvec2(), ..disc });
        }
        if is_clear {
            [rows.shifts[places[0] as usize], rows.shifts[places[1] as usize]] = shifts;
        }
    }
}
