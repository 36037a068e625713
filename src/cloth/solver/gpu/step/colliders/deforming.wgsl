// Particles against a mesh whose vertices move. `ColliderMesh::deforming` gives its layout.
//
// As in `faces.wgsl`, a pass answers one face. Here the path is taken relative to each face, so that the face's own motion
// pushes and drags. A body's mesh is open and overlaps itself, and so has no inside: a particle counts as in it if it is
// behind the nearest face. It is then pushed out gently, since its pins may hold it there.
#define_import_path bevy_drape::deforming

#import bevy_drape::abi::{
    ALIGNMENT_BONUS, BEHIND_COSINE, CLEARANCE_SHARE, FACE_PASSES, FIRM_SHARE, KEY_SHAPES, LEAVING_SPEED, Particle,
    RECOVERY_ACCELERATION, RECOVERY_DEPTH, SEAM_OVERLAP, SETTLED_SHARE, SweptCollider, TINY,
}
#import bevy_drape::bvh::{bvh_leaf_point, bvh_node_at, bvh_subtree_end, next_bvh_node}
#import bevy_drape::collider_buffer::floats_at
#import bevy_drape::faces::{from_border, is_over}
#import bevy_drape::maths::{contact_correction, safe_length, safe_normalize}
#import bevy_drape::posed_collider::{Path, PosedCollider, path_of, to_world}

// In m: the height over a face that asks for nothing.
const UNTOUCHED: f32 = 1e15;

struct Touch {
    normal: vec3f,
    // The height of the path's start over the face, along the normal.
    height: f32,
    // The particle's motion, less the face's own.
    motion: vec3f,
    // Below zero for a crossing, and otherwise about the distance of the path's end.
    rank: f32,
}

// A vertex's place in the first key shape, its way to the second, and its way on to the third.
fn keys_of(vertices: u32, index: u32) -> mat3x3f {
    let at = vertices + KEY_SHAPES * index;
    return mat3x3f(floats_at(at).xyz, floats_at(at + 1u).xyz, floats_at(at + 2u).xyz);
}

// The factors on those that give the vertex's place at a phase.
fn key_weights(phase: f32) -> vec3f {
    return vec3f(1.0, min(phase, 1.0), max(phase - 1.0, 0.0));
}

// `corners` are where the face starts the substep, and `motions` how far they go.
fn touch_face(corners: mat3x3f, motions: mat3x3f, path: Path) -> Touch {
    let area = cross(corners[1] - corners[0], corners[2] - corners[1]);
    let normal = safe_normalize(area);
    let depths = vec3f(
        dot(cross(normal, corners[2] - corners[1]), path.start - corners[1]),
        dot(cross(normal, corners[0] - corners[2]), path.start - corners[2]),
        dot(cross(normal, corners[1] - corners[0]), path.start - corners[0]),
    );
    let weights = max(depths, vec3f());
    let motion = path.motion - motions * (weights / max(weights.x + weights.y + weights.z, TINY));
    let height = dot(normal, path.start - corners[0]);
    let end_height = height + dot(normal, motion);
    let share = height / (height - end_height);
    // Neighbouring faces see different paths, and must overlap by as much.
    let spread = max(
        max(distance(motions[0], motions[1]), distance(motions[1], motions[2])),
        distance(motions[2], motions[0]),
    );
    // Of the faces at the nearest edge, the one that looks most nearly along the way to the particle tells its side.
    // Of two that lie back to back, the one that looks at it wins.
    let bonus = ALIGNMENT_BONUS * max(end_height, -0.5 * end_height);
    var touch = Touch(normal, height, motion, abs(end_height) - bonus);
    if dot(area, area) <= TINY {
        touch.rank = UNTOUCHED;
    } else if height >= 0.0 && end_height < 0.0
        && is_over(corners, normal, path.start + share * motion, SEAM_OVERLAP + spread) {
        touch.rank = share - 2.0;
    } else if !is_over(corners, normal, path.start + motion, 0.0) {
        let gap = from_border(corners, path.start + motion);
        let apart = safe_length(gap);
        touch.rank = apart - bonus;
        if apart >= SEAM_OVERLAP && end_height >= -BEHIND_COSINE * apart {
            // A particle behind a face and beside it may be outside, past an open border.
            touch.normal = gap / apart;
            touch.height = select(UNTOUCHED, max(apart - dot(touch.normal, motion), 0.0), end_height >= 0.0);
        }
    }
    return touch;
}

fn first_touch(first_entry: u32, phases: vec2f, path: Path, reach: f32) -> Touch {
    let center = path.start + 0.5 * path.motion;
    let half_size = 0.5 * abs(path.motion) + reach;
    let elapsed = key_weights(phases.x);
    let shares = key_weights(phases.y) - elapsed;
    var best = Touch(vec3f(), UNTOUCHED, path.motion, reach);
    var entry = first_entry;
    for (let end = bvh_subtree_end(entry); entry < end;) {
        let node = bvh_node_at(entry, vec3f(1.0));
        let enters = all(abs(center - node.center) <= half_size + node.half_size);
        if enters && node.is_leaf {
            let indices = vec3u(bvh_leaf_point(entry, 0u, vec3f(1.0)));
            let a = keys_of(end, indices.x);
            let b = keys_of(end, indices.y);
            let c = keys_of(end, indices.z);
            let corners = mat3x3f(a * elapsed, b * elapsed, c * elapsed);
            let touch = touch_face(corners, mat3x3f(a * shares, b * shares, c * shares), path);
            if touch.rank < best.rank {
                best = touch;
            }
        }
        entry = next_bvh_node(entry, enters && !node.is_leaf);
    }
    return best;
}

// The change of a particle's velocity that keeps its path in front of the mesh.
fn avoid_deforming(particle: Particle, collider: SweptCollider, posed: PosedCollider, least_clearance: f32) -> vec3f {
    // The mesh has no feature edges, so triangles cut in between their corners, which therefore keep further off.
    let clearance = max(min(CLEARANCE_SHARE * particle.size, RECOVERY_DEPTH), least_clearance);
    let gentle = RECOVERY_ACCELERATION * posed.seconds * posed.seconds;
    var path = path_of(posed, particle);
    var moved = vec3f();
    for (var passes = 1u; passes <= FACE_PASSES; passes++) {
        let touch = first_touch(collider.first_entry, posed.phases, path, max(clearance, RECOVERY_DEPTH));
        let rise = dot(touch.motion, touch.normal);
        let leaving = min(clearance - touch.height, LEAVING_SPEED * posed.seconds);
        let firm = max(min(FIRM_SHARE * clearance - touch.height, 0.0) - rise, 0.0);
        let depth = max(min(leaving - rise, gentle), select(0.0, firm, touch.height >= 0.0));
        var correction = contact_correction(touch.motion, touch.normal, depth, posed.friction);
        if passes == FACE_PASSES && touch.rank < 0.0 {
            correction = -touch.motion;
        }
        path.motion += correction;
        moved += correction;
        if touch.rank >= 0.0 && depth <= SETTLED_SHARE * clearance {
            break;
        }
    }
    return to_world(posed, moved) / posed.seconds;
}
