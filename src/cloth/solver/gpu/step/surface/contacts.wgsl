// Once a substep: keeps near pairs a thickness apart, with friction. It adds to the same sums as the
// contacts between particles, and shares mass as they do.
#import bevy_drape::bindings::{carries, cloths, substep_seconds}
#import bevy_drape::contact_sums::add_correction
#import bevy_drape::maths::{TINY, along_surface, contact_correction, safe_length, shortened}
#import bevy_drape::portable::is_finite
#import bevy_drape::surface_nearest::{Nearest, TOUCHING, nearest_of, separation}
#import bevy_drape::surface_pairs::{Pair, has_pair, reach_of, start_walk, take_pair}
#import bevy_drape::surface_search::{levels_from, start_search}
#import bevy_drape::surface_state::{NEAR, Note, guard, note_room, noted, notes, tracks, triangles}
#import bevy_drape::types::{BLOCK, NONE}

// In m/s. A pair within its reach parts no faster.
const PARTING_SPEED: f32 = 5.0;
// In m/s: how fast crossed cloth is drawn apart.
const FREEING_SPEED: f32 = 0.7;

fn shared_inverse_mass(id: u32, weight: f32) -> f32 {
    return abs(weight) * tracks[id].inverse_mass * max(carries[id].crowding, 1.0);
}

fn push(id: u32, weight: f32, impulse: vec3f) {
    if weight != 0.0 {
        add_correction(id, tracks[id].size, weight * tracks[id].inverse_mass * impulse, abs(weight));
    }
}

fn collide(pair: Pair, nearest: Nearest, reach: f32, friction: f32) {
    let motion = pair.motion * nearest.weights.yzw;
    let closing = -dot(motion, nearest.normal);
    var depth = min(reach - nearest.distance, PARTING_SPEED * substep_seconds()) + closing;
    // A pair that passes by is pushed no more than it needs to clear, or layers would trip on
    // each other's edges.
    let closest_at = saturate(closing * nearest.distance / max(dot(motion, motion), TINY));
    let miss = safe_length(nearest.normal * nearest.distance + motion * closest_at);
    depth = select(depth, min(depth, reach - miss), miss > 0.5 * reach);
    if depth <= 0.0 || !is_finite(depth) {
        return;
    }

    var weight = 0.0;
    var recent = vec3f();
    for (var k = 0u; k < 4u; k++) {
        weight += shared_inverse_mass(pair.ids[k], nearest.weights[k]);
        recent += nearest.weights[k] * carries[pair.ids[k]].recent_motion;
    }
    let slipped = shortened(along_surface(recent, nearest.normal), friction * depth);
    let correction = contact_correction(motion + slipped, nearest.normal, depth, friction);
    for (var k = 0u; k < 4u && weight > 0.0; k++) {
        push(pair.ids[k], nearest.weights[k], correction / weight);
    }
}

fn pull_apart(crossing: Note) {
    var ids = array(crossing.ids.x, crossing.ids.y, crossing.ids.z, crossing.ids.w, crossing.fifth_id);
    let shares = crossing.weights;
    var weights = array(1.0 - shares.x, shares.x, -shares.y, -shares.z, -shares.w);
    var motion = vec3f();
    var weight = 0.0;
    for (var k = 0u; k < 5u; k++) {
        motion += weights[k] * tracks[ids[k]].motion;
        weight += shared_inverse_mass(ids[k], weights[k]);
    }
    let stride = FREEING_SPEED * substep_seconds();
    let correction = crossing.push * clamp(stride - dot(motion, crossing.push), 0.0, stride);
    for (var k = 0u; k < 5u && weight > 0.0; k++) {
        push(ids[k], weights[k], correction / weight);
    }
}

@compute @workgroup_size(BLOCK)
fn meet_surfaces(@builtin(global_invocation_id) thread: vec3u) {
    let index = thread.x;
    if index < noted(atomicLoad(&guard.crossing_count)) {
        pull_apart(notes[note_room() + index]);
    }
    if index >= arrayLength(&triangles) || triangles[index].level == NONE {
        return;
    }
    let own = triangles[index];
    var walk = start_walk(start_search(index, own, levels_from(own.level), true), 1.0, false);
    var is_near = false;
    while has_pair(&walk) {
        let pair = take_pair(&walk);
        let nearest = nearest_of(pair.start, pair.has_edges);
        let apart = min(
            separation(pair.start, pair.has_edges, nearest.normal),
            separation(pair.start + pair.motion, pair.has_edges, nearest.normal),
        );
        if apart < walk.thickness {
            is_near = true;
            let reach = reach_of(&walk, pair);
            if reach > 0.0 && nearest.distance > TOUCHING {
                let friction = cloths[own.cloth_tag - 1u].friction + cloths[walk.other_tag - 1u].friction;
                collide(pair, nearest, reach, 0.5 * friction);
            }
        }
    }
    if is_near {
        atomicOr(&tracks[own.corners.x].standing, NEAR);
    }
}
