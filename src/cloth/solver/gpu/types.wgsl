// The solver's records. `records.rs` declares the same ones. Units are SI, and positions are
// measured from their cloth's origin.
#define_import_path bevy_drape::types

const BLOCK: u32 = 64u;
const NONE: u32 = 0xffffffffu;
// The two limits past which self-collision skips contacts.
const CUT_CROWDED: u32 = 1u;
const CUT_FAST: u32 = 2u;

struct Particle {
    position: vec3f,
    // Zero when pinned.
    inverse_mass: f32,
    // Constraints correct this, never the position: a substep's motion is then a sum of small
    // numbers and not a difference of large ones.
    velocity: vec3f,
    // The distance that it keeps from other particles.
    size: f32,
}

struct Rest {
    position: vec3f,
    // The cloth's slot plus one, so that cleared memory is vacant.
    cloth_tag: u32,
    tether_pins: vec2u,
    tether_lengths: vec2f,
    // In the cloth's words: a count, then the other two corners of each triangle around it.
    fan: u32,
    anchor: u32,
    size: f32,
    // Before the cloth's `mass_scale`.
    mass: f32,
}

// What one stage of a step leaves for another, for each particle.
struct Carry {
    // The share of the wind's relative velocity that a substep takes on: a symmetric matrix.
    air_diagonal: vec3f,
    // How far it may leave its cloth's course while its adjacency list holds. Negative without one.
    slack: f32,
    air_coupling: vec3f,
    // Its recent number of contacts.
    crowding: f32,
    pin_velocity: vec3f,
    // `CUT_CROWDED` and `CUT_FAST`, once it has met either limit.
    cuts: u32,
    // Where the substep would end without constraints.
    predicted: vec3f,
    // The next particle in its chain plus one, and the `STRAY` bit.
    link: u32,
    // Its motion in the last few dozen substeps, each counting less than the next.
    recent_motion: vec3f,
    // How far from `predicted` its contacts can lie.
    search: f32,
    // Its contacts' corrections in fixed point, whose sum has the same bits in any order; then
    // their number.
    contact_sums: array<atomic<i32>, 4>,
}

// A triangle or a link; `build/elements.rs` explains the fields. Ids count within the patch.
struct Element {
    // A triangle's edges 0 and 1 at rest, or a link's length and compliance.
    shape: vec4f,
    rest_angles: vec3f,
    corners: u32,
    hinge_diagonal: vec3f,
    wings: u32,
    hinge_coupling: vec3f,
    is_link: u32,
}

struct Patch {
    cloth: u32,
    // In the cloth's words: the member particles, then each colour's first element, then the end.
    first_member: u32,
    member_count: u32,
    color_count: u32,
}

// A block's or a cloth's particles over the last step.
struct Summary {
    low: vec3f,
    top_speed: f32,
    high: vec3f,
    largest_size: f32,
    velocity_sum: vec3f,
    cuts: u32,
}

struct ClothState {
    // Whole metres. The next step moves it to `next_origin`, to stay near the cloth.
    origin: vec3i,
    // Half the speed at which the fastest nearby cloth passes this one.
    approach: f32,
    next_origin: vec3i,
    summary: Summary,
}

struct ClothParams {
    // Along the weft, along the warp and in shear.
    stretch_compliance: vec3f,
    bending_compliance: f32,
    first_particle: u32,
    particle_count: u32,
    first_element: u32,
    first_word: u32,
    first_anchor: u32,
    is_running: u32,
    self_collides: u32,
    mass_scale: f32,
    thickness: f32,
    friction: f32,
    damping: f32,
    drag: f32,
    // The strain that each metre of fabric hanging below a point causes there.
    strain_per_metre: f32,
    longest_tether: f32,
}

struct StepInputs {
    gravity: vec3f,
    seconds: f32,
    wind: vec3f,
    air_density: f32,
    substeps: u32,
    first_anchor: u32,
    first_collider: u32,
    collider_count: u32,
}

// Which substep, or which phase, a dispatch belongs to.
struct Round {
    index: u32,
    first_patch: u32,
}

struct Pose {
    linear: mat3x3f,
    offset: vec3f,
    origin: vec3i,
}

// A plane, or a box with rounded edges: a sphere and a capsule are boxes of no width.
struct SweptCollider {
    // At the start of the step, as are `origin` and `offset`.
    rotation: vec4f,
    origin: vec3i,
    is_plane: u32,
    offset: vec3f,
    // Negative to use the fabric's.
    friction: f32,
    travel: vec3f,
    radius: f32,
    // The step's rotation as axis times angle.
    turn: vec3f,
    half_size: vec3f,
}
