// The contact between two particles, of one cloth or of two.
//
// Each pair is met once, and adds to both particles' sums; `finish.wgsl` applies them.
#define_import_path bevy_drape::narrow_phase

#import bevy_drape::abi::{
    COPLANAR_GAP, CUSHIONED_SPEED, CUSHION_SECONDS, FIRST_PARTING_SPEED, LEAST_LENGTH, LONGEST_CORRECTION,
    PARTICLE_PARTING_SPEED, PARTING_REACH, Particle, REST_SHARE, SEAM_REACH, SHORTFALL_FAST, TIGHT_FOLD, TINY, TOUCHING_BYTES,
}
#import bevy_drape::bindings::{are_one_family, cloth_of, cloths, cloths_touch, particles, rest_of, substep_seconds}
#import bevy_drape::contact_sums::add_correction
#import bevy_drape::discs::gap_between_discs
#import bevy_drape::hash_tables::count_bytes
#import bevy_drape::maths::{along_surface, contact_correction, safe_length, shortened}
#import bevy_drape::portable::{all_below, is_below}
#import bevy_drape::records::is_tame
#import bevy_drape::scratch::{NEW_CLOTH, ON_SEAM, add_flags, flags_of, has_flag, memory_of}

// In m: the distance at rest of two particles that are not of one cloth.
const FAR_APART: f32 = 1e15;

// The square of the least distance between two particles in the substep. They start it `between` apart.
fn nearest_square(between: vec3f, motion: vec3f) -> f32 {
    let nearest = between + motion * saturate(-dot(between, motion) / max(dot(motion, motion), TINY));
    return dot(nearest, nearest);
}

// Whether two particles come into touch in the substep, as far as their sizes and their distance at rest tell. It is a short
// test that turns away the neighbours in smooth cloth.
fn may_collide(own: Particle, other: Particle, between: vec3f, at_rest: f32) -> bool {
    let size = min(max(own.size, other.size), REST_SHARE * at_rest);
    return is_below(nearest_square(between, (own.velocity - other.velocity) * substep_seconds()), size * size);
}

// `shift` leads from the other particle's origin to the first's.
fn collide(id: u32, own: Particle, other_id: u32, shift: vec3f) {
    let other = particles[other_id];
    let between = own.position - other.position + shift;
    let is_one_cloth = cloth_of(id) == cloth_of(other_id);
    let at_rest = select(FAR_APART, distance(rest_of(id).position, rest_of(other_id).position), is_one_cloth);
    if !may_collide(own, other, between, at_rest) || !is_tame(own.velocity - other.velocity)
        || min(own.size, other.size) == 0.0 {
        return;
    }
    count_bytes(TOUCHING_BYTES);
    // Two particles on the lips of a tear pass each other, or the lips would lock like a zip.
    let are_lips = max(rest_of(id).size, rest_of(other_id).size) < 0.0;
    if min(cloths[cloth_of(id)].surface_thickness, cloths[cloth_of(other_id)].surface_thickness) > 0.0
        || select(!cloths_touch(cloth_of(id), cloth_of(other_id)), are_lips, is_one_cloth) {
        return;
    }
    let motion = (own.velocity - other.velocity) * substep_seconds();
    let thickness = max(cloths[cloth_of(id)].thickness, cloths[cloth_of(other_id)].thickness);
    let least_reach = max(thickness, 2.0 * max(own.size, other.size) - at_rest / TIGHT_FOLD);
    var size = min(max(own.size, other.size), REST_SHARE * at_rest);
    let are_sewn = vec2(has_flag(id, ON_SEAM), has_flag(other_id, ON_SEAM));
    if any(are_sewn) && are_one_family(cloth_of(id), cloth_of(other_id)) {
        size = select(min(size, SEAM_REACH * min(own.size, other.size)), 0.0, all(are_sewn));
    }
    if nearest_square(between, motion) >= size * size {
        return;
    }

    // The normal is from the substep's start, so a fast pair is sent back the way it came.
    let gap = gap_between_discs(vec2u(id, other_id), vec2f(own.size, other.size), between, size, least_reach);
    let apart = safe_length(gap.way);
    let normal =
        select(vec3f(0.0, select(-1.0, 1.0, id > other_id), 0.0), gap.way / apart, apart > LEAST_LENGTH);
    let slowing = max(cloths[cloth_of(id)].chosen.slowing, cloths[cloth_of(other_id)].chosen.slowing);
    let seconds = substep_seconds() / slowing;
    let is_new = ((flags_of(id) | flags_of(other_id)) & NEW_CLOTH) != 0u;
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
    let weight = own.inverse_mass * max(memory_of(id).crowding, 1.0)
        + other.inverse_mass * max(memory_of(other_id).crowding, 1.0);
    if depth > 0.0 && weight > 0.0 && apart >= COPLANAR_GAP * (size - gap.reach) {
        let friction = 0.5 * (cloths[cloth_of(id)].friction + cloths[cloth_of(other_id)].friction);
        // One sweep stops only part of a slip, and a heap would creep. So friction also takes back
        // the recent slip, as far as it could have prevented it.
        let recent =
            along_surface(memory_of(id).recent_motion - memory_of(other_id).recent_motion, normal);
        let slipped = shortened(recent, friction * depth);
        let correction = contact_correction(motion + slipped, normal, depth, friction) / weight;
        add_correction(id, own.size, own.inverse_mass * correction, 1.0);
        add_correction(other_id, other.size, -other.inverse_mass * correction, 1.0);
        if !all_below(correction * max(own.inverse_mass / own.size, other.inverse_mass / other.size), LONGEST_CORRECTION) {
            add_flags(id, SHORTFALL_FAST);
            add_flags(other_id, SHORTFALL_FAST);
        }
    }
}
