// Every buffer of the solver. `bindings.rs` has the same numbers. A kernel binds at most eight storage
// buffers; `../kernels.rs` says which.
#define_import_path bevy_drape::bindings

#import bevy_drape::abi::{
    AttachmentConstraint, AttachmentTerm, BLOCK, Body, BodyPart, Chains, ClothParams, ClothState, ClothStep, Eddy,
    IslandNode, Particle, PatchJob, Pose, ProxyOffset, RestBlock, RestPlace, RestTraits, Round, STOPPED, ScratchBlock,
    StepInputs, Summary, Teleport, Zone,
}
#import bevy_drape::records::filters_touch

@group(0) @binding(0) var<uniform> inputs: StepInputs;
@group(0) @binding(1) var<uniform> current_round: Round;
@group(0) @binding(2) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(3) var<storage, read> rests: array<RestBlock>;
@group(0) @binding(4) var<storage, read_write> scratches: array<ScratchBlock>;
// Each particle at the start of the step.
@group(0) @binding(5) var<storage, read_write> starts: array<Particle>;
@group(0) @binding(6) var<storage, read> cloths: array<ClothParams>;
@group(0) @binding(7) var<storage, read_write> states: array<ClothState>;
@group(0) @binding(8) var<storage, read> words: array<u32>;
// Tethers and elements; see `elements.wgsl`.
@group(0) @binding(9) var<storage, read> constraints: array<vec4u>;
@group(0) @binding(10) var<storage, read> patches: array<PatchJob>;
@group(0) @binding(11) var<storage, read> anchors: array<Pose>;
// The colliders and their BVHs; see `colliders/buffer.wgsl`.
@group(0) @binding(12) var<storage, read> collider_buffer: array<vec4u>;
@group(0) @binding(13) var<storage, read_write> chains: Chains;
// For each block, a column for each of the `LIST_WORDS`.
@group(0) @binding(14) var<storage, read_write> neighbor_lists: array<u32>;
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
// The same buffer as `cloths`, for the one kernel that writes their `chosen` steps.
@group(0) @binding(37) var<storage, read_write> open_cloths: array<ClothParams>;
@group(0) @binding(38) var<storage, read> cloth_steps: array<ClothStep>;
// A node for each slot of `states`, and then one for each slot of a body.
@group(0) @binding(39) var<storage, read_write> island_nodes: array<IslandNode>;

// What this thread works on. A kernel enters a cloth or an island before it asks for any length of time.
var<private> island_substeps: u32;
var<private> island_substep: u32;
var<private> entered_cloth: u32;

fn enter_island(substeps: u32) {
    island_substeps = substeps;
    island_substep = current_round.index;
}

fn enter_cloth(slot: u32) {
    entered_cloth = slot;
    enter_island(cloths[slot].chosen.substeps);
}

// For a kernel that spans the end of one substep and the start of the next.
fn enter_substep(index: u32) {
    island_substep = index;
}

fn own_cloth() -> u32 {
    return entered_cloth;
}

fn substep_index() -> u32 {
    return island_substep;
}

fn substep_count() -> u32 {
    return island_substeps;
}

fn substep_seconds() -> f32 {
    return inputs.seconds / f32(island_substeps);
}

fn is_last_substep() -> bool {
    return island_substep + 1u == island_substeps;
}

// Whether the dispatch is for a substep beyond those of every island.
fn is_surplus() -> bool {
    return current_round.index >= inputs.substeps;
}

fn takes_substep(slot: u32) -> bool {
    return current_round.index < cloths[slot].chosen.substeps;
}

// Whether a particle's place is taken, by a cloth that takes this substep. A block's first place tells for all of it.
fn is_in_substep(id: u32) -> bool {
    return id % BLOCK < rests[id / BLOCK].count && takes_substep(cloth_of(id));
}

fn is_simulated(id: u32) -> bool {
    return is_in_substep(id) && traits_of(id).anchor != STOPPED;
}

// The factor on a cloth's inertia in this step. All that is an acceleration shrinks to match.
fn inertia_of(slot: u32) -> f32 {
    return cloths[slot].chosen.slowing * cloths[slot].chosen.slowing;
}

// The acceleration that gravity and the motion of its space give a cloth, slowed as it is.
fn gravity_of(slot: u32) -> vec3f {
    return inputs.gravity * (cloths[slot].gravity_scale / inertia_of(slot))
        - cloths[slot].chosen.space_acceleration / inertia_of(slot);
}

fn cloth_of(id: u32) -> u32 {
    return rests[id / BLOCK].cloth;
}

fn traits_of(id: u32) -> RestTraits {
    return rests[id / BLOCK].traits[id % BLOCK];
}

// The size is negative on the lip of a tear.
fn rest_of(id: u32) -> RestPlace {
    return rests[id / BLOCK].places[id % BLOCK];
}

// Where a particle's fan lies in `words`.
fn fan_of(id: u32) -> u32 {
    return cloths[cloth_of(id)].first_word + traits_of(id).fan;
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
