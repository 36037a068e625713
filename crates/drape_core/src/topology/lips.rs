//! Finds where to draw the lips of a cloth's tears, which the simulation has along the edges of its mesh.
//!
//! Each particle on a slit *slides* over the whole cloth at rest, onto the line that the slits stand for. It and its copies
//! slide to the same point, which each reaches from the particles on its own side. So the lips meet at rest, and depend on
//! nothing but the slits.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use bevy_math::prelude::*;
use bevy_platform::collections::HashMap;

use super::fairing::fair;
use crate::{
    bake::{BakedCloth, Slit},
    geometry::{CORNER_TURN, Fan, Stencil, reach_among},
};

/// The share of its area that is left of a triangle whose three corners are on one lip.
const LEAST_AREA: f32 = 0.02;
const UNTANGLING_SWEEPS: usize = 40;
/// In edges: a shorter slide is a rounding error.
const LEAST_SLIDE: f32 = 1e-3;
/// A line that meets a border or a seam at a smaller sine than this runs along it.
const LEAST_CROSSING: f32 = 0.15;
/// The most that the weights may add up to which make up for the cloth's curvature.
const GREATEST_LIFT: f32 = 2.0;

/// The way from a particle to where its lip is drawn.
pub struct Slide {
    /// In m, at rest.
    pub offset: Vec3,
    /// The same vector in any pose.
    pub stencil: Stencil,
}

/// A particle of the whole cloth that lies on a slit.
struct Lip {
    /// The other corners of its triangles in the whole cloth.
    faces: Vec<[u32; 2]>,
    normal: Vec3,
    /// The far ends of its edges that are borders, creases or seams. It may only slide along those.
    rails: Vec<u32>,
    /// Projects a vector onto the ways in which it may slide.
    freedom: Mat3,
    /// In m: the length of its longest edge.
    reach: f32,
    /// For each line through it, the way there and the line's normal within the cloth.
    lines: Vec<[Vec3; 2]>,
    offset: Vec3,
}

struct Lips<'a> {
    positions: &'a [Vec3],
    all: BTreeMap<u32, Lip>,
}

impl BakedCloth {
    /// The slide of each particle that has one. `is_seam` says whether the texture breaks along an edge of the whole cloth.
    pub fn lip_slides(&self, is_seam: &dyn Fn(u32, u32) -> bool) -> HashMap<u32, Slide> {
        let Some(untorn) = &self.tears.untorn else { return HashMap::default() };
        let lip_at = |center: u32| {
            let triangles = untorn.around.of(center).iter();
            let others = triangles.filter_map(|&it| self.triangles().get(it as usize)).map(|it| {
                let mut corners = it.map(|it| self.original_of(it));
                let own = corners.iter().position(|&it| it == center).unwrap_or(0);
                corners.rotate_left(own);
                [corners[1], corners[2]]
            });
            (center, Lip::new(center, others.collect(), &self.positions, is_seam))
        };
        let ends: BTreeSet<u32> = self.tears.slits.as_flattened().iter().copied().collect();
        let mut lips =
            Lips { positions: &self.positions, all: ends.into_iter().map(lip_at).collect() };
        let slits = self.tears.slits.iter().filter(|it| lips.fan(it[0]).wings(it[1]).count() == 2);
        for chain in chains(slits).iter().filter(|it| it.len() > 2) {
            lips.add_line(chain);
        }
        lips.all.values_mut().for_each(Lip::slide_to_lines);
        lips.untangle();

        let copies = self.whole_count() as u32..self.positions.len() as u32;
        let slide_of = |particle: u32| {
            let offset = lips.offset_on_cloth(self.original_of(particle))?;
            Some((particle, Slide { offset, stencil: self.reach_from(particle, offset)? }))
        };
        lips.all.keys().copied().chain(copies).filter_map(slide_of).collect()
    }

    /// `offset` in terms of the particles on the same side as `center`.
    fn reach_from(&self, center: u32, offset: Vec3) -> Option<Stencil> {
        let fan = Fan { center, faces: self.fans.of(center), positions: &self.positions };
        let faces = fan.faces.iter().map(|&it| (it, it.map(|it| fan.edge_to(it))));
        let (ends, weights) = reach_among(faces, offset)?;
        let mut stencil = Stencil::default();
        (0..2).for_each(|k| stencil.add_edge(center, ends[k], weights[k]));

        // Curved cloth leaves that triangle's plane. The particles further back curve with it, and make up the rest.
        let (missed, size) =
            (offset - stencil.applied_to(&self.positions), fan.edge_to(ends[0]).length());
        if missed.length() > LEAST_SLIDE * size {
            let near = fan.ring().into_iter().flat_map(|it| self.fans.of(it).as_flattened());
            let near: BTreeSet<u32> = near.copied().collect();
            let edges = near.iter().map(|&it| fan.edge_to(it) / size);
            let inverse =
                (edges.clone().map(outer).sum::<Mat3>() + 1e-4 * Mat3::IDENTITY).inverse();
            let weights = edges.map(|it| it.dot(inverse * missed) / size);
            if weights.clone().map(f32::abs).sum::<f32>() < GREATEST_LIFT {
                near.iter().zip(weights).for_each(|(&end, it)| stencil.add_edge(center, end, it));
            }
        }
        Some(stencil)
    }
}

