// The end of a substep, for one particle: contacts, guides, colliders, and then the motion. Colliders come last, so that
// nothing can push a particle back into one.
#define_import_path bevy_drape::finish

#import bevy_drape::abi::{BLOCK, FORGETTING_PER_METRE, LEAST_FORGETTING, MOST_FORGETTING, Particle, SHELL}
#import bevy_drape::bindings::{
    cloths, enter_substep, inputs, is_last_substep, own_cloth, particles, scratches, substep_index, substep_seconds,
}
#import bevy_drape::collider_broad_phase::next_candidate
#import bevy_drape::collider_buffer::collider_at
#import bevy_drape::collider_response::add_response
#import bevy_drape::contact_sums::take_corrections
#import bevy_drape::convex::avoid_convex
#import bevy_drape::guides::follow_goal
#import bevy_drape::posed_collider::{own_clearance, pose_collider}
#import bevy_drape::predict::predict
#import bevy_drape::scratch::{
    ON_COLLIDER, course_start_of, driving_velocity_of, flags_of, hand_number_over, handed_number, handed_vector, memory_of,
    origin_of, set_flags,
}
#import bevy_drape::shared_box::Box

// The particle as it comes to the colliders.
fn apply_contacts_and_guide(id: u32) -> Particle {
    var particle = particles[id];
    var change = vec3f();
    if inputs.has_feature_edges != 0u {
        change = handed_vector(id);
    } else {
        change = take_corrections(id, particle.size) / substep_seconds();
    }
    if particle.inverse_mass != 0.0 {
        particle.velocity += change;
        if cloths[own_cloth()].is_guided != 0u {
            particle.velocity = follow_goal(id, particle);
        }
    }
    return particle;
}

fn avoid_convex_colliders(id: u32, start: Particle, reach: Box) -> Particle {
    var particle = start;
    let end = select(inputs.collider_count, 0u, particle.inverse_mass == 0.0);
    for (var index = next_candidate(reach, 0u, end); index < end; index = next_candidate(reach, index + 1u, end)) {
        let collider = collider_at(index);
        if collider.kind < SHELL {
            let posed = pose_collider(collider, origin_of(id));
            let before = particle.velocity;
            particle = avoid_convex(particle, collider, posed, own_clearance(particle.size));
            add_response(index, posed.center, id, particle, particle.velocity - before);
        }
    }
    return particle;
}

// Moves the particle, predicts its next substep if it has one, and stores it.
fn move_and_predict(id: u32, start: Particle, is_on_collider: bool) {
    if cloths[own_cloth()].surface_thickness > 0.0 {
        set_flags(id, (flags_of(id) & ~ON_COLLIDER) | select(0u, ON_COLLIDER, is_on_collider));
    }
    var particle = start;
    let motion = particle.velocity * substep_seconds();
    particle.position += motion;
    let recent = memory_of(id).recent_motion + motion;
    let forgotten = min(LEAST_FORGETTING + FORGETTING_PER_METRE * abs(recent), vec3f(MOST_FORGETTING));
    scratches[id / BLOCK].memories[id % BLOCK].recent_motion = recent - forgotten * recent;

    if !is_last_substep() {
        enter_substep(substep_index() + 1u);
        particle = predict(id, particle);
        enter_substep(substep_index() - 1u);
    } else if particle.inverse_mass == 0.0 {
        // One sum in place of one for each substep, which would round a slow anchor's motion away.
        particle.position = course_start_of(id) + driving_velocity_of(id) * inputs.seconds;
    } else if is_on_collider {
        hand_number_over(id, handed_number(id) + 1.0);
    }
    particles[id] = particle;
}
