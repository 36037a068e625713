// Once a step: notes where each particle starts, shapes its disc, aims the pins, and prepares the wind's drag.
#import bevy_drape::abi::{BLOCK, ClothParams, HashPoint, LIST_RANGE, NONE, PIN_HOMING}
#import bevy_drape::bindings::{
    NEW_CLOTH, anchors, cloth_of, cloths, drift_of, inputs, is_simulated, particles, points, rest_size, rests,
    scratches, slowing_mark, states,
}
#import bevy_drape::discs::shape_disc
#import bevy_drape::guides::find_goal
#import bevy_drape::maths::shortened
#import bevy_drape::pace::{slowed_cloth, slowing_of}
#import bevy_drape::portable::metres_between
#import bevy_drape::records::{apply_pose, is_tame}
#import bevy_drape::wind_drag::prepare_wind_drag

fn size_of(id: u32, cloth: ClothParams) -> f32 {
    return max(rest_size(id), cloth.thickness);
}

@compute @workgroup_size(BLOCK)
fn begin_step(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    if !is_simulated(id) {
        points[id].range = 0.0;
        return;
    }
    let cloth = slowed_cloth(cloth_of(id));
    let origin = states[cloth_of(id)].next_origin;
    let position = particles[id].position - metres_between(states[cloth_of(id)].origin, origin);
    let range = select(0.0, LIST_RANGE * size_of(id, cloth), cloth.self_collides != 0u);
    let is_new = states[cloth_of(id)].pace.planned[0] == 0u;
    let marks = slowing_mark(slowing_of(cloth_of(id))) | select(0u, NEW_CLOTH, is_new);
    points[id] = HashPoint(position, range, origin, marks);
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
        let stride = inputs.pin_stride + PIN_HOMING * distance(goal, position);
        scratches[id].driving_velocity = shortened(goal - position, stride) / inputs.seconds;
    }
}

// The corners of the box in which a cloth's lists can hold contacts, measured from `origin`.
fn course_box(cloth: u32, origin: vec3i) -> mat2x3f {
    let summary = states[cloth].summary;
    let shift = metres_between(origin, states[cloth].origin);
    let travel = drift_of(cloth) * inputs.seconds;
    let range = LIST_RANGE * max(summary.largest_size, cloths[cloth].thickness);
    return mat2x3f(
        summary.low + shift + min(travel, vec3f()) - range,
        summary.high + shift + max(travel, vec3f()) + range,
    );
}

fn is_compared(cloth: u32) -> bool {
    return cloths[cloth].self_collides != 0u && cloths[cloth].step_kind == inputs.kind;
}

// The bits of a positive float, which order as it does.
var<workgroup> fastest: atomic<u32>;

// Two cloths that pass each other wear out their lists even while each keeps its own course. A
// workgroup compares one with all others.
@compute @workgroup_size(BLOCK)
fn compare_cloths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let cloth = group.x;
    if !is_compared(cloth) {
        return;
    }
    if lane == 0u {
        atomicStore(&fastest, 0u);
    }
    workgroupBarrier();
    let own = course_box(cloth, states[cloth].origin);
    for (var other = lane; other < arrayLength(&states); other += BLOCK) {
        if is_compared(other) {
            let box = course_box(other, states[cloth].origin);
            let passing = drift_of(cloth) - drift_of(other);
            if all(box[0] <= own[1]) && all(own[0] <= box[1]) && is_tame(passing) {
                atomicMax(&fastest, bitcast<u32>(0.5 * length(passing)));
            }
        }
    }
    workgroupBarrier();
    if lane == 0u {
        states[cloth].approach = bitcast<f32>(atomicLoad(&fastest));
    }
}
