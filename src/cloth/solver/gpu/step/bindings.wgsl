// Every buffer of the solver. A kernel binds at most eight of them; `kernels.rs` says which.
#define_import_path bevy_drape::bindings

#import bevy_drape::cells::{HashPoint, LEVEL_COUNT}
#import bevy_drape::types::{
    Body, Carry, ClothParams, ClothState, Eddy, Element, Teleport, ProxyOffset, BodyPart, Particle, Patch, Pose, Rest,
    Round, StepInputs, AttachmentConstraint, Summary, AttachmentTerm, Zone, layers_touch,
}

// See `strays.wgsl`.
struct ChainLevels {
    // One bit for each level.
    occupied: atomic<u32>,
    with_strays: atomic<u32>,
    // The bits of a positive float, which order as it does.
    widest_search: array<atomic<u32>, LEVEL_COUNT>,
}

struct Chains {
    levels: array<ChainLevels, 2>,
    // See `bodies.wgsl`: eight for each of `MOST_BODIES`. They lie here because `finish_and_predict`
    // has no binding to spare.
    reactions: array<atomic<i32>, 8192>,
    slots: array<atomic<u32>>,
}

@group(0) @binding(0) var<uniform> inputs: StepInputs;
@group(0) @binding(1) var<uniform> current: Round;
@group(0) @binding(2) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(3) var<storage, read> rests: array<Rest>;
@group(0) @binding(4) var<storage, read_write> carries: array<Carry>;
// Each particle at the start of the step.
@group(0) @binding(5) var<storage, read_write> points: array<HashPoint>;
@group(0) @binding(6) var<storage, read> cloths: array<ClothParams>;
@group(0) @binding(7) var<storage, read_write> states: array<ClothState>;
@group(0) @binding(8) var<storage, read> words: array<u32>;
@group(0) @binding(9) var<storage, read> elements: array<Element>;
@group(0) @binding(10) var<storage, read> patches: array<Patch>;
@group(0) @binding(11) var<storage, read> anchors: array<Pose>;
// See `scenery.wgsl`.
@group(0) @binding(12) var<storage, read> scenery: array<vec4u>;
@group(0) @binding(13) var<storage, read_write> chains: Chains;
@group(0) @binding(14) var<storage, read> first_adjacent: array<u32>;
@group(0) @binding(15) var<storage, read> adjacent_ids: array<u32>;
@group(0) @binding(16) var<storage, read> unlisted: array<u32>;
@group(0) @binding(17) var<storage, read_write> block_summaries: array<Summary>;
@group(0) @binding(18) var<storage, read> zones: array<Zone>;
@group(0) @binding(19) var<storage, read> eddies: array<Eddy>;
@group(0) @binding(20) var<storage, read_write> block_gas: array<vec3f>;
@group(0) @binding(21) var<storage, read> jumps: array<Teleport>;
// `surface/state.wgsl` has 22 to 25.
@group(0) @binding(26) var<storage, read> attachments: array<AttachmentConstraint>;
@group(0) @binding(27) var<storage, read> terms: array<AttachmentTerm>;
@group(0) @binding(28) var<storage, read> bodies: array<Body>;
@group(0) @binding(29) var<storage, read> parts: array<BodyPart>;
@group(0) @binding(30) var<storage, read_write> proxy_offsets: array<ProxyOffset>;
// The buffer of `scenery`, for the one kernel that writes it.
@group(0) @binding(31) var<storage, read_write> moved_scenery: array<vec4u>;
// The bits of each `tether_pull`, side by side for reading back. Its sign marks a particle in contact.
@group(0) @binding(32) var<storage, read_write> pulls: array<u32>;

fn substep_seconds() -> f32 {
    return inputs.seconds / f32(inputs.substeps);
}

fn is_last_substep() -> bool {
    return current.index + 1u == inputs.substeps;
}

// Whether a particle's place is taken, by a cloth that takes this step.
fn is_simulated(id: u32) -> bool {
    let tag = rests[id].cloth_tag;
    return tag != 0u && cloths[tag - 1u].step_kind == inputs.kind;
}

fn cloth_of(id: u32) -> u32 {
    return rests[id].cloth_tag - 1u;
}

fn cloths_touch(first: u32, second: u32) -> bool {
    return layers_touch(cloths[first].layers, cloths[second].layers)
        && cloths[first].family != cloths[second].family;
}

// A cloth's mean velocity as the step began.
fn drift_of(cloth: u32) -> vec3f {
    return states[cloth].summary.velocity_sum / f32(cloths[cloth].particle_count);
}
