// The records and constants that Rust and WGSL share. Generated from `drape_core::abi`: edit that, then run
// `DRAPE_WRITE_ABI=1 cargo test --test shaders abi`.
#define_import_path bevy_drape::abi

// Keeps divisions finite without changing any length that matters.
const TINY: f32 = 1e-30;

// In m. A shorter vector has no direction.
const LEAST_LENGTH: f32 = 1e-9;

// The squared sine of the angle within which an edge is parallel to another edge, or to a triangle.
const PARALLEL_SINE_SQUARED: f32 = 1e-6;

// The least that a pivot can be, as a share of its entry on the diagonal.
const LEAST_PIVOT_SHARE: f32 = 1e-6;

// The coefficients of the odd powers of `x` in `atan(x)`. From 0 to 1 the angle is right to 2e-6.
const ATAN_1ST: f32 = 0.99997723;

const ATAN_3RD: f32 = -0.33262348;

const ATAN_5TH: f32 = 0.19354346;

const ATAN_7TH: f32 = -0.11643287;

const ATAN_9TH: f32 = 0.05265332;

const ATAN_11TH: f32 = -0.0117212;

// Particles in a workgroup. Each cloth takes whole blocks, so a workgroup serves one cloth.
const BLOCK: u32 = 64u;

// This many consecutive particles of a tile lie close together, so one box bounds them well.
const PACK: u32 = 16u;

// A missing index, such as that of a tether's pin or of an anchor.
const NONE: u32 = 4294967295u;

// In place of the second tether of a particle that a tear has parted from every pin. Its cloth's wearer
// no longer carries it.
const TORN_OFF: u32 = 4294967294u;

// On the GPU, in place of the anchor of a particle whose piece of the cloth takes no steps.
const STOPPED: u32 = 4294967294u;

// Above this many bits of a first tether's pin, 255 stands for a tether wholly along the weft.
const PIN_BITS: u32 = 24u;

// The bit of a `TetherPull` that marks a particle in contact. It is the sign bit, which no pull needs.
const TOUCHING_BIT: u32 = 2147483648u;

// What the constraints read and change of a particle.
struct Particle {
    position: vec3f,
    // Zero when the particle is pinned.
    inverse_mass: f32,
    // Constraints correct the velocity, never the position: a substep's motion is then a sum of small
    // numbers and not a difference of large ones.
    velocity: vec3f,
    // The distance that the particle keeps from others.
    size: f32,
}

// A vector in 12 bytes. WGSL gives a `vec3f` in an array 16.
struct Triple {
    x: f32,
    y: f32,
    z: f32,
}

// What contacts read of a `Rest`.
struct RestPlace {
    position: vec3f,
    size: f32,
}

// What the ends of a step read of a `Rest`.
struct RestTraits {
    fan: u32,
    anchor: u32,
    mass: f32,
    // Whether the second tether is `TORN_OFF`.
    is_torn_off: u32,
}

// A block's `Rest`s. Their tethers lie with the elements.
struct RestBlock {
    places: array<RestPlace, BLOCK>,
    traits: array<RestTraits, BLOCK>,
    // The slot of the block's cloth.
    cloth: u32,
    // The particles that are there. Cleared memory has none.
    count: u32,
}

// What friction and mass splitting remember between steps, and so what snapshots keep.
struct ContactMemory {
    // The particle's motion in the last few dozen substeps, each counting less than the next.
    recent_motion: vec3f,
    // The particle's recent number of contacts.
    crowding: f32,
}

// What one dispatch leaves for a later one.
struct Handover {
    // In turn: the local wind, the volume's gradient, the place at which the particle is hashed, and the change of
    // velocity from contacts and feature edges.
    vector: vec3f,
    // While the particle is hashed, the range of its search. After the step's last contacts, half their number, and one
    // more if a collider pushed it.
    number: f32,
}

// What the air does to a particle in each substep of a step.
struct Drag {
    // With `coupling`, a symmetric matrix: the share of the air's relative velocity that a substep takes on.
    diagonal: Triple,
    coupling: Triple,
    // The velocity of the air, or a pin's own.
    driving_velocity: Triple,
}

// A guided particle's animated place through a step.
struct Goal {
    start: Triple,
    travel: Triple,
    normal: Triple,
    // One less the particle's paint.
    freedom: f32,
    // In m: how far the particle may leave its goal.
    max_distance: f32,
}

// What the stages of a step leave each other of a block's particles.
struct ScratchBlock {
    memories: array<ContactMemory, BLOCK>,
    handovers: array<Handover, BLOCK>,
    drags: array<Drag, BLOCK>,
    goals: array<Goal, BLOCK>,
    // Where a pin starts the step, and where any other particle made its neighbour list.
    course_starts: array<Triple, BLOCK>,
    // The contacts' corrections in fixed point, whose sum has the same bits in any order.
    contact_sums: array<atomic<i32>, 3u * BLOCK>,
    contact_counts: array<atomic<i32>, BLOCK>,
    // The next particle in the hash chain plus one, and the `OUTLIER` bit.
    links: array<u32, BLOCK>,
    // The normal of the disc that the particle collides as, and its curvature, as `pack4x8snorm` gives them.
    discs: array<u32, BLOCK>,
    // The `SHORTFALL_` bits that the particle has ever met, and its marks: see `buffers/scratch.wgsl`.
    flags: array<atomic<u32>, BLOCK>,
    // The particle's mean acceleration by tethers in this step, towards its first pin.
    tether_pulls: array<f32, BLOCK>,
    // The origin that the block's cloth has in this step.
    origin: vec3i,
    // In a cloth's first block: the bits of the greatest strain that the last substep left for want of more.
    slack_strain: atomic<u32>,
    // This and `search_bytes` are the `Summary`'s, for the tiles that begin in the block.
    searches: atomic<u32>,
    search_bytes: atomic<u32>,
}

// How many steps ahead substeps are planned.
const PLANNED_STEPS: u32 = 8u;

// The strain that too few substeps may cause in cloth at rest.
const RESTING_STRAIN: f32 = 0.02;

// How much more strain is allowed for each m/s of the fastest particle, since motion hides it.
const STRAIN_PER_SPEED: f32 = 0.003;

// The most strain that is allowed at any speed. A flag's cracks reach twice as much.
const MOVING_STRAIN: f32 = 0.035;

// A need falls only while the strain asks for less than this share of it, so that cloth at rest keeps one.
const NEED_DEAD_BAND: f32 = 0.8;

// In 1/s: how fast a need falls. It outlasts the lull between two cracks of a flag.
const NEED_DECAY: f32 = 0.5;

// The share that a step keeps of a need that no plan can meet.
const UNMET_NEED_SHARE: f32 = 0.95;

// The share by which [`Pace::substep_seconds`] can shrink in a step. Strain takes as long to ease after a rise in
// substeps, and would meanwhile pass for tension and tear the cloth.
const STRAIN_EASING: f32 = 0.05;

// The most by which cloth is slowed.
const GREATEST_SLOWING: f32 = 16.0;

