// One triangle against one feature edge.
//
// As the substep begins, a plane parts the two. Two limits along its normal follow. The *soft* one holds the
// triangle at the clearance, and shares that push among the corners as a lever does. It looks at all three
// edges, since a triangle that lies along the feature edge would rock on its closest point alone. The *hard*
// one keeps every corner on its side of the plane, so that the feature edge cannot get through however the
// triangle turns.
#define_import_path bevy_drape::feature_edge_contact

#import bevy_drape::abi::{
    GREATEST_LEVERAGE, HARD_LIMIT_SHARE, LEAST_LENGTH, LEAST_OUTWARD_SHARE, ON_EDGE_DISTANCE,
    PARALLEL_SINE_SQUARED, SweptCollider, TINY,
}
#import bevy_drape::bvh::bvh_leaf_point
#import bevy_drape::maths::{along_surface, from_segment, safe_normalize}

// A triangle during one substep, in a collider's frame. A link has its far end twice.
struct Facet {
    starts: mat3x3f,
    motions: mat3x3f,
    inverse_masses: vec3f,
}

// Along `normal`, corner 0 must move at least `least`, and be pushed at least by `push`. The normal is
// zero if there is no contact.
struct FeatureEdgeContact {
    normal: vec3f,
    least: f32,
    push: f32,
}

struct ClosestPoints {
    // The barycentric weights of the triangle's point.
    barycentric: vec3f,
    // From the feature edge's point to the triangle's. Zero if the feature edge pierces the triangle.
    gap: vec3f,
}

fn closer(first: ClosestPoints, second: ClosestPoints) -> ClosestPoints {
    let is_closer = dot(second.gap, second.gap) < dot(first.gap, first.gap);
    return ClosestPoints(select(first.barycentric, second.barycentric, is_closer), select(first.gap, second.gap, is_closer));
}

// The barycentric weights of the point of the triangle's plane under `tip`, and the tip's height in lengths
// of `normal`.
fn project(corners: mat3x3f, normal: vec3f, tip: vec3f) -> vec4f {
    let products = mat4x3f(
        cross(corners[2] - corners[1], tip - corners[1]),
        cross(corners[0] - corners[2], tip - corners[2]),
        cross(corners[1] - corners[0], tip - corners[0]),
        tip - corners[0],
    );
    return normal * products / dot(normal, normal);
}

// `first` and `second` are the barycentric weights of the two ends of the triangle's edge.
fn closest_on_edge(corners: mat3x3f, first: vec3f, second: vec3f, start: vec3f, end: vec3f) -> ClosestPoints {
    let feature_edge = end - start;
    let edge = corners * (second - first);
    let arm = corners * first - start;
    let feature_square = dot(feature_edge, feature_edge);
    let square = dot(edge, edge);
    let both = dot(edge, feature_edge);
    let skew = max(square * feature_square - both * both, PARALLEL_SINE_SQUARED * square * feature_square + TINY);
    let guess = saturate((both * dot(feature_edge, arm) - dot(edge, arm) * feature_square) / skew);
    let on_feature = saturate((both * guess + dot(feature_edge, arm)) / max(feature_square, TINY));
    let on_edge = saturate((both * on_feature - dot(edge, arm)) / max(square, TINY));
    return ClosestPoints(mix(first, second, on_edge), arm + on_edge * edge - on_feature * feature_edge);
}

// The closest points under the end `tip` of a feature edge, whose other end is `tail`. They are far apart if the triangle is
// not there.
fn closest_under(corners: mat3x3f, tip: vec3f, tail: vec3f) -> ClosestPoints {
    var points = ClosestPoints(vec3f(1.0, 0.0, 0.0), vec3f(1e15));
    let normal = cross(corners[1] - corners[0], corners[2] - corners[1]);
    if dot(normal, normal) > TINY {
        let near = project(corners, normal, tip);
        let far = project(corners, normal, tail);
        if all(near.xyz >= vec3f()) {
            points = ClosestPoints(near.xyz, -near.w * normal);
        }
        if (near.w > 0.0) != (far.w > 0.0) && all(mix(near.xyz, far.xyz, near.w / (near.w - far.w)) >= vec3f()) {
            points = ClosestPoints();
        }
    }
    return points;
}

