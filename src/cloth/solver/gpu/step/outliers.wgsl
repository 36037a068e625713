// Finds the contacts that the neighbour lists cannot hold.
//
// A list stays true while its particles follow their cloth's mean motion to within a slack. One
// that leaves this course, or has no list, is an *outlier*, and searches a table that every substep
// rebuilds. That table is chains of particles, which need no dispatch of their own to build. There
// are two, so that a substep clears one while it reads the other.
#define_import_path bevy_drape::outliers

#import bevy_drape::abi::{CHAIN_SLOTS, HASH_LEVEL_COUNT, LIST_RANGE, SHORTFALL_FAST}
#import bevy_drape::bindings::{chains, points, scratches}
#import bevy_drape::cells::{cell_of, level_of, slot_of}

// Each of two particles may use half of what the range leaves beyond contact.
const SLACK: f32 = 0.5 * (LIST_RANGE - 1.0);
// The usual range of an outlier's search, in sizes. The excess covers what the constraints then move.
const LEAST_SEARCH: f32 = 1.15;
// In sizes: three cells. It holds pairs that close by five sizes in a substep.
const GREATEST_SEARCH: f32 = 4.5;
// The bit of `ParticleScratch::link` that marks an outlier.
const OUTLIER: u32 = 0x80000000u;

fn is_outlier(id: u32) -> bool {
    return (scratches[id].link & OUTLIER) != 0u;
}

fn slot_count() -> u32 {
    return CHAIN_SLOTS * arrayLength(&points);
}

// The word with a slot's first particle plus one. The next word counts the slot's particles.
fn head_word(substep: u32, slot: u32) -> u32 {
    return 2u * ((substep & 1u) * slot_count() + slot);
}

// `stride` is how far the substep moves the particle against the cloth around it, and `has_left` makes it an
// outlier.
fn chain_particle(id: u32, substep: u32, size: f32, predicted: vec3f, stride: f32, has_left: bool) {
    let level = level_of(points[id].range);
    let cell = cell_of(predicted, points[id].origin, level);
    let head = head_word(substep, slot_of(cell, level, slot_count()));
    atomicAdd(&chains.slots[head + 1u], 1u);
    scratches[id].predicted = predicted;
    scratches[id].link = atomicExchange(&chains.slots[head], id + 1u) | select(0u, OUTLIER, has_left);

    // Two layers that start 0.7 sizes apart, where one's particles nest in the other's holes, end
    // at most this far beyond each other.
    let overshoot = 2.0 * stride - 0.7 * size;
    let search = min(max(overshoot, LEAST_SEARCH * size), GREATEST_SEARCH * size);
    scratches[id].search = search;
    if overshoot > search {
        scratches[id].flags |= SHORTFALL_FAST;
    }

    // Reading first keeps a million threads from queueing on one word.
    let levels = &chains.levels[substep & 1u];
    if has_left && (atomicLoad(&(*levels).with_outliers) & (1u << level)) == 0u {
        atomicOr(&(*levels).with_outliers, 1u << level);
    }
    if atomicLoad(&(*levels).widest_search[level]) < bitcast<u32>(search) {
        atomicMax(&(*levels).widest_search[level], bitcast<u32>(search));
        atomicOr(&(*levels).occupied, 1u << level);
    }
}

// Every thread of a dispatch, vacant or not, clears its share of the table for `substep`.
fn clear_chains(id: u32, substep: u32) {
    for (var word = 0u; word < 4u; word++) {
        atomicStore(&chains.slots[head_word(substep, 2u * id) + word], 0u);
    }
    if id < HASH_LEVEL_COUNT {
        let levels = &chains.levels[substep & 1u];
        atomicStore(&(*levels).occupied, 0u);
        atomicStore(&(*levels).with_outliers, 0u);
        atomicStore(&(*levels).widest_search[id], 0u);
    }
}
