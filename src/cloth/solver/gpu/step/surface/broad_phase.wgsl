// The surfaces' broad phase: walks the triangles whose boxes meet one triangle's own.
//
// A triangle is chained in the cell of its box's centre, at the level whose cells just fit the box. Triangles
// are ordered from fine to coarse, and within a level by index. Of two the earlier does the search, since it
// has few cells to visit.
#define_import_path bevy_drape::surface_broad_phase

#import bevy_drape::abi::{HASH_LEVEL_COUNT, NONE, SurfaceTriangle}
#import bevy_drape::cells::{CellBox, cell_of, next_cell, slot_of}
#import bevy_drape::portable::{grouped, metres_between}
#import bevy_drape::surface_state::{ccd, island_bit, slot_count, triangles}

// The most cells and triangles that one search visits. It bounds the time of a dispatch.
const MOST_VISITS: u32 = 16384u;
// A search gives up at once at a slot with more triangles than this.
const MOST_IN_A_SLOT: u32 = 2048u;
// No triangle searches a level that is more than this many finer than its own.
const NEAR_LEVELS: u32 = 2u;

struct Search {
    index: u32,
    own: SurfaceTriangle,
    // Whether to give only the triangles that are later than `own` in that order.
    only_later: bool,
    // The levels still to visit, one bit each.
    levels: u32,
    level: u32,
    cells: CellBox,
    cell: vec3i,
    // The search takes every triangle in turn, since the level has more cells in reach than that.
    is_scan: bool,
    // The next triangle plus one.
    next: u32,
    visits: u32,
}

// The kernel that makes the box and those that read it must round its centre alike.
fn cell_of_triangle(triangle: SurfaceTriangle) -> vec3i {
    let center = 0.5 * (grouped(triangle.low) + grouped(triangle.high));
    return cell_of(center, triangle.origin, triangle.level);
}

// The occupied levels from `finest` up.
fn levels_from(finest: u32) -> u32 {
    return select(0u, atomicLoad(&ccd.occupied) & (0xffffffffu << finest), finest < HASH_LEVEL_COUNT);
}

fn start_search(index: u32, own: SurfaceTriangle, levels: u32, only_later: bool) -> Search {
    return Search(index, own, only_later, levels, 0u, CellBox(), vec3i(), false, 0u, 0u);
}

fn enter_level(search: ptr<function, Search>) {
    let level = firstTrailingBit((*search).levels);
    let widest = bitcast<f32>(atomicLoad(&ccd.widest[level]));
    let low = cell_of((*search).own.low - widest, (*search).own.origin, level);
    let high = cell_of((*search).own.high + widest, (*search).own.origin, level);
    let span = min(bitcast<vec3u>(high - low), vec3u(1023u)) + 1u;
    let count = span.x * span.y * span.z;
    let is_scan = count > max(arrayLength(&triangles), 27u) || any(span > vec3u(1023u));
    (*search).levels &= (*search).levels - 1u;
    (*search).level = level;
    (*search).cells = CellBox(low, span, select(count, 1u, is_scan));
    (*search).cell = low;
    (*search).is_scan = is_scan;
}

fn is_over(search: ptr<function, Search>) -> bool {
    return ((*search).next | (*search).cells.count | (*search).levels) == 0u;
}

// The search's next triangle, or `NONE` after the last.
fn next_triangle(search: ptr<function, Search>) -> u32 {
    var found = NONE;
    while found == NONE && (*search).visits < MOST_VISITS && !is_over(search) {
        (*search).visits++;
        if (*search).next == 0u {
            if (*search).cells.count != 0u {
                (*search).cell = next_cell((*search).cells, (*search).cell);
            } else {
                enter_level(search);
            }
            (*search).cells.count--;
            let slot = slot_of((*search).cell, (*search).level, slot_count());
            if atomicLoad(&ccd.words[2u * slot + 1u]) > MOST_IN_A_SLOT {
                (*search).visits = MOST_VISITS;
            }
            let head = atomicLoad(&ccd.words[2u * slot]);
            (*search).next = select(head, arrayLength(&triangles), (*search).is_scan);
            continue;
        }
        let index = (*search).next - 1u;
        let own = (*search).own;
        (*search).next = select(triangles[index].link, index, (*search).is_scan);
        let is_later = (*search).level > own.level || index > (*search).index;
        if !select(index != (*search).index, is_later, (*search).only_later) {
            continue;
        }
        let other = triangles[index];
        let shift = metres_between(own.origin, other.origin);
        if other.level == (*search).level
            && all(other.low + shift <= own.high)
            && all(own.low <= other.high + shift)
            // Cells share slots.
            && ((*search).is_scan || all(cell_of_triangle(other) == (*search).cell)) {
            found = index;
        }
    }
    if found == NONE && (*search).visits >= MOST_VISITS {
        let island = island_bit((*search).own.cloth_tag - 1u);
        atomicOr(&ccd.unsure_islands[island.x], island.y);
    }
    return found;
}
