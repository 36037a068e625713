// Once a step: finds the *intersections*, edges that pass through triangles, and the direction that untangles
// them.
//
// Their particles are marked `INTERSECTING`, and pairs between two such are left alone: contacts would hold
// them on the wrong side. Each side of a contour of intersections is then pulled in the direction that
// shortens the contour (Volino and Magnenat-Thalmann 2006, "Resolving surface collisions through intersection
// contour minimization").
#import bevy_drape::abi::{
    BLOCK, INTERSECTING, NONE, PARALLEL_SINE_SQUARED, SEAM_DISTANCE, SEWN, STEEPEST_UNTANGLING, SurfaceHit,
    UNTANGLING_HOMING,
}
#import bevy_drape::bindings::{are_one_family, cloth_of, cloths, fan_of, states, words}
#import bevy_drape::maths::{safe_normalize, shortened}
#import bevy_drape::portable::metres_between
#import bevy_drape::surface_broad_phase::{levels_from, next_triangle, start_search}
#import bevy_drape::surface_pairs::{corners_from, distance_at_rest, may_touch, starts_from, step_flags_of}
#import bevy_drape::surface_state::{
    WIDE_BLOCK, add_to_sums, ccd, clear_sums, gap_between, hit_capacity, hits, join_groups, root_of, sums_of,
    trajectories, triangles, usable_hits,
}

// Units of the fixed-point sums in a pull of length one.
const PULL_UNITS: f32 = 1024.0;

// How fast the contour shortens as an edge moves against a triangle with this normal.
fn contour_gradient(ends: vec2u, normal: vec3f) -> vec3f {
    let cloth = cloth_of(ends.x);
    let fan = fan_of(ends.x);
    let edge = gap_between(ends.x, ends.y);
    var pull = vec3f();
    for (var triangle = 0u; triangle < words[fan]; triangle++) {
        let others = cloths[cloth].first_particle
            + vec2u(words[fan + 1u + 2u * triangle], words[fan + 2u + 2u * triangle]);
        if others.x != others.y && any(others == ends.yy) {
            let face = cross(edge, gap_between(ends.x, others.x + others.y - ends.y));
            var inwards = safe_normalize(cross(safe_normalize(normal), safe_normalize(face)));
            inwards *= sign(dot(inwards, cross(face, edge)));
            pull += shortened(inwards - normal * (dot(edge, inwards) / dot(edge, normal)), STEEPEST_UNTANGLING);
        }
    }
    return pull;
}

// A pull towards the side of a triangle on which the middle of the edge's cloth lies. It decides where no
// direction shortens the contour, as when a straight hem dips through another cloth.
fn homing(end: u32, normal: vec3f) -> vec3f {
    let state = states[cloth_of(end)];
    let way = 0.5 * (state.summary.low + state.summary.high) - trajectories[end].start
        + metres_between(state.next_origin, state.origin);
    return normal * (UNTANGLING_HOMING * dot(normal, way) / distance(state.summary.low, state.summary.high));
}

fn find_intersection(ends: vec2u, ids: vec3u) {
    let edge = gap_between(ends.x, ends.y);
    let corners = starts_from(ends.x, ids);
    let areas = edge * mat3x3f(
        cross(corners[1], corners[2]), cross(corners[2], corners[0]), cross(corners[0], corners[1]),
    );
    let normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
    let rise = dot(normal, edge);
    let weights = vec4f(dot(normal, corners[0]), areas) / rise;
    let is_steep = rise * rise > PARALLEL_SINE_SQUARED * dot(normal, normal) * dot(edge, edge);
    if !is_steep || any(weights < vec4f()) || weights.x > 1.0 {
        return;
    }
    let edge_flags = step_flags_of(ends.x) | step_flags_of(ends.y);
    let triangle_flags = step_flags_of(ids.x) | step_flags_of(ids.y) | step_flags_of(ids.z);
    if (edge_flags & triangle_flags & SEWN) != 0u
        && are_one_family(cloth_of(ends.x), cloth_of(ids.x)) {
        return;
    }
    let is_one_cloth = cloth_of(ends.x) == cloth_of(ids.x);
    for (var k = 0u; k < 2u && is_one_cloth; k++) {
        if distance_at_rest(vec4u(ends[k], ids), false) <= SEAM_DISTANCE {
            return;
        }
    }
    let place = atomicAdd(&ccd.intersection_count, 1u);
    if place < hit_capacity() {
        var pull = contour_gradient(ends, normal);
        if !is_one_cloth {
            pull += homing(ends.x, safe_normalize(normal));
        }
        hits[hit_capacity() + place] = SurfaceHit(vec4u(ends, ids.xy), weights, pull, ids.z);
    }
    for (var k = 0u; k < 3u; k++) {
        atomicOr(&trajectories[ends[k / 2u]].step_flags, INTERSECTING);
        atomicOr(&trajectories[ids[k]].step_flags, INTERSECTING);
    }
}

@compute @workgroup_size(BLOCK)
fn find_intersections(@builtin(global_invocation_id) thread: vec3u) {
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
                find_intersection(ends, ids);
            }
        }
    }
}

fn ungroup(id: u32) {
    clear_sums(id);
    atomicStore(&trajectories[id].parent, id);
}

// Has each side of a contour of intersections pull one way.
@compute @workgroup_size(WIDE_BLOCK)
fn plan_untangling(@builtin(local_invocation_index) lane: u32) {
    let first = hit_capacity() + lane;
    let end = hit_capacity() + usable_hits(atomicLoad(&ccd.intersection_count));
    for (var index = first; index < end; index += WIDE_BLOCK) {
        let ids = hits[index].ids;
        join_groups(ids.x, ids.y);
        join_groups(ids.z, ids.w);
        join_groups(ids.z, hits[index].fifth_id);
    }
    storageBarrier();
    for (var index = first; index < end; index += WIDE_BLOCK) {
        let pull = vec4i(vec3i(round(hits[index].push * PULL_UNITS)), 0);
        add_to_sums(root_of(hits[index].ids.x), pull);
        add_to_sums(root_of(hits[index].ids.z), -pull);
    }
    storageBarrier();
    for (var index = first; index < end; index += WIDE_BLOCK) {
        let roots = vec2u(root_of(hits[index].ids.x), root_of(hits[index].ids.z));
        let way = (sums_of(roots.x) - sums_of(roots.y)).xyz;
        hits[index].push = safe_normalize(select(way, hits[index].push, roots.x == roots.y));
    }
    storageBarrier();
    for (var index = first; index < end; index += WIDE_BLOCK) {
        for (var k = 0u; k < 4u; k++) {
            ungroup(hits[index].ids[k]);
        }
        ungroup(hits[index].fifth_id);
    }
}
