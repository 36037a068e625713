// Sums each particle's contact corrections in fixed point. WebGPU has no float atomics, and
// integers give the same sum in any order.
#define_import_path bevy_drape::contact_sums

#import bevy_drape::bindings::{carries, is_last_substep}

// Units in one particle size. The sum has room for 128 sizes.
const UNITS: f32 = 16777216.0;
// Units in the count of one contact. Between triangles, the corners share it.
const COUNT_UNITS: f32 = 1024.0;
// In sizes: further than any contact reaches.
const LONGEST_CORRECTION: f32 = 4.0;
// The share of its crowding that a particle keeps each substep. Any less, and contacts that come
// and go change its share of mass fast enough to shake a heap.
const CROWDING_MEMORY: f32 = 0.995;

fn add_correction(id: u32, size: f32, correction: vec3f, share: f32) {
    let limit = vec3f(LONGEST_CORRECTION);
    let fixed = vec3i(round(clamp(correction / size, -limit, limit) * UNITS));
    atomicAdd(&carries[id].contact_sums[0], fixed.x);
    atomicAdd(&carries[id].contact_sums[1], fixed.y);
    atomicAdd(&carries[id].contact_sums[2], fixed.z);
    atomicAdd(&carries[id].contact_sums[3], i32(ceil(share * COUNT_UNITS)));
}

// Empties the sums, and gives the displacement in m.
fn take_corrections(id: u32, size: f32) -> vec3f {
    let count = f32(atomicLoad(&carries[id].contact_sums[3])) / COUNT_UNITS;
    let crowding = max(carries[id].crowding, 1.0);
    carries[id].crowding = max(count, CROWDING_MEMORY * crowding);
    if is_last_substep() {
        carries[id].contacts = 0.5 * count;
    }
    if count == 0.0 {
        return vec3f();
    }
    atomicStore(&carries[id].contact_sums[3], 0);
    let fixed = vec3i(
        atomicExchange(&carries[id].contact_sums[0], 0),
        atomicExchange(&carries[id].contact_sums[1], 0),
        atomicExchange(&carries[id].contact_sums[2], 0),
    );
    // On first impact there are more contacts than the mass was shared among.
    return vec3f(fixed) * (size / UNITS * min(1.0, crowding / count));
}
