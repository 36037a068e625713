// What a pin that pulls on a rigid body knows of it during one step. `pins.wgsl` explains the method.
#define_import_path bevy_drape::pin_pulls

#import bevy_drape::bindings::scratches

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

// A pin feels no air and follows no guide, so its pull lies in those fields of its scratch.
fn pull_of(pin: u32) -> PinPull {
    return PinPull(
        u32(scratches[pin].goal.x),
        scratches[pin].goal.y,
        scratches[pin].goal.z,
        scratches[pin].air_diagonal,
        scratches[pin].air_coupling,
        scratches[pin].goal_travel,
        scratches[pin].goal_normal,
    );
}

fn set_pull(pin: u32, pull: PinPull) {
    scratches[pin].goal = vec3f(f32(pull.body_slot), pull.impulse_unit, pull.inverse_mass);
    scratches[pin].air_diagonal = pull.lever_share;
    scratches[pin].air_coupling = pull.anchor_velocity;
    scratches[pin].goal_travel = pull.velocity;
    scratches[pin].goal_normal = pull.lead;
}

// Leaves the place where a pin's anchors will have it, for `attach_pins`.
fn set_pin_goal(pin: u32, goal: vec3f) {
    scratches[pin].air_coupling = goal;
}

fn pin_goal(pin: u32) -> vec3f {
    return scratches[pin].air_coupling;
}
