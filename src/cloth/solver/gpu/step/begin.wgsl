// Once a step: notes where each particle starts, shapes its disc, aims the pins, and prepares the wind's drag.
#import bevy_drape::abi::{BLOCK, ClothParams, HashPoint, LIST_RANGE, NONE, PIN_HOMING, Particle, STOPPED}
#import bevy_drape::bindings::{
    NEW_CLOTH, anchors, cloth_of, enter_cloth, inputs, is_in_substep, particles, points, rest_size, rests,
    scratches, states,
}
#import bevy_drape::discs::shape_disc
#import bevy_drape::guides::find_goal
#import bevy_drape::maths::shortened
#import bevy_drape::pace::slowed_cloth
#import bevy_drape::pin_pulls::set_pin_goal
#import bevy_drape::portable::metres_between
#import bevy_drape::records::apply_pose
#import bevy_drape::wind_drag::prepare_wind_drag

fn size_of(id: u32, cloth: ClothParams) -> f32 {
    return max(rest_size(id), cloth.thickness);
}

@compute @workgroup_size(BLOCK)
fn begin_step(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    if !is_in_substep(id) {
        points[id].range = 0.0;
        return;
    }
    enter_cloth(cloth_of(id));
    let cloth = slowed_cloth(cloth_of(id));
    let origin = states[cloth_of(id)].next_origin;
    let position = particles[id].position - metres_between(states[cloth_of(id)].origin, origin);
    if rests[id].anchor == STOPPED {
        // No thread reads this particle here, since a whole piece of the cloth stops at once.
        points[id] = HashPoint(position, 0.0, origin, 0u);
        particles[id] = Particle(position, 0.0, vec3f(), size_of(id, cloth));
        return;
    }
    let range = select(0.0, LIST_RANGE * size_of(id, cloth), cloth.self_collides != 0u);
    let is_new = states[cloth_of(id)].pace.planned[0] == 0u;
    points[id] = HashPoint(position, range, origin, select(0u, NEW_CLOTH, is_new));
    if cloth.self_collides != 0u {
        shape_disc(id, cloth);
    }

    let is_pinned = rests[id].anchor != NONE;
    var goal = vec3f();
    if cloth.first_guide != NONE && (is_pinned || cloth.is_guided != 0u) {
        goal = find_goal(id, cloth, origin);
    } else if is_pinned {
        let anchor = anchors[inputs.first_anchor + cloth.first_anchor + rests[id].anchor];
        goal = apply_pose(anchor, rests[id].position, origin);
    }
    if !is_pinned {
        prepare_wind_drag(id, cloth);
    } else {
        let stride = cloth.chosen.pin_stride + PIN_HOMING * distance(goal, position);
        scratches[id].driving_velocity = shortened(goal - position, stride) / inputs.seconds;
        set_pin_goal(id, goal);
    }
}
