// Once a frame: puts the meshes that are attached to cloth on the particles as they are shown. The main world has placed their
// entities by a late readback.
#import bevy_drape::abi::{BLOCK, LEAST_NORMAL_SQUARED, PlacedMesh}
#import bevy_drape::drawn::{shown, states}
#import bevy_drape::portable::metres_between
#import bevy_drape::records::apply_pose

@group(0) @binding(14) var<storage, read> placed_meshes: array<PlacedMesh>;
// The renderer's own. Each instance starts with the three rows of its transform.
@group(0) @binding(15) var<storage, read_write> instance_rows: array<vec4f>;

@compute @workgroup_size(BLOCK)
fn place_meshes(@builtin(global_invocation_id) thread: vec3u) {
    if all(placed_meshes[thread.x].weights == vec3f()) {
        return;
    }
    let mesh = placed_meshes[thread.x];
    let corners = mat3x3f(shown[mesh.corners.x], shown[mesh.corners.y], shown[mesh.corners.z]);
    var frame = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    if mesh.turns != 0u {
        let along = normalize(corners[1] - corners[0]);
        let normal = cross(along, normalize(corners[2] - corners[0]));
        if !(dot(normal, normal) > LEAST_NORMAL_SQUARED) {
            return;
        }
        frame = mat3x3f(along, cross(normalize(normal), along), normalize(normal));
    }
    let point = corners * mesh.weights + metres_between(mesh.pivot, states[mesh.slot].origin);
    let translation = apply_pose(mesh.world_from_space, point + frame * mesh.offset, vec3i());
    let rows = transpose(mesh.world_from_space.linear * frame * mesh.linear);
    instance_rows[mesh.first_row] = vec4f(rows[0], translation.x);
    instance_rows[mesh.first_row + 1u] = vec4f(rows[1], translation.y);
    instance_rows[mesh.first_row + 2u] = vec4f(rows[2], translation.z);
}
