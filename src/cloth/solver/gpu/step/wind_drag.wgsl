// Applies the wind to cloth, as drag and lift. `wind.wgsl` finds the wind itself where it is uneven.
#define_import_path bevy_drape::wind_drag

#import bevy_drape::abi::{BLOCK, Drag, NONE, SKIN_FRICTION, TINY}
#import bevy_drape::bindings::{
    anchors, cloths, fan_of, inputs, own_cloth, particles, scratches, states, substep_seconds, traits_of, words,
}
#import bevy_drape::maths::{Symmetric, multiply, safe_length, solve}
#import bevy_drape::records::field_at
#import bevy_drape::scratch::{handed_vector, triple_of, vector_of}

fn wind_at(id: u32) -> vec3f {
    let global = inputs.wind - cloths[own_cloth()].chosen.space_velocity;
    if inputs.zone_count + inputs.eddy_count == 0u {
        return global;
    }
    return handed_vector(id);
}

// The part of its wearer's motion that a cloth does not feel, as two fields of velocity: that which
// carries it and its air through this step, and the kick that brings it to that from the last.
// A third field is the velocity that `ClothForces` adds to all of it.
fn carrying_at(id: u32, point: vec3f, origin: vec3i) -> mat2x3f {
    let cloth = &cloths[own_cloth()];
    if (*cloth).first_field == NONE {
        return mat2x3f();
    }
    let first = inputs.first_anchor + (*cloth).first_anchor + (*cloth).first_field;
    let external_kick = anchors[first + 2u].offset;
    if traits_of(id).is_torn_off != 0u {
        return mat2x3f(vec3f(), external_kick);
    }
    let kick = field_at(anchors[first + 1u], point, origin) + external_kick;
    return mat2x3f(field_at(anchors[first], point, origin), kick);
}

// Each triangle gives a third of `½·ρ·C·A·|u|·(u·f)·f` to a corner, where `u` is the relative wind.
// `f` is the normal with its part across `u` scaled by lift over drag, which leaves the drag as it
// is. Held linear in `u` for the step and applied implicitly, this cannot overshoot the wind's speed.
//
// It gives the kick of `carrying_at`.
fn prepare_wind_drag(id: u32, mass: f32) -> vec3f {
    let cloth = &cloths[own_cloth()];
    let particle = particles[id];
    let fan = fan_of(id);
    let origin = states[own_cloth()].origin;
    var drag = Symmetric();
    for (var triangle = 0u; triangle < words[fan]; triangle++) {
        let second_id = (*cloth).first_particle + words[fan + 1u + 2u * triangle];
        let third_id = (*cloth).first_particle + words[fan + 2u + 2u * triangle];
        let second = particles[second_id];
        let third = particles[third_id];
        let area_normal =
            cross(second.position - particle.position, third.position - particle.position);
        let double_area = safe_length(area_normal);
        let normal = area_normal / double_area;
        let winds = (wind_at(id) + wind_at(second_id) + wind_at(third_id)) * (*cloth).time_scale;
        let middle = (particle.position + second.position + third.position) / 3.0;
        let carrying = carrying_at(id, middle, origin);
        let relative = (winds - particle.velocity - second.velocity - third.velocity) / 3.0
            + (carrying[0] - carrying[1]);
        let along = relative * (dot(normal, relative) / max(dot(relative, relative), TINY));
        let facing = mix(along, normal, (*cloth).lift_ratio);
        let flow = length(relative) * double_area / 6.0;
        drag.diagonal += flow * mix(vec3f(SKIN_FRICTION), vec3f(1.0), facing * facing);
        drag.coupling += flow * (1.0 - SKIN_FRICTION) * facing * facing.yzx;
    }
    // A time scale slows the air as it does the cloth, and so makes it denser.
    let coefficient = (*cloth).drag / ((*cloth).time_scale * (*cloth).time_scale);
    let rate = 0.5 * inputs.air_density * coefficient * substep_seconds() / mass;
    let diagonal = rate * drag.diagonal;
    let coupling = rate * drag.coupling;
    let system = Symmetric(diagonal + 1.0, coupling);
    let first = solve(system, vec3f(diagonal.x, coupling.xz));
    let second = solve(system, vec3f(coupling.x, diagonal.y, coupling.y));
    let third = solve(system, vec3f(coupling.zy, diagonal.z));
    let carrying = carrying_at(id, particle.position, origin);
    scratches[id / BLOCK].drags[id % BLOCK] = Drag(
        triple_of(vec3f(first.x, second.y, third.z)),
        triple_of(vec3f(first.y, second.z, third.x)),
        triple_of(wind_at(id) * (*cloth).time_scale + carrying[0]),
    );
    return carrying[1];
}

// A free particle's velocity after one substep of the drag that `prepare_wind_drag` has found.
fn apply_wind(id: u32, velocity: vec3f) -> vec3f {
    let drag = scratches[id / BLOCK].drags[id % BLOCK];
    let share = Symmetric(vector_of(drag.diagonal), vector_of(drag.coupling));
    return velocity + multiply(share, vector_of(drag.driving_velocity) - velocity);
}
