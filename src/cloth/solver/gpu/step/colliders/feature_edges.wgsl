// Once a substep, where cloth is coarse for a collider: keeps the cloth's triangles off the collider's
// feature edges.
//
// Each particle works out the triangles around it and takes only its own correction, so no particle is
// written here. A limit that another triangle has met already adds nothing, which lets triangles share a
// corner.
#import bevy_drape::abi::{BLOCK, DEFORMING, LEAST_LENGTH, LEAVING_SPEED, PLANE, Particle, SweptCollider}
#import bevy_drape::bindings::{
    cloth_of, cloths, enter_cloth, fan_of, inputs, is_in_substep, own_cloth, particles, rests, substep_seconds, words,
}
#import bevy_drape::bvh::{BvhNode, bvh_node_at, bvh_subtree_end, next_bvh_node}
#import bevy_drape::collider_broad_phase::{box_of, next_candidate, reach_of, run_broad_phase}
#import bevy_drape::collider_buffer::collider_at
#import bevy_drape::collider_response::add_response
#import bevy_drape::contact_sums::take_corrections
#import bevy_drape::feature_edge_contact::{Facet, feature_edge_contact}
#import bevy_drape::maths::{contact_correction, safe_normalize}
#import bevy_drape::posed_collider::{
    PosedCollider, own_clearance, path_past, pose_collider, sized_for_part, substep_part, to_local, to_world,
}
#import bevy_drape::scratch::{hand_vector_over, origin_of}

// A thread's particle, and how far other cloth and the feature edges have pushed it. The contacts leave no registers for it.
struct Corner {
    particle: Particle,
    by_cloth: vec3f,
    id: u32,
    pushed: vec3f,
}

var<workgroup> corners: array<Corner, BLOCK>;

// A box and a slab, each of which holds all that a facet comes near in the substep.
struct SweptFacet {
    center: vec3f,
    half_size: vec3f,
    normal: vec3f,
    level: f32,
    half_depth: f32,
}

fn sweep(facet: Facet, margin: f32) -> SweptFacet {
    let starts = facet.starts;
    let ends = starts + facet.motions;
    let low = min(min(min(starts[0], ends[0]), min(starts[1], ends[1])), min(starts[2], ends[2]));
    let high = max(max(max(starts[0], ends[0]), max(starts[1], ends[1])), max(starts[2], ends[2]));
    let normal = safe_normalize(cross(starts[1] - starts[0], starts[2] - starts[0]));
    let rises = normal * facet.motions;
    let fall = min(min(rises.x, rises.y), min(rises.z, 0.0));
    let rise = max(max(rises.x, rises.y), max(rises.z, 0.0));
    return SweptFacet(
        0.5 * (low + high),
        0.5 * (high - low) + margin,
        normal,
        dot(normal, starts[0]) + 0.5 * (fall + rise),
        0.5 * (rise - fall) + margin,
    );
}

fn overlaps(swept: SweptFacet, node: BvhNode) -> bool {
    let depth = dot(abs(swept.normal), node.half_size) + swept.half_depth;
    return all(abs(node.center - swept.center) <= node.half_size + swept.half_size)
        && abs(dot(swept.normal, node.center) - swept.level) <= depth;
}

// Whether a feature edge under `node` could reach a triangle of this size whose corners keep clear. A
// surface that turns by θ under a chord rises over it by a quarter of θ times its length.
fn stands_out(node: BvhNode, collider: SweptCollider, size: f32, clearance: f32) -> bool {
    let scale = max(abs(collider.scale), vec3f(LEAST_LENGTH));
    let least = min(min(scale.x, scale.y), scale.z);
    // On a ball of triangles, the turn per metre is two thirds of the curvature.
    let rounding = 1.5 * node.sharpness.y * size / least;
    // An uneven scale can sharpen a feature edge by as much.
    let unevenness = max(max(scale.x, scale.y), scale.z) / least;
    let turn = min(unevenness * max(node.sharpness.x, rounding), 4.0);
    return 0.25 * size * turn > clearance || collider.radius > 0.0;
}

fn sized_at(index: u32) -> SweptCollider {
    return sized_for_part(collider_at(index), substep_part());
}

