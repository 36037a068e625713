//! One cloth as the CPU solver holds it: its particles by tile, and its elements by patch.

use std::sync::{Arc, RwLock, atomic::AtomicU32};

use bevy_math::{Affine3A, prelude::*};
use bytemuck::Zeroable;

use super::{
    bending_modes::BendingModes,
    boxes::GROUPS,
    facets::facets_by_tile,
    fragments::Fragments,
    lookahead::look_ahead,
    margins::PAGES,
    patch::CpuPatch,
    tile::{Goals, Tile},
};
use crate::{
    abi::{ClothParams, ClothState, Guide, NONE, Particle},
    cpu::support::Rows,
    frame::PackedCloth,
    sharing::SharedBytes,
    simd::lanes::*,
    sync::read,
};

/// A pinned particle, by its tile and its place there.
pub(crate) struct Pin {
    pub tile: usize,
    pub place: usize,
    pub anchor: usize,
    pub rest: Vec3,
}

/// The ways of a cloth's pins through one step.
pub(crate) struct PinPaths {
    /// Where each pin starts the step, and its mean velocity from there to the end of the coming substep.
    pub rows: Vec<Particle>,
    /// For each pin, what it pulls on. Empty if none pulls.
    pub pulls: Vec<Option<PinPull>>,
}

/// A pin that pulls on a rigid body. The fields are those of `PinPull` in `pin_pulls.wgsl`.
#[derive(Clone, Copy)]
pub(crate) struct PinPull {
    pub body_slot: u32,
    pub impulse_unit: f32,
    pub inverse_mass: f32,
    pub lever_share: Vec3,
    pub anchor_velocity: Vec3,
    pub velocity: Vec3,
    pub lead: Vec3,
}

/// How a cloth's bending is held in one step: see `held_bending.rs`.
#[derive(Clone, Copy)]
pub(crate) struct Hold {
    /// How many holds the substeps are shared among.
    pub count: u32,
    /// Where the cloth's tiles start among its island's held rows.
    pub first_tile: usize,
}

/// A cloth's rest data and state, arranged for the CPU's kernels.
pub struct CpuCloth {
    pub(crate) id: u64,
    pub(crate) slot: u32,
    pub(crate) params: ClothParams,
    /// The cloth's origin and bounds as its last step ended.
    pub state: ClothState,
    pub(crate) tiles: Vec<Tile>,
    pub(crate) phases: Vec<Vec<CpuPatch>>,
    pub(crate) bending_modes: BendingModes,
    /// `None` if the cloth bends in every substep of this step.
    pub(crate) hold: Option<Hold>,
    pub(crate) pins: Vec<Pin>,
    pub(crate) pin_paths: RwLock<PinPaths>,
    /// The `strain_per_metre` that the tethers' lengths allow for.
    pub(crate) tether_strain: Option<Vec2>,
    pub(crate) has_uneven_wind: bool,
    pub(crate) guides: Arc<[Guide]>,
    /// This step's part of `SolverFrame::anchors`, from the cloth's origin.
    pub(crate) anchors: Vec<Affine3A>,
    /// This step's three fields of velocity, as in `begin.wgsl`, unless all are zero.
    pub(crate) fields: Option<[Affine3A; 3]>,
    /// The `FrameCloth::stopped` that the tiles and patches are marked by.
    pub(super) stopped: Arc<[bool]>,
    /// The bits of the greatest strain that this step's last substep left for want of more.
    pub(crate) slack_strain: AtomicU32,
    /// The serial number of the `Start` that the cloth was last placed at.
    pub(crate) serial: u32,
}

/// One tile or patch among those of all cloths.
#[derive(Clone, Copy)]
pub(crate) struct PartId {
    /// An index into the solver's cloths.
    pub cloth: u32,
    /// An index into that cloth's tiles, or into the patches of one phase.
    pub part: u32,
}

impl PartId {
    #[inline]
    pub fn tile(self, cloths: &[CpuCloth]) -> (&CpuCloth, &Tile) {
        let cloth = &cloths[self.cloth as usize];
        (cloth, &cloth.tiles[self.part as usize])
    }
}

impl CpuCloth {
    /// How far the cloth's origin moves as this step begins, in m.
    pub(crate) fn origin_shift(&self) -> Vec3 {
        self.state.next_origin.wrapping_sub(self.state.origin).as_vec3()
    }

    /// The share of its own that is left of an acceleration, while the step slows the cloth.
    pub(crate) fn mobility(&self) -> f32 {
        self.params.chosen.slowing.powi(2).recip()
    }

    /// In m/s: what `gravity`, and the acceleration of its space, add to the cloth's velocities in `seconds`.
    pub(crate) fn fall(&self, gravity: Vec3, seconds: f32) -> Vec3 {
        (gravity * self.params.gravity_scale - self.params.chosen.space_acceleration)
            * (seconds * self.mobility())
    }

