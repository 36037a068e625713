// One level of an exclusive prefix sum, in place. WGSL promises no progress between workgroups, so
// the blocks' totals are scanned by a further dispatch and then added back.

struct Level {
    first: u32,
    count: u32,
    // Where the total of each block goes.
    first_total: u32,
    // The blocks that a workgroup takes in turn. With more than one, it is the only workgroup.
    run: u32,
}

@group(0) @binding(0) var<uniform> level: Level;
@group(0) @binding(1) var<storage, read_write> values: array<u32>;

const THREADS: u32 = 256u;
const PER_THREAD: u32 = 4u;

var<workgroup> sums: array<u32, THREADS>;

// Scans one block, on top of `earlier`, and gives the new total. A thread's values begin at `start`.
fn scan_block(start: u32, lane: u32, earlier: u32) -> u32 {
    // An array, since FXC cannot write a vector at a loop's index.
    var before = array<u32, PER_THREAD>();
    var total = 0u;
    for (var n = 0u; n < PER_THREAD; n++) {
        before[n] = total;
        if start + n < level.count {
            total += values[level.first + start + n];
        }
    }

    var running = total;
    for (var stride = 1u; stride < THREADS; stride *= 2u) {
        sums[lane] = running;
        workgroupBarrier();
        if lane >= stride {
            running += sums[lane - stride];
        }
        workgroupBarrier();
    }

    for (var n = 0u; n < PER_THREAD; n++) {
        if start + n < level.count {
            values[level.first + start + n] = earlier + running - total + before[n];
        }
    }
    sums[lane] = running;
    workgroupBarrier();
    let whole = sums[THREADS - 1u];
    workgroupBarrier();
    return earlier + whole;
}

@compute @workgroup_size(THREADS)
fn scan_blocks(
    @builtin(global_invocation_id) thread: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) block: vec3u,
) {
    var total = 0u;
    for (var turn = 0u; turn < level.run; turn++) {
        total = scan_block((turn * THREADS + thread.x) * PER_THREAD, lane, total);
    }
    if lane == 0u {
        values[level.first_total + block.x] = total;
    }
}

@compute @workgroup_size(THREADS)
fn add_block_totals(
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) block: vec3u,
) {
    let before = values[level.first_total + block.x];
    for (var n = 0u; n < PER_THREAD; n++) {
        let index = (block.x * PER_THREAD + n) * THREADS + lane;
        if index < level.count {
            values[level.first + index] += before;
        }
    }
}
