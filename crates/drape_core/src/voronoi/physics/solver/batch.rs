//! Sixteen contacts side by side, and the passes over them.
//!
//! Lengths are in the radius of a contact's smaller circle, so that no constant has a unit.

use fearless_simd::prelude::*;

use super::coloring::Entry;
use crate::{
    simd::lanes::*,
    voronoi::{
        physics::{
            contacts::{Contact, WarmStart},
            state::Step,
        },
        primitives::rows::{Row, gather, scatter, to_lanes, to_rows},
    },
};

/// The overlap at which a pressed contact rests. Above zero, so that detection keeps finding it.
const RESTING_DEPTH: f32 = 0.01;
/// Baumgarte's factor: the share of any further overlap that velocities remove in a step. They reach
/// through a whole pile at once, which shifts do not.
const RECOVERY: f32 = 0.05;
/// Under more than this many times a contact's weight, recovery is slower in proportion. Its speeds add up from the
/// floor to the top, and would throw a deep pile into the air.
const LIGHT_LOAD: f32 = 30.0;
/// That holds up to this overlap. A pile that lands stays below it, and one that was spawned squashed must rise.
const SLOWED_DEPTH: f32 = 0.04;
/// The most speed that recovery may take, in what gravity gives in a step.
const FASTEST_RECOVERY: f32 = 1.0;
/// Recovery stops at this many times a contact's weight. A jam would otherwise wind up for ever.
const HEAVIEST_RECOVERY: f32 = 2000.0;
/// The overlap beyond which circles are shifted apart,
const PARTING_DEPTH: f32 = 0.015;
/// and the most that a step shifts them by.
const LONGEST_PARTING: f32 = 0.5;
/// The share of its shift that a contact starts the next step with. Piles boil from about 0.9.
const PARTING_KEPT: f32 = 0.7;
/// In each step a load moves this share of the way to its running mean. A warm start makes a pile a
/// spring, and this damps it without making it creep.
const LOAD_DAMPING: f32 = 0.25;
/// The weight of one step in that mean.
const MEAN_RATE: f32 = 0.1;

/// How the substeps of one step go.
#[derive(Clone, Copy)]
pub(super) struct Substeps {
    /// The length of each.
    pub seconds: f32,
    /// Whether the contacts remember a load that is gone.
    pub is_unloaded: bool,
    /// About how many circles take them. No pile is deeper, whatever its load.
    pub pressed: usize,
}

/// One contact in each lane. Pairs are for the two bodies, or for the normal and the tangent.
pub(super) struct Batch {
    places: [[u32; LANES]; 2],
    normal: [Column; 2],
    /// The effective mass, which resists an impulse.
    masses: [Column; 2],
    impulses: [Column; 2],
    /// The speed at which the two bodies may come closer: negative if they must part.
    velocity_bias: Column,
    arms: [Column; 2],
    friction: Column,
    /// The gap beyond an overlap of [`PARTING_DEPTH`], at the start of the step.
    gap: Column,
    parting: Column,
    mean_load: [Column; 2],
    /// The weight of this step in the mean.
    mean_rate: f32,
    contacts: [u32; LANES],
}

impl Batch {
    /// Loads the contacts of `members`, and applies their warm start.
    #[inline(always)]
    pub fn start<S: Simd>(
        simd: S,
        members: &[Entry; LANES],
        contacts: &[Contact],
        motions: &mut [Row],
        shifts: &mut [Row],
        step: &Step,
        substeps: Substeps,
    ) -> Self {
        let contact =
            |lane: usize| contacts.get(members[lane].contact as usize).unwrap_or(&Contact::NONE);
        let [x, y, depth, radius] = to_lanes(
            simd,
            #[inline(always)]
            |lane| {
                let it = contact(lane);
                [it.normal.x, it.normal.y, it.depth, it.radius]
            },
        );
        let [first_arm, second_arm, friction, parting] = to_lanes(
            simd,
            #[inline(always)]
            |lane| {
                let it = contact(lane);
                [it.arms[0], it.arms[1], it.friction, it.warm_start.parting]
            },
        );
        let loads = to_lanes(
            simd,
            #[inline(always)]
            |lane| contact(lane).warm_start.loads,
        );
        let places = two!(k => std::array::from_fn(|lane| members[lane].places[k]));
        let (normal, arms) = ([x, y], [first_arm, second_arm]);

        let impulses = two!(k => {
            (loads[k] + (loads[k + 2] - loads[k]) * LOAD_DAMPING) * substeps.seconds
        });
        let bodies = gather_both(simd, motions, &places);
        scatter_both(motions, &places, apply(bodies, normal, arms, impulses));
        let (parting, zero) = (parting * PARTING_KEPT, Floats::splat(simd, 0.0));
        if parting.simd_gt(0.0).any_true() {
            let shifted = apply(gather_both(simd, shifts, &places), normal, arms, [parting, zero]);
            scatter_both(shifts, &places, shifted);
        }

        let along = bodies[0][3] + bodies[1][3];
        let across =
            along + (bodies[0][3] * arms[0] * arms[0] + bodies[1][3] * arms[1] * arms[1]) * 2.0;
        let closing = (radius * RESTING_DEPTH - depth) * step.rate;
        let gravity = step.gravity_strength;
        let lightness = (loads[2] * along).max(f32::MIN_POSITIVE).recip() * (LIGHT_LOAD * gravity);
        let slowed = closing * lightness.max(LIGHT_LOAD / substeps.pressed as f32).min(1.0);
        let recovery = (slowed.min((radius * SLOWED_DEPTH - depth) * step.rate) * RECOVERY)
            .max(-FASTEST_RECOVERY * gravity * step.seconds);
        let recovery = or_zero((loads[2] * along).simd_lt(HEAVIEST_RECOVERY * gravity), recovery);
        Self {
            places,
            normal: two!(k => normal[k].into()),
            masses: two!(k => or_zero(along.simd_gt(0.0), [along, across][k].recip()).into()),
            impulses: two!(k => impulses[k].into()),
            velocity_bias: closing.simd_gt(0.0).select(closing, recovery).into(),
            arms: two!(k => arms[k].into()),
            friction: friction.into(),
            gap: (radius * PARTING_DEPTH - depth).max(radius * -LONGEST_PARTING).into(),
            parting: parting.into(),
            mean_load: two!(k => loads[k + 2].into()),
            mean_rate: if substeps.is_unloaded { 1.0 } else { MEAN_RATE },
            contacts: std::array::from_fn(|lane| members[lane].contact),
        }
    }

