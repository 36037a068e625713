// The contacts of one particle of a crowded tile with those of all crowded tiles: from its neighbour list, and from the hash.
// `outliers.wgsl` explains which.
#define_import_path bevy_drape::neighbor_lists

#import bevy_drape::abi::{
    BLOCK, CHAINED_BYTES, LIST_RANGE, LIST_WORDS, PAIRED_BYTES, Particle, SHORTFALL_CROWDED, SLOT_BYTES, WORK_LIMIT,
}
#import bevy_drape::bindings::{chains, neighbor_lists, particles, substep_index}
#import bevy_drape::cells::{cell_of, cells_around, next_cell}
#import bevy_drape::hash_tables::{count_bytes, particle_slot}
#import bevy_drape::narrow_phase::collide
#import bevy_drape::outliers::{OUTLIER, is_outlier, level_of_size, link_of}
#import bevy_drape::portable::metres_between
#import bevy_drape::scratch::{LISTED, add_flags, handed_number, handed_vector, origin_of}

// What `hash_particle` and the start of a search move: the slot both ways, the link and the place twice, the flags and the
// course.
const HASHING_BYTES: u32 = 2u * (SLOT_BYTES + CHAINED_BYTES) + 16u;

// Word 0 is the list's length. A block's lists are interleaved, so that its threads read neighbouring words.
fn list_word(id: u32, word: u32) -> u32 {
    return (id / BLOCK * LIST_WORDS + word) * BLOCK + id % BLOCK;
}

// Just one of two particles does. By the lower id alone, a heap's first layer would have to list all its pairs.
fn takes_pair(id: u32, other: u32) -> bool {
    return select(id > other, id < other, ((id ^ other) & 1u) == 0u);
}

fn collide_listed(id: u32, own: Particle, origin: vec3i) {
    let length = neighbor_lists[list_word(id, 0u)];
    for (var word = 1u; word <= length; word++) {
        let other = neighbor_lists[list_word(id, word)];
        if !is_outlier(other) {
            collide(id, own, other, metres_between(origin_of(other), origin));
        }
    }
    count_bytes(4u + length * (8u + PAIRED_BYTES));
}

// Collides the pairs that have an outlier in them, and in the first substep lists them. The finer particle of a pair does the
// search; within a level the outlier does, and of two outliers the one that `takes_pair`. It says whether there was anything to search.
fn search_hash(id: u32, own: Particle, origin: vec3i, predicted: vec3f, search: f32) -> bool {
    let own_level = level_of_size(own.size);
    let own_is_outlier = is_outlier(id);
    let levels = &chains.levels[substep_index() & 1u];
    var remaining = select(
        atomicLoad(&(*levels).with_outliers) & ~(1u << own_level),
        atomicLoad(&(*levels).occupied),
        own_is_outlier,
    ) & (0xffffffffu << own_level);
    let searches = remaining != 0u;
    // From `LIST_WORDS` on, the particle gets no list.
    var length = select(LIST_WORDS, 0u, substep_index() == 0u);

    for (; remaining != 0u; remaining &= remaining - 1u) {
        let level = firstTrailingBit(remaining);
        let radius = max(search, bitcast<f32>(atomicLoad(&(*levels).widest_search[level])));
        let cells = cells_around(predicted, origin, radius, level);
        count_bytes(cells.count * SLOT_BYTES);
        var cell = cells.first;
        for (var visited = 0u; visited < cells.count; visited++) {
            let slot = particle_slot(substep_index(), cell, level);
            var next = atomicLoad(&chains.blocks[slot.x].particle_slots[slot.y]);
            // The order of a chain varies between runs, so a crowded one is skipped whole.
            if atomicLoad(&chains.blocks[slot.x].particle_slots[slot.y + 1u]) > WORK_LIMIT {
                add_flags(id, SHORTFALL_CROWDED);
                length = LIST_WORDS;
                next = 0u;
            }
            while next != 0u {
                let other = next - 1u;
                let link = link_of(other);
                next = link & ~OUTLIER;
                count_bytes(CHAINED_BYTES);
                let other_is_outlier = link != next;
                let is_first_outlier = !other_is_outlier || takes_pair(id, other);
                let place = handed_vector(other);
                let other_origin = origin_of(other);
                let shift = metres_between(other_origin, origin);
                let gap = predicted - place + shift;
                let range = max(search, handed_number(other));
                if !select(is_first_outlier, own_is_outlier || other_is_outlier, level > own_level)
                    || dot(gap, gap) >= range * range {
                    continue;
                }
                count_bytes(PAIRED_BYTES);
                // Cells share slots.
                let other_size = particles[other].size;
                if level_of_size(other_size) != level || any(cell_of(place, other_origin, level) != cell) {
                    continue;
                }
                let listed_range = LIST_RANGE * max(own.size, other_size);
                if length < LIST_WORDS && dot(gap, gap) < listed_range * listed_range {
                    length++;
                    neighbor_lists[list_word(id, length % LIST_WORDS)] = other;
                    count_bytes(4u);
                }
                collide(id, own, other, shift);
            }
            cell = next_cell(cells, cell);
        }
    }
    if length < LIST_WORDS {
        neighbor_lists[list_word(id, 0u)] = length;
        add_flags(id, LISTED);
    }
    return searches;
}

// Says whether the particle searched the hash.
fn collide_in_crowd(id: u32, origin: vec3i) -> bool {
    let predicted = handed_vector(id);
    let search = handed_number(id);
    var has_searched = false;
    if search > 0.0 {
        count_bytes(HASHING_BYTES);
        let own = particles[id];
        has_searched = search_hash(id, own, origin, predicted, search);
        if !is_outlier(id) {
            collide_listed(id, own, origin);
        }
    }
    return has_searched;
}
