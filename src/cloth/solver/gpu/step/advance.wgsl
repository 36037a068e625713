// The two ends of a substep, for each particle. One dispatch finishes a substep and predicts the
// next.
#import bevy_drape::bindings::{
    carries, cloth_of, cloths, current, drift_of, inputs, is_last_substep, is_simulated, particles,
    points, rests, states, substep_seconds, unlisted,
}
#import bevy_drape::contact_sums::take_corrections
#import bevy_drape::convex::avoid_convex
#import bevy_drape::faces::avoid_faces
#import bevy_drape::guides::follow_goal
#import bevy_drape::maths::{Symmetric, multiply, safe_length}
#import bevy_drape::near::{Reach, find_near, next_near}
#import bevy_drape::obstacle::{clearance_of, obstacle_of}
#import bevy_drape::portable::grouped
#import bevy_drape::reactions::recoil
#import bevy_drape::scenery::collider_at
#import bevy_drape::strays::{SLACK, chain_particle, clear_chains}
#import bevy_drape::types::{BLOCK, ClothParams, NONE, PIN_BITS, Particle, SHELL, is_tame}

// The share of `recent_motion` that a substep forgets: the least, the most, and more for each metre
// of it. Layers at rest creep in proportion to the least, and the most keeps them from springing back
// after a slide.
const LEAST_FORGETTING: f32 = 0.002;
const MOST_FORGETTING: f32 = 0.02;
const FORGETTING_PER_METRE: f32 = 20.0;
// The most of its excess that a tether takes back in a substep. Two in line are unstable past 2/3.
const GREATEST_SHARE: f32 = 0.65;

// The velocity that ends the substep, `elapsed` s into the step, near the reach of both tethers.
// They pull at once: one after the other, they feed energy to the edge between two pins.
fn apply_tethers(id: u32, particle: Particle, cloth: ClothParams, elapsed: f32) -> vec3f {
    var velocity = particle.velocity;
    let rate = min(cloth.tether_stiffness * substep_seconds(), GREATEST_SHARE / substep_seconds());
    let weft_share = f32(rests[id].tether_pins.x >> PIN_BITS) / 255.0;
    // The second tether runs aslant, and must not hold back the first.
    let strains = vec2f(
        dot(cloth.strain_per_metre, vec2f(weft_share, 1.0 - weft_share)),
        max(cloth.strain_per_metre.x, cloth.strain_per_metre.y),
    );
    var first_way = vec3f();
    for (var tether = 0u; tether < 2u; tether++) {
        if rests[id].tether_pins[tether] == NONE {
            break;
        }
        let pin = cloth.first_particle + rests[id].tether_pins[tether] % (1u << PIN_BITS);
        let gap = grouped(particle.position - points[pin].position)
            + (particle.velocity * substep_seconds() - carries[pin].driving_velocity * elapsed);
        // A tether allows what a hanging strip of this fabric stretches.
        let rest_length = rests[id].tether_lengths[tether];
        let load_length = max(cloth.longest_tether, rest_length) - 0.5 * rest_length;
        let allowed = rest_length * (1.0 + strains[tether] * load_length);
        velocity -= gap * (max(1.0 - allowed / safe_length(gap), 0.0) * rate);
        first_way = select(first_way, gap / safe_length(gap), tether == 0u);
    }
    if cloth.can_tear != 0u {
        carries[id].tether_pull += max(dot(particle.velocity - velocity, first_way), 0.0) / inputs.seconds;
    }
    return velocity;
}

fn predict(id: u32, start: Particle, cloth: ClothParams, substep: u32) {
    var particle = start;
    let seconds = substep_seconds();
    let elapsed = f32(substep + 1u) * seconds;
    if particle.inverse_mass == 0.0 {
        particle.velocity = carries[id].driving_velocity;
    } else {
        particle.velocity =
            (particle.velocity + inputs.gravity * seconds) / (1.0 + cloth.damping * seconds);
        let air = Symmetric(carries[id].air_diagonal, carries[id].air_coupling);
        particle.velocity += multiply(air, carries[id].driving_velocity - particle.velocity);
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
        let is_stray = carries[id].slack < 0.0 || off_course > carries[id].slack;
        chain_particle(id, substep, particle.size, predicted, stride, is_stray);
    }
}

