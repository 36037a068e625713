//! Opens a baked cloth along its edges.
//!
//! A *slit* is an edge that has parted. Where slits divide the triangles around a particle, each part
//! gets a copy of it, so no triangle is lost or changes its shape. A torn cloth depends on nothing but the
//! whole one and the list of slits, which is why a snapshot needs only that list.

use super::split::copy_originals;
use crate::{
    bake::{BakedCloth, Element, Neighborhood, Slit, Untorn, area_around},
    geometry::Csr,
};

impl BakedCloth {
    /// The number of particles before any tear.
    pub fn whole_count(&self) -> usize {
        self.positions.len() - self.tears.originals.len()
    }

    /// The particle of the whole cloth that `particle` is, or is a copy of.
    pub fn original_of(&self, particle: u32) -> u32 {
        let added = (particle as usize).checked_sub(self.whole_count());
        added.map_or(particle, |it| self.tears.originals[it])
    }

    /// The particles that the corners of the authored triangle or link `index` are by now.
    pub fn torn_corners<const N: usize>(&self, index: usize, corners: [u32; N]) -> [u32; N] {
        let has_copy = |facet: &[u32; 3]| facet.iter().any(|&it| it as usize >= self.whole_count());
        let facet = self.facet_of[index].map(|it| self.facets[it as usize]);
        let Some(facet) = facet.filter(has_copy) else { return corners };
        corners.map(|it| facet.into_iter().find(|&now| self.original_of(now) == it).unwrap_or(it))
    }

    /// The particle at one end of an edge that is not slit yet.
    pub fn particle_on(&self, [start, end]: Slit) -> u32 {
        let copies =
            (self.whole_count() as u32..).zip(&self.tears.originals).filter(|it| *it.1 == start);
        let is_on_edge = |&it: &u32| {
            let mut neighbors = self.fans.of(it).as_flattened().iter().chain(self.linked.of(it));
            neighbors.any(|&it| self.original_of(it) == end)
        };
        copies.map(|it| it.0).find(is_on_edge).unwrap_or(start)
    }

    /// Whether a tear has parted `particle` from every pin.
    pub fn is_torn_off(&self, particle: u32) -> bool {
        let original = self.original_of(particle) as usize;
        self.tears.untorn.as_ref().is_some_and(|untorn| {
            (untorn.tethers[original][0].is_some() || untorn.pin_groups[original].is_some())
                && self.tethers[particle as usize][0].is_none()
                && self.pin_groups[particle as usize].is_none()
        })
    }

    /// For each particle, whether it is a copy or has one.
    pub fn split_particles(&self) -> Vec<bool> {
        let mut is_split = vec![false; self.whole_count()];
        self.tears.originals.iter().for_each(|&it| is_split[it as usize] = true);
        is_split.resize(self.positions.len(), true);
        is_split
    }

    /// Tears or mends the cloth until it has just these `slits`. Their ends must be particles of the whole cloth.
    pub fn tear_to(&mut self, slits: &[Slit]) {
        self.expand();
        let mut untorn = self.tears.untorn.take().unwrap_or_else(|| Box::new(Untorn::of(self)));
        let mut was_split = self.split_particles();
        if !slits.starts_with(&self.tears.slits) {
            self.facets = self.facets.iter().map(|it| it.map(|it| self.original_of(it))).collect();
            self.positions.truncate(untorn.masses.len());
            self.tears = Default::default();
            untorn.may_cross_slit.fill([false; 2]);
        }
        let new_slits = &slits[self.tears.slits.len()..];
        new_slits.iter().for_each(|&slit| self.open(&untorn.around, slit));
        untorn.mark_tethers_near(&self.positions, new_slits);

        let (count, triangle_count) = (self.positions.len(), self.warps.len());
        let originals = &self.tears.originals;
        copy_originals(&mut self.sizes, untorn.masses.len(), originals);
        copy_originals(&mut self.weft_shares, untorn.masses.len(), originals);
        let (triangles, links) = self.facets.split_at(triangle_count);
        self.fans = Csr::fans(count, triangles);
        self.linked = Csr::linked(count, links.iter().map(|it| [it[0], it[1]]));
        self.volume = untorn.volume.filter(|_| originals.is_empty());
        self.divide_masses_and_pins(&untorn);

        self.tears.originals.iter().for_each(|&it| was_split[it as usize] = true);
        self.renew_elements(&was_split);
        self.retether(&untorn);
        self.layout = untorn.layout.torn(count, &self.elements);
        self.tears.untorn = Some(untorn);
    }

