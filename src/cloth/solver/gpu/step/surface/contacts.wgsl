// Once a substep: keeps the surfaces' near pairs a thickness apart, with friction, and untangles
// intersections. It adds to the same sums as the contacts between particles, and shares mass as they do.
#import bevy_drape::abi::{
    BLOCK, NONE, SURFACE_PARTING_SPEED, SurfaceHit, TINY, TOUCHING_DISTANCE, UNTANGLING_SPEED,
}
#import bevy_drape::bindings::{cloth_of, cloths, enter_cloth, is_in_substep, substep_seconds}
#import bevy_drape::contact_sums::add_correction
#import bevy_drape::maths::{along_surface, contact_correction, safe_length, shortened}
#import bevy_drape::portable::is_finite
#import bevy_drape::scratch::memory_of
#import bevy_drape::surface_broad_phase::{levels_from, start_search}
#import bevy_drape::surface_closest_points::{ClosestPoints, closest_points, separation}
#import bevy_drape::surface_pairs::{Pair, has_pair, reach_of, start_walk, take_pair}
#import bevy_drape::surface_state::{NEAR, ccd, hit_capacity, hits, trajectories, triangles, usable_hits}

fn shared_inverse_mass(id: u32, weight: f32) -> f32 {
    return abs(weight) * trajectories[id].inverse_mass * max(memory_of(id).crowding, 1.0);
}

fn push(id: u32, weight: f32, impulse: vec3f) {
    if weight != 0.0 {
        add_correction(id, trajectories[id].size, weight * trajectories[id].inverse_mass * impulse, abs(weight));
    }
}

fn collide(pair: Pair, closest: ClosestPoints, reach: f32, friction: f32) {
    let motion = pair.motion * closest.weights.yzw;
    let closing = -dot(motion, closest.normal);
    var depth = min(reach - closest.distance, SURFACE_PARTING_SPEED * substep_seconds()) + closing;
    // A pair that passes by is pushed no more than it needs to clear, or layers would trip on
    // each other's edges.
    let closest_at = saturate(closing * closest.distance / max(dot(motion, motion), TINY));
    let miss = safe_length(closest.normal * closest.distance + motion * closest_at);
    depth = select(depth, min(depth, reach - miss), miss > 0.5 * reach);
    if depth <= 0.0 || !is_finite(depth) {
        return;
    }

    var weight = 0.0;
    var recent = vec3f();
    for (var k = 0u; k < 4u; k++) {
        weight += shared_inverse_mass(pair.ids[k], closest.weights[k]);
        recent += closest.weights[k] * memory_of(pair.ids[k]).recent_motion;
    }
    let slipped = shortened(along_surface(recent, closest.normal), friction * depth);
    let correction = contact_correction(motion + slipped, closest.normal, depth, friction);
    for (var k = 0u; k < 4u && weight > 0.0; k++) {
        push(pair.ids[k], closest.weights[k], correction / weight);
    }
}

fn untangle(hit: SurfaceHit) {
    if !is_in_substep(hit.ids.x) {
        return;
    }
    enter_cloth(cloth_of(hit.ids.x));
    var ids = array(hit.ids.x, hit.ids.y, hit.ids.z, hit.ids.w, hit.fifth_id);
    let barycentric = hit.weights;
    var weights = array(1.0 - barycentric.x, barycentric.x, -barycentric.y, -barycentric.z, -barycentric.w);
    var motion = vec3f();
    var weight = 0.0;
    for (var k = 0u; k < 5u; k++) {
        motion += weights[k] * trajectories[ids[k]].motion;
        weight += shared_inverse_mass(ids[k], weights[k]);
    }
    let stride = UNTANGLING_SPEED * substep_seconds();
    let correction = hit.push * clamp(stride - dot(motion, hit.push), 0.0, stride);
    for (var k = 0u; k < 5u && weight > 0.0; k++) {
        push(ids[k], weights[k], correction / weight);
    }
}

@compute @workgroup_size(BLOCK)
fn solve_surface_contacts(@builtin(global_invocation_id) thread: vec3u) {
    let index = thread.x;
    if index < usable_hits(atomicLoad(&ccd.intersection_count)) {
        untangle(hits[hit_capacity() + index]);
    }
    if index >= arrayLength(&triangles) || triangles[index].level == NONE {
        return;
    }
    let own = triangles[index];
    enter_cloth(own.cloth_tag - 1u);
    var walk = start_walk(start_search(index, own, levels_from(own.level), true), 1.0, false);
    var is_near = false;
    while has_pair(&walk) {
        let pair = take_pair(&walk);
        let closest = closest_points(pair.start, pair.has_edges);
        let apart = min(
            separation(pair.start, pair.has_edges, closest.normal),
            separation(pair.start + pair.motion, pair.has_edges, closest.normal),
        );
        if apart < walk.thickness {
            is_near = true;
            let reach = reach_of(&walk, pair);
            if reach > 0.0 && closest.distance > TOUCHING_DISTANCE {
                let friction = cloths[own.cloth_tag - 1u].friction + cloths[walk.other_tag - 1u].friction;
                collide(pair, closest, reach, 0.5 * friction);
            }
        }
    }
    if is_near {
        atomicOr(&trajectories[own.corners.x].substep_flags, NEAR);
    }
}
