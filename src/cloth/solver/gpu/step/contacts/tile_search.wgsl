// A workgroup finds the tiles near its own, and the packs of those near each of its own. `tiles.wgsl` has hashed them.
#define_import_path bevy_drape::tile_search

#import bevy_drape::abi::{BLOCK_TILES, NONE, PackBox, SLOT_BYTES, TILE_BYTES, WORK_LIMIT}
#import bevy_drape::bindings::{chains, cloths, cloths_touch}
#import bevy_drape::cells::cell_width
#import bevy_drape::hash_tables::{count_bytes, tile_slot}
#import bevy_drape::outliers::LEAST_SEARCH
#import bevy_drape::portable::metres_between
#import bevy_drape::shared_box::{Box, boxes_meet}
#import bevy_drape::tiles::{pack_at, pack_count_of, tile_cell}

// The cells of one level that can hold a tile near another which is no coarser. A thread takes each.
const NEAR_CELLS: u32 = 27u;

var<workgroup> found_tiles: array<u32, WORK_LIMIT>;
var<workgroup> found_count: atomic<u32>;

// What a search reads of a `TileState`.
struct Tile {
    bounds: Box,
    origin: vec3i,
    level: u32,
    cloth: u32,
    first_particle: u32,
    particle_count: u32,
    first_pack: u32,
    is_crowded: bool,
}

fn tile_at(index: u32) -> Tile {
    let tile = &chains.blocks[index / BLOCK_TILES].tiles[index % BLOCK_TILES];
    return Tile(
        Box((*tile).low, (*tile).high),
        (*tile).origin,
        (*tile).level,
        (*tile).cloth,
        (*tile).first_particle,
        (*tile).particle_count,
        (*tile).first_pack,
        (*tile).is_crowded != 0u,
    );
}

// Two surfaces meet by their triangles instead.
fn may_touch(own: Tile, other: Tile) -> bool {
    let shift = metres_between(own.origin, other.origin);
    return boxes_meet(own.bounds, Box(other.bounds.low + shift, other.bounds.high + shift))
        && min(cloths[own.cloth].surface_thickness, cloths[other.cloth].surface_thickness) == 0.0
        && (own.cloth == other.cloth || cloths_touch(own.cloth, other.cloth));
}

// Of two tiles on one level, an open one takes the pair before a crowded one, and then the earlier does.
fn takes_pair(own: Tile, other: Tile) -> bool {
    return other.level > own.level
        || (!own.is_crowded && (other.is_crowded || other.first_particle >= own.first_particle));
}

fn search_cell(own: Tile, table: u32, level: u32, offset: vec3u, takes_all: bool) {
    let half_width = 0.5 * cell_width(level);
    let first = tile_cell(own.bounds.low - half_width, own.origin, level);
    if any(offset > bitcast<vec3u>(tile_cell(own.bounds.high + half_width, own.origin, level) - first)) {
        return;
    }
    let cell = first + vec3i(offset);
    let slot = tile_slot(table, cell, level);
    count_bytes(SLOT_BYTES);
    if atomicLoad(&chains.blocks[slot.x].tile_slots[slot.y + 1u]) > WORK_LIMIT {
        atomicAdd(&found_count, WORK_LIMIT + 1u);
        return;
    }
    for (var next = atomicLoad(&chains.blocks[slot.x].tile_slots[slot.y]); next != 0u;) {
        let index = next - 1u;
        let other = tile_at(index);
        let state = &chains.blocks[index / BLOCK_TILES].tiles[index % BLOCK_TILES];
        next = (*state).link;
        count_bytes(TILE_BYTES);
        // Cells share slots.
        let is_here = other.level == level && all((*state).cell == cell);
        if is_here && (takes_all || takes_pair(own, other)) && may_touch(own, other) {
            let place = atomicAdd(&found_count, 1u);
            if place < WORK_LIMIT {
                found_tiles[place] = index;
            }
        }
    }
}

// Finds the tiles that `own` can touch and that are no finer, in so many tables from the `first` on. It leaves out those that
// search for it, unless it `takes_all`. All threads must call it, and get the number. Past `WORK_LIMIT`, some are missing.
fn find_tiles(own: Tile, lane: u32, first: u32, table_count: u32, takes_all: bool) -> u32 {
    if lane == 0u {
        atomicStore(&found_count, 0u);
    }
    workgroupBarrier();
    if lane < NEAR_CELLS * table_count && own.level != NONE {
        let table = first + lane / NEAR_CELLS;
        let offset = vec3u(lane, lane / 3u, lane / 9u) % 3u;
        var levels = atomicLoad(&chains.tile_levels[table]) & (0xffffffffu << own.level);
        for (; levels != 0u; levels &= levels - 1u) {
            search_cell(own, table, firstTrailingBit(levels), offset, takes_all);
        }
    }
    workgroupBarrier();
    return atomicLoad(&found_count);
}

fn found_tile(index: u32) -> u32 {
    return found_tiles[index];
}

// The square of the distance within which particles of two packs must start a substep to touch in it.
fn square_range(own: PackBox, other: PackBox) -> f32 {
    let range = LEAST_SEARCH * max(own.size, other.size) + distance(own.motion, other.motion) + own.spread + other.spread;
    return range * range;
}

// Whether a box is within that range of a pack.
fn is_near(bounds: Box, pack: PackBox, square: f32) -> bool {
    let gap = max(max(bounds.low - pack.high, pack.low - bounds.high), vec3f());
    return pack.size > 0.0 && dot(gap, gap) < square;
}

// One bit for each pack of the `other` tile that the pack `index` of `own` can touch.
fn near_packs(own: Tile, index: u32, other: Tile) -> u32 {
    let pack = pack_at(own.first_pack + index);
    let shift = metres_between(other.origin, own.origin);
    let bounds = Box(pack.low + shift, pack.high + shift);
    var bits = 0u;
    for (var place = 0u; place < select(0u, pack_count_of(other.particle_count), pack.size > 0.0); place++) {
        let second = pack_at(other.first_pack + place);
        bits |= u32(is_near(bounds, second, square_range(pack, second))) << place;
    }
    return bits;
}
