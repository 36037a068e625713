// Once a substep: a workgroup finds and solves the contacts of one tile's particles. `tiles.wgsl` explains how.
#import bevy_drape::abi::{
    BLOCK, CLEARED_BLOCKS, PACK, PACK_BYTES, PAIRED_BYTES, Particle, SHORTFALL_CROWDED, SHORTFALL_FAST, TILE_PACKS,
    WORK_LIMIT,
}
#import bevy_drape::bindings::{
    cloths, current_phase, current_round, enter_cloth, is_surplus, own_cloth, particles, patches, rest_of, scratches,
    takes_substep,
}
#import bevy_drape::hash_tables::{clear_tables, count_bytes, counted_bytes, tile_table}
#import bevy_drape::narrow_phase::{FAR_APART, collide, may_collide}
#import bevy_drape::neighbor_lists::collide_in_crowd
#import bevy_drape::portable::{is_below, metres_between}
#import bevy_drape::scratch::add_flags
#import bevy_drape::shared_box::Box
#import bevy_drape::tile_search::{Tile, find_tiles, found_tile, is_near, near_packs, square_range, tile_at}
#import bevy_drape::tiles::{pack_at, pack_count_of}

// A device that has workgroups of a tile's size gives each particle a thread.
#ifdef LARGE_WORKGROUPS
const TILE_THREADS: u32 = 512u;
#else
const TILE_THREADS: u32 = 128u;
#endif
// The tiles whose near packs the workgroup works out together. In any further ones, each particle tries every pack.
const SHARED_TILES: u32 = 32u;
// The most packs that a tile's own try, on average. It bounds the time of a dispatch in which cloth blows up.
const MOST_TRIED_PACKS: u32 = 128u;

var<workgroup> pack_pairs: atomic<u32>;
// For each tile that was found and each own pack, the result of `near_packs`.
var<workgroup> near_bits: array<u32, SHARED_TILES * TILE_PACKS>;

// The bits of `near_bits`, for any tile that was found.
fn near_bits_of(found: u32, pack: u32, other: Tile) -> u32 {
    if found < SHARED_TILES {
        return near_bits[found * TILE_PACKS + pack];
    }
    return 0xffffffffu >> (TILE_PACKS - pack_count_of(other.particle_count));
}

// One bit for each particle of a pack that a particle may collide with. `shift` is as for `collide`, and `square` is
// the packs' range. Within a tile, the lower id takes a pair.
fn near_particles(id: u32, own: Particle, shift: vec3f, other: Tile, pack: u32, square: f32) -> u32 {
    let first = other.first_particle + PACK * pack;
    let end = min(first + PACK, other.first_particle + other.particle_count);
    let is_own_tile = id - other.first_particle < other.particle_count;
    var near = 0u;
    for (var second = max(first, select(0u, id + 1u, is_own_tile)); second < end; second++) {
        let gap = own.position - particles[second].position + shift;
        near |= u32(is_below(dot(gap, gap), square)) << (second - first);
    }
    for (var left = near; left != 0u; left &= left - 1u) {
        let second = first + firstTrailingBit(left);
        let at_rest = select(FAR_APART, distance(rest_of(id).position, rest_of(second).position), other.cloth == own_cloth());
        let particle = particles[second];
        near ^= u32(!may_collide(own, particle, own.position - particle.position + shift, at_rest)) << firstTrailingBit(left);
    }
    return near;
}

