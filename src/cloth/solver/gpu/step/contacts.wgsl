// Once a substep: contacts between particles, of one cloth or of two.
//
// Each pair is met once, and adds to both particles' sums; `advance.wgsl` applies them.
#import bevy_drape::abi::{
    BLOCK, COPLANAR_GAP, CUSHIONED_SPEED, CUSHION_SECONDS, FIRST_PARTING_SPEED, LEAST_LENGTH, PARTICLE_PARTING_SPEED,
    PARTING_REACH, Particle, REST_SHARE, SEAM_REACH, SHORTFALL_CROWDED, TIGHT_FOLD, TINY, WORK_LIMIT,
}
#import bevy_drape::bindings::{
    NEW_CLOTH, ON_SEAM, adjacent_ids, are_one_family, chains, cloth_of, cloths, cloths_touch, current_round,
    enter_cloth, first_adjacent, has_mark, is_in_substep, is_on_tear_lip, is_surplus, particles, points, rests,
    scratches, substep_seconds,
}
#import bevy_drape::cells::{cell_of, cells_around, level_of, next_cell, slot_of}
#import bevy_drape::contact_sums::add_correction
#import bevy_drape::discs::gap_between_discs
#import bevy_drape::maths::{along_surface, contact_correction, safe_length, shortened}
#import bevy_drape::outliers::{OUTLIER, clear_chains, head_word, is_outlier, slot_count}
#import bevy_drape::portable::{is_below, metres_between}
#import bevy_drape::records::is_tame

fn collide(id: u32, own: Particle, origin: vec3i, other_id: u32, is_from_list: bool) {
    let other = particles[other_id];
    let between = own.position - other.position + metres_between(points[other_id].origin, origin);
    let motion = (own.velocity - other.velocity) * substep_seconds();
    let nearest = between + motion * saturate(-dot(between, motion) / max(dot(motion, motion), TINY));
    var size = max(own.size, other.size);
    if !is_below(dot(nearest, nearest), size * size) || !is_tame(own.velocity - other.velocity) {
        return;
    }
    if min(cloths[cloth_of(id)].surface_thickness, cloths[cloth_of(other_id)].surface_thickness) > 0.0 {
        return;
    }
    var least_reach = max(cloths[cloth_of(id)].thickness, cloths[cloth_of(other_id)].thickness);
    if cloth_of(id) == cloth_of(other_id) {
        if is_on_tear_lip(id) && is_on_tear_lip(other_id) {
            return;
        }
        let at_rest = distance(rests[id].position, rests[other_id].position);
        least_reach = max(least_reach, 2.0 * size - at_rest / TIGHT_FOLD);
        size = min(size, REST_SHARE * at_rest);
    } else if !cloths_touch(cloth_of(id), cloth_of(other_id)) {
        return;
    }
    let are_sewn = vec2(has_mark(id, ON_SEAM), has_mark(other_id, ON_SEAM));
    if any(are_sewn) && are_one_family(cloth_of(id), cloth_of(other_id)) {
        size = select(min(size, SEAM_REACH * min(own.size, other.size)), 0.0, all(are_sewn));
    }
    if dot(nearest, nearest) >= size * size || (is_from_list && is_outlier(other_id)) {
        return;
    }

    // The normal is from the substep's start, so a fast pair is sent back the way it came.
    let gap = gap_between_discs(vec2u(id, other_id), vec2f(own.size, other.size), between, size, least_reach);
    let apart = safe_length(gap.way);
    let normal =
        select(vec3f(0.0, select(-1.0, 1.0, id > other_id), 0.0), gap.way / apart, apart > LEAST_LENGTH);
    let slowing = max(cloths[cloth_of(id)].chosen.slowing, cloths[cloth_of(other_id)].chosen.slowing);
    let seconds = substep_seconds() / slowing;
    let is_new = has_mark(id, NEW_CLOTH) || has_mark(other_id, NEW_CLOTH);
    let fastest = select(PARTICLE_PARTING_SPEED, FIRST_PARTING_SPEED, is_new);
    let parting = clamp(PARTICLE_PARTING_SPEED * PARTING_REACH / gap.reach, FIRST_PARTING_SPEED, fastest) * seconds;
    let overlap = gap.reach - apart;
    let cushioned = min(overlap / CUSHION_SECONDS, -CUSHIONED_SPEED) * seconds;
    // Only face-on motion is cushioned, or each rim ahead would brake a layer that slides.
    let face_on = dot(motion, gap.axis) * dot(gap.axis, normal);
    let depth = max(min(overlap, parting) - dot(motion, normal), cushioned - face_on);
    // A particle shares its mass among its contacts, which stops them overshooting together and
    // keeps momentum (Tonge et al. 2012, "Mass splitting for jitter-free parallel rigid body
    // simulation").
    let weight = own.inverse_mass * max(scratches[id].crowding, 1.0)
        + other.inverse_mass * max(scratches[other_id].crowding, 1.0);
    if depth > 0.0 && weight > 0.0 && apart >= COPLANAR_GAP * (size - gap.reach) {
        let friction = 0.5 * (cloths[cloth_of(id)].friction + cloths[cloth_of(other_id)].friction);
        // One sweep stops only part of a slip, and a heap would creep. So friction also takes back
        // the recent slip, as far as it could have prevented it.
        let recent =
            along_surface(scratches[id].recent_motion - scratches[other_id].recent_motion, normal);
        let slipped = shortened(recent, friction * depth);
        let correction = contact_correction(motion + slipped, normal, depth, friction) / weight;
        add_correction(id, own.size, own.inverse_mass * correction, 1.0);
        add_correction(other_id, other.size, -other.inverse_mass * correction, 1.0);
    }
}

