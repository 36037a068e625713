//! A cloth's vertices, edges or triangles, in packs of sixteen, and how their particles are named.

use crate::simd::lanes::*;

/// The numbers in a row of `Trajectories`. A particle goes by the offset of its row.
pub(super) const ROW: u32 = 8;

/// One particle for each lane.
pub(super) type Offsets = [u32; LANES];

/// A cloth's index, and the offset of one of its particles' rows.
pub(super) type ParticleId = [u32; 2];

/// Vertices, edges or triangles. The last one fills up its pack.
pub(super) struct Primitives {
    /// For each pack, one entry for each corner.
    offsets: Vec<Offsets>,
    corners: usize,
    count: usize,
}

impl Primitives {
    pub fn new<const N: usize>(all: &[[u32; N]]) -> Self {
        let columns = |pack: &[[u32; N]]| -> [Offsets; N] {
            std::array::from_fn(|k| std::array::from_fn(|lane| pack[lane.min(pack.len() - 1)][k]))
        };
        Self {
            offsets: all.chunks(LANES).flat_map(columns).collect(),
            corners: N,
            count: all.len(),
        }
    }

    pub fn pack_count(&self) -> usize {
        self.count.div_ceil(LANES)
    }

    /// An estimate of the memory of these primitives and of their boxes.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.offsets[..]) + 12 * size_of::<Column>() * self.pack_count()
    }

    #[inline(always)]
    pub fn pack(&self, pack: usize) -> &[Offsets] {
        &self.offsets[pack * self.corners..][..self.corners]
    }

    #[inline(always)]
    pub fn lanes_of(&self, pack: usize) -> u64 {
        first_lanes(self.count - pack * LANES)
    }
}

/// A bit for each of the first `count` lanes.
#[inline(always)]
pub(super) fn first_lanes(count: usize) -> u64 {
    (1 << count.min(LANES)) - 1
}