// In m/s: slowing grows while every particle is slower than this.
const SLOWING_SPEED: f32 = 0.05;

// In 1/s: how fast it grows.
const SLOWING_GROWTH: f32 = 2.0;

// In m/s: once a particle is this fast, the cloth plans all its substeps again, and is slowed until they come.
const STIRRING_SPEED: f32 = 0.2;

// In m/s, slowed as it is: a particle this fast has been struck, and slowing ends at once.
const STRIKING_SPEED: f32 = 0.3;

// A cloth's need of substeps, and its plan for the next steps. All is zero before its first.
struct Pace {
    // The substeps that would keep the cloth within the allowed strain.
    need: f32,
    // The slowing that new plans count on.
    slowing: f32,
    // By how much the last step slowed the cloth, or 1 if that must end.
    slowed: f32,
    // In s: the length of the recent substeps, over their slowing. The fabric was as soft as this makes it.
    substep_seconds: f32,
    // The time scale of the last step.
    time_scale: f32,
    // The substeps of the coming steps, the next one first. Zero stands for `ClothParams::first_substeps`.
    planned: array<u32, PLANNED_STEPS>,
}

// The most cloths. Their slots name their islands.
const MOST_CLOTHS: u32 = 4096u;

// A whip's tip can gain speed faster than anything that drives it, so a cloth may go this many times as far.
const REACH_SAFETY: f32 = 2.0;

// The share of its distance from the world's origin by which a cloth's reach grows, for rounding.
const REACH_ROUNDING: f32 = 1e-6;

// Keeps a count of substeps such as 10.000001 from rounding up to 11.
const SUBSTEP_ALLOWANCE: f32 = 0.001;

// The substeps of a body that no cloth is near.
const LONE_BODY_SUBSTEPS: u32 = 10u;

// The substeps for each radian that a limb turns. With fewer, a fast arm snags the cloth that it sweeps.
const SUBSTEPS_PER_SWING: f32 = 150.0;

// The most substeps a second that a limb asks for: 36 at 60 Hz.
const GREATEST_SWING_RATE: f32 = 2160.0;

// What one cloth asks of one step.
struct ClothStep {
    // The acceleration of the cloth's space, which it feels as it does gravity.
    space_acceleration: vec3f,
    // The fewest substeps that the cloth takes. With zero it sits the step out.
    least_substeps: u32,
    // The velocity of that space through the world's air.
    space_velocity: vec3f,
    // The most that its plan or a limb may ask for.
    most_substeps: u32,
    // The most by which the step may slow the cloth at rest, and 1 for not at all.
    most_slowing: f32,
    // The furthest that its anchors, its attachments, a force or the air take the cloth.
    travel: f32,
    // Further than any anchor takes a pin.
    pin_stride: f32,
}

// What the solver has given a cloth for the step in hand.
struct ChosenStep {
    // This, `space_velocity` and `pin_stride` are the `ClothStep`'s.
    space_acceleration: vec3f,
    // Zero if the cloth does not take the step.
    substeps: u32,
    space_velocity: vec3f,
    island: u32,
    // The least `ClothStep::most_slowing` in the island.
    most_slowing: f32,
    // By how much the cloth is slowed, for being at rest and by its time scale.
    slowing: f32,
    pin_stride: f32,
}

// A cloth, or after all of those a body, while the GPU finds the islands. The atomics are zero between steps.
struct IslandNode {
    // With `high`, the box in the world that the cloth can reach in the step.
    low: vec3f,
    // The substeps that the cloth asks for, or zero. For a body, those that its island takes.
    substeps: u32,
    high: vec3f,
    // The next cloth in its hash chain plus one.
    link: u32,
    // The first cloth in the hash slot with this node's index, plus one.
    head: atomic<u32>,
    // The complement of an earlier node in the island, or zero for its root.
    parent: atomic<u32>,
    // In a root: the island's substeps.
    most_substeps: atomic<u32>,
    // In a root: whether the island may not be slowed.
    is_unslowed: atomic<u32>,
    // The bits of `ClothState::approach`, which order as it does.
    approach: atomic<u32>,
}

// A bit of `Summary::shortfalls`: self-collision skipped contacts, since over `WORK_LIMIT` particles were in one place.
const SHORTFALL_CROWDED: u32 = 1u;

// A bit of `Summary::shortfalls`: self-collision may have missed contacts, since layers closed too fast.
const SHORTFALL_FAST: u32 = 2u;

// A bit of `Summary::shortfalls`: a surface intersects itself or another.
const SHORTFALL_INTERSECTING: u32 = 4u;

// A bit of `Summary::shortfalls`: CCD held a surface still for a substep.
const SHORTFALL_HELD: u32 = 8u;

// All of those bits.
const SHORTFALLS: u32 = 15u;

// In m/s: cloth this fast has blown up, and must touch no other until it is reset.
const RUNAWAY_SPEED: f32 = 1000000.0;

// In m. A cloth whose centre is further than this from its origin takes a new origin.
const ORIGIN_REACH: f32 = 2.0;

// The wearer of a cloth or a collider that is a part of the world, and so meets every character.
const NO_WEARER: u32 = 0u;

// The space of all that is simulated in the world's own coordinates. Any other travels with a vehicle.
const WORLD_SPACE: u32 = 0u;

// A block's or a cloth's particles over the last step.
struct Summary {
    low: vec3f,
    top_speed: f32,
    high: vec3f,
    largest_size: f32,
    velocity_sum: vec3f,
    // The `SHORTFALL_` bits that any of the particles has met.
    shortfalls: u32,
    // The sum of the velocities of the particles that are pinned, grabbed or sewn, and their number.
    held_velocity_sum: vec3f,
    held_count: f32,
    contacts: f32,
    // On the GPU: how often a particle searched the hash, and the bytes that self-collision read beyond each tile's own.
    searches: f32,
    search_bytes: f32,
}

// What the steps change of a cloth as a whole.
struct ClothState {
    // The whole metres that the cloth's positions are measured from.
    origin: vec3i,
    // Half the speed at which the fastest nearby cloth passes this one.
    approach: f32,
    // The origin that the next step takes, to stay near the cloth.
    next_origin: vec3i,
    // The substeps of the last step.
    substeps: u32,
    summary: Summary,
    pace: Pace,
}

