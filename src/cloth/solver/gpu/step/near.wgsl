// Finds the colliders that a workgroup's particles can reach in this substep. Its threads share the
// colliders out, so that no particle tests each.
#define_import_path bevy_drape::near

#import bevy_drape::bindings::{
    cloth_of, cloths, inputs, is_simulated, particles, points, substep_seconds,
}
#import bevy_drape::scenery::collider_at
#import bevy_drape::types::{BLOCK, SweptCollider, layers_touch}

// With no more colliders than this, testing each costs less than finding the near ones.
const FEW_COLLIDERS: u32 = 4u;
// In sizes: how far from a particle its triangles can be touched.
const TRIANGLE_REACH: f32 = 2.5;

// One for each of `MOST_COLLIDERS`.
var<workgroup> near_bits: array<atomic<u32>, 128>;
var<workgroup> reaches: array<Reach, BLOCK>;

// A box in the world.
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
    let motion = 2.0 * length(particle.velocity) * substep_seconds() + inputs.collider_stride;
    let reach = TRIANGLE_REACH * particle.size + motion;
    let origin = vec3f(points[id].origin);
    return Reach(particle.position - reach + origin, particle.position + reach + origin);
}

fn is_within(collider: SweptCollider, reach: Reach) -> bool {
    return all(collider.low <= reach.high) && all(reach.low <= collider.high);
}

// All threads must call it. It gives the thread's own reach.
fn find_near(id: u32) -> Reach {
    let own = reach_of(id);
    if inputs.collider_count <= FEW_COLLIDERS {
        return own;
    }
    let lane = id % BLOCK;
    atomicStore(&near_bits[lane], 0u);
    atomicStore(&near_bits[lane + BLOCK], 0u);
    reaches[lane] = own;
    workgroupBarrier();
    var whole = own;
    for (var other = 0u; other < BLOCK; other++) {
        whole = Reach(min(whole.low, reaches[other].low), max(whole.high, reaches[other].high));
    }
    let is_idle = whole.low.x > whole.high.x;
    for (var index = lane; index < inputs.collider_count && !is_idle; index += BLOCK) {
        if is_within(collider_at(index), whole) {
            atomicOr(&near_bits[index / 32u], 1u << (index % 32u));
        }
    }
    workgroupBarrier();
    return own;
}

// The first collider from `first` on that the particle can touch, or else their count.
fn next_near(id: u32, reach: Reach, first: u32) -> u32 {
    for (var index = first; index < inputs.collider_count; index++) {
        if inputs.collider_count > FEW_COLLIDERS {
            let bits = atomicLoad(&near_bits[index / 32u]) >> (index % 32u);
            if bits == 0u {
                index |= 31u;
                continue;
            }
            index += firstTrailingBit(bits);
        }
        let collider = collider_at(index);
        if is_within(collider, reach) && layers_touch(collider.layers, cloths[cloth_of(id)].layers) {
            return index;
        }
    }
    return inputs.collider_count;
}
