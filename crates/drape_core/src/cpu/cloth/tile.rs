//! A *tile*: the particles of one patch of the first phase, in *packs* of sixteen neighbours.
//!
//! A tile has its own locks, so threads share a cloth without `unsafe`.

use std::{
    ops::{Deref, Range},
    sync::{Arc, Mutex, RwLock},
};

use bevy_math::prelude::*;
use bytemuck::Zeroable;

use super::{
    boxes::{GROUPS, TileBoxes},
    facets::Facet,
    fragments::Fragments,
    margins::Margins,
    tile_rest::{RestPack, SLACK_TETHER, TileRest},
};
use crate::{
    abi::{PACK, PATCH_CAPACITY, Rest, Summary, TORN_OFF},
    cpu::support::Rows,
    simd::{lanes::*, prefetch::Address},
    sync::read,
};

const _: () = assert!(PACK == LANES);

/// Added for one step to the last field of a sewn particle's history.
pub(crate) const SEWN_MARK: f32 = 2.0;

pub(crate) struct Tile {
    /// The place of the tile's first particle in the solver order.
    pub first: usize,
    pub count: usize,
    pub rest: Arc<TileRest>,
    /// The tile's part of `CpuCloth::pins`.
    pub pins: Range<usize>,
    /// In m: the lengths of each pack's tethers, with the stretch that the fabric allows.
    pub tether_lengths: Vec<[Column; 2]>,
    /// For each pack, the lanes that are [`TORN_OFF`].
    pub torn_off: [u16; PATCH_CAPACITY / LANES],
    /// For each pack, the lanes whose piece of the cloth takes no steps.
    pub stopped: [u16; PATCH_CAPACITY / LANES],
    pub fragments: Fragments,
    /// A [`Particle`] in each row.
    pub particles: RwLock<Vec<Rows>>,
    /// Each particle's drag, a symmetric matrix: in rows while patches sum it, and then in columns.
    pub drag: RwLock<Vec<Rows>>,
    /// Each particle's disc, as in `ScratchBlock::discs`.
    pub discs: RwLock<Vec<[u32; LANES]>>,
    pub scratch: RwLock<TileScratch>,
    pub sums: Mutex<ContactSums>,
    pub margins: Mutex<Margins>,
    pub gas: RwLock<Gas>,
    /// For each pack, `ScratchBlock::tether_pulls`.
    pub pulls: Mutex<Vec<Column>>,
    /// Where the next tile's arrays lie, for prefetching.
    pub next: TileAddresses,
}

/// What a tile's own jobs keep between stages.
pub(crate) struct TileScratch {
    /// Each pack's positions as the step began.
    pub starts: Vec<[Column; 3]>,
    /// For each particle: its motion in the last few dozen substeps, its recent number of contacts,
    /// its rest position, and 1 if it is on the lip of a tear, plus any [`SEWN_MARK`].
    pub histories: Vec<Rows>,
    /// How each pack's wind differs from the global one. Empty where it does not.
    pub local_winds: Vec<[Column; 3]>,
    /// Empty in a cloth that was never guided.
    pub goals: Vec<Goals>,
    /// For each pack, the lanes that a collider pushed in the last substep. It is kept up for a surface, and
    /// otherwise only as a step ends.
    pub on_collider: [u16; PATCH_CAPACITY / LANES],
    /// For each pack, the lanes that cloth pushed in a step's last substep.
    pub on_cloth: [u16; PATCH_CAPACITY / LANES],
    /// For each pack, the lanes that are grabbed or sewn in this step.
    pub attached: [u16; PATCH_CAPACITY / LANES],
    pub boxes: TileBoxes,
    pub summary: Summary,
}

/// What a substep's contacts leave for each particle.
pub(crate) struct ContactSums {
    /// The corrections in fixed point, whose sum has the same bits in any order; then their number.
    pub of_packs: Vec<[[i32; 4]; LANES]>,
    /// The tile's part of [`Summary::shortfalls`].
    pub shortfalls: u32,
    /// The tile's part of [`Summary::contacts`].
    pub contacts: f32,
}

/// A pack's animated pose during one step.
#[derive(Clone, Copy, Default)]
pub(crate) struct Goals {
    pub start: [Column; 3],
    pub travel: [Column; 3],
    pub normal: [Column; 3],
    pub freedom: Column,
    /// In m.
    pub max_distance: Column,
}

