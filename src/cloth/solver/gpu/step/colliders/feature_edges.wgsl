// Once a substep, where cloth is coarse for a collider: keeps the cloth's triangles off the collider's
// feature edges.
//
// Each particle works out the triangles around it and takes only its own correction, so no particle is
// written here. A limit that another triangle has met already adds nothing, which lets triangles share a
// corner.
#import bevy_drape::abi::{BLOCK, DEFORMING, LEAST_LENGTH, LEAVING_SPEED, PLANE, SweptCollider}
#import bevy_drape::bindings::{
    cloth_of, cloths, enter_cloth, fan_of, inputs, is_in_substep, own_cloth, particles, substep_seconds, words,
}
#import bevy_drape::bvh::{BvhNode, bvh_leaf_point, bvh_node_at, bvh_subtree_end, next_bvh_node}
#import bevy_drape::collider_broad_phase::{next_candidate, run_broad_phase}
#import bevy_drape::collider_buffer::collider_at
#import bevy_drape::collider_response::add_response
#import bevy_drape::contact_sums::take_corrections
#import bevy_drape::feature_edge_contact::{Facet, feature_edge_contact}
#import bevy_drape::maths::{contact_correction, safe_normalize}
#import bevy_drape::posed_collider::{PosedCollider, own_clearance, path_of, pose_collider}
#import bevy_drape::scratch::{hand_vector_over, origin_of}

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

// How far feature edges move corner 0 of a triangle, in the collider's frame. Other cloth has moved it
// `by_cloth`, and earlier feature edges by `pushed`, which the result includes.
fn limit_facet(
    ids: vec3u,
    collider: SweptCollider,
    posed: PosedCollider,
    by_cloth: vec3f,
    pushed: vec3f,
) -> vec3f {
    let corners = array(particles[ids.x], particles[ids.y], particles[ids.z]);
    let size = max(max(corners[0].size, corners[1].size), corners[2].size);
    if size <= collider.finest_edge_cell {
        return pushed;
    }
    let paths = array(
        path_of(posed, corners[0]), path_of(posed, corners[1]), path_of(posed, corners[2]),
    );
    let facet = Facet(
        mat3x3f(paths[0].start, paths[1].start, paths[2].start),
        mat3x3f(paths[0].motion, paths[1].motion, paths[2].motion),
        vec3f(corners[0].inverse_mass, corners[1].inverse_mass, corners[2].inverse_mass),
    );
    let clearance = own_clearance(size);
    let leaving = LEAVING_SPEED * substep_seconds();
    let swept = sweep(facet, collider.radius + clearance);
    var sum = pushed;
    var entry = collider.first_entry;
    for (let end = bvh_subtree_end(entry); entry < end;) {
        let node = bvh_node_at(entry, collider.scale);
        let enters = overlaps(swept, node) && stands_out(node, collider, size, clearance);
        if enters && node.is_leaf {
            let edge = mat4x3f(
                bvh_leaf_point(entry, 0u, collider.scale),
                bvh_leaf_point(entry, 1u, collider.scale),
                bvh_leaf_point(entry, 2u, collider.scale),
                bvh_leaf_point(entry, 3u, collider.scale),
            );
            let contact = feature_edge_contact(facet, edge, collider.radius, clearance, leaving);
            let motion = paths[0].motion + by_cloth + sum;
            let owed = contact.push - max(dot(sum, contact.normal), 0.0);
            let depth = max(max(owed, contact.least - dot(motion, contact.normal)), 0.0);
            if any(contact.normal != vec3f()) {
                sum += contact_correction(motion, contact.normal, depth, posed.friction);
            }
        }
        entry = next_bvh_node(entry, enters && !node.is_leaf);
    }
    return sum;
}

@compute @workgroup_size(BLOCK)
fn collide_feature_edges(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = group.x * BLOCK;
    if !is_in_substep(first) {
        return;
    }
    enter_cloth(cloth_of(first));
    let id = first + lane;
    let reach = run_broad_phase(id);
    if !is_in_substep(id) {
        return;
    }
    let fan = fan_of(id);
    // Other cloth pushes first, so that it cannot undo the limits.
    let by_cloth = take_corrections(id, particles[id].size);
    var pushed = vec3f();
    let end = select(inputs.collider_count, 0u, particles[id].inverse_mass == 0.0);
    for (var index = next_candidate(reach, 0u, end); index < end; index = next_candidate(reach, index + 1u, end)) {
        let collider = collider_at(index);
        if collider.kind == PLANE || collider.kind == DEFORMING {
            continue;
        }
        let posed = pose_collider(collider, origin_of(id));
        let before = pushed * posed.world_from_local;
        var sum = before;
        for (var triangle = 0u; triangle < words[fan]; triangle++) {
            let others = vec2u(words[fan + 1u + 2u * triangle], words[fan + 2u + 2u * triangle]);
            let ids = vec3u(id, cloths[own_cloth()].first_particle + others);
            sum = limit_facet(ids, collider, posed, by_cloth * posed.world_from_local, sum);
        }
        pushed = posed.world_from_local * sum;
        add_response(index, posed.center, id, particles[id], posed.world_from_local * (sum - before) / substep_seconds());
    }
    hand_vector_over(id, (by_cloth + pushed) / substep_seconds());
}
