// Where the solver's copy of a body is. `bodies.wgsl` explains why it has one.
#define_import_path bevy_drape::leads

#import bevy_drape::bindings::{inputs, leads}
#import bevy_drape::types::{Body, Lead}

// Tethers are springs, on which a body would bounce for ever. So it gives like a sandbag: for a moment it
// moves with this much more than the velocity that contacts give it. That takes energy and no momentum.
const GIVE: f32 = 1.5;

// What an earlier body left in its slot does not count.
fn lead_of(body: Body) -> Lead {
    if leads[body.slot].id == body.id {
        return leads[body.slot];
    }
    return Lead(vec3f(), body.id, vec3f(), vec3f(), vec3f(), mat2x3f(), mat2x3f());
}

// How far a whole step would move and turn a body, beyond what its engine does.
fn motion_of(body: Body, lead: Lead) -> mat2x3f {
    let velocities = mat2x3f(lead.velocity, lead.spin) + GIVE * (lead.recent - lead.usual);
    return velocities * inputs.seconds - mat2x3f(body.shift, body.turn);
}
