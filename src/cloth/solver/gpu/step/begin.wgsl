// Once a step: notes where each particle starts, aims the pins, and weighs the air.
#import bevy_drape::bindings::{
    anchors, carries, cloth_of, cloths, drift_of, inputs, is_simulated, particles, points, rests,
    states, substep_seconds, words,
}
#import bevy_drape::cells::HashPoint
#import bevy_drape::guides::find_goal
#import bevy_drape::maths::{Symmetric, TINY, safe_length, shortened, solve}
#import bevy_drape::portable::metres_between
#import bevy_drape::strays::LIST_RANGE
#import bevy_drape::types::{BLOCK, ClothParams, NONE, TORN_OFF, apply_pose, field_at, is_tame}

// Drag along a triangle, as a share of the drag across it.
const SKIN_FRICTION: f32 = 0.02;
// A pin that is far from its place, as a new one can be, glides there. In a step it goes this share of the
// way, and `pin_stride` more.
const PIN_HOMING: f32 = 0.1;

fn size_of(id: u32, cloth: ClothParams) -> f32 {
    return max(abs(rests[id].size), cloth.thickness);
}

fn wind_at(id: u32) -> vec3f {
    return select(inputs.wind, carries[id].handover, inputs.zone_count + inputs.eddy_count > 0u);
}

// The part of its wearer's motion that a cloth does not feel, as two fields of velocity: that which
// carries it and its air through this step, and the kick that brings it to that from the last.
// A third field is the velocity that `ClothForces` adds to all of it.
fn carrying_at(id: u32, cloth: ClothParams, point: vec3f, origin: vec3i) -> mat2x3f {
    if cloth.first_field == NONE {
        return mat2x3f();
    }
    let first = inputs.first_anchor + cloth.first_anchor + cloth.first_field;
    let shoved = anchors[first + 2u].offset;
    if rests[id].tether_pins.y == TORN_OFF {
        return mat2x3f(vec3f(), shoved);
    }
    let kick = field_at(anchors[first + 1u], point, origin) + shoved;
    return mat2x3f(field_at(anchors[first], point, origin), kick);
}

// Each triangle gives a third of `½·ρ·C·A·|u|·(u·f)·f` to a corner, where `u` is the relative wind.
// `f` is the normal with its part across `u` scaled by lift over drag, which leaves the drag as it
// is. Held linear in `u` for the step and applied implicitly, this cannot overshoot the wind's speed.
fn weigh_air(id: u32, cloth: ClothParams) {
    let particle = particles[id];
    let fan = cloth.first_word + rests[id].fan;
    let origin = states[cloth_of(id)].origin;
    var drag = Symmetric();
    for (var triangle = 0u; triangle < words[fan]; triangle++) {
        let second_id = cloth.first_particle + words[fan + 1u + 2u * triangle];
        let third_id = cloth.first_particle + words[fan + 2u + 2u * triangle];
        let second = particles[second_id];
        let third = particles[third_id];
        let area_normal =
            cross(second.position - particle.position, third.position - particle.position);
        let double_area = safe_length(area_normal);
        let normal = area_normal / double_area;
        let winds = wind_at(id) + wind_at(second_id) + wind_at(third_id);
        let middle = (particle.position + second.position + third.position) / 3.0;
        let carrying = carrying_at(id, cloth, middle, origin);
        let relative = (winds - particle.velocity - second.velocity - third.velocity) / 3.0
            + (carrying[0] - carrying[1]);
        let along = relative * (dot(normal, relative) / max(dot(relative, relative), TINY));
        let facing = mix(along, normal, cloth.lift_ratio);
        let flow = length(relative) * double_area / 6.0;
        drag.diagonal += flow * mix(vec3f(SKIN_FRICTION), vec3f(1.0), facing * facing);
        drag.coupling += flow * (1.0 - SKIN_FRICTION) * facing * facing.yzx;
    }
    let mass = rests[id].mass * cloth.mass_scale;
    let rate = 0.5 * inputs.air_density * cloth.drag * substep_seconds() / mass;
    let diagonal = rate * drag.diagonal;
    let coupling = rate * drag.coupling;
    let system = Symmetric(diagonal + 1.0, coupling);
    let first = solve(system, vec3f(diagonal.x, coupling.xz));
    let second = solve(system, vec3f(coupling.x, diagonal.y, coupling.y));
    let third = solve(system, vec3f(coupling.zy, diagonal.z));
    carries[id].air_diagonal = vec3f(first.x, second.y, third.z);
    carries[id].air_coupling = vec3f(first.y, second.z, third.x);
    let carrying = carrying_at(id, cloth, particle.position, origin);
    carries[id].driving_velocity = wind_at(id) + carrying[0];
    carries[id].predicted = carrying[1];
}

@compute @workgroup_size(BLOCK)
fn begin_step(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    if !is_simulated(id) {
        points[id].range = 0.0;
        return;
    }
    let cloth = cloths[cloth_of(id)];
    let origin = states[cloth_of(id)].next_origin;
    let position = particles[id].position - metres_between(states[cloth_of(id)].origin, origin);
    let range = select(0.0, LIST_RANGE * size_of(id, cloth), cloth.self_collides != 0u);
    points[id] = HashPoint(position, range, origin);

    let is_pinned = rests[id].anchor != NONE;
    var goal = vec3f();
    if cloth.first_guide != NONE && (is_pinned || cloth.is_guided != 0u) {
        goal = find_goal(id, cloth, origin);
    } else if is_pinned {
        let anchor = anchors[inputs.first_anchor + cloth.first_anchor + rests[id].anchor];
        goal = apply_pose(anchor, rests[id].position, origin);
    }
    if !is_pinned {
        weigh_air(id, cloth);
    } else {
        let stride = inputs.pin_stride + PIN_HOMING * distance(goal, position);
        carries[id].driving_velocity = shortened(goal - position, stride) / inputs.seconds;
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
