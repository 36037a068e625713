// Once a step: sums up each block of particles, then each cloth, and plans its substeps. The order of the sums is fixed.
#import bevy_drape::abi::{BLOCK, NONE, ORIGIN_REACH, SHORTFALLS, Summary}
#import bevy_drape::bindings::{block_summaries, cloth_of, cloths, is_simulated, particles, pulls, scratches, starts, states}
#import bevy_drape::hash_tables::{clear_tables, counted_bytes}
#import bevy_drape::pace::plan_substeps
#import bevy_drape::records::pack_tether_pull
#import bevy_drape::scratch::{ATTACHED, flags_of, handed_number, has_flag}

var<workgroup> partial: array<Summary, BLOCK>;

fn nothing() -> Summary {
    return Summary(vec3f(1e30), 0.0, vec3f(-1e30), 0.0, vec3f(), 0u, vec3f(), 0.0, 0.0, 0.0, 0.0);
}

fn merge(a: Summary, b: Summary) -> Summary {
    return Summary(
        min(a.low, b.low),
        max(a.top_speed, b.top_speed),
        max(a.high, b.high),
        max(a.largest_size, b.largest_size),
        a.velocity_sum + b.velocity_sum,
        a.shortfalls | b.shortfalls,
        a.held_velocity_sum + b.held_velocity_sum,
        a.held_count + b.held_count,
        a.contacts + b.contacts,
        a.searches + b.searches,
        a.search_bytes + b.search_bytes,
    );
}

// Lane 0 gets the merge of all lanes' summaries.
fn merge_lanes(lane: u32, own: Summary) -> Summary {
    var merged = own;
    for (var stride = BLOCK / 2u; stride > 0u; stride /= 2u) {
        if lane < 2u * stride && lane >= stride {
            partial[lane] = merged;
        }
        workgroupBarrier();
        if lane < stride {
            merged = merge(merged, partial[lane + stride]);
        }
    }
    return merged;
}

@compute @workgroup_size(BLOCK)
fn measure_blocks(
    @builtin(global_invocation_id) thread: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let id = thread.x;
    clear_tables(0u, vec2u(id / BLOCK, 1u), vec2u(lane, BLOCK));
    clear_tables(1u, vec2u(id / BLOCK, 1u), vec2u(lane, BLOCK));
    var own = nothing();
    if is_simulated(id) {
        let slowing = cloths[cloth_of(id)].chosen.slowing;
        let pull = scratches[id / BLOCK].tether_pulls[lane] * slowing * slowing;
        pulls[id] = pack_tether_pull(pull, handed_number(id) > 0.0);
        // Both ends of the step, since the cloth is drawn anywhere between them.
        let particle = particles[id];
        let low = min(particle.position, starts[id].position);
        let high = max(particle.position, starts[id].position);
        let held = f32(particle.inverse_mass == 0.0 || has_flag(id, ATTACHED));
        own = Summary(
            low,
            length(particle.velocity),
            high,
            particle.size,
            particle.velocity,
            flags_of(id) & SHORTFALLS,
            held * particle.velocity,
            held,
            handed_number(id),
            0.0,
            f32(counted_bytes()),
        );
    }
    var merged = merge_lanes(lane, own);
    if lane == 0u {
        merged.searches = f32(atomicExchange(&scratches[id / BLOCK].searches, 0u));
        merged.search_bytes += f32(atomicExchange(&scratches[id / BLOCK].search_bytes, 0u));
        block_summaries[id / BLOCK] = merged;
    }
}

@compute @workgroup_size(BLOCK)
fn measure_cloths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let cloth = cloths[group.x];
    if cloth.chosen.substeps == 0u {
        return;
    }
    var own = nothing();
    for (var block = lane; block * BLOCK < cloth.particle_count; block += BLOCK) {
        own = merge(own, block_summaries[cloth.first_particle / BLOCK + block]);
    }
    let merged = merge_lanes(lane, own);
    if lane == 0u {
        var center = 0.5 * (merged.low + merged.high);
        if cloth.home_particle != NONE {
            center = particles[cloth.first_particle + cloth.home_particle].position;
        }
        let origin = states[group.x].next_origin;
        states[group.x].origin = origin;
        states[group.x].next_origin =
            origin + select(vec3i(), vec3i(round(center)), abs(center) > vec3f(ORIGIN_REACH));
        states[group.x].summary = merged;
        states[group.x].substeps = cloth.chosen.substeps;
        let strain = atomicExchange(&scratches[cloth.first_particle / BLOCK].slack_strain, 0u);
        plan_substeps(group.x, merged, bitcast<f32>(strain));
    }
}
