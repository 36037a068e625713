// Once a frame: writes the position, normal and tangent of every drawn vertex, in its entity's
// space.
#import bevy_drape::abi::{
    BINDING_WORDS, BLOCK, CORNER_WORDS, Drawn, GUIDE_ANCHORS_WORD, GUIDE_NORMAL_WORD, GUIDE_WEIGHTS_WORD, GUIDE_WORDS,
    LEAST_NORMAL_SQUARED, NONE, PARENT_WORDS, POSED_GUIDE_WORD,
}
#import bevy_drape::drawn::{drawing_of, frame, poses, shown, states}
#import bevy_drape::maths::{along_surface, safe_normalize}
#import bevy_drape::portable::metres_between
#import bevy_drape::records::{apply_pose, unpack_anchors}

// The word of a vertex at which its normal starts.
const NORMAL_OFFSET: u32 = 3u;
// The vectors of Bevy's `MorphAttributes`, whose position comes first.
const MORPH_VECTORS: u32 = 3u;

@group(0) @binding(2) var<storage, read> words: array<u32>;
@group(0) @binding(6) var<storage, read_write> vertices: array<f32>;
@group(0) @binding(10) var<storage, read_write> morphs: array<vec4f>;

struct Vertex {
    position: vec3f,
    normal: vec3f,
    thread: vec3f,
}

// The faces around a binding's particle.
struct Surroundings {
    position: vec3f,
    axes: mat3x3f,
    thread: vec3f,
    is_crushed: bool,
}

fn vector_at(word: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(words[word], words[word + 1u], words[word + 2u]));
}

fn particle_at(drawn: Drawn, word: u32) -> vec3f {
    return shown[drawn.first_particle + words[word]];
}

// A binding is `BINDING_WORDS` long: its particle; its fan, which is a count and then two particles and a weight
// for each face; two particles, and the mix of the edges to them that follows the tangent; and the normal in the
// frame of tangent, bitangent and faces. `Binder::bind` writes it.
fn surroundings_of(drawn: Drawn, binding: u32) -> Surroundings {
    let position = particle_at(drawn, binding);
    var faces = vec3f();
    if words[binding + 1u] != NONE {
        let fan = drawn.first_word + words[binding + 1u];
        for (var face = fan + 1u; face < fan + 1u + 3u * words[fan]; face += 3u) {
            let area_normal =
                cross(particle_at(drawn, face) - position, particle_at(drawn, face + 1u) - position);
            faces += bitcast<f32>(words[face + 2u]) * safe_normalize(area_normal);
        }
    }
    if dot(faces, faces) < LEAST_NORMAL_SQUARED {
        let unturned = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
        return Surroundings(position, unturned, vec3f(), true);
    }
    let up = safe_normalize(faces);
    let thread = bitcast<f32>(words[binding + 4u]) * (particle_at(drawn, binding + 2u) - position)
        + bitcast<f32>(words[binding + 5u]) * (particle_at(drawn, binding + 3u) - position);
    let along = safe_normalize(along_surface(thread, up));
    return Surroundings(position, mat3x3f(along, cross(up, along), up), thread, false);
}

// A vertex that follows anchors and not the cloth.
fn posed_vertex(drawn: Drawn, guide: u32) -> Vertex {
    let anchors = unpack_anchors(words[guide + GUIDE_ANCHORS_WORD], words[guide + (GUIDE_ANCHORS_WORD + 1u)]);
    var sum = Vertex();
    for (var k = 0u; k < 4u; k++) {
        let pose = poses[drawn.first_anchor + anchors[k]];
        let weight = bitcast<f32>(words[guide + GUIDE_WEIGHTS_WORD + k]);
        sum.position += weight * apply_pose(pose, vector_at(guide), states[drawn.slot].origin);
        sum.normal += weight * (pose.linear * vector_at(guide + GUIDE_NORMAL_WORD));
        sum.thread += weight * (pose.linear * vector_at(guide + GUIDE_WORDS));
    }
    return sum;
}

// A vertex, from its cloth's origin. Its normal is zero where the faces are crushed flat: last frame's is
// then the best there is.
fn bound_vertex(drawn: Drawn, index: u32) -> Vertex {
    if drawn.first_embedding == NONE {
        let binding = drawn.first_word + BINDING_WORDS * index;
        let around = surroundings_of(drawn, binding);
        let normal = select(around.axes * vector_at(binding + 6u), vec3f(), around.is_crushed);
        return Vertex(around.position, normal, around.thread);
    }
    let embedding = drawn.first_word + drawn.first_embedding + CORNER_WORDS * (3u * index);
    if words[embedding] == NONE {
        return posed_vertex(drawn, embedding + POSED_GUIDE_WORD);
    }
    var sum = Vertex();
    for (var k = 0u; k < 3u; k++) {
        let corner = embedding + CORNER_WORDS * k;
        let around = surroundings_of(drawn, drawn.first_word + words[corner]);
        let weight = bitcast<f32>(words[corner + 1u]);
        sum.position += weight * (around.position + around.axes * vector_at(corner + 2u));
        sum.normal += weight * (around.axes * vector_at(corner + 5u));
        sum.thread += weight * (around.axes * vector_at(corner + 8u));
    }
    return sum;
}

