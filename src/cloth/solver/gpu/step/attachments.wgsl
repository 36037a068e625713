// Once a substep: grabs, seams and forces on points. They are few, so one workgroup takes them all,
// colour by colour.
#import bevy_drape::abi::{
    AttachmentConstraint, AttachmentTerm, BLOCK, Body, CLOSING_SPEED, FORCE, GRAB, NONE, PINS, ProxyOffset, SEAM, TINY,
}
#import bevy_drape::bindings::{
    attachments, bodies, cloths, current_round, enter_cloth, inputs, is_surplus, particles, proxy_offsets, substep_count,
    substep_seconds, takes_substep, terms,
}
#import bevy_drape::maths::{rotation_of, safe_normalize, shortened, turning}
#import bevy_drape::portable::metres_between
#import bevy_drape::proxy_offsets::{proxy_motion, proxy_offset_of}
#import bevy_drape::records::is_tame
#import bevy_drape::scratch::{ATTACHED, ON_SEAM, add_flags, origin_of}

fn particle_of(term: AttachmentTerm) -> u32 {
    return cloths[term.slot].first_particle + term.particle;
}

fn push(attachment: AttachmentConstraint, impulse: vec3f) {
    for (var index = 0u; index < attachment.term_count; index++) {
        let term = terms[attachment.first_term + index];
        let id = particle_of(term);
        particles[id].velocity += term.share * particles[id].inverse_mass * impulse;
    }
}

fn solve_attachment(attachment: AttachmentConstraint) {
    let slot = terms[attachment.first_term].slot;
    if !takes_substep(slot) || attachment.kind == PINS {
        return;
    }
    enter_cloth(slot);
    let seconds = substep_seconds();
    let share = 1.0 / f32(substep_count());
    if attachment.kind == FORCE {
        push(attachment, attachment.force * seconds);
        return;
    }
    // From the goal to the sum as the substep begins, and how that changes.
    let base = origin_of(particle_of(terms[attachment.first_term]));
    var gap = vec3f();
    var motion = vec3f();
    var weight = 0.0;
    for (var index = 0u; index < attachment.term_count; index++) {
        let term = terms[attachment.first_term + index];
        let particle = particles[particle_of(term)];
        add_flags(particle_of(term), select(ATTACHED, ATTACHED | ON_SEAM, attachment.kind == SEAM));
        let shift = metres_between(base, origin_of(particle_of(term)));
        gap += term.share * (particle.position + shift);
        motion += term.share * seconds * particle.velocity;
        weight += term.share * term.share * particle.inverse_mass;
    }
    if !is_tame(motion / seconds) {
        return;
    }
    if attachment.kind == GRAB {
        let start = attachment.offset + metres_between(base, attachment.origin);
        gap -= start + f32(current_round.index) * share * attachment.travel;
        motion -= share * attachment.travel;
    }
    var body = Body();
    var proxy_offset = ProxyOffset();
    if attachment.body != NONE {
        body = bodies[inputs.first_body + attachment.body];
        proxy_offset = proxy_offset_of(body);
        let further = proxy_motion(body, proxy_offset);
        gap -= proxy_offset.shift + turning(rotation_of(proxy_offset.turn), attachment.lever);
        motion -= share * (further[0] + cross(further[1], attachment.lever));
    }

    // A line lets its end swing. Without one, the end comes straight in.
    let allowed = max(attachment.line, length(gap) - CLOSING_SPEED * seconds);
    let end = gap + motion;
    let error = end - shortened(select(gap, end, attachment.line > 0.0), allowed);
    let direction = safe_normalize(error);
    let moment = cross(attachment.lever, direction);
    weight += dot(direction, body.inverse_mass * direction) + dot(moment, body.inverse_inertia * moment);
    // Slowed cloth has more inertia, and so bears a longer pull.
    let borne = attachment.longest_pull * cloths[slot].chosen.slowing * cloths[slot].chosen.slowing;
    let longest = min(borne, attachment.max_force * (seconds * seconds));
    let impulse = min(length(error) / max(weight, TINY), longest) / seconds;
    push(attachment, -impulse * direction);
    if attachment.body != NONE {
        proxy_offset.velocity += body.inverse_mass * direction * impulse;
        proxy_offset.spin += body.inverse_inertia * moment * impulse;
        proxy_offsets[body.slot] = proxy_offset;
    }
}

@compute @workgroup_size(BLOCK)
fn solve_attachments(@builtin(local_invocation_index) lane: u32) {
    // With this test in the loop's condition, FXC takes the barrier for one that some threads skip.
    if is_surplus() {
        return;
    }
    var start = 0u;
    while start < inputs.attachment_count {
        let end = attachments[inputs.first_attachment + start].color_end;
        for (var index = start + lane; index < end; index += BLOCK) {
            solve_attachment(attachments[inputs.first_attachment + index]);
        }
        storageBarrier();
        start = end;
    }
}
