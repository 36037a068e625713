// Once a step: works out how each particle starts, shapes its disc, aims the pins, and prepares the wind's drag.
#import bevy_drape::abi::{BLOCK, NONE, PIN_HOMING, Particle, SETTLING, SHORTFALLS, STOPPED}
#import bevy_drape::bindings::{
    anchors, cloth_of, cloths, drift_of, enter_cloth, inertia_of, inputs, is_in_substep, particles, rest_of, scratches,
    starts, states, traits_of,
}
#import bevy_drape::discs::shape_disc
#import bevy_drape::guides::find_goal
#import bevy_drape::maths::shortened
#import bevy_drape::pace::{braking_of, retiming_of}
#import bevy_drape::pin_pulls::set_pin_goal
#import bevy_drape::portable::metres_between
#import bevy_drape::records::apply_pose
#import bevy_drape::scratch::{NEW_CLOTH, PINNED, flags_of, set_course_start, set_driving_velocity, set_flags}
#import bevy_drape::wind_drag::prepare_wind_drag

// The mean velocity of the particles that are held, or zero.
fn held_velocity(slot: u32) -> vec3f {
    return states[slot].summary.held_velocity_sum / max(states[slot].summary.held_count, 1.0);
}

// The velocity that damping leaves alone: that of what holds the cloth, or else the cloth's own mean. A cloth
// that pulls takes the mean too, since its bodies would not get the momentum that it lost.
fn undamped_velocity(slot: u32) -> vec3f {
    let is_held = states[slot].summary.held_count > 0.0 && cloths[slot].pulls == 0u;
    return select(select(drift_of(slot), held_velocity(slot), is_held), vec3f(), inputs.kind == SETTLING);
}

// Damps as a step begins, when the cloth's summary is exact. Within a step it would lag, and so brake a fall.
fn damped_velocity(id: u32, slot: u32) -> vec3f {
    let retiming = retiming_of(slot);
    let kept = particles[id].velocity * (braking_of(slot) * retiming) + held_velocity(slot) * (1.0 - retiming);
    // Nothing holds a piece that is torn off, and its own mean is not known.
    let damping = cloths[slot].damping / cloths[slot].chosen.slowing;
    let rate = select(damping * inputs.seconds, 0.0, traits_of(id).is_torn_off != 0u);
    return kept + (undamped_velocity(slot) - kept) * (1.0 - 1.0 / (1.0 + rate + 0.5 * rate * rate));
}

@compute @workgroup_size(BLOCK)
fn begin_step(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    if !is_in_substep(id) {
        return;
    }
    let slot = cloth_of(id);
    enter_cloth(slot);
    let origin = states[slot].next_origin;
    if id % BLOCK == 0u {
        scratches[id / BLOCK].origin = origin;
    }
    let position = particles[id].position - metres_between(states[slot].origin, origin);
    let anchor = traits_of(id).anchor;
    let is_pinned = anchor != NONE;
    let is_new = states[slot].pace.planned[0] == 0u;
    set_flags(id, (flags_of(id) & SHORTFALLS) | select(0u, NEW_CLOTH, is_new) | select(0u, PINNED, is_pinned));
    scratches[id / BLOCK].tether_pulls[id % BLOCK] = 0.0;
    if is_pinned {
        set_course_start(id, position);
    }
    // A stopped particle takes the substeps as a pin that stands still, and has no size to touch anything with.
    if anchor == STOPPED {
        set_driving_velocity(id, vec3f());
        starts[id] = Particle(position, 0.0, vec3f(), 0.0);
        return;
    }
    if cloths[slot].self_collides != 0u {
        shape_disc(id);
    }

    var goal = vec3f();
    if cloths[slot].first_guide != NONE && (is_pinned || cloths[slot].is_guided != 0u) {
        goal = find_goal(id, origin);
    } else if is_pinned {
        goal = apply_pose(anchors[inputs.first_anchor + cloths[slot].first_anchor + anchor], rest_of(id).position, origin);
    }
    var start = Particle(position, 0.0, vec3f(), max(abs(rest_of(id).size), cloths[slot].thickness));
    if is_pinned {
        let stride = cloths[slot].chosen.pin_stride + PIN_HOMING * distance(goal, position);
        start.velocity = shortened(goal - position, stride) / inputs.seconds;
        set_driving_velocity(id, start.velocity);
        set_pin_goal(id, goal);
    } else {
        let mass = traits_of(id).mass * (cloths[slot].mass_scale * inertia_of(slot));
        let kick = prepare_wind_drag(id, mass);
        start.inverse_mass = 1.0 / mass;
        start.velocity = damped_velocity(id, slot) + kick;
    }
    starts[id] = start;
}