// The word at which a vertex's stencil starts, or `NONE`.
fn stencil_of(drawn: Drawn, index: u32) -> u32 {
    if drawn.first_stencil == NONE {
        return NONE;
    }
    let word = words[drawn.first_word + drawn.first_stencil + index];
    return select(drawn.first_word + word, NONE, word == NONE);
}

// A stencil is a count, and then so many particles, each with a weight.
fn sum_of(drawn: Drawn, stencil: u32) -> vec3f {
    var sum = vec3f();
    if stencil != NONE {
        let count = words[stencil];
        for (var k = 0u; k < count; k++) {
            let term = stencil + 1u + 2u * k;
            sum += bitcast<f32>(words[term + 1u]) * particle_at(drawn, term);
        }
    }
    return sum;
}

// A vertex with its stencil. One that smoothing added starts from a mix of three that are bound, and stays above the lowest of
// them, as seen from the floor and from the wall.
fn find_vertex(drawn: Drawn, index: u32) -> Vertex {
    let is_added = index >= drawn.first_added;
    let own = stencil_of(drawn, index);
    var sum = Vertex();
    var lowest = vec2f();
    for (var k = 0u; k < select(1u, 3u, is_added); k++) {
        var parent = index;
        var weight = 1.0;
        if is_added {
            parent = words[own + k];
            weight = bitcast<f32>(words[own + 3u + k]);
        }
        var found = bound_vertex(drawn, parent);
        found.position += sum_of(drawn, stencil_of(drawn, parent));
        if is_added {
            found.normal = safe_normalize(found.normal);
            found.thread = safe_normalize(along_surface(found.thread, found.normal));
        }
        sum.position += weight * found.position;
        sum.normal += weight * found.normal;
        sum.thread += weight * found.thread;
        let heights = vec2f(dot(found.position, drawn.floor_normal), dot(found.position, drawn.wall_normal));
        lowest = select(min(lowest, heights), heights, k == 0u);
    }
    if is_added {
        sum.position += sum_of(drawn, own + PARENT_WORDS);
        sum.position += drawn.floor_normal * max(lowest.x - dot(sum.position, drawn.floor_normal), 0.0);
        sum.position += drawn.wall_normal * max(lowest.y - dot(sum.position, drawn.wall_normal), 0.0);
    }
    return sum;
}

fn store(at: u32, vector: vec3f) {
    vertices[at] = vector.x;
    vertices[at + 1u] = vector.y;
    vertices[at + 2u] = vector.z;
}

fn write_vertex(drawn: Drawn, index: u32) {
    let found = find_vertex(drawn, index);
    let at = drawn.first_vertex_word + drawn.stride * index;
    let pose = drawn.world_from_local;
    let origin = metres_between(pose.origin, states[drawn.slot].origin) - pose.offset;
    let position = drawn.local_from_world * (found.position + origin);

    // `motion_vectors.rs` explains the morph targets.
    let kept = drawn.first_vertex_word + drawn.stride * drawn.vertex_count + 3u * index;
    let stored = vec3f(vertices[kept], vertices[kept + 1u], vertices[kept + 2u]);
    let last_drawn = select(stored, position, drawn.is_new != 0u);
    store(kept, position);
    store(at, select(last_drawn, position, drawn.shown_target == NONE));
    if drawn.shown_target != NONE {
        morphs[MORPH_VECTORS * (drawn.shown_target + index)] = vec4f(position - last_drawn, 0.0);
        morphs[MORPH_VECTORS * (drawn.idle_target + index)] = vec4f();
    }
    if all(found.normal == vec3f()) {
        return;
    }

    // The renderer takes normals to the world by the inverse transpose, which this undoes.
    let normal = safe_normalize(found.normal);
    store(at + NORMAL_OFFSET, safe_normalize(normal * pose.linear));
    if drawn.tangent_offset != NONE {
        let tangent = along_surface(found.thread, normal);
        store(at + drawn.tangent_offset, safe_normalize(drawn.local_from_world * tangent));
    }
}

@compute @workgroup_size(BLOCK)
fn write_vertices(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    for (var block = group.x; block < frame.block_count; block += groups.x) {
        let drawn = drawing_of(block);
        let index = (block - drawn.first_block) * BLOCK + lane;
        if index < drawn.vertex_count {
            write_vertex(drawn, index);
        }
    }
}
