// The box around the boxes of all threads of a workgroup.
#define_import_path bevy_drape::shared_box

struct Box {
    low: vec3f,
    high: vec3f,
}

// The low corner and the negated high one, as integers that order as the floats do.
var<workgroup> corners: array<atomic<i32>, 6>;

fn empty_box() -> Box {
    return Box(vec3f(1e30), vec3f(-1e30));
}

fn join_boxes(first: Box, second: Box) -> Box {
    return Box(min(first.low, second.low), max(first.high, second.high));
}

fn boxes_meet(first: Box, second: Box) -> bool {
    return all(first.low <= second.high) && all(second.low <= first.high);
}

// From a float's bits to an integer that orders as it does, and back.
fn reordered(bits: vec3i) -> vec3i {
    return select(bits, bits ^ vec3i(0x7fffffff), bits < vec3i());
}

fn lower_corner(first: u32, lane: u32, corner: vec3f) {
    var least = reordered(bitcast<vec3i>(corner));
#ifdef SUBGROUPS
    least = subgroupMin(least);
    if subgroupBroadcastFirst(lane) != lane {
        return;
    }
#endif
    atomicMin(&corners[first], least.x);
    atomicMin(&corners[first + 1u], least.y);
    atomicMin(&corners[first + 2u], least.z);
}

fn corner_at(first: u32) -> vec3f {
    let least = vec3i(atomicLoad(&corners[first]), atomicLoad(&corners[first + 1u]), atomicLoad(&corners[first + 2u]));
    return bitcast<vec3f>(reordered(least));
}

// All threads must call it, and pass a barrier before they call it again.
fn shared_box(lane: u32, own: Box) -> Box {
    if lane < 6u {
        atomicStore(&corners[lane], 0x7fffffff);
    }
    workgroupBarrier();
    lower_corner(0u, lane, own.low);
    lower_corner(3u, lane, -own.high);
    workgroupBarrier();
    return Box(corner_at(0u), -corner_at(3u));
}
