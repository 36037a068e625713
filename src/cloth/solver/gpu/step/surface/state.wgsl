// The buffers of `SelfCollision::Surface`. `mod.rs` has their sizes.
#define_import_path bevy_drape::surface_state

#import bevy_drape::cells::LEVEL_COUNT
#import bevy_drape::portable::{grouped, is_below, metres_between}

// The bits of a track's marks, which last a step: it is in a crossing, it is let through all cloth,
// and it has been threatened.
const TANGLED: u32 = 1u;
const TORN_LOOSE: u32 = 2u;
const PRESSED: u32 = 4u;
// The bits of its standing, which lasts a substep.
const MEMBER: u32 = 1u;
const THREATENED: u32 = 2u;
const NEAR: u32 = 4u;
// In m. A track that reaches further is of a cloth that has blown up.
const FURTHEST: f32 = 1e3;
// The threads of a stage that one workgroup runs.
const TEAM: u32 = 256u;

// A particle's way through the substep.
struct Track {
    start: vec3f,
    inverse_mass: f32,
    motion: vec3f,
    // The round of the guard in which its pairs must be looked at again, or `NONE`.
    rerouted_for: u32,
    rest: vec3f,
    size: f32,
    origin: vec3i,
    marks: atomic<u32>,
    // The motion that its triangles were hashed with.
    planned: vec3f,
    // In kg, as the guard weighs it.
    mass: f32,
    sums: array<atomic<i32>, 4>,
    parent: atomic<u32>,
    // The leader of the zone that it moves with, or itself.
    zone: u32,
    standing: atomic<u32>,
    // In a leader: the bits of its zone's greatest mass.
    heaviest: atomic<u32>,
}

struct Triangle {
    corners: vec3u,
    // Its cloth's slot plus one, so that cleared memory is vacant.
    cloth_tag: u32,
    // The box around its planned path, grown by the cloth's thickness.
    low: vec3f,
    // The next in its chain plus one.
    link: u32,
    high: vec3f,
    // `NONE` while it is not in the table.
    level: u32,
    origin: vec3i,
    // Three bits for the corners that it stands for, and three for the edges that start at them.
    owned: u32,
}

// A threat, or a crossing of five particles.
struct Note {
    ids: vec4u,
    weights: vec4f,
    push: vec3f,
    fifth_id: u32,
}

struct Guard {
    // One bit for each level.
    occupied: atomic<u32>,
    // The next two are the bits of positive floats, which order as they do. First, half the longest
    // side of a level's boxes.
    widest: array<atomic<u32>, LEVEL_COUNT>,
    // The furthest that a track ends from where it was planned to.
    deviation: atomic<u32>,
    member_count: atomic<u32>,
    threat_count: atomic<u32>,
    crossing_count: atomic<u32>,
    // Whether the last round found a threat, and whether some search gave up.
    is_unsettled: u32,
    is_unsure: atomic<u32>,
    // For each of the table's slots, its first triangle plus one and their number. Then the members:
    // the particles that were ever threatened.
    words: array<atomic<u32>>,
}

@group(0) @binding(22) var<storage, read_write> tracks: array<Track>;
@group(0) @binding(23) var<storage, read_write> triangles: array<Triangle>;
@group(0) @binding(24) var<storage, read_write> guard: Guard;
// Threats from the start, and crossings from the middle.
@group(0) @binding(25) var<storage, read_write> notes: array<Note>;

fn slot_count() -> u32 {
    return first_member() / 2u;
}

fn first_member() -> u32 {
    return arrayLength(&guard.words) - arrayLength(&tracks);
}

fn member_at(index: u32) -> u32 {
    return atomicLoad(&guard.words[first_member() + index]);
}

fn note_room() -> u32 {
    return arrayLength(&notes) / 2u;
}

// None if they did not all fit: which ones did would differ between runs.
fn noted(count: u32) -> u32 {
    return select(0u, count, count <= note_room());
}

fn way_between(first: u32, second: u32) -> vec3f {
    return grouped(tracks[second].start - tracks[first].start)
        + metres_between(tracks[first].origin, tracks[second].origin);
}

fn note_deviation(deviation: f32) {
    // Reading first keeps the threads from queueing on one word. A cloth that has blown up is left out.
    if deviation > bitcast<f32>(atomicLoad(&guard.deviation)) && is_below(deviation, FURTHEST) {
        atomicMax(&guard.deviation, bitcast<u32>(deviation));
    }
}

fn add_to_sums(id: u32, value: vec4i) {
    atomicAdd(&tracks[id].sums[0], value.x);
    atomicAdd(&tracks[id].sums[1], value.y);
    atomicAdd(&tracks[id].sums[2], value.z);
    atomicAdd(&tracks[id].sums[3], value.w);
}

fn sums_of(id: u32) -> vec4f {
    let sums = &tracks[id].sums;
    return vec4f(vec4i(
        atomicLoad(&(*sums)[0]), atomicLoad(&(*sums)[1]), atomicLoad(&(*sums)[2]), atomicLoad(&(*sums)[3]),
    ));
}

fn clear_sums(id: u32) {
    atomicStore(&tracks[id].sums[0], 0);
    atomicStore(&tracks[id].sums[1], 0);
    atomicStore(&tracks[id].sums[2], 0);
    atomicStore(&tracks[id].sums[3], 0);
}

// The lowest id in a particle's group.
fn leader_of(particle: u32) -> u32 {
    var id = particle;
    for (var up = atomicLoad(&tracks[id].parent); up != id; up = atomicLoad(&tracks[id].parent)) {
        id = up;
    }
    return id;
}

// Any number of threads may join groups at once, and the order does not show.
fn join(first: u32, second: u32) {
    var ids = vec2u(first, second);
    while ids.x != ids.y {
        let leaders = vec2u(leader_of(ids.x), leader_of(ids.y));
        let lower = min(leaders.x, leaders.y);
        let higher = max(leaders.x, leaders.y);
        // If another thread has just given it a parent, that one is joined next.
        let parent = atomicMin(&tracks[higher].parent, lower);
        ids = vec2u(lower, select(parent, lower, parent == higher));
    }
}
