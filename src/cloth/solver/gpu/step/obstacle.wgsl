// A collider during one substep, as one cloth sees it.
#define_import_path bevy_drape::obstacle

#import bevy_drape::bindings::{current, inputs, substep_seconds}
#import bevy_drape::maths::{rotate, rotation_of, turning}
#import bevy_drape::portable::metres_between
#import bevy_drape::types::{ClothParams, Particle, SweptCollider}

// Thin fabric keeps this share of its particles' size from colliders, up to so many metres.
const CLEARANCE_SHARE: f32 = 0.2;
const AMPLE_CLEARANCE: f32 = 0.002;
// In m/s. Cloth too near a face or a feature edge leaves no faster, since it keeps that speed.
const LEAVING_SPEED: f32 = 0.1;

struct Obstacle {
    world_from_local: mat3x3f,
    // As the substep begins, from the cloth's origin.
    center: vec3f,
    friction: f32,
    travel: vec3f,
    turn: vec4f,
}

// Where a particle starts the substep and how far it goes, in a collider's own frame.
struct Path {
    start: vec3f,
    motion: vec3f,
}

fn obstacle_of(collider: SweptCollider, origin: vec3i, cloth: ClothParams) -> Obstacle {
    let share = 1.0 / f32(inputs.substeps);
    let elapsed = f32(current.index) * share;
    let turned = rotation_of(elapsed * collider.turn);
    return Obstacle(
        mat3x3f(
            rotate(turned, rotate(collider.rotation, vec3f(1.0, 0.0, 0.0))),
            rotate(turned, rotate(collider.rotation, vec3f(0.0, 1.0, 0.0))),
            rotate(turned, rotate(collider.rotation, vec3f(0.0, 0.0, 1.0))),
        ),
        collider.offset + metres_between(origin, collider.origin) + elapsed * collider.travel,
        select(collider.friction, cloth.friction, collider.friction < 0.0),
        share * collider.travel,
        rotation_of(share * collider.turn),
    );
}

fn path_of(obstacle: Obstacle, particle: Particle) -> Path {
    let arm = particle.position - obstacle.center;
    let carried = obstacle.travel + turning(obstacle.turn, arm);
    let relative = particle.velocity * substep_seconds() - carried;
    return Path(arm * obstacle.world_from_local, relative * obstacle.world_from_local);
}

fn clearance_of(size: f32, thickness: f32) -> f32 {
    return max(min(CLEARANCE_SHARE * size, AMPLE_CLEARANCE), thickness);
}
