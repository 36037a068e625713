// Resolves the impacts of one round of CCD.
//
// The first rounds push the pairs apart, which is gentle and may fail. Later ones join the particles of each
// impact in an *impact zone*, which moves by its members' mean (Provot 1997, "Collision and self-collision
// handling in cloth model dedicated to design garments"). Nothing within a zone moves against anything else,
// so it needs no record of pairs, and zones can only grow.
#define_import_path bevy_drape::surface_impact_zones

#import bevy_drape::abi::{CCD_PUSH_ROUNDS, IMPACT_ZONE_UNITS, LEAST_LENGTH, MOST_CLOTHS, SurfaceHit}
#import bevy_drape::bindings::cloth_of
#import bevy_drape::surface_state::{
    IN_IMPACT, WIDE_BLOCK, add_to_sums, ccd, ccd_round, clear_sums, hits, is_unsettled, member_at, record_deviation,
    root_of, sums_of, trajectories, usable_hits,
}

// Units of the sums of pushes in a metre.
const PUSH_UNITS: f32 = 268435456.0;
// Units of weight in the mass of a zone's heaviest member.
const MASS_UNITS: f32 = 4096.0;

// A particle shares its mass among its impacts by this, so that shallow ones do not slow deep ones.
fn urgency_of(push: vec3f) -> f32 {
    return max(length(push), LEAST_LENGTH);
}

fn push_apart(impact: SurfaceHit) {
    let ids = impact.ids;
    let masses = vec4f(
        trajectories[ids.x].mass, trajectories[ids.y].mass, trajectories[ids.z].mass, trajectories[ids.w].mass,
    );
    let yields = impact.weights / masses;
    var sum = 0.0;
    for (var k = 0u; k < 4u; k++) {
        sum += abs(yields[k]) * f32(atomicLoad(&trajectories[impact.ids[k]].sums[3])) / PUSH_UNITS;
    }
    for (var k = 0u; k < 4u; k++) {
        let push = impact.push * (urgency_of(impact.push) * yields[k] / sum);
        add_to_sums(impact.ids[k], vec4i(vec3i(round(push * PUSH_UNITS)), 0));
    }
}

fn in_zone_units(motion: vec3f) -> vec3f {
    return round(motion * IMPACT_ZONE_UNITS);
}

// The sums count from the root's motion, which keeps them small in a fast cloth.
fn add_to_zone(id: u32) {
    let root = trajectories[id].zone;
    let weight = round(trajectories[id].mass / bitcast<f32>(atomicLoad(&trajectories[root].heaviest)) * MASS_UNITS);
    let relative = in_zone_units(trajectories[id].motion) - in_zone_units(trajectories[root].motion);
    add_to_sums(root, vec4i(round(vec4f(relative / MASS_UNITS, 1.0) * weight)));
}

// Leaves the zone's motion in the root's sums.
fn settle_zone(root: u32) {
    let sums = sums_of(root);
    let motion = in_zone_units(trajectories[root].motion) + round(sums.xyz * (MASS_UNITS / sums.w));
    clear_sums(root);
    add_to_sums(root, vec4i(vec3i(motion), 0));
}

fn reroute(id: u32, motion: vec3f) {
    let is_in_impact = (atomicAnd(&trajectories[id].substep_flags, ~IN_IMPACT) & IN_IMPACT) != 0u;
    let has_changed = trajectories[id].inverse_mass != 0.0 && any(motion != trajectories[id].motion);
    // An impact that changed nothing must be looked at again too.
    if is_in_impact || has_changed {
        trajectories[id].rerouted_for = ccd_round() + 1u;
    }
    if has_changed {
        trajectories[id].motion = motion;
        record_deviation(distance(motion, trajectories[id].planned));
    }
}

// All threads of one workgroup must call it. It gives the number of impacts.
fn resolve_round(lane: u32) -> u32 {
    let impacts = atomicLoad(&ccd.impact_count);
    let members = select(0u, atomicLoad(&ccd.member_count), impacts != 0u);
    let is_pushed = ccd_round() < CCD_PUSH_ROUNDS;
    let zoned = select(members, 0u, is_pushed);
    for (var index = lane; index < select(0u, usable_hits(impacts), is_pushed); index += WIDE_BLOCK) {
        push_apart(hits[index]);
    }
    for (var index = lane; index < zoned; index += WIDE_BLOCK) {
        let id = member_at(index);
        let root = root_of(id);
        trajectories[id].zone = root;
        atomicStore(&trajectories[id].parent, root);
        atomicMax(&trajectories[root].heaviest, bitcast<u32>(trajectories[id].mass));
    }
    storageBarrier();
    for (var index = lane; index < zoned; index += WIDE_BLOCK) {
        add_to_zone(member_at(index));
    }
    storageBarrier();
    for (var index = lane; index < zoned; index += WIDE_BLOCK) {
        if trajectories[member_at(index)].zone == member_at(index) {
            settle_zone(member_at(index));
        }
    }
    storageBarrier();
    for (var index = lane; index < members; index += WIDE_BLOCK) {
        let id = member_at(index);
        let sums = sums_of(trajectories[id].zone).xyz;
        // An island without impacts is done, however many rounds another takes.
        if is_unsettled(cloth_of(id)) {
            reroute(id, select(sums / IMPACT_ZONE_UNITS, trajectories[id].motion + sums / PUSH_UNITS, is_pushed));
        }
    }
    storageBarrier();
    for (var index = lane; index < members; index += WIDE_BLOCK) {
        clear_sums(member_at(index));
        atomicStore(&trajectories[member_at(index)].heaviest, 0u);
    }
    if lane < MOST_CLOTHS / 32u {
        atomicStore(&ccd.unsettled_islands[lane], 0u);
    }
    if lane == 0u {
        ccd.is_unsettled = u32(impacts != 0u);
        atomicStore(&ccd.impact_count, 0u);
    }
    return impacts;
}
