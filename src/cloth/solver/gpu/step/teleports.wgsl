// Before a frame's steps: a workgroup moves each cloth that has teleported.
#import bevy_drape::abi::{BLOCK, TORN_OFF}
#import bevy_drape::bindings::{particles, points, rests, states, teleports}
#import bevy_drape::portable::metres_between

// Each lane's box. One around the turned box would grow with each teleport of a cloth that takes no steps.
var<workgroup> boxes: array<mat2x3f, BLOCK>;

@compute @workgroup_size(BLOCK)
fn teleport_cloths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let teleport = teleports[group.x];
    let turn = teleport.motion.linear;
    let shift = turn * metres_between(teleport.pivot, states[teleport.slot].origin) + teleport.motion.offset;
    let staying = metres_between(teleport.motion.origin, states[teleport.slot].origin);
    storageBarrier();
    var low = vec3f(1e30);
    var high = vec3f(-1e30);
    for (var index = lane; index < teleport.particle_count; index += BLOCK) {
        let id = teleport.first_particle + index;
        if rests[id].tether_pins.y == TORN_OFF {
            particles[id].position += staying;
            points[id].position += staying;
        } else {
            particles[id].position = turn * particles[id].position + shift;
            particles[id].velocity = turn * particles[id].velocity;
            points[id].position = turn * points[id].position + shift;
        }
        low = min(low, min(particles[id].position, points[id].position));
        high = max(high, max(particles[id].position, points[id].position));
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
        states[teleport.slot].summary.velocity_sum = turn * states[teleport.slot].summary.velocity_sum;
        states[teleport.slot].summary.held_velocity_sum = turn * states[teleport.slot].summary.held_velocity_sum;
    }
}
