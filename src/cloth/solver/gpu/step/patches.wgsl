// Once for each phase of a substep: a workgroup solves all the colours of one patch.
//
// The first phase's patches are tiles, which have every particle once. So in a *fused* step that phase also ends the last
// substep and begins this one, and one more dispatch of it ends the step.
#import bevy_drape::abi::{BLOCK, ClothParams, CompactElement, NO_WING, PATCH_CAPACITY, PatchJob, Triple}
#import bevy_drape::bending::Wings
#import bevy_drape::bindings::{
    cloths, current_phase, current_round, enter_cloth, enter_substep, inputs, is_last_substep, particles, patches,
    scratches, substep_seconds, takes_substep, words,
}
#import bevy_drape::collider_broad_phase::run_broad_phase
#import bevy_drape::elements::{element_at, unpack_ids}
#import bevy_drape::fabric::{is_link, move_triangle, pull_link, shortening}
#import bevy_drape::finish::{apply_contacts_and_guide, avoid_convex_colliders, move_and_predict}
#import bevy_drape::portable::grouped
#import bevy_drape::scratch::{triple_of, vector_of}
#import bevy_drape::tiles::hash_tile

// Each member's motion in the substep. Where it starts stays in `particles`, which no colour changes: with that in here too,
// workgroup memory would hold half as many patches.
var<workgroup> motions: array<Triple, PATCH_CAPACITY>;

// Where a patch's members are: from the particle `first` on, either in a row or as `words` lists them from `first_word` on.
struct Members {
    first: u32,
    first_word: u32,
}

fn members_of(job: PatchJob) -> Members {
    let first = cloths[job.cloth].first_particle + select(0u, job.first_member, current_phase.index == 0u);
    return Members(first, cloths[job.cloth].first_word + job.first_member);
}

fn particle_of(members: Members, member: u32) -> u32 {
    var place = member;
    if current_phase.index != 0u {
        place = words[members.first_word + member];
    }
    return members.first + place;
}

// A member's position as the substep began, with its inverse mass.
fn start_of(members: Members, member: u32) -> vec4f {
    let id = particle_of(members, member);
    return vec4f(particles[id].position, particles[id].inverse_mass);
}

fn starts_of(members: Members, ids: vec3u) -> mat3x4f {
    return mat3x4f(start_of(members, ids.x), start_of(members, ids.y), start_of(members, ids.z));
}

fn motions_of(members: vec3u) -> mat3x3f {
    return mat3x3f(vector_of(motions[members.x]), vector_of(motions[members.y]), vector_of(motions[members.z]));
}

// Where three members end the substep, from where the `base` does. Positions and motions are subtracted apart, so that
// rounding the one does not lose the other.
fn measured_from(base: mat2x3f, starts: mat3x4f, moved: mat3x3f) -> mat3x3f {
    return mat3x3f(
        grouped(starts[0].xyz - base[0]) + (moved[0] - base[1]),
        grouped(starts[1].xyz - base[0]) + (moved[1] - base[1]),
        grouped(starts[2].xyz - base[0]) + (moved[2] - base[1]),
    );
}

fn add_motion(member: u32, motion: vec3f) {
    motions[member] = triple_of(vector_of(motions[member]) + motion);
}

fn add_motions(members: vec3u, moves: mat3x3f) {
    add_motion(members.x, moves[0]);
    add_motion(members.y, moves[1]);
    add_motion(members.z, moves[2]);
}

// This and `solve_link` give the strain that is left for want of substeps.
fn solve_triangle(members: Members, element: CompactElement, cloth: ClothParams) -> f32 {
    let ids = unpack_ids(element.corners);
    // A missing wing stands on corner 0, and moves it by nothing.
    let packed_wings = unpack_ids(element.wings);
    let present = packed_wings != vec3u(NO_WING);
    let wing_ids = select(vec3u(ids.x), packed_wings, present);
    let starts = starts_of(members, ids);
    let wing_starts = starts_of(members, wing_ids);
    let weights = transpose(starts)[3];
    let wing_weights = transpose(wing_starts)[3];
    // The triangle is in a piece of the cloth that has stopped.
    if all(weights + wing_weights == vec3f()) {
        return 0.0;
    }
    let moved = motions_of(ids);
    let base = mat2x3f(starts[0].xyz, moved[0]);
    let tips = measured_from(base, wing_starts, motions_of(wing_ids));
    let wings = Wings(tips, wing_weights, present, wing_ids == wing_ids.yzx);
    let corners = measured_from(base, starts, moved);
    let solution = move_triangle(element, cloth, substep_seconds(), corners, moved, weights, wings);
    add_motions(ids, solution.moves.corners);
    add_motions(wing_ids, solution.moves.wings);
    return solution.slack_strain;
}