    /// Divides each split particle's mass and pin among itself and its copies.
    fn divide_masses_and_pins(&mut self, untorn: &Untorn) {
        let mut copies: Vec<(u32, u32)> =
            self.tears.originals.iter().copied().zip(untorn.masses.len() as u32..).collect();
        copies.sort_unstable();
        let (mut masses, mut pins) = (untorn.masses.clone(), untorn.pin_groups.clone());
        masses.resize(self.positions.len(), 0.0);
        pins.resize(self.positions.len(), None);
        for copies in copies.chunk_by(|a, b| a.0 == b.0) {
            let original = copies[0].0;
            let all = copies.iter().map(|it| it.1).chain([original]);
            let has_links = all.clone().any(|it| !self.linked.of(it).is_empty());
            let weight = |it: u32| match has_links {
                true => (self.fans.of(it).len() + self.linked.of(it).len()) as f32,
                false => area_around(&self.positions, &self.fans, it),
            };
            let (mass, sum) =
                (untorn.masses[original as usize], all.clone().map(weight).sum::<f32>());
            all.clone().for_each(|it| masses[it as usize] = mass * (weight(it) / sum));

            // A cut beside a pinned row must not leave the piece hanging by the tips of its teeth.
            let is_pinned = |it: &u32| untorn.pin_groups[self.original_of(*it) as usize].is_some();
            let is_in_row = |it: u32| self.fans.of(it).as_flattened().iter().any(is_pinned);
            if all.clone().any(is_in_row) {
                let group = untorn.pin_groups[original as usize];
                all.for_each(|it| pins[it as usize] = group.filter(|_| is_in_row(it)));
            }
        }
        (self.masses, self.pin_groups) = (masses, pins);
    }

    /// Builds anew each element that has a particle which `is_stale`.
    fn renew_elements(&mut self, is_stale: &[bool]) {
        let (positions, fans, pin_groups) = (&self.positions, &self.fans, &self.pin_groups);
        let neighborhood = Neighborhood { positions, fans, pin_groups };
        for (element, &facet) in self.elements.iter_mut().zip(&self.element_facets) {
            if !element.particles().any(|it| is_stale[it as usize]) {
                continue;
            }
            let corners = self.facets[facet as usize];
            match element {
                Element::Link { ends, .. } => *ends = [corners[0], corners[1]],
                Element::Triangle(triangle) => {
                    let renewed = neighborhood.triangle(corners, self.warps[facet as usize]);
                    *triangle = renewed.unwrap_or(*triangle);
                }
            }
        }
    }
}

impl Untorn {
    fn of(baked: &BakedCloth) -> Self {
        let corners = (0..).zip(&baked.facets).flat_map(|(facet, corners)| {
            let count = if corners[1] == corners[2] { 2 } else { 3 };
            corners[..count].iter().map(move |&it| (it, facet))
        });
        Self {
            masses: baked.masses.clone(),
            pin_groups: baked.pin_groups.clone(),
            tethers: baked.tethers.clone(),
            volume: baked.volume,
            layout: baked.layout.clone(),
            around: Csr::new(baked.positions.len(), corners),
            may_cross_slit: vec![[false; 2]; baked.positions.len()],
        }
    }
}

#[cfg(test)]
mod tests {
    use bevy_math::prelude::*;

    use super::*;
    use crate::bake::{ClothGeometry, Tether, bake, baked_sheet};

    /// A 1 m sheet of 41×41 vertices.
    fn sheet(pins: &[u32]) -> BakedCloth {
        baked_sheet(Vec2::ONE, UVec2::splat(41), pins, &[])
    }

    fn along_the_middle(edges: u32) -> Vec<Slit> {
        (820..820 + edges).map(|it| [it, it + 1]).collect()
    }

    #[test]
    fn tethers_go_around_a_tear_and_those_clear_of_it_stay() {
        let mut baked = sheet(&[0]);
        let before = baked.tethers.clone();
        baked.tear_to(&along_the_middle(30));
        let tip = Vec2::new(0.75, 0.5);
        for (particle, column) in [(41 * 40, 0.0), (41 * 40 + 20, 0.5)] {
            let around = tip.length() + tip.distance(Vec2::new(column, 1.0));
            assert!((baked.tethers[particle][0].unwrap().length / around - 1.0).abs() < 0.02);
        }
        assert_eq!(baked.tethers[..41 * 15], before[..41 * 15]);

        baked.tear_to(&along_the_middle(40));
        assert!((41 * 21..41 * 41).all(|it| baked.is_torn_off(it)));
        assert!((0..41 * 20).all(|it| !baked.is_torn_off(it)));
    }

    #[test]
    fn a_torn_cloth_is_what_baking_its_pieces_gives_whatever_came_before() {
        let mut rng = fastrand::Rng::with_seed(5);
        let mut slits = || -> Vec<Slit> {
            (0..900)
                .map(|_| rng.u32(..1640))
                .map(|it| [it, it + [1, 41][it as usize % 2]])
                .collect()
        };
        let (other, slits) = (slits(), slits());
        let (mut direct, mut roundabout) = (sheet(&[0, 40]), sheet(&[0, 40]));
        direct.tear_to(&slits);
        [&other[..], &slits[..300], &slits].iter().for_each(|it| roundabout.tear_to(it));
        assert!(direct.tethers == roundabout.tethers && direct.facets == roundabout.facets);

        let pieces = ClothGeometry {
            positions: &direct.positions,
            triangles: &direct.facets,
            warp: &direct.warps,
            ..Default::default()
        };
        let fresh = bake(&pieces, direct.pin_groups.clone(), Default::default()).unwrap();
        for torn in [direct, roundabout] {
            assert!(format!("{:?}", torn.elements) == format!("{:?}", fresh.elements));
            assert!(torn.masses.iter().zip(&fresh.masses).all(|(a, b)| (a / b - 1.0).abs() < 1e-5));
            let is_held = |it: &[Option<Tether>; 2]| it[0].is_some();
            assert!(torn.tethers.iter().map(is_held).eq(fresh.tethers.iter().map(is_held)));
        }
    }
}
