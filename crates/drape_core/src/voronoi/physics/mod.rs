//! Moves the circles through one step, given the pairs that overlap.
//!
//! Circles that apply_impact each other bounce, a pair at a time, which keeps momentum and energy exact.
//! Circles that press on each other then take substeps together, and the rest fly freely.

mod batch;
mod body;
mod coloring;
mod contact;
mod contacts;
mod impacts;
mod solver;
mod step;
mod walls;

use contacts::Contacts;
use solver::ContactSolver;

use super::primitives::Disc;

pub use body::Body;
pub use contact::Contact;
pub use step::Step;
pub use walls::WALLS;

/// All circles, by slot. The first [`WALLS`] bodies are the walls, whose discs are absent.
pub struct Physics {
    pub discs: Vec<Disc>,
    pub bodies: Vec<Body>,
    pub contacts: Contacts,
    /// Whether a circle has become much lighter since the last step.
    pub has_lost_weight: bool,
    solver: ContactSolver,
    /// Pairs of a wall and a circle.
    at_walls: Vec<[u32; 2]>,
}

impl Default for Physics {
    fn default() -> Self {
        Self {
            discs: vec![Disc::ABSENT; WALLS as usize],
            bodies: vec![Body::default(); WALLS as usize],
            contacts: Default::default(),
            has_lost_weight: false,
            solver: Default::default(),
            at_walls: Vec::new(),
        }
    }
}

impl Physics {
    /// Moves each circle to the slot that `moves` gives it, or drops it. The order stays, and no contact is
    /// with a closed slot.
    pub fn renumber(&mut self, moves: &[Option<u32>]) {
        keep_moved(&mut self.discs, moves);
        keep_moved(&mut self.bodies, moves);
        for contact in &mut self.contacts.current {
            contact.bodies = contact.bodies.map(|it| moves[it as usize].unwrap_or(0));
        }
    }

    /// Brings in the circles that were put outside the walls, and notes all that touch one.
    pub fn meet_walls(&mut self, step: &Step) {
        self.at_walls.clear();
        for ((disc, body), index) in self.discs.iter_mut().zip(&self.bodies).zip(0..) {
            if body.is_free() && step.walls.is_near(disc) {
                step.walls.confine(disc);
                self.at_walls.extend(step.walls.touched_by(disc).map(|wall| [wall, index]));
            }
        }
    }

    /// Takes one step, after [`Self::meet_walls`]. `overlaps` are the pairs of slots whose discs overlap.
    pub fn step(&mut self, step: &Step, overlaps: &[[u32; 2]]) {
        let Self { discs, bodies, contacts, has_lost_weight, solver, at_walls } = self;
        contacts.renew([at_walls, overlaps], discs, bodies, step);
        impacts::bounce(contacts, bodies, step);
        let is_unloaded = std::mem::take(has_lost_weight) || contacts.has_lost_load;
        solver.solve(&mut contacts.current, bodies, step, is_unloaded);
        impacts::part_elastic_circles(contacts, discs, bodies, &step.walls);

        for ((disc, body), index) in discs.iter_mut().zip(bodies).zip(0..) {
            if !body.is_free() {
                continue;
            }
            let shift = solver.finish(index, body).unwrap_or_else(|| {
                let gained = step.gravity * step.seconds;
                let mean = (body.velocity + 0.5 * gained).extend(body.rim_speed);
                body.velocity += gained;
                mean * step.seconds
            });
            disc.center += shift.truncate().as_dvec2();
            body.turn = shift.z / disc.radius as f32;
            if step.walls.is_near(disc) {
                step.walls.stop(disc, body, step.gravity);
            }
        }
    }
}

/// Drops the items of the slots that `moves` closes.
pub fn keep_moved<T>(items: &mut Vec<T>, moves: &[Option<u32>]) {
    let mut moves = moves.iter();
    items.retain(|_| moves.next().is_some_and(Option::is_some));
}
