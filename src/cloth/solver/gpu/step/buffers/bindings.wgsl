// Every buffer of the solver. `bindings.rs` has the same numbers. A kernel binds at most eight storage
// buffers; `../kernels.rs` says which.
#define_import_path bevy_drape::bindings

#import bevy_drape::abi::{
    AttachmentConstraint, AttachmentTerm, Body, BodyPart, Chains, ClothParams, ClothState, ClothStep, Eddy,
    HashPoint, IslandNode, PackedElement, PackedPatch, Particle, ParticleScratch, Pose, ProxyOffset, Rest, Round,
    STOPPED, StepInputs, Summary, Teleport, Zone,
}
#import bevy_drape::records::filters_touch

@group(0) @binding(0) var<uniform> inputs: StepInputs;
@group(0) @binding(1) var<uniform> current_round: Round;
@group(0) @binding(2) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(3) var<storage, read> rests: array<Rest>;
@group(0) @binding(4) var<storage, read_write> scratches: array<ParticleScratch>;
// Each particle at the start of the step.
@group(0) @binding(5) var<storage, read_write> points: array<HashPoint>;
@group(0) @binding(6) var<storage, read> cloths: array<ClothParams>;
@group(0) @binding(7) var<storage, read_write> states: array<ClothState>;
@group(0) @binding(8) var<storage, read> words: array<u32>;
@group(0) @binding(9) var<storage, read> elements: array<PackedElement>;
@group(0) @binding(10) var<storage, read> patches: array<PackedPatch>;
@group(0) @binding(11) var<storage, read> anchors: array<Pose>;
// The colliders and their BVHs; see `colliders/buffer.wgsl`.
@group(0) @binding(12) var<storage, read> collider_buffer: array<vec4u>;
@group(0) @binding(13) var<storage, read_write> chains: Chains;
@group(0) @binding(14) var<storage, read> first_adjacent: array<u32>;
@group(0) @binding(15) var<storage, read> adjacent_ids: array<u32>;
@group(0) @binding(16) var<storage, read> unlisted: array<u32>;
@group(0) @binding(17) var<storage, read_write> block_summaries: array<Summary>;
@group(0) @binding(18) var<storage, read> zones: array<Zone>;
@group(0) @binding(19) var<storage, read> eddies: array<Eddy>;
@group(0) @binding(20) var<storage, read_write> block_gas: array<vec3f>;
@group(0) @binding(21) var<storage, read> teleports: array<Teleport>;
// `surface/state.wgsl` has 22 to 25.
@group(0) @binding(26) var<storage, read> attachments: array<AttachmentConstraint>;
@group(0) @binding(27) var<storage, read> terms: array<AttachmentTerm>;
@group(0) @binding(28) var<storage, read> bodies: array<Body>;
@group(0) @binding(29) var<storage, read> parts: array<BodyPart>;
@group(0) @binding(30) var<storage, read_write> proxy_offsets: array<ProxyOffset>;
// The same buffer as `collider_buffer`, for the one kernel that writes it.
@group(0) @binding(31) var<storage, read_write> moved_collider_buffer: array<vec4u>;
// Each particle's `TetherPull`, side by side for reading back.
@group(0) @binding(32) var<storage, read_write> pulls: array<u32>;
// The same buffer as `current_round`, for the kernels that have a phase within their substep.
@group(0) @binding(34) var<uniform> current_phase: Round;
// The same record as `inputs`, for the one kernel that writes it.
@group(0) @binding(35) var<storage, read_write> open_inputs: StepInputs;
// For each cloth, the bits of the greatest strain that the step's last substep left for want of more.
@group(0) @binding(36) var<storage, read_write> slack_strains: array<atomic<u32>>;

// The same buffer as `cloths`, for the one kernel that writes their `chosen` steps.
@group(0) @binding(37) var<storage, read_write> open_cloths: array<ClothParams>;
@group(0) @binding(38) var<storage, read> cloth_steps: array<ClothStep>;
// A node for each slot of `states`, and then one for each slot of a body.
@group(0) @binding(39) var<storage, read_write> island_nodes: array<IslandNode>;

// The substeps of the island that this thread works on. A kernel sets it before it asks for any length of time.
var<private> island_substeps: u32;

// The bits of a particle's *marks*, which hold for one step: it has a neighbour list, it is grabbed or sewn, it is sewn,
// its cloth is new, and it is a pin that pulls on a body.
const LISTED: u32 = 1u;
const ATTACHED: u32 = 2u;
const ON_SEAM: u32 = 4u;
const NEW_CLOTH: u32 = 8u;
const PULLING: u32 = 16u;

fn enter_island(substeps: u32) {
    island_substeps = substeps;
}

fn enter_cloth(slot: u32) {
    enter_island(cloths[slot].chosen.substeps);
}

fn substep_count() -> u32 {
    return island_substeps;
}

fn substep_seconds() -> f32 {
    return inputs.seconds / f32(island_substeps);
}

fn is_last_substep() -> bool {
    return current_round.index + 1u == island_substeps;
}

// Whether the dispatch is for a substep beyond those of every island.
fn is_surplus() -> bool {
    return current_round.index >= inputs.substeps;
}

// Marks lie in the word that the hash leaves alone, since the kernels that read them have no binding to spare.
fn has_mark(id: u32, mark: u32) -> bool {
    return (points[id].padding & mark) != 0u;
}

fn add_marks(id: u32, marks: u32) {
    points[id].padding |= marks;
}

fn takes_substep(slot: u32) -> bool {
    return current_round.index < cloths[slot].chosen.substeps;
}

// Whether a particle's place is taken, by a cloth that takes this substep. A block's first place tells for all of it.
fn is_in_substep(id: u32) -> bool {
    let tag = rests[id].cloth_tag;
    return tag != 0u && takes_substep(tag - 1u);
}

fn is_simulated(id: u32) -> bool {
    return is_in_substep(id) && rests[id].anchor != STOPPED;
}

// The acceleration that gravity and the motion of its space give a cloth, slowed as it is.
fn gravity_of(slot: u32) -> vec3f {
    let slowing = cloths[slot].chosen.slowing;
    return inputs.gravity * (cloths[slot].gravity_scale / (slowing * slowing))
        - cloths[slot].chosen.space_acceleration / (slowing * slowing);
}

fn cloth_of(id: u32) -> u32 {
    return rests[id].cloth_tag - 1u;
}

// A particle's size at rest, without the flag in its sign.
fn rest_size(id: u32) -> f32 {
    return abs(rests[id].size);
}

// Two such particles of one cloth pass each other, or the tear's lips would lock like a zip.
fn is_on_tear_lip(id: u32) -> bool {
    return rests[id].size < 0.0;
}

fn cloths_touch(first: u32, second: u32) -> bool {
    let wearers = vec2u(cloths[first].wearer, cloths[second].wearer);
    let spaces = vec2u(cloths[first].space, cloths[second].space);
    return cloths[first].chosen.island == cloths[second].chosen.island
        && filters_touch(cloths[first].layers, cloths[second].layers, wearers, spaces);
}

fn are_one_family(first: u32, second: u32) -> bool {
    return cloths[first].family == cloths[second].family;
}

// A cloth's mean velocity as the step began.
fn drift_of(cloth: u32) -> vec3f {
    return states[cloth].summary.velocity_sum / f32(cloths[cloth].particle_count);
}
