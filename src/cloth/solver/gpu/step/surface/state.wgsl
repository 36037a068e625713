// The buffers of `SelfCollision::Surface`, and the union-find that groups particles. `mod.rs` sizes the
// buffers.
#define_import_path bevy_drape::surface_state

#import bevy_drape::abi::{CcdState, SurfaceHit, SurfaceTriangle, Trajectory}
#import bevy_drape::bindings::cloths
#import bevy_drape::portable::{grouped, is_below, metres_between}

// The bits of `Trajectory::substep_flags`: the particle has been in an impact in this substep, it is in one
// in this round, and a triangle that starts at it has a pair within the thickness.
const MEMBER: u32 = 1u;
const IN_IMPACT: u32 = 2u;
const NEAR: u32 = 4u;
// In m. A trajectory that reaches further is of a cloth that has blown up.
const FURTHEST: f32 = 1e3;
// The threads of a stage that one workgroup runs.
const WIDE_BLOCK: u32 = 256u;

@group(0) @binding(22) var<storage, read_write> trajectories: array<Trajectory>;
@group(0) @binding(23) var<storage, read_write> triangles: array<SurfaceTriangle>;
@group(0) @binding(24) var<storage, read_write> ccd: CcdState;
// Impacts from the start, and intersections from the middle.
@group(0) @binding(25) var<storage, read_write> hits: array<SurfaceHit>;

// The round of CCD that this thread works on.
var<private> entered_round: u32;

fn enter_round(round: u32) {
    entered_round = round;
}

fn ccd_round() -> u32 {
    return entered_round;
}

// Before the members, each triangle has two slots of two words, and a place in the queue.
fn slot_count() -> u32 {
    return first_member() / 5u * 2u;
}

fn first_queued() -> u32 {
    return 2u * slot_count();
}

fn first_member() -> u32 {
    return arrayLength(&ccd.words) - arrayLength(&trajectories);
}

fn member_at(index: u32) -> u32 {
    return atomicLoad(&ccd.words[first_member() + index]);
}

fn hit_capacity() -> u32 {
    return arrayLength(&hits) / 2u;
}

// How many of `count` hits to use. None if they did not all fit: which ones did would differ between runs.
fn usable_hits(count: u32) -> u32 {
    return select(0u, count, count <= hit_capacity());
}

fn gap_between(first: u32, second: u32) -> vec3f {
    return grouped(trajectories[second].start - trajectories[first].start)
        + metres_between(trajectories[first].origin, trajectories[second].origin);
}

fn record_deviation(deviation: f32) {
    // Reading first keeps the threads from queueing on one word. A cloth that has blown up is left out.
    if deviation > bitcast<f32>(atomicLoad(&ccd.deviation)) && is_below(deviation, FURTHEST) {
        atomicMax(&ccd.deviation, bitcast<u32>(deviation));
    }
}

fn add_to_sums(id: u32, value: vec4i) {
    atomicAdd(&trajectories[id].sums[0], value.x);
    atomicAdd(&trajectories[id].sums[1], value.y);
    atomicAdd(&trajectories[id].sums[2], value.z);
    atomicAdd(&trajectories[id].sums[3], value.w);
}

fn sums_of(id: u32) -> vec4f {
    let sums = &trajectories[id].sums;
    return vec4f(vec4i(
        atomicLoad(&(*sums)[0]), atomicLoad(&(*sums)[1]), atomicLoad(&(*sums)[2]), atomicLoad(&(*sums)[3]),
    ));
}

fn clear_sums(id: u32) {
    atomicStore(&trajectories[id].sums[0], 0);
    atomicStore(&trajectories[id].sums[1], 0);
    atomicStore(&trajectories[id].sums[2], 0);
    atomicStore(&trajectories[id].sums[3], 0);
}

// The lowest id in a particle's group.
fn root_of(particle: u32) -> u32 {
    var id = particle;
    for (var up = atomicLoad(&trajectories[id].parent); up != id; up = atomicLoad(&trajectories[id].parent)) {
        id = up;
    }
    return id;
}

// Any number of threads may join groups at once, and the order does not show.
fn join_groups(first: u32, second: u32) {
    var ids = vec2u(first, second);
    while ids.x != ids.y {
        let roots = vec2u(root_of(ids.x), root_of(ids.y));
        let lower = min(roots.x, roots.y);
        let higher = max(roots.x, roots.y);
        // If another thread has just given it a parent, that one is joined next.
        let parent = atomicMin(&trajectories[higher].parent, lower);
        ids = vec2u(lower, select(parent, lower, parent == higher));
    }
}

// The word and the bit of a cloth's island, in the sets of `CcdState`.
fn island_bit(slot: u32) -> vec2u {
    let island = cloths[slot].chosen.island;
    return vec2u(island / 32u, 1u << (island % 32u));
}

// Whether this round has found an impact in a cloth's island.
fn is_unsettled(slot: u32) -> bool {
    return (atomicLoad(&ccd.unsettled_islands[island_bit(slot).x]) & island_bit(slot).y) != 0u;
}
