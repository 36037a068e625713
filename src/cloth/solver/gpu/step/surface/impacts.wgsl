// One round of continuous collision detection (CCD): finds the *impacts*, the pairs that the trajectories
// cannot be shown to keep apart. `impact_zones.wgsl` resolves them, and the next round looks at whatever that
// changed.
#define_import_path bevy_drape::surface_impacts

#import bevy_drape::abi::{
    CCD_FLOOR, CCD_PUSH_ROUNDS, CCD_SOFT_FLOOR, NONE, SurfaceHit, SurfaceTriangle, TOUCHING_DISTANCE,
}
#import bevy_drape::bindings::cloths
#import bevy_drape::surface_broad_phase::{NEAR_LEVELS, levels_from, start_search}
#import bevy_drape::surface_closest_points::{closest_points, time_of_impact}
#import bevy_drape::surface_impact_zones::{PUSH_UNITS, urgency_of}
#import bevy_drape::surface_pairs::{Pair, has_pair, is_rerouted, reach_of, start_walk, take_pair}
#import bevy_drape::surface_state::{
    IN_IMPACT, MEMBER, NEAR, ccd, ccd_round, first_member, hit_capacity, hits, island_bit, join_groups,
    trajectories, triangles,
}

fn record_impact(slot: u32, ids: vec4u, weights: vec4f, push: vec3f) {
    atomicOr(&ccd.unsettled_islands[island_bit(slot).x], island_bit(slot).y);
    let place = atomicAdd(&ccd.impact_count, 1u);
    let is_pushed = ccd_round() < CCD_PUSH_ROUNDS;
    if is_pushed && place < hit_capacity() {
        hits[place] = SurfaceHit(ids, weights, push, NONE);
    }
    for (var k = 0u; k < 4u; k++) {
        if (atomicOr(&trajectories[ids[k]].substep_flags, MEMBER | IN_IMPACT) & MEMBER) == 0u {
            atomicStore(&ccd.words[first_member() + atomicAdd(&ccd.member_count, 1u)], ids[k]);
        }
        if is_pushed {
            atomicAdd(&trajectories[ids[k]].sums[3], i32(ceil(abs(weights[k]) * urgency_of(push) * PUSH_UNITS)));
        } else {
            join_groups(ids.x, ids[k]);
        }
    }
}

// After the first round, a pair needs another check if it has changed. Within an impact zone only pins can
// force one, and nothing can be done about those.
fn is_open(ids: vec4u) -> bool {
    let zones = vec3u(trajectories[ids.y].zone, trajectories[ids.z].zone, trajectories[ids.w].zone);
    return (trajectories[ids.x].rerouted_for == ccd_round() || is_rerouted(ids.yzw))
        && any(zones != vec3u(trajectories[ids.x].zone));
}

fn check_pair(slot: u32, pair: Pair, reach: f32, is_soft: bool) {
    let time = time_of_impact(pair.start, pair.motion, pair.has_edges, CCD_FLOOR * reach);
    if time <= 1.0 || is_soft {
        let closest = closest_points(pair.start + pair.motion * min(time, 1.0), pair.has_edges);
        let gap = dot((pair.start + pair.motion) * closest.weights.yzw, closest.normal);
        let held = min(CCD_SOFT_FLOOR * reach, closest_points(pair.start, pair.has_edges).distance);
        let depth = select(2.0 * CCD_FLOOR * reach, held, is_soft) - gap;
        if time <= 1.0 || (depth > 0.0 && closest.distance > TOUCHING_DISTANCE) {
            record_impact(slot, pair.ids, closest.weights, max(depth, 0.0) * closest.normal);
        }
    }
}

// The triangle with a box that meets the hashed box of every triangle that it can now come near.
fn as_rerouted(hashed: SurfaceTriangle) -> SurfaceTriangle {
    var own = hashed;
    let range = cloths[own.cloth_tag - 1u].surface_thickness + bitcast<f32>(atomicLoad(&ccd.deviation));
    own.low = own.high;
    own.high = hashed.low;
    for (var k = 0u; k < 3u; k++) {
        let start = trajectories[own.corners[k]].start;
        let end = start + trajectories[own.corners[k]].motion;
        own.low = min(own.low, min(start, end) - range);
        own.high = max(own.high, max(start, end) + range);
    }
    return own;
}

// The far coarser levels. Their triangles cannot search for this one, so this one always looks whether they changed.
fn far_levels(index: u32) -> u32 {
    return levels_from(triangles[index].level + NEAR_LEVELS + 1u);
}

// Whether a triangle has pairs to check in a round after the first.
fn is_due(index: u32) -> bool {
    return triangles[index].level != NONE && (is_rerouted(triangles[index].corners) || far_levels(index) != 0u);
}

// For a triangle that is in the hash.
fn find_impacts_of(index: u32) {
    var own = triangles[index];
    let is_first = ccd_round() == 0u;
    let has_changed = is_rerouted(own.corners);
    var levels = far_levels(index);
    if has_changed || levels != 0u {
        own = as_rerouted(own);
    }
    if has_changed {
        levels = levels_from(max(own.level, NEAR_LEVELS) - NEAR_LEVELS);
    } else if is_first && (atomicLoad(&trajectories[own.corners.x].substep_flags) & NEAR) != 0u {
        levels = levels_from(own.level);
    }
    if levels == 0u {
        return;
    }
    let search = start_search(index, own, levels, !has_changed);
    var walk = start_walk(search, select(CCD_FLOOR, CCD_SOFT_FLOOR, is_first), true);
    while has_pair(&walk) {
        let pair = take_pair(&walk);
        if is_first || is_open(pair.ids) {
            let reach = reach_of(&walk, pair);
            if reach > 0.0 {
                check_pair(own.cloth_tag - 1u, pair, reach, is_first);
            }
        }
    }
}
