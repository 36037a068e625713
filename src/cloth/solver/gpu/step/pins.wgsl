// Pins that pull on a rigid body, and follow its proxy. A workgroup takes one attachment of the kind `PINS`.
//
// While the fabric is solved such a pin has mass: its share of the body's. The momentum that it gains is then the body's,
// and is never more than the body can take in one substep. For the rest of the substep it is a pin like any other.
#import bevy_drape::abi::{AttachmentConstraint, BLOCK, PINS, PIN_HOMING, ProxyOffset}
#import bevy_drape::bindings::{
    attachments, bodies, cloths, current_round, enter_cloth, inputs, is_last_substep, particles, substep_seconds,
    takes_substep, terms,
}
#import bevy_drape::maths::{rotate, rotation_of, shortened, turning}
#import bevy_drape::pin_pulls::{PinPull, pin_goal, pull_of, set_pull}
#import bevy_drape::portable::metres_between
#import bevy_drape::proxy_offsets::{proxy_motion, proxy_offset_of}
#import bevy_drape::reactions::add_pull
#import bevy_drape::records::is_tame
#import bevy_drape::scratch::{PULLING, add_flags, course_start_of, driving_velocity_of, origin_of, set_driving_velocity}

fn slot_of(attachment: AttachmentConstraint) -> u32 {
    return terms[attachment.first_term].slot;
}

// The attachment's pins in this substep, which are none for another kind.
fn pin_count(attachment: AttachmentConstraint) -> u32 {
    return select(0u, attachment.term_count, attachment.kind == PINS && takes_substep(slot_of(attachment)));
}

fn pin_at(attachment: AttachmentConstraint, index: u32) -> u32 {
    return cloths[slot_of(attachment)].first_particle + terms[attachment.first_term + index].particle;
}

// In m: how far the proxy's point at `lever` is ahead of the engine's.
fn lead_at(offset: ProxyOffset, lever: vec3f) -> vec3f {
    return offset.shift + turning(rotation_of(offset.turn), lever);
}

// Once a step, after `begin_step`: aims the pins again, at the proxy.
@compute @workgroup_size(BLOCK)
fn attach_pins(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let attachment = attachments[inputs.first_attachment + group.x];
    for (var index = lane; index < pin_count(attachment); index += BLOCK) {
        let pin = pin_at(attachment, index);
        let chosen = cloths[slot_of(attachment)].chosen;
        let body = bodies[inputs.first_body + attachment.body];
        let offset = proxy_offset_of(body);
        let center = attachment.offset + metres_between(origin_of(pin), attachment.origin);
        let lever = rotate(rotation_of(-offset.turn), course_start_of(pin) - center - offset.shift);
        let lead = lead_at(offset, lever);
        let way = pin_goal(pin) + lead - course_start_of(pin);
        let anchor_velocity = shortened(way, chosen.pin_stride + PIN_HOMING * length(way)) / inputs.seconds;
        let motion = proxy_motion(body, offset);
        let velocity = anchor_velocity + (motion[0] + cross(motion[1], lever)) / inputs.seconds;
        let inverse_mass = terms[attachment.first_term + index].share;
        set_pull(
            pin,
            PinPull(body.slot, body.impulse_unit, inverse_mass, lever / body.arm, anchor_velocity, velocity, lead),
        );
        set_driving_velocity(pin, velocity);
        add_flags(pin, PULLING);
    }
}

// After the fabric is solved: hands the momentum that it gave the pins to their body, and fixes them again.
@compute @workgroup_size(BLOCK)
fn gather_pulls(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let attachment = attachments[inputs.first_attachment + group.x];
    enter_cloth(slot_of(attachment));
    for (var index = lane; index < pin_count(attachment); index += BLOCK) {
        let pin = pin_at(attachment, index);
        let pull = pull_of(pin);
        let change = particles[pin].velocity - pull.velocity;
        if is_tame(change) {
            add_pull(pull, change / pull.inverse_mass, index);
        }
        particles[pin].inverse_mass = 0.0;
    }
}

// After the bodies have moved: has the pins go with the proxy in this substep.
@compute @workgroup_size(BLOCK)
fn follow_bodies(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let attachment = attachments[inputs.first_attachment + group.x];
    enter_cloth(slot_of(attachment));
    for (var index = lane; index < pin_count(attachment); index += BLOCK) {
        let pin = pin_at(attachment, index);
        let body = bodies[inputs.first_body + attachment.body];
        var pull = pull_of(pin);
        let lead = lead_at(proxy_offset_of(body), pull.lever_share * body.arm);
        let velocity = pull.anchor_velocity + (lead - pull.lead) / substep_seconds();

        // Tethers take a pin's mean velocity from the step's start to the end of the coming substep.
        let done = f32(current_round.index + 1u);
        let ahead = select(1.0, 0.0, is_last_substep());
        let sum = driving_velocity_of(pin) * done + (velocity - pull.velocity) + velocity * ahead;
        set_driving_velocity(pin, sum / (done + ahead));
        pull.lead = lead;
        pull.velocity = velocity;
        set_pull(pin, pull);
        particles[pin].velocity = velocity;
    }
}