// Collides a particle with the packs of the `other` tile that `packs` has bits for.
fn collide_with_packs(own: Tile, member: u32, other: Tile, packs: u32) {
    let id = own.first_particle + member;
    let own_pack = pack_at(own.first_pack + member / PACK);
    let particle = particles[id];
    let shift = metres_between(other.origin, own.origin);
    var left = packs & (0xffffffffu << select(0u, member / PACK, other.first_particle == own.first_particle));
    // Each thread goes on to its next pack with a contact, and then all collide together.
    while left != 0u {
        var near = 0u;
        var pack = 0u;
        while near == 0u && left != 0u {
            pack = firstTrailingBit(left);
            left &= left - 1u;
            let bounds = pack_at(other.first_pack + pack);
            let square = square_range(own_pack, bounds);
            if is_near(Box(particle.position + shift, particle.position + shift), bounds, square) {
                near = near_particles(id, particle, shift, other, pack, square);
            }
        }
        for (; near != 0u; near &= near - 1u) {
            collide(id, particle, other.first_particle + PACK * pack + firstTrailingBit(near), shift);
        }
    }
}

// Counts the boxes of a tile that was found, and the particles of it that any thread reads.
fn count_tile(own: Tile, found: u32) {
    let other = tile_at(found_tile(found));
    var packs = 0u;
    for (var pack = 0u; pack < pack_count_of(own.particle_count) && other.first_particle != own.first_particle; pack++) {
        packs |= near_bits_of(found, pack, other);
    }
    count_bytes(PACK_BYTES * pack_count_of(other.particle_count) + PACK * PAIRED_BYTES * countOneBits(packs));
}

@compute @workgroup_size(TILE_THREADS)
fn solve_contacts(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if is_surplus() {
        return;
    }
    clear_tables(current_round.index + 1u, vec2u(group.x, 1u) * CLEARED_BLOCKS, vec2u(lane, TILE_THREADS));
    let slot = patches[min(group.x, current_phase.patch_count - 1u)].cloth;
    if group.x >= current_phase.patch_count || !takes_substep(slot) || cloths[slot].self_collides == 0u {
        return;
    }
    enter_cloth(slot);
    if lane == 0u {
        atomicStore(&pack_pairs, 0u);
    }
    let own = tile_at(group.x);
    // Two crowded tiles meet by their particles' lists.
    let count = find_tiles(own, lane, tile_table(current_round.index, false), select(2u, 1u, own.is_crowded), false);
    // Which tiles fit the list varies between runs, so too many are skipped whole.
    let listed = select(count, 0u, count > WORK_LIMIT);
    let packs = pack_count_of(own.particle_count);
    for (var item = lane; item < listed * packs; item += TILE_THREADS) {
        let bits = near_packs(own, item % packs, tile_at(found_tile(item / packs)));
        atomicAdd(&pack_pairs, countOneBits(bits));
        if item / packs < SHARED_TILES {
            near_bits[item / packs * TILE_PACKS + item % packs] = bits;
        }
    }
    workgroupBarrier();
    // A tile that was open as the step began has so many near it only at great speed.
    let is_cut = count > WORK_LIMIT || atomicLoad(&pack_pairs) > MOST_TRIED_PACKS * packs;
    let found_count = select(count, 0u, is_cut);
    for (var member = lane; member < select(0u, own.particle_count, is_cut); member += TILE_THREADS) {
        add_flags(own.first_particle + member, select(SHORTFALL_FAST, SHORTFALL_CROWDED, own.is_crowded));
    }

    for (var found = lane; found < found_count; found += TILE_THREADS) {
        count_tile(own, found);
    }
    var searches = 0u;
    for (var member = lane; member < own.particle_count; member += TILE_THREADS) {
        for (var found = 0u; found < found_count; found++) {
            let other = tile_at(found_tile(found));
            collide_with_packs(own, member, other, near_bits_of(found, member / PACK, other));
        }
    }
    for (var member = lane; member < select(0u, own.particle_count, own.is_crowded); member += TILE_THREADS) {
        searches += u32(collide_in_crowd(own.first_particle + member, own.origin));
    }
    if counted_bytes() > 0u {
        atomicAdd(&scratches[own.first_particle / BLOCK].search_bytes, counted_bytes());
    }
    if searches > 0u {
        atomicAdd(&scratches[own.first_particle / BLOCK].searches, searches);
    }
}
