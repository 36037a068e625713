// Walks the pairs between a triangle and those that its search gives. Each vertex and each edge
// belongs to one triangle, so each pair comes up once.
#define_import_path bevy_drape::surface_pairs

#import bevy_drape::abi::{INTERSECTING, NONE, REST_SHARE, SEAM_DISTANCE, SEWN, SurfaceTriangle, TORN_LOOSE}
#import bevy_drape::bindings::{are_one_family, cloths, cloths_touch}
#import bevy_drape::surface_broad_phase::{NEAR_LEVELS, Search, next_triangle}
#import bevy_drape::surface_closest_points::closest_points
#import bevy_drape::surface_state::{ccd_round, gap_between, trajectories, triangles}

// For each axis, the least and the greatest on the path of each corner.
struct Spans {
    low: mat3x3f,
    high: mat3x3f,
}

// A vertex and a triangle, or two edges.
struct Pair {
    ids: vec4u,
    has_edges: bool,
    // The last three particles from the first, as `closest_points.wgsl` takes them.
    start: mat3x3f,
    motion: mat3x3f,
}

struct Walk {
    search: Search,
    spans: Spans,
    // The share of the thickness within which pairs are wanted.
    range: f32,
    // Whether to leave pairs with a rerouted triangle of a near level to that one, or to the earlier of two.
    yields: bool,
    other: vec3u,
    other_tag: u32,
    thickness: f32,
    // The pairs still to give: three bits for the own triangle's vertices, three for the other's, and nine
    // for edges.
    pairs: u32,
}

fn is_rerouted(corners: vec3u) -> bool {
    let rounds = vec3u(
        trajectories[corners.x].rerouted_for,
        trajectories[corners.y].rerouted_for,
        trajectories[corners.z].rerouted_for,
    );
    return any(rounds == vec3u(ccd_round()));
}

fn least(first: mat3x3f, second: mat3x3f) -> mat3x3f {
    return mat3x3f(min(first[0], second[0]), min(first[1], second[1]), min(first[2], second[2]));
}

fn greatest(first: mat3x3f, second: mat3x3f) -> mat3x3f {
    return mat3x3f(max(first[0], second[0]), max(first[1], second[1]), max(first[2], second[2]));
}

fn starts_from(base: u32, ids: vec3u) -> mat3x3f {
    return mat3x3f(gap_between(base, ids.x), gap_between(base, ids.y), gap_between(base, ids.z));
}

fn motions_from(base: u32, ids: vec3u) -> mat3x3f {
    let own = trajectories[base].motion;
    return mat3x3f(
        trajectories[ids.x].motion - own, trajectories[ids.y].motion - own, trajectories[ids.z].motion - own,
    );
}

// A triangle's spans, as seen from the particle `base`.
fn spans_of(base: u32, corners: vec3u) -> Spans {
    let start = transpose(starts_from(base, corners));
    let end = start + transpose(motions_from(base, corners));
    return Spans(least(start, end), greatest(start, end));
}

fn turned(values: mat3x3f) -> mat3x3f {
    return mat3x3f(values[0].yzx, values[1].yzx, values[2].yzx);
}

// From corners to the edges that start at them, and from those to the whole triangle.
fn widened(spans: Spans) -> Spans {
    return Spans(least(spans.low, turned(spans.low)), greatest(spans.high, turned(spans.high)));
}

fn bits_of(flags: vec3<bool>) -> u32 {
    return u32(flags.x) | (u32(flags.y) << 1u) | (u32(flags.z) << 2u);
}

// Which of `all_of` come within `range` of entry `k` of `one_of`.
fn near_bits(all_of: Spans, one_of: Spans, k: u32, range: f32) -> u32 {
    let x = max(all_of.low[0] - one_of.high[0][k], one_of.low[0][k] - all_of.high[0]);
    let y = max(all_of.low[1] - one_of.high[1][k], one_of.low[1][k] - all_of.high[1]);
    let z = max(all_of.low[2] - one_of.high[2][k], one_of.low[2][k] - all_of.high[2]);
    return bits_of(max(x, max(y, z)) <= vec3f(range));
}

// The edges that have one of these corners.
fn edges_at(corners: u32) -> u32 {
    return corners | (corners >> 1u) | ((corners & 1u) << 2u);
}

// For each corner of the first, the corner of the second that it is.
fn shared_corners(own: vec3u, other: vec3u) -> vec3u {
    return vec3u(bits_of(other == own.xxx), bits_of(other == own.yyy), bits_of(other == own.zzz));
}

