// The kernels that prepare the tiles for `solve_contacts`. A workgroup takes one tile.
#import bevy_drape::abi::{BLOCK, BLOCK_TILES, PACK_BYTES, RUNAWAY_SPEED, WORK_LIMIT}
#import bevy_drape::bindings::{chains, cloths, enter_cloth, patches, scratches, takes_substep}
#import bevy_drape::hash_tables::{STEP_TABLE, count_bytes, counted_bytes}
#import bevy_drape::tile_search::{find_tiles, found_tile, near_packs, tile_at}
#import bevy_drape::tiles::{hash_tile, pack_count_of}

// A tile is crowded if each of its packs has more near it than this, on average. Each layer of smooth cloth brings 5 to 9.
const MOST_NEAR_PACKS: u32 = 16u;

var<workgroup> pack_pairs: atomic<u32>;

fn drift_at(index: u32) -> vec3f {
    return chains.blocks[index / BLOCK_TILES].tiles[index % BLOCK_TILES].drift;
}

fn raise_approach(index: u32, speed: f32) {
    atomicMax(&chains.blocks[index / BLOCK_TILES].tiles[index % BLOCK_TILES].approach, bitcast<u32>(speed));
}

// Once a step: tells whether a tile is crowded, and how fast the tiles near it pass.
@compute @workgroup_size(BLOCK)
fn find_crowds(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let slot = patches[group.x].cloth;
    if !takes_substep(slot) || cloths[slot].self_collides == 0u {
        return;
    }
    if lane == 0u {
        atomicStore(&pack_pairs, 0u);
    }
    let own = tile_at(group.x);
    let found = find_tiles(own, lane, STEP_TABLE, 1u, true);
    let is_cut = found > WORK_LIMIT;
    let count = select(found, 0u, is_cut);
    for (var index = lane; index < count; index += BLOCK) {
        let approach = 0.5 * distance(drift_at(group.x), drift_at(found_tile(index)));
        raise_approach(group.x, approach);
        raise_approach(found_tile(index), approach);
    }
    let packs = pack_count_of(own.particle_count);
    let most = MOST_NEAR_PACKS * packs;
    for (var item = lane; item < count * packs && atomicLoad(&pack_pairs) <= most; item += BLOCK) {
        let other = tile_at(found_tile(item / packs));
        atomicAdd(&pack_pairs, countOneBits(near_packs(own, item % packs, other)));
        count_bytes(select(0u, PACK_BYTES * pack_count_of(other.particle_count), item % packs == 0u));
    }
    workgroupBarrier();
    if counted_bytes() > 0u {
        atomicAdd(&scratches[own.first_particle / BLOCK].search_bytes, counted_bytes());
    }
    if lane == 0u {
        let is_crowded = is_cut || atomicLoad(&pack_pairs) > most;
        chains.blocks[group.x / BLOCK_TILES].tiles[group.x % BLOCK_TILES].is_crowded = u32(is_crowded);
        if is_crowded {
            atomicStore(&chains.has_crowds, 1u);
        }
        // A tile that does not know all its neighbours can trust no list.
        raise_approach(group.x, select(0.0, RUNAWAY_SPEED, is_cut));
    }
}

// Once a substep, where `solve_patches` cannot hash the tiles: attachments come after it, and can move a particle far.
@compute @workgroup_size(BLOCK)
fn hash_tiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let job = patches[group.x];
    if takes_substep(job.cloth) && cloths[job.cloth].self_collides != 0u {
        enter_cloth(job.cloth);
        hash_tile(group.x, job, lane);
    }
}
