// Answers a round's threats.
//
// The first rounds push the pairs apart, which is gentle and may fail. Later ones join the
// particles of each threat in a *zone*, which moves by its members' mean (Provot 1997, "Collision
// and self-collision handling in cloth model dedicated to design garments"). Nothing within a zone
// moves against anything else, so it needs no record of pairs, and zones can only grow.
#define_import_path bevy_drape::surface_zones

#import bevy_drape::bindings::current
#import bevy_drape::surface_state::{
    Note, TEAM, THREATENED, add_to_sums, clear_sums, guard, leader_of, member_at, note_deviation,
    noted, notes, sums_of, tracks,
}

const PUSH_ROUNDS: u32 = 6u;
// Of the sums of pushes, in a metre.
const PUSH_UNITS: f32 = 268435456.0;
// A zone moves by whole units of this many to a metre, which add to positions without rounding.
const ZONE_UNITS: f32 = 2097152.0;
// In the mass of a zone's heaviest member.
const MASS_UNITS: f32 = 4096.0;

// A particle shares its mass among its threats by this, so that shallow ones do not slow deep ones.
fn urgency_of(push: vec3f) -> f32 {
    return max(length(push), 1e-9);
}

fn push_apart(threat: Note) {
    let ids = threat.ids;
    let masses = vec4f(tracks[ids.x].mass, tracks[ids.y].mass, tracks[ids.z].mass, tracks[ids.w].mass);
    let yields = threat.weights / masses;
    var sum = 0.0;
    for (var k = 0u; k < 4u; k++) {
        sum += abs(yields[k]) * f32(atomicLoad(&tracks[threat.ids[k]].sums[3])) / PUSH_UNITS;
    }
    for (var k = 0u; k < 4u; k++) {
        let push = threat.push * (urgency_of(threat.push) * yields[k] / sum);
        add_to_sums(threat.ids[k], vec4i(vec3i(round(push * PUSH_UNITS)), 0));
    }
}

fn in_zone_units(motion: vec3f) -> vec3f {
    return round(motion * ZONE_UNITS);
}

// The sums count from the leader's motion, which keeps them small in a fast cloth.
fn add_to_zone(id: u32) {
    let leader = tracks[id].zone;
    let weight = round(tracks[id].mass / bitcast<f32>(atomicLoad(&tracks[leader].heaviest)) * MASS_UNITS);
    let relative = in_zone_units(tracks[id].motion) - in_zone_units(tracks[leader].motion);
    add_to_sums(leader, vec4i(round(vec4f(relative / MASS_UNITS, 1.0) * weight)));
}

// Leaves the zone's motion in the leader's sums.
fn settle_zone(leader: u32) {
    let sums = sums_of(leader);
    let motion = in_zone_units(tracks[leader].motion) + round(sums.xyz * (MASS_UNITS / sums.w));
    clear_sums(leader);
    add_to_sums(leader, vec4i(vec3i(motion), 0));
}

fn reroute(id: u32, motion: vec3f) {
    let is_threatened = (atomicAnd(&tracks[id].standing, ~THREATENED) & THREATENED) != 0u;
    let has_changed = tracks[id].inverse_mass != 0.0 && any(motion != tracks[id].motion);
    // A threat that changed nothing must be looked at again too.
    if is_threatened || has_changed {
        tracks[id].rerouted_for = current.index + 1u;
    }
    if has_changed {
        tracks[id].motion = motion;
        note_deviation(distance(motion, tracks[id].planned));
    }
}

@compute @workgroup_size(TEAM)
fn answer_threats(@builtin(local_invocation_index) lane: u32) {
    let threats = atomicLoad(&guard.threat_count);
    let members = select(0u, atomicLoad(&guard.member_count), threats != 0u);
    let is_pushed = current.index < PUSH_ROUNDS;
    let zoned = select(members, 0u, is_pushed);
    for (var index = lane; index < select(0u, noted(threats), is_pushed); index += TEAM) {
        push_apart(notes[index]);
    }
    for (var index = lane; index < zoned; index += TEAM) {
        let id = member_at(index);
        let leader = leader_of(id);
        tracks[id].zone = leader;
        atomicStore(&tracks[id].parent, leader);
        atomicMax(&tracks[leader].heaviest, bitcast<u32>(tracks[id].mass));
    }
    storageBarrier();
    for (var index = lane; index < zoned; index += TEAM) {
        add_to_zone(member_at(index));
    }
    storageBarrier();
    for (var index = lane; index < zoned; index += TEAM) {
        if tracks[member_at(index)].zone == member_at(index) {
            settle_zone(member_at(index));
        }
    }
    storageBarrier();
    for (var index = lane; index < members; index += TEAM) {
        let id = member_at(index);
        let sums = sums_of(tracks[id].zone).xyz;
        reroute(id, select(sums / ZONE_UNITS, tracks[id].motion + sums / PUSH_UNITS, is_pushed));
    }
    storageBarrier();
    for (var index = lane; index < members; index += TEAM) {
        clear_sums(member_at(index));
        atomicStore(&tracks[member_at(index)].heaviest, 0u);
    }
    if lane == 0u {
        guard.is_unsettled = u32(threats != 0u);
        atomicStore(&guard.threat_count, 0u);
    }
}
