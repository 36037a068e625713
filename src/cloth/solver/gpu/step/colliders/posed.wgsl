// A collider during one substep, as one cloth sees it.
#define_import_path bevy_drape::posed_collider

#import bevy_drape::abi::{AMPLE_CLEARANCE, CLEARANCE_SHARE, Particle, SweptCollider}
#import bevy_drape::bindings::{cloths, own_cloth, substep_count, substep_index, substep_seconds}
#import bevy_drape::maths::{compose, inverse, rotate, rotation_of, turning}
#import bevy_drape::portable::metres_between
#import bevy_drape::records::friction_or

struct PosedCollider {
    // From the collider's frame to the world's axes. A matrix would take five registers more.
    rotation: vec4f,
    // The centre as the substep begins, from the cloth's origin.
    center: vec3f,
    friction: f32,
    travel: vec3f,
    turn: vec4f,
    // The length of the substep.
    seconds: f32,
    // `SweptCollider::phases`, for the substep.
    phases: vec2f,
}

// Where a particle starts the substep and how far it goes, in a collider's own frame.
struct Path {
    start: vec3f,
    motion: vec3f,
}

fn pose_collider(collider: SweptCollider, origin: vec3i) -> PosedCollider {
    let friction = friction_or(collider, cloths[own_cloth()].friction);
    return pose_for_part(collider, origin, friction, substep_part(), substep_seconds());
}

// The shares of the step that are over, and that the substep takes.
fn substep_part() -> vec2f {
    let share = 1.0 / f32(substep_count());
    return vec2f(f32(substep_index()) * share, share);
}

// The collider with its scale as a `part` of its sweep begins, and its growth in that part.
fn sized_for_part(collider: SweptCollider, part: vec2f) -> SweptCollider {
    var sized = collider;
    sized.scale -= (1.0 - part.x) * collider.growth;
    sized.growth *= part.y;
    return sized;
}

// `part` has the shares of the collider's sweep that are over, and that the substep takes.
fn pose_for_part(collider: SweptCollider, origin: vec3i, friction: f32, part: vec2f, seconds: f32) -> PosedCollider {
    let elapsed = part.x;
    let share = part.y;
    return PosedCollider(
        compose(rotation_of(elapsed * collider.turn), collider.rotation),
        collider.offset + metres_between(origin, collider.origin) + elapsed * collider.travel,
        friction,
        share * collider.travel,
        rotation_of(share * collider.turn),
        seconds,
        collider.phases.x + (collider.phases.y - collider.phases.x) * vec2f(elapsed, elapsed + share),
    );
}

fn to_local(posed: PosedCollider, vector: vec3f) -> vec3f {
    return rotate(inverse(posed.rotation), vector);
}

fn to_world(posed: PosedCollider, vector: vec3f) -> vec3f {
    return rotate(posed.rotation, vector);
}

fn path_of(posed: PosedCollider, particle: Particle) -> Path {
    let arm = particle.position - posed.center;
    let carried = posed.travel + turning(posed.turn, arm);
    let relative = particle.velocity * posed.seconds - carried;
    return Path(to_local(posed, arm), to_local(posed, relative));
}

// As `path_of`, for a collider that may grow. It is as `sized_for_part` gives it.
fn path_past(sized: SweptCollider, posed: PosedCollider, particle: Particle) -> Path {
    let path = path_of(posed, particle);
    let swelling = sized.growth / select(sized.scale, vec3f(1.0), sized.growth == vec3f());
    return Path(path.start, path.motion - swelling * path.start);
}

// In m: the distance that a particle keeps from colliders.
fn clearance_of(size: f32, thickness: f32) -> f32 {
    return max(min(CLEARANCE_SHARE * size, AMPLE_CLEARANCE), thickness);
}

// The same for the cloth that this thread has entered.
fn own_clearance(size: f32) -> f32 {
    return clearance_of(size, cloths[own_cloth()].thickness);
}
