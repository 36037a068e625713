//! The substeps that a cloth is known to need before it stretches. `abi/pace.rs` adds those that its strain asks for.
//!
//! One sweep passes a load on by about one cell. Without tethers, the strain that remains is in
//! proportion to `gravity · span · (substep / cell)²`, so the substep must shrink with the cell.
//! Wind and gas load a cloth as gravity does, and tethers do not carry those.

use super::{baked_cloth::BakedCloth, elements::Element};
use crate::abi::{MAX_SUBSTEPS, SUBSTEP_ALLOWANCE};

/// Substeps a second: 10 at 60 Hz, which is enough for any cloth that hangs from tethers.
const LEAST_RATE: f32 = 600.0;
/// Substeps a second: 48 at 60 Hz. Finer cloth stretches rather than slow the game further.
const GREATEST_RATE: f32 = 2880.0;
/// The rate per `√(gravity · span) / cell` at which a sheet on a sphere stretches under 5%.
const RATE_PER_FINENESS: f32 = 14.0;
/// In m/s².
pub const EARTH_GRAVITY: f32 = 9.81;
/// The rate per `√(pressure · radius / density) / cell` at which a ball ends under 1% too wide.
const RATE_PER_PRESSURE: f32 = 5.0;
/// The substeps for each cell that the wind passes.
const RATE_PER_WIND: f32 = 4.0;
/// How many times as many it takes to hold a sail that the wind suddenly fills.
const FACE_ON_FACTOR: f32 = 8.0;

/// The rate per `√(bending / density) / cell²` at which a cantilever droops within 3° of theory.
const RATE_PER_BENDING: f32 = 4.0;
/// In m. A fabric whose bending length is shorter, as cotton's and silk's are, hangs limp at any number of substeps.
const LIMP_BENDING_LENGTH: f32 = 0.02;

/// The strain around a point that a load on it should stay under.
const POINT_STRAIN: f32 = 0.1;

/// The strain that rigid links should stay under, and the most sweeps that a substep spends on that.
const LINK_STRAIN: f32 = 0.01;
const MOST_LINK_SWEEPS: f32 = 64.0;
/// A particle is a weight on its rope by as much as it is over this many times the median mass.
const WEIGHT_FACTOR: f32 = 4.0;

/// What a cloth's need of substeps depends on, apart from its loads.
#[derive(Clone, Copy)]
pub struct Resolution {
    /// The substeps a second that the particles without tethers need under gravity.
    untethered_rate: f32,
    /// The substeps a second that all particles need under gravity, for when gas slackens the tethers.
    inflated_rate: f32,
    /// One over the mean particle size, in 1/m; zero if the cloth has no area.
    per_cell: f32,
    /// In m: for a closed cloth, the radius of a ball with as much volume to its area.
    radius: f32,
    /// The greatest ratio of a particle's painted factors on stiffness and on mass.
    stiffening: f32,
    /// `None` for a cloth without rigid links.
    pub links: Option<RigidLinks>,
}

/// What a load on a cloth's rigid links asks for. Masses are the baked ones.
#[derive(Clone, Copy)]
pub struct RigidLinks {
    /// The least product of a link's length and the mass of its lighter end.
    hold: f32,
    /// The mass of the particles that weigh on the others.
    weights: f32,
}

impl RigidLinks {
    fn of(baked: &BakedCloth) -> Option<Self> {
        let holds = baked.elements.iter().filter_map(Element::rigid_link).filter_map(|ends| {
            let ends = ends.map(|it| it as usize);
            let free = ends.iter().filter(|&&it| baked.pin_groups[it].is_none());
            let mass = free.map(|&it| baked.masses[it]).reduce(f32::min)?;
            Some(mass * baked.positions[ends[0]].distance(baked.positions[ends[1]]))
        });
        let hold = holds.reduce(f32::min)?;
        let mut masses = baked.masses.clone();
        let median = *masses.select_nth_unstable_by((baked.masses.len() - 1) / 2, f32::total_cmp).1;
        let weights = masses.iter().map(|it| (it - WEIGHT_FACTOR * median).max(0.0)).sum();
        Some(Self { hold, weights })
    }

    /// The substeps, and the sweeps in each, for a `load` of so many kg beside the cloth's own weights. `mass_scale` takes
    /// the baked masses to kg.
    pub fn demand(&self, load: f32, mass_scale: f32) -> (SubstepDemand, u32) {
        let (mass, hold) = (load + self.weights * mass_scale, self.hold * mass_scale);
        let demand = SubstepDemand::of_weight(mass, hold);
        let strain = EARTH_GRAVITY * mass / (hold * demand.0 * demand.0).max(f32::MIN_POSITIVE);
        (demand, (strain / LINK_STRAIN).ceil().clamp(1.0, MOST_LINK_SWEEPS) as u32)
    }
}

