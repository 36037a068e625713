// Bounds a tile and its packs, and hashes it.
//
// Where cloth is smooth and alone, each pack has few others near it. Such a tile is *open*: it searches the hash once for all
// its particles, and they find their contacts by the packs' boxes. That holds at any speed, and needs no list. In a heap or a
// cloud of leaves boxes cull too little, and a tile is *crowded*: its particles are hashed one by one, and keep neighbour lists.
#define_import_path bevy_drape::tiles

#import bevy_drape::abi::{
    BLOCK, BLOCK_PACKS, BLOCK_TILES, HASH_LEVEL_COUNT, LIST_RANGE, NONE, PACK, PackBox, PatchJob,
}
#import bevy_drape::bindings::{chains, cloths, inputs, particles, substep_index, substep_seconds}
#import bevy_drape::cells::{cell_of, level_of}
#import bevy_drape::hash_tables::{STEP_TABLE, tile_slot, tile_table}
#import bevy_drape::outliers::{Course, LEAST_SEARCH, hash_particle, speed_against}
#import bevy_drape::portable::all_below
#import bevy_drape::records::is_tame
#import bevy_drape::scratch::origin_of
#import bevy_drape::shared_box::{Box, empty_box, join_boxes, shared_box}

// The coarsest level of the hash has one cell, so a tile of any size fits it.
const BOUNDLESS: u32 = HASH_LEVEL_COUNT - 1u;

fn pack_count_of(particle_count: u32) -> u32 {
    return (particle_count + PACK - 1u) / PACK;
}

fn pack_at(index: u32) -> PackBox {
    return chains.blocks[index / BLOCK_PACKS].packs[index % BLOCK_PACKS];
}

fn first_pack_of(job: PatchJob) -> u32 {
    return cloths[job.cloth].first_particle / BLOCK * BLOCK_PACKS + pack_count_of(job.first_member);
}

// The cell of a point in a table of tiles.
fn tile_cell(point: vec3f, origin: vec3i, level: u32) -> vec3i {
    return select(cell_of(point, origin, level), vec3i(), level == BOUNDLESS);
}

fn bound_pack(first: u32, end: u32) -> PackBox {
    var places = empty_box();
    var velocities = empty_box();
    var size = 0.0;
    for (var id = first; id < end; id++) {
        let particle = particles[id];
        if particle.size > 0.0 && is_tame(particle.velocity) && all_below(particle.position, 1e15) {
            places = join_boxes(places, Box(particle.position, particle.position));
            velocities = join_boxes(velocities, Box(particle.velocity, particle.velocity));
            size = max(size, particle.size);
        }
    }
    let half = 0.5 * substep_seconds();
    let spread = half * length(max(velocities.high - velocities.low, vec3f()));
    return PackBox(places.low, size, places.high, spread, half * (velocities.low + velocities.high));
}

// Bounds the packs, and chains the tile in a `table`. Its box grows by so many `sizes` and `metres`, and by as far as the
// substep takes its particles against the cloth's course. All threads must call it.
fn chain_tile(index: u32, job: PatchJob, lane: u32, table: u32, of_cloth: Course, sizes: f32, metres: f32) {
    storageBarrier();
    let first = cloths[job.cloth].first_particle + job.first_member;
    var own = empty_box();
    if lane < pack_count_of(job.member_count) {
        let pack = bound_pack(first + PACK * lane, first + min(PACK * (lane + 1u), job.member_count));
        let place = first_pack_of(job) + lane;
        chains.blocks[place / BLOCK_PACKS].packs[place % BLOCK_PACKS] = pack;
        let stride = speed_against(of_cloth, pack.motion / substep_seconds()) * substep_seconds() + pack.spread;
        let reach = sizes * pack.size + metres + stride;
        own = Box(pack.low - reach, pack.high + reach);
    }
    let whole = shared_box(lane, own);
    if lane != 0u {
        return;
    }
    let tile = &chains.blocks[index / BLOCK_TILES].tiles[index % BLOCK_TILES];
    let sides = whole.high - whole.low;
    if sides.x <= 0.0 {
        (*tile).level = NONE;
        return;
    }
    let level = level_of(max(sides.x, max(sides.y, sides.z)));
    let cell = tile_cell(0.5 * (whole.low + whole.high), origin_of(first), level);
    let slot = tile_slot(table, cell, level);
    (*tile).low = whole.low;
    (*tile).high = whole.high;
    (*tile).level = level;
    (*tile).cell = cell;
    (*tile).link = atomicExchange(&chains.blocks[slot.x].tile_slots[slot.y], index + 1u);
    atomicAdd(&chains.blocks[slot.x].tile_slots[slot.y + 1u], 1u);
    if (atomicLoad(&chains.tile_levels[table]) & (1u << level)) == 0u {
        atomicOr(&chains.tile_levels[table], 1u << level);
    }
}

// Once a step: hashes a tile by all that its neighbour lists would have to hold for. `drifts` has the velocities of the tile
// and of its cloth, and `approach` is the cloth's.
fn start_tile(index: u32, job: PatchJob, lane: u32, drifts: mat2x3f, approach: f32) {
    let drift = select(vec3f(), drifts[0], is_tame(drifts[0]));
    var of_cloth = Course(drifts[1], approach);
    if !is_tame(abs(drifts[1]) + approach) {
        of_cloth = Course();
    }
    if lane == 0u {
        let tile = &chains.blocks[index / BLOCK_TILES].tiles[index % BLOCK_TILES];
        let first = cloths[job.cloth].first_particle + job.first_member;
        (*tile).cloth = job.cloth;
        (*tile).origin = origin_of(first);
        (*tile).first_particle = first;
        (*tile).particle_count = job.member_count;
        (*tile).first_pack = first_pack_of(job);
        (*tile).drift = drift;
        (*tile).cloth_drift = of_cloth.drift;
        (*tile).cloth_approach = of_cloth.approach;
        atomicStore(&(*tile).approach, 0u);
    }
    chain_tile(index, job, lane, STEP_TABLE, of_cloth, LIST_RANGE, speed_against(of_cloth, drift) * inputs.seconds);
}

// Once a substep, after the tile's own constraints: hashes it, and if it is crowded its particles.
fn hash_tile(index: u32, job: PatchJob, lane: u32) {
    let tile = &chains.blocks[index / BLOCK_TILES].tiles[index % BLOCK_TILES];
    let of_cloth = Course((*tile).cloth_drift, (*tile).cloth_approach);
    let is_crowded = (*tile).is_crowded != 0u;
    chain_tile(index, job, lane, tile_table(substep_index(), is_crowded), of_cloth, LEAST_SEARCH, 0.0);
    let of_tile = Course((*tile).drift, bitcast<f32>(atomicLoad(&(*tile).approach)));
    for (var member = lane; member < select(0u, job.member_count, is_crowded); member += BLOCK) {
        hash_particle((*tile).first_particle + member, of_tile, of_cloth);
    }
}
