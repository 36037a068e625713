// Once a frame, beside colliders that move: takes the particles that it shows out of the colliders that it draws.
//
// It is one substep of contacts and nothing else. Each collider goes on from the moment that the cloth shows to where it is
// drawn, and each particle from where that moment has it to where its wearer has carried it since.
#import bevy_drape::abi::{BLOCK, DEFORMING, Drawn, SHELL, SweptCollider}
#import bevy_drape::convex::avoid_convex
#import bevy_drape::deforming::avoid_deforming
#import bevy_drape::drawn::{drawing_of, frame, particles, shown, starts, states}
#import bevy_drape::faces::avoid_faces
#import bevy_drape::posed_collider::{clearance_of, pose_for_part, sized_for_part}

@group(0) @binding(13) var<storage, read> shown_colliders: array<SweptCollider>;

fn clear(drawn: Drawn, id: u32) {
    var particle = particles[id];
    if particle.inverse_mass == 0.0 {
        return;
    }
    let origin = states[drawn.slot].origin;
    let start = mix(starts[id].position, particle.position, select(frame.blend, 1.0, drawn.is_idle != 0u));
    let carried = shown[id] - start;
    particle.position = start;
    particle.velocity = carried;
    let low = min(start, shown[id]) + vec3f(origin) - particle.size;
    let high = max(start, shown[id]) + vec3f(origin) + particle.size;
    let clearance = clearance_of(particle.size, drawn.thickness);
    for (var index = 0u; index < drawn.collider_count; index++) {
        let collider = shown_colliders[drawn.first_collider + index];
        if any(collider.low > high) || any(low > collider.high) {
            continue;
        }
        let posed = pose_for_part(collider, origin, collider.friction, vec2f(0.0, 1.0), 1.0);
        if collider.kind < SHELL {
            particle = avoid_convex(particle, collider, posed, clearance);
        } else if collider.kind == DEFORMING {
            particle.velocity += avoid_deforming(particle, collider, posed, clearance);
        } else {
            particle.velocity += avoid_faces(particle, sized_for_part(collider, vec2f(0.0, 1.0)), posed, clearance);
        }
    }
    shown[id] += (particle.position - start) + (particle.velocity - carried);
}

@compute @workgroup_size(BLOCK)
fn clear_particles(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    for (var block = group.x; block < frame.block_count; block += groups.x) {
        let drawn = drawing_of(block);
        let index = (block - drawn.first_block) * BLOCK + lane;
        if index < drawn.particle_count && drawn.collider_count > 0u {
            clear(drawn, drawn.first_particle + index);
        }
    }
}
