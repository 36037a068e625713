// Reads the collider buffer: first the BVHs, then each step's colliders. They share one buffer, since
// `solve_patches` has no binding to spare.
#define_import_path bevy_drape::collider_buffer

#import bevy_drape::abi::{
    COLLIDER_GROWTH_ROW, COLLIDER_HIGH_ROW, COLLIDER_LAYERS_ROW, COLLIDER_LEVER_ROW, COLLIDER_LOW_ROW, COLLIDER_OFFSET_ROW,
    COLLIDER_ORIGIN_ROW, COLLIDER_PHASES_ROW, COLLIDER_ROWS, COLLIDER_SCALE_ROW, COLLIDER_SPACE_ROW, COLLIDER_TRAVEL_ROW,
    COLLIDER_TURN_ROW, SweptCollider,
}
#import bevy_drape::bindings::{collider_buffer, inputs}

fn floats_at(entry: u32) -> vec4f {
    return bitcast<vec4f>(collider_buffer[entry]);
}

fn collider_at(index: u32) -> SweptCollider {
    let at = inputs.first_collider + COLLIDER_ROWS * index;
    return SweptCollider(
        floats_at(at),
        bitcast<vec3i>(collider_buffer[at + COLLIDER_ORIGIN_ROW].xyz),
        collider_buffer[at + COLLIDER_ORIGIN_ROW].w,
        floats_at(at + COLLIDER_OFFSET_ROW).xyz,
        floats_at(at + COLLIDER_OFFSET_ROW).w,
        floats_at(at + COLLIDER_TRAVEL_ROW).xyz,
        floats_at(at + COLLIDER_TRAVEL_ROW).w,
        floats_at(at + COLLIDER_TURN_ROW).xyz,
        floats_at(at + COLLIDER_TURN_ROW).w,
        floats_at(at + COLLIDER_SCALE_ROW).xyz,
        collider_buffer[at + COLLIDER_SCALE_ROW].w,
        floats_at(at + COLLIDER_LOW_ROW).xyz,
        floats_at(at + COLLIDER_LOW_ROW).w,
        floats_at(at + COLLIDER_HIGH_ROW).xyz,
        floats_at(at + COLLIDER_HIGH_ROW).w,
        collider_buffer[at + COLLIDER_LAYERS_ROW].xy,
        collider_buffer[at + COLLIDER_LAYERS_ROW].z,
        floats_at(at + COLLIDER_LAYERS_ROW).w,
        floats_at(at + COLLIDER_LEVER_ROW).xyz,
        floats_at(at + COLLIDER_LEVER_ROW).w,
        floats_at(at + COLLIDER_PHASES_ROW).xy,
        floats_at(at + COLLIDER_PHASES_ROW).z,
        collider_buffer[at + COLLIDER_PHASES_ROW].w,
        collider_buffer[at + COLLIDER_SPACE_ROW].x,
        collider_buffer[at + COLLIDER_SPACE_ROW].y,
        collider_buffer[at + COLLIDER_SPACE_ROW].z,
        floats_at(at + COLLIDER_GROWTH_ROW).xyz,
    );
}
