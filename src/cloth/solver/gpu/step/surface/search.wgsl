// Walks the triangles whose boxes meet one's own.
//
// A triangle is chained in the cell of its box's centre, at the level whose cells just fit the box.
// Of two triangles the finer *leads*, or within a level the earlier, since it has few cells to visit.
#define_import_path bevy_drape::surface_search

#import bevy_drape::cells::{CellBox, LEVEL_COUNT, cell_of, next_cell, slot_of}
#import bevy_drape::portable::{grouped, metres_between}
#import bevy_drape::surface_state::{Triangle, guard, slot_count, triangles}
#import bevy_drape::types::NONE

// The most cells and triangles that one search visits. It bounds the time of a dispatch.
const MOST_VISITS: u32 = 16384u;
// A search gives up at once at a slot with more triangles than this.
const MOST_IN_A_SLOT: u32 = 2048u;
// No triangle searches a level that is more than this many finer than its own.
const NEAR_LEVELS: u32 = 2u;

struct Search {
    index: u32,
    own: Triangle,
    // Whether to give only those that it leads.
    only_proxy_offsets: bool,
    // Those still to visit, one bit each.
    levels: u32,
    level: u32,
    cells: CellBox,
    cell: vec3i,
    // It takes every triangle in turn, since the level has more cells in reach than that.
    is_scan: bool,
    // The next triangle plus one.
    next: u32,
    visits: u32,
}

// The kernel that makes the box and those that read it must round its centre alike.
fn cell_of_triangle(triangle: Triangle) -> vec3i {
    let center = 0.5 * (grouped(triangle.low) + grouped(triangle.high));
    return cell_of(center, triangle.origin, triangle.level);
}

// The occupied levels from `finest` up.
fn levels_from(finest: u32) -> u32 {
    return select(0u, atomicLoad(&guard.occupied) & (0xffffffffu << finest), finest < LEVEL_COUNT);
}

fn start_search(index: u32, own: Triangle, levels: u32, only_proxy_offsets: bool) -> Search {
    return Search(index, own, only_proxy_offsets, levels, 0u, CellBox(), vec3i(), false, 0u, 0u);
}

fn enter_level(search: ptr<function, Search>) {
    let level = firstTrailingBit((*search).levels);
    let widest = bitcast<f32>(atomicLoad(&guard.widest[level]));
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

// `NONE` after the last.
fn next_triangle(search: ptr<function, Search>) -> u32 {
    while (*search).visits < MOST_VISITS {
        (*search).visits++;
        if (*search).next == 0u {
            if (*search).cells.count != 0u {
                (*search).cell = next_cell((*search).cells, (*search).cell);
            } else if (*search).levels != 0u {
                enter_level(search);
            } else {
                return NONE;
            }
            (*search).cells.count--;
            let slot = slot_of((*search).cell, (*search).level, slot_count());
            if atomicLoad(&guard.words[2u * slot + 1u]) > MOST_IN_A_SLOT {
                (*search).visits = MOST_VISITS;
            }
            let head = atomicLoad(&guard.words[2u * slot]);
            (*search).next = select(head, arrayLength(&triangles), (*search).is_scan);
            continue;
        }
        let index = (*search).next - 1u;
        let own = (*search).own;
        (*search).next = select(triangles[index].link, index, (*search).is_scan);
        let is_led = (*search).level > own.level || index > (*search).index;
        if !select(index != (*search).index, is_led, (*search).only_proxy_offsets) {
            continue;
        }
        let other = triangles[index];
        let shift = metres_between(own.origin, other.origin);
        if other.level == (*search).level
            && all(other.low + shift <= own.high)
            && all(own.low <= other.high + shift)
            // Cells share slots.
            && ((*search).is_scan || all(cell_of_triangle(other) == (*search).cell)) {
            return index;
        }
    }
    atomicStore(&guard.is_unsure, 1u);
    return NONE;
}
