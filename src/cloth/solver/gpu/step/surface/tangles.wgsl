// Once a step: finds the edges that pass through triangles, and the way that frees them.
//
// Their particles are marked `TANGLED`, and pairs between two such are left alone: contacts would
// hold them on the wrong side. Each side of a line of crossings is then pulled the way that shortens
// the line (Volino and Magnenat-Thalmann 2006, "Resolving surface collisions through intersection
// contour minimization").
#import bevy_drape::bindings::{cloths, rests, states, words}
#import bevy_drape::maths::{safe_normalize, shortened}
#import bevy_drape::portable::metres_between
#import bevy_drape::surface_pairs::{SEAM, corners_from, distance_at_rest, may_touch, starts_from}
#import bevy_drape::surface_search::{levels_from, next_triangle, start_search}
#import bevy_drape::surface_state::{
    Note, TANGLED, TEAM, add_to_sums, clear_sums, guard, join, leader_of, note_room, noted, notes,
    sums_of, tracks, triangles, way_between,
}
#import bevy_drape::types::{BLOCK, NONE}

const STEEPEST_PULL: f32 = 8.0;
const HOMING: f32 = 1.0;
const PULL_UNITS: f32 = 1024.0;

// How fast the line of crossing shortens as an edge moves against a triangle with this normal.
fn pull_on(ends: vec2u, normal: vec3f) -> vec3f {
    let cloth = rests[ends.x].cloth_tag - 1u;
    let fan = cloths[cloth].first_word + rests[ends.x].fan;
    let edge = way_between(ends.x, ends.y);
    var pull = vec3f();
    for (var triangle = 0u; triangle < words[fan]; triangle++) {
        let others = cloths[cloth].first_particle
            + vec2u(words[fan + 1u + 2u * triangle], words[fan + 2u + 2u * triangle]);
        if others.x != others.y && any(others == ends.yy) {
            let face = cross(edge, way_between(ends.x, others.x + others.y - ends.y));
            var inwards = safe_normalize(cross(safe_normalize(normal), safe_normalize(face)));
            inwards *= sign(dot(inwards, cross(face, edge)));
            pull += shortened(inwards - normal * (dot(edge, inwards) / dot(edge, normal)), STEEPEST_PULL);
        }
    }
    return pull;
}

// Towards the side of a triangle on which the middle of the edge's cloth lies. It decides where no
// way shortens the line, as when a straight hem dips through another cloth.
fn homing(end: u32, normal: vec3f) -> vec3f {
    let state = states[rests[end].cloth_tag - 1u];
    let way = 0.5 * (state.summary.low + state.summary.high) - tracks[end].start
        + metres_between(state.next_origin, state.origin);
    return normal * (HOMING * dot(normal, way) / distance(state.summary.low, state.summary.high));
}

fn find_crossing(ends: vec2u, ids: vec3u) {
    let edge = way_between(ends.x, ends.y);
    let corners = starts_from(ends.x, ids);
    let areas = edge * mat3x3f(
        cross(corners[1], corners[2]), cross(corners[2], corners[0]), cross(corners[0], corners[1]),
    );
    let normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
    let rise = dot(normal, edge);
    let weights = vec4f(dot(normal, corners[0]), areas) / rise;
    let is_steep = rise * rise > 1e-6 * dot(normal, normal) * dot(edge, edge);
    if !is_steep || any(weights < vec4f()) || weights.x > 1.0 {
        return;
    }
    let is_one_cloth = rests[ends.x].cloth_tag == rests[ids.x].cloth_tag;
    for (var k = 0u; k < 2u && is_one_cloth; k++) {
        if distance_at_rest(vec4u(ends[k], ids), false) <= SEAM {
            return;
        }
    }
    let place = atomicAdd(&guard.crossing_count, 1u);
    if place < note_room() {
        var pull = pull_on(ends, normal);
        if !is_one_cloth {
            pull += homing(ends.x, safe_normalize(normal));
        }
        notes[note_room() + place] = Note(vec4u(ends, ids.xy), weights, pull, ids.z);
    }
    for (var k = 0u; k < 3u; k++) {
        atomicOr(&tracks[ends[k / 2u]].marks, TANGLED);
        atomicOr(&tracks[ids[k]].marks, TANGLED);
    }
}

@compute @workgroup_size(BLOCK)
fn find_tangles(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= arrayLength(&triangles) || triangles[thread.x].level == NONE {
        return;
    }
    let own = triangles[thread.x];
    var search = start_search(thread.x, own, levels_from(own.level), true);
    for (var index = next_triangle(&search); index != NONE; index = next_triangle(&search)) {
        let other = triangles[index];
        var edges = select(0u, (own.owned >> 3u) | (other.owned & 56u), may_touch(own, other));
        for (; edges != 0u; edges &= edges - 1u) {
            let bit = firstTrailingBit(edges);
            let ends = corners_from(select(other.corners, own.corners, bit < 3u), bit % 3u).xy;
            let ids = select(own.corners, other.corners, bit < 3u);
            if !any(ids == ends.xxx) && !any(ids == ends.yyy) {
                find_crossing(ends, ids);
            }
        }
    }
}

fn ungroup(id: u32) {
    clear_sums(id);
    atomicStore(&tracks[id].parent, id);
}

// Has each side of a line of crossings pull one way.
@compute @workgroup_size(TEAM)
fn plan_pulls(@builtin(local_invocation_index) lane: u32) {
    let first = note_room() + lane;
    let end = note_room() + noted(atomicLoad(&guard.crossing_count));
    for (var index = first; index < end; index += TEAM) {
        let ids = notes[index].ids;
        join(ids.x, ids.y);
        join(ids.z, ids.w);
        join(ids.z, notes[index].fifth_id);
    }
    storageBarrier();
    for (var index = first; index < end; index += TEAM) {
        let pull = vec4i(vec3i(round(notes[index].push * PULL_UNITS)), 0);
        add_to_sums(leader_of(notes[index].ids.x), pull);
        add_to_sums(leader_of(notes[index].ids.z), -pull);
    }
    storageBarrier();
    for (var index = first; index < end; index += TEAM) {
        let sides = vec2u(leader_of(notes[index].ids.x), leader_of(notes[index].ids.z));
        let way = (sums_of(sides.x) - sums_of(sides.y)).xyz;
        notes[index].push = safe_normalize(select(way, notes[index].push, sides.x == sides.y));
    }
    storageBarrier();
    for (var index = first; index < end; index += TEAM) {
        for (var k = 0u; k < 4u; k++) {
            ungroup(notes[index].ids[k]);
        }
        ungroup(notes[index].fifth_id);
    }
}