// A cloth's settings, and its place in the shared buffers. A snapshot has a checksum of these bytes, so a change to them
// wakes the cloths of older ones.
struct ClothParams {
    // Compliance along the weft, along the warp and in shear.
    stretch_compliance: vec3f,
    bending_compliance: f32,
    // The strain that each metre of fabric hanging below a point causes there, along weft and warp.
    strain_per_metre: vec2f,
    // The layers that the cloth is in, and those that it accepts.
    layers: vec2u,
    first_particle: u32,
    particle_count: u32,
    // Where the cloth's tethers and elements begin, in rows.
    first_row: u32,
    first_word: u32,
    first_anchor: u32,
    // The kind of step that the cloth takes, or zero for none.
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
    // The pressure inside at the rest volume, or zero without gas.
    gas_pressure: f32,
    ambient_pressure: f32,
    // The volume is negative if the faces look inwards, and zero if the cloth is open.
    rest_volume: f32,
    // Where the guides lie in the cloth's words, or `NONE`.
    first_guide: u32,
    anchor_count: u32,
    // Where the cloth's fields of velocity lie, counted from `first_anchor`, or `NONE`.
    first_field: u32,
    is_guided: u32,
    max_distance: f32,
    backstop: f32,
    pull: f32,
    // Zero outside `SelfCollision::Surface`.
    surface_thickness: f32,
    // Cloths that are sewn together share a family, and pass each other along their seams.
    family: u32,
    can_tear: u32,
    // The slot of a body that carries the cloth and feels none of it, or `NONE`. Pins do not pull on that body, so
    // contacts must not push it either, or the cloth would propel it.
    carrier: u32,
    // A pin that the origin stays near once the cloth is torn, or `NONE`. A piece may fall for ever.
    home_particle: u32,
    // In N/m²: the fabric's weight on Earth, which sets the bending that its cells can show.
    weight_per_area: f32,
    // The substeps that the cloth's own weight asks for while it moves.
    weight_substeps: u32,
    // The substeps of the cloth's first steps, which come before any plan.
    first_substeps: u32,
    // The most substeps that the cloth may plan for a later step.
    greatest_substeps: u32,
    // How many planned substeps make one that the cloth takes.
    plan_divisor: u32,
    // The factor on the step's gravity.
    gravity_scale: f32,
    // The cloth's own time over the world's. Velocities stay the world's.
    time_scale: f32,
    // Where the cloth's `ClothStep` lies, counted from `StepInputs::first_cloth_step`.
    step_index: u32,
    // The slot of a cloth whose island this one joins wherever it is. Its own slot stands for none.
    leader: u32,
    // The cloth's box spans pieces that lie apart, so only leaders join it to other cloths.
    is_in_pieces: u32,
    // The solver writes this before each step.
    chosen: ChosenStep,
    // The character that the cloth is a part of, or `NO_WEARER`.
    wearer: u32,
    // The coordinates that the cloth is simulated in. It meets only what is in the same.
    space: u32,
    // Some of the cloth's pins pull on rigid bodies.
    pulls: u32,
    // The most of its excess that a tether takes back in a substep.
    tether_share: f32,
    // How often each substep solves the rigid links.
    link_sweeps: u32,
}

// The most substeps that a step can have.
const MAX_SUBSTEPS: u32 = 1000u;

// The kind of step that cloths take by default.
const LIVE: u32 = 1u;

// The kind of step that brings a new cloth to rest.
const SETTLING: u32 = 2u;

// The kind of step that spans all of a frame's ticks, for cloths that cannot keep up.
const MERGED: u32 = 3u;

// A pin that is far from its place, as a new one can be, glides there. In a step it goes this share of the
// way, and `pin_stride` more.
const PIN_HOMING: f32 = 0.1;

// The most of its excess that a tether takes back in a substep. Two in line are unstable past 2/3.
const GREATEST_TETHER_SHARE: f32 = 0.65;

// A cloth that is crushed flat, or inside out, counts as having this share of its rest volume.
const LEAST_VOLUME_SHARE: f32 = 0.01;

// In cells: the furthest that gas pushes in a substep. One sweep of the fabric could not take back more.
const LONGEST_GAS_PUSH: f32 = 0.1;

// What all cloths of a step share. Each `first_` field counts in the frame's list of such records.
struct StepInputs {
    gravity: vec3f,
    seconds: f32,
    wind: vec3f,
    air_density: f32,
    // The most substeps that any island can take. The CPU gives each island a copy with its own.
    substeps: u32,
    first_anchor: u32,
    first_collider: u32,
    collider_count: u32,
    // The furthest that a collider moves in the step.
    collider_travel: f32,
    // Whether some collider could slip between the particles of some cloth.
    has_feature_edges: u32,
    first_zone: u32,
    zone_count: u32,
    first_eddy: u32,
    eddy_count: u32,
    // Which cloths take the step: those that are `LIVE`, `MERGED` or `SETTLING`.
    kind: u32,
    first_cloth_step: u32,
    first_attachment: u32,
    attachment_count: u32,
    first_body: u32,
    body_count: u32,
    // Whether some attachment is of the kind `PINS`.
    has_pulling_pins: u32,
    // On the GPU: whether `solve_patches` also ends one substep and begins the next.
    is_fused: u32,
}

// Which substep or round of CCD a dispatch belongs to, or which phase.
struct Round {
    index: u32,
    // Where the patches of the phase `index` begin, and their number.
    first_patch: u32,
    patch_count: u32,
}

// The most particles in a patch. Their motions take 6 KiB of workgroup memory, so many patches run side by side.
const PATCH_CAPACITY: u32 = 512u;

// A particle's index within its patch takes ten bits; all ones is a missing wing.
const NO_WING: u32 = 1023u;

// Added to the diagonal of a triangle's stretch system, as a share of its mobility: a sliver's is nearly singular.
const SLIVER_DAMPING: f32 = 0.0001;

// The most that a triangle's strain adds to that.
const GREATEST_SLIVER_DAMPING: f32 = 0.25;

// The square of the least share of its area that a triangle counts as having.
const FLATTEST_AREA_SQUARED: f32 = 1e-8;

// Added to the diagonal of a triangle's bending system, as a share of it, so that pins cannot leave it singular.
const BENDING_DAMPING: f32 = 0.0001;

// The square of a triangle's height over its hinge's length, at which it is a line and the hinge has no angle.
const THINNEST_WING_SQUARED: f32 = 1e-10;

// A triangle's stiffness in compression, over its bending rigidity for each m² of its cell. It stands for folds
// that are finer than the triangle.
const BUCKLING_STIFFNESS: f32 = 30.0;

// About the compression at which that stiffness has doubled. It grows with the fourth power, and so keeps the area.
const BUCKLING_STRAIN: f32 = 0.1;

// The most of a compression that this growth lets one sweep take back. Any more would overshoot.
const CRUSHED_FIRMNESS: f32 = 0.3;

// The share of a strain's change within a substep that a sweep takes back. It stills buckled cloth sooner.
const STRAIN_RATE_DAMPING: f32 = 0.1;

// How much more of its excess a tether takes back where it is square to the particle's other one, or has none. Only
// two in line add up to an overshoot.
const CROSSED_TETHER_GAIN: f32 = 0.3;

// In s: only a longer substep has that gain. A shorter one leaves tethers under 0.1 mm too long by gravity,
// which is not worth making a net harder on what strikes it.
const COARSE_SUBSTEP: f32 = 0.0021;

// A triangle or a link; `bake/elements.rs` explains the fields. Ids count within the patch.
struct PackedElement {
    // A triangle's edges 0 and 1 at rest, or a link's length and compliance.
    shape: vec4f,
    rest_angles: vec3f,
    // A link's third corner is `NO_WING`.
    corners: u32,
    hinge_diagonal: vec3f,
    wings: u32,
    hinge_coupling: vec3f,
    // The painted factor on a triangle's stiffness.
    stiffness: f32,
}

