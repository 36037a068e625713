// The solver's records. `records.rs` and the files beside it declare the same ones. Units are
// SI, and positions are measured from their cloth's origin.
#define_import_path bevy_drape::types

#import bevy_drape::portable::{all_below, metres_between}

const BLOCK: u32 = 64u;
const NONE: u32 = 0xffffffffu;
// In place of the second tether of a particle that a tear has parted from every pin. Its cloth's wearer
// no longer carries it.
const TORN_OFF: u32 = 0xfffffffeu;
// The two limits past which self-collision skips contacts.
const CUT_CROWDED: u32 = 1u;
const CUT_FAST: u32 = 2u;
// A surface crosses itself or another, or was held still for a substep.
const CUT_TANGLED: u32 = 4u;
const CUT_HELD: u32 = 8u;
// In m/s: cloth this fast has blown up, and must touch no other until it is reset.
const RUNAWAY_SPEED: f32 = 1e6;
// Above this many bits of a first tether's pin, 255 stands for a tether wholly along the weft.
const PIN_BITS: u32 = 24u;
// The kinds of collider. A sphere and a capsule are rounded boxes of no width. Shells and solids are
// meshes: the one stops cloth from both sides, and the other from outside.
const PLANE: u32 = 0u;
const ROUNDED_BOX: u32 = 1u;
const TAPERED: u32 = 2u;
const SHELL: u32 = 3u;
const SOLID: u32 = 4u;
// The kinds of attachment, apart from that of a seam.
const GRAB: u32 = 1u;
const FORCE: u32 = 2u;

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
    // In the cloth's words: a count, then the other two corners of each triangle around it. A link
    // is a triangle with its far end twice.
    fan: u32,
    anchor: u32,
    // Negative on the lip of a tear. Such a particle passes those of its own cloth, or the two lips would
    // lock like a zip.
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
    // A pin's velocity, or for a free particle that of the air.
    driving_velocity: vec3f,
    // The `CUT_` bits that it has ever met.
    cuts: u32,
    // Where the substep would end without constraints. Before the first, the wearer's kick.
    predicted: vec3f,
    // The next particle in its chain plus one, and the `STRAY` bit.
    link: u32,
    // Its motion in the last few dozen substeps, each counting less than the next.
    recent_motion: vec3f,
    // How far from `predicted` its contacts can lie.
    search: f32,
    // What one dispatch leaves for the next: the local wind, the volume's gradient, or the change
    // of velocity from contacts and feature edges.
    handover: vec3f,
    // Its contacts' corrections in fixed point, whose sum has the same bits in any order; then
    // their number.
    contact_sums: array<atomic<i32>, 4>,
    // In the step's last substep: half of those contacts, and one more if a collider pushed it.
    contacts: f32,
    // In a guided cloth: its animated place as the step begins, and one less its paint.
    goal: vec3f,
    freedom: f32,
    goal_travel: vec3f,
    // In a surface: whether a collider pushed it in this substep.
    is_propped: u32,
    goal_normal: vec3f,
    // Its mean acceleration by tethers in this step, towards its first pin.
    tether_pull: f32,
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
    contacts: f32,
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
    // The strain that each metre of fabric hanging below a point causes there, along weft and warp.
    strain_per_metre: vec2f,
    // The layers that it is in, and those that it accepts.
    layers: vec2u,
    first_particle: u32,
    particle_count: u32,
    first_element: u32,
    first_word: u32,
    first_anchor: u32,
    // The kind of step that it takes, or zero for none.
    step_kind: u32,
    self_collides: u32,
    mass_scale: f32,
    thickness: f32,
    friction: f32,
    damping: f32,
    drag: f32,
    // The lift coefficient over the drag's.
    lift_ratio: f32,
    longest_tether: f32,
    // Acceleration for each metre beyond a tether's length.
    tether_stiffness: f32,
    // Inside at the rest volume, or zero without gas.
    gas_pressure: f32,
    ambient_pressure: f32,
    // Negative if the faces look inwards, and zero if the cloth is open.
    rest_volume: f32,
    // In its words, or `NONE`.
    first_guide: u32,
    anchor_count: u32,
    // From `first_anchor`, or `NONE`.
    first_field: u32,
    is_guided: u32,
    max_distance: f32,
    backstop: f32,
    pull: f32,
    // Zero outside `SelfCollision::Surface`.
    surface_thickness: f32,
    // Cloths that are sewn together share it, and do not collide with each other.
    family: u32,
    can_tear: u32,
    // The slot of the body that its pins follow, or `NONE`. Pins do not pull on it, so contacts must not
    // push it either, or the cloth would propel it.
    carrier: u32,
    // A pin that its origin stays near once it is torn, or `NONE`. A piece may fall for ever.
    home_particle: u32,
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
    // The furthest that a collider moves in a substep.
    collider_stride: f32,
    // Whether some collider could slip between the particles of some cloth.
    has_feature_edges: u32,
    first_zone: u32,
    zone_count: u32,
    first_eddy: u32,
    eddy_count: u32,
    // Whose step it is: that of the cloths that are live, distant or settling.
    kind: u32,
    // Further than any anchor takes a pin in this step.
    pin_stride: f32,
    first_attachment: u32,
    attachment_count: u32,
    first_body: u32,
    body_count: u32,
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

