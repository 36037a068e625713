//! One cloth as the CPU solver holds it.
//!
//! Particles lie in *tiles*, which are the first phase's patches, and within them in *packs* of
//! sixteen neighbours. A tile has its own locks, so threads share a cloth without `unsafe`.

use std::{
    ops::Range,
    sync::{Arc, Mutex, RwLock},
};

use bevy_math::{Affine3A, prelude::*};
use bytemuck::{Pod, Zeroable};

use super::{
    batches::CpuPatch,
    boxes::{GROUPS, TileBoxes},
    contacts::REST_SHARE,
    facets::{Facet, facets_by_tile},
    gas::Gas,
    guides::Goals,
    lanes::{Column, LANES},
    lookahead::{TileAddresses, look_ahead},
    margins::{Margins, PAGES},
    obstacles::Nearby,
    rows::Rows,
    surface::Surface,
};
use crate::{
    abi::{ClothParams, ClothState, Guide, NONE, PIN_BITS, Particle, Rest, Summary, TORN_OFF},
    bake::{PACK, PATCH_CAPACITY},
    frame::PackedCloth,
    sync::read,
};

const _: () = assert!(PACK == LANES);
/// In m: the length of a missing tether, which never pulls.
const SLACK_TETHER: f32 = 1e15;

/// The fields of [`Rest`] for a pack. A lane without a particle is pinned to nothing.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RestPack {
    pub position: [Column; 3],
    /// Infinite when pinned.
    pub mass: Column,
    pub size: Column,
    /// With the stretch that the fabric allows.
    pub tether_lengths: [Column; 2],
    /// The offsets of rows in [`CpuCloth::pin_paths`].
    pub tether_pins: [[u32; LANES]; 2],
}

pub(super) struct RestTethers {
    pub lengths: [f32; 2],
    /// The share of the first that runs along the weft.
    pub weft_share: f32,
}

/// What a tile's own jobs keep between stages.
pub(super) struct Carry {
    /// Each pack's positions as the step began.
    pub starts: Vec<[Column; 3]>,
    /// For each particle: its motion in the last few dozen substeps, its recent number of contacts,
    /// its rest position, and the share of a distance at rest that it keeps.
    pub histories: Vec<Rows>,
    /// How each pack's wind differs from the global one. Empty where it does not.
    pub local_winds: Vec<[Column; 3]>,
    /// Empty in a cloth that was never guided.
    pub goals: Vec<Goals>,
    /// With a surface, and as a step ends: for each pack, the lanes that a collider pushed in the last substep.
    pub propped: [u16; PATCH_CAPACITY / LANES],
    /// As a step ends: the same for the lanes that cloth pushed.
    pub jostled: [u16; PATCH_CAPACITY / LANES],
    pub boxes: TileBoxes,
    pub summary: Summary,
}

pub(super) struct Tile {
    /// Its first particle, in the stored order.
    pub first: usize,
    pub count: usize,
    pub rests: Vec<RestPack>,
    /// Its part of [`CpuCloth::pins`].
    pub pins: Range<usize>,
    /// The most that any of its particles has.
    pub tether_count: usize,
    /// For each particle, unless none has any.
    pub tethers: Vec<RestTethers>,
    /// For each pack, the lanes that are [`TORN_OFF`].
    pub torn_off: [u16; PATCH_CAPACITY / LANES],
    /// The triangles and links that have a corner here.
    pub facets: Vec<Facet>,
    /// A [`Particle`] in each row.
    pub particles: RwLock<Vec<Rows>>,
    /// Each particle's drag, a symmetric matrix: in rows while patches sum it, and then in columns.
    pub air: RwLock<Vec<Rows>>,
    pub carry: RwLock<Carry>,
    pub sums: Mutex<ContactSums>,
    pub margins: Mutex<Margins>,
    pub nearby: Mutex<Nearby>,
    pub gas: RwLock<Gas>,
    /// For each pack, `tether_pull` as in `gpu/types.wgsl`.
    pub pulls: Mutex<Vec<Column>>,
    pub next: TileAddresses,
}

/// What a substep's contacts leave for each particle.
pub(super) struct ContactSums {
    /// The corrections in fixed point, whose sum has the same bits in any order; then their number.
    pub of_packs: Vec<[[i32; 4]; LANES]>,
    /// These two as in [`Summary`].
    pub cuts: u32,
    pub contacts: f32,
}

