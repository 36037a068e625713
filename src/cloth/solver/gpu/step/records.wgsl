// Functions on the records of `abi.wgsl` that need no binding, so that stepping and drawing can share them.
#define_import_path bevy_drape::records

#import bevy_drape::abi::{NO_WEARER, Pose, RUNAWAY_SPEED, SweptCollider, TOUCHING_BIT}
#import bevy_drape::portable::{all_below, metres_between}

// Whether a velocity is short of having blown up. It is false for a NaN too.
fn is_tame(velocity: vec3f) -> bool {
    return all_below(velocity, RUNAWAY_SPEED);
}

// Whether each of two sets of layers accepts the other, and their owners are in one space and not parts of different
// characters.
fn filters_touch(first: vec2u, second: vec2u, wearers: vec2u, spaces: vec2u) -> bool {
    return all((first & second.yx) != vec2u()) && spaces.x == spaces.y
        && (wearers.x == wearers.y || any(wearers == vec2u(NO_WEARER)));
}

// Where a pose takes a point, measured from `origin`.
fn apply_pose(pose: Pose, point: vec3f, origin: vec3i) -> vec3f {
    return pose.linear * point + (pose.offset + metres_between(origin, pose.origin));
}

// A pose can also hold a field of vectors: `offset` at its `origin`, changing by `linear`.
fn field_at(field: Pose, point: vec3f, origin: vec3i) -> vec3f {
    return field.linear * (point + metres_between(field.origin, origin)) + field.offset;
}

// A guide's four anchors, from their two words.
fn unpack_anchors(first: u32, second: u32) -> vec4u {
    return vec4u(first & 0xffffu, first >> 16u, second & 0xffffu, second >> 16u);
}

// A collider's own coefficient of friction, or `fabric` if it has none.
fn friction_or(collider: SweptCollider, fabric: f32) -> f32 {
    return select(collider.friction, fabric, collider.friction < 0.0);
}

// The word that Rust reads as a `TetherPull`.
fn pack_tether_pull(pull: f32, is_touching: bool) -> u32 {
    return bitcast<u32>(abs(pull)) | select(0u, TOUCHING_BIT, is_touching);
}
