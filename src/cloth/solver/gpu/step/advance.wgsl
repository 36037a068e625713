// Once a substep, in a step that is not fused: ends the substep and begins the next. Only this kernel meets meshes, whose
// code would take the registers of `solve_patches`. Gas and `Surface` need it too, since they come between it and the fabric.
#import bevy_drape::abi::{BLOCK, DEFORMING, SHELL}
#import bevy_drape::bindings::{cloth_of, enter_cloth, inputs, is_in_substep, rests}
#import bevy_drape::collider_broad_phase::{box_of, next_candidate, run_broad_phase}
#import bevy_drape::collider_buffer::collider_at
#import bevy_drape::collider_response::add_response
#import bevy_drape::deforming::avoid_deforming
#import bevy_drape::faces::avoid_faces
#import bevy_drape::finish::{Finishing, apply_contacts_and_guide, avoid_convex_colliders, move_and_predict}
#import bevy_drape::posed_collider::{own_clearance, pose_collider, sized_for_part, substep_part}
#import bevy_drape::scratch::origin_of

// A thread's particle while it walks a mesh's BVH. In registers it would spill on Apple's GPUs.
struct Waiting {
    state: Finishing,
    origin: vec3i,
    id: u32,
}

var<workgroup> waiting: array<Waiting, BLOCK>;

fn avoid_meshes(lane: u32) {
    for (var index = 0u; index < inputs.collider_count; index++) {
        let start = waiting[lane];
        index = next_candidate(box_of(start.state.particle, start.origin, start.state.reach), index);
        if index < inputs.collider_count && collider_at(index).kind >= SHELL {
            let collider = collider_at(index);
            let posed = pose_collider(collider, start.origin);
            let particle = start.state.particle;
            var change = vec3f();
            if collider.kind == DEFORMING {
                change = avoid_deforming(particle, collider, posed, own_clearance(particle.size));
            } else {
                change = avoid_faces(particle, sized_for_part(collider, substep_part()), posed, own_clearance(particle.size));
            }
            var end = waiting[lane];
            end.state.particle.velocity += change;
            end.state.is_on_collider |= add_response(collider, posed.center, end.id, end.state.particle, change);
            waiting[lane] = end;
        }
    }
}

@compute @workgroup_size(BLOCK)
fn finish_and_predict(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = group.x * BLOCK;
    if !is_in_substep(first) {
        return;
    }
    enter_cloth(cloth_of(first));
    run_broad_phase(first, first + rests[group.x].count, lane);
    let id = first + lane;
    if is_in_substep(id) {
        waiting[lane] = Waiting(avoid_convex_colliders(id, apply_contacts_and_guide(id)), origin_of(id), id);
        avoid_meshes(lane);
        move_and_predict(waiting[lane].id, waiting[lane].state);
    }
}
