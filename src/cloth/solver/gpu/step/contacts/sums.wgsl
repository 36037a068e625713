// Sums each particle's contact corrections in fixed point. WebGPU has no float atomics, and
// integers give the same sum in any order.
#define_import_path bevy_drape::contact_sums

#import bevy_drape::abi::{BLOCK, CONTACT_COUNT_UNITS, CORRECTION_UNITS, CROWDING_MEMORY, LONGEST_CORRECTION}
#import bevy_drape::bindings::{is_last_substep, scratches}
#import bevy_drape::scratch::{hand_number_over, memory_of}

fn add_correction(id: u32, size: f32, correction: vec3f, share: f32) {
    let limit = vec3f(LONGEST_CORRECTION);
    let fixed = vec3i(round(clamp(correction / size, -limit, limit) * CORRECTION_UNITS));
    let block = &scratches[id / BLOCK];
    let lane = id % BLOCK;
    atomicAdd(&(*block).contact_sums[3u * lane], fixed.x);
    atomicAdd(&(*block).contact_sums[3u * lane + 1u], fixed.y);
    atomicAdd(&(*block).contact_sums[3u * lane + 2u], fixed.z);
    atomicAdd(&(*block).contact_counts[lane], i32(ceil(share * CONTACT_COUNT_UNITS)));
}

// Empties the sums, and gives the displacement in m.
fn take_corrections(id: u32, size: f32) -> vec3f {
    let block = &scratches[id / BLOCK];
    let lane = id % BLOCK;
    let count = f32(atomicLoad(&(*block).contact_counts[lane])) / CONTACT_COUNT_UNITS;
    let crowding = max(memory_of(id).crowding, 1.0);
    (*block).memories[lane].crowding = max(count, CROWDING_MEMORY * crowding);
    if is_last_substep() {
        hand_number_over(id, 0.5 * count);
    }
    if count == 0.0 {
        return vec3f();
    }
    atomicStore(&(*block).contact_counts[lane], 0);
    let fixed = vec3i(
        atomicExchange(&(*block).contact_sums[3u * lane], 0),
        atomicExchange(&(*block).contact_sums[3u * lane + 1u], 0),
        atomicExchange(&(*block).contact_sums[3u * lane + 2u], 0),
    );
    // On first impact there are more contacts than the mass was shared among.
    return vec3f(fixed) * (size / CORRECTION_UNITS * min(1.0, crowding / count));
}
