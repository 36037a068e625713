// Arithmetic that must mean the same to every compiler. Metal builds with fast maths, which assumes that
// no NaN occurs and regroups sums, and WGSL allows any other compiler to do the same.
#define_import_path bevy_drape::portable

// Whether a magnitude is under a limit of zero or more; false for a NaN. It compares bits, which
// order as magnitudes do, since a comparison of floats may go either way with a NaN.
fn is_below(value: f32, limit: f32) -> bool {
    return (bitcast<u32>(value) & 0x7fffffffu) < bitcast<u32>(limit);
}

// As `is_below`, and true at the limit.
fn is_within(value: f32, limit: f32) -> bool {
    return (bitcast<u32>(value) & 0x7fffffffu) <= bitcast<u32>(limit);
}

fn is_finite(value: f32) -> bool {
    return is_below(value, 3e38);
}

fn all_below(vector: vec3f, limit: f32) -> bool {
    return is_below(vector.x, limit) && is_below(vector.y, limit) && is_below(vector.z, limit);
}

// The same vector, as a term that no sum can be regrouped across. Parentheses do not promise that.
fn grouped(vector: vec3f) -> vec3f {
    return min(vector, vec3f(1e38));
}

// From one whole-metre origin to another. Subtracted in place, a struct's `vec3i` is a packed vector in
// Metal, which naga 29 then casts illegally. Passing it here unpacks it.
fn metres_between(start: vec3i, end: vec3i) -> vec3f {
    return vec3f(end - start);
}
