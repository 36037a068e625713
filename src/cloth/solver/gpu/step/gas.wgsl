// Once a substep: the gas in a closed cloth pushes on it. One dispatch sums up each block's part in
// the volume, and the next adds the blocks and pushes.
#import bevy_drape::abi::{BLOCK, LEAST_VOLUME_SHARE, LONGEST_GAS_PUSH, TINY}
#import bevy_drape::bindings::{
    block_gas, cloth_of, cloths, enter_cloth, fan_of, is_simulated, particles, substep_seconds, words,
}
#import bevy_drape::scratch::{hand_vector_over, handed_vector}

var<workgroup> partial: array<vec3f, BLOCK>;

// Every lane gets the sum of all lanes' values, in a fixed order.
fn sum_lanes(lane: u32, own: vec3f) -> vec3f {
    partial[lane] = own;
    workgroupBarrier();
    var sum = vec3f();
    for (var other = 0u; other < BLOCK; other++) {
        sum += partial[other];
    }
    return sum;
}

fn is_inflated(id: u32) -> bool {
    return is_simulated(id) && cloths[cloth_of(id)].gas_pressure > 0.0;
}

// Sums the volume at the substep's end, the gradients' squares over the masses, and their lengths.
@compute @workgroup_size(BLOCK)
fn measure_gas(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    var own = vec3f();
    if is_inflated(id) {
        enter_cloth(cloth_of(id));
        let cloth = cloths[cloth_of(id)];
        let particle = particles[id];
        let fan = fan_of(id);
        var gradient = vec3f();
        for (var triangle = 0u; triangle < words[fan]; triangle++) {
            let second = particles[cloth.first_particle + words[fan + 1u + 2u * triangle]].position;
            let third = particles[cloth.first_particle + words[fan + 2u + 2u * triangle]].position;
            gradient += cross(second - particle.position, third - particle.position) / 6.0;
        }
        hand_vector_over(id, gradient);
        // Measured from the origin, a small cloth's volume would be lost in rounding.
        let arm = particle.position - particles[cloth.first_particle].position;
        let volume = dot(gradient, arm / 3.0 + particle.velocity * substep_seconds());
        own = vec3f(volume, particle.inverse_mass * dot(gradient, gradient), length(gradient));
    }
    let sums = sum_lanes(id % BLOCK, own);
    if id % BLOCK == 0u {
        block_gas[id / BLOCK] = sums;
    }
}

// Pushes each particle by the gas's pressure. That is the pressure after its own push, to first order, so the
// stiffest gas is stable.
@compute @workgroup_size(BLOCK)
fn inflate(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    let lane = id % BLOCK;
    var own = vec3f();
    if is_inflated(id - lane) {
        let cloth = cloths[cloth_of(id - lane)];
        for (var block = lane; block * BLOCK < cloth.particle_count; block += BLOCK) {
            own += block_gas[cloth.first_particle / BLOCK + block];
        }
    }
    let sums = sum_lanes(lane, own);
    if !is_inflated(id) {
        return;
    }
    enter_cloth(cloth_of(id));
    let cloth = cloths[cloth_of(id)];
    let seconds = substep_seconds();
    let fullness = max(sums.x / cloth.rest_volume, LEAST_VOLUME_SHARE);
    let inside = cloth.gas_pressure / fullness;
    // The volume that each pascal adds in a substep, and the pascals that each m³ takes away.
    let compliance = max(sums.y * seconds * seconds, TINY);
    let stiffness = inside / (fullness * abs(cloth.rest_volume));
    let limit = LONGEST_GAS_PUSH * sqrt(sums.z / f32(cloth.particle_count)) * sums.z / compliance;
    let pressure = clamp((inside - cloth.ambient_pressure) / (1.0 + stiffness * compliance), -limit, limit);
    let impulse = pressure * seconds * sign(cloth.rest_volume);
    particles[id].velocity += handed_vector(id) * (particles[id].inverse_mass * impulse);
}
