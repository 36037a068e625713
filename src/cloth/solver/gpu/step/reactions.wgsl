// Sums what particles do to each body, in fixed point: the impulse, its moment, and the mass that touched.
#define_import_path bevy_drape::reactions

#import bevy_drape::abi::{Particle, REACTION_WORDS, SweptCollider}
#import bevy_drape::bindings::{chains, substep_index}
#import bevy_drape::maths::dither
#import bevy_drape::pin_pulls::PinPull

// A collider with its centre at `center` has added `change` to a particle's velocity.
fn add_reaction(collider: SweptCollider, center: vec3f, carrier: u32, particle: Particle, change: vec3f) {
    if collider.impulse_unit == 0.0 || collider.body == carrier {
        return;
    }
    let mass = 1.0 / (particle.inverse_mass * collider.impulse_unit);
    let impulse = -mass * change;
    let moment = cross(particle.position - center + collider.lever, impulse) / collider.arm;
    let first = REACTION_WORDS * collider.body;
    for (var axis = 0u; axis < 3u; axis++) {
        atomicAdd(&chains.reactions[first + axis], i32(round(impulse[axis])));
        atomicAdd(&chains.reactions[first + 3u + axis], i32(round(moment[axis])));
    }
    atomicAdd(&chains.reactions[first + 6u], i32(round(mass)));
}

// A pin has taken this `impulse`. It may be under one unit, so `serial` varies its rounding.
fn add_pull(pull: PinPull, impulse: vec3f, serial: u32) {
    let units = impulse / pull.impulse_unit;
    let rounding = dither(serial, substep_index());
    let sums = array(floor(units + rounding), floor(cross(pull.lever_share, units) + rounding));
    let first = REACTION_WORDS * pull.body_slot;
    for (var axis = 0u; axis < 3u; axis++) {
        atomicAdd(&chains.reactions[first + axis], i32(sums[0][axis]));
        atomicAdd(&chains.reactions[first + 3u + axis], i32(sums[1][axis]));
    }
}

// Empties one of a body's sums.
fn take_reaction(slot: u32, word: u32) -> f32 {
    return f32(atomicExchange(&chains.reactions[REACTION_WORDS * slot + word], 0));
}
