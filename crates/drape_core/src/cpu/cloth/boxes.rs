//! The boxes around each pack and each tile, for the broad phase of contacts between particles.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use crate::{abi::PATCH_CAPACITY, cpu::support::Row, simd::lanes::*};

/// How many times a tile's packs fill the lanes.
pub(crate) const GROUPS: usize = PATCH_CAPACITY / LANES / LANES;

/// Where some particles start the substep, and how fast they go.
#[derive(Clone, Copy, Default)]
pub(crate) struct MovingBox {
    pub low: Vec3,
    pub high: Vec3,
    pub least_velocity: Vec3,
    pub greatest_velocity: Vec3,
    /// The largest of the particles' sizes.
    pub size: f32,
}

/// The least and the greatest of each field of the particles of sixteen packs.
#[derive(Clone, Copy, Default)]
pub(crate) struct BoxLanes {
    pub least: [Column; 8],
    pub greatest: [Column; 8],
    /// How far each pack moved as a whole in the last substep, in m.
    pub drift: [Column; 3],
    /// The furthest that one of each pack's particles moved apart from its drift, in m.
    pub spread: Column,
}

pub(crate) struct TileBoxes {
    pub whole: MovingBox,
    pub packs: [BoxLanes; GROUPS],
    /// Each pack's positions, and its sizes squared.
    pub spheres: Vec<[Column; 4]>,
}

impl TileBoxes {
    pub fn new(pack_count: usize) -> Self {
        Self {
            whole: MovingBox::default(),
            packs: Default::default(),
            spheres: vec![Default::default(); pack_count],
        }
    }

    #[inline(always)]
    pub fn of_pack(&self, pack: usize) -> MovingBox {
        let (BoxLanes { least, greatest, .. }, lane) = (&self.packs[pack / LANES], pack % LANES);
        MovingBox {
            low: three!(axis => least[axis].0[lane]).into(),
            high: three!(axis => greatest[axis].0[lane]).into(),
            least_velocity: three!(axis => least[4 + axis].0[lane]).into(),
            greatest_velocity: three!(axis => greatest[4 + axis].0[lane]).into(),
            size: greatest[7].0[lane],
        }
    }
}

impl BoxLanes {
    /// The most that a particle of each pack moved against one in `lane` of `other` in the last substep.
    #[inline(always)]
    pub fn wear<S: Simd>(&self, simd: S, other: &Self, lane: usize) -> Floats<S> {
        let drift =
            Vectors(three!(axis => self.drift[axis].load(simd) - other.drift[axis].0[lane]));
        drift.square().sqrt() + self.spread.load(simd) + other.spread.0[lane]
    }
}

impl MovingBox {
    pub fn new(least: Row, greatest: Row) -> Self {
        let [low, least_velocity] = bytemuck::cast::<Row, [Vec4; 2]>(least);
        let [high, greatest_velocity] = bytemuck::cast::<Row, [Vec4; 2]>(greatest);
        Self {
            low: low.xyz(),
            high: high.xyz(),
            least_velocity: least_velocity.xyz(),
            greatest_velocity: greatest_velocity.xyz(),
            size: greatest_velocity.w,
        }
    }

    /// The corners of a box that holds the particles' spheres of contact for `seconds`.
    pub fn swept(&self, seconds: f32) -> [Vec3; 2] {
        [
            self.low + (self.least_velocity * seconds).min(Vec3::ZERO) - self.size,
            self.high + (self.greatest_velocity * seconds).max(Vec3::ZERO) + self.size,
        ]
    }

    #[inline(always)]
    pub fn shifted(self, by: Vec3) -> Self {
        Self { low: self.low + by, high: self.high + by, ..self }
    }

    /// Which of sixteen packs can touch this box within `seconds`, and the most that one of their
    /// particles can move against one of its own. Motion that both share widens nothing.
    #[inline(always)]
    pub fn meets<S: Simd>(&self, simd: S, packs: &BoxLanes, seconds: f32) -> (u64, Floats<S>) {
        let [gaps, motions] = {
            let axes = three!(axis => {
                let rise = (packs.greatest[4 + axis].load(simd) - self.least_velocity[axis]) * seconds;
                let fall = (self.greatest_velocity[axis] - packs.least[4 + axis].load(simd)) * seconds;
                let below = self.low[axis] - packs.greatest[axis].load(simd) - rise.max(0.0);
                let above = packs.least[axis].load(simd) - self.high[axis] - fall.max(0.0);
                [below.max(above).max(0.0), rise.max(fall)]
            });
            [Vectors(three!(axis => axes[axis][0])), Vectors(three!(axis => axes[axis][1]))]
        };
        let reach = packs.greatest[7].load(simd).max(self.size);
        (gaps.square().simd_lt(reach * reach).to_bitmask(), motions.square().sqrt())
    }
}
