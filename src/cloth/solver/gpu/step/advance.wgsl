// Once a substep, in a step that is not fused: ends the substep and begins the next. Only this kernel meets meshes, whose
// code would take the registers of `solve_patches`. Gas and `Surface` need it too, since they come between it and the fabric.
#import bevy_drape::abi::{BLOCK, DEFORMING, Particle, SHELL}
#import bevy_drape::bindings::{cloth_of, enter_cloth, inputs, is_in_substep}
#import bevy_drape::collider_broad_phase::{next_candidate, run_broad_phase}
#import bevy_drape::collider_buffer::collider_at
#import bevy_drape::collider_response::add_response
#import bevy_drape::deforming::avoid_deforming
#import bevy_drape::faces::avoid_faces
#import bevy_drape::finish::{apply_contacts_and_guide, avoid_convex_colliders, move_and_predict}
#import bevy_drape::posed_collider::{own_clearance, pose_collider}
#import bevy_drape::scratch::origin_of
#import bevy_drape::shared_box::Box

fn avoid_meshes(id: u32, start: Particle, reach: Box) -> Particle {
    var particle = start;
    let end = select(inputs.collider_count, 0u, particle.inverse_mass == 0.0);
    for (var index = next_candidate(reach, 0u, end); index < end; index = next_candidate(reach, index + 1u, end)) {
        let collider = collider_at(index);
        if collider.kind < SHELL {
            continue;
        }
        let posed = pose_collider(collider, origin_of(id));
        let before = particle.velocity;
        if collider.kind == DEFORMING {
            particle.velocity = avoid_deforming(particle, collider, posed, own_clearance(particle.size));
        } else {
            particle.velocity = avoid_faces(particle, collider, posed, own_clearance(particle.size));
        }
        add_response(index, posed.center, id, particle, particle.velocity - before);
    }
    return particle;
}

@compute @workgroup_size(BLOCK)
fn finish_and_predict(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = group.x * BLOCK;
    if !is_in_substep(first) {
        return;
    }
    enter_cloth(cloth_of(first));
    let id = first + lane;
    let reach = run_broad_phase(id);
    if is_in_substep(id) {
        let free = apply_contacts_and_guide(id);
        let particle = avoid_meshes(id, avoid_convex_colliders(id, free, reach), reach);
        move_and_predict(id, particle, any(particle.velocity != free.velocity));
    }
}
