// Before a step whose plans the main world has not seen: chooses its substeps. The dispatches that were recorded for any
// more do nothing.
#import bevy_drape::abi::BLOCK
#import bevy_drape::bindings::{cloths, open_inputs, states}
#import bevy_drape::pace::planned_substeps

var<workgroup> most_planned: atomic<u32>;

@compute @workgroup_size(BLOCK)
fn choose_substeps(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        atomicStore(&most_planned, 0u);
    }
    workgroupBarrier();
    for (var slot = lane; slot < arrayLength(&states); slot += BLOCK) {
        if cloths[slot].step_kind == open_inputs.kind {
            atomicMax(&most_planned, planned_substeps(slot, 0u));
        }
    }
    workgroupBarrier();
    if lane == 0u {
        let divisor = open_inputs.plan_divisor;
        let planned = (atomicLoad(&most_planned) + divisor - 1u) / divisor;
        open_inputs.substeps = clamp(planned, open_inputs.least_substeps, open_inputs.substeps);
    }
}
