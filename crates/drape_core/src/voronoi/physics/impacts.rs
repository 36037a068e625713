//! Bounces, one pair at a time. Each conserves momentum, and at restitution 1 energy too.

use super::{body::Body, contact::Contact, contacts::Contacts, step::Step, walls::Walls};
use crate::voronoi::primitives::Disc;

/// A bounce can start others, as in Newton's cradle. What these sweeps leave, the substeps absorb.
const SWEEPS: u32 = 4;
/// The share of their overlap that elastic circles lose in a step.
const PARTING: f32 = 0.5;

pub(super) fn bounce(contacts: &mut Contacts, bodies: &mut [Body], step: &Step) {
    let mut has_impacts = contacts.has_impacts;
    for _ in 0..SWEEPS {
        if !std::mem::take(&mut has_impacts) {
            return;
        }
        for (contact, index) in contacts.current.iter_mut().zip(0..) {
            let approach = contact.approach(contact.bodies.map(|it| &bodies[it as usize]));
            if approach > contact.least_bouncing_speed(step) {
                apply_impact(contact, bodies, approach);
                has_impacts = true;
                // A remembered pair can bounce across its small gap, and users should hear of it.
                if !std::mem::replace(&mut contact.is_touching, true) && !contact.was_touching {
                    contacts.started.push(index);
                }
            }
        }
    }
}

fn apply_impact(contact: &mut Contact, bodies: &mut [Body], approach: f32) {
    let [a, b] = contact.bodies.map(|it| bodies[it as usize]);
    let along = a.inverse_mass + b.inverse_mass;
    let turning =
        [a.inverse_mass * contact.arms[0], b.inverse_mass * contact.arms[1]].map(|it| 2.0 * it);
    let across = along + turning[0] * contact.arms[0] + turning[1] * contact.arms[1];
    let push = (1.0 + contact.restitution) * approach / along;
    let rims = a.rim_speed * contact.arms[0] + b.rim_speed * contact.arms[1];
    let slip = (b.velocity - a.velocity).dot(contact.normal.perp()) - rims;
    let most_friction = contact.friction * push;
    let tangential = (-slip / across).max(-most_friction).min(most_friction);
    let impulse = contact.normal * push + contact.normal.perp() * tangential;
    for (side, sign) in [(0, -1.0), (1, 1.0)] {
        let body = &mut bodies[contact.bodies[side] as usize];
        body.velocity += impulse * (sign * body.inverse_mass);
        body.rim_speed -= tangential * turning[side];
    }
    contact.bounce += push;
}

/// Moves perfectly elastic pairs out of their overlap. A pair's centre of mass stays put, and so does its
/// energy under gravity. A fixed circle or a wall could not keep it so, and leaves the parting to
/// the bounce.
pub(super) fn part_elastic_circles(
    contacts: &Contacts,
    discs: &mut [Disc],
    bodies: &[Body],
    walls: &Walls,
) {
    for contact in contacts.elastic.iter().map(|&it| &contacts.current[it as usize]) {
        let pair = contact.bodies.map(|it| it as usize);
        let [a, b] = pair.map(|it| bodies[it].inverse_mass);
        let shift = contact.normal * (PARTING * contact.depth / (a + b));
        let mut parted = pair.map(|it| discs[it]);
        parted[0].center -= (shift * a).as_dvec2();
        parted[1].center += (shift * b).as_dvec2();
        if a > 0.0 && b > 0.0 && !parted.iter().any(|it| walls.is_near(it)) {
            [discs[pair[0]], discs[pair[1]]] = parted;
        }
    }
}
