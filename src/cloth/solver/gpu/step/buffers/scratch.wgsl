// Reads and writes one particle's part of the columns of a `ScratchBlock`.
#define_import_path bevy_drape::scratch

#import bevy_drape::abi::{BLOCK, ContactMemory, Triple}
#import bevy_drape::bindings::scratches

// The *marks* among a particle's flags, which hold for one step: it has a neighbour list, it is grabbed or sewn, it is sewn,
// its cloth is new, it is a pin, and it is a pin that pulls on a body.
const LISTED: u32 = 0x100u;
const ATTACHED: u32 = 0x200u;
const ON_SEAM: u32 = 0x400u;
const NEW_CLOTH: u32 = 0x800u;
const PINNED: u32 = 0x1000u;
const PULLING: u32 = 0x2000u;
// In a surface: a collider pushed the particle in this substep.
const ON_COLLIDER: u32 = 0x4000u;

fn vector_of(triple: Triple) -> vec3f {
    return vec3f(triple.x, triple.y, triple.z);
}

fn triple_of(vector: vec3f) -> Triple {
    return Triple(vector.x, vector.y, vector.z);
}

fn flags_of(id: u32) -> u32 {
    return atomicLoad(&scratches[id / BLOCK].flags[id % BLOCK]);
}

fn has_flag(id: u32, flag: u32) -> bool {
    return (flags_of(id) & flag) != 0u;
}

fn add_flags(id: u32, flags: u32) {
    atomicOr(&scratches[id / BLOCK].flags[id % BLOCK], flags);
}

// No other thread may change the particle's flags meanwhile.
fn set_flags(id: u32, flags: u32) {
    atomicStore(&scratches[id / BLOCK].flags[id % BLOCK], flags);
}

fn origin_of(id: u32) -> vec3i {
    return scratches[id / BLOCK].origin;
}

fn memory_of(id: u32) -> ContactMemory {
    return scratches[id / BLOCK].memories[id % BLOCK];
}

fn handed_vector(id: u32) -> vec3f {
    return scratches[id / BLOCK].handovers[id % BLOCK].vector;
}

fn hand_vector_over(id: u32, vector: vec3f) {
    scratches[id / BLOCK].handovers[id % BLOCK].vector = vector;
}

fn handed_number(id: u32) -> f32 {
    return scratches[id / BLOCK].handovers[id % BLOCK].number;
}

fn hand_number_over(id: u32, number: f32) {
    scratches[id / BLOCK].handovers[id % BLOCK].number = number;
}

fn driving_velocity_of(id: u32) -> vec3f {
    return vector_of(scratches[id / BLOCK].drags[id % BLOCK].driving_velocity);
}

fn set_driving_velocity(id: u32, velocity: vec3f) {
    scratches[id / BLOCK].drags[id % BLOCK].driving_velocity = triple_of(velocity);
}

fn course_start_of(id: u32) -> vec3f {
    return vector_of(scratches[id / BLOCK].course_starts[id % BLOCK]);
}

fn set_course_start(id: u32, position: vec3f) {
    scratches[id / BLOCK].course_starts[id % BLOCK] = triple_of(position);
}
