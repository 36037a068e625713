// The end of a substep, for one particle: contacts, guides, colliders, and then the motion. Colliders come last, so that
// nothing can push a particle back into one.
#define_import_path bevy_drape::finish

#import bevy_drape::abi::{BLOCK, FORGETTING_PER_METRE, LEAST_FORGETTING, MOST_FORGETTING, Particle, SHELL}
#import bevy_drape::bindings::{
    cloths, enter_substep, inputs, is_last_substep, own_cloth, particles, scratches, substep_index, substep_seconds,
}
#import bevy_drape::collider_broad_phase::{box_of, next_candidate, reach_of}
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

// A particle on its way through the colliders.
struct Finishing {
    particle: Particle,
    // As `reach_of` gave it before any contact.
    reach: f32,
    is_on_collider: bool,
}

fn apply_contacts_and_guide(id: u32) -> Finishing {
    var particle = particles[id];
    let reach = reach_of(particle);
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
    return Finishing(particle, reach, false);
}

fn avoid_convex_colliders(id: u32, start: Finishing) -> Finishing {
    var state = start;
    let origin = origin_of(id);
    for (var index = 0u; index < inputs.collider_count; index++) {
        index = next_candidate(box_of(state.particle, origin, state.reach), index);
        if index < inputs.collider_count && collider_at(index).kind < SHELL {
            let collider = collider_at(index);
            let posed = pose_collider(collider, origin);
            let before = state.particle.velocity;
            state.particle = avoid_convex(state.particle, collider, posed, own_clearance(state.particle.size));
            state.is_on_collider |= add_response(collider, posed.center, id, state.particle, state.particle.velocity - before);
        }
    }
    return state;
}

// Moves the particle, predicts its next substep if it has one, and stores it.
fn move_and_predict(id: u32, state: Finishing) {
    if cloths[own_cloth()].surface_thickness > 0.0 {
        set_flags(id, (flags_of(id) & ~ON_COLLIDER) | select(0u, ON_COLLIDER, state.is_on_collider));
    }
    var particle = state.particle;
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
    } else if state.is_on_collider {
        hand_number_over(id, handed_number(id) + 1.0);
    }
    particles[id].position = particle.position;
    particles[id].inverse_mass = particle.inverse_mass;
    particles[id].velocity = particle.velocity;
}
