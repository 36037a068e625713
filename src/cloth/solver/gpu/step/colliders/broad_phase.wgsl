// The colliders' broad phase: finds the *candidates*, those that a workgroup's particles can reach in this
// substep. The threads share the colliders out, so that no particle tests each.
#define_import_path bevy_drape::collider_broad_phase

#import bevy_drape::abi::{BLOCK, FEW_COLLIDERS, MOST_COLLIDERS, Particle, SweptCollider, TRIANGLE_REACH}
#import bevy_drape::bindings::{cloths, inputs, own_cloth, particles, substep_count, substep_seconds}
#import bevy_drape::collider_buffer::collider_at
#import bevy_drape::records::filters_touch
#import bevy_drape::scratch::origin_of
#import bevy_drape::shared_box::{Box, boxes_meet, empty_box, join_boxes, shared_box}

// One bit for each of `MOST_COLLIDERS`.
var<workgroup> candidate_bits: array<atomic<u32>, MOST_COLLIDERS / 32u>;

// In m: how far from a particle it and its triangles can be touched.
fn reach_of(particle: Particle) -> f32 {
    // One collider can push a particle as far as it moves itself, towards another.
    let motion = 2.0 * length(particle.velocity) * substep_seconds() + inputs.collider_travel / f32(substep_count());
    return TRIANGLE_REACH * particle.size + motion;
}

// The box in the world that has all within `reach` of a particle. A pin meets no collider.
fn box_of(particle: Particle, origin: vec3i, reach: f32) -> Box {
    let own = select(reach, -1e30, particle.inverse_mass == 0.0);
    return Box(particle.position - own + vec3f(origin), particle.position + own + vec3f(origin));
}

fn is_candidate(collider: SweptCollider, bounds: Box) -> bool {
    let wearers = vec2u(collider.wearer, cloths[own_cloth()].wearer);
    let spaces = vec2u(collider.space, cloths[own_cloth()].space);
    return boxes_meet(Box(collider.low, collider.high), bounds)
        && filters_touch(collider.layers, cloths[own_cloth()].layers, wearers, spaces);
}

// Marks the candidates of a workgroup that takes the particles `first..end`. All threads must call it.
fn run_broad_phase(first: u32, end: u32, lane: u32) {
    if inputs.collider_count <= FEW_COLLIDERS {
        return;
    }
    var own = empty_box();
    for (var id = first + lane; id < end; id += BLOCK) {
        own = join_boxes(own, box_of(particles[id], origin_of(first), reach_of(particles[id])));
    }
    atomicStore(&candidate_bits[lane], 0u);
    atomicStore(&candidate_bits[lane + BLOCK], 0u);
    let whole = shared_box(lane, own);
    let is_idle = whole.low.x > whole.high.x;
    for (var index = lane; index < inputs.collider_count && !is_idle; index += BLOCK) {
        if is_candidate(collider_at(index), whole) {
            atomicOr(&candidate_bits[index / 32u], 1u << (index % 32u));
        }
    }
    workgroupBarrier();
}

// The first collider from `first` on that can touch a particle's `bounds`, or else their count.
fn next_candidate(bounds: Box, first: u32) -> u32 {
    var index = select(inputs.collider_count, first, bounds.low.x <= bounds.high.x);
    while index < inputs.collider_count {
        var bits = 0xffffffffu;
        if inputs.collider_count > FEW_COLLIDERS {
            bits = atomicLoad(&candidate_bits[index / 32u]) >> (index % 32u);
        }
        if (bits & 1u) != 0u && is_candidate(collider_at(index), bounds) {
            break;
        }
        index = select(index + 1u + firstTrailingBit(bits >> 1u), (index | 31u) + 1u, bits <= 1u);
    }
    return min(index, inputs.collider_count);
}
