//! Once a substep: the gas in a closed cloth pushes on it. `gas.wgsl` explains the steps.

use bevy_math::prelude::*;

use super::cloth::{CornerReader, CpuCloth, Gas};
use crate::{
    abi::{LEAST_VOLUME_SHARE, LONGEST_GAS_PUSH, Particle, TINY},
    sync::{read, write},
};

/// Sums the part of the tile at `index` in its cloth's volume.
pub(super) fn measure_gas(cloth: &CpuCloth, index: usize, seconds: f32) {
    let base = bytemuck::cast_slice::<_, Particle>(&read(&cloth.tiles[0].particles))[0].position;
    let tile = &cloth.tiles[index];
    let (packs, mut gas) = (read(&tile.particles), write(&tile.gas));
    let Gas { gradients, sums } = &mut *gas;
    gradients.clear();
    gradients.resize(tile.count, Vec3A::ZERO);
    let corners = CornerReader::new(cloth, index, &packs);
    for facet in tile.facets.iter().map(|it| it.corners) {
        let [a, b, c] = facet.map(|it| Vec3A::from_slice(&corners.row(it)));
        let third_of_area = (b - a).cross(c - a) / 6.0;
        for place in facet.iter().filter_map(|&it| corners.own_place(it)) {
            gradients[place] += third_of_area;
        }
    }
    *sums = Vec3::ZERO;
    for (particle, gradient) in bytemuck::cast_slice::<_, Particle>(&packs).iter().zip(gradients) {
        let arm = (particle.position - base) / 3.0 + particle.velocity * seconds;
        let square = gradient.length_squared();
        *sums += Vec3::new(gradient.dot(arm.into()), particle.inverse_mass * square, square.sqrt());
    }
}

/// Adds up all tiles' parts, and pushes on the particles of the tile at `index`.
pub(super) fn inflate(cloth: &CpuCloth, index: usize, seconds: f32) {
    let (params, tile) = (&cloth.params, &cloth.tiles[index]);
    let sums: Vec3 = cloth.tiles.iter().map(|it| read(&it.gas).sums).sum();
    let fullness = (sums.x / params.rest_volume).max(LEAST_VOLUME_SHARE);
    let inside = params.gas_pressure / fullness;
    let give = (sums.y * seconds * seconds).max(TINY);
    let stiffness = inside / (fullness * params.rest_volume.abs());
    let limit = LONGEST_GAS_PUSH * (sums.z / params.particle_count as f32).sqrt() * sums.z / give;
    let pressure =
        ((inside - params.ambient_pressure) / (1.0 + stiffness * give)).min(limit).max(-limit);

    let impulse = pressure * seconds * params.rest_volume.signum();
    let (mut packs, gas) = (write(&tile.particles), read(&tile.gas));
    for (particle, &gradient) in
        bytemuck::cast_slice_mut::<_, Particle>(&mut packs).iter_mut().zip(&gas.gradients)
    {
        particle.velocity += Vec3::from(gradient) * (particle.inverse_mass * impulse);
    }
}
