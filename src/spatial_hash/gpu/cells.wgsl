// Cells of a hash with levels. Level n has cells 2^(n - METRE_LEVEL) m wide, and holds the points
// whose range just fits one cell.
#define_import_path bevy_drape::cells

#import bevy_drape::abi::HASH_LEVEL_COUNT

const METRE_LEVEL: i32 = 20;

fn level_of(range: f32) -> u32 {
    // Rounds the float's exponent up, which is exact where `log2` is not.
    let exponent = i32((bitcast<u32>(range) + 0x7fffffu) >> 23u) - 127;
    return u32(clamp(exponent + METRE_LEVEL, 0, i32(HASH_LEVEL_COUNT) - 1));
}

// In m.
fn cell_width(level: u32) -> f32 {
    return bitcast<f32>(u32(127 + i32(level) - METRE_LEVEL) << 23u);
}

// The origin is added as an integer, so a far point's cell is as exact as a near one's.
fn cell_of(position: vec3f, origin: vec3i, level: u32) -> vec3i {
    let exponent = i32(level) - METRE_LEVEL;
    let cells_per_metre = bitcast<f32>(u32(127 - exponent) << 23u);
    let metre_cell = vec3i(floor(position * max(cells_per_metre, 1.0)))
        + (origin << vec3u(u32(max(-exponent, 0))));
    return metre_cell >> vec3u(u32(max(exponent, 0)));
}

fn slot_of(cell: vec3i, level: u32, slot_count: u32) -> u32 {
    let spread = bitcast<vec3u>(cell) * vec3u(92837111u, 689287499u, 283923481u);
    return ((spread.x ^ spread.y ^ spread.z) + level * 2654435761u) % slot_count;
}

struct CellBox {
    first: vec3i,
    span: vec3u,
    count: u32,
}

// The cells within `radius`, which is at most three cells' width.
fn cells_around(position: vec3f, origin: vec3i, radius: f32, level: u32) -> CellBox {
    let low = cell_of(position - radius, origin, level);
    let high = cell_of(position + radius, origin, level);
    // The clamp bounds the search when a position is not finite.
    let span = min(bitcast<vec3u>(high - low), vec3u(7u)) + 1u;
    return CellBox(low, span, span.x * span.y * span.z);
}

// Walks the box row by row, without the divisions that indexing it would take.
fn next_cell(cells: CellBox, cell: vec3i) -> vec3i {
    var offset = bitcast<vec3u>(cell - cells.first);
    offset.x += 1u;
    if offset.x == cells.span.x {
        offset = vec3u(0u, offset.y + 1u, offset.z);
    }
    if offset.y == cells.span.y {
        offset = vec3u(0u, 0u, offset.z + 1u);
    }
    return cells.first + vec3i(offset);
}
