// Closest points and time of impact of a pair: a vertex and a triangle, or two edges. Its four particles are
// given as the last three from the first, so that only relative motion counts.
#define_import_path bevy_drape::surface_closest_points

#import bevy_drape::abi::{
    CCD_ADVANCE_SHARE, CCD_KEPT_SHARE, CCD_LEAST_ROOM, CCD_MOST_ADVANCES, TINY, TOUCHING_DISTANCE,
}
#import bevy_drape::maths::safe_length
#import bevy_drape::portable::is_finite

struct ClosestPoints {
    // Barycentric weights, negated on the second side. The gap is the sum of the particles' positions by these.
    weights: vec4f,
    // From the second side to the first.
    normal: vec3f,
    distance: f32,
}

fn edge_weights(others: mat3x3f) -> vec4f {
    let own = others[0];
    let start = others[1];
    let other = others[2] - start;
    let normal = cross(own, other);
    let both = dot(own, other);
    // By cross products, which stay exact for edges that are nearly parallel.
    let first = saturate(dot(cross(start, other), normal) / max(dot(normal, normal), TINY));
    let along_other = saturate((both * first - dot(start, other)) / max(dot(other, other), TINY));
    let along_own = saturate((both * along_other + dot(start, own)) / max(dot(own, own), TINY));
    return vec4f(1.0 - along_own, along_own, along_other - 1.0, -along_other);
}

fn dots(first: mat3x3f, second: mat3x3f) -> vec3f {
    return vec3f(dot(first[0], second[0]), dot(first[1], second[1]), dot(first[2], second[2]));
}

fn triangle_weights(corners: mat3x3f) -> vec4f {
    let edges = mat3x3f(corners[1], corners[2], corners[0]) - corners;
    let along = saturate(-dots(corners, edges) / max(dots(edges, edges), vec3f(TINY)));
    let gaps = corners + mat3x3f(edges[0] * along.x, edges[1] * along.y, edges[2] * along.z);
    let squares = dots(gaps, gaps);
    let later = select(vec3f(0.0, 0.0, 1.0), vec3f(0.0, 1.0, 0.0), squares.y <= squares.z);
    let is_closest = select(later, vec3f(1.0, 0.0, 0.0), squares.x <= min(squares.y, squares.z));
    let on_edge = is_closest * (1.0 - along) + (is_closest * along).zxy;

    let areas = cross(edges[0], edges[1]) * mat3x3f(
        cross(corners[1], edges[1]), cross(corners[2], edges[2]), cross(corners[0], edges[0]),
    );
    let inside = areas / max(areas.x + areas.y + areas.z, TINY);
    return vec4f(1.0, -select(on_edge, inside, all(areas > vec3f(TINY))));
}

fn closest_points(others: mat3x3f, has_edges: bool) -> ClosestPoints {
    let weights = select(triangle_weights(others), edge_weights(others), has_edges);
    let gap = others * weights.yzw;
    let apart = safe_length(gap);
    return ClosestPoints(weights, gap / apart, apart);
}

// How far all of the first side lies beyond all of the second, along `normal`.
fn separation(others: mat3x3f, has_edges: bool, normal: vec3f) -> f32 {
    let heights = normal * others;
    let further = max(heights.y, heights.z);
    return select(-max(heights.x, further), min(heights.x, 0.0) - further, has_edges);
}

// CCD by conservative advancement: the share of `motion` up to which a pair is shown to stay apart. It is over
// one if the pair gets to the end, and ends no nearer than `least_gap` or than it began.
//
// Particles move in straight lines, so a plane that parts the two sides at two times parts them at
// all times between. That holds for any plane, however badly rounding chose it. Where one does not
// last to the end, the pair advances most of the way to it and takes a new one.
fn time_of_impact(start: mat3x3f, motion: mat3x3f, has_edges: bool, least_gap: f32) -> f32 {
    var time = 0.0;
    var least = least_gap;
    for (var advance = 0u; advance < CCD_MOST_ADVANCES; advance++) {
        let now = start + motion * time;
        let nearest = closest_points(now, has_edges);
        let apart = separation(now, has_edges, nearest.normal);
        let apart_at_end = separation(start + motion, has_edges, nearest.normal);
        let is_first = advance == 0u;
        least = select(least, min(least, CCD_KEPT_SHARE * nearest.distance), is_first);
        let has_room = apart > CCD_LEAST_ROOM * least;
        let has_sides = nearest.distance > TOUCHING_DISTANCE && is_finite(nearest.distance);
        if (has_room && apart_at_end >= least) || (is_first && !has_sides) {
            time = 2.0;
        }
        if !has_room || time >= 1.0 {
            break;
        }
        let usable = CCD_ADVANCE_SHARE * apart;
        let used = apart - apart_at_end;
        time = select(time + (1.0 - time) * usable / used, 1.0, used <= usable);
    }
    return time;
}
