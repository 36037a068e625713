//! Once a substep, the colliders' broad phase: finds the *candidates*, those that each pack of a tile can reach.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{
    buffer::{BoxColumns, ColliderBuffer},
    candidates::{Candidate, TileColliders},
    posed::PosedCollider,
};
use crate::{
    abi::{FEW_COLLIDERS, SweptCollider, TRIANGLE_REACH},
    cpu::{
        cloth::{CpuCloth, GROUPS, Tile},
        support::{Particles, Rows, Substep},
    },
    simd::lanes::*,
};

/// Refills `found` for a tile, whose particles are `packs`.
pub(crate) fn find_collider_candidates<S: Simd>(
    simd: S,
    cloth: &CpuCloth,
    tile: &Tile,
    packs: &[Rows],
    substep: Substep,
    buffer: &ColliderBuffer,
    found: &mut TileColliders,
) {
    apart!(simd, {
        let inputs = substep.inputs;
        found.candidates.clear();
        found.limits.clear();
        let mut admit = |collider: &SweptCollider, packs: u64| {
            if packs != 0 && collider.filter().touches(cloth.params.filter()) {
                let posed = PosedCollider::new(collider, cloth, substep);
                found.candidates.push(Candidate { posed, packs });
            }
        };
        if buffer.colliders.len() <= FEW_COLLIDERS && inputs.has_feature_edges == 0 {
            return buffer
                .colliders
                .iter()
                .for_each(|collider| admit(collider, (1 << packs.len()) - 1));
        }

        let mut boxes = [BoxColumns::EMPTY; GROUPS];
        let mut whole = [Vec3::MAX, Vec3::MIN];
        for (pack, rows) in packs.iter().enumerate() {
            let Particles { position, velocity, size, .. } = Particles::new(rows.load(simd));
            // One collider can push a particle as far as it moves itself, towards another.
            let motion = velocity.square().sqrt().mul_add(
                2.0 * inputs.substep_seconds(),
                inputs.collider_travel / inputs.substeps as f32,
            );
            let reach = size.mul_add(TRIANGLE_REACH, motion);
            let is_there = Mask::from_bitmask(simd, tile.lanes_of(pack));
            let far = Floats::splat(simd, f32::MAX);
            let low = three!(axis => is_there.select(position.0[axis] - reach, far).reduce_min());
            let high = three!(axis => is_there.select(position.0[axis] + reach, -far).reduce_max());
            let corners = [low, high].map(|it| Vec3::from(it) + cloth.state.next_origin.as_vec3());
            boxes[pack / LANES].set(pack % LANES, corners);
            whole = [whole[0].min(corners[0]), whole[1].max(corners[1])];
        }
        for (columns, colliders) in buffer.boxes.iter().zip(buffer.colliders.chunks(LANES)) {
            for collider in
                set_bits(columns.overlapping(simd, whole)).filter_map(|it| colliders.get(it))
            {
                let mut packs = 0;
                for (group, columns) in boxes.iter().enumerate() {
                    packs |=
                        columns.overlapping(simd, [collider.low, collider.high]) << (group * LANES);
                }
                admit(collider, packs);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;
    use crate::{
        abi::{Layers, StepInputs},
        bake::{ClothGeometry, bake},
        frame::{PackedCloth, Start},
        sync::read,
    };

    #[test]
    fn among_hundreds_of_colliders_a_particle_is_tested_against_few() {
        let layers = Layers([1; 2]);
        let grid = |index: u32, side: u32| UVec2::new(index % side, index / side).as_vec2();
        let positions: Vec<Vec3> =
            (0..10_000).map(|it| (grid(it, 100) / 49.5 - 1.0).extend(0.0)).collect();
        let triangles: Vec<[u32; 3]> = (0..9900)
            .filter(|it| it % 100 < 99)
            .flat_map(|it| [[it, it + 1, it + 101], [it, it + 101, it + 100]])
            .collect();
        let geometry =
            ClothGeometry { positions: &positions, triangles: &triangles, ..Default::default() };
        let baked = bake(&geometry, vec![None; 10_000], Default::default()).unwrap();
        let mut packed = PackedCloth::new(&baked, &[]);
        let mut cloth = CpuCloth::new(&mut packed, &baked.facets);
        cloth.place(0, &Start::new(packed.at_rest, Default::default()));
        cloth.params.layers = layers;

        let sphere = |index: u32| {
            let center = 0.2 * (grid(index, 20) - 9.5).extend(-0.3);
            SweptCollider { low: center - 0.05, high: center + 0.05, layers, ..Zeroable::zeroed() }
        };
        let colliders = (0..400).map(sphere).collect();
        let mut buffer = ColliderBuffer { colliders, ..Default::default() };
        buffer.renew_boxes();
        // The particles have no size before their first step, so this stands in for their reach.
        let inputs = &StepInputs { substeps: 1, collider_travel: 0.05, ..Zeroable::zeroed() };
        let substep = Substep { inputs, index: 0 };

        let (mut found, mut tests) = (TileColliders::default(), 0);
        for tile in &cloth.tiles {
            let packs = read(&tile.particles);
            in_lanes!(fearless_simd::Level::new(), simd =>
                find_collider_candidates(simd, &cloth, tile, &packs, substep, &buffer, &mut found));
            tests += found.candidates.iter().map(|it| it.packs.count_ones()).sum::<u32>();
        }
        let each = (LANES as u32 * tests) as f32 / 1e4;
        assert!((1.0..4.0).contains(&each), "{each}");
    }
}
