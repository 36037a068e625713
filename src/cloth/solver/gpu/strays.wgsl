// Finds the contacts that the adjacency lists cannot hold.
//
// A list stays true while its particles follow their cloth's mean motion to within a slack. One
// that leaves this course, or has no list, is a *stray*, and searches a table that every substep
// rebuilds. That table is chains of particles, which need no dispatch of their own to build. There
// are two, so that a substep clears one while it reads the other.
#define_import_path bevy_drape::strays

#import bevy_drape::bindings::{carries, chains, points}
#import bevy_drape::cells::{LEVEL_COUNT, cell_of, level_of, slot_of}

// The range of the lists, in particle sizes.
const LIST_RANGE: f32 = 1.5;
// Each of two particles may use half of what the range leaves beyond contact.
const SLACK: f32 = 0.5 * (LIST_RANGE - 1.0);
// The range of a stray's search, in sizes. The excess covers what the constraints then move.
const STRAY_RANGE: f32 = 1.15;
// The most particles in a slot that a search takes on; `WORK_LIMIT` in `mod.rs`.
const WORK_LIMIT: u32 = 512u;
const STRAY: u32 = 0x80000000u;

fn slot_count() -> u32 {
    return 2u * arrayLength(&points);
}

// The word with a slot's first particle plus one. The next word counts the slot's particles.
fn head_word(substep: u32, slot: u32) -> u32 {
    return 2u * ((substep & 1u) * slot_count() + slot);
}

fn chain_particle(id: u32, substep: u32, size: f32, predicted: vec3f, is_stray: bool) {
    let level = level_of(points[id].range);
    let head = head_word(substep, slot_of(cell_of(predicted, points[id].origin, level), level, slot_count()));
    atomicAdd(&chains.slots[head + 1u], 1u);
    carries[id].predicted = predicted;
    carries[id].link = atomicExchange(&chains.slots[head], id + 1u) | select(0u, STRAY, is_stray);

    // Reading first keeps a million threads from queueing on one word.
    if is_stray && (atomicLoad(&chains.stray_levels[substep & 1u]) & (1u << level)) == 0u {
        atomicOr(&chains.stray_levels[substep & 1u], 1u << level);
    }
    if substep == 0u && atomicLoad(&chains.largest_size[level]) < bitcast<u32>(size) {
        atomicMax(&chains.largest_size[level], bitcast<u32>(size));
        atomicOr(&chains.occupied_levels, 1u << level);
    }
}

// Every thread of a dispatch, vacant or not, clears its share of the table for `substep`.
fn clear_chains(id: u32, substep: u32) {
    for (var word = 0u; word < 4u; word++) {
        atomicStore(&chains.slots[head_word(substep, 2u * id) + word], 0u);
    }
    if id == 0u {
        atomicStore(&chains.stray_levels[substep & 1u], 0u);
    }
}

fn clear_levels(id: u32) {
    if id < LEVEL_COUNT {
        atomicStore(&chains.largest_size[id], 0u);
        atomicStore(&chains.occupied_levels, 0u);
    }
}
