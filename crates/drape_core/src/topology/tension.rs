//! Works out the tension at each particle, in N/m.
//!
//! Part of a load stretches the triangles. Most goes straight to the pins through tethers, and so shows
//! nowhere in the fabric. That part is sent back over the surface as water runs downhill, towards the
//! pins, and its tension is the flow over the width that it takes.

use bevy_math::prelude::*;

use crate::bake::{BakedCloth, Element, Triangle};

/// How much of its lightest corner's inverse mass times the square of the substep shows as a triangle's
/// compliance once a sweep is over.
const SWEEP_SOFTNESS: f32 = 1.05;
/// In particle sizes: the least width that a flow counts as taking.
const LEAST_WIDTH: f32 = 0.4;

/// A cloth as a step left it, with what turns its strain into tension.
pub struct Load<'a> {
    /// For each particle, in the baked cloth's order.
    pub positions: &'a [Vec3],
    /// For each particle, its mean acceleration by tethers, in m/s².
    pub pulls: &'a [f32],
    /// The fabric's compliance along the weft, along the warp and in shear, in m/N.
    pub compliance: Vec3,
    /// The factor from [`BakedCloth::masses`] to kg.
    pub mass_scale: f32,
    pub substep_seconds: f32,
}

/// Measures the tension in one cloth. It must be made anew when the cloth gets a new slit.
#[derive(Default)]
pub struct TensionGauge {
    /// For each particle, its distance from the pins in m.
    distances: Vec<f32>,
    /// The tethered particles, furthest first.
    downhill: Vec<u32>,
    /// For each particle: the tension in its triangles, and that which stands for tethers.
    pub(super) tensions: Vec<[f32; 2]>,
    /// Scratch for each particle: the area around it, and then the force in N that flows into it.
    sums: Vec<f32>,
    /// Scratch for each particle: where its tethers put it before the triangles see it.
    tethered: Vec<Vec3>,
    /// Scratch for `find_outlets`.
    outlets: Vec<(u32, f32)>,
}

impl TensionGauge {
    pub fn new(baked: &BakedCloth) -> Self {
        let distances: Vec<f32> =
            baked.tethers.iter().map(|it| it[0].map_or(0.0, |it| it.length)).collect();
        let mut ranked: Vec<u64> = (0..)
            .zip(&distances)
            .filter(|it| *it.1 > 0.0)
            .map(|(particle, distance)| u64::from(distance.to_bits()) << 32 | particle)
            .collect();
        ranked.sort_unstable();
        Self {
            distances,
            downhill: ranked.iter().rev().map(|&it| it as u32).collect(),
            ..Default::default()
        }
    }

    pub(super) fn measure(&mut self, baked: &BakedCloth, load: &Load) {
        self.tensions.clear();
        self.tensions.resize(baked.positions.len(), [0.0; 2]);
        self.sums.clear();
        self.sums.resize(baked.positions.len(), 0.0);
        // A force on a point moves it after the sweep, and its tethers take that back before the next.
        self.tethered.clear();
        self.tethered.extend(load.positions.iter().zip(load.pulls).zip(&baked.tethers).map(
            |((&position, pull), tethers)| match tethers[0] {
                Some(tether) => position.move_towards(
                    load.positions[tether.pin as usize],
                    pull * load.substep_seconds.powi(2),
                ),
                None => position,
            },
        ));
        let tethered = Load { positions: &self.tethered, ..*load };
        for triangle in triangles_of(baked) {
            let area = triangle.edges[0].perp_dot(triangle.edges[1]).abs();
            let tension = greatest_tension(stress_in(triangle, baked, &tethered));
            for corner in triangle.corners.map(|it| it as usize) {
                self.tensions[corner][0] += area * tension;
                self.sums[corner] += area;
            }
        }
        for (tension, sum) in self.tensions.iter_mut().zip(&mut self.sums) {
            tension[0] /= std::mem::take(sum).max(f32::MIN_POSITIVE);
        }

        let mut outlets = std::mem::take(&mut self.outlets);
        for particle in self.downhill.iter().map(|&it| it as usize) {
            let own = load.pulls[particle] * baked.masses[particle] * load.mass_scale;
            let force = self.sums[particle] + own;
            if force != 0.0 {
                self.find_outlets(baked, particle as u32, &mut outlets);
                let width: f32 = outlets.iter().map(|it| it.1).sum();
                self.tensions[particle][1] =
                    (force - 0.5 * own) / width.max(LEAST_WIDTH * baked.sizes[particle]);
                outlets.iter().for_each(|it| self.sums[it.0 as usize] += force * it.1 / width);
            }
        }
        self.outlets = outlets;
    }

