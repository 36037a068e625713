// What a pin that pulls on a rigid body knows of it during one step. `pins.wgsl` explains the method.
#define_import_path bevy_drape::pin_pulls

#import bevy_drape::abi::{BLOCK, Goal}
#import bevy_drape::bindings::scratches
#import bevy_drape::scratch::{triple_of, vector_of}

struct PinPull {
    // The body's slot and its `impulse_unit`.
    body_slot: u32,
    impulse_unit: f32,
    // The pin's inverse mass while the fabric is solved.
    inverse_mass: f32,
    // The way from the body's centre of mass to the pin, over the body's `arm`.
    lever_share: vec3f,
    // The velocity that the engine's body gives the pin, and that which the proxy gave it last.
    anchor_velocity: vec3f,
    velocity: vec3f,
    // How far the proxy has taken the pin ahead of the engine's body.
    lead: vec3f,
}

// A pin feels no air and follows no guide, so its pull lies in its `Drag` and its `Goal`.
fn pull_of(pin: u32) -> PinPull {
    let goal = scratches[pin / BLOCK].goals[pin % BLOCK];
    let drag = scratches[pin / BLOCK].drags[pin % BLOCK];
    return PinPull(
        u32(goal.start.x),
        goal.start.y,
        goal.start.z,
        vector_of(drag.diagonal),
        vector_of(drag.coupling),
        vector_of(goal.travel),
        vector_of(goal.normal),
    );
}

fn set_pull(pin: u32, pull: PinPull) {
    let numbers = triple_of(vec3f(f32(pull.body_slot), pull.impulse_unit, pull.inverse_mass));
    scratches[pin / BLOCK].goals[pin % BLOCK] = Goal(numbers, triple_of(pull.velocity), triple_of(pull.lead), 0.0, 0.0);
    scratches[pin / BLOCK].drags[pin % BLOCK].diagonal = triple_of(pull.lever_share);
    scratches[pin / BLOCK].drags[pin % BLOCK].coupling = triple_of(pull.anchor_velocity);
}

// Leaves the place where a pin's anchors will have it, for `attach_pins`.
fn set_pin_goal(pin: u32, goal: vec3f) {
    scratches[pin / BLOCK].drags[pin % BLOCK].coupling = triple_of(goal);
}

fn pin_goal(pin: u32) -> vec3f {
    return vector_of(scratches[pin / BLOCK].drags[pin % BLOCK].coupling);
}
