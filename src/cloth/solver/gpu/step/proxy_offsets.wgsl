// Where the solver's copy of a body is. `bodies.wgsl` explains why it has one.
#define_import_path bevy_drape::proxy_offsets

#import bevy_drape::bindings::{inputs, proxy_offsets}
#import bevy_drape::types::{Body, ProxyOffset}

// Tethers are springs, on which a body would bounce for ever. So it gives like a sandbag: for a moment it
// moves with this much more than the velocity that contacts give it. That takes energy and no momentum.
const GIVE: f32 = 1.5;

// What an earlier body left in its slot does not count.
fn proxy_offset_of(body: Body) -> ProxyOffset {
    if proxy_offsets[body.slot].id == body.id {
        return proxy_offsets[body.slot];
    }
    return ProxyOffset(vec3f(), body.id, vec3f(), vec3f(), vec3f(), mat2x3f(), mat2x3f());
}

// How far a whole step would move and turn a body, beyond what its engine does.
fn motion_of(body: Body, proxy_offset: ProxyOffset) -> mat2x3f {
    let velocities = mat2x3f(proxy_offset.velocity, proxy_offset.spin) + GIVE * (proxy_offset.recent - proxy_offset.usual);
    return velocities * inputs.seconds - mat2x3f(body.shift, body.turn);
}
