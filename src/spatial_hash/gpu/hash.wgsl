// Sorts points into the table, then lists each one's neighbours. `scan.wgsl` runs after each count.
#import bevy_drape::abi::{HASH_LEVEL_COUNT, HASH_THREADS, HashInputs, HashLevels, HashPoint}
#import bevy_drape::cells::{cell_of, cells_around, level_of, next_cell, slot_of}
#import bevy_drape::portable::{is_within, metres_between}

@group(0) @binding(0) var<uniform> sizes: HashInputs;
@group(0) @binding(1) var<storage, read> points: array<HashPoint>;
@group(0) @binding(2) var<storage, read_write> levels: HashLevels;
// Each slot's count, which the scan turns into its start in `sorted_ids`.
@group(0) @binding(3) var<storage, read_write> slots: array<atomic<u32>>;
// Each point's place within its slot.
@group(0) @binding(4) var<storage, read_write> ranks: array<u32>;
@group(0) @binding(5) var<storage, read_write> sorted_ids: array<u32>;
@group(0) @binding(6) var<storage, read_write> first_adjacent: array<u32>;
@group(0) @binding(7) var<storage, read_write> adjacent_ids: array<u32>;
@group(0) @binding(8) var<storage, read_write> unlisted: array<u32>;

const OVER_WORK_LIMIT: u32 = 0xffffffffu;

fn is_present(id: u32) -> bool {
    return id < sizes.points && points[id].range > 0.0;
}

fn own_slot(point: HashPoint) -> u32 {
    let level = level_of(point.range);
    return slot_of(cell_of(point.position, point.origin, level), level, sizes.slots);
}

@compute @workgroup_size(HASH_THREADS)
fn clear_table(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x <= sizes.slots {
        atomicStore(&slots[thread.x], 0u);
    }
    if thread.x < HASH_LEVEL_COUNT {
        atomicStore(&levels.longest_range[thread.x], 0u);
        atomicStore(&levels.occupied, 0u);
    }
}

@compute @workgroup_size(HASH_THREADS)
fn count_points(@builtin(global_invocation_id) thread: vec3u) {
    if !is_present(thread.x) {
        return;
    }
    let point = points[thread.x];
    ranks[thread.x] = atomicAdd(&slots[own_slot(point)], 1u);

    let level = level_of(point.range);
    // Reading first keeps a million threads from queueing on one word.
    if atomicLoad(&levels.longest_range[level]) < bitcast<u32>(point.range) {
        atomicMax(&levels.longest_range[level], bitcast<u32>(point.range));
        atomicOr(&levels.occupied, 1u << level);
    }
}

@compute @workgroup_size(HASH_THREADS)
fn scatter_points(@builtin(global_invocation_id) thread: vec3u) {
    if is_present(thread.x) {
        sorted_ids[atomicLoad(&slots[own_slot(points[thread.x])]) + ranks[thread.x]] = thread.x;
    }
}

// Counts the pairs that `id` owns, and stores the first `room` of them. A point searches its own
// level and the coarser ones, where its search spans few cells; within a level, the lower id owns
// the pair.
fn find_pairs(id: u32, room: u32) -> u32 {
    let point = points[id];
    let own_level = level_of(point.range);
    let first = first_adjacent[id];
    var found = 0u;
    var remaining = atomicLoad(&levels.occupied) & (0xffffffffu << own_level);
    for (; remaining != 0u; remaining &= remaining - 1u) {
        let level = firstTrailingBit(remaining);
        let radius = bitcast<f32>(atomicLoad(&levels.longest_range[level]));
        let cells = cells_around(point.position, point.origin, radius, level);
        var cell = cells.first;
        for (var visited = 0u; visited < cells.count; visited++) {
            let slot = slot_of(cell, level, sizes.slots);
            let start = atomicLoad(&slots[slot]);
            let end = atomicLoad(&slots[slot + 1u]);
            if end - start > sizes.work_limit {
                return OVER_WORK_LIMIT;
            }
            for (var entry = start; entry < end; entry++) {
                let other_id = sorted_ids[entry];
                let other = points[other_id];
                let gap = point.position - other.position + metres_between(other.origin, point.origin);
                let range = max(point.range, other.range);
                // Two cells can share a slot: a point counts only when its own cell is visited.
                if is_within(dot(gap, gap), range * range)
                    && (level > own_level || other_id > id)
                    && level_of(other.range) == level
                    && all(cell_of(other.position, other.origin, level) == cell) {
                    if found < room {
                        adjacent_ids[first + found] = other_id;
                    }
                    found++;
                }
            }
            cell = next_cell(cells, cell);
        }
    }
    return select(found, OVER_WORK_LIMIT, found > sizes.work_limit);
}

@compute @workgroup_size(HASH_THREADS)
fn count_adjacent(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x > sizes.points {
        return;
    }
    var count = 0u;
    if is_present(thread.x) {
        count = find_pairs(thread.x, 0u);
    }
    unlisted[thread.x] = u32(count == OVER_WORK_LIMIT);
    first_adjacent[thread.x] = select(count, 0u, count == OVER_WORK_LIMIT);
}

@compute @workgroup_size(HASH_THREADS)
fn list_adjacent(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    if id >= sizes.points || first_adjacent[id] == first_adjacent[id + 1u] {
        return;
    }
    let count = first_adjacent[id + 1u] - first_adjacent[id];
    // A driver may round this kernel and the counting one apart, and so disagree on a pair.
    if first_adjacent[id + 1u] > sizes.pairs || find_pairs(id, count) != count {
        unlisted[id] = 1u;
    }
}
