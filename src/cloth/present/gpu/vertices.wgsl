// Once a frame: writes the position, normal and tangent of every drawn vertex, in its entity's
// space, between the last two steps.
#import bevy_drape::cells::HashPoint
#import bevy_drape::maths::{along_surface, safe_length}
#import bevy_drape::types::{BLOCK, ClothState, NONE, Particle, Pose}

struct Drawn {
    world_from_local: Pose,
    local_from_world: mat3x3f,
    // Blocks of vertices are numbered across all drawings.
    first_block: u32,
    vertex_count: u32,
    first_vertex_word: u32,
    stride: u32,
    tangent_offset: u32,
    first_word: u32,
    first_particle: u32,
    slot: u32,
}

struct Frame {
    // 0 shows the start of the last step, and 1 its end.
    blend: f32,
    drawing_count: u32,
    block_count: u32,
}

// `Binder::bind` in `drawing.rs` writes these.
struct Binding {
    particle: u32,
    // A count, then two particles and a weight for each face that shades this vertex.
    fan: u32,
    // Two edges, to these particles, and the mix of them that follows the tangent.
    ends: vec2u,
    mix: vec2f,
    // The normal in the frame of tangent, bitangent and faces.
    normal: vec3f,
}

const BINDING_WORDS: u32 = 9u;
const NORMAL_OFFSET: u32 = 3u;

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage, read> drawings: array<Drawn>;
@group(0) @binding(2) var<storage, read> words: array<u32>;
@group(0) @binding(3) var<storage, read> particles: array<Particle>;
@group(0) @binding(4) var<storage, read> points: array<HashPoint>;
@group(0) @binding(5) var<storage, read> states: array<ClothState>;
@group(0) @binding(6) var<storage, read_write> vertices: array<f32>;

fn read_binding(at: u32) -> Binding {
    return Binding(
        words[at],
        words[at + 1u],
        vec2u(words[at + 2u], words[at + 3u]),
        bitcast<vec2f>(vec2u(words[at + 4u], words[at + 5u])),
        bitcast<vec3f>(vec3u(words[at + 6u], words[at + 7u], words[at + 8u])),
    );
}

fn position_of(drawn: Drawn, particle: u32) -> vec3f {
    let start = points[drawn.first_particle + particle].position;
    return start + frame.blend * (particles[drawn.first_particle + particle].position - start);
}

fn unit(vector: vec3f) -> vec3f {
    return vector / safe_length(vector);
}

fn store(at: u32, vector: vec3f) {
    vertices[at] = vector.x;
    vertices[at + 1u] = vector.y;
    vertices[at + 2u] = vector.z;
}

fn write_vertex(drawn: Drawn, vertex: u32) {
    let bound = read_binding(drawn.first_word + BINDING_WORDS * vertex);
    let at = drawn.first_vertex_word + drawn.stride * vertex;
    let position = position_of(drawn, bound.particle);
    let pose = drawn.world_from_local;
    let origin = vec3f(states[drawn.slot].origin - pose.origin) - pose.offset;
    store(at, drawn.local_from_world * (position + origin));
    if bound.fan == NONE {
        return;
    }

    let fan = drawn.first_word + bound.fan;
    var faces = vec3f();
    for (var face = fan + 1u; face < fan + 1u + 3u * words[fan]; face += 3u) {
        let area_normal = cross(
            position_of(drawn, words[face]) - position,
            position_of(drawn, words[face + 1u]) - position,
        );
        faces += bitcast<f32>(words[face + 2u]) * unit(area_normal);
    }
    if dot(faces, faces) < 1e-12 {
        // Crushed flat: last frame's normal is the best there is.
        return;
    }
    let up = unit(faces);
    let thread = bound.mix.x * (position_of(drawn, bound.ends.x) - position)
        + bound.mix.y * (position_of(drawn, bound.ends.y) - position);
    let along = unit(along_surface(thread, up));
    let normal = unit(mat3x3f(along, cross(up, along), up) * bound.normal);

    // The renderer takes normals to the world by the inverse transpose, which this undoes.
    store(at + NORMAL_OFFSET, unit(normal * pose.linear));
    if drawn.tangent_offset != NONE {
        let tangent = along_surface(thread, normal);
        store(at + drawn.tangent_offset, unit(drawn.local_from_world * tangent));
    }
}

fn drawing_of(block: u32) -> u32 {
    var low = 0u;
    var high = frame.drawing_count;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if drawings[middle].first_block <= block {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

@compute @workgroup_size(BLOCK)
fn write_vertices(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    for (var block = group.x; block < frame.block_count; block += groups.x) {
        let drawn = drawings[drawing_of(block)];
        let vertex = (block - drawn.first_block) * BLOCK + lane;
        if vertex < drawn.vertex_count {
            write_vertex(drawn, vertex);
        }
    }
}
