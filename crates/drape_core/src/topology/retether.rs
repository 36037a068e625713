//! Takes tethers around the slits.
//!
//! A full search takes many steps' time. So only the tethers whose paths may cross a slit are found
//! again, in one pass from all pins at once. That gives each particle its first tether, and a second one
//! that may cross is dropped.

use std::{cmp::Reverse, collections::BinaryHeap};

use bevy_math::{bounding::Aabb3d, prelude::*};

use super::split::copy_originals;
use crate::{
    bake::{BakedCloth, Element, LEAST_SPREAD, Slit, Tether, Untorn, distance_through, steps_from},
    geometry::{BoxTree, Csr},
};

/// A tether's length can be this share short of the true distance.
const LENGTH_ERROR: f32 = 0.01;

impl Untorn {
    /// Marks the tethers whose paths may cross one of `slits`: no such path is shorter than the straight lines to
    /// the slit and on to the pin. A missing tether counts too, which a pin that is cut free needs.
    pub(super) fn mark_tethers_near(&mut self, positions: &[Vec3], slits: &[Slit]) {
        let ends = slits.iter().map(|it| it.map(|it| positions[it as usize]));
        let middles: Vec<(Vec3, f32)> =
            ends.map(|[start, end]| (start.midpoint(end), 1.5 * start.distance(end))).collect();
        let Some(widest) = middles.iter().map(|it| it.1).reduce(f32::max) else { return };
        let mut tree = BoxTree::default();
        tree.fill(middles.iter().map(|it| Aabb3d::new(it.0, Vec3::ZERO)).zip(0..));
        let may_cross = |position: Vec3, tether: Tether| {
            let (pin, length) =
                (positions[tether.pin as usize], tether.length * (1.0 + LENGTH_ERROR));
            // Such slits lie in an ellipsoid, whose foci are the particle and its pin.
            let across = ((length + widest).powi(2) - position.distance_squared(pin)).max(0.0);
            let half_size = 0.5 * ((position - pin) * (position - pin) + across).map(f32::sqrt);
            tree.overlapping(Aabb3d::new(position.midpoint(pin), half_size)).any(|it| {
                let (middle, margin) = middles[it];
                position.distance(middle) + middle.distance(pin) <= length + margin
            })
        };
        for ((tethers, marks), &position) in
            self.tethers.iter().zip(&mut self.may_cross_slit).zip(positions)
        {
            for (tether, mark) in tethers.iter().zip(marks).filter(|it| !*it.1) {
                *mark = tether.is_none_or(|it| may_cross(position, it));
            }
        }
    }
}

impl BakedCloth {
    pub(super) fn retether(&mut self, untorn: &Untorn) {
        let (count, originals) = (self.positions.len(), &self.tears.originals);
        let mut before = untorn.tethers.clone();
        copy_originals(&mut before, untorn.tethers.len(), originals);
        let mut may_cross_slit = untorn.may_cross_slit.clone();
        copy_originals(&mut may_cross_slit, untorn.tethers.len(), originals);
        let mut is_open: Vec<bool> =
            (0..count).map(|it| self.pin_groups[it].is_none() && may_cross_slit[it][0]).collect();
        let mut found: Vec<Option<Tether>> = (0..count)
            .map(|it| match self.pin_groups[it] {
                Some(_) => Some(Tether { pin: it as u32, length: 0.0 }),
                None => before[it][0].filter(|_| !is_open[it]),
            })
            .collect();

        let links = self.elements.iter().rev().take(self.facets.len() - self.warps.len());
        let rigid_links = Csr::linked(count, links.filter_map(Element::rigid_link));
        let steps = |particle: u32| steps_from(&self.fans, &rigid_links, particle);
        let at = |particle: u32| self.positions[particle as usize];
        // Distances are never negative, so they order as their bits do.
        let mut frontier: BinaryHeap<Reverse<(u32, u32)>> = (0..)
            .zip(&found)
            .filter_map(|(particle, tether)| Some((tether.as_ref()?.length.to_bits(), particle)))
            .filter(|&(_, particle)| steps(particle).any(|it| is_open[it.0 as usize]))
            .map(Reverse)
            .collect();
        while let Some(Reverse((bits, particle))) = frontier.pop() {
            let Some(own) = found[particle as usize].filter(|it| it.length.to_bits() == bits)
            else {
                continue;
            };
            is_open[particle as usize] = false;
            for (next, beside) in steps(particle).filter(|it| is_open[it.0 as usize]) {
                // Neighbouring pins make one front, and distant ones do not.
                let far = found[beside as usize].filter(|it| {
                    !is_open[beside as usize]
                        && at(it.pin).distance(at(own.pin)) <= LEAST_SPREAD * own.length
                });
                let known = [own.length, far.map_or(f32::INFINITY, |it| it.length)];
                let length = distance_through(&self.positions, [particle, beside, next], known)
                    .max(at(own.pin).distance(at(next)))
                    .max(before[next as usize][0].map_or(0.0, |it| it.length));
                if found[next as usize].is_none_or(|it| length < it.length) {
                    found[next as usize] = Some(Tether { pin: own.pin, length });
                    frontier.push(Reverse((length.to_bits(), next)));
                }
            }
        }

        for (particle, [first, second]) in before.iter_mut().enumerate() {
            *first = found[particle].filter(|_| self.pin_groups[particle].is_none());
            *second = first.and(second.filter(|_| !may_cross_slit[particle][1]));
        }
        self.tethers = before;
    }
}