// The rows of two elements.
const PAIR_ROWS: u32 = 5u;

// The bits of a rest angle.
const ANGLE_BITS: u32 = 21u;

// In radians: the unit of a rest angle, which is the error of `angle_of`. Its range is a little over half a turn.
const ANGLE_UNIT: f32 = 2.9990524e-6;

// A *factor* is stored as 16 bits of its logarithm, with so many steps to an octave. It is right to 0.04%.
const FACTOR_STEPS: f32 = 1024.0;

// The code of a factor of one.
const UNIT_FACTOR: f32 = 32768.0;

// A `PackedElement` in 40 bytes. The hinges' compliance follows from the shape and a factor for each.
struct CompactElement {
    shape: vec4f,
    corners: u32,
    wings: u32,
    // Three signed numbers of `ANGLE_BITS`. The first two lie in the top of a word, and the third in what is left.
    rest_angles: vec2u,
    // The three hinges' factors, and the painted one on stiffness.
    factors: vec2u,
}

// The elements that one workgroup solves, colour by colour. In the first phase it is a whole tile, with or without any.
struct PatchJob {
    cloth: u32,
    // A tile's first place in its cloth. For a later patch, where its members are listed in the cloth's words.
    first_member: u32,
    member_count: u32,
    // Where each colour's first element lies in the cloth's words, and then the end of the last.
    first_color: u32,
    color_count: u32,
}

// An element of the benchmark's baseline, which has no patches. Ids count among the particles of all cloths.
struct ColoredElement {
    element: CompactElement,
    corners: vec3u,
    cloth: u32,
    wings: vec3u,
}

// An affine map whose translation is split into whole metres and the rest.
struct Pose {
    linear: mat3x3f,
    offset: vec3f,
    origin: vec3i,
}

// Moves a cloth as a whole, before the frame's steps.
struct Teleport {
    // The map to the world from points that are measured from `pivot`. Its origin becomes the cloth's.
    motion: Pose,
    // The same for the pieces that are torn off, which a wearer leaves behind.
    piece_motion: Pose,
    pivot: vec3i,
    slot: u32,
    // What all velocities gain once they have turned, as the cloth enters or leaves a vehicle's space.
    boost: vec3f,
    first_particle: u32,
    particle_count: u32,
}

// The words that a `Guide` takes.
const GUIDE_WORDS: u32 = 14u;

// The word of a `Guide` at which `freedom` starts.
const GUIDE_FREEDOM_WORD: u32 = 3u;

// The word of a `Guide` at which `max_distance` starts.
const GUIDE_MAX_DISTANCE_WORD: u32 = 4u;

// The word of a `Guide` at which `normal` starts.
const GUIDE_NORMAL_WORD: u32 = 5u;

// The word of a `Guide` at which `anchors` starts.
const GUIDE_ANCHORS_WORD: u32 = 8u;

// The word of a `Guide` at which `weights` starts.
const GUIDE_WEIGHTS_WORD: u32 = 10u;

// The most wind zones in one step. Every particle tests each.
const MOST_ZONES: u32 = 1024u;

// In m. Eddies repeat after this, so that their phase is exact at any cloth's origin.
const EDDY_PERIOD: i32 = 1024;

// The air's drag along a triangle, as a share of the drag across it.
const SKIN_FRICTION: f32 = 0.02;

// A plane wave in the wind.
struct Eddy {
    cycles_per_metre: vec3f,
    phase: f32,
    // The eddy's greatest velocity over the wind's speed.
    share: vec3f,
}

// A wind zone: a rounded box with a wind of its own.
struct Zone {
    rotation: vec4f,
    origin: vec3i,
    // The share of the global wind that the zone keeps out.
    shelter: f32,
    offset: vec3f,
    // One over the depth at which the zone has its full strength.
    per_fade: f32,
    half_size: vec3f,
    radius: f32,
    wind: vec3f,
    // `WORLD_SPACE`, or the space of the cloths that this copy of the zone is for.
    space: u32,
    // How a shelter moves in that space, in m/s and rad/s. It takes its air along.
    velocity: vec3f,
    spin: vec3f,
}

// The most attachments in one step. Those of 64 steps fit one of WebGPU's bindings.
const MOST_ATTACHMENTS: u32 = 16384u;

// The most terms that a step's attachments have together.
const MOST_TERMS: u32 = 131072u;

// The kind of attachment that joins two points of cloth.
const SEAM: u32 = 0u;

// The kind of attachment that draws a point to a goal.
const GRAB: u32 = 1u;

// The kind of attachment that is an external force on a point.
const FORCE: u32 = 2u;

// The kind of attachment whose terms are pins that pull on its body. Its goal is that body's centre of mass, and a
// term's share is the inverse mass that the pin has while the fabric is solved. `pins.wgsl` explains it.
const PINS: u32 = 3u;

// In m/s: how fast an attachment draws its ends together. Any faster, and a distant goal would crack the
// cloth like a whip.
const CLOSING_SPEED: f32 = 3.0;

// A constraint or a force on a weighted sum of particles, of any cloths.
struct AttachmentConstraint {
    // With `offset`, a grab's goal as the step begins.
    origin: vec3i,
    kind: u32,
    offset: vec3f,
    // How far the sum may be from the goal.
    line: f32,
    travel: vec3f,
    // Among the step's bodies: the one that carries the goal, or `NONE`.
    body: u32,
    // From that body's centre of mass to the goal.
    lever: vec3f,
    // In kg·m: the greatest force times the square of a substep, beyond which the cloth would only stretch.
    longest_pull: f32,
    force: vec3f,
    max_force: f32,
    first_term: u32,
    term_count: u32,
    // Among the step's attachments: the end of the run that shares no particle and no body with this one.
    color_end: u32,
}

// One particle of an attachment's sum.
struct AttachmentTerm {
    // The slot of the particle's cloth.
    slot: u32,
    // The particle's index in its cloth's solver order.
    particle: u32,
    // The particle's weight in the sum.
    share: f32,
}

// The most bodies that cloth can push at once.
const MOST_BODIES: u32 = 1024u;

// The words that the GPU keeps for each body's sums: impulse, moment, the mass that touched, and one spare.
const REACTION_WORDS: u32 = 8u;

// Tethers are springs, on which a body would bounce for ever. So it gives like a sandbag: for a moment it
// moves with this much more than the velocity that contacts give it. That takes energy and no momentum.
const BODY_GIVE: f32 = 1.5;

// How long a proxy offset's `recent` remembers. Swings with periods from this to `USUAL_SECONDS` are damped most.
const RECENT_SECONDS: f32 = 0.02;

// How long a proxy offset's `usual` remembers.
const USUAL_SECONDS: f32 = 0.15;

