// The colliders' broad phase: finds the *candidates*, those that a workgroup's particles can reach in this
// substep. The threads share the colliders out, so that no particle tests each.
#define_import_path bevy_drape::collider_broad_phase

#import bevy_drape::abi::{BLOCK, FEW_COLLIDERS, MOST_COLLIDERS, SweptCollider, TRIANGLE_REACH}
#import bevy_drape::bindings::{
    cloth_of, cloths, inputs, is_simulated, particles, points, substep_count, substep_seconds,
}
#import bevy_drape::collider_buffer::collider_at
#import bevy_drape::records::filters_touch

// One bit for each of `MOST_COLLIDERS`.
var<workgroup> candidate_bits: array<atomic<u32>, MOST_COLLIDERS / 32u>;
var<workgroup> reaches: array<Reach, BLOCK>;

// The box in the world within which a particle and its triangles can be touched.
struct Reach {
    low: vec3f,
    high: vec3f,
}

fn reach_of(id: u32) -> Reach {
    if !is_simulated(id) {
        return Reach(vec3f(1e32), vec3f(-1e32));
    }
    let particle = particles[id];
    // One collider can push a particle as far as it moves itself, towards another.
    let motion = 2.0 * length(particle.velocity) * substep_seconds() + inputs.collider_travel / f32(substep_count());
    let reach = TRIANGLE_REACH * particle.size + motion;
    let origin = vec3f(points[id].origin);
    return Reach(particle.position - reach + origin, particle.position + reach + origin);
}

fn overlaps_reach(collider: SweptCollider, reach: Reach) -> bool {
    return all(collider.low <= reach.high) && all(reach.low <= collider.high);
}

// Marks the workgroup's candidates, and gives the thread's own reach. All threads must call it.
fn run_broad_phase(id: u32) -> Reach {
    let own = reach_of(id);
    if inputs.collider_count <= FEW_COLLIDERS {
        return own;
    }
    let lane = id % BLOCK;
    atomicStore(&candidate_bits[lane], 0u);
    atomicStore(&candidate_bits[lane + BLOCK], 0u);
    reaches[lane] = own;
    workgroupBarrier();
    var whole = own;
    for (var other = 0u; other < BLOCK; other++) {
        whole = Reach(min(whole.low, reaches[other].low), max(whole.high, reaches[other].high));
    }
    let is_idle = whole.low.x > whole.high.x;
    for (var index = lane; index < inputs.collider_count && !is_idle; index += BLOCK) {
        if overlaps_reach(collider_at(index), whole) {
            atomicOr(&candidate_bits[index / 32u], 1u << (index % 32u));
        }
    }
    workgroupBarrier();
    return own;
}

// The first collider from `first` on that the particle can touch, or else their count.
fn next_candidate(id: u32, reach: Reach, first: u32) -> u32 {
    for (var index = first; index < inputs.collider_count; index++) {
        if inputs.collider_count > FEW_COLLIDERS {
            let bits = atomicLoad(&candidate_bits[index / 32u]) >> (index % 32u);
            if bits == 0u {
                index |= 31u;
                continue;
            }
            index += firstTrailingBit(bits);
        }
        let collider = collider_at(index);
        let wearers = vec2u(collider.wearer, cloths[cloth_of(id)].wearer);
        let spaces = vec2u(collider.space, cloths[cloth_of(id)].space);
        let layers = cloths[cloth_of(id)].layers;
        if overlaps_reach(collider, reach) && filters_touch(collider.layers, layers, wearers, spaces) {
            return index;
        }
    }
    return inputs.collider_count;
}
