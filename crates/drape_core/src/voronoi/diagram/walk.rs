//! Walks the cells along a path, for the sites that it touches. `docs/internals/circles.md` has the proofs.

use std::hint::select_unpredictable;

use bevy_math::DVec2;

use super::{
    elements::{FRAME, Vertex, twin},
    power_diagram::Diagram,
    triangulation::Triangulation,
};
use crate::voronoi::primitives::{PathSearch, Sweep, site::Site};

/// A walk finds the sites of up to this many median radii. Larger ones would widen every flood.
const ORDINARY_RADII: f64 = 3.0;
/// A walk gives up when a flood passes this many edges of cells,
const MOST_FLOOD_STEPS: usize = 512;
/// or the way to a point's owner this many,
const MOST_DESCENT_STEPS: usize = 8192;
/// or a cell on that way has more than this many.
const MOST_NEIGHBORS: usize = 128;
/// Vertices to choose a start from, where the caller knows none.
const SAMPLES: usize = 32;

/// The cells here are too many, or have too many sides, for a walk to be quick.
pub(crate) struct TooIntricate;

impl Diagram {
    /// The point of the world that sites are measured from.
    pub(crate) fn origin(&self) -> DVec2 {
        self.kinetic.origin
    }

    /// The sites of all valid discs.
    pub(crate) fn sites(&self) -> impl Iterator<Item = Site> {
        let layer = &self.kinetic.triangulation;
        let with_cells = (FRAME..layer.discs.len() as Vertex).filter(|&it| layer.mesh.contains(it));
        with_cells.chain(layer.buried.iter().map(|it| it.vertex)).map(|it| layer.site(it))
    }

    /// The sites that [`Self::walk`] may miss: the buried and the large.
    pub(crate) fn outliers(&self) -> impl Iterator<Item = Site> {
        let (layer, ordinary) = (&self.kinetic.triangulation, self.ordinary_radius());
        let end = if self.kinetic.greatest_radius > ordinary { layer.discs.len() } else { 0 };
        let large = (FRAME..end as Vertex)
            .filter(move |&it| layer.site(it).radius > ordinary && layer.mesh.contains(it));
        large.chain(layer.buried.iter().map(|it| it.vertex)).map(|it| layer.site(it))
    }

    fn ordinary_radius(&self) -> f32 {
        self.kinetic.greatest_radius.min((ORDINARY_RADII * self.median_radius) as f32)
    }

    /// Visits the sites that touch `sweep`, but for the [outliers](Self::outliers). It starts from the disc `near`.
    pub(crate) fn walk(
        &self,
        sweep: &mut Sweep,
        near: u32,
        search: &mut PathSearch,
    ) -> Result<(), TooIntricate> {
        let (layer, ordinary) = (&self.kinetic.triangulation, f64::from(self.ordinary_radius()));
        let corner = DVec2::splat(f64::from(layer.reach) + sweep.radius);
        let [mut covered, exit] = if sweep.start.abs().max_element() + sweep.length < corner.x {
            [0.0, sweep.length]
        } else {
            sweep.span_within(-corner, corner)
        };
        if covered > exit {
            return Ok(());
        }
        let known = self.kinetic.vertices.get(near as usize).filter(|&&it| layer.mesh.contains(it));
        let mut owner = known.copied().unwrap_or_else(|| sample(layer, sweep.point_at(covered)));
        loop {
            // A flood costs the square of its width, so this stretch is the cheapest for its length.
            let left = exit.min(sweep.length) - covered;
            let half = (0.5 * left).min(sweep.radius + ordinary);
            let width = sweep.radius + half;
            let mut probe = Probe {
                layer,
                point: sweep.point_at(covered + half),
                threshold: width * (width + 2.0 * ordinary),
                owner,
            };
            probe.descend()?;
            let least_power = probe.flood(sweep, search)?;
            if 2.0 * half >= left {
                return Ok(());
            }
            // No ordinary site comes nearer to the point than this.
            let clearance = (least_power.max(0.0) + ordinary * ordinary).sqrt() - ordinary;
            covered += half + half.max(clearance - sweep.radius);
            if covered > exit.min(sweep.length) {
                return Ok(());
            }
            owner = probe.owner;
        }
    }
}

