//! Cuts a cloth into phases, patches and colours.
//!
//! A *patch* is a set of particles that fits workgroup memory, with the elements wholly inside it.
//! The patches of one *phase* share no particle, so one dispatch solves them all. The first phase
//! tiles the cloth; each later one covers the elements that the borders of the earlier ones cut,
//! which takes three phases for a surface. The elements of one *colour* share no particle either.

use std::{collections::VecDeque, ops::Range};

use bevy_math::prelude::*;

use super::elements::Element;
use crate::{
    abi::{BLOCK, PACK, PATCH_CAPACITY},
    geometry::Csr,
};

/// The most elements in a colour: one for each thread of a workgroup.
const COLOR_CAPACITY: usize = BLOCK as usize;
const UNCLAIMED: u32 = u32::MAX;

/// The work of one workgroup in one phase.
#[derive(Clone, Default)]
pub struct Patch {
    /// The patch's particles, in rising order.
    pub particles: Vec<u32>,
    /// Indices of elements, by colour.
    pub colors: Vec<Vec<u32>>,
}

/// A cloth's partition into tiles, and the graph colouring of its elements.
#[derive(Clone, Default)]
pub struct PatchLayout {
    /// The *solver order*: all particles, with those of each first-phase patch together, so that such a
    /// patch loads from consecutive memory.
    pub order: Vec<u32>,
    /// Each first-phase patch's range of `order`.
    pub tiles: Vec<Range<u32>>,
    pub phases: Vec<Vec<Patch>>,
}

pub fn lay_out(positions: &[Vec3], elements: &[Element]) -> PatchLayout {
    let mut order: Vec<u32> = (0..positions.len() as u32).collect();
    let mut tiles = Vec::new();
    bisect(positions, &mut order, PATCH_CAPACITY, &mut |tile| {
        bisect(positions, tile, PACK, &mut |pack| pack.sort_unstable());
        let start = tiles.last().map_or(0, |last: &Range<u32>| last.end);
        tiles.push(start..start + tile.len() as u32);
    });

    let mut remaining: Vec<u32> = (0..elements.len() as u32).collect();
    let mut phases = Vec::new();
    while !remaining.is_empty() {
        let sets = match phases.is_empty() {
            true => {
                tiles.iter().map(|it| order[it.start as usize..it.end as usize].to_vec()).collect()
            }
            false => grow_sets(positions.len(), elements, &remaining),
        };
        phases.push(fill_patches(positions.len(), elements, sets, &mut remaining));
    }
    PatchLayout { order, tiles, phases }
}

impl PatchLayout {
    /// This layout for its cloth once torn. The added particles get tiles of their own, and the
    /// elements that have any move to further phases, so most patches stay just as they were.
    pub(crate) fn torn(&self, particle_count: usize, elements: &[Element]) -> Self {
        let (mut torn, whole_count) = (self.clone(), self.order.len() as u32);
        let added = whole_count..particle_count as u32;
        torn.order.extend(added.clone());
        let tile = |first: u32| first..added.end.min(first + PATCH_CAPACITY as u32);
        torn.tiles.extend(added.clone().step_by(PATCH_CAPACITY).map(tile));

        let moves: Vec<bool> =
            elements.iter().map(|it| it.particles().any(|it| it >= whole_count)).collect();
        for patch in torn.phases.iter_mut().flatten() {
            patch.colors.iter_mut().for_each(|color| color.retain(|&it| !moves[it as usize]));
        }
        let mut remaining: Vec<u32> =
            (0..).zip(moves).filter_map(|(element, moves)| moves.then_some(element)).collect();
        while !remaining.is_empty() {
            let sets = grow_sets(particle_count, elements, &remaining);
            torn.phases.push(fill_patches(particle_count, elements, sets, &mut remaining));
        }
        torn
    }
}

/// Halves `particles` across their longest extent, between packs, until each part fits `capacity`.
fn bisect(
    positions: &[Vec3],
    particles: &mut [u32],
    capacity: usize,
    visit: &mut impl FnMut(&mut [u32]),
) {
    let part_count = particles.len().div_ceil(capacity);
    if part_count <= 1 {
        return visit(particles);
    }
    let points = particles.iter().map(|&it| positions[it as usize]);
    let axis = (points.clone().fold(Vec3::MIN, Vec3::max) - points.fold(Vec3::MAX, Vec3::min))
        .max_position();
    let split = particles.len().div_ceil(PACK) * (part_count / 2) / part_count * PACK;
    particles.select_nth_unstable_by(split, |&a, &b| {
        positions[a as usize][axis].total_cmp(&positions[b as usize][axis]).then(a.cmp(&b))
    });
    let (first, second) = particles.split_at_mut(split);
    bisect(positions, first, capacity, visit);
    bisect(positions, second, capacity, visit);
}

/// Floods disjoint sets of particles over the `remaining` elements, then packs small sets together.
fn grow_sets(particle_count: usize, elements: &[Element], remaining: &[u32]) -> Vec<Vec<u32>> {
    let particles_of = |element: u32| elements[element as usize].particles();
    let touching = Csr::new(
        particle_count,
        remaining.iter().flat_map(|&it| particles_of(it).map(move |p| (p, it))),
    );
    let mut owners = vec![UNCLAIMED; particle_count];
    let mut sets: Vec<Vec<u32>> = Vec::new();

    for &seed in remaining {
        let mut set = Vec::new();
        let mut frontier = VecDeque::from([seed]);
        while let Some(element) = frontier.pop_front() {
            let owners_here = particles_of(element).map(|it| owners[it as usize]);
            let is_contested = owners_here.clone().any(|it| it != UNCLAIMED && it != seed);
            let new_count = owners_here.filter(|&it| it == UNCLAIMED).count();
            if is_contested || set.len() + new_count > PATCH_CAPACITY {
                continue;
            }
            for particle in particles_of(element) {
                if std::mem::replace(&mut owners[particle as usize], seed) == UNCLAIMED {
                    set.push(particle);
                    frontier.extend(touching.of(particle));
                }
            }
        }
        match sets.last_mut() {
            Some(last) if last.len() + set.len() <= PATCH_CAPACITY => last.extend(set),
            _ => sets.push(set),
        }
    }
    sets
}

