//! Once a frame: moves the particles that it shows out of the colliders that it draws. `clearing.wgsl` explains the steps.

use bevy_math::prelude::*;
use bytemuck::Zeroable;
use fearless_simd::prelude::*;

use super::{
    clearance::clearance_of, convex::avoid_convex, faces::avoid_faces, posed::PosedCollider,
};
use crate::{
    abi::{SHELL, StepInputs, SweptCollider},
    cpu::{
        cloth::{CpuCloth, lane_of, set_lane},
        support::{Particles, Substep},
    },
    frame::Bvhs,
    simd::lanes::*,
    sync::read,
};

/// `shown` has the particles in the solver order, from the cloth's origin.
pub(crate) fn clear_shown<S: Simd>(
    simd: S,
    cloth: &CpuCloth,
    blend: f32,
    colliders: &[SweptCollider],
    bvhs: &Bvhs,
    shown: &mut [Vec3A],
) {
    apart!(simd, {
        let whole = Substep {
            inputs: &StepInputs { seconds: 1.0, substeps: 1, ..Zeroable::zeroed() },
            index: 0,
        };
        // Colliders are posed from the origin that the cloth takes next.
        let (shift, origin) = (cloth.origin_shift(), cloth.state.next_origin.as_vec3());
        let blend = if cloth.params.step_kind == 0 { 1.0 } else { blend };
        for tile in &cloth.tiles {
            let (packs, scratch) = (read(&tile.particles), read(&tile.scratch));
            let shown = shown[tile.first..][..tile.count].chunks_mut(LANES);
            for ((rows, start), shown) in packs.iter().zip(&scratch.starts).zip(shown) {
                let mut ends = [Column::default(); 3];
                (0..LANES).for_each(|it| {
                    set_lane(&mut ends, it, Vec3::from(shown[it.min(shown.len() - 1)]) - shift)
                });
                let (stepped, start) =
                    (Particles::new(rows.load(simd)), Vectors::load(simd, start));
                let is_free = stepped.inverse_mass.simd_ne(0.0);
                let end = Vectors::load(simd, &ends);
                let position =
                    (stepped.position - start).mul_add(blend, start - Vectors::splat(simd, shift));
                let position = position.or_else(is_free, end);
                let mut particles = Particles { position, velocity: end - position, ..stepped };

                let reach = stepped.size.reduce_max();
                let low = Vec3::from(three!(k => position.0[k].min(end.0[k]).reduce_min()))
                    + origin
                    - reach;
                let high = Vec3::from(three!(k => position.0[k].max(end.0[k]).reduce_max()))
                    + origin
                    + reach;
                for collider in colliders
                    .iter()
                    .filter(|it| it.low.cmple(high).all() && low.cmple(it.high).all())
                {
                    let posed = PosedCollider::new(collider, cloth, whole);
                    let clearance = clearance_of(particles.size, cloth.params.thickness);
                    if collider.kind < SHELL {
                        avoid_convex(simd, &mut particles, &posed, clearance, 1.0);
                    } else {
                        particles.velocity =
                            avoid_faces(simd, particles, &posed, bvhs, clearance, 1.0);
                    }
                }
                let moved = ((particles.position - position)
                    + (particles.velocity - (end - position)))
                    .columns();
                (0..).zip(shown).for_each(|(lane, it)| *it += Vec3A::from(lane_of(&moved, lane)));
            }
        }
    })
}
