// Walks the pairs between a triangle and those that its search gives. Each vertex and each edge
// belongs to one triangle, so each pair comes up once.
#define_import_path bevy_drape::surface_pairs

#import bevy_drape::abi::{INTERSECTING, NONE, REST_SHARE, SEAM_DISTANCE, SEWN, SurfaceTriangle, TORN_LOOSE}
#import bevy_drape::bindings::{are_one_family, cloths, cloths_touch}
#import bevy_drape::portable::{grouped, metres_between}
#import bevy_drape::surface_broad_phase::{NEAR_LEVELS, Search, next_triangle}
#import bevy_drape::surface_closest_points::closest_points
#import bevy_drape::surface_state::{ccd_round, gap_between, trajectories, triangles}

// For each axis, the least and the greatest on the path of each corner.
struct Spans {
    low: mat3x3f,
    high: mat3x3f,
}

// The particle that a walk measures from, and moves with.
struct Base {
    start: vec3f,
    motion: vec3f,
    origin: vec3i,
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
    base: Base,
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

fn starts_from(base: u32, ids: vec3u) -> mat3x3f {
    return mat3x3f(gap_between(base, ids.x), gap_between(base, ids.y), gap_between(base, ids.z));
}

fn motions_from(base: u32, ids: vec3u) -> mat3x3f {
    let own = trajectories[base].motion;
    return mat3x3f(
        trajectories[ids.x].motion - own, trajectories[ids.y].motion - own, trajectories[ids.z].motion - own,
    );
}

// Where a particle starts and ends the substep, as seen from the `base`.
fn path_from(base: Base, id: u32) -> mat2x3f {
    let start = grouped(trajectories[id].start - base.start) + metres_between(base.origin, trajectories[id].origin);
    return mat2x3f(start, start + (trajectories[id].motion - base.motion));
}

fn spans_of(base: Base, corners: vec3u) -> Spans {
    let a = path_from(base, corners.x);
    let b = path_from(base, corners.y);
    let c = path_from(base, corners.z);
    return Spans(
        transpose(mat3x3f(min(a[0], a[1]), min(b[0], b[1]), min(c[0], c[1]))),
        transpose(mat3x3f(max(a[0], a[1]), max(b[0], b[1]), max(c[0], c[1]))),
    );
}

fn bits_of(flags: vec3<bool>) -> u32 {
    return u32(flags.x) | (u32(flags.y) << 1u) | (u32(flags.z) << 2u);
}

// From corners' spans along one axis to those of the edges that start at them, and from those to the whole triangle's.
fn widened(spans: mat2x3f) -> mat2x3f {
    return mat2x3f(min(spans[0], spans[0].yzx), max(spans[1], spans[1].yzx));
}

// Which of three spans come within `range` of the span from `low` to `high`.
fn near_bits(spans: mat2x3f, low: f32, high: f32, range: f32) -> u32 {
    return bits_of(max(spans[0] - high, low - spans[1]) <= vec3f(range));
}

// The bits of `Walk::pairs` for the pairs that come within `range` along one axis.
fn near_pairs(own: mat2x3f, other: mat2x3f, range: f32) -> u32 {
    let edges = widened(own);
    let other_edges = widened(other);
    return near_bits(own, widened(other_edges)[0].x, widened(other_edges)[1].x, range)
        | (near_bits(other, widened(edges)[0].x, widened(edges)[1].x, range) << 3u)
        | (near_bits(other_edges, edges[0].x, edges[1].x, range) << 6u)
        | (near_bits(other_edges, edges[0].y, edges[1].y, range) << 9u)
        | (near_bits(other_edges, edges[0].z, edges[1].z, range) << 12u);
}

// The edges that have one of these corners.
fn edges_at(corners: u32) -> u32 {
    return corners | (corners >> 1u) | ((corners & 1u) << 2u);
}

// For each corner of the first, the corner of the second that it is.
fn shared_corners(own: vec3u, other: vec3u) -> vec3u {
    return vec3u(bits_of(other == own.xxx), bits_of(other == own.yyy), bits_of(other == own.zzz));
}

// The bits of `Walk::pairs` for the pairs that two triangles stand for, and that share no particle.
fn owned_pairs(own: SurfaceTriangle, other: SurfaceTriangle) -> u32 {
    let same = shared_corners(own.corners, other.corners);
    let vertices = own.owned & bits_of(same == vec3u());
    let other_vertices = other.owned & 7u & ~(same.x | same.y | same.z);
    let apart = ~vec3u(edges_at(same.x | same.y), edges_at(same.y | same.z), edges_at(same.z | same.x));
    let owned = ((vec3u(own.owned) >> vec3u(3u, 4u, 5u)) & vec3u(1u)) * (other.owned >> 3u);
    let placed = (apart & owned) << vec3u(6u, 9u, 12u);
    return vertices | (other_vertices << 3u) | placed.x | placed.y | placed.z;
}

fn pairs_within(own: Spans, other: Spans, range: f32) -> u32 {
    return near_pairs(mat2x3f(own.low[0], own.high[0]), mat2x3f(other.low[0], other.high[0]), range)
        & near_pairs(mat2x3f(own.low[1], own.high[1]), mat2x3f(other.low[1], other.high[1]), range)
        & near_pairs(mat2x3f(own.low[2], own.high[2]), mat2x3f(other.low[2], other.high[2]), range);
}

fn may_touch(own: SurfaceTriangle, other: SurfaceTriangle) -> bool {
    return own.cloth_tag == other.cloth_tag
        || cloths_touch(own.cloth_tag - 1u, other.cloth_tag - 1u);
}

fn start_walk(search: Search, range: f32, yields: bool) -> Walk {
    let corners = search.own.corners;
    let base = Base(trajectories[corners.x].start, trajectories[corners.x].motion, trajectories[corners.x].origin);
    return Walk(search, base, spans_of(base, corners), range, yields, vec3u(), 0u, 0.0, 0u);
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
            (*walk).pairs = owned_pairs(search.own, other)
                & pairs_within((*walk).spans, spans_of((*walk).base, other.corners), (*walk).range * thickness);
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
    let are_sewn = (own_flags & other_flags & SEWN) != 0u
        && are_one_family((*walk).other_tag - 1u, (*walk).search.own.cloth_tag - 1u);
    var reach = (*walk).thickness;
    if are_sewn || ((own_flags & other_flags & INTERSECTING) | ((own_flags | other_flags) & TORN_LOOSE)) != 0u {
        reach = 0.0;
    } else if (*walk).other_tag == (*walk).search.own.cloth_tag {
        let at_rest = distance_at_rest(ids, pair.has_edges);
        reach = select(0.0, min(REST_SHARE * at_rest, reach), at_rest > SEAM_DISTANCE);
    }
    return reach;
}