// The closest points to one of the triangle's three edges, and then under either end of the feature edge. All five at once
// would take 30 registers.
fn candidate(corners: mat3x3f, ends: mat2x3f, index: u32) -> ClosestPoints {
    var points = ClosestPoints();
    if index < 3u {
        let first = vec3f(vec3u(index) == vec3u(0u, 1u, 2u));
        points = closest_on_edge(corners, first, first.zxy, ends[0], ends[1]);
    } else {
        points = closest_under(corners, select(ends[1], ends[0], index == 3u), select(ends[0], ends[1], index == 3u));
    }
    return points;
}

fn side_towards(wing: vec3f, along: vec3f) -> vec3f {
    let side = along_surface(wing, along);
    return side / max(length(side), LEAST_LENGTH);
}

// Turns a direction that leans over one of the feature edge's faces into that face's normal: otherwise cloth
// that slides over the face would trip on the edge. It gives zero for a direction into the collider, so that
// cloth which is caught in there can leave.
fn outward_of(feature_edge: mat4x3f, direction: vec3f) -> vec3f {
    let along = safe_normalize(feature_edge[1] - feature_edge[0]);
    let first = side_towards(feature_edge[2] - feature_edge[1], along);
    let second = side_towards(feature_edge[3] - feature_edge[1], along);
    let is_between = dot(cross(first, direction), along) * dot(cross(direction, second), along) > 0.0;
    var outward = direction - first * max(dot(direction, first), 0.0);
    outward -= second * max(dot(outward, second), 0.0);
    let leads_in = (is_between && dot(direction, first + second) > 0.0) || length(outward) <= LEAST_OUTWARD_SHARE;
    return select(safe_normalize(outward), vec3f(), leads_in);
}

// The feature edge is the leaf at `entry` of the collider's BVH. `leaving` is the furthest that the substep takes a triangle
// that starts too near.
fn feature_edge_contact(
    facet: Facet,
    entry: u32,
    collider: SweptCollider,
    clearance: f32,
    leaving: f32,
) -> FeatureEdgeContact {
    let radius = collider.radius;
    let ends = mat2x3f(bvh_leaf_point(entry, 0u, collider.scale), bvh_leaf_point(entry, 1u, collider.scale));
    // A link has no face. With a count that varies, no compiler unrolls the loops and keeps all candidates after all.
    let count = select(5u, 3u, all(facet.starts[1] == facet.starts[2]));
    var found = ClosestPoints(vec3f(), vec3f(1e16));
    for (var index = 0u; index < count; index++) {
        found = closer(found, candidate(facet.starts, ends, index));
    }
    let apart = length(found.gap);
    let motions = facet.motions;
    let stride = max(max(length(motions[0]), length(motions[1])), length(motions[2]));
    var is_near = apart > ON_EDGE_DISTANCE && apart <= radius + clearance + stride;
    // A triangle that a pin holds inside could never clear the collider, and would stretch in trying.
    for (var k = 0u; k < 3u; k++) {
        is_near &= facet.inverse_masses[k] != 0.0 || length(from_segment(facet.starts[k], ends[0], ends[1])) >= radius;
    }
    var contact = FeatureEdgeContact();
    if is_near {
        let wings = mat2x3f(bvh_leaf_point(entry, 2u, collider.scale), bvh_leaf_point(entry, 3u, collider.scale));
        contact.normal = outward_of(mat4x3f(ends[0], ends[1], wings[0], wings[1]), found.gap / apart);
        let rises = contact.normal * facet.motions;
        let levels = contact.normal * facet.starts;
        let height = max(levels.x - dot(found.barycentric, levels) + dot(found.gap, contact.normal), apart);
        contact.least = min(radius + HARD_LIMIT_SHARE * clearance - height, 0.0);
        for (var index = 0u; index < count; index++) {
            let point = candidate(facet.starts, ends, index);
            let need = min(radius + clearance - length(point.gap), leaving) - dot(point.barycentric, rises);
            let weights = point.barycentric * facet.inverse_masses;
            let leverage = min(weights.x / max(dot(weights, point.barycentric), TINY), GREATEST_LEVERAGE);
            contact.push = max(contact.push, need * leverage);
        }
    }
    return contact;
}
