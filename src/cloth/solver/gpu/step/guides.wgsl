// The animated pose, and the limits that keep a particle near it.
#define_import_path bevy_drape::guides

#import bevy_drape::abi::{
    BLOCK, GUIDE_ANCHORS_WORD, GUIDE_FREEDOM_WORD, GUIDE_MAX_DISTANCE_WORD, GUIDE_NORMAL_WORD, GUIDE_WEIGHTS_WORD,
    GUIDE_WORDS, Goal, Particle,
}
#import bevy_drape::bindings::{
    anchors, cloths, inertia_of, inputs, own_cloth, scratches, substep_count, substep_index, substep_seconds, words,
}
#import bevy_drape::maths::{safe_normalize, shortened}
#import bevy_drape::portable::grouped
#import bevy_drape::records::{apply_pose, unpack_anchors}
#import bevy_drape::scratch::{triple_of, vector_of}

fn vector_at(word: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(words[word], words[word + 1u], words[word + 2u]));
}

// Notes a particle's animated place through the step, and gives it at the end.
fn find_goal(id: u32, origin: vec3i) -> vec3f {
    let cloth = &cloths[own_cloth()];
    let at = (*cloth).first_word + (*cloth).first_guide + GUIDE_WORDS * (id - (*cloth).first_particle);
    let indices = inputs.first_anchor + (*cloth).first_anchor
        + unpack_anchors(words[at + GUIDE_ANCHORS_WORD], words[at + (GUIDE_ANCHORS_WORD + 1u)]);
    var start = vec3f();
    var end = vec3f();
    var normal = vec3f();
    for (var k = 0u; k < 4u; k++) {
        let weight = bitcast<f32>(words[at + GUIDE_WEIGHTS_WORD + k]);
        start += weight * apply_pose(anchors[indices[k] + (*cloth).anchor_count], vector_at(at), origin);
        end += weight * apply_pose(anchors[indices[k]], vector_at(at), origin);
        normal += weight * (anchors[indices[k]].linear * vector_at(at + GUIDE_NORMAL_WORD));
    }
    let freedom = bitcast<f32>(words[at + GUIDE_FREEDOM_WORD]);
    let max_distance = min(freedom * (*cloth).max_distance, bitcast<f32>(words[at + GUIDE_MAX_DISTANCE_WORD]));
    scratches[id / BLOCK].goals[id % BLOCK] =
        Goal(triple_of(start), triple_of(end - start), triple_of(safe_normalize(normal)), freedom, max_distance);
    return end;
}

// The particle's velocity once it keeps near its animated place. The pull is an implicit spring, and the
// backstop a plane.
fn follow_goal(id: u32, particle: Particle) -> vec3f {
    let seconds = substep_seconds();
    let progress = f32(substep_index() + 1u) / f32(substep_count());
    let goal = scratches[id / BLOCK].goals[id % BLOCK];
    let normal = vector_of(goal.normal);
    let gap = grouped(particle.position - vector_of(goal.start))
        + (particle.velocity * seconds - vector_of(goal.travel) * progress);
    let pull = cloths[own_cloth()].pull / inertia_of(own_cloth());
    var kept = gap * (goal.freedom / (goal.freedom + pull * seconds * seconds));
    kept += normal * max(-goal.freedom * cloths[own_cloth()].backstop - dot(kept, normal), 0.0);
    kept = shortened(kept, goal.max_distance);
    return particle.velocity + (kept - gap) / seconds;
}