fn avoid_colliders(id: u32, start: Particle, cloth: ClothParams, reach: Reach) -> Particle {
    var particle = start;
    let clearance = clearance_of(particle.size, cloth.thickness);
    var index = next_near(id, reach, 0u);
    for (; index < inputs.collider_count; index = next_near(id, reach, index + 1u)) {
        let collider = collider_at(index);
        let obstacle = obstacle_of(collider, points[id].origin, cloth);
        let before = particle.velocity;
        if collider.kind < SHELL {
            particle = avoid_convex(particle, collider, obstacle, clearance);
        } else {
            particle.velocity = avoid_faces(particle, collider, obstacle, clearance);
        }
        recoil(collider, obstacle.center, cloth.carrier, particle, particle.velocity - before);
    }
    return particle;
}

// Colliders come last, so that nothing can push a particle back into one.
fn finish(id: u32, cloth: ClothParams, reach: Reach) -> Particle {
    var particle = particles[id];
    if inputs.has_feature_edges != 0u {
        particle.velocity += carries[id].handover;
    } else {
        particle.velocity += take_corrections(id, particle.size) / substep_seconds();
    }
    if particle.inverse_mass != 0.0 {
        if cloth.is_guided != 0u {
            particle.velocity = follow_goal(id, particle, cloth);
        }
        let unhindered = particle.velocity;
        particle = avoid_colliders(id, particle, cloth, reach);
        let is_propped = any(particle.velocity != unhindered);
        if cloth.surface_thickness > 0.0 {
            carries[id].is_propped = u32(is_propped);
        }
        if is_propped && is_last_substep() {
            carries[id].contacts += 1.0;
        }
    }
    let motion = particle.velocity * substep_seconds();
    particle.position += motion;
    let recent = carries[id].recent_motion + motion;
    let forgotten = min(LEAST_FORGETTING + FORGETTING_PER_METRE * abs(recent), vec3f(MOST_FORGETTING));
    carries[id].recent_motion = recent - forgotten * recent;
    return particle;
}

@compute @workgroup_size(BLOCK)
fn predict_first(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    if is_simulated(id) {
        let cloth = cloths[cloth_of(id)];
        let size = max(abs(rests[id].size), cloth.thickness);
        let inverse_mass =
            select(0.0, 1.0 / (rests[id].mass * cloth.mass_scale), rests[id].anchor == NONE);
        // Without self-collision there may be no hash, and then `unlisted` is some other buffer.
        let has_list = cloth.self_collides != 0u && unlisted[id] == 0u;
        carries[id].slack = select(-1.0, SLACK * size, has_list);
        carries[id].tether_pull = 0.0;
        let velocity = particles[id].velocity + carries[id].predicted;
        let start = Particle(points[id].position, inverse_mass, velocity, size);
        predict(id, start, cloth, 0u);
    }
}

@compute @workgroup_size(BLOCK)
fn finish_and_predict(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    let reach = find_near(id);
    if is_simulated(id) {
        let cloth = cloths[cloth_of(id)];
        predict(id, finish(id, cloth, reach), cloth, current.index + 1u);
    }
}

@compute @workgroup_size(BLOCK)
fn finish_last(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    let reach = find_near(id);
    clear_chains(id, 0u);
    if is_simulated(id) {
        var particle = finish(id, cloths[cloth_of(id)], reach);
        if particle.inverse_mass == 0.0 {
            // One sum in place of one for each substep, which would round a slow anchor's motion
            // away.
            particle.position = points[id].position + particle.velocity * inputs.seconds;
        }
        particles[id] = particle;
    }
}
