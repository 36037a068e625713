// Once for each phase of a substep: a workgroup solves all the colours of one patch.
#import bevy_drape::abi::{BLOCK, ClothParams, NO_WING, PATCH_CAPACITY, PackedElement}
#import bevy_drape::bending::Wings
#import bevy_drape::bindings::{
    cloths, current_phase, elements, enter_cloth, is_last_substep, particles, patches, slack_strains,
    substep_seconds, takes_substep, words,
}
#import bevy_drape::fabric::{is_link, move_triangle, pull_link, shortening}
#import bevy_drape::portable::grouped

// Each member's position as the substep began, with its inverse mass; and its motion since.
var<workgroup> starts: array<vec4f, PATCH_CAPACITY>;
var<workgroup> motions: array<vec3f, PATCH_CAPACITY>;

fn unpack_ids(packed: u32) -> vec3u {
    return (vec3u(packed) >> vec3u(0u, 10u, 20u)) & vec3u(NO_WING);
}

// Positions and motions are subtracted apart, so that rounding the one does not lose the other.
fn measured_from(base: u32, member: u32) -> vec3f {
    return grouped(starts[member].xyz - starts[base].xyz) + (motions[member] - motions[base]);
}

fn positions_from(base: u32, members: vec3u) -> mat3x3f {
    return mat3x3f(
        measured_from(base, members.x),
        measured_from(base, members.y),
        measured_from(base, members.z),
    );
}

fn weights_of(members: vec3u) -> vec3f {
    return vec3f(starts[members.x].w, starts[members.y].w, starts[members.z].w);
}

fn add_motions(members: vec3u, moves: mat3x3f) {
    motions[members.x] += moves[0];
    motions[members.y] += moves[1];
    motions[members.z] += moves[2];
}

// This and `solve_link` give the strain that is left for want of substeps.
fn solve_triangle(element: PackedElement, cloth: ClothParams, seconds: f32) -> f32 {
    let ids = unpack_ids(element.corners);
    let weights = weights_of(ids);

    // A missing wing stands on corner 0, and moves it by nothing.
    let packed_wings = unpack_ids(element.wings);
    let present = packed_wings != vec3u(NO_WING);
    let wing_ids = select(vec3u(ids.x), packed_wings, present);
    // The triangle is in a piece of the cloth that has stopped.
    if all(weights + weights_of(wing_ids) == vec3f()) {
        return 0.0;
    }
    let corners = positions_from(ids.x, ids);
    let wings = Wings(
        positions_from(ids.x, wing_ids), weights_of(wing_ids), present, wing_ids == wing_ids.yzx,
    );
    let moved = mat3x3f(motions[ids.x], motions[ids.y], motions[ids.z]);
    let solution = move_triangle(element, cloth, seconds, corners, moved, weights, wings);
    add_motions(ids, solution.moves.corners);
    add_motions(wing_ids, solution.moves.wings);
    return solution.slack_strain;
}

fn solve_link(element: PackedElement, seconds: f32) -> f32 {
    let ids = unpack_ids(element.corners);
    let weights = vec2f(starts[ids.x].w, starts[ids.y].w);
    let gap = measured_from(ids.x, ids.y);
    let pull = pull_link(element, 1.0 / (seconds * seconds), gap, weights);
    motions[ids.x] += weights.x * pull;
    motions[ids.y] -= weights.y * pull;
    return shortening(gap, -(weights.x + weights.y) * pull);
}

@compute @workgroup_size(BLOCK)
fn solve_patches(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = patches[current_phase.first_patch + group.x];
    let cloth = cloths[job.cloth];
    if !takes_substep(job.cloth) {
        return;
    }
    enter_cloth(job.cloth);
    let seconds = substep_seconds();
    let members = cloth.first_word + job.first_member;
    let colors = members + job.member_count;

    for (var member = lane; member < job.member_count; member += BLOCK) {
        let particle = particles[cloth.first_particle + words[members + member]];
        starts[member] = vec4f(particle.position, particle.inverse_mass);
        motions[member] = particle.velocity * seconds;
    }
    workgroupBarrier();

    var strain = 0.0;
    // Sweeps after the first solve only the rigid links, which a load then stretches that much less.
    for (var turn = 0u; turn < job.color_count * cloth.link_sweeps; turn++) {
        let color = turn % job.color_count;
        let index = words[colors + color] + lane;
        if index < words[colors + color + 1u] {
            let element = elements[cloth.first_element + index];
            if !is_link(element) {
                if turn == color {
                    strain = max(strain, solve_triangle(element, cloth, seconds));
                }
            } else if turn == color || element.shape.y == 0.0 {
                strain = max(strain, select(0.0, solve_link(element, seconds), turn == color));
            }
        }
        workgroupBarrier();
    }

    for (var member = lane; member < job.member_count; member += BLOCK) {
        particles[cloth.first_particle + words[members + member]].velocity =
            motions[member] / seconds;
    }
    // The bits of positive floats order as they do. Reading first keeps the threads from queueing on one word.
    if is_last_substep() && strain > bitcast<f32>(atomicLoad(&slack_strains[job.cloth])) {
        atomicMax(&slack_strains[job.cloth], bitcast<u32>(strain));
    }
}