/// Moves each remaining element that lies within one of the `sets` into that set's patch.
fn fill_patches(
    particle_count: usize,
    elements: &[Element],
    sets: Vec<Vec<u32>>,
    remaining: &mut Vec<u32>,
) -> Vec<Patch> {
    let mut owners = vec![UNCLAIMED; particle_count];
    let mut patches = Vec::new();
    for mut particles in sets {
        particles.sort_unstable();
        particles.iter().for_each(|&it| owners[it as usize] = patches.len() as u32);
        patches.push(Patch { particles, ..Default::default() });
    }

    let mut colors_taken = vec![ColorSet::default(); particle_count];
    remaining.retain(|&index| {
        let particles = elements[index as usize].particles();
        let mut owners_here = particles.clone().map(|it| owners[it as usize]);
        let owner = owners_here.next().unwrap_or(UNCLAIMED);
        if owner == UNCLAIMED || owners_here.any(|it| it != owner) {
            return true;
        }
        let colors = &mut patches[owner as usize].colors;
        let taken = particles
            .clone()
            .fold(ColorSet::default(), |all, it| all.union(colors_taken[it as usize]));
        let color = (0..colors.len())
            .find(|&color| taken.allows(color) && colors[color].len() < COLOR_CAPACITY)
            .unwrap_or(colors.len());
        colors.resize(colors.len().max(color + 1), Vec::new());
        colors[color].push(index);
        particles.for_each(|it| colors_taken[it as usize].take(color));
        false
    });
    patches.retain(|patch| !patch.colors.is_empty());
    patches
}

/// The colours that a particle is in: exactly for the first 64, and as a bound beyond, which only
/// the hub of a fan reaches.
#[derive(Clone, Copy, Default)]
struct ColorSet {
    low_colors: u64,
    end: usize,
}

impl ColorSet {
    fn allows(self, color: usize) -> bool {
        color >= self.end || (color < 64 && self.low_colors >> color & 1 == 0)
    }

    fn take(&mut self, color: usize) {
        self.low_colors |= 1_u64.unbounded_shl(color as u32);
        self.end = self.end.max(color + 1);
    }

    fn union(self, other: Self) -> Self {
        Self { low_colors: self.low_colors | other.low_colors, end: self.end.max(other.end) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::bake::baked_sheet;

    fn assert_race_free(layout: &PatchLayout, elements: &[Element]) {
        let mut solved = Vec::new();
        for phase in &layout.phases {
            let mut in_phase = HashSet::new();
            for patch in phase {
                assert!(patch.particles.len() <= PATCH_CAPACITY);
                assert!(patch.particles.iter().all(|&it| in_phase.insert(it)));
                for color in &patch.colors {
                    assert!(color.len() <= COLOR_CAPACITY);
                    let mut in_color = HashSet::new();
                    for &element in color {
                        for particle in
                            elements[element as usize].particles().collect::<HashSet<_>>()
                        {
                            assert!(patch.particles.binary_search(&particle).is_ok());
                            assert!(in_color.insert(particle));
                        }
                        solved.push(element);
                    }
                }
            }
        }
        solved.sort();
        assert!(solved.into_iter().eq(0..elements.len() as u32));
    }

    #[test]
    fn sheets_need_three_phases_at_most() {
        for (across, down) in [(2, 2), (22, 23), (33, 33), (30, 200), (128, 128), (300, 200)] {
            let vertices = UVec2::new(across, down);
            let baked = baked_sheet(vertices.as_vec2() * 0.01, vertices, &[], &[]);
            assert_race_free(&baked.layout, &baked.elements);
            assert!(baked.layout.phases.len() <= 3, "{vertices}: {}", baked.layout.phases.len());
        }
    }

    #[test]
    fn a_shredded_sheet_is_laid_out_too() {
        let mut baked = baked_sheet(Vec2::ONE, UVec2::splat(50), &[], &[]);
        let mut rng = fastrand::Rng::with_seed(3);
        let slits: Vec<[u32; 2]> = (0..2000)
            .map(|_| {
                let from = rng.u32(..2450);
                [from, from + [1, 50][rng.usize(..2)]]
            })
            .collect();
        baked.tear_to(&slits);
        assert!(baked.positions.len() > 2500 + PATCH_CAPACITY);
        assert_race_free(&baked.layout, &baked.elements);
    }

    #[test]
    fn links_with_no_locality_and_a_hub_are_laid_out_too() {
        let mut rng = fastrand::Rng::with_seed(2);
        let positions: Vec<Vec3> =
            (0..2000).map(|_| Vec3::new(rng.f32(), rng.f32(), rng.f32())).collect();
        let link = |ends| Element::Link { ends, length: 1.0, compliance: 0.0 };
        let mut elements: Vec<_> =
            (0..5000).map(|_| link([rng.u32(..2000), rng.u32(..2000)])).collect();
        elements.extend((1..2000).map(|rim| link([0, rim])));
        assert_race_free(&lay_out(&positions, &elements), &elements);
    }
}