    /// In m/s: the `global` wind as the cloth feels it, in its own space and time.
    pub(crate) fn felt_wind(&self, global: Vec3) -> Vec3 {
        (global - self.params.chosen.space_velocity) * self.params.time_scale
    }

    /// The index among `pins` of a pinned particle in the solver order.
    pub(crate) fn pin_of(&self, particle: usize) -> usize {
        self.pins.partition_point(|it| self.tiles[it.tile].first + it.place < particle)
    }

    /// Takes the records out of `packed`. The cloth has no state until a solver admits it.
    pub fn new(packed: &mut PackedCloth, facets: &[[u32; 3]]) -> Self {
        let records = &std::mem::take(&mut packed.records);
        let facets = facets.iter().map(|it| it.map(|it| packed.solver_index_of[it as usize]));
        let locate = |particle: u32| {
            let tile = records.tiles.partition_point(|tile| tile.end <= particle);
            (tile, (particle - records.tiles[tile].start) as u16)
        };
        let mut pins = Vec::new();
        let mut pin_offsets = vec![0; records.rests.len()];
        for (particle, rest) in (0..).zip(&records.rests).filter(|(_, rest)| rest.anchor != NONE) {
            let (tile, place) = locate(particle);
            pin_offsets[particle as usize] = 8 * pins.len() as u32;
            let (place, anchor) = (place.into(), rest.anchor as usize);
            pins.push(Pin { tile, place, anchor, rest: rest.position });
        }
        pins.shrink_to_fit();
        let pins_before = |tile: usize| pins.partition_point(|pin: &Pin| pin.tile < tile);
        let facets = facets_by_tile(&records.tiles, facets);
        let tiles = records.tiles.iter().zip(facets).enumerate().map(|(index, (tile, facets))| {
            let rests = &records.rests[tile.start as usize..tile.end as usize];
            let pins = pins_before(index)..pins_before(index + 1);
            let pieces =
                packed.pieces.get(tile.start as usize..tile.end as usize).unwrap_or_default();
            let (first, fragments) = (tile.start as usize, Fragments::new(rests, pieces));
            Tile { first, fragments, ..Tile::new(rests, &pin_offsets, pins, facets) }
        });
        let patches_of =
            |phase: &Vec<_>| phase.iter().map(|it| CpuPatch::new(records, it, locate)).collect();
        let mut phases: Vec<Vec<CpuPatch>> = match CpuPatch::whole(records, locate) {
            Some(whole) => vec![vec![whole]],
            None => records.phases.iter().map(patches_of).collect(),
        };
        let mut tiles: Vec<Tile> = tiles.collect();
        look_ahead(&mut tiles, &mut phases);
        Self {
            id: 0,
            slot: 0,
            params: Zeroable::zeroed(),
            state: Zeroable::zeroed(),
            tiles,
            phases,
            bending_modes: BendingModes::new(records),
            hold: None,
            pin_paths: RwLock::new(PinPaths {
                rows: vec![Zeroable::zeroed(); pins.len()],
                pulls: Vec::new(),
            }),
            pins,
            tether_strain: None,
            has_uneven_wind: false,
            guides: packed.guides.clone(),
            anchors: Vec::new(),
            fields: None,
            stopped: Default::default(),
            slack_strain: 0.into(),
            serial: 0,
        }
    }

    /// The tile of a particle in the solver order, and its place there.
    pub(crate) fn locate(&self, particle: usize) -> (&Tile, usize) {
        let tile = &self.tiles[self.tiles.partition_point(|it| it.first <= particle) - 1];
        (tile, particle - tile.first)
    }

    pub(crate) fn particle(&self, particle: usize) -> Particle {
        let (tile, place) = self.locate(particle);
        bytemuck::cast_slice(&read(&tile.particles))[place]
    }

    /// An estimate of the memory that the cloth has to itself. What it may share goes into `shared`.
    pub(crate) fn count_bytes(&self, shared: &mut SharedBytes) -> usize {
        let pack = size_of::<([Rows; 3], [Column; 3 + 4 + 2 + 2], [[i32; 4]; LANES])>()
            + PAGES * GROUPS * (size_of::<Column>() + size_of::<u32>());
        let mut bytes = (size_of::<Guide>() + size_of::<Goals>() / LANES) * self.guides.len()
            + size_of::<(Pin, Particle)>() * self.pins.len();
        for tile in &self.tiles {
            bytes += size_of::<Tile>() + pack * tile.rests.len();
            shared.add(&tile.rest, tile.rest.bytes());
        }
        for patch in self.phases.iter().flatten() {
            bytes += size_of::<CpuPatch>() + size_of_val(&patch.next_lines[..]);
            shared.add(&patch.rest, patch.rest.bytes());
        }
        bytes
    }
}
