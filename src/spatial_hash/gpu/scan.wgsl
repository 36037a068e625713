// One level of an exclusive prefix sum, in place. WGSL promises no progress between workgroups, so
// the blocks' totals are scanned by a further dispatch and then added back.

struct Level {
    first: u32,
    count: u32,
    // Where the total of each block goes.
    first_total: u32,
}

@group(0) @binding(0) var<uniform> level: Level;
@group(0) @binding(1) var<storage, read_write> values: array<u32>;

const THREADS: u32 = 256u;
const PER_THREAD: u32 = 4u;

var<workgroup> sums: array<u32, THREADS>;

@compute @workgroup_size(THREADS)
fn scan_blocks(
    @builtin(global_invocation_id) thread: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) block: vec3u,
) {
    let start = thread.x * PER_THREAD;
    var before = vec4u();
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
            values[level.first + start + n] = running - total + before[n];
        }
    }
    if lane == THREADS - 1u {
        values[level.first_total + block.x] = running;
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
