// Where the solver's proxy of a rigid body is. `bodies.wgsl` explains why it has one.
#define_import_path bevy_drape::proxy_offsets

#import bevy_drape::abi::{BODY_GIVE, Body, ProxyOffset}
#import bevy_drape::bindings::{inputs, proxy_offsets}

// A body's proxy offset. What an earlier body left in its slot does not count.
fn proxy_offset_of(body: Body) -> ProxyOffset {
    if proxy_offsets[body.slot].id == body.id {
        return proxy_offsets[body.slot];
    }
    return ProxyOffset(vec3f(), body.id, vec3f(), vec3f(), vec3f(), mat2x3f(), mat2x3f());
}

// How far a whole step would move and turn a body, beyond what its engine does.
fn proxy_motion(body: Body, offset: ProxyOffset) -> mat2x3f {
    let velocities = mat2x3f(offset.velocity, offset.spin) + BODY_GIVE * (offset.recent - offset.usual);
    return velocities * inputs.seconds - mat2x3f(body.shift, body.turn);
}
