// Before a frame's steps: a workgroup moves each cloth that has teleported.
#import bevy_drape::bindings::{jumps, particles, points, rests, states}
#import bevy_drape::portable::metres_between
#import bevy_drape::types::{BLOCK, TORN_OFF}

// Each lane's box. One around the turned box would grow with each jump of a cloth that takes no steps.
var<workgroup> boxes: array<mat2x3f, BLOCK>;

@compute @workgroup_size(BLOCK)
fn jump_cloths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let jump = jumps[group.x];
    let turn = jump.motion.linear;
    let shift = turn * metres_between(jump.pivot, states[jump.slot].origin) + jump.motion.offset;
    let staying = metres_between(jump.motion.origin, states[jump.slot].origin);
    storageBarrier();
    var low = vec3f(1e30);
    var high = vec3f(-1e30);
    for (var index = lane; index < jump.particle_count; index += BLOCK) {
        let id = jump.first_particle + index;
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
        states[jump.slot].origin = jump.motion.origin;
        states[jump.slot].next_origin = jump.motion.origin;
        states[jump.slot].summary.low = low;
        states[jump.slot].summary.high = high;
        states[jump.slot].summary.velocity_sum = turn * states[jump.slot].summary.velocity_sum;
    }
}