/// A vertex of the mesh that is not far from `point`.
fn sample(layer: &Triangulation, point: DVec2) -> Vertex {
    let vertices = (FRAME..layer.discs.len() as Vertex).step_by(layer.discs.len() / SAMPLES + 1);
    let power = |it: &Vertex| Power::of(layer.site(*it), point).least;
    let best = vertices.filter(|&it| layer.mesh.contains(it));
    best.min_by(|a, b| power(a).total_cmp(&power(b))).unwrap_or(0)
}

/// Bounds on the power for which the diagram is exact, which has a site's tie-break and the rounding of its height.
#[derive(Clone, Copy)]
struct Power {
    least: f64,
    most: f64,
}

impl Power {
    #[inline(always)]
    fn of(site: Site, point: DVec2) -> Self {
        let center = DVec2::from(site.point());
        let square = center.distance_squared(point);
        let weight = site.weight();
        let error = 8.0 * f64::EPSILON * (square + weight + center.length_squared());
        Self { least: square - weight - error, most: square - weight + error }
    }
}

/// A search for the sites whose power at one point is below a threshold. They are connected.
struct Probe<'a> {
    layer: &'a Triangulation,
    point: DVec2,
    threshold: f64,
    /// The vertex of least power so far.
    owner: Vertex,
}

impl Probe<'_> {
    #[inline(always)]
    fn power(&self, vertex: Vertex) -> Power {
        Power::of(self.layer.site(vertex), self.point)
    }

    /// Goes downhill in power, until it is below the threshold or can fall no further.
    #[inline(always)]
    fn descend(&mut self) -> Result<(), TooIntricate> {
        let (mesh, mut least, mut steps) = (&self.layer.mesh, self.power(self.owner).most, 0);
        while least > self.threshold {
            let (from, most_steps) = (self.owner, MOST_DESCENT_STEPS.min(steps + MOST_NEIGHBORS));
            for neighbor in mesh.spokes(from).map(|it| mesh.target(it)) {
                let power = self.power(neighbor).most;
                (least, self.owner) =
                    select_unpredictable(power < least, (power, neighbor), (least, self.owner));
                steps += 1;
                if steps > most_steps {
                    return Err(TooIntricate);
                }
            }
            if self.owner == from {
                break;
            }
        }
        Ok(())
    }

    /// Visits the sites below the threshold that touch `sweep`. Gives a power that no site is below.
    ///
    /// The laps around all vertices advance in turn, so that their cache misses overlap.
    #[inline(always)]
    fn flood(&mut self, sweep: &mut Sweep, search: &mut PathSearch) -> Result<f64, TooIntricate> {
        // Rounding may have ended the descent early. The way on lies below the power at which it did.
        let Power { mut least, most } = self.power(self.owner);
        let (threshold, mesh) = (self.threshold.max(most), &self.layer.mesh);
        let PathSearch { reached, laps } = search;
        reached.clear();
        reached.push(self.owner);
        laps.clear();
        laps.push([mesh.spoke(self.owner); 2]);
        for index in 0..MOST_FLOOD_STEPS {
            let Some(&[spoke, end]) = laps.get(index) else {
                reached
                    .iter()
                    .filter(|&&it| it >= FRAME)
                    .for_each(|&it| sweep.offer(self.layer.site(it)));
                return Ok(least);
            };
            let (next, neighbor) = (mesh.turn(spoke), mesh.target(spoke));
            mesh.prefetch_edge(next);
            laps.push([next, end]);
            laps.truncate(laps.len() - usize::from(next == end));
            let power = self.power(neighbor).least;
            if (power <= threshold)
                & !reached.iter().fold(false, |is_known, &it| is_known | (it == neighbor))
            {
                let first = mesh.turn(twin(spoke));
                mesh.prefetch_edge(first);
                reached.push(neighbor);
                laps.push([first, twin(spoke)]);
                (least, self.owner) =
                    select_unpredictable(power < least, (power, neighbor), (least, self.owner));
            }
        }
        Err(TooIntricate)
    }
}
