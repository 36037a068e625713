// Once a substep: grabs, seams and forces on points. They are few, so one workgroup takes them all,
// colour by colour.
#import bevy_drape::bindings::{
    bodies, cloths, current, inputs, leads, particles, points, stitches, substep_seconds, terms,
}
#import bevy_drape::leads::{lead_of, motion_of}
#import bevy_drape::maths::{TINY, rotation_of, safe_normalize, shortened, turning}
#import bevy_drape::portable::metres_between
#import bevy_drape::types::{BLOCK, Body, FORCE, GRAB, Lead, NONE, Stitch, Term, is_tame}

// In m/s: how fast a stitch draws its ends together. Any faster, and a distant goal would crack the
// cloth like a whip.
const CLOSING_SPEED: f32 = 3.0;

fn particle_of(term: Term) -> u32 {
    return cloths[term.slot].first_particle + term.particle;
}

fn push(stitch: Stitch, impulse: vec3f) {
    for (var index = 0u; index < stitch.term_count; index++) {
        let term = terms[stitch.first_term + index];
        let id = particle_of(term);
        particles[id].velocity += term.share * particles[id].inverse_mass * impulse;
    }
}

fn solve_stitch(stitch: Stitch) {
    let seconds = substep_seconds();
    let share = 1.0 / f32(inputs.substeps);
    if stitch.kind == FORCE {
        push(stitch, stitch.force * seconds);
        return;
    }
    // From the goal to the sum as the substep begins, and how that changes.
    let base = points[particle_of(terms[stitch.first_term])].origin;
    var gap = vec3f();
    var motion = vec3f();
    var weight = 0.0;
    for (var index = 0u; index < stitch.term_count; index++) {
        let term = terms[stitch.first_term + index];
        let particle = particles[particle_of(term)];
        let shift = metres_between(base, points[particle_of(term)].origin);
        gap += term.share * (particle.position + shift);
        motion += term.share * seconds * particle.velocity;
        weight += term.share * term.share * particle.inverse_mass;
    }
    if !is_tame(motion / seconds) {
        return;
    }
    if stitch.kind == GRAB {
        let start = stitch.offset + metres_between(base, stitch.origin);
        gap -= start + f32(current.index) * share * stitch.travel;
        motion -= share * stitch.travel;
    }
    var body = Body();
    var lead = Lead();
    if stitch.body != NONE {
        body = bodies[inputs.first_body + stitch.body];
        lead = lead_of(body);
        let further = motion_of(body, lead);
        gap -= lead.shift + turning(rotation_of(lead.turn), stitch.lever);
        motion -= share * (further[0] + cross(further[1], stitch.lever));
    }

    // A line lets its end swing. Without one, the end comes straight in.
    let allowed = max(stitch.line, length(gap) - CLOSING_SPEED * seconds);
    let end = gap + motion;
    let error = end - shortened(select(gap, end, stitch.line > 0.0), allowed);
    let way = safe_normalize(error);
    let moment = cross(stitch.lever, way);
    weight += dot(way, body.inverse_mass * way) + dot(moment, body.inverse_inertia * moment);
    let longest = min(stitch.longest_pull, stitch.max_force * (seconds * seconds));
    let impulse = min(length(error) / max(weight, TINY), longest) / seconds;
    push(stitch, -impulse * way);
    if stitch.body != NONE {
        lead.velocity += body.inverse_mass * way * impulse;
        lead.spin += body.inverse_inertia * moment * impulse;
        leads[body.slot] = lead;
    }
}

@compute @workgroup_size(BLOCK)
fn solve_stitches(@builtin(local_invocation_index) lane: u32) {
    var start = 0u;
    while start < inputs.stitch_count {
        let end = stitches[inputs.first_stitch + start].color_end;
        for (var index = start + lane; index < end; index += BLOCK) {
            solve_stitch(stitches[inputs.first_stitch + index]);
        }
        storageBarrier();
        start = end;
    }
}
