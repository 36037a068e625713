//! Once a substep: finds the colliders that each pack of a tile can reach.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{Scenery, limits::Limit, obstacle::Obstacle};
use crate::{
    abi::{StepInputs, SweptCollider},
    cpu::{
        boxes::GROUPS,
        cloth::{CpuCloth, Tile},
        rows::{Particles, Rows},
    },
    simd::lanes::*,
};

/// With no more colliders than this, testing each costs less than finding the near ones.
const FEW_COLLIDERS: usize = 4;
/// In sizes: how far from a particle its triangles can be touched.
pub(super) const TRIANGLE_REACH: f32 = 2.5;

/// The least and the greatest corners of sixteen boxes, in the world.
#[derive(Clone, Copy)]
struct BoxColumns([[Column; 3]; 2]);

impl BoxColumns {
    const EMPTY: Self = Self([[Column([f32::MAX; LANES]); 3], [Column([f32::MIN; LANES]); 3]]);

    #[inline(always)]
    fn set(&mut self, lane: usize, corners: [Vec3; 2]) {
        two!(end => three!(axis => self.0[end][axis].0[lane] = corners[end][axis]));
    }

    #[inline(always)]
    fn overlapping<S: Simd>(&self, simd: S, [low, high]: [Vec3; 2]) -> u64 {
        let [x, y, z] = three!(axis =>
            self.0[0][axis].load(simd).simd_le(high[axis]) & self.0[1][axis].load(simd).simd_ge(low[axis]));
        (x & y & z).to_bitmask()
    }
}

/// The boxes that a step's colliders sweep.
#[derive(Default)]
pub(crate) struct ColliderBoxes(Vec<BoxColumns>);

impl ColliderBoxes {
    pub fn fill(&mut self, colliders: &[SweptCollider]) {
        self.0.clear();
        self.0.resize(colliders.len().div_ceil(LANES), BoxColumns::EMPTY);
        for (index, collider) in colliders.iter().enumerate() {
            self.0[index / LANES].set(index % LANES, [collider.low, collider.high]);
        }
    }
}

/// What one tile has to do with colliders in this substep.
#[derive(Default)]
pub(crate) struct Nearby {
    /// Each has a bit for every pack that can reach it.
    pub(super) obstacles: Vec<(Obstacle, u64)>,
    /// In the order of their particles.
    pub(super) limits: Vec<Limit>,
}

#[inline(always)]
pub(crate) fn find_near<S: Simd>(
    simd: S,
    (cloth, tile, packs): (&CpuCloth, &Tile, &[Rows]),
    (inputs, substep): (&StepInputs, u32),
    scenery: Scenery,
    nearby: &mut Nearby,
) {
    nearby.obstacles.clear();
    nearby.limits.clear();
    let mut admit = |collider: &SweptCollider, packs: u64| {
        if packs != 0 && collider.layers.touch(cloth.params.layers) {
            nearby
                .obstacles
                .push((Obstacle::new(collider, cloth, substep, inputs.substeps), packs));
        }
    };
    if scenery.colliders.len() <= FEW_COLLIDERS && inputs.has_feature_edges == 0 {
        return scenery
            .colliders
            .iter()
            .for_each(|collider| admit(collider, (1 << packs.len()) - 1));
    }

    let mut boxes = [BoxColumns::EMPTY; GROUPS];
    let mut whole = [Vec3::MAX, Vec3::MIN];
    for (pack, rows) in packs.iter().enumerate() {
        let Particles { position, velocity, size, .. } = Particles::new(rows.load(simd));
        // One collider can push a particle as far as it moves itself, towards another.
        let motion = velocity
            .square()
            .sqrt()
            .mul_add(2.0 * inputs.substep_seconds(), inputs.collider_stride);
        let reach = size.mul_add(TRIANGLE_REACH, motion);
        let is_there = Mask::from_bitmask(simd, tile.lanes_of(pack));
        let far = Floats::splat(simd, f32::MAX);
        let low = three!(axis => is_there.select(position.0[axis] - reach, far).reduce_min());
        let high = three!(axis => is_there.select(position.0[axis] + reach, -far).reduce_max());
        let corners = [low, high].map(|it| Vec3::from(it) + cloth.state.next_origin.as_vec3());
        boxes[pack / LANES].set(pack % LANES, corners);
        whole = [whole[0].min(corners[0]), whole[1].max(corners[1])];
    }
    for (columns, colliders) in scenery.boxes.0.iter().zip(scenery.colliders.chunks(LANES)) {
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
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use bevy::time::TimeUpdateStrategy;

    use super::*;
    use crate::{cpu::CpuSolver, prelude::*, sync::lock};

    #[test]
    fn among_hundreds_of_colliders_a_particle_is_tested_against_few() {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, ClothPlugin::default()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 64))
            .insert_resource(ClothSettings { substeps: Some(1), ..Default::default() });
        for index in 0..400 {
            let at = 0.2 * Vec3::new((index % 20) as f32 - 9.5, (index / 20) as f32 - 9.5, -0.3);
            app.world_mut().spawn((ClothCollider::sphere(0.05), Transform::from_translation(at)));
        }
        app.world_mut().spawn(Cloth::sheet(Vec2::splat(2.0), UVec2::splat(100)));
        // It is built in the background.
        while app.world().resource::<ClothStats>().particles == 0 {
            app.update();
        }
        (0..2).for_each(|_| app.update());
        let tiles = &app.world().resource::<CpuSolver>().cloths[0].tiles;
        let tests_of = |tile: &Tile| -> u32 {
            lock(&tile.nearby).obstacles.iter().map(|(_, packs)| packs.count_ones()).sum()
        };
        let each = (LANES as u32 * tiles.iter().map(tests_of).sum::<u32>()) as f32 / 1e4;
        assert!((1.0..4.0).contains(&each), "{each}");
    }
}
