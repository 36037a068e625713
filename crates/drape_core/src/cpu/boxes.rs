//! Once a substep: a box around each pack and each tile, for the search for contacts.

use bevy_math::{Vec3, Vec4, Vec4Swizzles};
use fearless_simd::{f32x8, prelude::*};

use super::{cloth::Tile, lanes::*, rows::*};
use crate::{
    bake::PATCH_CAPACITY,
    sync::{read, write},
};

/// How many times a tile's packs fill the lanes.
pub(super) const GROUPS: usize = PATCH_CAPACITY / LANES / LANES;

/// Where some particles start the substep, and how fast they go.
#[derive(Clone, Copy, Default)]
pub(super) struct MovingBox {
    pub low: Vec3,
    pub high: Vec3,
    pub least_velocity: Vec3,
    pub greatest_velocity: Vec3,
    /// The largest of the particles' sizes.
    pub size: f32,
}

/// The least and the greatest of each field of the particles of sixteen packs.
#[derive(Clone, Copy, Default)]
pub(super) struct BoxLanes {
    pub least: [Column; 8],
    pub greatest: [Column; 8],
    /// How far each pack moved as a whole in the last substep, in m.
    pub drift: [Column; 3],
    /// The furthest that one of its particles moved apart from that.
    pub spread: Column,
}

pub(super) struct TileBoxes {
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
    /// The most that a particle of each pack moved against one of `other`'s in the last substep.
    #[inline(always)]
    pub fn wear<S: Simd>(&self, simd: S, (other, lane): (&Self, usize)) -> Floats<S> {
        let drift =
            Vectors(three!(axis => self.drift[axis].load(simd) - other.drift[axis].0[lane]));
        drift.square().sqrt() + self.spread.load(simd) + other.spread.0[lane]
    }
}

impl MovingBox {
    fn new(least: Row, greatest: Row) -> Self {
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

#[inline(always)]
pub(super) fn box_tile<S: Simd>(simd: S, tile: &Tile) {
    let (particles, mut carry) = (read(&tile.particles), write(&tile.carry));
    let boxes = &mut carry.boxes;
    let nothing = [f32x8::splat(simd, f32::INFINITY), f32x8::splat(simd, f32::NEG_INFINITY)];
    let mut whole = nothing;
    for (group, packs) in particles.chunks(LANES).enumerate() {
        // A pack that is not there lies endlessly far from all others.
        let mut ends = [Rows([*nothing[0]; LANES]), Rows([*nothing[1]; LANES])];
        for (lane, rows) in packs.iter().enumerate() {
            let pack = group * LANES + lane;
            tile.next.particles.prefetch(simd, pack);
            tile.next.spheres.prefetch(simd, pack);
            let [mut least, mut greatest] = nothing;
            let count = (tile.count - pack * LANES).min(LANES);
            for row in &rows.0[..count] {
                let row = f32x8::load_array_ref(simd, row);
                (least, greatest) = (least.min(row), greatest.max(row));
            }
            (ends[0].0[lane], ends[1].0[lane]) = (*least, *greatest);
            whole = [whole[0].min(least), whole[1].max(greatest)];

            let Particles { position, size, .. } = Particles::new(rows.load(simd));
            let moved = position - Vectors::load(simd, &boxes.spheres[pack]);
            boxes.spheres[pack] = four!(k => position.extend(size * size)[k].into());
            // A pack's first and last particles tend to be opposite corners.
            let (ends, lanes) = (moved.columns(), &mut boxes.packs[group]);
            let drift =
                Vec3::from(three!(axis => 0.5 * (ends[axis].0[0] + ends[axis].0[count - 1])));
            let apart = (moved - Vectors::splat(simd, drift)).square();
            three!(axis => lanes.drift[axis].0[lane] = drift[axis]);
            lanes.spread.0[lane] =
                or_zero(Mask::from_bitmask(simd, tile.lanes_of(pack)), apart).reduce_max().sqrt();
        }
        let (least, greatest) = (ends[0].load(simd), ends[1].load(simd));
        for field in 0..8 {
            boxes.packs[group].least[field] = least[field].into();
            boxes.packs[group].greatest[field] = greatest[field].into();
        }
    }
    boxes.whole = MovingBox::new(*whole[0], *whole[1]);
}
