//! Gathers cloth along a row of pins, into the pleats that it starts in.
//!
//! The fabric itself stays flat. Only its pins keep the pleats, which below them open or merge as weight and stiffness
//! decide.

use bevy_math::prelude::*;

use super::baked_cloth::BakedCloth;
use crate::geometry::wave;

/// The greatest share of its length that an edge can be gathered by. Any more, and its pleats would cross.
pub const GREATEST_GATHER: f32 = 0.75;
/// In m: the fabric in one pleat of a curtain.
const PLEAT_LENGTH: f32 = 0.25;
/// The fewest pleats of an edge that is too short for those.
const LEAST_PLEATS: f32 = 4.0;
/// The fewest cells that show a pleat as round.
const LEAST_PLEAT_CELLS: f32 = 6.0;
/// In pleats: how far they stray from even spacing.
const UNEVENNESS: f32 = 0.15;
/// The points that stand for one pleat's curve.
const PLEAT_SAMPLES: usize = 64;
/// The furthest that a pin may be from the edge's line, as a share of its length.
const GREATEST_BOW: f32 = 0.2;

/// The cloth has no triangles, or its pins are a point or do not lie along a line.
#[derive(Debug)]
pub struct NoEdge;

impl BakedCloth {
    /// Where a particle starts, and where its anchor holds it: at rest, unless the cloth is gathered.
    pub fn pose_of(&self, particle: u32) -> Vec3 {
        let gathered = self.gathered.get(self.original_of(particle) as usize);
        gathered.copied().unwrap_or(self.positions[particle as usize])
    }

    /// Draws the pins of `group` in towards their middle by `share` of their length, and all the cloth with them.
    pub fn gather(&mut self, group: u32, share: f32) -> Result<(), NoEdge> {
        let pins = (0..self.positions.len()).filter(|&it| self.pin_groups[it] == Some(group));
        let points = pins.clone().map(|it| self.positions[it]);
        let furthest_from = |from: Vec3| {
            points.clone().max_by(|a, b| a.distance(from).total_cmp(&b.distance(from)))
        };
        let start = points.clone().next().and_then(furthest_from).ok_or(NoEdge)?;
        let end = furthest_from(start).ok_or(NoEdge)?;
        let (middle, length) = (start.midpoint(end), start.distance(end));
        let along = (end - start).try_normalize().ok_or(NoEdge)?;
        if points
            .clone()
            .any(|it| (it - middle).reject_from_normalized(along).length() > GREATEST_BOW * length)
        {
            return Err(NoEdge);
        }
        let normals = self.triangles().iter().map(|corners| {
            let [a, b, c] = corners.map(|it| self.positions[it as usize]);
            (b - a).cross(c - a)
        });
        let normal =
            normals.fold(Vec3::ZERO, |sum, it| if sum.dot(it) < 0.0 { sum - it } else { sum + it });
        let normal = normal.reject_from_normalized(along).try_normalize().ok_or(NoEdge)?;

        let cell = pins.clone().map(|it| self.sizes[it]).sum::<f32>() / pins.count() as f32;
        let pleat = PLEAT_LENGTH.min(length / LEAST_PLEATS).max(LEAST_PLEAT_CELLS * cell);
        let pleat = length / (length / pleat).floor().max(1.0);
        let curve = pleat_curve(1.0 - share);
        let gathered = |&point: &Vec3| {
            let flat = (point - middle).dot(along);
            let even = (point - start).dot(along) / pleat;
            // Whole pleats are longer or shorter, so each keeps its shape and the fabric its length.
            let boundary = |index: f32| {
                index + UNEVENNESS * wave(0.382 * index) * f32::from(index * pleat < 0.999 * length)
            };
            let index = [-1.0, 0.0, 1.0]
                .map(|it| even.floor() + it)
                .into_iter()
                .rfind(|&it| boundary(it) <= even);
            let [from, to] = [0.0, 1.0].map(|it| boundary(index.unwrap_or(0.0) + it));
            let sample = ((even - from) / (to - from)).clamp(0.0, 1.0) * PLEAT_SAMPLES as f32;
            let before = (sample as usize).min(PLEAT_SAMPLES - 1);
            let within =
                curve[before].lerp(curve[before + 1], sample - before as f32) * (to - from);
            let advance = (from * pleat - 0.5 * length) * (1.0 - share) + within.x * pleat;
            point + along * (advance - flat) + normal * (within.y * pleat)
        };
        self.gathered = self.positions.iter().map(gathered).collect();
        Ok(())
    }
}

/// Evenly spaced points of one pleat of unit length that spans `width`: along the edge, and across the cloth.
fn pleat_curve(width: f32) -> Vec<Vec2> {
    // `steepness` is the greatest tangent of half the angle to the edge, which needs no `sin`.
    let curve = |steepness: f32| {
        let steps = (0..PLEAT_SAMPLES).map(move |it| {
            let slope = steepness * wave(0.25 + (it as f32 + 0.5) / PLEAT_SAMPLES as f32);
            Vec2::new(1.0 - slope * slope, 2.0 * slope)
                / ((1.0 + slope * slope) * PLEAT_SAMPLES as f32)
        });
        let points = steps.scan(Vec2::ZERO, |point, step| {
            *point += step;
            Some(*point)
        });
        std::iter::once(Vec2::ZERO).chain(points).collect::<Vec<_>>()
    };
    let [mut low, mut high] = [0.0_f32, 4.0];
    for _ in 0..24 {
        let middle = low.midpoint(high);
        *(if curve(middle)[PLEAT_SAMPLES].x > width { &mut low } else { &mut high }) = middle;
    }
    curve(low)
}
