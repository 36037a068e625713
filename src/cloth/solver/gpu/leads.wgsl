// Where the solver's copy of a body is. `bodies.wgsl` explains why it has one.
#define_import_path bevy_drape::leads

#import bevy_drape::bindings::{inputs, leads}
#import bevy_drape::types::{Body, Lead}

// What an earlier body left in its slot does not count.
fn lead_of(body: Body) -> Lead {
    if leads[body.slot].id == body.id {
        return leads[body.slot];
    }
    return Lead(vec3f(), body.id, vec3f(), vec3f(), vec3f());
}

// How far a whole step would move and turn a body, beyond what its engine does.
fn motion_of(body: Body, lead: Lead) -> mat2x3f {
    return mat2x3f(lead.velocity * inputs.seconds - body.shift, lead.spin * inputs.seconds - body.turn);
}