// A rigid body during one step. Vectors are in the world's axes.
struct Body {
    inverse_inertia: mat3x3f,
    inverse_mass: vec3f,
    slot: u32,
    // This and the next three vectors are the `ClothPush` that the body's engine has applied in this step.
    acceleration: vec3f,
    // Never zero, and new for each body that takes the slot.
    id: u32,
    angular_acceleration: vec3f,
    first_part: u32,
    shift: vec3f,
    part_count: u32,
    turn: vec3f,
    // In N·s: a unit of the body's summed impulses. Times `arm`, it is a unit of their moments.
    impulse_unit: f32,
    // From the body's centre of mass to its furthest point.
    arm: f32,
    // The most speed that an impulse gives the point where it acts, in 1/kg.
    mobility: f32,
}

// How far the solver's proxy of a body is ahead of the engine's body.
struct ProxyOffset {
    shift: vec3f,
    // The `id` of the body that left this record in the slot.
    id: u32,
    turn: vec3f,
    velocity: vec3f,
    spin: vec3f,
    // The velocity and the spin that contacts have given the proxy lately.
    recent: mat2x3f,
    // The running mean of `recent`.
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

// The most colliders in one step. The GPU's broad phase has a bit for each.
const MOST_COLLIDERS: u32 = 4096u;

// With no more colliders than this, testing each costs less than the broad phase.
const FEW_COLLIDERS: u32 = 4u;

// The kind of collider that is a half-space.
const PLANE: u32 = 0u;

// The kind of collider that is a box with rounded edges. A sphere and a capsule are such boxes of no width.
const ROUNDED_BOX: u32 = 1u;

// The kind of collider that is a tapered capsule.
const TAPERED: u32 = 2u;

// The kind of collider that is a mesh, and stops cloth from both sides.
const SHELL: u32 = 3u;

// The kind of collider that is a mesh, and stops cloth from outside.
const SOLID: u32 = 4u;

// The kind of collider that is a mesh whose vertices move, and keeps cloth in front of its faces.
const DEFORMING: u32 = 5u;

// In sizes: how far from a particle its triangles can be touched.
const TRIANGLE_REACH: f32 = 2.5;

// Thin fabric keeps this share of its particles' size from colliders.
const CLEARANCE_SHARE: f32 = 0.2;

// In m: the most clearance that `CLEARANCE_SHARE` gives.
const AMPLE_CLEARANCE: f32 = 0.002;

// In m/s. Cloth too near a face or a feature edge leaves no faster, since it keeps that speed.
const LEAVING_SPEED: f32 = 0.1;

// In m/s. A particle found inside a convex collider is moved out at this rate, and gains no velocity from it.
const EXIT_SPEED: f32 = 2.0;

// Three faces of a mesh make a corner. A path that still crosses one in the last pass is cancelled.
const FACE_PASSES: u32 = 3u;

// In m. A mesh's faces reach this far past their edges, so that rounding lets no path between two.
const SEAM_OVERLAP: f32 = 1e-5;

// A correction under this share of the clearance cannot take a path through another face.
const SETTLED_SHARE: f32 = 0.25;

// A feature edge's hard limit lies at this share of the clearance. The rest leaves a triangle room to tilt.
const HARD_LIMIT_SHARE: f32 = 0.25;

// The most leverage that a feature edge has on a corner. Beside a pin, a free corner would have to move
// endlessly far to move the closest point.
const GREATEST_LEVERAGE: f32 = 3.0;

// In m: a triangle that starts a substep nearer than this to a feature edge is on neither side of it.
const ON_EDGE_DISTANCE: f32 = 1e-7;

// A direction leads into the collider if no more than this is left of it once a feature edge's faces have turned it.
const LEAST_OUTWARD_SHARE: f32 = 0.1;

// In m: how far behind a deforming mesh's face cloth is brought back from, and the most clearance that
// `CLEARANCE_SHARE` gives there.
const RECOVERY_DEPTH: f32 = 0.02;

// In m/s²: the hardest that a deforming mesh pushes cloth which is behind its face, or in the outer part of the
// clearance. Fabric bears that without stretching, so cloth that its pins hold inside a body stays calm.
const RECOVERY_ACCELERATION: f32 = 200.0;

// The share of the clearance within which a deforming mesh stops cloth, however hard it is pulled.
const FIRM_SHARE: f32 = 0.5;

// A particle counts as behind a deforming face if its way from the face is within this cosine of straight back.
const BEHIND_COSINE: f32 = 0.7;

// The share of a particle's height over a deforming face by which that face counts as nearer, to break ties.
const ALIGNMENT_BONUS: f32 = 0.01;

// The rows of the GPU's collider buffer that a `SweptCollider` takes.
const COLLIDER_ROWS: u32 = 13u;

// The row of a `SweptCollider` that starts with `origin`.
const COLLIDER_ORIGIN_ROW: u32 = 1u;

// The row of a `SweptCollider` that starts with `offset`.
const COLLIDER_OFFSET_ROW: u32 = 2u;

// The row of a `SweptCollider` that starts with `travel`.
const COLLIDER_TRAVEL_ROW: u32 = 3u;

// The row of a `SweptCollider` that starts with `turn`.
const COLLIDER_TURN_ROW: u32 = 4u;

// The row of a `SweptCollider` that starts with `scale`.
const COLLIDER_SCALE_ROW: u32 = 5u;

// The row of a `SweptCollider` that starts with `low`.
const COLLIDER_LOW_ROW: u32 = 6u;

// The row of a `SweptCollider` that starts with `high`.
const COLLIDER_HIGH_ROW: u32 = 7u;

// The row of a `SweptCollider` that starts with `layers`.
const COLLIDER_LAYERS_ROW: u32 = 8u;

// The row of a `SweptCollider` that starts with `lever`.
const COLLIDER_LEVER_ROW: u32 = 9u;

// The row of a `SweptCollider` that starts with `phases`.
const COLLIDER_PHASES_ROW: u32 = 10u;

// The row of a `SweptCollider` that starts with `space`.
const COLLIDER_SPACE_ROW: u32 = 11u;

// The row of a `SweptCollider` that starts with `growth`.
const COLLIDER_GROWTH_ROW: u32 = 12u;

// A collider during one step. `colliders/buffer.wgsl` reads it row by row, and takes `rotation` to come first.
struct SweptCollider {
    // The rotation at the start of the step. `origin` and `offset` give the centre then.
    rotation: vec4f,
    origin: vec3i,
    kind: u32,
    offset: vec3f,
    // The coefficient of friction, or a negative number to use the fabric's. Read it by `friction_or`.
    friction: f32,
    travel: vec3f,
    radius: f32,
    // The step's rotation as axis times angle.
    turn: vec3f,
    // Triangles of this size or less need not meet the collider's feature edges.
    finest_edge_cell: f32,
    // The scale of the collider's BVHs as the step ends. For a rounded box, this is the half size.
    scale: vec3f,
    // Where the BVH of the feature edges begins. That of the faces follows it. A deforming mesh has only the latter.
    first_entry: u32,
    // With `high`, the box in the world that the collider sweeps in the step.
    low: vec3f,
    // How far any point of the surface moves, in m. For a plane, the point at its centre.
    sweep: f32,
    high: vec3f,
    // How much a tapered capsule narrows for each metre up. Its `radius` is the smaller one.
    slope: f32,
    layers: vec2u,
    // The slot of the body that the collider is a part of.
    body: u32,
    // The `arm` of the collider's body.
    arm: f32,
    // From the body's centre of mass to the collider's own centre.
    lever: vec3f,
    // The body's `impulse_unit`, or zero without a body.
    impulse_unit: f32,
    // Where a deforming mesh is among its three key shapes, from 0 to 2, as the step begins and as it ends.
    phases: vec2f,
    // In radians: the most that a joint of a deforming mesh turns in the step.
    joint_swing: f32,
    // The character that the collider is a part of, or `NO_WEARER`.
    wearer: u32,
    // `WORLD_SPACE`, or the space of the cloths that this copy of the collider is for.
    space: u32,
    // The collider's part of the frame's `TouchSums`, which is empty if no game listens. A cloth's is at its slot
    // modulo the count.
    first_touch: u32,
    touch_count: u32,
    // What a rigid mesh's `scale` gains in the step.
    growth: vec3f,
}

// The entries that a BVH's node takes.
const BVH_NODE_LENGTH: u32 = 2u;

// The entries of a node and a feature edge's four points. A node with children is longer.
const BVH_LONGEST_LEAF: u32 = 6u;

// The shapes that a deforming mesh has in a frame: as the steps begin, as they end, and as it is drawn.
const KEY_SHAPES: u32 = 3u;

// The most pairs of a collider and a cloth that a frame has sums for.
const MOST_TOUCHES: u32 = 8192u;

// The words of one pair's `TouchSums`. All are zero until the two touch.
const TOUCH_WORDS: u32 = 8u;

// Units of the summed impulse in one N·s. The sum has room for 65,536 N·s.
const TOUCH_IMPULSE_UNITS: f32 = 65536.0;

// Units of a touch's place in one metre.
const TOUCH_PLACE_UNITS: f32 = 1024.0;

// Added to those units, so that the furthest place either way is the greatest word.
const TOUCH_PLACE_BIAS: i32 = 1073741824;

// In m: the furthest from a collider's centre that a touch is told to be.
const FURTHEST_TOUCH: f32 = 1000000.0;

// The most particles or tiles in one slot of the hash that self-collision takes on.
const WORK_LIMIT: u32 = 512u;

// Parts of one cloth touch at this share of their distance at rest, if that is less than their size.
// Otherwise close ones would push each other apart for ever.
const REST_SHARE: f32 = 0.85;

// How far apart two discs keep where their cloths lie flat on each other, in sizes.
const DISC_THICKNESS: f32 = 0.18;

// How fast that grows with the squares of their curvatures, and with one less the cosine between them.
const DISC_SWELLING: f32 = 4.0;

// A disc's normal lags the cloth's by this many radians plus its curvature.
const LEAST_NORMAL_PLAY: f32 = 0.03;

// The most that it lags.
const GREATEST_NORMAL_PLAY: f32 = 0.15;

// A disc's curvature lags the cloth's by this share of that play.
const CURVATURE_PLAY_SHARE: f32 = 0.5;

// In sizes at rest: parts of one cloth that are nearer meet as spheres, since the fold between them can close within
// one step. At twice the distance they are discs in full.
const TIGHT_FOLD: f32 = 5.0;

// In s: the least time in which two discs may close the gap between them. One sweep cannot stop a whole layer
// within a disc's thickness.
const CUSHION_SECONDS: f32 = 0.04;

// In m/s: discs may always close at this speed, so that those at rest do not press on each other from afar.
const CUSHIONED_SPEED: f32 = 0.1;

// In sizes: how near a sewn particle comes to the others of its family. Their nearest lie further from the seam.
const SEAM_REACH: f32 = 0.6;

// In m/s: the fastest that particles which overlap part. It bounds the load that a contact bears.
const PARTICLE_PARTING_SPEED: f32 = 2.0;

// In m: particles that keep further apart than this part more slowly, in proportion. They bear little.
const PARTING_REACH: f32 = 0.04;

// In sizes: two discs that are this near to one plane have no sides to tell, and pass through each other. Otherwise
// the hems of an unpicked seam would hook together.
const COPLANAR_GAP: f32 = 0.02;

// In m/s: the parting speed of the largest particles, and of a new cloth, which may start out
// overlapping and must not burst apart.
const FIRST_PARTING_SPEED: f32 = 0.5;

// The least share of `recent_motion` that a substep forgets. Layers at rest creep in proportion to it.
const LEAST_FORGETTING: f32 = 0.002;

// The greatest share of `recent_motion` that a substep forgets. It keeps layers from springing back after a slide.
const MOST_FORGETTING: f32 = 0.02;

// How much more of `recent_motion` a substep forgets for each metre of it.
const FORGETTING_PER_METRE: f32 = 20.0;

// Units of the contact sums in one particle size. A sum has room for 128 sizes.
const CORRECTION_UNITS: f32 = 16777216.0;

// Units in the count of one contact. Between triangles, the corners share it.
const CONTACT_COUNT_UNITS: f32 = 1024.0;

// In sizes: further than any contact reaches.
const LONGEST_CORRECTION: f32 = 4.0;

// The share of its crowding that a particle keeps each substep. Any less, and contacts that come
// and go change its share of mass fast enough to shake a heap.
const CROWDING_MEMORY: f32 = 0.995;

// The most packs in a tile: one for each bit of a word.
const TILE_PACKS: u32 = 32u;

// The range of the GPU's neighbour lists, in particle sizes.
const LIST_RANGE: f32 = 1.5;

// The words of a particle's neighbour list: its length, and then the neighbours. A heap has about 10. A particle that
// has more loses no contact, but is an outlier in every substep.
const LIST_WORDS: u32 = 24u;

// The slots that each block adds to one hash table of particles.
const BLOCK_SLOTS: u32 = 128u;

// The packs that each block has room for. It is twice its own, since a tear's tiles begin anywhere.
const BLOCK_PACKS: u32 = 8u;

// The blocks whose slots each workgroup of `solve_contacts` clears.
const CLEARED_BLOCKS: u32 = 8u;

// The tiles that each block has room for: a small cloth's own, and one that a tear has added.
const BLOCK_TILES: u32 = 2u;

// For `Summary::search_bytes`: the bytes of a slot of the hash.
const SLOT_BYTES: u32 = 8u;

// The bytes of a tile that a search visits.
const TILE_BYTES: u32 = 112u;

// The bytes of a pack's box.
const PACK_BYTES: u32 = 48u;

// The bytes of a particle in a hash chain: its link, and its place in the hash.
const CHAINED_BYTES: u32 = 20u;

// The bytes of a particle that may touch another.
const PAIRED_BYTES: u32 = 48u;

// The further bytes of two that do: their memories, discs and flags, and their sums both ways.
const TOUCHING_BYTES: u32 = 112u;

// A pack's particles during one substep.
struct PackBox {
    // With `high`, the box in which they start.
    low: vec3f,
    // The largest of their sizes, or zero if none collides.
    size: f32,
    high: vec3f,
    // In m: the furthest that the motion of any is from `motion`.
    spread: f32,
    motion: vec3f,
}

// A tile during one step.
struct TileState {
    // With `high`, a box that meets that of every tile which this one can touch.
    low: vec3f,
    // The tile's level in the hash, or `NONE` while it is not in the table.
    level: u32,
    high: vec3f,
    // The next tile in its hash chain plus one.
    link: u32,
    cell: vec3i,
    cloth: u32,
    origin: vec3i,
    first_particle: u32,
    particle_count: u32,
    first_pack: u32,
    is_crowded: u32,
    // The velocity of the course that the tile's neighbour lists hold for.
    drift: vec3f,
    // Half the speed at which the course of any nearby tile passes that one, as the bits of a positive float.
    approach: atomic<u32>,
    // The mean velocity of the tile's cloth, and its `ClothState::approach`.
    cloth_drift: vec3f,
    cloth_approach: f32,
}

// What one of the hash tables of particles holds at each level.
struct ChainLevels {
    // One bit for each level that has particles.
    occupied: atomic<u32>,
    // One bit for each level that has outliers.
    with_outliers: atomic<u32>,
    // Each level's widest search, as the bits of a positive float, which order as it does.
    widest_search: array<atomic<u32>, HASH_LEVEL_COUNT>,
}

// What each block of particles adds to `Chains`. A slot is two words: its first entry plus one, and their number.
struct ChainBlock {
    // For each of the two tables of particles.
    particle_slots: array<atomic<u32>, 4u * BLOCK_SLOTS>,
    // One slot for each of the four tables of tiles.
    tile_slots: array<atomic<u32>, 8>,
    packs: array<PackBox, BLOCK_PACKS>,
    tiles: array<TileState, BLOCK_TILES>,
}

// The head of the buffer with self-collision's hash tables.
struct Chains {
    levels: array<ChainLevels, 2>,
    // For each table of tiles, one bit for each level that has some.
    tile_levels: array<atomic<u32>, 4>,
    // Whether any tile is crowded in this step. If not, the tables of particles stay empty.
    has_crowds: atomic<u32>,
    // The sums of `reactions.wgsl`. They lie here because `solve_patches` has no binding to spare.
    reactions: array<atomic<i32>, REACTION_WORDS * MOST_BODIES>,
    // The sums of `touches.wgsl`, which lie here for the same reason.
    touches: array<atomic<u32>, TOUCH_WORDS * MOST_TOUCHES>,
    blocks: array<ChainBlock>,
}

// In m. Pairs nearer than this at rest are one place, as at a seam that was not welded.
const SEAM_DISTANCE: f32 = 5e-5;

// In m: a pair that starts a substep nearer than this has no sides.
const TOUCHING_DISTANCE: f32 = 1e-6;

// In m/s. A pair of a surface that is within its reach parts no faster.
const SURFACE_PARTING_SPEED: f32 = 5.0;

// In m/s: how fast intersecting cloth is drawn apart.
const UNTANGLING_SPEED: f32 = 0.7;

// The longest gradient of an intersection's contour. That of an edge which grazes its triangle has no bound.
const STEEPEST_UNTANGLING: f32 = 8.0;

// The weight of the pull towards an edge's own cloth, beside the gradient of the intersection's contour.
const UNTANGLING_HOMING: f32 = 1.0;

// In lengths at rest. Pins that drag an edge further against cloth would only knot the two.
const GREATEST_STRETCH: f32 = 3.0;

// The most conservative advances that CCD takes for one pair.
const CCD_MOST_ADVANCES: u32 = 8u;

// The share of its separation that a pair may use in one conservative advance.
const CCD_ADVANCE_SHARE: f32 = 0.9;

// The share of its distance that a pair must keep if it starts below the floor. The rest allows for rounding.
const CCD_KEPT_SHARE: f32 = 0.9999;

// The separation at which conservative advancement gives up, as a share of the distance that the pair must keep.
const CCD_LEAST_ROOM: f32 = 0.01;

// The share of its reach that no substep may bring a pair within.
const CCD_FLOOR: f32 = 0.1;

// The share within which CCD's first round lets a pair come no nearer, whether or not it would cross.
// Without it a heap's weight presses its layers down to the floor, and impact zones freeze it. Pushing them
// back out as well would keep the heap shaking.
const CCD_SOFT_FLOOR: f32 = 0.4;

// The rounds of CCD in a substep: `CCD_PUSH_ROUNDS` that push, and the rest for impact zones to grow in.
const CCD_ROUNDS: u32 = 16u;

// The rounds of CCD that push impacts apart. Later ones form impact zones.
const CCD_PUSH_ROUNDS: u32 = 6u;

// In kg: what a pin weighs in an impact.
const PIN_MASS: f32 = 1000000000.0;

// How much more a particle weighs when a collider holds it, which keeps impact zones out of colliders.
const ON_COLLIDER_WEIGHT: f32 = 1000.0;

// An impact zone moves by whole units of this many to a metre, which add to positions without rounding.
const IMPACT_ZONE_UNITS: f32 = 2097152.0;

// The flag, for one step, of a particle of an edge or a triangle that intersects.
const INTERSECTING: u32 = 1u;

// The flag, for one step, of a particle that pins have dragged too far against cloth, and that may pass through it.
const TORN_LOOSE: u32 = 2u;

// The GPU's flag, for one step, of a particle that has been in an impact.
const HAD_IMPACT: u32 = 4u;

// The flag, for one step, of a sewn particle. Within a family, two edges or triangles that each have one pass.
const SEWN: u32 = 8u;

// A particle's way through the substep, on the GPU.
struct Trajectory {
    start: vec3f,
    inverse_mass: f32,
    motion: vec3f,
    // The round of CCD in which the particle's pairs must be checked again, or `NONE`.
    rerouted_for: u32,
    rest: vec3f,
    size: f32,
    origin: vec3i,
    // `INTERSECTING`, `TORN_LOOSE`, `HAD_IMPACT` and `SEWN`.
    step_flags: atomic<u32>,
    // The motion that the particle's triangles were hashed with.
    planned: vec3f,
    // In kg: the particle's mass as CCD weighs it.
    mass: f32,
    // Fixed-point sums of pushes, of an impact zone's motion, or of the pulls that untangle.
    sums: array<atomic<i32>, 4>,
    // The particle's parent in the union-find forest.
    parent: atomic<u32>,
    // The root of the impact zone that the particle moves with, or the particle itself.
    zone: u32,
    // Bits that last a substep; see `surface/state.wgsl`.
    substep_flags: atomic<u32>,
    // In a root: the bits of its impact zone's greatest mass.
    heaviest: atomic<u32>,
}

// A triangle in the GPU's broad phase. The shaders fill in all but `corners`, `cloth_tag` and `owned`.
struct SurfaceTriangle {
    corners: vec3u,
    // The cloth's slot plus one, so that cleared memory is vacant.
    cloth_tag: u32,
    // With `high`, the box around the triangle's planned path, grown by the cloth's thickness.
    low: vec3f,
    // The next triangle in its hash chain plus one.
    link: u32,
    high: vec3f,
    // The triangle's level in the hash, or `NONE` while it is not in the table.
    level: u32,
    origin: vec3i,
    // Three bits for the corners that the triangle stands for, and three for the edges that start at them.
    owned: u32,
}

// An impact of four particles, or an intersection of an edge and a triangle, which has five.
struct SurfaceHit {
    ids: vec4u,
    // Barycentric weights. An intersection has one for its edge, then three for its triangle.
    weights: vec4f,
    push: vec3f,
    fifth_id: u32,
}

// The head of the buffer that all surfaces share on the GPU: the broad phase's table and CCD's counters.
struct CcdState {
    // One bit for each level of the hash that has triangles.
    occupied: atomic<u32>,
    // Half the longest side of each level's boxes, as the bits of a positive float, which order as it does.
    widest: array<atomic<u32>, HASH_LEVEL_COUNT>,
    // The furthest that a trajectory ends from where it was planned to, as such bits too.
    deviation: atomic<u32>,
    member_count: atomic<u32>,
    impact_count: atomic<u32>,
    intersection_count: atomic<u32>,
    // Whether the last round found an impact.
    is_unsettled: u32,
    // The last round with more to check than one workgroup takes at once, since this word was read back.
    last_busy_round: atomic<u32>,
    // A bit for each island in which this round has found an impact.
    unsettled_islands: array<atomic<u32>, MOST_CLOTHS / 32u>,
    // A bit for each island in which some search gave up.
    unsure_islands: array<atomic<u32>, MOST_CLOTHS / 32u>,
    // For each of the table's slots, its first triangle plus one and their number. Then room to queue every triangle.
    // Then the members: the particles that have been in an impact in this substep.
    words: array<atomic<u32>>,
}

// The words that bind a vertex to its particle; `vertices.wgsl` lists them.
const BINDING_WORDS: u32 = 9u;

// The words for one corner of the triangle that a vertex is embedded in: its particle's binding, its barycentric
// weight, and three vectors in its frame.
const CORNER_WORDS: u32 = 11u;

// The words that bind a vertex to the triangle that it is embedded in.
const EMBEDDING_WORDS: u32 = 33u;

// The word of an embedding at which its `Guide` starts, if its first is `NONE`. Such a vertex follows anchors and not
// the cloth. The guide is in the mesh's own space, and the tangent follows it.
const POSED_GUIDE_WORD: u32 = 1u;

// The words with which the stencil of a vertex that smoothing added starts: three other vertices, and then their weights.
const PARENT_WORDS: u32 = 6u;

// The squared length under which the normals of the faces around a vertex have cancelled out.
const LEAST_NORMAL_SQUARED: f32 = 1e-12;

// What all drawings of a frame share.
struct DrawInputs {
    // 0 shows the start of the last step, and 1 its end.
    blend: f32,
    drawing_count: u32,
    block_count: u32,
}

// Words that one workgroup copies into one of the renderer's buffers.
struct WordCopy {
    first_read: u32,
    first_written: u32,
    count: u32,
}

// A mesh that is attached to a point of a cloth, and whose transform the GPU writes in this frame.
struct PlacedMesh {
    // The map to the world from the cloth's space, as that is drawn.
    world_from_space: Pose,
    // The mesh's pose at the point: in the triangle's frame if it `turns`, and otherwise in the space's axes.
    linear: mat3x3f,
    offset: vec3f,
    turns: u32,
    // The triangle's corners among the particles of all cloths, and the point's barycentric weights.
    corners: vec3u,
    slot: u32,
    weights: vec3f,
    // Where the rows of the mesh's transform lie in the renderer's buffer of instances.
    first_row: u32,
    // A point of the space that is near the cloth, from which `world_from_space` takes its points.
    pivot: vec3i,
}

// One mesh whose vertices the GPU writes in this frame.
struct Drawn {
    world_from_local: Pose,
    local_from_world: mat3x3f,
    // Blocks of vertices, and of particles, are numbered across all drawings.
    first_block: u32,
    vertex_count: u32,
    first_vertex_word: u32,
    // The words of one vertex.
    stride: u32,
    // The word of a vertex at which its tangent starts, or `NONE`.
    tangent_offset: u32,
    first_word: u32,
    first_particle: u32,
    slot: u32,
    particle_count: u32,
    // Where the cloth's guides lie in the solver's words. This and the indices below may be `NONE`.
    first_guide: u32,
    first_pose: u32,
    simulated_share: f32,
    first_embedding: u32,
    // Where the morph target that this frame shows lies in `morphs`.
    shown_target: u32,
    // Where the other morph target lies.
    idle_target: u32,
    // No frame has drawn these vertices yet.
    is_new: u32,
    // The cloth takes no steps, and is shown as its last one left it.
    is_idle: u32,
    // Where the colliders that the cloth is drawn clear of lie among those of all drawings.
    first_collider: u32,
    collider_count: u32,
    // In m: the fabric's thickness.
    thickness: f32,
    // `CpuVertexWriter::above` explains this and `wall_normal`.
    floor_normal: vec3f,
    // Where the maps from the mesh to the world lie among the poses, for the vertices that follow anchors.
    first_anchor: u32,
    wall_normal: vec3f,
    // `DrawingLayout` explains this and `first_added`.
    first_stencil: u32,
    first_added: u32,
}

// The levels of the GPU's hash, one for each bit of a word.
const HASH_LEVEL_COUNT: u32 = 32u;

// Threads in a workgroup of the hash.
const HASH_THREADS: u32 = 256u;

// Threads in a workgroup of the prefix sum.
const SCAN_THREADS: u32 = 256u;

// Values that one thread of the prefix sum takes at a time.
const SCAN_PER_THREAD: u32 = 4u;

// A point as the shaders read it. Two points are adjacent when they are no further apart than the
// longer of their ranges.
struct HashPoint {
    // The position, measured from `origin`.
    position: vec3f,
    // How far the point reaches, up to 2,048. Zero leaves it out.
    range: f32,
    // A whole-number offset, which keeps far points precise.
    origin: vec3i,
    // Not read by the hash.
    padding: u32,
}

// The `HashSizes` of one hash, which explains the fields.
struct HashInputs {
    points: u32,
    slots: u32,
    pairs: u32,
    work_limit: u32,
}

// What the hash holds at each level.
struct HashLevels {
    // One bit for each level that has points.
    occupied: atomic<u32>,
    // The bits of each level's longest range. Positive floats order as their bits do.
    longest_range: array<atomic<u32>, HASH_LEVEL_COUNT>,
}

// The values that one dispatch of the prefix sum takes.
struct ScanLevel {
    first: u32,
    count: u32,
    // Where the total of each block goes.
    first_total: u32,
    // The blocks that a workgroup takes in turn. With more than one, it is the only workgroup.
    run: u32,
}
