//! What no step changes of a tile. Equal tiles share it, as those of cloths from one mesh are.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable, cast_slice};

use super::facets::Facet;
use crate::{
    abi::{NONE, PIN_BITS, Rest, TORN_OFF},
    sharing::{ContentKey, Interner},
    simd::lanes::*,
};

/// In m: the length of a missing tether, which never pulls.
pub(crate) const SLACK_TETHER: f32 = 1e15;

pub(crate) struct TileRest {
    pub rests: Vec<RestPack>,
    /// Each particle's tethers. Empty if none has any.
    pub tethers: Vec<RestTethers>,
    /// The triangles and links that have a corner here.
    pub facets: Vec<Facet>,
}

impl TileRest {
    /// `pin_offsets` has, for each pinned particle of the cloth, the offset of its row in `PinPaths::rows`.
    pub fn shared(rests: &[Rest], pin_offsets: &[u32], facets: Vec<Facet>) -> Arc<Self> {
        static TILES: Interner<TileRest> = Interner::empty();

        let has_tethers = rests.iter().any(|it| it.tether_pins.iter().any(|&pin| pin < TORN_OFF));
        let tethered = if has_tethers { rests } else { &[] };
        let tethers: Vec<_> = tethered.iter().map(RestTethers::new).collect();
        let rests: Vec<_> =
            rests.chunks(LANES).map(|pack| RestPack::new(pack, pin_offsets)).collect();
        let key =
            ContentKey::of((cast_slice::<_, u8>(&rests), cast_slice::<_, u8>(&tethers), &facets));
        TILES.share(key, || Self { rests, tethers, facets }.into())
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.rests[..])
            + size_of_val(&self.tethers[..])
            + size_of_val(&self.facets[..])
    }
}

/// The fields of [`Rest`] for a pack. A lane without a particle is pinned to nothing.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RestPack {
    pub position: [Column; 3],
    /// Infinite when pinned.
    pub mass: Column,
    pub size: Column,
    /// The offsets of rows in `PinPaths::rows`.
    pub tether_pins: [[u32; LANES]; 2],
}

/// One particle's two tethers as they were baked.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RestTethers {
    /// In m.
    pub lengths: [f32; 2],
    /// The share of the first tether that runs along the weft.
    pub weft_share: f32,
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
        let mut pack = Self { mass: Column([f32::INFINITY; LANES]), ..Zeroable::zeroed() };
        for (lane, rest) in rests.iter().enumerate() {
            (0..3).for_each(|axis| pack.position[axis].0[lane] = rest.position[axis]);
            pack.size.0[lane] = rest.rest_size();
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
