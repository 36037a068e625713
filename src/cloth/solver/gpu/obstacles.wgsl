// Keeps a particle out of the colliders, however fast either moves.
#define_import_path bevy_drape::obstacles

#import bevy_drape::bindings::{colliders, inputs, substep_seconds}
#import bevy_drape::maths::{contact_correction, safe_length}
#import bevy_drape::types::{ClothParams, Particle, SweptCollider}

// In m/s. A particle found inside is moved out at this rate, and gains no velocity from it.
const EXIT_SPEED: f32 = 2.0;

struct Surface {
    normal: vec3f,
    // Negative inside.
    distance: f32,
}

fn nearest_surface(collider: SweptCollider, point: vec3f) -> Surface {
    if collider.is_plane != 0u {
        return Surface(vec3f(0.0, 1.0, 0.0), point.y);
    }
    let side = select(vec3f(1.0), vec3f(-1.0), point < vec3f());
    let beyond = abs(point) - collider.half_size;
    let furthest = max(beyond.x, max(beyond.y, beyond.z));
    if furthest > 1e-9 {
        let outside = max(beyond, vec3f());
        return Surface(side * normalize(outside), length(outside) - collider.radius);
    }
    var face = vec3f(0.0, 0.0, 1.0);
    if beyond.y == furthest {
        face = vec3f(0.0, 1.0, 0.0);
    } else if beyond.x == furthest {
        face = vec3f(1.0, 0.0, 0.0);
    }
    return Surface(side * face, furthest - collider.radius);
}

// How far a rotation moves `vector`. Kept apart from the vector, a tiny turn is not rounded away.
fn turning(rotation: vec4f, vector: vec3f) -> vec3f {
    let across = 2.0 * cross(rotation.xyz, vector);
    return rotation.w * across + cross(rotation.xyz, across);
}

fn rotate(rotation: vec4f, vector: vec3f) -> vec3f {
    return vector + turning(rotation, vector);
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

// Flat triangles cut into a round collider between their corners, so the corners keep further off.
fn clearance_of(collider: SweptCollider, size: f32, thickness: f32) -> f32 {
    let sagitta = min(size * size / (4.0 * max(collider.radius, 1e-9)), 0.5 * size);
    return thickness + select(0.0, sagitta, collider.radius > 0.0);
}

fn avoid_colliders(start: Particle, origin: vec3i, cloth: ClothParams, substep: u32) -> Particle {
    var particle = start;
    let share = 1.0 / f32(inputs.substeps);
    let elapsed = f32(substep) * share;
    for (var index = 0u; index < inputs.collider_count; index++) {
        let collider = colliders[inputs.first_collider + index];
        let arm = particle.position
            - (collider.offset + vec3f(collider.origin - origin) + elapsed * collider.travel);
        let carried = share * collider.travel + turning(rotation_of(share * collider.turn), arm);
        let relative = particle.velocity * substep_seconds() - carried;

        let turned = rotation_of(elapsed * collider.turn);
        let point = rotate(inverse(collider.rotation), rotate(inverse(turned), arm));
        let clearance = clearance_of(collider, particle.size, cloth.thickness);
        var surface = nearest_surface(collider, point);
        let lift = clamp(clearance - surface.distance, 0.0, EXIT_SPEED * substep_seconds());
        if surface.distance - clearance > safe_length(relative) {
            continue;
        }

        // A convex shape lies behind each of its tangent planes, so walking from plane to plane
        // closes in on the first touch and never passes it.
        let motion = rotate(inverse(collider.rotation), rotate(inverse(turned), relative));
        var walked = 0.0;
        for (var walk = 0u; walk < 2u; walk++) {
            let room = surface.distance - clearance;
            let closing = -dot(motion, surface.normal);
            if room <= 0.0 || closing * (1.0 - walked) <= room {
                break;
            }
            walked += room / closing;
            surface = nearest_surface(collider, point + walked * motion);
        }

        let normal = rotate(turned, rotate(collider.rotation, surface.normal));
        let depth =
            -dot(motion, surface.normal) * (1.0 - walked) - max(surface.distance - clearance, 0.0);
        let friction = select(collider.friction, cloth.friction, collider.friction < 0.0);
        particle.position += lift * normal;
        let correction = contact_correction(relative, normal, max(depth, 0.0), friction);
        particle.velocity += correction / substep_seconds();
    }
    return particle;
}
