// The two ends of a substep, for each particle. One dispatch finishes a substep and predicts the
// next.
#import bevy_drape::abi::{
    BLOCK, ClothParams, DEFORMING, FORGETTING_PER_METRE, LEAST_FORGETTING, MOST_FORGETTING, NONE, ON_COLLIDER, Particle,
    SETTLING, SHELL, TORN_OFF,
}
#import bevy_drape::bindings::{
    LISTED, PULLING, add_marks, cloth_of, cloths, current_round, drift_of, enter_cloth, gravity_of, has_mark, inputs, is_in_substep,
    is_last_substep, is_simulated, particles, points, rest_size, rests, scratches, states, substep_seconds,
    unlisted,
}
#import bevy_drape::collider_broad_phase::{Reach, next_candidate, run_broad_phase}
#import bevy_drape::collider_buffer::collider_at
#import bevy_drape::contact_sums::take_corrections
#import bevy_drape::convex::avoid_convex
#import bevy_drape::deforming::avoid_deforming
#import bevy_drape::faces::avoid_faces
#import bevy_drape::guides::follow_goal
#import bevy_drape::outliers::{SLACK, chain_particle}
#import bevy_drape::pace::{braking_of, retiming_of, slowed_cloth}
#import bevy_drape::pin_pulls::pull_of
#import bevy_drape::posed_collider::{clearance_of, pose_collider}
#import bevy_drape::reactions::add_reaction
#import bevy_drape::records::is_tame
#import bevy_drape::tethers::apply_tethers
#import bevy_drape::touches::add_touch
#import bevy_drape::wind_drag::apply_wind

// The mean velocity of the particles that are held, or zero.
fn held_velocity(slot: u32) -> vec3f {
    return states[slot].summary.held_velocity_sum / max(states[slot].summary.held_count, 1.0);
}

// The velocity that damping leaves alone: that of what holds the cloth, or else the cloth's own mean. A cloth
// that pulls takes the mean too, since its bodies would not get the momentum that it lost.
fn undamped_velocity(slot: u32) -> vec3f {
    let is_held = states[slot].summary.held_count > 0.0 && cloths[slot].pulls == 0u;
    return select(select(drift_of(slot), held_velocity(slot), is_held), vec3f(), inputs.kind == SETTLING);
}

// Damps as a step begins, when the cloth's summary is exact. Within a step it would lag, and so brake a fall.
fn damped(id: u32, velocity: vec3f, cloth: ClothParams) -> vec3f {
    // Nothing holds a piece that is torn off, and its own mean is not known.
    let rate = select(cloth.damping * inputs.seconds, 0.0, rests[id].tether_pins.y == TORN_OFF);
    return velocity + (undamped_velocity(cloth_of(id)) - velocity) * (1.0 - 1.0 / (1.0 + rate + 0.5 * rate * rate));
}

// Begins a substep: integrates gravity and wind, applies the tethers, and hashes the particle for
// self-collision.
fn predict(id: u32, start: Particle, cloth: ClothParams, substep: u32) {
    var particle = start;
    let seconds = substep_seconds();
    let elapsed = f32(substep + 1u) * seconds;
    if particle.inverse_mass == 0.0 {
        particle.velocity = scratches[id].driving_velocity;
        if has_mark(id, PULLING) {
            particle.inverse_mass = pull_of(id).inverse_mass;
            particle.velocity = pull_of(id).velocity;
        }
    } else {
        particle.velocity += gravity_of(cloth_of(id)) * seconds;
        particle.velocity = apply_wind(id, particle.velocity);
        particle.velocity = apply_tethers(id, particle, cloth, elapsed);
    }
    particles[id] = particle;

    if !is_tame(particle.velocity) {
        // Such particles would all crowd one slot of the table.
        points[id].range = 0.0;
    } else if points[id].range > 0.0 {
        let predicted = particle.position + particle.velocity * seconds;
        let drift = drift_of(cloth_of(id));
        let approach = states[cloth_of(id)].approach;
        let off_course =
            distance(predicted, points[id].position + drift * elapsed) + approach * elapsed;
        let stride = (distance(particle.velocity, drift) + approach) * seconds;
        // The first test stands alone, so that no NaN can lead to a list that was never written.
        let has_left = !has_mark(id, LISTED) || off_course > SLACK * particle.size;
        chain_particle(id, substep, particle.size, predicted, stride, has_left);
    }
}

