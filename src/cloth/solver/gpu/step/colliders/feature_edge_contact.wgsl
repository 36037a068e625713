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
    PARALLEL_SINE_SQUARED, TINY,
}
#import bevy_drape::maths::{along_surface, safe_normalize}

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
    if dot(second.gap, second.gap) < dot(first.gap, first.gap) {
        return second;
    }
    return first;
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

// The closest points to each of the triangle's edges, and under each end of the feature edge.
fn closest_candidates(corners: mat3x3f, start: vec3f, end: vec3f) -> array<ClosestPoints, 5> {
    let axes = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    var under_start = ClosestPoints(axes[0], vec3f(1e15));
    var under_end = under_start;
    let normal = cross(corners[1] - corners[0], corners[2] - corners[1]);
    if dot(normal, normal) > TINY {
        let first = project(corners, normal, start);
        let last = project(corners, normal, end);
        if all(first.xyz >= vec3f()) {
            under_start = ClosestPoints(first.xyz, -first.w * normal);
        }
        if all(last.xyz >= vec3f()) {
            under_end = ClosestPoints(last.xyz, -last.w * normal);
        }
        if (first.w > 0.0) != (last.w > 0.0)
            && all(mix(first.xyz, last.xyz, first.w / (first.w - last.w)) >= vec3f()) {
            under_end = ClosestPoints();
        }
    }
    return array(
        closest_on_edge(corners, axes[0], axes[1], start, end),
        closest_on_edge(corners, axes[1], axes[2], start, end),
        closest_on_edge(corners, axes[2], axes[0], start, end),
        under_start,
        under_end,
    );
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
    if (is_between && dot(direction, first + second) > 0.0) || length(outward) <= LEAST_OUTWARD_SHARE {
        return vec3f();
    }
    return normalize(outward);
}

// `leaving` is the furthest that the substep takes a triangle that starts too near.
fn feature_edge_contact(
    facet: Facet,
    feature_edge: mat4x3f,
    radius: f32,
    clearance: f32,
    leaving: f32,
) -> FeatureEdgeContact {
    var points = closest_candidates(facet.starts, feature_edge[0], feature_edge[1]);
    let found = closer(closer(closer(closer(points[0], points[1]), points[2]), points[3]), points[4]);
    let apart = length(found.gap);
    let motions = facet.motions;
    let stride = max(max(length(motions[0]), length(motions[1])), length(motions[2]));
    if apart <= ON_EDGE_DISTANCE || apart > radius + clearance + stride {
        return FeatureEdgeContact();
    }
    // A triangle that a pin holds inside could never clear the collider, and would stretch in trying.
    for (var k = 0u; k < 3u; k++) {
        let arm = facet.starts[k] - feature_edge[0];
        let edge = feature_edge[1] - feature_edge[0];
        let gap = arm - edge * saturate(dot(arm, edge) / max(dot(edge, edge), TINY));
        if facet.inverse_masses[k] == 0.0 && length(gap) < radius {
            return FeatureEdgeContact();
        }
    }
    let normal = outward_of(feature_edge, found.gap / apart);
    let rises = normal * facet.motions;
    let levels = normal * facet.starts;

    let height = max(levels.x - dot(found.barycentric, levels) + dot(found.gap, normal), apart);
    var push = 0.0;
    for (var index = 0u; index < 5u; index++) {
        let point = points[index];
        let need = min(radius + clearance - length(point.gap), leaving) - dot(point.barycentric, rises);
        let weights = point.barycentric * facet.inverse_masses;
        let leverage = min(weights.x / max(dot(weights, point.barycentric), TINY), GREATEST_LEVERAGE);
        push = max(push, need * leverage);
    }
    return FeatureEdgeContact(normal, min(radius + HARD_LIMIT_SHARE * clearance - height, 0.0), push);
}
