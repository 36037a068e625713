// Before a frame's steps: a workgroup moves each cloth that has teleported.
#import bevy_drape::bindings::{jumps, particles, points, rests, states}
#import bevy_drape::types::{BLOCK, TORN_OFF}

@compute @workgroup_size(BLOCK)
fn jump_cloths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let jump = jumps[group.x];
    let turn = jump.motion.linear;
    let shift = turn * vec3f(states[jump.slot].origin - jump.pivot) + jump.motion.offset;
    let staying = vec3f(states[jump.slot].origin - jump.motion.origin);
    storageBarrier();
    for (var index = lane; index < jump.particle_count; index += BLOCK) {
        let id = jump.first_particle + index;
        if rests[id].tether_pins.y == TORN_OFF {
            particles[id].position += staying;
            points[id].position += staying;
            continue;
        }
        particles[id].position = turn * particles[id].position + shift;
        particles[id].velocity = turn * particles[id].velocity;
        points[id].position = turn * points[id].position + shift;
    }
    if lane == 0u {
        let summary = states[jump.slot].summary;
        let center = turn * (0.5 * (summary.low + summary.high)) + shift;
        let half_size =
            mat3x3f(abs(turn[0]), abs(turn[1]), abs(turn[2])) * (0.5 * (summary.high - summary.low));
        states[jump.slot].origin = jump.motion.origin;
        states[jump.slot].next_origin = jump.motion.origin;
        states[jump.slot].summary.low = center - half_size;
        states[jump.slot].summary.high = center + half_size;
        states[jump.slot].summary.velocity_sum = turn * summary.velocity_sum;
    }
}
