// Hashes the particles of crowded tiles.
//
// In a step's first substep each searches the hash, and lists its neighbours. A list stays true while its particles follow
// their tiles' courses to within a slack. One that leaves its course, or has no list, is an *outlier*, and searches again.
#define_import_path bevy_drape::outliers

#import bevy_drape::abi::{BLOCK, LIST_RANGE, SHORTFALL_FAST}
#import bevy_drape::bindings::{chains, particles, scratches, substep_index, substep_seconds}
#import bevy_drape::cells::{cell_of, level_of}
#import bevy_drape::hash_tables::particle_slot
#import bevy_drape::records::is_tame
#import bevy_drape::scratch::{
    LISTED, PINNED, add_flags, course_start_of, driving_velocity_of, hand_number_over, hand_vector_over, has_flag, origin_of,
    set_course_start,
}

// Each of two particles may use half of what the range leaves beyond contact.
const SLACK: f32 = 0.5 * (LIST_RANGE - 1.0);
// The least range of a search, in sizes. The excess covers what the later phases then move.
const LEAST_SEARCH: f32 = 1.15;
// In sizes: three cells. It holds pairs that close by five sizes in a substep.
const GREATEST_SEARCH: f32 = 4.5;
// The bit of a particle's link that marks an outlier.
const OUTLIER: u32 = 0x80000000u;

// A straight way at the velocity `drift`. Whatever is near follows one that is at most twice `approach` faster or slower.
struct Course {
    drift: vec3f,
    approach: f32,
}

// In m/s: a velocity's share in the speed at which it can close on anything near.
fn speed_against(course: Course, velocity: vec3f) -> f32 {
    return distance(velocity, course.drift) + course.approach;
}

fn link_of(id: u32) -> u32 {
    return scratches[id / BLOCK].links[id % BLOCK];
}

fn is_outlier(id: u32) -> bool {
    return (link_of(id) & OUTLIER) != 0u;
}

fn level_of_size(size: f32) -> u32 {
    return level_of(LIST_RANGE * size);
}

// Whether a particle that is bound for `predicted` has no list, or has left the course that its list holds for.
fn has_left(id: u32, predicted: vec3f, size: f32, course: Course) -> bool {
    if !has_flag(id, LISTED) {
        return true;
    }
    var listed_at = course_start_of(id);
    if has_flag(id, PINNED) {
        listed_at += driving_velocity_of(id) * substep_seconds();
    }
    let elapsed = f32(substep_index()) * substep_seconds();
    return distance(predicted, listed_at + course.drift * elapsed) + course.approach * elapsed > SLACK * size;
}

// Chains a particle where the substep would end for it. It hands that place over, with the range of its search.
fn hash_particle(id: u32, of_tile: Course, of_cloth: Course) {
    let particle = particles[id];
    let size = particle.size;
    // Particles that have blown up would all crowd one slot.
    if size == 0.0 || !is_tame(particle.velocity) {
        hand_number_over(id, 0.0);
        return;
    }
    let predicted = particle.position + particle.velocity * substep_seconds();
    let is_first = substep_index() == 0u;
    if is_first && !has_flag(id, PINNED) {
        set_course_start(id, predicted);
    }
    let is_off = has_left(id, predicted, size, of_tile);
    let level = level_of_size(size);
    let slot = particle_slot(substep_index(), cell_of(predicted, origin_of(id), level), level);
    atomicAdd(&chains.blocks[slot.x].particle_slots[slot.y + 1u], 1u);
    let next = atomicExchange(&chains.blocks[slot.x].particle_slots[slot.y], id + 1u);
    scratches[id / BLOCK].links[id % BLOCK] = next | select(0u, OUTLIER, is_off);

    // Two layers that start 0.7 sizes apart, where one's particles nest in the other's holes, end
    // at most this far beyond each other.
    let overshoot = 2.0 * speed_against(of_cloth, particle.velocity) * substep_seconds() - 0.7 * size;
    let search = min(max(overshoot, select(LEAST_SEARCH, LIST_RANGE, is_first) * size), GREATEST_SEARCH * size);
    hand_vector_over(id, predicted);
    hand_number_over(id, search);
    if overshoot > search {
        add_flags(id, SHORTFALL_FAST);
    }

    // Reading first keeps a million threads from queueing on one word.
    let levels = &chains.levels[substep_index() & 1u];
    if is_off && (atomicLoad(&(*levels).with_outliers) & (1u << level)) == 0u {
        atomicOr(&(*levels).with_outliers, 1u << level);
    }
    if atomicLoad(&(*levels).widest_search[level]) < bitcast<u32>(search) {
        atomicMax(&(*levels).widest_search[level], bitcast<u32>(search));
        atomicOr(&(*levels).occupied, 1u << level);
    }
}
