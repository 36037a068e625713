//! The shape that a particle collides as: a sphere, flattened into a disc where the cloth is flat. `discs.wgsl`
//! explains the steps.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use crate::{
    abi::{
        CURVATURE_PLAY_SHARE, DISC_SWELLING, DISC_THICKNESS, GREATEST_NORMAL_PLAY,
        LEAST_NORMAL_PLAY, TINY,
    },
    cpu::{
        cloth::{CornerReader, CpuCloth},
        support::{Row, along_surface, safe_length, shortened},
    },
    simd::lanes::*,
    sync::{read, write},
};

/// Once a step: has the discs of the tile at `index` follow the triangles around them.
pub(crate) fn shape_discs<S: Simd>(simd: S, cloth: &CpuCloth, index: usize) {
    apart!(simd, {
        let tile = &cloth.tiles[index];
        let (packs, mut discs) = (read(&tile.particles), write(&tile.discs));
        // The normals are summed in the second half of each row.
        let rows: &mut [Row] = bytemuck::cast_slice_mut(&mut discs);
        rows.iter_mut().for_each(|row| row[4..].fill(0.0));
        let corners = CornerReader::new(cloth, index, &packs);
        for facet in tile.facets.iter().map(|it| it.corners) {
            let [a, b, c] = three!(k => Vec3A::from_slice(&corners.row(facet[k])));
            let normal = (b - a).cross(c - a);
            let added = normal.extend(normal.length());
            for place in facet.iter().filter_map(|&it| corners.own_place(it)) {
                let sum = &mut rows[place][4..];
                (Vec4::from_slice(sum) + added).write_to_slice(sum);
            }
        }
        for rows in discs.iter_mut() {
            let [a, b, c, last_curvature, x, y, z, area] = rows.load(simd);
            let sum = Vectors([x, y, z]);
            let normal = sum * safe_length(sum).recip();
            let curvature = (1.0 - sum.square().sqrt() / area.max(TINY)).max(0.0).sqrt();
            let play = (curvature + LEAST_NORMAL_PLAY).min(GREATEST_NORMAL_PLAY);
            let Vectors([x, y, z]) = normal + shortened(Vectors([a, b, c]) - normal, play);
            let (lag, zero) = (play * CURVATURE_PLAY_SHARE, Floats::splat(simd, 0.0));
            let curvature = last_curvature.max(curvature - lag).min(curvature + lag);
            rows.store([x, y, z, curvature, zero, zero, zero, zero]);
        }
    })
}

/// The discs of sixteen particles.
#[derive(Clone, Copy)]
pub(super) struct Discs<S: Simd> {
    pub normal: Vectors<S>,
    pub curvature: Floats<S>,
}

/// The way between two discs' nearest points, and how long it must be. Their centres are `between` apart. They keep
/// `size` from each other edge on, and at least `least_reach` face on.
#[inline(always)]
pub(super) fn gap_between_discs<S: Simd>(
    [first, second]: [Discs<S>; 2],
    between: Vectors<S>,
    size: Floats<S>,
    least_reach: Floats<S>,
) -> (Vectors<S>, Floats<S>) {
    let product = first.normal.dot(second.normal);
    let axis = second.normal.mul_add(Floats::splat(size.simd, 1.0).copysign(product), first.normal);
    let cosine = product.abs() / (first.normal.square() * second.normal.square()).max(TINY).sqrt();
    let bulge = first
        .curvature
        .mul_add(first.curvature, second.curvature.mul_add(second.curvature, 1.0 - cosine));
    let reach = (size * bulge.mul_add(DISC_SWELLING, DISC_THICKNESS)).max(least_reach).min(size);
    let aside = along_surface(between, axis * safe_length(axis).recip());
    (between - shortened(aside, size - reach), reach)
}