    #[inline(always)]
    pub fn solve_velocities<S: Simd>(&mut self, simd: S, motions: &mut [Row]) {
        let [a, b] = gather_both(simd, motions, &self.places);
        let (normal, arms) =
            (two!(k => self.normal[k].load(simd)), two!(k => self.arms[k].load(simd)));
        let relative = two!(k => b[k] - a[k]);
        let leaving =
            normal[0].mul_add(relative[0], normal[1] * relative[1] + self.velocity_bias.load(simd));
        let rims = a[2].mul_add(arms[0], b[2] * arms[1]);
        let slip = normal[0].mul_sub(relative[1], normal[1].mul_add(relative[0], rims));
        let (old, masses) =
            (two!(k => self.impulses[k].load(simd)), two!(k => self.masses[k].load(simd)));
        let push = (-masses[0]).mul_add(leaving, old[0]).max(0.0);
        let most_friction = push * self.friction.load(simd);
        let tangential = (-masses[1]).mul_add(slip, old[1]).max(-most_friction).min(most_friction);
        self.impulses = [push.into(), tangential.into()];
        scatter_both(
            motions,
            &self.places,
            apply([a, b], normal, arms, [push - old[0], tangential - old[1]]),
        );
    }

    /// The normal impulse of one lane in the last substep.
    #[inline]
    pub fn push(&self, lane: usize) -> f32 {
        self.impulses[0].0[lane]
    }

    /// One pass of position correction. Says whether it shifted any circle.
    #[inline(always)]
    pub fn part<S: Simd>(&mut self, simd: S, shifts: &mut [Row]) -> bool {
        let [mut a, mut b] = gather_both(simd, shifts, &self.places);
        let (normal, old) = (two!(k => self.normal[k].load(simd)), self.parting.load(simd));
        let gap = self.gap.load(simd) + normal[0] * (b[0] - a[0]) + normal[1] * (b[1] - a[1]);
        let new = (old - self.masses[0].load(simd) * gap).max(0.0);
        if new.simd_eq(old).all_true() {
            return false;
        }
        self.parting = new.into();
        two!(k => {
            let push = normal[k] * (new - old);
            (a[k], b[k]) = (a[k] - push * a[3], b[k] + push * b[3]);
        });
        scatter_both(shifts, &self.places, [a, b]);
        true
    }

    #[inline(always)]
    pub fn finish<S: Simd>(&self, simd: S, contacts: &mut [Contact], substeps: Substeps) {
        let load = two!(k => self.impulses[k].load(simd) * substeps.seconds.recip());
        let mean = two!(k => self.mean_load[k].load(simd) * (1.0 - self.mean_rate) + load[k] * self.mean_rate);
        to_rows(
            [load[0], load[1], mean[0], mean[1]],
            #[inline(always)]
            |lane, loads| {
                if let Some(contact) = contacts.get_mut(self.contacts[lane] as usize) {
                    contact.warm_start = WarmStart { loads, parting: self.parting.0[lane] };
                }
            },
        );
    }
}

/// The rows of both bodies, whose last field is the inverse mass.
type Both<S> = [[Floats<S>; 4]; 2];

#[inline(always)]
fn gather_both<S: Simd>(simd: S, rows: &[Row], places: &[[u32; LANES]; 2]) -> Both<S> {
    two!(k => gather(simd, rows, #[inline(always)] |lane| places[k][lane]))
}

#[inline(always)]
fn scatter_both<S: Simd>(rows: &mut [Row], places: &[[u32; LANES]; 2], both: Both<S>) {
    two!(k => scatter(rows, &places[k], both[k]));
}

/// A solid disc's rim gains twice what its centre does from a force along it.
#[inline(always)]
fn apply<S: Simd>(
    [a, b]: Both<S>,
    normal: [Floats<S>; 2],
    arms: [Floats<S>; 2],
    [push, tangential]: [Floats<S>; 2],
) -> Both<S> {
    let x = (-normal[1]).mul_add(tangential, normal[0] * push);
    let y = normal[0].mul_add(tangential, normal[1] * push);
    let turning = two!(k => arms[k] * [a[3], b[3]][k] * -2.0);
    [
        [
            (-a[3]).mul_add(x, a[0]),
            (-a[3]).mul_add(y, a[1]),
            turning[0].mul_add(tangential, a[2]),
            a[3],
        ],
        [b[3].mul_add(x, b[0]), b[3].mul_add(y, b[1]), turning[1].mul_add(tangential, b[2]), b[3]],
    ]
}
