// Once a substep: moves the rigid bodies that cloth pushes.
//
// A physics engine hears of the cloth's force a step or more late, and a taut cloth that pushed back so late
// would fling its load away. So the solver moves a *proxy* of each body in every substep. The proxy is the
// engine's body plus a *proxy offset*, which gains the cloth's impulses and loses what the engine has been
// handed of them. The proxy thus moves as it should, however late that is.
#import bevy_drape::abi::{
    BLOCK, BODY_GIVE, Body, BodyPart, COLLIDER_HIGH_ROW, COLLIDER_LOW_ROW, COLLIDER_OFFSET_ROW, COLLIDER_ROWS,
    COLLIDER_TRAVEL_ROW, COLLIDER_TURN_ROW, ProxyOffset, RECENT_SECONDS, USUAL_SECONDS,
}
#import bevy_drape::bindings::{
    bodies, current_round, enter_island, inputs, is_surplus, island_nodes, moved_collider_buffer, parts,
    proxy_offsets, states, substep_count, substep_seconds,
}
#import bevy_drape::maths::{angle_of, compose, rotation_of, safe_normalize, turning}
#import bevy_drape::proxy_offsets::{proxy_motion, proxy_offset_of}
#import bevy_drape::reactions::take_reaction

fn set_vector(entry: u32, vector: vec3f) {
    moved_collider_buffer[entry] = vec4u(bitcast<vec3u>(vector), moved_collider_buffer[entry].w);
}

// Gives a body's collider a course through the step that is the proxy's during this substep.
fn move_part(part: BodyPart, body: Body, offset: ProxyOffset) {
    let share = 1.0 / f32(substep_count());
    let elapsed = f32(current_round.index) * share;
    let motion = proxy_motion(body, offset);
    let turned = rotation_of(offset.turn);
    let shift = offset.shift + turning(turned, part.lever);
    let further = motion[0] + cross(motion[1], part.lever);
    let margin = share * length(further) + (length(offset.turn) + share * length(motion[1])) * body.arm;
    let turn = part.turn + motion[1];
    let rotation = compose(turned, compose(rotation_of(elapsed * part.turn), part.rotation));

    let at = inputs.first_collider + COLLIDER_ROWS * part.collider;
    moved_collider_buffer[at] = bitcast<vec4u>(compose(rotation_of(-elapsed * turn), rotation));
    set_vector(at + COLLIDER_OFFSET_ROW, part.offset + shift - elapsed * further);
    set_vector(at + COLLIDER_TRAVEL_ROW, part.travel + further);
    set_vector(at + COLLIDER_TURN_ROW, turn);
    set_vector(at + COLLIDER_LOW_ROW, part.low + shift - margin);
    set_vector(at + COLLIDER_HIGH_ROW, part.high + shift + margin);
}

// The offset's turn that leaves the proxy just where this substep has taken it. Sums of vectors would not, and a
// tumbling box would jump through the cloth.
fn turn_after(turn: vec3f, own_turn: vec3f, further: vec3f) -> vec3f {
    let next = compose(rotation_of(own_turn + further), compose(rotation_of(turn), rotation_of(-own_turn)));
    let angle = 2.0 * angle_of(length(next.xyz), abs(next.w));
    return safe_normalize(next.xyz) * select(angle, -angle, next.w < 0.0);
}

@compute @workgroup_size(BLOCK)
fn move_bodies(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= inputs.body_count || is_surplus() {
        return;
    }
    let body = bodies[inputs.first_body + thread.x];
    let slot = body.slot;
    enter_island(island_nodes[arrayLength(&states) + slot].substeps);
    if current_round.index >= substep_count() {
        return;
    }
    let unit = select(0.0, body.impulse_unit, proxy_offsets[slot].id == body.id);
    // Particles meet the body as if it were immovable. Where they outweigh it, their whole impulse would send
    // it back faster than it came.
    let scale = unit / max(take_reaction(slot, 6u) * unit * body.mobility * (1.0 + BODY_GIVE), 1.0);
    let impulse = vec3f(take_reaction(slot, 0u), take_reaction(slot, 1u), take_reaction(slot, 2u));
    let moment = vec3f(take_reaction(slot, 3u), take_reaction(slot, 4u), take_reaction(slot, 5u));

    var offset = proxy_offset_of(body);
    let seconds = substep_seconds();
    let gained = mat2x3f(body.inverse_mass * impulse, body.inverse_inertia * (moment * body.arm)) * scale;
    offset.velocity += gained[0] - body.acceleration * seconds;
    offset.spin += gained[1] - body.angular_acceleration * seconds;
    offset.recent = (offset.recent + gained) * (1.0 / (1.0 + seconds / RECENT_SECONDS));
    offset.usual += (offset.recent - offset.usual) * (seconds / (seconds + USUAL_SECONDS));
    for (var part = 0u; part < body.part_count; part++) {
        move_part(parts[body.first_part + part], body, offset);
    }
    let motion = proxy_motion(body, offset) * (1.0 / f32(substep_count()));
    offset.shift += motion[0];
    var own_turn = vec3f();
    if body.part_count > 0u {
        own_turn = parts[body.first_part].turn / f32(substep_count());
    }
    offset.turn = turn_after(offset.turn, own_turn, motion[1]);
    proxy_offsets[slot] = offset;
}
