// Particles against planes, rounded boxes and tapered capsules.
#define_import_path bevy_drape::convex

#import bevy_drape::abi::{EXIT_SPEED, LEAST_LENGTH, PLANE, Particle, SweptCollider, TAPERED}
#import bevy_drape::maths::{contact_correction, safe_length}
#import bevy_drape::posed_collider::{PosedCollider, path_of, to_world}

// The point of a collider's surface that is nearest to some other point.
struct SurfacePoint {
    normal: vec3f,
    // Negative inside.
    distance: f32,
}

fn nearest_on_rounded_box(half_size: vec3f, radius: f32, point: vec3f) -> SurfacePoint {
    let side = select(vec3f(1.0), vec3f(-1.0), point < vec3f());
    let beyond = abs(point) - half_size;
    let furthest = max(beyond.x, max(beyond.y, beyond.z));
    let outside = max(beyond, vec3f());
    let later_face = select(vec3f(0.0, 0.0, 1.0), vec3f(1.0, 0.0, 0.0), beyond.x == furthest);
    let face = select(later_face, vec3f(0.0, 1.0, 0.0), beyond.y == furthest);
    let is_outside = furthest > LEAST_LENGTH;
    let apart = select(furthest, length(outside), is_outside);
    return SurfacePoint(side * select(face, outside / max(apart, LEAST_LENGTH), is_outside), apart - radius);
}

// A tapered capsule is a row of balls. The nearest is the one that the surface's normal runs back to.
fn nearest_on_tapered(collider: SweptCollider, point: vec3f) -> SurfacePoint {
    let slope = collider.slope;
    let half_length = collider.scale.y;
    let drop = length(point.xz) * slope / sqrt(1.0 - slope * slope);
    let level = clamp(point.y - drop, -half_length, half_length);
    let gap = point - vec3f(0.0, level, 0.0);
    let apart = safe_length(gap);
    let radius = collider.radius + abs(slope) * half_length - slope * level;
    return SurfacePoint(select(vec3f(1.0, 0.0, 0.0), gap / apart, apart > LEAST_LENGTH), apart - radius);
}

fn nearest_surface(collider: SweptCollider, point: vec3f) -> SurfacePoint {
    var surface = SurfacePoint(vec3f(0.0, 1.0, 0.0), point.y);
    if collider.kind == TAPERED {
        surface = nearest_on_tapered(collider, point);
    } else if collider.kind != PLANE {
        surface = nearest_on_rounded_box(collider.scale, collider.radius, point);
    }
    return surface;
}

fn avoid_convex(
    start: Particle,
    collider: SweptCollider,
    posed: PosedCollider,
    least_clearance: f32,
) -> Particle {
    var particle = start;
    var clearance = least_clearance;
    if collider.radius > 0.0 && particle.size <= collider.finest_edge_cell {
        // Triangles too fine to meet the collider's feature edge cut in between their corners, which
        // therefore keep further off.
        clearance += 0.25 * particle.size * particle.size / collider.radius;
    }
    let path = path_of(posed, particle);
    var surface = nearest_surface(collider, path.start);
    let lift = clamp(clearance - surface.distance, 0.0, EXIT_SPEED * posed.seconds);
    if surface.distance - clearance <= safe_length(path.motion) {
        // A convex shape lies behind each of its tangent planes, so walking from plane to plane closes
        // in on the first touch and never passes it.
        var walked = 0.0;
        for (var walk = 0u; walk < 2u; walk++) {
            let room = surface.distance - clearance;
            let closing = -dot(path.motion, surface.normal);
            if room <= 0.0 || closing * (1.0 - walked) <= room {
                break;
            }
            walked += room / closing;
            surface = nearest_surface(collider, path.start + walked * path.motion);
        }

        let depth = -dot(path.motion, surface.normal) * (1.0 - walked) - max(surface.distance - clearance, 0.0);
        let correction = contact_correction(path.motion, surface.normal, max(depth, 0.0), posed.friction);
        particle.position += lift * to_world(posed, surface.normal);
        particle.velocity += to_world(posed, correction) / posed.seconds;
    }
    return particle;
}
