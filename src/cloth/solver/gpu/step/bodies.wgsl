// Once a substep: moves the bodies that cloth pushes.
//
// A physics engine hears of the cloth's force a step or more late, and a taut cloth that pushed back so
// late would fling its load away. So the solver moves a copy of each body in every substep. The copy is the
// engine's body plus a *proxy offset*, which gains the cloth's impulses and loses what the engine has been handed of
// them. The copy thus moves as it should, however late that is.
#import bevy_drape::bindings::{
    bodies, current, inputs, proxy_offsets, moved_scenery, parts, substep_seconds,
}
#import bevy_drape::proxy_offsets::{GIVE, proxy_offset_of, motion_of}
#import bevy_drape::maths::{compose, rotation_of, shortened, turning}
#import bevy_drape::reactions::take_reaction
#import bevy_drape::scenery::COLLIDER_LENGTH
#import bevy_drape::types::{BLOCK, Body, ProxyOffset, BodyPart}

// In radians: a proxy offset's turn is a vector, which serves only while it is small.
const GREATEST_TURN: f32 = 1.0;
// How long a proxy offset's `recent` and `usual` remember. Swings with periods between these are damped most.
const RECENT_SECONDS: f32 = 0.02;
const USUAL_SECONDS: f32 = 0.15;

fn set_vector(entry: u32, vector: vec3f) {
    moved_scenery[entry] = vec4u(bitcast<vec3u>(vector), moved_scenery[entry].w);
}

// Gives the collider a course through the step that is the copy's during this substep.
fn move_part(part: BodyPart, body: Body, proxy_offset: ProxyOffset) {
    let share = 1.0 / f32(inputs.substeps);
    let elapsed = f32(current.index) * share;
    let motion = motion_of(body, proxy_offset);
    let turned = rotation_of(proxy_offset.turn);
    let shift = proxy_offset.shift + turning(turned, part.lever);
    let further = motion[0] + cross(motion[1], part.lever);
    let margin = share * length(further) + (length(proxy_offset.turn) + share * length(motion[1])) * body.arm;
    let turn = part.turn + motion[1];
    let rotation = compose(turned, compose(rotation_of(elapsed * part.turn), part.rotation));

    let at = inputs.first_collider + COLLIDER_LENGTH * part.collider;
    moved_scenery[at] = bitcast<vec4u>(compose(rotation_of(-elapsed * turn), rotation));
    set_vector(at + 2u, part.offset + shift - elapsed * further);
    set_vector(at + 3u, part.travel + further);
    set_vector(at + 4u, turn);
    set_vector(at + 6u, part.low + shift - margin);
    set_vector(at + 7u, part.high + shift + margin);
}

@compute @workgroup_size(BLOCK)
fn move_bodies(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= inputs.body_count {
        return;
    }
    let body = bodies[inputs.first_body + thread.x];
    let slot = body.slot;
    let unit = select(0.0, body.impulse_unit, proxy_offsets[slot].id == body.id);
    // Particles meet it as if it were immovable. Where they outweigh it, their whole impulse would
    // send it back faster than it came.
    let scale = unit / max(take_reaction(slot, 6u) * unit * body.mobility * (1.0 + GIVE), 1.0);
    let impulse = vec3f(take_reaction(slot, 0u), take_reaction(slot, 1u), take_reaction(slot, 2u));
    let moment = vec3f(take_reaction(slot, 3u), take_reaction(slot, 4u), take_reaction(slot, 5u));

    var proxy_offset = proxy_offset_of(body);
    let seconds = substep_seconds();
    let gained = mat2x3f(body.inverse_mass * impulse, body.inverse_inertia * (moment * body.arm)) * scale;
    proxy_offset.velocity += gained[0] - body.acceleration * seconds;
    proxy_offset.spin += gained[1] - body.angular_acceleration * seconds;
    proxy_offset.recent = (proxy_offset.recent + gained) * (1.0 / (1.0 + seconds / RECENT_SECONDS));
    proxy_offset.usual += (proxy_offset.recent - proxy_offset.usual) * (seconds / (seconds + USUAL_SECONDS));
    for (var part = 0u; part < body.part_count; part++) {
        move_part(parts[body.first_part + part], body, proxy_offset);
    }
    let motion = motion_of(body, proxy_offset) * (1.0 / f32(inputs.substeps));
    proxy_offset.shift += motion[0];
    proxy_offset.turn = shortened(proxy_offset.turn + motion[1], GREATEST_TURN);
    proxy_offsets[slot] = proxy_offset;
}
