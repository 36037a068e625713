// One round of the guard: finds the *threats*, the pairs that the tracks cannot be shown to keep
// apart. `zones.wgsl` answers them, and the next round looks at whatever that changed.
#import bevy_drape::bindings::{cloths, current}
#import bevy_drape::surface_nearest::{TOUCHING, nearest_of, safe_time}
#import bevy_drape::surface_pairs::{Pair, has_pair, is_rerouted, reach_of, start_walk, take_pair}
#import bevy_drape::surface_search::{NEAR_LEVELS, levels_from, start_search}
#import bevy_drape::surface_state::{
    MEMBER, NEAR, Note, THREATENED, Triangle, first_member, guard, join, note_room, notes, tracks,
    triangles,
}
#import bevy_drape::surface_zones::{PUSH_ROUNDS, PUSH_UNITS, urgency_of}
#import bevy_drape::types::{BLOCK, NONE}

// The share of their reach that no substep may bring a pair within.
const FLOOR: f32 = 0.1;
// The share within which the first round lets a pair come no nearer, whether or not it would cross.
// Without it a heap's weight presses its layers down to the floor, and zones freeze it. Pushing them
// back out as well would keep the heap shaking.
const SOFT_FLOOR: f32 = 0.4;

fn note_threat(ids: vec4u, weights: vec4f, push: vec3f) {
    let place = atomicAdd(&guard.threat_count, 1u);
    let is_pushed = current.index < PUSH_ROUNDS;
    if is_pushed && place < note_room() {
        notes[place] = Note(ids, weights, push, NONE);
    }
    for (var k = 0u; k < 4u; k++) {
        if (atomicOr(&tracks[ids[k]].standing, MEMBER | THREATENED) & MEMBER) == 0u {
            atomicStore(&guard.words[first_member() + atomicAdd(&guard.member_count, 1u)], ids[k]);
        }
        if is_pushed {
            atomicAdd(&tracks[ids[k]].sums[3], i32(ceil(abs(weights[k]) * urgency_of(push) * PUSH_UNITS)));
        } else {
            join(ids.x, ids[k]);
        }
    }
}

// After the first round, a pair needs another look if it has changed. Within a zone only pins can
// force one, and nothing can be done about those.
fn is_open(ids: vec4u) -> bool {
    let zones = vec3u(tracks[ids.y].zone, tracks[ids.z].zone, tracks[ids.w].zone);
    return (tracks[ids.x].rerouted_for == current.index || is_rerouted(ids.yzw))
        && any(zones != vec3u(tracks[ids.x].zone));
}

fn check(pair: Pair, reach: f32, is_soft: bool) {
    let time = safe_time(pair.start, pair.motion, pair.has_edges, FLOOR * reach);
    if time <= 1.0 || is_soft {
        let nearest = nearest_of(pair.start + pair.motion * min(time, 1.0), pair.has_edges);
        let gap = dot((pair.start + pair.motion) * nearest.weights.yzw, nearest.normal);
        let held = min(SOFT_FLOOR * reach, nearest_of(pair.start, pair.has_edges).distance);
        let depth = select(2.0 * FLOOR * reach, held, is_soft) - gap;
        if time <= 1.0 || (depth > 0.0 && nearest.distance > TOUCHING) {
            note_threat(pair.ids, nearest.weights, max(depth, 0.0) * nearest.normal);
        }
    }
}

// With a box that meets the hashed box of every triangle that it can now come near.
fn as_rerouted(hashed: Triangle) -> Triangle {
    var own = hashed;
    let range = cloths[own.cloth_tag - 1u].surface_thickness + bitcast<f32>(atomicLoad(&guard.deviation));
    own.low = own.high;
    own.high = hashed.low;
    for (var k = 0u; k < 3u; k++) {
        let start = tracks[own.corners[k]].start;
        let end = start + tracks[own.corners[k]].motion;
        own.low = min(own.low, min(start, end) - range);
        own.high = max(own.high, max(start, end) + range);
    }
    return own;
}

@compute @workgroup_size(BLOCK)
fn find_threats(@builtin(global_invocation_id) thread: vec3u) {
    let index = thread.x;
    if guard.is_unsettled == 0u || index >= arrayLength(&triangles) || triangles[index].level == NONE {
        return;
    }
    var own = triangles[index];
    let is_first = current.index == 0u;
    let has_changed = is_rerouted(own.corners);
    // A far coarser triangle cannot search for this one, so this one always looks whether it changed.
    var levels = levels_from(own.level + NEAR_LEVELS + 1u);
    if has_changed || levels != 0u {
        own = as_rerouted(own);
    }
    if has_changed {
        levels = levels_from(max(own.level, NEAR_LEVELS) - NEAR_LEVELS);
    } else if is_first && (atomicLoad(&tracks[own.corners.x].standing) & NEAR) != 0u {
        levels = levels_from(own.level);
    }
    if levels == 0u {
        return;
    }
    let search = start_search(index, own, levels, !has_changed);
    var walk = start_walk(search, select(FLOOR, SOFT_FLOOR, is_first), true);
    while has_pair(&walk) {
        let pair = take_pair(&walk);
        if is_first || is_open(pair.ids) {
            let reach = reach_of(&walk, pair);
            if reach > 0.0 {
                check(pair, reach, is_first);
            }
        }
    }
}
