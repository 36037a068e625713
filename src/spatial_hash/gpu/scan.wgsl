// One level of an exclusive prefix sum, in place. WGSL promises no progress between workgroups, so
// the blocks' totals are scanned by a further dispatch and then added back.
#import bevy_drape::abi::{SCAN_PER_THREAD, SCAN_THREADS, ScanLevel}

@group(0) @binding(0) var<uniform> level: ScanLevel;
@group(0) @binding(1) var<storage, read_write> values: array<u32>;

var<workgroup> sums: array<u32, SCAN_THREADS>;

// Scans one block, on top of `earlier`, and gives the new total. A thread's values begin at `start`.
fn scan_block(start: u32, lane: u32, earlier: u32) -> u32 {
    // An array, since FXC cannot write a vector at a loop's index.
    var before = array<u32, SCAN_PER_THREAD>();
    var total = 0u;
    for (var n = 0u; n < SCAN_PER_THREAD; n++) {
        before[n] = total;
        if start + n < level.count {
            total += values[level.first + start + n];
        }
    }

    var running = total;
    for (var stride = 1u; stride < SCAN_THREADS; stride *= 2u) {
        sums[lane] = running;
        workgroupBarrier();
        if lane >= stride {
            running += sums[lane - stride];
        }
        workgroupBarrier();
    }

    for (var n = 0u; n < SCAN_PER_THREAD; n++) {
        if start + n < level.count {
            values[level.first + start + n] = earlier + running - total + before[n];
        }
    }
    sums[lane] = running;
    workgroupBarrier();
    let whole = sums[SCAN_THREADS - 1u];
    workgroupBarrier();
    return earlier + whole;
}

@compute @workgroup_size(SCAN_THREADS)
fn scan_blocks(
    @builtin(global_invocation_id) thread: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) block: vec3u,
) {
    var total = 0u;
    for (var turn = 0u; turn < level.run; turn++) {
        total = scan_block((turn * SCAN_THREADS + thread.x) * SCAN_PER_THREAD, lane, total);
    }
    if lane == 0u {
        values[level.first_total + block.x] = total;
    }
}

@compute @workgroup_size(SCAN_THREADS)
fn add_block_totals(
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) block: vec3u,
) {
    let before = values[level.first_total + block.x];
    for (var n = 0u; n < SCAN_PER_THREAD; n++) {
        let index = (block.x * SCAN_PER_THREAD + n) * SCAN_THREADS + lane;
        if index < level.count {
            values[level.first + index] += before;
        }
    }
}
