//! Ties each particle to two pins by its geodesic distance from them.
//!
//! One sweep over the elements cannot carry a load across a fine mesh; a tether carries it at once
//! (Kim et al. 2012, "Long range attachments"). A tether shorter than the true distance would
//! wrinkle the cloth, and a longer one lets it stretch, so paths cross triangles rather than follow
//! their edges.

use std::{
    cmp::{Ordering, Reverse},
    collections::BinaryHeap,
};

use bevy_math::{DVec2, prelude::*};

use super::elements::weft_of;
use crate::geometry::Csr;

/// A second pin helps only if it lies this share of the tether's length from the first.
pub const LEAST_SPREAD: f32 = 0.5;
/// Shorter paths that gain less than this share are not worth spreading again.
const LEAST_GAIN: f32 = 1e-5;

/// A long-range attachment: a particle may be no further than `length` from `pin`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tether {
    /// The pinned particle.
    pub pin: u32,
    /// In m.
    pub length: f32,
}

/// The two tethers of each particle, nearest first. `rigid_links` are the links that do not stretch.
pub fn find_tethers(
    positions: &[Vec3],
    fans: &Csr<[u32; 2]>,
    rigid_links: &Csr<u32>,
    pin_groups: &[Option<u32>],
) -> Vec<[Option<Tether>; 2]> {
    let mut search = Search {
        positions,
        fans,
        rigid_links,
        pin_groups,
        distances: vec![f32::INFINITY; positions.len()],
        tethers: vec![[None; 2]; positions.len()],
    };
    // Each pin spreads only as far as it wins. In a scattered order the early pins bound the later
    // ones, so a pinned row costs a few passes over the cloth and not one for each pin.
    let mut pins: Vec<u32> =
        (0..positions.len() as u32).filter(|&it| pin_groups[it as usize].is_some()).collect();
    // Ranking by position gives the same tethers whatever the order of the vertices.
    pins.sort_by(|&a, &b| {
        let [a, b] = [a, b].map(|pin| positions[pin as usize].to_array());
        a.partial_cmp(&b).unwrap_or(Ordering::Equal)
    });
    let mut ranked: Vec<(u32, u32)> = (0..).zip(pins).collect();
    ranked.sort_by_key(|(rank, _)| rank.reverse_bits());
    for (_, pin) in ranked {
        search.spread_from(pin);
    }
    search.tethers
}

/// For each particle, the squared cosine from its first tether to the weft of a triangle beside it.
pub fn weft_shares(
    positions: &[Vec3],
    triangles: &[[u32; 3]],
    warps: &[Vec3],
    tethers: &[[Option<Tether>; 2]],
) -> Vec<f32> {
    let mut shares = vec![None; positions.len()];
    for (corners, &warp) in triangles.iter().zip(warps) {
        for corner in corners.map(|it| it as usize) {
            let (None, Some(tether)) = (shares[corner], tethers[corner][0]) else { continue };
            let [a, b, c] = corners.map(|it| positions[it as usize].as_dvec3());
            let normal = (b - a).cross(c - a).normalize();
            let weft = weft_of(warp, normal);
            let way = (positions[tether.pin as usize] - positions[corner]).as_dvec3();
            let flat = DVec2::new(way.dot(weft), way.dot(normal.cross(weft))).try_normalize();
            shares[corner] = flat.map(|it| (it.x * it.x) as f32);
        }
    }
    shares.into_iter().map(|it| it.unwrap_or(0.5)).collect()
}

/// Fast marching from one pin after another.
struct Search<'a> {
    positions: &'a [Vec3],
    fans: &'a Csr<[u32; 2]>,
    rigid_links: &'a Csr<u32>,
    pin_groups: &'a [Option<u32>],
    /// Each particle's distance in m from the pin that is spreading; infinite where that has not reached.
    distances: Vec<f32>,
    tethers: Vec<[Option<Tether>; 2]>,
}

impl Search<'_> {
    fn spread_from(&mut self, pin: u32) {
        // Distances are never negative, so they order as their bits do.
        let mut frontier = BinaryHeap::from([Reverse((0, pin))]);
        let mut reached = vec![pin];
        self.distances[pin as usize] = 0.0;

        while let Some(Reverse((bits, particle))) = frontier.pop() {
            let distance = f32::from_bits(bits);
            let is_stale = distance > self.distances[particle as usize];
            if is_stale
                || (particle != pin && !self.offer(particle, Tether { pin, length: distance }))
            {
                continue;
            }
            for (next, beside) in steps_from(self.fans, self.rigid_links, particle) {
                let known = [particle, beside].map(|it| self.distances[it as usize]);
                let length = distance_through(self.positions, [particle, beside, next], known)
                    .max(self.gap(pin, next));
                let known = &mut self.distances[next as usize];
                if length < *known * (1.0 - LEAST_GAIN) {
                    *known = length;
                    reached.push(next);
                    frontier.push(Reverse((length.to_bits(), next)));
                }
            }
        }
        for particle in reached {
            self.distances[particle as usize] = f32::INFINITY;
        }
    }

    /// Keeps `tether` if it beats one of the particle's two, and says whether it did.
    fn offer(&mut self, particle: u32, tether: Tether) -> bool {
        if self.pin_groups[particle as usize].is_some() {
            return false;
        }
        let mut known: Vec<Tether> =
            self.tethers[particle as usize].into_iter().flatten().collect();
        known.retain(|other| other.pin != tether.pin);
        known.push(tether);
        known.sort_by(|a, b| a.length.total_cmp(&b.length));
        let first = known[0];
        let is_apart =
            |other: &Tether| self.gap(first.pin, other.pin) > LEAST_SPREAD * first.length;
        let kept = [Some(first), known.into_iter().skip(1).find(is_apart)];
        self.tethers[particle as usize] = kept;
        kept.contains(&Some(tether))
    }

    fn gap(&self, first: u32, second: u32) -> f32 {
        self.positions[first as usize].distance(self.positions[second as usize])
    }
}

