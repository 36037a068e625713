// Sums each particle's contact corrections in fixed point. WebGPU has no float atomics, and
// integers give the same sum in any order.
#define_import_path bevy_drape::contact_sums

#import bevy_drape::abi::{CONTACT_COUNT_UNITS, CORRECTION_UNITS, CROWDING_MEMORY, LONGEST_CORRECTION}
#import bevy_drape::bindings::{is_last_substep, scratches}

fn add_correction(id: u32, size: f32, correction: vec3f, share: f32) {
    let limit = vec3f(LONGEST_CORRECTION);
    let fixed = vec3i(round(clamp(correction / size, -limit, limit) * CORRECTION_UNITS));
    atomicAdd(&scratches[id].contact_sums[0], fixed.x);
    atomicAdd(&scratches[id].contact_sums[1], fixed.y);
    atomicAdd(&scratches[id].contact_sums[2], fixed.z);
    atomicAdd(&scratches[id].contact_sums[3], i32(ceil(share * CONTACT_COUNT_UNITS)));
}

// Empties the sums, and gives the displacement in m.
fn take_corrections(id: u32, size: f32) -> vec3f {
    let count = f32(atomicLoad(&scratches[id].contact_sums[3])) / CONTACT_COUNT_UNITS;
    let crowding = max(scratches[id].crowding, 1.0);
    scratches[id].crowding = max(count, CROWDING_MEMORY * crowding);
    if is_last_substep() {
        scratches[id].contacts = 0.5 * count;
    }
    if count == 0.0 {
        return vec3f();
    }
    atomicStore(&scratches[id].contact_sums[3], 0);
    let fixed = vec3i(
        atomicExchange(&scratches[id].contact_sums[0], 0),
        atomicExchange(&scratches[id].contact_sums[1], 0),
        atomicExchange(&scratches[id].contact_sums[2], 0),
    );
    // On first impact there are more contacts than the mass was shared among.
    return vec3f(fixed) * (size / CORRECTION_UNITS * min(1.0, crowding / count));
}
