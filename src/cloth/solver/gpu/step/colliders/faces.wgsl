// Particles against the faces of a mesh.
//
// A pass answers one face: the first that the particle's path crosses, or else the nearest to the
// path's end. Answering each face in reach would trip a sliding particle on the seams between them.
#define_import_path bevy_drape::faces

#import bevy_drape::abi::{
    FACE_PASSES, LEAVING_SPEED, Particle, SEAM_OVERLAP, SETTLED_SHARE, SOLID, SweptCollider,
}
#import bevy_drape::bvh::{bvh_leaf_point, bvh_node_at, bvh_subtree_end, next_bvh_node}
#import bevy_drape::maths::{contact_correction, from_segment, safe_length, safe_normalize}
#import bevy_drape::posed_collider::{Path, PosedCollider, path_past, to_world}

struct FaceHit {
    normal: vec3f,
    // The height of the path's start over the face, along the normal.
    height: f32,
    // Below zero for a crossing, and otherwise the distance of the path's end.
    rank: f32,
}

fn is_over(corners: mat3x3f, facing: vec3f, point: vec3f, overlap: f32) -> bool {
    let depths = vec3f(
        dot(cross(facing, safe_normalize(corners[1] - corners[0])), point - corners[0]),
        dot(cross(facing, safe_normalize(corners[2] - corners[1])), point - corners[1]),
        dot(cross(facing, safe_normalize(corners[0] - corners[2])), point - corners[2]),
    );
    return all(depths >= vec3f(-overlap));
}

fn shorter(first: vec3f, second: vec3f) -> vec3f {
    return select(first, second, dot(second, second) < dot(first, first));
}

// The way to `point` from the nearest point of a face's edges.
fn from_border(corners: mat3x3f, point: vec3f) -> vec3f {
    let gap = shorter(from_segment(point, corners[0], corners[1]), from_segment(point, corners[1], corners[2]));
    return shorter(gap, from_segment(point, corners[2], corners[0]));
}

fn hit_face(collider: SweptCollider, corners: mat3x3f, path: Path) -> FaceHit {
    let facing = safe_normalize(cross(corners[1] - corners[0], corners[2] - corners[1]));
    // A mirrored mesh's faces run the other way round.
    var normal = facing * sign(collider.scale.x * collider.scale.y * collider.scale.z);
    var height = dot(normal, path.start - corners[0]);
    // A solid's face sends a particle that is behind it to the front.
    if collider.kind != SOLID && height < 0.0 {
        normal = -normal;
        height = -height;
    }
    let end_height = height + dot(normal, path.motion);
    let share = height / (height - end_height);
    let end = path.start + path.motion;
    var hit = FaceHit(normal, height, abs(end_height));
    if height >= 0.0 && end_height < 0.0 && is_over(corners, facing, path.start + share * path.motion, SEAM_OVERLAP) {
        hit.rank = share - 2.0;
    } else if !is_over(corners, facing, end, 0.0) {
        let gap = from_border(corners, end);
        hit.rank = safe_length(gap);
        if hit.rank >= SEAM_OVERLAP {
            hit.normal = gap / hit.rank;
            hit.height = hit.rank - dot(hit.normal, path.motion);
        }
    }
    return hit;
}

fn first_hit_in_bvh(collider: SweptCollider, path: Path, clearance: f32) -> FaceHit {
    let center = path.start + 0.5 * path.motion;
    let half_size = 0.5 * abs(path.motion) + clearance;
    var best = FaceHit(vec3f(), 0.0, clearance);
    var entry = bvh_subtree_end(collider.first_entry);
    for (let end = bvh_subtree_end(entry); entry < end;) {
        let node = bvh_node_at(entry, collider.scale);
        let enters = all(abs(center - node.center) <= half_size + node.half_size);
        if enters && node.is_leaf {
            let corners = mat3x3f(
                bvh_leaf_point(entry, 0u, collider.scale),
                bvh_leaf_point(entry, 1u, collider.scale),
                bvh_leaf_point(entry, 2u, collider.scale),
            );
            let hit = hit_face(collider, corners, path);
            if hit.rank < best.rank {
                best = hit;
            }
        }
        entry = next_bvh_node(entry, enters && !node.is_leaf);
    }
    return best;
}

// The change of a particle's velocity that keeps its path clear of a mesh's faces. `collider` is as `sized_for_part` gives it.
fn avoid_faces(
    particle: Particle,
    collider: SweptCollider,
    posed: PosedCollider,
    clearance: f32,
) -> vec3f {
    var path = path_past(collider, posed, particle);
    var moved = vec3f();
    for (var passes = 1u; passes <= FACE_PASSES; passes++) {
        let hit = first_hit_in_bvh(collider, path, clearance);
        if hit.rank >= clearance {
            break;
        }
        let leaving = min(clearance - hit.height, LEAVING_SPEED * posed.seconds);
        let depth = max(leaving - dot(path.motion, hit.normal), 0.0);
        var correction = contact_correction(path.motion, hit.normal, depth, posed.friction);
        if passes == FACE_PASSES && hit.rank < 0.0 {
            correction = -path.motion;
        }
        path.motion += correction;
        moved += correction;
        if hit.rank >= 0.0 && depth <= SETTLED_SHARE * clearance {
            break;
        }
    }
    return to_world(posed, moved) / posed.seconds;
}
