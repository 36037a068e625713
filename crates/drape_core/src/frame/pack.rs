//! Flattens a [`BakedCloth`] into the solver's records.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use bytemuck::Zeroable;

use crate::{
    abi::{
        GUIDE_WORDS, Guide, NO_WING, NONE, PIN_BITS, PackedElement, PackedPatch, Rest, Summary,
        TORN_OFF, constraint_row_count,
    },
    bake::{BakedCloth, Element, Patch, Triangle},
    geometry::{DisjointSets, bounding_box},
};

/// A cloth's rest data as the solvers read it. A particle's *place* is its index in the solver order, which
/// keeps each tile together.
pub struct PackedCloth {
    /// Tells this packing from all others. A cloth is packed anew when it tears or its pins change, and
    /// its particles keep their places.
    pub revision: u64,
    /// For each particle that a tear added, the place of the one that it was split from.
    parents: Vec<u32>,
    /// For each authored particle, its place in the solver order.
    pub solver_index_of: Vec<u32>,
    /// What the GPU uploads. Empty on the CPU, which keeps its own arrangement of them.
    pub records: Records,
    /// Each particle's animated pose, in the solver order. Empty if `AnchorBindings::guides` is.
    pub guides: Arc<[Guide]>,
    /// Where the guides start in [`Records::words`], or [`NONE`].
    pub first_guide: u32,
    /// The cloth's bounds and largest particle size at rest.
    pub at_rest: Summary,
    /// In m, among the first tethers.
    pub longest_tether: f32,
    /// The factor by which painted mass and stiffness change the stretch that tethers allow.
    pub tether_load: f32,
    /// Some guide has a painted max distance.
    pub has_max_distances: bool,
    /// The density in kg/m² of a cloth whose masses were given; zero if it has no area.
    pub own_density: Option<f32>,
    /// As in [`BakedCloth::volume`].
    pub volume: Option<f32>,
    /// The sum of `BakedCloth::masses`.
    pub mass: f32,
    /// The place of a pin that a torn cloth's origin stays near, or [`NONE`]. A piece may fall for ever.
    pub home_particle: u32,
    pub is_pinned: bool,
    /// For each place, its *piece*: a part of the cloth that no triangle or link joins to the rest. Pieces count from
    /// zero. Empty if there is only one.
    pub pieces: Vec<u32>,
}

/// One cloth's part of each shared buffer. Every index counts from the cloth's own start, so the parts
/// can lie anywhere.
#[derive(Default)]
pub struct Records {
    pub rests: Vec<Rest>,
    pub elements: Vec<PackedElement>,
    /// The lists of varying length: each particle's fan, and each patch's members and colours.
    pub words: Vec<u32>,
    pub phases: Vec<Vec<PackedPatch>>,
    /// The parts of `rests` that the first phase's patches cover.
    pub tiles: Vec<Range<u32>>,
}

impl Records {
    /// The rows that the GPU holds the tethers and the elements in.
    pub fn constraint_rows(&self) -> usize {
        constraint_row_count(self.rests.len(), self.elements.len())
    }
}

impl PackedCloth {
    pub fn new(baked: &BakedCloth, guides: &[Guide]) -> Self {
        static NEXT_REVISION: AtomicU64 = AtomicU64::new(0);

        let mut solver_index_of = vec![0; baked.positions.len()];
        for (place, &particle) in (0..).zip(&baked.layout.order) {
            solver_index_of[particle as usize] = place;
        }
        let records = Records {
            rests: Vec::with_capacity(solver_index_of.len()),
            elements: Vec::with_capacity(baked.elements.len()),
            tiles: baked.layout.tiles.clone(),
            ..Default::default()
        };
        let mut packer = Packer {
            baked,
            solver_index_of: &solver_index_of,
            records,
            member_of: vec![0; solver_index_of.len()],
            is_split: baked.split_particles(),
        };
        for &particle in &baked.layout.order {
            packer.push_particle(particle);
        }
        for phase in &baked.layout.phases {
            let patches = phase.iter().map(|patch| packer.push_patch(patch)).collect();
            packer.records.phases.push(patches);
        }
        let guides: Arc<[Guide]> =
            baked.layout.order.iter().filter_map(|&it| guides.get(it as usize).copied()).collect();
        let first_guide = if guides.is_empty() { NONE } else { packer.records.words.len() as u32 };
        packer
            .records
            .words
            .extend(guides.iter().flat_map(|&it| bytemuck::cast::<_, [u32; GUIDE_WORDS]>(it)));
        let home = baked.pin_groups.iter().position(Option::is_some);
        let home = home.filter(|_| !baked.tears.parents.is_empty());
        let mass = baked.masses.iter().sum::<f32>();
        let [low, high] =
            bounding_box((0..baked.positions.len() as u32).map(|it| baked.pose_of(it)));
        Self {
            revision: NEXT_REVISION.fetch_add(1, Relaxed),
            parents: baked.tears.parents.iter().map(|&it| solver_index_of[it as usize]).collect(),
            mass,
            is_pinned: baked.pin_groups.iter().any(Option::is_some),
            pieces: find_pieces(baked),
            home_particle: home.map_or(NONE, |it| solver_index_of[it]),
            tether_load: baked.paint.tether_load,
            has_max_distances: guides.iter().any(|it| it.max_distance < Guide::UNLIMITED),
            guides,
            first_guide,
            records: packer.records,
            solver_index_of,
            at_rest: Summary {
                low,
                high,
                largest_size: baked.sizes.iter().copied().fold(0.0, f32::max),
                ..Zeroable::zeroed()
            },
            volume: baked.volume,
            longest_tether: baked
                .tethers
                .iter()
                .filter_map(|it| Some(it[0]?.length))
                .fold(0.0, f32::max),
            own_density: (!baked.mass_is_area).then(|| match baked.area > 0.0 {
                true => mass / baked.area,
                false => 0.0,
            }),
        }
    }

