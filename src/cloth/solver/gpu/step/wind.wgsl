// Once a step, where the wind is uneven: finds it at each particle. `wind_drag.wgsl` applies it.
#import bevy_drape::abi::{BLOCK, EDDY_PERIOD}
#import bevy_drape::bindings::{cloth_of, cloths, eddies, inputs, is_simulated, particles, states, zones}
#import bevy_drape::convex::nearest_on_rounded_box
#import bevy_drape::maths::{inverse, rotate}
#import bevy_drape::portable::metres_between
#import bevy_drape::scratch::hand_vector_over

// Nearly the sine of so many whole cycles, and unlike `sin` the same on every platform.
fn wave(cycles: f32) -> f32 {
    let part = cycles - round(cycles);
    return 8.0 * part * (1.0 - 2.0 * abs(part));
}

@compute @workgroup_size(BLOCK)
fn sample_wind(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    if !is_simulated(id) {
        return;
    }
    let position = particles[id].position;
    let origin = states[cloth_of(id)].origin;
    var exposure = 1.0;
    var wind = vec3f();
    // The motion of the air as a whole, which has no eddies: that of the world, or of a shelter.
    var carried = -cloths[cloth_of(id)].chosen.space_velocity;
    for (var index = 0u; index < inputs.zone_count; index++) {
        let zone = zones[inputs.first_zone + index];
        if zone.space != cloths[cloth_of(id)].space {
            continue;
        }
        let arm = position - (zone.offset + metres_between(origin, zone.origin));
        let point = rotate(inverse(zone.rotation), arm);
        let depth = -nearest_on_rounded_box(zone.half_size, zone.radius, point).distance;
        let share = saturate(depth * zone.per_fade);
        exposure *= 1.0 - share * zone.shelter;
        wind += share * zone.wind;
        let taken = saturate(depth * zone.per_fade + 1.0) * zone.shelter;
        carried = (zone.velocity + cross(zone.spin, arm)) * taken + carried * (1.0 - taken);
    }
    wind += exposure * inputs.wind;

    let speed = length(wind);
    for (var index = 0u; index < inputs.eddy_count; index++) {
        let eddy = eddies[inputs.first_eddy + index];
        let at_origin = fract(dot(eddy.cycles_per_metre, vec3f(origin & vec3i(EDDY_PERIOD - 1))));
        let cycles = dot(eddy.cycles_per_metre, position) + at_origin + eddy.phase;
        wind += speed * wave(cycles) * eddy.share;
    }
    hand_vector_over(id, wind + carried);
}