// Collides the pairs that have an outlier in them. The finer particle of a pair does the search; within a
// level the outlier does, and of two outliers the lower id.
fn collide_outliers(id: u32, own: Particle, origin: vec3i) {
    let own_level = level_of(points[id].range);
    let own_is_outlier = is_outlier(id);
    // The table holds where the others were bound before the constraints moved them.
    let predicted = own.position + own.velocity * substep_seconds();
    let search = scratches[id].search;
    let levels = &chains.levels[current_round.index & 1u];
    var remaining = select(
        atomicLoad(&(*levels).with_outliers) & ~(1u << own_level),
        atomicLoad(&(*levels).occupied),
        own_is_outlier,
    ) & (0xffffffffu << own_level);

    for (; remaining != 0u; remaining &= remaining - 1u) {
        let level = firstTrailingBit(remaining);
        let radius = max(search, bitcast<f32>(atomicLoad(&(*levels).widest_search[level])));
        let cells = cells_around(predicted, origin, radius, level);
        var cell = cells.first;
        for (var visited = 0u; visited < cells.count; visited++) {
            let head = head_word(current_round.index, slot_of(cell, level, slot_count()));
            var next = atomicLoad(&chains.slots[head]);
            // The order of a chain varies between runs, so a crowded one is skipped whole.
            if atomicLoad(&chains.slots[head + 1u]) > WORK_LIMIT {
                scratches[id].flags |= SHORTFALL_CROWDED;
                next = 0u;
            }
            while next != 0u {
                let other_id = next - 1u;
                let link = scratches[other_id].link;
                next = link & ~OUTLIER;
                let other_is_outlier = link != next;
                let is_first_outlier = !other_is_outlier || other_id > id;
                if !select(is_first_outlier, own_is_outlier || other_is_outlier, level > own_level) {
                    continue;
                }
                let other = points[other_id];
                let other_predicted = scratches[other_id].predicted;
                let gap = predicted - other_predicted + metres_between(other.origin, origin);
                let range = max(search, scratches[other_id].search);
                if dot(gap, gap) < range * range
                    && level_of(other.range) == level
                    && all(cell_of(other_predicted, other.origin, level) == cell) {
                    collide(id, own, origin, other_id, false);
                }
            }
            cell = next_cell(cells, cell);
        }
    }
}

@compute @workgroup_size(BLOCK)
fn solve_contacts(@builtin(global_invocation_id) thread: vec3u) {
    if is_surplus() {
        return;
    }
    let id = thread.x;
    clear_chains(id, current_round.index + 1u);
    if points[id].range == 0.0 || !is_in_substep(id) {
        return;
    }
    enter_cloth(cloth_of(id));
    let own = particles[id];
    let origin = points[id].origin;
    if !is_outlier(id) {
        for (var entry = first_adjacent[id]; entry < first_adjacent[id + 1u]; entry++) {
            collide(id, own, origin, adjacent_ids[entry], true);
        }
    }
    collide_outliers(id, own, origin);
}
