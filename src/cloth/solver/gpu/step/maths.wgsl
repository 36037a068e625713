// Vectors, rotations, symmetric 3×3 matrices, and the friction that all contacts share.
#define_import_path bevy_drape::maths

#import bevy_drape::abi::{
    ATAN_11TH, ATAN_1ST, ATAN_3RD, ATAN_5TH, ATAN_7TH, ATAN_9TH, LEAST_PIVOT_SHARE, TINY,
}

struct Symmetric {
    diagonal: vec3f,
    // Entries 01, 12 and 20.
    coupling: vec3f,
}

fn multiply(matrix: Symmetric, vector: vec3f) -> vec3f {
    return matrix.diagonal * vector
        + matrix.coupling * vector.yzx
        + matrix.coupling.zxy * vector.zxy;
}

// Solves a positive definite system by elimination. Unlike a determinant, no term is a cube, so
// very soft fabric does not overflow.
fn solve(matrix: Symmetric, right: vec3f) -> vec3f {
    let from_first = matrix.coupling.xz / matrix.diagonal.x;
    // Rounding must not turn a small pivot negative.
    let least = LEAST_PIVOT_SHARE * matrix.diagonal;
    let second_pivot = max(matrix.diagonal.y - from_first.x * matrix.coupling.x, least.y);
    let coupled = matrix.coupling.y - from_first.x * matrix.coupling.z;
    let from_second = coupled / second_pivot;
    let third_pivot =
        max(matrix.diagonal.z - from_first.y * matrix.coupling.z - from_second * coupled, least.z);

    let second_right = right.y - from_first.x * right.x;
    let z = (right.z - from_first.y * right.x - from_second * second_right) / third_pivot;
    let y = second_right / second_pivot - from_second * z;
    return vec3f(right.x / matrix.diagonal.x - from_first.x * y - from_first.y * z, y, z);
}

fn safe_length(vector: vec3f) -> f32 {
    return sqrt(max(dot(vector, vector), TINY));
}

fn shortened(vector: vec3f, longest: f32) -> vec3f {
    return vector * min(1.0, longest / safe_length(vector));
}

fn along_surface(vector: vec3f, normal: vec3f) -> vec3f {
    return vector - dot(vector, normal) * normal;
}

// The correction that lifts `motion` by `depth` along `normal`, with Coulomb friction.
fn contact_correction(motion: vec3f, normal: vec3f, depth: f32, friction: f32) -> vec3f {
    return depth * normal - shortened(along_surface(motion, normal), friction * depth);
}

// How far a rotation moves `vector`. Kept apart from the vector, a tiny turn is not rounded away.
fn turning(rotation: vec4f, vector: vec3f) -> vec3f {
    let across = 2.0 * cross(rotation.xyz, vector);
    return rotation.w * across + cross(rotation.xyz, across);
}

fn rotate(rotation: vec4f, vector: vec3f) -> vec3f {
    return vector + turning(rotation, vector);
}

// `second`, and then `first`.
fn compose(first: vec4f, second: vec4f) -> vec4f {
    let axis = first.w * second.xyz + second.w * first.xyz + cross(first.xyz, second.xyz);
    return vec4f(axis, first.w * second.w - dot(first.xyz, second.xyz));
}

fn inverse(rotation: vec4f) -> vec4f {
    return vec4f(-rotation.xyz, rotation.w);
}

// For half a turn at most. A series, because WGSL lets `sin` be out by 2^-11 even near zero.
fn rotation_of(turn: vec3f) -> vec4f {
    let square = 0.25 * dot(turn, turn);
    let sine_share = 1.0 - square / 6.0 * (1.0 - square / 20.0 * (1.0 - square / 42.0));
    let cosine =
        1.0 - square / 2.0 * (1.0 - square / 12.0 * (1.0 - square / 30.0 * (1.0 - square / 56.0)));
    return normalize(vec4f(0.5 * sine_share * turn, cosine));
}

// `atan2` by the CPU's series, to 3e-6. WGSL promises nothing of its own where either argument is zero, as
// at every flat hinge and every right angle.
fn angle_of(y: f32, x: f32) -> f32 {
    let slope = min(abs(y), abs(x)) / max(max(abs(y), abs(x)), TINY);
    let square = slope * slope;
    let high_terms = ATAN_5TH + square * (ATAN_7TH + square * (ATAN_9TH + ATAN_11TH * square));
    let octant = slope * (ATAN_1ST + square * (ATAN_3RD + square * high_terms));
    let quadrant = select(octant, radians(90.0) - octant, abs(y) > abs(x));
    let half_turn = select(quadrant, radians(180.0) - quadrant, x < 0.0);
    return select(half_turn, -half_turn, y < 0.0);
}

fn safe_normalize(vector: vec3f) -> vec3f {
    return vector / safe_length(vector);
}

// The way to `point` from the nearest point of a segment.
fn from_segment(point: vec3f, start: vec3f, end: vec3f) -> vec3f {
    let edge = end - start;
    return point - start - edge * saturate(dot(point - start, edge) / max(dot(edge, edge), TINY));
}

// From 0 to under 1, and spread evenly over either number. Added before `floor`, it rounds without bias.
fn dither(first: u32, second: u32) -> f32 {
    return f32((first * 0x9e3779b9u + second * 0xc13fa9a9u) >> 16u) / 65536.0;
}