/// Each step from a particle to a neighbour, with the third corner of the triangle that it crosses. A
/// link has the particle itself for that.
pub fn steps_from(
    fans: &Csr<[u32; 2]>,
    rigid_links: &Csr<u32>,
    particle: u32,
) -> impl Iterator<Item = (u32, u32)> {
    let over_triangles = fans.of(particle).iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
    over_triangles.chain(rigid_links.of(particle).iter().map(move |&end| (end, particle)))
}

/// The distance to `next` by the shortest path that crosses the edge from `from` to `beside`, given
/// those of that edge's ends.
pub fn distance_through(
    positions: &[Vec3],
    [from, beside, next]: [u32; 3],
    [near, far]: [f32; 2],
) -> f32 {
    let along_edge = near + positions[from as usize].distance(positions[next as usize]);
    if from == beside || far.is_infinite() {
        return along_edge;
    }
    // Lay the edge along X, with `next` above it and the pin, unfolded, below.
    let [start, end, tip] = [from, beside, next].map(|it| positions[it as usize].as_dvec3());
    let width = start.distance(end);
    let place = |from_start: f64, from_end: f64| {
        let x = (from_start * from_start - from_end * from_end + width * width) / (2.0 * width);
        DVec2::new(x, (from_start * from_start - x * x).max(0.0).sqrt())
    };
    let tip = place(tip.distance(start), tip.distance(end));
    let pin = place(near.into(), far.into()) * DVec2::new(1.0, -1.0);
    let crossing = pin.x + (tip.x - pin.x) * pin.y / (pin.y - tip.y);
    match (0.0..=width).contains(&crossing) {
        true => along_edge.min(pin.distance(tip) as f32),
        false => along_edge,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bake::baked_sheet;

    /// Tethers on a jittered 1 m sheet, without the faces that `keep` refuses, moved by `shape`.
    fn tethers_on(
        pins: &[u32],
        keep: impl Fn(Vec3) -> bool,
        shape: impl Fn(Vec3) -> Vec3,
    ) -> (Vec<Vec3>, Vec<[Option<Tether>; 2]>) {
        let sheet = baked_sheet(Vec2::ONE, UVec2::splat(41), &[], &[]);
        let mut faces = sheet.facets;
        faces.retain(|face| keep(face.iter().map(|&it| sheet.positions[it as usize] / 3.0).sum()));
        let mut rng = fastrand::Rng::with_seed(1);
        let mut jitter = |it: Vec3| match it.abs().max_element() < 0.49 {
            true => it + Vec3::new(rng.f32() - 0.5, rng.f32() - 0.5, 0.0) * 0.01,
            false => it,
        };
        let flat: Vec<Vec3> = sheet.positions.iter().map(|&it| jitter(it)).collect();
        let shaped: Vec<Vec3> = flat.iter().map(|&it| shape(it)).collect();
        let groups: Vec<_> =
            (0..flat.len() as u32).map(|it| pins.contains(&it).then_some(0)).collect();
        let fans = Csr::fans(flat.len(), &faces);
        let tethers =
            find_tethers(&shaped, &fans, &Csr::new(flat.len(), std::iter::empty()), &groups);
        (flat, tethers)
    }

    #[test]
    fn lengths_on_a_rolled_sheet_are_the_straight_lines_of_the_flat_one() {
        let roll = |it: Vec3| Vec3::new((it.x * 3.0).sin() / 3.0, it.y, (it.x * 3.0).cos() / 3.0);
        let (flat, tethers) = tethers_on(&[0, 40], |_| true, roll);
        for (particle, pair) in tethers.iter().enumerate().filter(|(it, _)| ![0, 40].contains(it)) {
            for tether in pair.map(Option::unwrap) {
                let truth = flat[particle].distance(flat[tether.pin as usize]);
                assert!((tether.length / truth - 1.0).abs() < 0.003, "{tether:?} is not {truth}");
            }
        }
    }

    #[test]
    fn a_pinned_row_holds_each_particle_from_nearly_straight_above() {
        let (flat, tethers) = tethers_on(&(0..41).collect::<Vec<_>>(), |_| true, |it| it);
        for (position, pair) in flat.iter().zip(&tethers).skip(41 * 5) {
            assert!((pair[0].unwrap().length / (0.5 - position.y) - 1.0).abs() < 0.02);
        }
    }

    #[test]
    fn paths_go_around_a_slit() {
        let (_, tethers) = tethers_on(&[0], |it| it.y.abs() > 0.025 || it.x > 0.25, |it| it);
        let around = 2.0 * Vec2::new(0.75, 0.475).length() + 0.05;
        assert!((tethers[41 * 40][0].unwrap().length / around - 1.0).abs() < 0.03);
    }
}