    /// The place whose state the one at `place` takes on, in an earlier revision of `count` particles.
    pub fn source_of(&self, mut place: usize, count: usize) -> usize {
        while place >= count {
            place = self.parents[place + self.parents.len() - self.solver_index_of.len()] as usize;
        }
        place
    }

    /// Whether the particle at `place` is in one of the pieces that are `stopped`, as in `FrameCloth`.
    pub fn is_stopped(&self, place: usize, stopped: &[bool]) -> bool {
        self.pieces.get(place).is_some_and(|&it| stopped.get(it as usize) == Some(&true))
    }

    /// The factor from the packed masses to kg, in a fabric of `density` kg/m².
    pub fn mass_scale(&self, density: f32) -> f32 {
        if self.own_density.is_some() { 1.0 } else { density }
    }
}

fn find_pieces(baked: &BakedCloth) -> Vec<u32> {
    let mut sets = DisjointSets::default();
    sets.reset(baked.positions.len());
    for [a, b, c] in baked.facets.iter().map(|it| it.map(|it| it as usize)) {
        sets.join([a, b]);
        sets.join([a, c]);
    }
    let (mut of_particles, mut count) = (Vec::with_capacity(baked.positions.len()), 0);
    for particle in 0..baked.positions.len() {
        let piece = of_particles.get(sets.root_of(particle)).copied().unwrap_or(count);
        count = count.max(piece + 1);
        of_particles.push(piece);
    }
    baked.layout.order.iter().filter(|_| count > 1).map(|&it| of_particles[it as usize]).collect()
}

struct Packer<'a> {
    baked: &'a BakedCloth,
    solver_index_of: &'a [u32],
    records: Records,
    /// For each authored particle of the patch in hand, its index there.
    member_of: Vec<u32>,
    is_split: Vec<bool>,
}

impl Packer<'_> {
    fn push_particle(&mut self, particle: u32) {
        let (baked, index) = (self.baked, particle as usize);
        let Records { rests, words, .. } = &mut self.records;
        let stored = |particle: u32| self.solver_index_of[particle as usize];
        let mut tether_pins = baked.tethers[index].map(|it| it.map_or(NONE, |it| stored(it.pin)));
        tether_pins[0] |= ((255.0 * baked.weft_shares[index]).round() as u32) << PIN_BITS;
        if baked.is_torn_off(particle) {
            tether_pins[1] = TORN_OFF;
        }
        rests.push(Rest {
            position: baked.pose_of(particle),
            tether_pins,
            tether_lengths: baked.tethers[index].map(|tether| tether.map_or(0.0, |it| it.length)),
            fan: words.len() as u32,
            anchor: baked.pin_groups[index].unwrap_or(NONE),
            size: if self.is_split[index] { -baked.sizes[index] } else { baked.sizes[index] },
            mass: baked.masses[index],
        });
        let (fan, linked) = (baked.fans.of(particle), baked.linked.of(particle));
        words.push((fan.len() + linked.len()) as u32);
        words.extend(fan.as_flattened().iter().map(|&it| stored(it)));
        words.extend(linked.iter().flat_map(|&it| [stored(it); 2]));
    }

    /// Members go in the solver order, so that loading them walks through memory once.
    fn push_patch(&mut self, patch: &Patch) -> PackedPatch {
        let Records { elements, words, .. } = &mut self.records;
        let first_member = words.len();
        words.extend(patch.particles.iter().map(|&it| self.solver_index_of[it as usize]));
        words[first_member..].sort_unstable();
        for (member, &place) in (0..).zip(&words[first_member..]) {
            self.member_of[self.baked.layout.order[place as usize] as usize] = member;
        }
        for color in &patch.colors {
            words.push(elements.len() as u32);
            elements.extend(color.iter().map(|&it| pack_element(self.baked, it, &self.member_of)));
        }
        words.push(elements.len() as u32);
        PackedPatch {
            first_member: first_member as u32,
            member_count: patch.particles.len() as u32,
            color_count: patch.colors.len() as u32,
        }
    }
}

fn pack_element(baked: &BakedCloth, element: u32, member_of: &[u32]) -> PackedElement {
    let pack_ids = |particles: [Option<u32>; 3]| {
        let [a, b, c] = particles.map(|it| it.map_or(NO_WING, |it| member_of[it as usize]));
        a | b << 10 | c << 20
    };
    match baked.elements[element as usize] {
        Element::Triangle(Triangle { corners, wings, edges, rest_angles, hinge_compliance }) => {
            PackedElement {
                shape: bytemuck::cast(edges),
                rest_angles,
                corners: pack_ids(corners.map(Some)),
                hinge_diagonal: hinge_compliance[0],
                wings: pack_ids(wings),
                hinge_coupling: hinge_compliance[1],
                stiffness: baked.stiffness_of(corners),
            }
        }
        Element::Link { ends, length, compliance } => PackedElement {
            shape: [length, compliance, 0.0, 0.0],
            corners: pack_ids([Some(ends[0]), Some(ends[1]), None]),
            stiffness: 1.0,
            ..Zeroable::zeroed()
        },
    }
}