// The next leaf from `entry` on whose feature edge a facet may touch, or else `end`.
fn next_leaf(facet: Facet, size: f32, index: u32, entry: u32, end: u32) -> u32 {
    let collider = sized_at(index);
    let swept = sweep(facet, collider.radius + own_clearance(size));
    var at = entry;
    while at < end {
        let node = bvh_node_at(at, collider.scale);
        let enters = overlaps(swept, node) && stands_out(node, collider, size, own_clearance(size));
        if enters && node.is_leaf {
            break;
        }
        at = next_bvh_node(at, enters);
    }
    return at;
}

// A triangle in a collider's frame.
fn facet_of(first: Particle, second: Particle, third: Particle, sized: SweptCollider, posed: PosedCollider) -> Facet {
    let paths = array(path_past(sized, posed, first), path_past(sized, posed, second), path_past(sized, posed, third));
    return Facet(
        mat3x3f(paths[0].start, paths[1].start, paths[2].start),
        mat3x3f(paths[0].motion, paths[1].motion, paths[2].motion),
        vec3f(first.inverse_mass, second.inverse_mass, third.inverse_mass),
    );
}

// How much further the feature edges of the collider `index` push a thread's particle.
fn limit_fan(lane: u32, index: u32, posed: PosedCollider) -> vec3f {
    let root = collider_at(index).first_entry;
    var further = vec3f();
    var entry = root;
    // One loop takes the triangles and their leaves. Compilers hoist work out of nested ones, until no register is left.
    let fan = fan_of(corners[lane].id);
    for (var word = fan + 1u; word < fan + 1u + 2u * words[fan];) {
        let own = corners[lane].particle;
        let second = particles[cloths[own_cloth()].first_particle + words[word]];
        let third = particles[cloths[own_cloth()].first_particle + words[word + 1u]];
        let size = max(max(own.size, second.size), third.size);
        let facet = facet_of(own, second, third, sized_at(index), posed);
        let end = select(bvh_subtree_end(root), 0u, size <= collider_at(index).finest_edge_cell);
        entry = next_leaf(facet, size, index, entry, end);
        if entry < end {
            let leaving = LEAVING_SPEED * substep_seconds();
            let contact = feature_edge_contact(facet, entry, sized_at(index), own_clearance(size), leaving);
            let sum = to_local(posed, corners[lane].pushed) + further;
            let motion = facet.motions[0] + to_local(posed, corners[lane].by_cloth) + sum;
            let owed = contact.push - max(dot(sum, contact.normal), 0.0);
            let depth = max(max(owed, contact.least - dot(motion, contact.normal)), 0.0);
            if any(contact.normal != vec3f()) {
                further += contact_correction(motion, contact.normal, depth, posed.friction);
            }
            entry = bvh_subtree_end(entry);
        }
        if entry >= end {
            entry = root;
            word += 2u;
        }
    }
    return to_world(posed, further);
}

@compute @workgroup_size(BLOCK)
fn collide_feature_edges(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = group.x * BLOCK;
    if !is_in_substep(first) {
        return;
    }
    enter_cloth(cloth_of(first));
    run_broad_phase(first, first + rests[group.x].count, lane);
    let id = first + lane;
    if !is_in_substep(id) {
        return;
    }
    // Other cloth pushes first, so that it cannot undo the limits.
    corners[lane] = Corner(particles[id], take_corrections(id, particles[id].size), id, vec3f());
    for (var index = 0u; index < inputs.collider_count; index++) {
        let origin = origin_of(first);
        index = next_candidate(box_of(corners[lane].particle, origin, reach_of(corners[lane].particle)), index);
        if index < inputs.collider_count && collider_at(index).kind != PLANE && collider_at(index).kind != DEFORMING {
            let posed = pose_collider(collider_at(index), origin);
            let further = limit_fan(lane, index, posed);
            var corner = corners[lane];
            corner.pushed += further;
            corners[lane] = corner;
            add_response(collider_at(index), posed.center, corner.id, corner.particle, further / substep_seconds());
        }
    }
    hand_vector_over(corners[lane].id, (corners[lane].by_cloth + corners[lane].pushed) / substep_seconds());
}
