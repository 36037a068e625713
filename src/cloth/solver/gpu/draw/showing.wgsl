// Once a frame: finds where to show each particle, between the last two steps.
//
// A cloth whose anchors have moved on since has poses. The first two are fields, which take the step's
// start and end to where its wearer is by now. Then with guides come two for each anchor: what the
// fields leave of its own way, and its pose now.
#import bevy_drape::abi::{
    BLOCK, Drawn, GUIDE_ANCHORS_WORD, GUIDE_WEIGHTS_WORD, GUIDE_WORDS, NONE, RestBlock,
}
#import bevy_drape::drawn::{drawing_of, frame, particles, poses, shown, starts, states}
#import bevy_drape::records::{apply_pose, field_at, unpack_anchors}

@group(0) @binding(8) var<storage, read> solver_words: array<u32>;
@group(0) @binding(11) var<storage, read> rests: array<RestBlock>;

fn show(drawn: Drawn, index: u32) -> vec3f {
    let id = drawn.first_particle + index;
    var start = starts[id].position;
    var end = particles[id].position;
    let origin = states[drawn.slot].origin;
    let follows = drawn.first_pose != NONE && rests[id / BLOCK].traits[id % BLOCK].is_torn_off == 0u;
    if follows {
        start += field_at(poses[drawn.first_pose], start, origin);
        end += field_at(poses[drawn.first_pose + 1u], end, origin);
    }
    var simulated = select(start + frame.blend * (end - start), end, drawn.is_idle != 0u);
    if !follows || drawn.first_guide == NONE {
        return simulated;
    }

    let at = drawn.first_guide + GUIDE_WORDS * index;
    let rest = bitcast<vec3f>(vec3u(solver_words[at], solver_words[at + 1u], solver_words[at + 2u]));
    let pairs = drawn.first_pose + 2u + 2u * unpack_anchors(
        solver_words[at + GUIDE_ANCHORS_WORD], solver_words[at + (GUIDE_ANCHORS_WORD + 1u)],
    );
    var animated = vec3f();
    for (var k = 0u; k < 4u; k++) {
        let weight = bitcast<f32>(solver_words[at + GUIDE_WEIGHTS_WORD + k]);
        simulated += weight * apply_pose(poses[pairs[k]], rest, vec3i());
        animated += weight * apply_pose(poses[pairs[k] + 1u], rest, origin);
    }
    return mix(animated, simulated, drawn.simulated_share);
}

@compute @workgroup_size(BLOCK)
fn show_particles(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    for (var block = group.x; block < frame.block_count; block += groups.x) {
        let drawn = drawing_of(block);
        let index = (block - drawn.first_block) * BLOCK + lane;
        if index < drawn.particle_count {
            shown[drawn.first_particle + index] = show(drawn, index);
        }
    }
}