pub(super) struct Pin {
    pub tile: usize,
    pub place: usize,
    pub anchor: usize,
    pub rest: Vec3,
}

pub struct CpuCloth {
    pub(super) id: u64,
    pub(super) params: ClothParams,
    pub state: ClothState,
    pub(super) tiles: Vec<Tile>,
    pub(super) phases: Vec<Vec<CpuPatch>>,
    pub(super) pins: Vec<Pin>,
    /// Where each pin starts the step, and its velocity.
    pub(super) pin_paths: Vec<Particle>,
    /// The `strain_per_metre` that the tethers' lengths allow for.
    pub(super) tethers_suit: Option<Vec2>,
    pub(super) has_uneven_wind: bool,
    pub(super) guides: Arc<[Guide]>,
    /// This step's part of `SolverFrame::anchors`, from the cloth's origin.
    pub(super) anchors: Vec<Affine3A>,
    pub(super) fields: Option<[Affine3A; 3]>,
    /// That of the `Start` that it was last placed at.
    pub(super) serial: u32,
    pub(super) surface: Option<Surface>,
}

impl CpuCloth {
    /// A cloth that must be [placed](Self::place) before its first step. It takes the records out of
    /// `packed`.
    pub fn new(packed: &mut PackedCloth, facets: &[[u32; 3]]) -> Self {
        Self::reusing(packed, facets, &mut [])
    }

    /// The same, with the `former` patches that have not changed.
    pub(super) fn reusing(
        packed: &mut PackedCloth,
        facets: &[[u32; 3]],
        former: &mut [Vec<CpuPatch>],
    ) -> Self {
        let records = &std::mem::take(&mut packed.records);
        let facets = facets.iter().map(|it| it.map(|it| packed.stored_at[it as usize]));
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
        let pins_before = |tile: usize| pins.partition_point(|pin: &Pin| pin.tile < tile);
        let facets = facets_by_tile(&records.tiles, facets);
        let tiles = records.tiles.iter().zip(facets).enumerate().map(|(index, (tile, facets))| {
            let rests = &records.rests[tile.start as usize..tile.end as usize];
            let pins = pins_before(index)..pins_before(index + 1);
            Tile { first: tile.start as usize, ..Tile::new(rests, &pin_offsets, pins, facets) }
        });
        let phases = records.phases.iter().enumerate().map(|(phase, patches)| {
            let mut former = former.get_mut(phase).into_iter().flatten();
            patches.iter().map(|it| CpuPatch::new(records, it, locate, former.next())).collect()
        });
        let (mut tiles, mut phases): (Vec<Tile>, Vec<Vec<CpuPatch>>) =
            (tiles.collect(), phases.collect());
        look_ahead(&mut tiles, &mut phases);
        Self {
            id: 0,
            params: Zeroable::zeroed(),
            state: Zeroable::zeroed(),
            tiles,
            phases,
            pin_paths: vec![Zeroable::zeroed(); pins.len()],
            pins,
            tethers_suit: None,
            has_uneven_wind: false,
            guides: packed.guides.clone(),
            anchors: Vec::new(),
            fields: None,
            serial: 0,
            surface: None,
        }
    }

    /// The tile of a particle in the stored order, and its place there.
    pub(super) fn locate(&self, particle: usize) -> (&Tile, usize) {
        let tile = &self.tiles[self.tiles.partition_point(|it| it.first <= particle) - 1];
        (tile, particle - tile.first)
    }

    pub(super) fn particle(&self, particle: usize) -> Particle {
        let (tile, place) = self.locate(particle);
        bytemuck::cast_slice(&read(&tile.particles))[place]
    }

    pub(super) fn bytes(&self) -> usize {
        let pack = size_of::<(RestPack, [Rows; 3], [Column; 3 + 4 + 1], [[i32; 4]; LANES])>()
            + PAGES * GROUPS * (size_of::<Column>() + size_of::<u32>());
        let lists = |tile: &Tile| size_of_val(&tile.tethers[..]) + size_of_val(&tile.facets[..]);
        let tiles =
            self.tiles.iter().map(|it| size_of::<Tile>() + pack * it.rests.len() + lists(it));
        tiles.sum::<usize>()
            + self.phases.iter().flatten().map(CpuPatch::bytes).sum::<usize>()
            + (size_of::<Guide>() + size_of::<Goals>() / LANES) * self.guides.len()
            + size_of::<(Pin, Particle)>() * self.pins.len()
            + self.surface.as_ref().map_or(0, Surface::bytes)
    }
}