    /// The neighbours nearer to the pins, each with the width in m that leads to it. With cotangent
    /// weights, an even flow stays even on any mesh.
    fn find_outlets(&self, baked: &BakedCloth, particle: u32, outlets: &mut Vec<(u32, f32)>) {
        outlets.clear();
        let arm = |it: u32| baked.positions[it as usize] - baked.positions[particle as usize];
        let fall = |it: u32| self.distances[particle as usize] - self.distances[it as usize];
        for [next, far] in baked.fans.of(particle).iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
            if fall(next) > 0.0 {
                let (back, across) = (-arm(far), arm(next) - arm(far));
                let width = 0.5 * back.dot(across) / back.cross(across).length() * fall(next);
                match outlets.iter_mut().find(|it| it.0 == next) {
                    Some(known) => known.1 += width,
                    None => outlets.push((next, width)),
                }
            }
        }
        let links = baked.linked.of(particle).iter();
        outlets.extend(links.map(|&next| (next, fall(next))));
        // A wide angle gives a negative weight, which is right unless it all but cancels the others.
        if outlets.iter().map(|it| it.1.min(2.0 * it.1)).sum::<f32>() <= 0.0 {
            outlets.retain(|it| it.1 > 0.0);
        }
    }

    /// On an uneven mesh one particle's tension can be out by half. So the triangles' part is a mean over
    /// its neighbours, and the tethers' over those within two edges that lie across the flow.
    pub(super) fn mean_tension(&self, baked: &BakedCloth, particle: u32) -> f32 {
        let near = |it: u32| baked.fans.of(it).as_flattened().iter().copied().chain([it]);
        let mean = |part: usize, particles: &mut dyn Iterator<Item = u32>| {
            let free = particles.filter(|&it| baked.pin_groups[it as usize].is_none());
            let (sum, count) = free.fold((0.0, 0.0), |(sum, count), it| {
                (sum + self.tensions[it as usize][part], count + 1.0)
            });
            sum / count
        };
        let (level, size) = (self.distances[particle as usize], baked.sizes[particle as usize]);
        let mut abreast: Vec<u32> = (near(particle).flat_map(near))
            .filter(|&it| (self.distances[it as usize] - level).abs() <= 0.75 * size)
            .collect();
        abreast.sort_unstable();
        abreast.dedup();
        mean(0, &mut near(particle)) + mean(1, &mut abreast.into_iter())
    }

    /// The direction of the tension at a particle, at rest.
    pub(super) fn direction_at(&self, baked: &BakedCloth, load: &Load, particle: u32) -> Vec3 {
        let at = |it: u32| baked.positions[it as usize];
        let [stretched, tethered] = self.tensions[particle as usize];
        if tethered > stretched {
            let mut outlets = Vec::new();
            self.find_outlets(baked, particle, &mut outlets);
            let ways =
                outlets.iter().map(|it| it.1 * (at(it.0) - at(particle)).normalize_or_zero());
            return ways.sum::<Vec3>().normalize_or_zero();
        }
        let own = triangles_of(baked).filter(|it| it.corners.contains(&particle));
        let tautest = own
            .map(|it| (it, stress_in(it, baked, load)))
            .max_by(|a, b| greatest_tension(a.1).total_cmp(&greatest_tension(b.1)));
        tautest.map_or(Vec3::ZERO, |(triangle, stress)| {
            let [weft, warp] = deformation_gradient(triangle, &baked.positions);
            let greatest = greatest_tension(stress);
            let way = match stress.x > stress.y {
                true => Vec2::new(greatest - stress.y, stress.z),
                false => Vec2::new(stress.z, greatest - stress.x),
            };
            Vec3::from(way.x * weft + way.y * warp).normalize_or(weft.into())
        })
    }
}

fn triangles_of(baked: &BakedCloth) -> impl Iterator<Item = &Triangle> {
    baked.elements.iter().filter_map(|element| match element {
        Element::Triangle(triangle) => Some(triangle),
        Element::Link { .. } => None,
    })
}

/// The deformation gradient: what a metre of weft and of warp has become.
fn deformation_gradient(triangle: &Triangle, positions: &[Vec3]) -> [Vec3A; 2] {
    let [a, b, c] = triangle.corners.map(|it| Vec3A::from(positions[it as usize]));
    let [first, second] = triangle.edges;
    let per_area = first.perp_dot(second).recip();
    [
        ((b - a) * second.y - (c - b) * first.y) * per_area,
        ((c - b) * first.x - (b - a) * second.x) * per_area,
    ]
}

/// The stress in N/m along the weft, along the warp and in shear. Fine cloth stretches mostly because one
/// sweep leaves it soft, and that must not count as tension.
fn stress_in(triangle: &Triangle, baked: &BakedCloth, load: &Load) -> Vec3 {
    let [weft, warp] = deformation_gradient(triangle, load.positions);
    let lengths = [weft, warp].map(Vec3A::length);
    let shear = weft.dot(warp) / (lengths[0] * lengths[1]).max(f32::MIN_POSITIVE);
    let lightest = Vec3::from(triangle.corners.map(|it| baked.masses[it as usize])).min_element();
    let softness = SWEEP_SOFTNESS * load.substep_seconds.powi(2) / (lightest * load.mass_scale);
    Vec3::new(lengths[0] - 1.0, lengths[1] - 1.0, shear)
        / (load.compliance / baked.stiffness_of(triangle.corners)
            + softness * Vec3::new(1.0, 1.0, 4.0))
}

/// The greater principal stress, or zero in compression.
fn greatest_tension(stress: Vec3) -> f32 {
    (0.5 * (stress.x + stress.y) + Vec2::new(0.5 * (stress.x - stress.y), stress.z).length())
        .max(0.0)
}