fn avoid_colliders(id: u32, start: Particle, cloth: ClothParams, reach: Reach) -> Particle {
    var particle = start;
    let clearance = clearance_of(particle.size, cloth.thickness);
    var index = next_candidate(id, reach, 0u);
    for (; index < inputs.collider_count; index = next_candidate(id, reach, index + 1u)) {
        let collider = collider_at(index);
        let posed = pose_collider(collider, points[id].origin, cloth);
        let before = particle.velocity;
        if collider.kind < SHELL {
            particle = avoid_convex(particle, collider, posed, clearance);
        } else if collider.kind == DEFORMING {
            particle.velocity = avoid_deforming(particle, collider, posed, clearance);
        } else {
            particle.velocity = avoid_faces(particle, collider, posed, clearance);
        }
        add_reaction(collider, posed.center, cloth.carrier, particle, particle.velocity - before);
        add_touch(collider, posed.center, id, particle, particle.velocity - before);
    }
    return particle;
}

// Ends a substep: contacts, guides, colliders, and then the motion. Colliders come last, so that nothing can
// push a particle back into one.
fn finish(id: u32, cloth: ClothParams, reach: Reach) -> Particle {
    var particle = particles[id];
    if inputs.has_feature_edges != 0u {
        particle.velocity += scratches[id].handover;
    } else {
        particle.velocity += take_corrections(id, particle.size) / substep_seconds();
    }
    if particle.inverse_mass != 0.0 {
        if cloth.is_guided != 0u {
            particle.velocity = follow_goal(id, particle, cloth);
        }
        let before_colliders = particle.velocity;
        particle = avoid_colliders(id, particle, cloth, reach);
        let is_on_collider = any(particle.velocity != before_colliders);
        if cloth.surface_thickness > 0.0 {
            scratches[id].flags = (scratches[id].flags & ~ON_COLLIDER) | select(0u, ON_COLLIDER, is_on_collider);
        }
        if is_on_collider && is_last_substep() {
            scratches[id].contacts += 1.0;
        }
    }
    let motion = particle.velocity * substep_seconds();
    particle.position += motion;
    let recent = scratches[id].recent_motion + motion;
    let forgotten = min(LEAST_FORGETTING + FORGETTING_PER_METRE * abs(recent), vec3f(MOST_FORGETTING));
    scratches[id].recent_motion = recent - forgotten * recent;
    return particle;
}

@compute @workgroup_size(BLOCK)
fn predict_first(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    if is_simulated(id) {
        enter_cloth(cloth_of(id));
        let cloth = slowed_cloth(cloth_of(id));
        let size = max(rest_size(id), cloth.thickness);
        let inverse_mass =
            select(0.0, 1.0 / (rests[id].mass * cloth.mass_scale), rests[id].anchor == NONE);
        // Without self-collision there may be no hash, and then `unlisted` is some other buffer.
        let has_list = cloth.self_collides != 0u && unlisted[id] == 0u;
        add_marks(id, select(0u, LISTED, has_list));
        scratches[id].tether_pull = 0.0;
        let retiming = retiming_of(cloth_of(id));
        let kept = particles[id].velocity * (braking_of(cloth_of(id)) * retiming)
            + held_velocity(cloth_of(id)) * (1.0 - retiming);
        let velocity = damped(id, kept, cloth) + scratches[id].predicted;
        let start = Particle(points[id].position, inverse_mass, velocity, size);
        predict(id, start, cloth, 0u);
    }
}

@compute @workgroup_size(BLOCK)
fn finish_and_predict(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = group.x * BLOCK;
    if !is_in_substep(first) {
        return;
    }
    enter_cloth(cloth_of(first));
    let id = first + lane;
    let reach = run_broad_phase(id);
    if !is_simulated(id) {
        return;
    }
    let cloth = slowed_cloth(cloth_of(id));
    var particle = finish(id, cloth, reach);
    if !is_last_substep() {
        predict(id, particle, cloth, current_round.index + 1u);
        return;
    }
    if particle.inverse_mass == 0.0 {
        // One sum in place of one for each substep, which would round a slow anchor's motion away.
        particle.position = points[id].position + scratches[id].driving_velocity * inputs.seconds;
    }
    particles[id] = particle;
}