fn solve_link(members: Members, element: CompactElement) -> f32 {
    let ids = unpack_ids(element.corners);
    let first = start_of(members, ids.x);
    let second = start_of(members, ids.y);
    let gap = grouped(second.xyz - first.xyz) + (vector_of(motions[ids.y]) - vector_of(motions[ids.x]));
    let pull = pull_link(element, 1.0 / (substep_seconds() * substep_seconds()), gap, vec2f(first.w, second.w));
    add_motion(ids.x, first.w * pull);
    add_motion(ids.y, -second.w * pull);
    return shortening(gap, -(first.w + second.w) * pull);
}

fn solve_colors(job: PatchJob, lane: u32) {
    let cloth = cloths[job.cloth];
    let members = members_of(job);
    for (var member = lane; member < job.member_count; member += BLOCK) {
        motions[member] = triple_of(particles[particle_of(members, member)].velocity * substep_seconds());
    }
    workgroupBarrier();

    let colors = cloth.first_word + job.first_color;
    let first_row = cloth.first_row + cloth.particle_count;
    var strain = 0.0;
    // Sweeps after the first solve only the rigid links, which a load then stretches that much less.
    for (var turn = 0u; turn < job.color_count * cloth.link_sweeps; turn++) {
        let color = turn % job.color_count;
        let index = words[colors + color] + lane;
        if index < words[colors + color + 1u] {
            let element = element_at(first_row, index);
            if !is_link(element) {
                if turn == color {
                    strain = max(strain, solve_triangle(members, element, cloth));
                }
            } else if turn == color || element.shape.y == 0.0 {
                strain = max(strain, select(0.0, solve_link(members, element), turn == color));
            }
        }
        workgroupBarrier();
    }

    for (var member = lane; member < job.member_count; member += BLOCK) {
        particles[particle_of(members, member)].velocity = vector_of(motions[member]) / substep_seconds();
    }
    // The bits of positive floats order as they do. Reading first keeps the threads from queueing on one word.
    let greatest = &scratches[cloth.first_particle / BLOCK].slack_strain;
    if is_last_substep() && strain > bitcast<f32>(atomicLoad(greatest)) {
        atomicMax(greatest, bitcast<u32>(strain));
    }
}

// Ends the last substep for a tile's particles, and begins this one.
fn advance_tile(job: PatchJob, lane: u32) {
    let first = cloths[job.cloth].first_particle + job.first_member;
    run_broad_phase(first, first + job.member_count, lane);
    enter_substep(current_round.index - 1u);
    for (var id = first + lane; id < first + job.member_count; id += BLOCK) {
        move_and_predict(id, avoid_convex_colliders(id, apply_contacts_and_guide(id)));
    }
    enter_substep(current_round.index);
    storageBarrier();
}

@compute @workgroup_size(BLOCK)
fn solve_patches(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = patches[current_phase.first_patch + group.x];
    let is_tile = current_phase.index == 0u;
    enter_cloth(job.cloth);
    // The subtraction wraps in the first substep, which has none before it.
    if is_tile && inputs.is_fused != 0u && current_round.index - 1u < cloths[job.cloth].chosen.substeps {
        advance_tile(job, lane);
    }
    if !takes_substep(job.cloth) {
        return;
    }
    if job.color_count > 0u {
        solve_colors(job, lane);
    }
    if is_tile && cloths[job.cloth].self_collides != 0u && inputs.attachment_count == 0u {
        hash_tile(group.x, job, lane);
    }
}
