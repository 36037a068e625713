//! Flattens a [`BakedCloth`] into the solver's records.

use bevy::prelude::*;
use bytemuck::Zeroable;

use super::records::*;
use crate::{
    cloth::build::{BakedCloth, COLOR_CAPACITY, Element, Patch, Triangle},
    spatial_hash::gpu::HashPoint,
};

/// A particle's index within its patch takes ten bits; all ones is a missing wing.
const NO_WING: u32 = 0x3ff;
const _: () = assert!(COLOR_CAPACITY == BLOCK as usize);

/// One cloth's records. Every index in them counts from the cloth's own start, so they can lie
/// anywhere in the shared buffers.
pub(crate) struct PackedCloth {
    /// For each authored particle, its place in `rests`.
    pub stored_at: Vec<u32>,
    pub rests: Vec<Rest>,
    pub elements: Vec<PackedElement>,
    /// The lists of varying length: each particle's fan, and each patch's members and colours.
    pub words: Vec<u32>,
    pub phases: Vec<Vec<PackedPatch>>,
    pub start: ClothState,
    pub longest_tether: f32,
    /// In kg/m², for a cloth whose masses were given; zero if it has no area.
    pub own_density: Option<f32>,
}

impl PackedCloth {
    /// `slot` is the cloth's index in the per-cloth buffers.
    pub fn new(baked: &BakedCloth, slot: u32) -> Self {
        let mut stored_at = vec![0; baked.positions.len()];
        for (place, &particle) in (0..).zip(&baked.layout.order) {
            stored_at[particle as usize] = place;
        }
        let summary = Summary {
            low: baked.positions.iter().copied().fold(Vec3::MAX, Vec3::min),
            high: baked.positions.iter().copied().fold(Vec3::MIN, Vec3::max),
            largest_size: baked.sizes.iter().copied().fold(0.0, f32::max),
            ..Zeroable::zeroed()
        };
        let mut packed = Self {
            stored_at,
            rests: Vec::new(),
            elements: Vec::new(),
            words: Vec::new(),
            phases: Vec::new(),
            start: ClothState {
                origin: baked.origin,
                next_origin: baked.origin,
                summary,
                ..Zeroable::zeroed()
            },
            longest_tether: baked
                .tethers
                .iter()
                .filter_map(|it| Some(it[0]?.length))
                .fold(0.0, f32::max),
            own_density: (!baked.mass_is_area).then(|| match baked.area > 0.0 {
                true => baked.masses.iter().sum::<f32>() / baked.area,
                false => 0.0,
            }),
        };
        for &particle in &baked.layout.order {
            packed.push_particle(baked, particle, slot);
        }
        for phase in &baked.layout.phases {
            let patches = phase.iter().map(|patch| packed.push_patch(baked, patch, slot)).collect();
            packed.phases.push(patches);
        }
        packed
    }

    /// The particles at rest, as a step leaves them and as it found them.
    pub fn particles_at_rest(&self) -> (Vec<Particle>, Vec<HashPoint>) {
        let origin = self.start.origin;
        (self.rests.iter())
            .map(|&Rest { position, .. }| {
                (
                    Particle { position, ..Zeroable::zeroed() },
                    HashPoint { position, origin, ..default() },
                )
            })
            .unzip()
    }

    fn push_particle(&mut self, baked: &BakedCloth, particle: u32, slot: u32) {
        let index = particle as usize;
        let stored = |particle: u32| self.stored_at[particle as usize];
        self.rests.push(Rest {
            position: baked.positions[index],
            cloth_tag: slot + 1,
            tether_pins: baked.tethers[index]
                .map(|tether| tether.map_or(NONE, |it| stored(it.pin))),
            tether_lengths: baked.tethers[index].map(|tether| tether.map_or(0.0, |it| it.length)),
            fan: self.words.len() as u32,
            anchor: baked.pin_groups[index].unwrap_or(NONE),
            size: baked.sizes[index],
            mass: baked.masses[index],
        });
        let fan = baked.fans.of(particle);
        self.words.push(fan.len() as u32);
        self.words.extend(fan.as_flattened().iter().map(|&it| stored(it)));
    }

    fn push_patch(&mut self, baked: &BakedCloth, patch: &Patch, slot: u32) -> PackedPatch {
        let first_member = self.words.len() as u32;
        self.words.extend(patch.particles.iter().map(|&it| self.stored_at[it as usize]));
        for color in &patch.colors {
            self.words.push(self.elements.len() as u32);
            self.elements
                .extend(color.iter().map(|&it| pack_element(&baked.elements[it as usize], patch)));
        }
        self.words.push(self.elements.len() as u32);
        PackedPatch {
            cloth: slot,
            first_member,
            member_count: patch.particles.len() as u32,
            color_count: patch.colors.len() as u32,
        }
    }
}

fn pack_element(element: &Element, patch: &Patch) -> PackedElement {
    let pack_ids = |particles: [Option<u32>; 3]| {
        let member = |particle: u32| patch.particles.binary_search(&particle).ok();
        let [a, b, c] = particles.map(|it| it.and_then(member).map_or(NO_WING, |it| it as u32));
        a | b << 10 | c << 20
    };
    match *element {
        Element::Triangle(Triangle { corners, wings, edges, rest_angles, hinge_compliance }) => {
            PackedElement {
                shape: bytemuck::cast(edges),
                rest_angles,
                corners: pack_ids(corners.map(Some)),
                hinge_diagonal: hinge_compliance[0],
                wings: pack_ids(wings),
                hinge_coupling: hinge_compliance[1],
                is_link: 0,
            }
        }
        Element::Link { ends, length, compliance } => PackedElement {
            shape: [length, compliance, 0.0, 0.0],
            corners: pack_ids([Some(ends[0]), Some(ends[1]), None]),
            is_link: 1,
            ..Zeroable::zeroed()
        },
    }
}
