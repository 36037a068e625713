// The three moments of a substep at which the surfaces' trajectories and the particles meet.
#import bevy_drape::abi::{
    BLOCK, GREATEST_STRETCH, HAD_IMPACT, HASH_LEVEL_COUNT, INTERSECTING, MOST_CLOTHS, NONE, ON_COLLIDER_WEIGHT,
    PIN_MASS, SEWN, SHORTFALL_HELD, SHORTFALL_INTERSECTING, TORN_LOOSE,
}
#import bevy_drape::bindings::{
    cloth_of, cloths, current_round, enter_cloth, fan_of, gravity_of, is_last_substep, is_simulated, particles, rest_of,
    rests, substep_seconds, words,
}
#import bevy_drape::cells::{level_of, slot_of}
#import bevy_drape::portable::all_below
#import bevy_drape::scratch::{ON_COLLIDER, ON_SEAM, add_flags, has_flag, origin_of}
#import bevy_drape::surface_broad_phase::cell_of_triangle
#import bevy_drape::surface_state::{
    FURTHEST, MEMBER, ccd, is_unsettled, island_bit, record_deviation, slot_count, trajectories, triangles,
}

// In thicknesses: two trajectories that deviate less cannot take a pair from out of reach to an impact.
const REROUTING_SLACK: f32 = 0.29;

fn has_trajectory(id: u32) -> bool {
    return id / BLOCK < arrayLength(&rests) && is_simulated(id) && cloths[cloth_of(id)].surface_thickness > 0.0;
}

fn is_overstretched(id: u32) -> bool {
    let cloth = cloths[cloth_of(id)];
    let fan = fan_of(id);
    var is_too_long = false;
    for (var corner = 0u; corner < 2u * words[fan] && cloth.longest_tether > 0.0; corner++) {
        let other = cloth.first_particle + words[fan + 1u + corner];
        let first = fan + 1u + corner / 2u * 2u;
        let is_link = words[first] == words[first + 1u];
        let size = max(particles[id].size, particles[other].size);
        let at_rest = max(distance(rest_of(id).position, rest_of(other).position), size);
        is_too_long |= !is_link
            && distance(particles[id].position, particles[other].position) > GREATEST_STRETCH * at_rest;
    }
    return is_too_long;
}

fn start_trajectory(id: u32) {
    enter_cloth(cloth_of(id));
    let particle = particles[id];
    trajectories[id].start = particle.position;
    trajectories[id].inverse_mass = particle.inverse_mass;
    trajectories[id].motion = particle.velocity * substep_seconds();
    trajectories[id].zone = id;
    atomicStore(&trajectories[id].substep_flags, 0u);
    if current_round.index == 0u {
        trajectories[id].rest = rest_of(id).position;
        trajectories[id].size = particle.size;
        trajectories[id].origin = origin_of(id);
        let had_impact = (atomicLoad(&trajectories[id].step_flags) & (HAD_IMPACT | TORN_LOOSE)) != 0u;
        let loose = select(0u, TORN_LOOSE, had_impact && is_overstretched(id));
        atomicStore(&trajectories[id].step_flags, loose | select(0u, SEWN, has_flag(id, ON_SEAM)));
        atomicStore(&trajectories[id].parent, id);
    }
}

fn hash_triangle(index: u32) {
    var triangle = triangles[index];
    triangles[index].level = NONE;
    if triangle.cloth_tag == 0u || !has_trajectory(triangle.corners.x) {
        return;
    }
    enter_cloth(triangle.cloth_tag - 1u);
    triangle.low = vec3f(FURTHEST);
    triangle.high = vec3f(-FURTHEST);
    for (var corner = 0u; corner < 3u; corner++) {
        let particle = particles[triangle.corners[corner]];
        let end = particle.position + particle.velocity * substep_seconds();
        if !all_below(end, FURTHEST) {
            return;
        }
        triangle.low = min(triangle.low, min(particle.position, end));
        triangle.high = max(triangle.high, max(particle.position, end));
    }
    triangle.low -= cloths[triangle.cloth_tag - 1u].surface_thickness;
    triangle.high += cloths[triangle.cloth_tag - 1u].surface_thickness;
    let sides = triangle.high - triangle.low;
    let longest = max(sides.x, max(sides.y, sides.z));
    triangle.level = level_of(longest);
    triangle.origin = origin_of(triangle.corners.x);
    let slot = slot_of(cell_of_triangle(triangle), triangle.level, slot_count());
    triangle.link = atomicExchange(&ccd.words[2u * slot], index + 1u);
    atomicAdd(&ccd.words[2u * slot + 1u], 1u);
    triangles[index] = triangle;
    if atomicLoad(&ccd.widest[triangle.level]) < bitcast<u32>(0.5 * longest) {
        atomicMax(&ccd.widest[triangle.level], bitcast<u32>(0.5 * longest));
        atomicOr(&ccd.occupied, 1u << triangle.level);
    }
}