/// One tile's part in its cloth's volume. It is empty in a cloth that was never inflated.
#[derive(Default)]
pub(crate) struct Gas {
    /// The volume's gradient at each particle, in m².
    pub gradients: Vec<Vec3A>,
    /// The volume, the gradients' squares over the masses, and their lengths.
    pub sums: Vec3,
}

/// The arrays of a tile that have an item for each pack.
#[derive(Default)]
pub(crate) struct TileAddresses {
    pub particles: Address<Rows>,
    pub drag: Address<Rows>,
    pub rests: Address<RestPack>,
    pub tether_lengths: Address<[Column; 2]>,
    pub histories: Address<Rows>,
    pub spheres: Address<[Column; 4]>,
    pub margins: Address<[Column; GROUPS]>,
    pub sums: Address<[[i32; 4]; LANES]>,
}

impl Deref for Tile {
    type Target = TileRest;

    fn deref(&self) -> &TileRest {
        &self.rest
    }
}

impl Tile {
    pub fn is_scattered(&self) -> bool {
        !self.fragments.list.is_empty()
            && self.fragments.are_scattered(&read(&self.particles), self.count)
    }

    /// `pin_offsets` has, for each pinned particle of the cloth, the offset of its row in `PinPaths::rows`.
    pub fn new(
        rests: &[Rest],
        pin_offsets: &[u32],
        pins: Range<usize>,
        facets: Vec<Facet>,
    ) -> Self {
        let pack_count = rests.len().div_ceil(LANES);
        let mut histories = vec![Rows::zeroed(); pack_count];
        for (row, rest) in histories.iter_mut().flat_map(|pack| &mut pack.0).zip(rests) {
            rest.position.write_to_slice(&mut row[4..]);
            row[7] = rest.is_on_tear_lip().into();
        }
        let mut torn_off = [0; PATCH_CAPACITY / LANES];
        for (place, rest) in rests.iter().enumerate() {
            torn_off[place / LANES] |=
                u16::from(rest.tether_pins[1] == TORN_OFF) << (place % LANES);
        }
        Self {
            torn_off,
            stopped: Default::default(),
            fragments: Default::default(),
            first: 0,
            count: rests.len(),
            rest: TileRest::shared(rests, pin_offsets, facets),
            pins,
            tether_lengths: vec![[Column([SLACK_TETHER; LANES]); 2]; pack_count],
            particles: RwLock::new(vec![Rows::zeroed(); pack_count]),
            drag: RwLock::new(vec![Rows::zeroed(); pack_count]),
            discs: RwLock::new(vec![[0; LANES]; pack_count]),
            scratch: RwLock::new(TileScratch {
                starts: vec![Default::default(); pack_count],
                histories,
                local_winds: Vec::new(),
                goals: Vec::new(),
                on_collider: Default::default(),
                on_cloth: Default::default(),
                attached: Default::default(),
                boxes: TileBoxes::new(pack_count),
                summary: Zeroable::zeroed(),
            }),
            sums: Mutex::new(ContactSums {
                of_packs: vec![Default::default(); pack_count],
                shortfalls: 0,
                contacts: 0.0,
            }),
            margins: Mutex::new(Margins::new(pack_count)),
            gas: Default::default(),
            pulls: Mutex::new(vec![Default::default(); pack_count]),
            next: Default::default(),
        }
    }

    pub fn is_torn_off(&self, place: usize) -> bool {
        self.torn_off[place / LANES] >> (place % LANES) & 1 != 0
    }

    pub fn is_stopped(&self) -> bool {
        (0..self.rests.len()).all(|pack| self.moving_lanes_of(pack) == 0)
    }

    /// A bit for each lane of a pack that holds a particle which is not stopped.
    #[inline(always)]
    pub fn moving_lanes_of(&self, pack: usize) -> u64 {
        self.lanes_of(pack) & !u64::from(self.stopped[pack])
    }

    /// A bit for each lane of a pack that holds a particle.
    #[inline(always)]
    pub fn lanes_of(&self, pack: usize) -> u64 {
        (1 << (self.count - pack * LANES).min(LANES)) - 1
    }
}

pub(crate) fn lane_of(columns: &[Column; 3], lane: usize) -> Vec3 {
    Vec3::new(columns[0].0[lane], columns[1].0[lane], columns[2].0[lane])
}

#[inline]
pub(crate) fn set_lane(columns: &mut [Column; 3], lane: usize, value: Vec3) {
    (0..3).for_each(|axis| columns[axis].0[lane] = value[axis]);
}
