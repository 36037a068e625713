// Self-collision's spatial hash: tables of tiles and of particles, which every substep builds anew.
//
// A slot holds a linked chain, so a table needs no dispatch of its own. Even and odd substeps have tables of their own, so
// that one is cleared while the other is read.
#define_import_path bevy_drape::hash_tables

#import bevy_drape::abi::{BLOCK_SLOTS, HASH_LEVEL_COUNT}
#import bevy_drape::bindings::chains
#import bevy_drape::cells::slot_of

// The table of tiles that holds them for the whole step, until the first substep's contacts clear it.
const STEP_TABLE: u32 = 2u;

// For `Summary::search_bytes`: what this thread has read and written.
var<private> search_bytes: u32;

fn count_bytes(bytes: u32) {
    search_bytes += bytes;
}

fn counted_bytes() -> u32 {
    return search_bytes;
}

// The table that holds open or crowded tiles in a substep.
fn tile_table(substep: u32, is_crowded: bool) -> u32 {
    return 2u * (substep & 1u) + u32(is_crowded);
}

// A slot is given as its block and its first word there.
fn tile_slot(table: u32, cell: vec3i, level: u32) -> vec2u {
    return vec2u(slot_of(cell, level, arrayLength(&chains.blocks)), 2u * table);
}

fn particle_slot(substep: u32, cell: vec3i, level: u32) -> vec2u {
    let slot = slot_of(cell, level, BLOCK_SLOTS * arrayLength(&chains.blocks));
    return vec2u(slot / BLOCK_SLOTS, 2u * ((substep & 1u) * BLOCK_SLOTS + slot % BLOCK_SLOTS));
}

// A workgroup clears a substep's slots in some blocks, given as the first and their number. `lanes` has the thread's index and
// the workgroup's size.
fn clear_tables(substep: u32, blocks: vec2u, lanes: vec2u) {
    let parity = substep & 1u;
    let total = arrayLength(&chains.blocks);
    let count = min(blocks.x + blocks.y, total) - min(blocks.x, total);
    if lanes.x < 4u * count {
        atomicStore(&chains.blocks[blocks.x + lanes.x / 4u].tile_slots[4u * parity + lanes.x % 4u], 0u);
    }
    let length = 2u * BLOCK_SLOTS;
    let end = count * length * atomicLoad(&chains.has_crowds);
    for (var word = lanes.x; word < end; word += lanes.y) {
        atomicStore(&chains.blocks[blocks.x + word / length].particle_slots[parity * length + word % length], 0u);
        count_bytes(4u);
    }
    if blocks.x == 0u && lanes.x < HASH_LEVEL_COUNT {
        atomicStore(&chains.tile_levels[2u * parity + lanes.x % 2u], 0u);
        atomicStore(&chains.levels[parity].occupied, 0u);
        atomicStore(&chains.levels[parity].with_outliers, 0u);
        atomicStore(&chains.levels[parity].widest_search[lanes.x], 0u);
    }
}
