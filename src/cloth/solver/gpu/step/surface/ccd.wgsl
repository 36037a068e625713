// The rounds of continuous collision detection (CCD) in a substep.
//
// Most substeps need one or two, so only the first few get dispatches of their own. The one workgroup that resolves the last
// of those takes all further rounds by itself. How the rounds are divided changes no result.
#import bevy_drape::abi::{BLOCK, CCD_ROUNDS, NONE}
#import bevy_drape::bindings::{current_phase, current_round}
#import bevy_drape::surface_impact_zones::resolve_round
#import bevy_drape::surface_impacts::{find_impacts_of, is_due}
#import bevy_drape::surface_state::{WIDE_BLOCK, ccd, enter_round, first_queued, triangles}

// About so many triangles touch the four particles of an impact.
const TRIANGLES_PER_IMPACT: u32 = 16u;

var<workgroup> goes_on: u32;
var<workgroup> queue_length: atomic<u32>;

// Tells the render world of a round that deserves a dispatch, with so many triangles to check.
fn note_work(round: u32, triangle_count: u32) {
    if triangle_count > WIDE_BLOCK {
        atomicMax(&ccd.last_busy_round, round);
    }
}

@compute @workgroup_size(BLOCK)
fn find_impacts(@builtin(global_invocation_id) thread: vec3u) {
    if ccd.is_unsettled != 0u && thread.x < arrayLength(&triangles) && triangles[thread.x].level != NONE {
        enter_round(current_round.index);
        find_impacts_of(thread.x);
    }
}

// Resolves the impacts of the `current_round`, and takes whole rounds up to the one that `current_phase` gives.
@compute @workgroup_size(WIDE_BLOCK)
fn resolve_impacts(@builtin(local_invocation_index) lane: u32) {
    for (var round = current_round.index; round < CCD_ROUNDS; round++) {
        enter_round(round);
        let impacts = resolve_round(lane);
        if lane == 0u {
            note_work(round + 1u, TRIANGLES_PER_IMPACT * impacts);
            goes_on = u32(impacts != 0u && round < current_phase.index);
            atomicStore(&queue_length, 0u);
        }
        storageBarrier();
        if workgroupUniformLoad(&goes_on) == 0u {
            break;
        }
        enter_round(round + 1u);
        for (var index = lane; index < arrayLength(&triangles); index += WIDE_BLOCK) {
            if is_due(index) {
                atomicStore(&ccd.words[first_queued() + atomicAdd(&queue_length, 1u)], index);
            }
        }
        workgroupBarrier();
        storageBarrier();
        let length = atomicLoad(&queue_length);
        if lane == 0u {
            note_work(round + 1u, length);
        }
        for (var place = lane; place < length; place += WIDE_BLOCK) {
            find_impacts_of(atomicLoad(&ccd.words[first_queued() + place]));
        }
        workgroupBarrier();
        storageBarrier();
    }
}
