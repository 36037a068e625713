//! The shape that a particle collides as: a sphere, flattened into a disc where the cloth is flat. `discs.wgsl`
//! explains the steps.

use bevy_math::prelude::*;
use fearless_simd::{f32x4, i32x16, prelude::*, u32x16};

use crate::{
    abi::{
        CURVATURE_PLAY_SHARE, DISC_SWELLING, DISC_THICKNESS, GREATEST_NORMAL_PLAY,
        LEAST_NORMAL_PLAY, PATCH_CAPACITY, TINY,
    },
    cpu::{
        cloth::{CornerReader, CpuCloth},
        support::{HalfRows, along_surface, safe_length, shortened},
    },
    simd::lanes::*,
    sync::{read, write},
};

/// Once a step: has the discs of the tile at `index` follow the triangles around them.
pub(crate) fn shape_discs<S: Simd>(simd: S, cloth: &CpuCloth, index: usize) {
    apart!(simd, {
        let tile = &cloth.tiles[index];
        let (packs, mut discs) = (read(&tile.particles), write(&tile.discs));
        let mut sums = [Vec4::ZERO; PATCH_CAPACITY];
        let corners = CornerReader::new(cloth, index, &packs);
        for facet in tile.facets.iter().map(|it| it.corners) {
            let [a, b, c] = three!(k => Vec3A::from_slice(&corners.row(facet[k])));
            let normal = (b - a).cross(c - a);
            let added = normal.extend(normal.length());
            for place in facet.iter().filter_map(|&it| corners.own_place(it)) {
                sums[place] += added;
            }
        }
        for (packed, sums) in discs.iter_mut().zip(sums.as_chunks::<LANES>().0) {
            let [x, y, z, area] = HalfRows(four!(k => {
                let [a, b, c, d] = four!(group => f32x4::load_array_ref(simd, sums[4 * group + k].as_ref()));
                a.combine(b).combine(c.combine(d))
            }))
            .fields();
            let last = Discs::unpack(simd, packed);
            let sum = Vectors([x, y, z]);
            let normal = sum * safe_length(sum).recip();
            let curvature = (1.0 - sum.square().sqrt() / area.max(TINY)).max(0.0).sqrt();
            let play = (curvature + LEAST_NORMAL_PLAY).min(GREATEST_NORMAL_PLAY);
            let lag = play * CURVATURE_PLAY_SHARE;
            let next = Discs {
                normal: normal + shortened(last.normal - normal, play),
                curvature: last.curvature.max(curvature - lag).min(curvature + lag),
            };
            next.pack(packed);
        }
    })
}

/// The discs of sixteen particles.
#[derive(Clone, Copy)]
pub(super) struct Discs<S: Simd> {
    pub normal: Vectors<S>,
    pub curvature: Floats<S>,
}

impl<S: Simd> Discs<S> {
    /// As WGSL's `unpack4x8snorm`.
    #[inline(always)]
    pub fn unpack(simd: S, packed: &[u32; LANES]) -> Self {
        let words: i32x16<S> = u32x16::load_array_ref(simd, packed).bitcast();
        let [x, y, z, curvature] =
            four!(k => simd.cvt_f32_i32x16((words << (24 - 8 * k as u32)) >> 24) * (1.0 / 127.0));
        Self { normal: Vectors([x, y, z]), curvature }
    }

    /// As WGSL's `pack4x8snorm`.
    #[inline(always)]
    fn pack(self, packed: &mut [u32; LANES]) {
        let (simd, fields) = (self.curvature.simd, self.normal.extend(self.curvature));
        let [a, b, c, d] = four!(k => {
            let rounded = (fields[k].max(-1.0).min(1.0) * 127.0).round_ties_even();
            (simd.cvt_i32_f32x16(rounded) & 255) << (8 * k as u32)
        });
        (a | b | c | d).bitcast::<u32x16<S>>().store_array(packed);
    }
}

/// The way between two discs' nearest points, how long it must be, and the direction that both face.
pub(super) struct DiscGap<S: Simd> {
    pub way: Vectors<S>,
    pub reach: Floats<S>,
    pub axis: Vectors<S>,
}

/// The discs' centres are `between` apart. They keep
/// `size` from each other edge on, and at least `least_reach` face on.
#[inline(always)]
pub(super) fn gap_between_discs<S: Simd>(
    [first, second]: [Discs<S>; 2],
    sizes: [Floats<S>; 2],
    between: Vectors<S>,
    size: Floats<S>,
    least_reach: Floats<S>,
) -> DiscGap<S> {
    let product = first.normal.dot(second.normal);
    let larger = sizes[0].max(sizes[1]).recip();
    let shares = two!(side => sizes[side] * larger);
    let axis = (second.normal)
        .mul_add((shares[1] * shares[1]).copysign(product), first.normal * (shares[0] * shares[0]));
    let cosine = product.abs() / (first.normal.square() * second.normal.square()).max(TINY).sqrt();
    let bulges =
        [first.curvature * first.curvature, second.curvature * second.curvature, 1.0 - cosine];
    let swelling = Vectors(three!(k => (bulges[k] * DISC_SWELLING).min(1.0))).dot(Vectors([
        shares[0],
        shares[1],
        shares[0] * shares[1],
    ]));
    let reach = (size * (swelling + DISC_THICKNESS)).max(least_reach).min(size);
    let axis = axis * safe_length(axis).recip();
    DiscGap { way: between - shortened(along_surface(between, axis), size - reach), reach, axis }
}
