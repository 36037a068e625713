// Walks a collider's bounding volume hierarchy (BVH) without a stack. `geometry/bvh.rs` gives the layout.
#define_import_path bevy_drape::bvh

#import bevy_drape::abi::{BVH_LONGEST_LEAF, BVH_NODE_LENGTH}
#import bevy_drape::bindings::collider_buffer
#import bevy_drape::collider_buffer::floats_at

struct BvhNode {
    center: vec3f,
    half_size: vec3f,
    // The most that the surface turns at one of the node's feature edges, in radians; and per metre before
    // the scale.
    sharpness: vec2f,
    is_leaf: bool,
}

fn bvh_node_at(entry: u32, scale: vec3f) -> BvhNode {
    let halves = collider_buffer[entry + 1u].w;
    return BvhNode(
        floats_at(entry).xyz * scale,
        floats_at(entry + 1u).xyz * abs(scale),
        bitcast<vec2f>(vec2u(halves << 16u, halves & 0xffff0000u)),
        collider_buffer[entry].w <= BVH_LONGEST_LEAF,
    );
}

// The entry after a node's subtree.
fn bvh_subtree_end(entry: u32) -> u32 {
    return entry + collider_buffer[entry].w;
}

// The node's first child, or else whatever follows its subtree.
fn next_bvh_node(entry: u32, descends: bool) -> u32 {
    return select(bvh_subtree_end(entry), entry + BVH_NODE_LENGTH, descends);
}

fn bvh_leaf_point(entry: u32, point: u32, scale: vec3f) -> vec3f {
    return floats_at(entry + BVH_NODE_LENGTH + point).xyz * scale;
}