fn outer(vector: Vec3) -> Mat3 {
    Mat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

/// The paths of slits from each end or junction to the next, and then the closed ones.
fn chains<'a>(slits: impl Iterator<Item = &'a Slit>) -> Vec<Vec<u32>> {
    let mut left: BTreeSet<[u32; 2]> = slits.flat_map(|&[a, b]| [[a, b], [b, a]]).collect();
    let all = left.clone();
    let is_passed = |it: u32| all.range([it, 0]..=[it, u32::MAX]).count() == 2;
    let mut chains = Vec::new();
    for &[first, second] in all.iter().filter(|it| !is_passed(it[0])).chain(&all) {
        let (mut chain, mut next) = (vec![first], Some([first, second]));
        while let Some([start, end]) = next.filter(|it| left.remove(it)) {
            left.remove(&[end, start]);
            chain.push(end);
            next =
                left.range([end, 0]..=[end, u32::MAX]).next().copied().filter(|_| is_passed(end));
        }
        chains.extend((chain.len() > 1).then_some(chain));
    }
    chains
}

impl Lip {
    fn new(
        center: u32,
        faces: Vec<[u32; 2]>,
        positions: &[Vec3],
        is_seam: &dyn Fn(u32, u32) -> bool,
    ) -> Self {
        let fan = Fan { center, faces: &faces, positions };
        let (normal, mut rails) = (fan.normal(), fan.ring());
        let reach = rails.iter().map(|&it| fan.edge_to(it).length()).fold(0.0, f32::max);
        rails.retain(|&end| fan.is_sharp(end) || is_seam(center, end));
        let way = |end: u32| fan.edge_to(end).reject_from_normalized(normal).normalize_or_zero();
        let freedom = match rails[..] {
            [] => Mat3::IDENTITY - outer(normal),
            [a, b] if -way(a).dot(way(b)) > CORNER_TURN.cos() => {
                outer((way(a) - way(b)).normalize())
            }
            _ => Mat3::ZERO,
        };
        Self { faces, normal, rails, freedom, reach, lines: Vec::new(), offset: Vec3::ZERO }
    }

    /// Slides onto its one line, or to where its lines and its rails cross.
    fn slide_to_lines(&mut self) {
        let offset = match (&self.lines[..], &self.rails[..]) {
            (&[[way, _]], []) => way,
            (lines, rails) => {
                // Damped least squares. Lines that are nearly parallel cross far away, and count as one.
                let damping = if rails.is_empty() { 0.02 } else { 1e-3 };
                let (mut moments, mut pull) = (damping * Mat3::IDENTITY, Vec3::ZERO);
                for &[way, normal] in lines {
                    let free = self.freedom * normal;
                    if free.length() > LEAST_CROSSING {
                        moments += outer(free);
                        pull += free * way.dot(normal);
                    }
                }
                moments.inverse() * pull
            }
        };
        self.offset =
            if offset.is_finite() { offset.clamp_length_max(self.reach) } else { Vec3::ZERO };
    }
}

