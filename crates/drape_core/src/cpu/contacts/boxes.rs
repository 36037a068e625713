//! Once a substep: renews the boxes around a tile and its packs.

use bevy_math::prelude::*;
use fearless_simd::{f32x8, prelude::*};

use crate::{
    cpu::{
        cloth::{MovingBox, Tile},
        support::{Particles, Rows},
    },
    simd::lanes::*,
    sync::{read, write},
};

pub(crate) fn box_tile<S: Simd>(simd: S, tile: &Tile) {
    apart!(simd, {
        let (particles, mut scratch) = (read(&tile.particles), write(&tile.scratch));
        let boxes = &mut scratch.boxes;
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
                    or_zero(Mask::from_bitmask(simd, tile.lanes_of(pack)), apart)
                        .reduce_max()
                        .sqrt();
            }
            let (least, greatest) = (ends[0].load(simd), ends[1].load(simd));
            for field in 0..8 {
                boxes.packs[group].least[field] = least[field].into();
                boxes.packs[group].greatest[field] = greatest[field].into();
            }
        }
        boxes.whole = MovingBox::new(*whole[0], *whole[1]);
    })
}
