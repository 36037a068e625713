// Sums what each collider does to each cloth in a frame, where a game listens. `abi/touches.rs` gives the words.
#define_import_path bevy_drape::touches

#import bevy_drape::abi::{
    BLOCK, FURTHEST_TOUCH, Particle, SweptCollider, TOUCH_IMPULSE_UNITS, TOUCH_PLACE_BIAS, TOUCH_PLACE_UNITS, TOUCH_WORDS,
}
#import bevy_drape::bindings::{chains, own_cloth, substep_index}
#import bevy_drape::maths::dither

// Reading first keeps the threads from queueing on one word.
fn raise_word(word: u32, value: u32) {
    if value > atomicLoad(&chains.touches[word]) {
        atomicMax(&chains.touches[word], value);
    }
}

// A collider with its centre at `center` has added `change` to the velocity of the particle `id`.
fn add_touch(collider: SweptCollider, center: vec3f, id: u32, particle: Particle, change: vec3f) {
    if collider.touch_count == 0u {
        return;
    }
    let first = TOUCH_WORDS * (collider.first_touch + own_cloth() % collider.touch_count);
    let impulse = length(change) / particle.inverse_mass;
    atomicAdd(&chains.touches[first], u32(impulse * TOUCH_IMPULSE_UNITS + dither(id % BLOCK, substep_index())));
    raise_word(first + 1u, bitcast<u32>(length(change)));
    let arm = clamp(particle.position - center, vec3f(-FURTHEST_TOUCH), vec3f(FURTHEST_TOUCH));
    let units = vec3i(round(arm * TOUCH_PLACE_UNITS));
    for (var axis = 0u; axis < 3u; axis++) {
        raise_word(first + 2u + axis, u32(TOUCH_PLACE_BIAS + units[axis]));
        raise_word(first + 5u + axis, u32(TOUCH_PLACE_BIAS - units[axis]));
    }
}