impl Tile {
    fn new(rests: &[Rest], pin_offsets: &[u32], pins: Range<usize>, facets: Vec<Facet>) -> Self {
        let pack_count = rests.len().div_ceil(LANES);
        let mut histories = vec![Rows::zeroed(); pack_count];
        for (row, rest) in histories.iter_mut().flat_map(|pack| &mut pack.0).zip(rests) {
            rest.position.write_to_slice(&mut row[4..]);
            row[7] = if rest.size < 0.0 { 0.0 } else { REST_SHARE };
        }
        let tether_count =
            |rest: &Rest| rest.tether_pins.iter().filter(|&&it| it < TORN_OFF).count();
        let tether_count = rests.iter().map(tether_count).max().unwrap_or(0);
        let mut torn_off = [0; PATCH_CAPACITY / LANES];
        for (place, rest) in rests.iter().enumerate() {
            torn_off[place / LANES] |=
                u16::from(rest.tether_pins[1] == TORN_OFF) << (place % LANES);
        }
        Self {
            torn_off,
            first: 0,
            count: rests.len(),
            rests: rests.chunks(LANES).map(|pack| RestPack::new(pack, pin_offsets)).collect(),
            pins,
            tether_count,
            tethers: rests.iter().filter(|_| tether_count > 0).map(RestTethers::new).collect(),
            facets,
            particles: RwLock::new(vec![Rows::zeroed(); pack_count]),
            air: RwLock::new(vec![Rows::zeroed(); pack_count]),
            carry: RwLock::new(Carry {
                starts: vec![Default::default(); pack_count],
                histories,
                local_winds: Vec::new(),
                goals: Vec::new(),
                propped: Default::default(),
                jostled: Default::default(),
                boxes: TileBoxes::new(pack_count),
                summary: Zeroable::zeroed(),
            }),
            sums: Mutex::new(ContactSums {
                of_packs: vec![Default::default(); pack_count],
                cuts: 0,
                contacts: 0.0,
            }),
            margins: Mutex::new(Margins::new(pack_count)),
            nearby: Default::default(),
            gas: Default::default(),
            pulls: Mutex::new(vec![Default::default(); pack_count]),
            next: Default::default(),
        }
    }

    pub fn is_torn_off(&self, place: usize) -> bool {
        self.torn_off[place / LANES] >> (place % LANES) & 1 != 0
    }

    /// A bit for each lane of a pack that holds a particle.
    #[inline(always)]
    pub fn lanes_of(&self, pack: usize) -> u64 {
        (1 << (self.count - pack * LANES).min(LANES)) - 1
    }
}

impl RestTethers {
    fn new(Rest { tether_pins, tether_lengths, .. }: &Rest) -> Self {
        Self {
            lengths: [0, 1].map(|it| {
                if tether_pins[it] >= TORN_OFF { SLACK_TETHER } else { tether_lengths[it] }
            }),
            weft_share: (tether_pins[0] >> PIN_BITS) as f32 / 255.0,
        }
    }
}

impl RestPack {
    fn new(rests: &[Rest], pin_offsets: &[u32]) -> Self {
        let mut pack = Self {
            mass: Column([f32::INFINITY; LANES]),
            tether_lengths: [Column([SLACK_TETHER; LANES]); 2],
            ..Zeroable::zeroed()
        };
        for (lane, rest) in rests.iter().enumerate() {
            set_lane(&mut pack.position, lane, rest.position);
            pack.size.0[lane] = rest.size.abs();
            if rest.anchor == NONE {
                pack.mass.0[lane] = rest.mass;
            }
            for tether in (0..2).filter(|&it| rest.tether_pins[it] < TORN_OFF) {
                let pin = rest.tether_pins[tether] % (1 << PIN_BITS);
                pack.tether_pins[tether][lane] = pin_offsets[pin as usize];
            }
        }
        pack
    }
}

pub(super) fn lane_of(columns: &[Column; 3], lane: usize) -> Vec3 {
    Vec3::new(columns[0].0[lane], columns[1].0[lane], columns[2].0[lane])
}

#[inline]
pub(super) fn set_lane(columns: &mut [Column; 3], lane: usize, value: Vec3) {
    (0..3).for_each(|axis| columns[axis].0[lane] = value[axis]);
}
