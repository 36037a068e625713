// Once for each colour of a substep: a thread solves one element, straight in the particles' buffer.
#import bevy_drape::abi::{BLOCK, ColoredElement, NONE}
#import bevy_drape::bending::Wings
#import bevy_drape::bindings::{
    cloths, current_phase, enter_cloth, is_surplus, particles, substep_seconds, takes_substep,
}
#import bevy_drape::fabric::{is_link, move_triangle, pull_link}
#import bevy_drape::portable::grouped

@group(0) @binding(33) var<storage, read> colored: array<ColoredElement>;

fn measured_from(base: u32, id: u32) -> vec3f {
    return grouped(particles[id].position - particles[base].position)
        + (particles[id].velocity - particles[base].velocity) * substep_seconds();
}

fn positions_from(base: u32, ids: vec3u) -> mat3x3f {
    return mat3x3f(measured_from(base, ids.x), measured_from(base, ids.y), measured_from(base, ids.z));
}

fn weights_of(ids: vec3u) -> vec3f {
    return vec3f(particles[ids.x].inverse_mass, particles[ids.y].inverse_mass, particles[ids.z].inverse_mass);
}

fn add_motion(id: u32, motion: vec3f) {
    particles[id].velocity += motion / substep_seconds();
}

// Here a phase's patches are the elements of the colour.
@compute @workgroup_size(BLOCK)
fn solve_color(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= current_phase.patch_count || is_surplus() {
        return;
    }
    let job = colored[current_phase.first_patch + thread.x];
    let cloth = cloths[job.cloth];
    if !takes_substep(job.cloth) {
        return;
    }
    enter_cloth(job.cloth);
    let per_square_substep = 1.0 / (substep_seconds() * substep_seconds());
    let ids = job.corners;
    if is_link(job.element) {
        let weights = weights_of(ids.xyy).xy;
        let pull = pull_link(job.element, per_square_substep, measured_from(ids.x, ids.y), weights);
        add_motion(ids.x, weights.x * pull);
        add_motion(ids.y, -weights.y * pull);
        return;
    }
    let present = job.wings != vec3u(NONE);
    let far = select(vec3u(ids.x), job.wings, present);
    let wings = Wings(positions_from(ids.x, far), weights_of(far), present, far == far.yzx);
    let motions =
        mat3x3f(particles[ids.x].velocity, particles[ids.y].velocity, particles[ids.z].velocity) * substep_seconds();
    let corners = positions_from(ids.x, ids);
    let moves = move_triangle(job.element, cloth, substep_seconds(), corners, motions, weights_of(ids), wings).moves;
    // Written out, the six particles' addresses would stay in registers throughout, and spill on Apple's GPUs.
    for (var part = 0u; part <= u32(any(present)); part++) {
        let moved = select(far, ids, part == 0u);
        add_motion(moved.x, select(moves.wings[0], moves.corners[0], part == 0u));
        add_motion(moved.y, select(moves.wings[1], moves.corners[1], part == 0u));
        add_motion(moved.z, select(moves.wings[2], moves.corners[2], part == 0u));
    }
}