impl Lips<'_> {
    fn fan(&self, center: u32) -> Fan<'_> {
        Fan { center, faces: &self.all[&center].faces, positions: self.positions }
    }

    /// Unrolls the cloth along a chain of slits, fairs the chain in the plane, and tells its particles.
    fn add_line(&mut self, chain: &[u32]) {
        let count = chain.len() - 1;
        if chain[0] != chain[count] {
            return self.add_part_of_line(chain, 0..chain.len());
        }
        // A loop has no ends, so it is faired with a lap before and a lap after.
        self.add_part_of_line(&chain[..count].repeat(3), count..2 * count);
    }

    fn add_part_of_line(&mut self, chain: &[u32], part: Range<usize>) {
        let (mut corners, mut gates) = (vec![Vec2::ZERO], Vec::new());
        // For each particle, the map from the plane to the cloth.
        let mut maps: Vec<[Vec3; 2]> = Vec::new();
        let (mut heading, mut normal, mut arrival) = (Vec2::X, Vec3::ZERO, None::<Vec3>);
        for (index, &particle) in chain.iter().enumerate() {
            let (fan, own) = (self.fan(particle), self.all[&particle].normal);
            normal = own * own.dot(normal).signum();
            let next = chain.get(index + 1).copied();
            let edge = next.map(|it| fan.edge_to(it));
            let flat = |it: Option<Vec3>| it.unwrap_or(Vec3::X).reject_from_normalized(normal);
            let [before, after] =
                [arrival.or(edge), edge.or(arrival)].map(|it| flat(it).normalize_or_zero());
            let turn = Vec2::new(before.dot(after), before.cross(after).dot(normal));
            heading = turn.rotate(heading).normalize_or(heading);
            let left = normal.cross(after);
            maps.push([after * heading.x - left * heading.y, after * heading.y + left * heading.x]);

            let Some((next, edge)) = next.zip(edge) else { break };
            let (start, length) = (corners[index], edge.length());
            let mut wings = fan.wings(next).map(|it| fan.edge_to(it));
            let wings = [(); 2].map(|()| wings.next().unwrap_or_default());
            let side = (wings[0] - wings[1]).dot(left).signum();
            gates.push([(wings[0], side), (wings[1], -side)].map(|(wing, side)| {
                let apex = Vec2::new(wing.dot(edge), side * wing.cross(edge).length()) / length;
                start + heading.rotate(apex + Vec2::X * length) / 3.0
            }));
            corners.push(start + heading * length);
            arrival = Some(edge);
        }
        let all = fair(&corners, &gates);
        for index in part {
            let (faired, [x, y]) = (&all[index], maps[index]);
            let line = [faired.point - corners[index], faired.tangent.perp()];
            let line = line.map(|it| it.x * x + it.y * y);
            self.all.entry(chain[index]).and_modify(|it| it.lines.push(line));
        }
    }

    /// The share of its area that the slides leave a triangle, which is negative if they flip it, and its gradient at each
    /// corner.
    fn area_left(&self, corners: [u32; 3]) -> (f32, [Vec3; 3]) {
        let rest = corners.map(|it| self.positions[it as usize]);
        let offsets = corners.map(|it| self.all.get(&it).map_or(Vec3::ZERO, |it| it.offset));
        let [a, b, c] = [0, 1, 2].map(|k| rest[k] - rest[0] + offsets[k]);
        let normal = (rest[1] - rest[0]).cross(rest[2] - rest[0]);
        let normal = normal / normal.length_squared();
        ((b - a).cross(c - a).dot(normal), [c - b, a - c, b - a].map(|it| normal.cross(it)))
    }

    /// Takes back as little of the slides as leaves each triangle some area.
    fn untangle(&mut self) {
        let around = self.all.iter().flat_map(|(&center, lip)| {
            let is_first = move |it: &u32| *it > center;
            let faces = lip.faces.iter().map(move |&[a, b]| [center, a, b]);
            let all = &self.all;
            faces.filter(move |it| it[1..].iter().all(|it| is_first(it) || !all.contains_key(it)))
        });
        let triangles: Vec<[u32; 3]> = around.collect();
        for sweep in 0.. {
            let mut is_clear = true;
            for &corners in &triangles {
                let (area, gradients) = self.area_left(corners);
                if area >= 0.5 * LEAST_AREA || area.is_nan() {
                    continue;
                }
                is_clear = false;
                let free = [0, 1, 2].map(|k| {
                    self.all.get(&corners[k]).map_or(Vec3::ZERO, |it| it.freedom * gradients[k])
                });
                let step = (LEAST_AREA - area) / free.map(Vec3::length_squared).iter().sum::<f32>();
                for (corner, way) in corners.into_iter().zip(free) {
                    // Slides that keep shrinking end at the rest shape, where every triangle has its area.
                    self.all.entry(corner).and_modify(|it| {
                        it.offset = match sweep < UNTANGLING_SWEEPS && step.is_finite() {
                            true => (it.offset + step * way).clamp_length_max(it.reach),
                            false => 0.7 * it.offset,
                        }
                    });
                }
            }
            if is_clear {
                break;
            }
        }
    }

    /// A particle's slide, taken from its tangent plane onto its triangles or its rails. `None` if it stays.
    fn offset_on_cloth(&self, particle: u32) -> Option<Vec3> {
        let lip =
            self.all.get(&particle).filter(|it| it.offset.length() > LEAST_SLIDE * it.reach)?;
        let (fan, offset) = (self.fan(particle), lip.offset);
        if !lip.rails.is_empty() {
            let rail =
                lip.rails.iter().map(|&it| fan.edge_to(it)).find(|it| it.dot(offset) > 0.0)?;
            return Some(rail * (offset.length_squared() / rail.dot(offset)));
        }
        let flat = |end: u32| fan.edge_to(end).reject_from_normalized(lip.normal);
        let (ends, weights) = reach_among(fan.faces.iter().map(|&it| (it, it.map(flat))), offset)?;
        Some(weights.x * fan.edge_to(ends[0]) + weights.y * fan.edge_to(ends[1]))
    }
}
