// Once a step: a workgroup begins the first substep of one tile, and hashes the tile for `find_crowds`.
#import bevy_drape::abi::BLOCK
#import bevy_drape::bindings::{chains, cloths, drift_of, enter_cloth, particles, patches, starts, states, takes_substep}
#import bevy_drape::predict::predict
#import bevy_drape::tiles::start_tile

@compute @workgroup_size(BLOCK)
fn predict_first(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group.x == 0u && lane == 0u {
        atomicStore(&chains.has_crowds, 0u);
    }
    let job = patches[group.x];
    if !takes_substep(job.cloth) {
        return;
    }
    enter_cloth(job.cloth);
    let first = cloths[job.cloth].first_particle + job.first_member;
    for (var id = first + lane; id < first + job.member_count; id += BLOCK) {
        particles[id] = predict(id, starts[id]);
    }
    if cloths[job.cloth].self_collides != 0u {
        let drifts = mat2x3f(starts[first + job.member_count / 2u].velocity, drift_of(job.cloth));
        start_tile(group.x, job, lane, drifts, states[job.cloth].approach);
    }
}
