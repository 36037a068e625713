// The colliders' broad phase: finds the *candidates*, those that a workgroup's particles can reach in this
// substep. The threads share the colliders out, so that no particle tests each.
#define_import_path bevy_drape::collider_broad_phase

#import bevy_drape::abi::{BLOCK, FEW_COLLIDERS, MOST_COLLIDERS, SweptCollider, TRIANGLE_REACH}
#import bevy_drape::bindings::{cloths, inputs, is_in_substep, own_cloth, particles, substep_count, substep_seconds}
#import bevy_drape::collider_buffer::collider_at
#import bevy_drape::records::filters_touch
#import bevy_drape::scratch::origin_of
#import bevy_drape::shared_box::{Box, boxes_meet, empty_box, shared_box}

// One bit for each of `MOST_COLLIDERS`.
var<workgroup> candidate_bits: array<atomic<u32>, MOST_COLLIDERS / 32u>;

// The box in the world within which a particle and its triangles can be touched. A pin meets no collider.
fn reach_of(id: u32) -> Box {
    let particle = particles[id];
    if particle.inverse_mass == 0.0 {
        return empty_box();
    }
    // One collider can push a particle as far as it moves itself, towards another.
    let motion = 2.0 * length(particle.velocity) * substep_seconds() + inputs.collider_travel / f32(substep_count());
    let reach = TRIANGLE_REACH * particle.size + motion;
    let origin = vec3f(origin_of(id));
    return Box(particle.position - reach + origin, particle.position + reach + origin);
}

fn is_candidate(collider: SweptCollider, reach: Box) -> bool {
    let wearers = vec2u(collider.wearer, cloths[own_cloth()].wearer);
    let spaces = vec2u(collider.space, cloths[own_cloth()].space);
    return boxes_meet(Box(collider.low, collider.high), reach)
        && filters_touch(collider.layers, cloths[own_cloth()].layers, wearers, spaces);
}

fn has_broad_phase() -> bool {
    return inputs.collider_count > FEW_COLLIDERS;
}

// Marks the workgroup's candidates, from each thread's `reach`. All threads must call it, if the step has a broad phase.
fn mark_candidates(lane: u32, reach: Box) {
    atomicStore(&candidate_bits[lane], 0u);
    atomicStore(&candidate_bits[lane + BLOCK], 0u);
    let whole = shared_box(lane, reach);
    let is_idle = whole.low.x > whole.high.x;
    for (var index = lane; index < inputs.collider_count && !is_idle; index += BLOCK) {
        if is_candidate(collider_at(index), whole) {
            atomicOr(&candidate_bits[index / 32u], 1u << (index % 32u));
        }
    }
    workgroupBarrier();
}

// For a workgroup that takes a block: marks its candidates, and gives the thread's own reach.
fn run_broad_phase(id: u32) -> Box {
    var own = empty_box();
    if is_in_substep(id) {
        own = reach_of(id);
    }
    if has_broad_phase() {
        mark_candidates(id % BLOCK, own);
    }
    return own;
}

// The first collider from `first` on that can touch a particle with this `reach`, or else `end`.
fn next_candidate(reach: Box, first: u32, end: u32) -> u32 {
    for (var index = first; index < end; index++) {
        if has_broad_phase() {
            let bits = atomicLoad(&candidate_bits[index / 32u]) >> (index % 32u);
            if bits == 0u {
                index |= 31u;
                continue;
            }
            index += firstTrailingBit(bits);
        }
        if is_candidate(collider_at(index), reach) {
            return index;
        }
    }
    return end;
}
