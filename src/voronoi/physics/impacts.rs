//! Bounces, one pair at a time. Each conserves momentum, and at restitution 1 energy too.

use super::{Body, Contact, Disc, Step};

/// A bounce can start others, as in Newton's cradle. What these sweeps leave, the substeps absorb.
const SWEEPS: u32 = 4;
/// The share of their overlap that elastic circles lose in a step.
const PARTING: f32 = 0.5;

pub(super) fn bounce(contacts: &mut [Contact], bodies: &mut [Body], step: &Step) {
    let resting_speed = step.resting_speed();
    let least_speed = |contact: &Contact| if contact.is_new { 0.0 } else { resting_speed };
    for _ in 0..SWEEPS {
        let mut has_bounced = false;
        for contact in contacts.iter_mut() {
            let approach = approach(contact, bodies);
            if approach > least_speed(contact) {
                strike(contact, bodies, approach);
                has_bounced = true;
            }
        }
        if !has_bounced {
            break;
        }
    }
    // The substeps would take some of their energy.
    for contact in contacts.iter_mut().filter(|it| it.restitution == 1.0) {
        if approach(contact, bodies).abs() > least_speed(contact) {
            (contact.is_pressing, contact.load) = (false, [0.0; 2]);
        }
    }
}

#[inline]
fn approach(contact: &Contact, bodies: &[Body]) -> f32 {
    let [a, b] = contact.bodies.map(|it| bodies[it as usize].velocity);
    (a - b).dot(contact.normal)
}

fn strike(contact: &mut Contact, bodies: &mut [Body], approach: f32) {
    let [a, b] = contact.bodies.map(|it| bodies[it as usize]);
    let [along, across] = contact.compliances([a.inverse_mass, b.inverse_mass]);
    let push = (1.0 + contact.restitution) * approach / along;
    let rims = a.rim_speed * contact.arms[0] + b.rim_speed * contact.arms[1];
    let slip = (b.velocity - a.velocity).dot(contact.normal.perp()) - rims;
    let grip = contact.friction * push;
    let drag = (-slip / across).max(-grip).min(grip);
    for (index, change) in contact.bodies.into_iter().zip(contact.changes([push, drag])) {
        let body = &mut bodies[index as usize];
        body.velocity += change.truncate() * body.inverse_mass;
        body.rim_speed += change.z * body.inverse_mass;
    }
    contact.bounce += push;
}

/// Their centre of mass stays put, and so does their energy under gravity. A fixed circle could
/// not keep it so, and leaves the parting to the bounce.
pub(super) fn part_elastic_circles(contacts: &[Contact], discs: &mut [Disc], bodies: &[Body]) {
    for contact in contacts.iter().filter(|it| !it.is_pressing) {
        let [a, b] = contact.bodies.map(|it| bodies[it as usize].inverse_mass);
        if a > 0.0 && b > 0.0 {
            let shift = contact.normal * (PARTING * contact.depth);
            discs[contact.bodies[0] as usize].center -= (shift * (a / (a + b))).as_dvec2();
            discs[contact.bodies[1] as usize].center += (shift * (b / (a + b))).as_dvec2();
        }
    }
}
