// Before a frame's steps: a workgroup moves each cloth that has teleported.
#import bevy_drape::abi::BLOCK
#import bevy_drape::bindings::{particles, starts, states, teleports, traits_of}
#import bevy_drape::portable::metres_between
#import bevy_drape::records::apply_pose

// Each lane's box. One around the turned box would grow with each teleport of a cloth that takes no steps.
var<workgroup> boxes: array<mat2x3f, BLOCK>;

@compute @workgroup_size(BLOCK)
fn teleport_cloths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let teleport = teleports[group.x];
    let turn = teleport.motion.linear;
    let from_pivot = metres_between(teleport.pivot, states[teleport.slot].origin);
    let shift = turn * from_pivot + teleport.motion.offset;
    let piece_turn = teleport.piece_motion.linear;
    let piece_shift = apply_pose(teleport.piece_motion, from_pivot, teleport.motion.origin);
    storageBarrier();
    var low = vec3f(1e30);
    var high = vec3f(-1e30);
    for (var index = lane; index < teleport.particle_count; index += BLOCK) {
        let id = teleport.first_particle + index;
        var own_turn = turn;
        var own_shift = shift;
        if traits_of(id).is_torn_off != 0u {
            own_turn = piece_turn;
            own_shift = piece_shift;
        }
        particles[id].position = own_turn * particles[id].position + own_shift;
        particles[id].velocity = own_turn * particles[id].velocity + teleport.boost;
        starts[id].position = own_turn * starts[id].position + own_shift;
        low = min(low, min(particles[id].position, starts[id].position));
        high = max(high, max(particles[id].position, starts[id].position));
    }
    boxes[lane] = mat2x3f(low, high);
    workgroupBarrier();
    if lane == 0u {
        for (var other = 1u; other < BLOCK; other++) {
            low = min(low, boxes[other][0]);
            high = max(high, boxes[other][1]);
        }
        states[teleport.slot].origin = teleport.motion.origin;
        states[teleport.slot].next_origin = teleport.motion.origin;
        states[teleport.slot].summary.low = low;
        states[teleport.slot].summary.high = high;
        let summary = states[teleport.slot].summary;
        states[teleport.slot].summary.velocity_sum =
            turn * summary.velocity_sum + teleport.boost * f32(teleport.particle_count);
        states[teleport.slot].summary.held_velocity_sum =
            turn * summary.held_velocity_sum + teleport.boost * summary.held_count;
        states[teleport.slot].summary.top_speed = summary.top_speed + length(teleport.boost);
    }
}
