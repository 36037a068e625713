// Reads the colliders and their trees. They share one buffer, since `finish_and_predict` has no
// binding to spare: first the trees, which `build/tree.rs` describes, then each step's colliders.
#define_import_path bevy_drape::scenery

#import bevy_drape::bindings::{inputs, scenery}
#import bevy_drape::types::SweptCollider

const COLLIDER_LENGTH: u32 = 10u;
const NODE_LENGTH: u32 = 2u;
const LONGEST_LEAF: u32 = 6u;

fn floats_at(entry: u32) -> vec4f {
    return bitcast<vec4f>(scenery[entry]);
}

fn collider_at(index: u32) -> SweptCollider {
    let at = inputs.first_collider + COLLIDER_LENGTH * index;
    return SweptCollider(
        floats_at(at),
        bitcast<vec3i>(scenery[at + 1u].xyz),
        scenery[at + 1u].w,
        floats_at(at + 2u).xyz,
        floats_at(at + 2u).w,
        floats_at(at + 3u).xyz,
        floats_at(at + 3u).w,
        floats_at(at + 4u).xyz,
        floats_at(at + 4u).w,
        floats_at(at + 5u).xyz,
        scenery[at + 5u].w,
        floats_at(at + 6u).xyz,
        floats_at(at + 7u).xyz,
        floats_at(at + 7u).w,
        scenery[at + 8u].xy,
        scenery[at + 8u].z,
        floats_at(at + 8u).w,
        floats_at(at + 9u).xyz,
        floats_at(at + 9u).w,
    );
}

struct Node {
    center: vec3f,
    half_size: vec3f,
    // The most that the surface turns at one of its feature edges, in radians; and per metre before the
    // scale.
    sharpness: vec2f,
    is_leaf: bool,
}

fn node_at(entry: u32, scale: vec3f) -> Node {
    let halves = scenery[entry + 1u].w;
    return Node(
        floats_at(entry).xyz * scale,
        floats_at(entry + 1u).xyz * abs(scale),
        bitcast<vec2f>(vec2u(halves << 16u, halves & 0xffff0000u)),
        scenery[entry].w <= LONGEST_LEAF,
    );
}

// The entry after a node's subtree.
fn end_of(entry: u32) -> u32 {
    return entry + scenery[entry].w;
}

fn next_node(entry: u32, descends: bool) -> u32 {
    return select(end_of(entry), entry + NODE_LENGTH, descends);
}

fn leaf_point(entry: u32, point: u32, scale: vec3f) -> vec3f {
    return floats_at(entry + NODE_LENGTH + point).xyz * scale;
}
