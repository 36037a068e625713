// What the two dispatches that draw cloth share.
#define_import_path bevy_drape::drawn

#import bevy_drape::types::Pose

struct Drawn {
    world_from_local: Pose,
    local_from_world: mat3x3f,
    // Blocks of vertices, and of particles, are numbered across all drawings.
    first_block: u32,
    vertex_count: u32,
    first_vertex_word: u32,
    stride: u32,
    tangent_offset: u32,
    first_word: u32,
    first_particle: u32,
    slot: u32,
    particle_count: u32,
    // From here on, an index may be `NONE`. This one is in the solver's words.
    first_guide: u32,
    first_pose: u32,
    simulated_share: f32,
    first_rider: u32,
    // In `morphs`: the target that this frame shows, and the other.
    shown_target: u32,
    idle_target: u32,
    // No frame has drawn these vertices yet.
    is_new: u32,
    // It takes no steps, and is shown as its last one left it.
    is_idle: u32,
}

struct Frame {
    // 0 shows the start of the last step, and 1 its end.
    blend: f32,
    drawing_count: u32,
    block_count: u32,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage, read> drawings: array<Drawn>;
// Each particle as this frame shows it, from its cloth's origin.
@group(0) @binding(7) var<storage, read_write> shown: array<vec3f>;

fn drawing_of(block: u32) -> Drawn {
    var low = 0u;
    var high = frame.drawing_count;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if drawings[middle].first_block <= block {
            low = middle;
        } else {
            high = middle;
        }
    }
    return drawings[low];
}