fn pairs_between(own: SurfaceTriangle, spans: Spans, other: SurfaceTriangle, range: f32) -> u32 {
    let others = spans_of(own.corners.x, other.corners);
    let edges = widened(spans);
    let other_edges = widened(others);
    let same = shared_corners(own.corners, other.corners);
    let vertices = near_bits(spans, widened(other_edges), 0u, range) & bits_of(same == vec3u());
    let other_vertices = near_bits(others, widened(edges), 0u, range) & ~(same.x | same.y | same.z);
    let met = vec3u(
        near_bits(other_edges, edges, 0u, range) & ~edges_at(same.x | same.y),
        near_bits(other_edges, edges, 1u, range) & ~edges_at(same.y | same.z),
        near_bits(other_edges, edges, 2u, range) & ~edges_at(same.z | same.x),
    );
    let owned = ((vec3u(own.owned) >> vec3u(3u, 4u, 5u)) & vec3u(1u)) * (other.owned >> 3u);
    let placed = (met & owned) << vec3u(6u, 9u, 12u);
    return (vertices & own.owned) | ((other_vertices & other.owned) << 3u) | placed.x | placed.y | placed.z;
}

fn may_touch(own: SurfaceTriangle, other: SurfaceTriangle) -> bool {
    return own.cloth_tag == other.cloth_tag
        || cloths_touch(own.cloth_tag - 1u, other.cloth_tag - 1u);
}

fn start_walk(search: Search, range: f32, yields: bool) -> Walk {
    let corners = search.own.corners;
    return Walk(search, spans_of(corners.x, corners), range, yields, vec3u(), 0u, 0.0, 0u);
}

// Says whether there is another pair to take. Threads leave this together, and so share the work
// that follows.
fn has_pair(walk: ptr<function, Walk>) -> bool {
    var search = (*walk).search;
    while (*walk).pairs == 0u {
        let index = next_triangle(&search);
        if index == NONE {
            break;
        }
        let other = triangles[index];
        let is_left = (*walk).yields
            && other.level <= search.own.level + NEAR_LEVELS
            && (search.only_later || index < search.index)
            && is_rerouted(other.corners);
        if !is_left && may_touch(search.own, other) {
            let thickness = max(
                cloths[search.own.cloth_tag - 1u].surface_thickness,
                cloths[other.cloth_tag - 1u].surface_thickness,
            );
            (*walk).other = other.corners;
            (*walk).other_tag = other.cloth_tag;
            (*walk).thickness = thickness;
            (*walk).pairs = pairs_between(search.own, (*walk).spans, other, (*walk).range * thickness);
        }
    }
    (*walk).search = search;
    return (*walk).pairs != 0u;
}

// A triangle's corners, starting at corner `k`.
fn corners_from(corners: vec3u, k: u32) -> vec3u {
    return select(select(corners.zxy, corners.yzx, k == 1u), corners, k == 0u);
}

fn take_pair(walk: ptr<function, Walk>) -> Pair {
    let bit = firstTrailingBit((*walk).pairs);
    (*walk).pairs &= (*walk).pairs - 1u;
    let own = (*walk).search.own.corners;
    let other = (*walk).other;
    let k = bit % 3u;
    let with_vertex = select(
        vec4u(corners_from(other, k).x, own), vec4u(corners_from(own, k).x, other), bit < 3u,
    );
    let with_edges = vec4u(corners_from(own, bit / 3u - 2u).xy, corners_from(other, k).xy);
    let ids = select(with_vertex, with_edges, bit >= 6u);
    return Pair(ids, bit >= 6u, starts_from(ids.x, ids.yzw), motions_from(ids.x, ids.yzw));
}

fn step_flags_of(id: u32) -> u32 {
    return atomicLoad(&trajectories[id].step_flags);
}

fn distance_at_rest(ids: vec4u, has_edges: bool) -> f32 {
    let first = trajectories[ids.x].rest;
    let others = mat3x3f(
        trajectories[ids.y].rest - first, trajectories[ids.z].rest - first, trajectories[ids.w].rest - first,
    );
    return closest_points(others, has_edges).distance;
}

// The distance that a pair keeps, or zero if it is left to pass through itself.
fn reach_of(walk: ptr<function, Walk>, pair: Pair) -> f32 {
    let ids = pair.ids;
    let second = step_flags_of(ids.y);
    let own_flags = step_flags_of(ids.x) | select(0u, second, pair.has_edges);
    let other_flags = step_flags_of(ids.z) | step_flags_of(ids.w) | select(second, 0u, pair.has_edges);
    if ((own_flags & other_flags & INTERSECTING) | ((own_flags | other_flags) & TORN_LOOSE)) != 0u {
        return 0.0;
    }
    if (own_flags & other_flags & SEWN) != 0u
        && are_one_family((*walk).other_tag - 1u, (*walk).search.own.cloth_tag - 1u) {
        return 0.0;
    }
    if (*walk).other_tag != (*walk).search.own.cloth_tag {
        return (*walk).thickness;
    }
    let at_rest = distance_at_rest(ids, pair.has_edges);
    return select(0.0, min(REST_SHARE * at_rest, (*walk).thickness), at_rest > SEAM_DISTANCE);
}