impl Resolution {
    pub fn of(baked: &BakedCloth) -> Self {
        let cell = baked.sizes.iter().sum::<f32>() / baked.sizes.len() as f32;
        Self {
            untethered_rate: loose_rate(baked),
            inflated_rate: untethered_rate(baked, |_| true).unwrap_or(0.0),
            per_cell: if baked.area > 0.0 { cell.recip() } else { 0.0 },
            radius: baked.volume.map_or(0.0, |volume| 3.0 * volume.abs() / baked.area),
            stiffening: (baked.paint.factors.iter().map(|it| it.x / it.y).reduce(f32::max))
                .unwrap_or(1.0),
            links: RigidLinks::of(baked),
        }
    }

    /// Takes in the pieces that tears have parted from the pins. `baked` must not be compact.
    pub fn follow_tears(&mut self, baked: &BakedCloth) {
        self.untethered_rate = loose_rate(baked);
    }

    /// The mean particle size in m, unless the cloth has no area.
    pub fn cell(&self) -> Option<f32> {
        (self.per_cell > 0.0).then(|| self.per_cell.recip())
    }

    /// The demand in a `wind` of so many m/s. `gas` is any gas's pressure over the fabric's density.
    pub fn demand(&self, wind: f32, gas: Option<f32>) -> SubstepDemand {
        let for_gas = gas.map_or(0.0, |it| RATE_PER_PRESSURE * (it * self.radius).sqrt());
        let loaded = for_gas.max(RATE_PER_WIND * wind) * self.per_cell;
        let weighed = if gas.is_some() { self.inflated_rate } else { 0.0 };
        SubstepDemand(weighed.max(loaded).clamp(LEAST_RATE, GREATEST_RATE))
    }

    /// The demand of a `wind` of so many m/s on a new cloth, which may stand face on to it.
    pub fn first_demand(&self, wind: f32) -> SubstepDemand {
        self.demand(FACE_ON_FACTOR * wind, None)
    }

    /// The demand of the cloth's own weight. It must be met before the cloth lands, and for a stiff fabric to bear itself,
    /// since too few substeps leave no strain that would tell. `rigidity` is the fabric's bending over its density, in m⁴/s².
    pub fn weight_demand(&self, rigidity: f32) -> SubstepDemand {
        let rigidity = rigidity * self.stiffening;
        let for_bending = match rigidity > EARTH_GRAVITY * LIMP_BENDING_LENGTH.powi(3) {
            true => RATE_PER_BENDING * rigidity.sqrt() * self.per_cell * self.per_cell,
            false => 0.0,
        };
        SubstepDemand(self.untethered_rate.max(for_bending).clamp(LEAST_RATE, GREATEST_RATE))
    }
}

fn loose_rate(baked: &BakedCloth) -> f32 {
    untethered_rate(baked, |it| baked.tethers[it][0].is_none()).unwrap_or(0.0)
}

fn untethered_rate(baked: &BakedCloth, is_untethered: impl Fn(usize) -> bool) -> Option<f32> {
    let is_loose = |&it: &usize| is_untethered(it) && baked.pin_groups[it].is_none();
    let loose: Vec<usize> = (0..baked.positions.len()).filter(is_loose).collect();
    let first = baked.positions[*loose.first()?];
    let points = loose.iter().map(|&it| baked.positions[it]);
    let (low, high) = points.fold((first, first), |(low, high), it| (low.min(it), high.max(it)));
    let cell = loose.iter().map(|&it| baked.sizes[it]).sum::<f32>() / loose.len() as f32;
    let load = EARTH_GRAVITY * low.distance(high) * baked.paint.mass_ratio;
    (cell > 0.0).then(|| RATE_PER_FINENESS * (load.sqrt() / cell))
}

/// The substeps a second that a cloth needs.
#[derive(Clone, Copy)]
pub struct SubstepDemand(f32);

impl Default for SubstepDemand {
    fn default() -> Self {
        Self(LEAST_RATE)
    }
}

impl SubstepDemand {
    /// The most that any load is given.
    pub const GREATEST: Self = Self(GREATEST_RATE);
    /// The demand of `SelfCollision::Surface`: 36 substeps at 60 Hz.
    /// With fewer, contacts between triangles are too soft for a heap to come to rest.
    pub const OF_SURFACE: Self = Self(2160.0);

    /// The demand of a load in N on a piece of cloth. `hold` is the piece's width in cells times a cell's
    /// mass and side, in kg·m.
    pub fn of_load(load: f32, hold: f32) -> Self {
        Self(
            (load / (POINT_STRAIN * hold).max(f32::MIN_POSITIVE))
                .sqrt()
                .clamp(LEAST_RATE, GREATEST_RATE),
        )
    }

    /// As [`Self::of_load`] for a mass in kg, which is jolted to three times its weight.
    pub fn of_weight(mass: f32, hold: f32) -> Self {
        Self::of_load(3.0 * EARTH_GRAVITY * mass, hold)
    }

    /// The demand for so many substeps in a step, as far as any is met.
    pub fn of_substeps(substeps: f32, step_seconds: f32) -> Self {
        Self((substeps / step_seconds).clamp(LEAST_RATE, GREATEST_RATE))
    }

    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    pub fn substeps(self, step_seconds: f32) -> u32 {
        ((self.0 * step_seconds - SUBSTEP_ALLOWANCE).ceil() as u32).clamp(1, MAX_SUBSTEPS)
    }
}