struct Teleport {
    motion: Pose,
    pivot: vec3i,
    slot: u32,
    first_particle: u32,
    particle_count: u32,
}

struct SweptCollider {
    // At the start of the step, as are `origin` and `offset`.
    rotation: vec4f,
    origin: vec3i,
    kind: u32,
    offset: vec3f,
    // Negative to use the fabric's.
    friction: f32,
    travel: vec3f,
    radius: f32,
    // The step's rotation as axis times angle.
    turn: vec3f,
    // Triangles of this size or less need not meet its feature edges.
    finest_edge_cell: f32,
    // That of its trees. For a rounded box, this is the half size.
    scale: vec3f,
    first_entry: u32,
    // In the world: the box that it sweeps in the step.
    low: vec3f,
    high: vec3f,
    // How much a tapered capsule narrows for each metre up. Its `radius` is the smaller one.
    slope: f32,
    layers: vec2u,
    // The rest is for a part of a body: its slot, and two of its fields.
    body: u32,
    arm: f32,
    // From the body's centre of mass to the collider's own centre.
    lever: vec3f,
    // Zero without a body.
    impulse_unit: f32,
}

// A rigid body during one step. Vectors are in the world's axes.
struct Body {
    inverse_inertia: mat3x3f,
    inverse_mass: vec3f,
    slot: u32,
    // This and the next three vectors are the `ClothPush` that its engine has applied in this step.
    acceleration: vec3f,
    // Never zero, and new for each body that takes the slot.
    id: u32,
    angular_acceleration: vec3f,
    first_part: u32,
    shift: vec3f,
    part_count: u32,
    turn: vec3f,
    // In N·s: a unit of its summed impulses. Times `arm`, it is one of their moments.
    impulse_unit: f32,
    // From its centre of mass to its furthest point.
    arm: f32,
    // The most speed that an impulse gives the point where it acts, in 1/kg.
    mobility: f32,
}

// How far the solver's copy of a body is ahead of the engine's.
struct ProxyOffset {
    shift: vec3f,
    id: u32,
    turn: vec3f,
    velocity: vec3f,
    spin: vec3f,
    // The velocity and the spin that contacts have given it lately, and what is usual for those.
    recent: mat2x3f,
    usual: mat2x3f,
}

// The fields of a body's collider that its proxy offset changes, as the engine has them.
struct BodyPart {
    rotation: vec4f,
    offset: vec3f,
    collider: u32,
    travel: vec3f,
    turn: vec3f,
    low: vec3f,
    high: vec3f,
    lever: vec3f,
}

// A constraint or a force on a weighted sum of particles, of any cloths.
struct AttachmentConstraint {
    // A grab's goal as the step begins, with `offset`.
    origin: vec3i,
    kind: u32,
    offset: vec3f,
    // How far the sum may be from the goal.
    line: f32,
    travel: vec3f,
    // Among the step's bodies: the one that carries the goal, or `NONE`.
    body: u32,
    // From that one's centre of mass to the goal.
    lever: vec3f,
    // In kg·m: its most force times the square of a substep, beyond which the cloth would only stretch.
    longest_pull: f32,
    force: vec3f,
    max_force: f32,
    first_term: u32,
    term_count: u32,
    // Among the step's attachments: the end of the run that shares no particle and no body with it.
    color_end: u32,
}

struct AttachmentTerm {
    slot: u32,
    particle: u32,
    share: f32,
}

// A rounded box with a wind of its own.
struct Zone {
    rotation: vec4f,
    origin: vec3i,
    shelter: f32,
    offset: vec3f,
    // One over the depth at which it has its full strength.
    per_fade: f32,
    half_size: vec3f,
    radius: f32,
    wind: vec3f,
}

// A plane wave in the wind.
struct Eddy {
    cycles_per_metre: vec3f,
    phase: f32,
    // Its greatest velocity over the wind's speed.
    share: vec3f,
}

// False for a NaN too.
fn is_tame(velocity: vec3f) -> bool {
    return all_below(velocity, RUNAWAY_SPEED);
}

fn layers_touch(first: vec2u, second: vec2u) -> bool {
    return all((first & second.yx) != vec2u());
}

// Where a pose takes a point, measured from `origin`.
fn apply_pose(pose: Pose, point: vec3f, origin: vec3i) -> vec3f {
    return pose.linear * point + (pose.offset + metres_between(origin, pose.origin));
}

// A pose can also hold a field of vectors: `offset` at its `origin`, changing by `linear`.
fn field_at(field: Pose, point: vec3f, origin: vec3i) -> vec3f {
    return field.linear * (point + metres_between(field.origin, origin)) + field.offset;
}

// `Guide` in `build/guides.rs`.
const GUIDE_WORDS: u32 = 13u;

fn unpack_anchors(first: u32, second: u32) -> vec4u {
    return vec4u(first & 0xffffu, first >> 16u, second & 0xffffu, second >> 16u);
}
