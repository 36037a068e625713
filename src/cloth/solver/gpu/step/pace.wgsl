// How a cloth's substeps follow its load. `abi/pace.rs` explains the steps.
#define_import_path bevy_drape::pace

#import bevy_drape::abi::{
    MOVING_STRAIN, NEED_DEAD_BAND, NEED_DECAY, PLANNED_STEPS, RESTING_STRAIN, SLOWING_GROWTH,
    SLOWING_SPEED, STIRRING_SPEED, STRAIN_EASING, STRAIN_PER_SPEED, STRIKING_SPEED, Summary, UNMET_NEED_SHARE,
}
#import bevy_drape::bindings::{cloths, inputs, states}

// The substeps of the step `ahead` of the next one.
fn planned_substeps(slot: u32, ahead: u32) -> u32 {
    let planned = states[slot].pace.planned[ahead];
    return select(planned, cloths[slot].first_substeps, planned == 0u);
}

// By how much a step that is worth so many planned `substeps` slows a cloth for being at rest.
fn resting_slowing(slot: u32, substeps: u32, most_slowing: f32) -> f32 {
    let most = min(max(states[slot].pace.slowing, states[slot].pace.slowed), most_slowing);
    return max(min(states[slot].pace.need / f32(substeps), most), 1.0);
}

// The same for the chosen step.
fn slowing_of(slot: u32) -> f32 {
    let chosen = cloths[slot].chosen;
    return resting_slowing(slot, chosen.substeps * cloths[slot].plan_divisor, chosen.most_slowing);
}

// The factor on velocities, against what holds the cloth, by which its time scale has changed.
fn retiming_of(slot: u32) -> f32 {
    let before = states[slot].pace.time_scale;
    // A division may be out by a few bits.
    return select(cloths[slot].time_scale / before, 1.0, before == 0.0 || before == cloths[slot].time_scale);
}

// The share of their velocities that a cloth's particles keep as this step begins.
fn braking_of(slot: u32) -> f32 {
    return min(max(states[slot].pace.slowed, 1.0) / slowing_of(slot), 1.0);
}

// Plans after a step that left this `summary`, and this `strain` for want of substeps.
fn plan_substeps(slot: u32, summary: Summary, strain: f32) {
    let pace = &states[slot].pace;
    let chosen = cloths[slot].chosen;
    let greatest = f32(cloths[slot].greatest_substeps);
    let seconds = inputs.seconds * cloths[slot].time_scale;
    let top_speed = summary.top_speed / cloths[slot].time_scale;
    let slowed = slowing_of(slot);
    let fineness = f32(chosen.substeps) * slowed;
    let speed = top_speed * slowed;

    let drift = chosen.slowing * length(summary.velocity_sum) / f32(cloths[slot].particle_count);
    let is_struck = top_speed > STRIKING_SPEED || drift > SLOWING_SPEED;
    let growth = select(1.0, 1.0 + SLOWING_GROWTH * seconds, speed < SLOWING_SPEED);
    let grown = min(max((*pace).slowing, 1.0) * growth, chosen.most_slowing);
    let slowing = select(grown, 1.0, is_struck || speed > STIRRING_SPEED);

    let allowed = min(RESTING_STRAIN + STRAIN_PER_SPEED * speed, MOVING_STRAIN);
    let wanted = fineness * sqrt(strain / allowed);
    let before = select(f32(cloths[slot].first_substeps), (*pace).need, (*pace).need > 0.0);
    let decayed = before / (1.0 + NEED_DECAY * seconds / (slowed * slowed));
    let kept = select(before, decayed, wanted < NEED_DEAD_BAND * before);
    let ceiling = max(greatest * slowing, UNMET_NEED_SHARE * before);
    let need = max(min(max(kept, wanted), ceiling), f32(cloths[slot].weight_substeps));

    let last = planned_substeps(slot, PLANNED_STEPS - 1u);
    for (var ahead = 1u; ahead < PLANNED_STEPS; ahead++) {
        (*pace).planned[ahead - 1u] = (*pace).planned[ahead];
    }
    // A division may be out by a few bits, and must not round a whole number up.
    let substeps = u32(ceil(min(select(need / slowing, need, slowing == 1.0), greatest)));
    (*pace).planned[PLANNED_STEPS - 1u] = clamp(substeps, 1u, last + last / 2u + 1u);
    (*pace).need = need;
    (*pace).slowing = slowing;
    (*pace).slowed = select(slowed, 1.0, is_struck);
    (*pace).substep_seconds = max((*pace).substep_seconds * (1.0 - STRAIN_EASING / slowed), seconds / fineness);
    (*pace).time_scale = cloths[slot].time_scale;
}
