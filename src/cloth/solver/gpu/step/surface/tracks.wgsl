// The three moments of a substep at which tracks and particles meet.
#import bevy_drape::bindings::{
    carries, cloth_of, cloths, current, inputs, is_simulated, particles, points, rests,
    substep_seconds, words,
}
#import bevy_drape::cells::{LEVEL_COUNT, level_of, slot_of}
#import bevy_drape::portable::all_below
#import bevy_drape::surface_search::cell_of_triangle
#import bevy_drape::surface_state::{
    FURTHEST, MEMBER, PRESSED, TANGLED, TORN_LOOSE, guard, note_deviation, slot_count, tracks,
    triangles,
}
#import bevy_drape::types::{BLOCK, CUT_HELD, CUT_TANGLED, NONE}

// In lengths at rest. Pins that drag an edge further against cloth would only knot the two.
const GREATEST_STRETCH: f32 = 3.0;
// In thicknesses: two tracks that deviate less cannot take a pair from out of reach to a threat.
const SLACK: f32 = 0.29;
// In kg.
const PIN_MASS: f32 = 1e9;
// How much more a particle counts when a collider holds it, which keeps zones out of colliders.
const PROPPED_WEIGHT: f32 = 1e3;

fn has_track(id: u32) -> bool {
    return id < arrayLength(&rests) && is_simulated(id) && cloths[cloth_of(id)].surface_thickness > 0.0;
}

fn is_overstretched(id: u32) -> bool {
    let cloth = cloths[cloth_of(id)];
    let fan = cloth.first_word + rests[id].fan;
    var is_too_long = false;
    for (var corner = 0u; corner < 2u * words[fan] && cloth.longest_tether > 0.0; corner++) {
        let other = cloth.first_particle + words[fan + 1u + corner];
        let first = fan + 1u + corner / 2u * 2u;
        let is_link = words[first] == words[first + 1u];
        let size = max(particles[id].size, particles[other].size);
        let at_rest = max(distance(rests[id].position, rests[other].position), size);
        is_too_long |= !is_link
            && distance(particles[id].position, particles[other].position) > GREATEST_STRETCH * at_rest;
    }
    return is_too_long;
}

fn start_track(id: u32) {
    let particle = particles[id];
    tracks[id].start = particle.position;
    tracks[id].inverse_mass = particle.inverse_mass;
    tracks[id].motion = particle.velocity * substep_seconds();
    tracks[id].zone = id;
    atomicStore(&tracks[id].standing, 0u);
    if current.index == 0u {
        tracks[id].rest = rests[id].position;
        tracks[id].size = particle.size;
        tracks[id].origin = points[id].origin;
        let was_pressed = (atomicLoad(&tracks[id].marks) & (PRESSED | TORN_LOOSE)) != 0u;
        atomicStore(&tracks[id].marks, select(0u, TORN_LOOSE, was_pressed && is_overstretched(id)));
        atomicStore(&tracks[id].parent, id);
    }
}

fn hash_triangle(index: u32) {
    var triangle = triangles[index];
    triangles[index].level = NONE;
    if triangle.cloth_tag == 0u || !has_track(triangle.corners.x) {
        return;
    }
    triangle.low = vec3f(FURTHEST);
    triangle.high = vec3f(-FURTHEST);
    for (var corner = 0u; corner < 3u; corner++) {
        let particle = particles[triangle.corners[corner]];
        let end = particle.position + particle.velocity * substep_seconds();
        if !all_below(end, FURTHEST) {
            return;
        }
        triangle.low = min(triangle.low, min(particle.position, end));
        triangle.high = max(triangle.high, max(particle.position, end));
    }
    triangle.low -= cloths[triangle.cloth_tag - 1u].surface_thickness;
    triangle.high += cloths[triangle.cloth_tag - 1u].surface_thickness;
    let sides = triangle.high - triangle.low;
    let longest = max(sides.x, max(sides.y, sides.z));
    triangle.level = level_of(longest);
    triangle.origin = points[triangle.corners.x].origin;
    let slot = slot_of(cell_of_triangle(triangle), triangle.level, slot_count());
    triangle.link = atomicExchange(&guard.words[2u * slot], index + 1u);
    atomicAdd(&guard.words[2u * slot + 1u], 1u);
    triangles[index] = triangle;
    if atomicLoad(&guard.widest[triangle.level]) < bitcast<u32>(0.5 * longest) {
        atomicMax(&guard.widest[triangle.level], bitcast<u32>(0.5 * longest));
        atomicOr(&guard.occupied, 1u << triangle.level);
    }
}

// After the constraints: takes where their velocities lead, and hashes the triangles by that.
@compute @workgroup_size(BLOCK)
fn plan_tracks(@builtin(global_invocation_id) thread: vec3u) {
    if has_track(thread.x) {
        start_track(thread.x);
    }
    if thread.x < arrayLength(&triangles) {
        hash_triangle(thread.x);
    }
    if thread.x == 0u {
        atomicStore(&guard.deviation, 0u);
        atomicStore(&guard.member_count, 0u);
        atomicStore(&guard.threat_count, 0u);
        atomicStore(&guard.is_unsure, 0u);
        guard.is_unsettled = 1u;
        if current.index == 0u {
            atomicStore(&guard.crossing_count, 0u);
        }
    }
}

// After contacts and colliders: takes where the particles did go.
@compute @workgroup_size(BLOCK)
fn arrive(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    if has_track(id) {
        let planned = tracks[id].motion;
        let motion = particles[id].position - tracks[id].start;
        let deviation = distance(motion, planned);
        let weight = select(1.0, PROPPED_WEIGHT, carries[id].is_propped != 0u);
        tracks[id].planned = planned;
        tracks[id].motion = motion;
        tracks[id].mass = weight / max(tracks[id].inverse_mass, weight / PIN_MASS);
        tracks[id].rerouted_for =
            select(NONE, 0u, deviation > SLACK * cloths[cloth_of(id)].surface_thickness);
        note_deviation(deviation);
    }
}

// After the guard: moves the particles that it rerouted. If it could not show the substep to be
// safe, every surface stays where it was, and keeps the velocities that the guard has found.
@compute @workgroup_size(BLOCK)
fn commit_tracks(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    for (var word = 0u; word < 4u && 2u * id < slot_count(); word++) {
        atomicStore(&guard.words[4u * id + word], 0u);
    }
    if id < LEVEL_COUNT {
        atomicStore(&guard.widest[id], 0u);
        atomicStore(&guard.occupied, 0u);
    }
    if !has_track(id) {
        return;
    }
    let is_member = (atomicLoad(&tracks[id].standing) & MEMBER) != 0u;
    if is_member && tracks[id].inverse_mass != 0.0 {
        let fall = select(substep_seconds(), 0.0, current.index + 1u == inputs.substeps);
        particles[id].position = tracks[id].start + tracks[id].motion;
        particles[id].velocity = tracks[id].motion / substep_seconds() + inputs.gravity * fall;
    }
    if is_member {
        atomicOr(&tracks[id].marks, PRESSED);
        atomicStore(&tracks[id].parent, id);
    }
    if (atomicLoad(&guard.threat_count) | atomicLoad(&guard.is_unsure)) != 0u {
        particles[id].position = tracks[id].start;
        if tracks[id].inverse_mass != 0.0 {
            particles[id].velocity = tracks[id].motion / substep_seconds();
        }
        carries[id].cuts |= CUT_HELD;
    }
    if (atomicLoad(&tracks[id].marks) & (TANGLED | TORN_LOOSE)) != 0u {
        carries[id].cuts |= CUT_TANGLED;
    }
}
