// Tethers: long-range attachments, which keep each particle within reach of two pins.
#define_import_path bevy_drape::tethers

#import bevy_drape::abi::{BLOCK, COARSE_SUBSTEP, CROSSED_TETHER_GAIN, NONE, PIN_BITS, Particle}
#import bevy_drape::bindings::{
    cloths, constraints, inertia_of, inputs, own_cloth, scratches, substep_index, substep_seconds,
}
#import bevy_drape::maths::{safe_length, safe_normalize}
#import bevy_drape::pin_pulls::pull_of
#import bevy_drape::portable::grouped
#import bevy_drape::reactions::add_pull
#import bevy_drape::records::is_tame
#import bevy_drape::scratch::{PULLING, course_start_of, driving_velocity_of, has_flag}

// The pin in a word of a particle's row of tethers.
fn pin_of(word: u32) -> u32 {
    return cloths[own_cloth()].first_particle + word % (1u << PIN_BITS);
}

// The way from a pin to a particle, as the substep would end.
fn gap_from(pin: u32, particle: Particle) -> vec3f {
    let elapsed = f32(substep_index() + 1u) * substep_seconds();
    return grouped(particle.position - course_start_of(pin))
        + (particle.velocity * substep_seconds() - driving_velocity_of(pin) * elapsed);
}

// The velocity that ends the substep near the reach of both tethers.
// They pull at once: one after the other, they feed energy to the edge between two pins.
fn apply_tethers(id: u32, particle: Particle) -> vec3f {
    let cloth = &cloths[own_cloth()];
    // The two pins, and then the two lengths.
    let row = constraints[(*cloth).first_row + id - (*cloth).first_particle];
    let count = select(select(2u, 1u, row.y == NONE), 0u, row.x == NONE);
    var gaps = mat2x3f();
    if count > 0u {
        gaps[0] = gap_from(pin_of(row.x), particle);
    }
    if count > 1u {
        gaps[1] = gap_from(pin_of(row.y), particle);
    }
    var share = (*cloth).tether_share;
    // A body that pins pull on yields to the tethers, and the share allows for just that.
    if (*cloth).pulls == 0u && substep_seconds() > COARSE_SUBSTEP {
        share *= 1.0 + CROSSED_TETHER_GAIN * (1.0 - abs(dot(safe_normalize(gaps[0]), safe_normalize(gaps[1]))));
    }
    let stiffness = (*cloth).tether_stiffness / inertia_of(own_cloth());
    let rate = min(stiffness * substep_seconds(), share / substep_seconds());
    let weft_share = f32(row.x >> PIN_BITS) / 255.0;
    // The second tether runs aslant, and must not hold back the first.
    let strains = vec2f(
        dot((*cloth).strain_per_metre, vec2f(weft_share, 1.0 - weft_share)),
        max((*cloth).strain_per_metre.x, (*cloth).strain_per_metre.y),
    );
    var velocity = particle.velocity;
    for (var tether = 0u; tether < count; tether++) {
        let pin = pin_of(row[tether]);
        let gap = select(gaps[1], gaps[0], tether == 0u);
        // A tether allows what a hanging strip of this fabric stretches.
        let rest_length = bitcast<f32>(row[tether + 2u]);
        let load_length = max((*cloth).longest_tether, rest_length) - 0.5 * rest_length;
        let allowed = rest_length * (1.0 + strains[tether] * load_length);
        let change = gap * (max(1.0 - allowed / safe_length(gap), 0.0) * rate);
        velocity -= change;
        if (*cloth).pulls != 0u && has_flag(pin, PULLING) && any(change != vec3f()) && is_tame(change) {
            add_pull(pull_of(pin), change / particle.inverse_mass, id - (*cloth).first_particle);
        }
    }
    if (*cloth).can_tear != 0u {
        scratches[id / BLOCK].tether_pulls[id % BLOCK] +=
            max(dot(particle.velocity - velocity, safe_normalize(gaps[0])), 0.0) / inputs.seconds;
    }
    return velocity;
}