// After the constraints: takes where their velocities lead, and hashes the triangles by that.
@compute @workgroup_size(BLOCK)
fn plan_trajectories(@builtin(global_invocation_id) thread: vec3u) {
    if has_trajectory(thread.x) {
        start_trajectory(thread.x);
    }
    if thread.x < arrayLength(&triangles) {
        hash_triangle(thread.x);
    }
    for (var word = thread.x; thread.x < BLOCK && word < MOST_CLOTHS / 32u; word += BLOCK) {
        atomicStore(&ccd.unsettled_islands[word], 0u);
        atomicStore(&ccd.unsure_islands[word], 0u);
    }
    if thread.x == 0u {
        atomicStore(&ccd.deviation, 0u);
        atomicStore(&ccd.member_count, 0u);
        atomicStore(&ccd.impact_count, 0u);
        ccd.is_unsettled = 1u;
        if current_round.index == 0u {
            atomicStore(&ccd.intersection_count, 0u);
        }
    }
}

// After contacts and colliders: takes where the particles did go, for CCD to check.
@compute @workgroup_size(BLOCK)
fn begin_ccd(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    if has_trajectory(id) {
        let planned = trajectories[id].motion;
        let motion = particles[id].position - trajectories[id].start;
        let deviation = distance(motion, planned);
        let weight = select(1.0, ON_COLLIDER_WEIGHT, has_flag(id, ON_COLLIDER));
        trajectories[id].planned = planned;
        trajectories[id].motion = motion;
        trajectories[id].mass = weight / max(trajectories[id].inverse_mass, weight / PIN_MASS);
        trajectories[id].rerouted_for =
            select(NONE, 0u, deviation > REROUTING_SLACK * cloths[cloth_of(id)].surface_thickness);
        record_deviation(deviation);
    }
}

// After CCD: moves the particles that it rerouted. If it could not show the substep to be safe, the island's
// surfaces stay where they were, and keep the velocities that CCD has found.
@compute @workgroup_size(BLOCK)
fn commit_trajectories(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    for (var word = 0u; word < 4u && 2u * id < slot_count(); word++) {
        atomicStore(&ccd.words[4u * id + word], 0u);
    }
    if id < HASH_LEVEL_COUNT {
        atomicStore(&ccd.widest[id], 0u);
        atomicStore(&ccd.occupied, 0u);
    }
    if !has_trajectory(id) {
        return;
    }
    enter_cloth(cloth_of(id));
    let is_member = (atomicLoad(&trajectories[id].substep_flags) & MEMBER) != 0u;
    if is_member && trajectories[id].inverse_mass != 0.0 {
        let fall = select(substep_seconds(), 0.0, is_last_substep());
        particles[id].position = trajectories[id].start + trajectories[id].motion;
        particles[id].velocity = trajectories[id].motion / substep_seconds() + gravity_of(cloth_of(id)) * fall;
    }
    if is_member {
        atomicOr(&trajectories[id].step_flags, HAD_IMPACT);
        atomicStore(&trajectories[id].parent, id);
    }
    let island = island_bit(cloth_of(id));
    if is_unsettled(cloth_of(id)) || (atomicLoad(&ccd.unsure_islands[island.x]) & island.y) != 0u {
        particles[id].position = trajectories[id].start;
        if trajectories[id].inverse_mass != 0.0 {
            particles[id].velocity = trajectories[id].motion / substep_seconds();
        }
        add_flags(id, SHORTFALL_HELD);
    }
    if (atomicLoad(&trajectories[id].step_flags) & (INTERSECTING | TORN_LOOSE)) != 0u {
        add_flags(id, SHORTFALL_INTERSECTING);
    }
}
