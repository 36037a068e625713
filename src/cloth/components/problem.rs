//! What can be wrong with a cloth, in words that name the remedy.

use bevy::prelude::*;

/// Written, and logged, once when a problem starts. Everything else keeps running.
#[derive(Message, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ClothError {
    /// The entity at fault, or `None` if it is no single one.
    pub entity: Option<Entity>,
    /// The cause. Its text also names the remedy.
    pub problem: ClothProblem,
}

/// The cause of a [`ClothError`].
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ClothProblem {
    /// There is nothing to simulate.
    #[error("it is empty; give it a mesh with a triangle that has area, or fill `ClothParticles`")]
    Empty,
    /// The mesh is made of lines or points.
    #[error(
        "its mesh is made of lines or points; use triangles, or fill `ClothParticles` and \
         `ClothConstraints` to make a rope or net"
    )]
    NotTriangles,
    /// The mesh cannot be had, or its data cannot be read.
    #[error("its mesh cannot be used: {0}")]
    UnusableMesh(String),
    /// A position is NaN or infinite.
    #[error(
        "the position of vertex {vertex} is NaN or infinite; repair the mesh or `ClothParticles`"
    )]
    NotFinite {
        /// The vertex, or the particle of a cloth filled by hand.
        vertex: u32,
    },
    /// The cloth is far too small or too large for `f32`.
    #[error("its area is {area} m², and must be from 1 mm² to 10,000 km²; scale it to metres")]
    OutOfScale {
        /// In m².
        area: f32,
    },
    /// A number is outside its range.
    #[error("`{field}` is {value}; set it to {expected}")]
    InvalidValue {
        /// The type and field that hold the number.
        field: &'static str,
        /// What it is.
        value: f32,
        /// What it may be.
        expected: &'static str,
    },
    /// A pin, point, triangle or link names a vertex that does not exist.
    #[error("{what} names vertex {index}, but there are only {count}; use an index below that")]
    IndexOutOfRange {
        /// What holds the index.
        what: &'static str,
        /// The index.
        index: u32,
        /// How many vertices there are.
        count: u32,
    },
    /// A particle has neither a given mass nor a triangle to take one from.
    #[error(
        "particle {particle} has no mass; give `ClothParticles::masses` one entry for each particle"
    )]
    MissingMass {
        /// The first such particle.
        particle: u32,
    },
    /// A pin region holds no vertex. The cloth runs without it.
    #[error(
        "a region of its `Pins` holds no vertex; regions are in the mesh's own coordinates, before \
         its `Transform`"
    )]
    NothingPinned,
    /// [`Pins::gather`](crate::Pins::gather) is set for pins that are no edge.
    #[error(
        "its pins are gathered, but do not lie along a line of a cloth with triangles; pin one straight \
         edge, and add any other pins with `Pins::and`"
    )]
    NoEdgeToGather,
    /// The cloth is open, and its material culls front faces. The cloth keeps running.
    #[error(
        "its material culls front faces, so one side of it is invisible; leave `cull_mode` at its default"
    )]
    SingleSided,
    /// The pins' paint is missing, or of no use.
    #[error("its pins are painted, but {0}")]
    UnusablePaint(&'static str),
    /// The properties of a glTF node are at fault. The text names the file and the node.
    #[error("{0}")]
    BadProperty(String),
    /// A mesh or a material within a scene file is damaged. The rest of it is used.
    #[error("in its scene file, {0}; repair the file, or save it again")]
    BadScene(String),
    /// A root of [`ClothChains`](crate::ClothChains) is at fault. Its bones keep to their animation.
    #[error("{0}")]
    UnusableChain(String),
    /// The entity that pins follow is gone. The pins stay where it last was.
    #[error(
        "its pins follow {anchor}, which is despawned or has no usable `Transform`, so they stay \
         where they are; attach them to a living entity"
    )]
    AnchorLost {
        /// The entity that the pins followed.
        anchor: Entity,
    },
    /// The cloth has [`Pressure`](crate::Pressure) and holds no volume. It runs without the gas.
    #[error(
        "it has `Pressure`, but its mesh is open or holds no volume; close every hole and turn all \
         faces the same way, or remove the component"
    )]
    NotClosed,
    /// The entity's global transform is not finite, has a zero scale, or cannot be computed.
    #[error(
        "its global transform is unusable; give it and each ancestor a finite `Transform` with no \
         zero scale"
    )]
    InvalidTransform,
    /// The device has no room.
    #[error(
        "it needs {needed} {what}, and all cloths together can have {limit} on this device; use a \
         coarser mesh or fewer cloths"
    )]
    TooLarge {
        /// What ran out.
        what: &'static str,
        /// How many this cloth asks for.
        needed: u64,
        /// How many the device holds in all.
        limit: u64,
    },
    /// There is no room for this collider, which cloth passes through.
    #[error("all colliders together can have {limit} {what}; use fewer or simpler ones")]
    TooManyObstacles {
        /// What ran out.
        what: &'static str,
        /// How many there is room for.
        limit: u64,
    },
    /// Some bodies get no push, though they still move cloth.
    #[error("cloth can push {limit} bodies at once; keep fewer near it, or make some kinematic")]
    TooManyBodies {
        /// How many there is room for.
        limit: u32,
    },
    /// A limit is reached, and this one is left out.
    #[error("there can be {limit} {what} at once, and this one is left out; use fewer")]
    TooMany {
        /// What ran out.
        what: &'static str,
        /// How many there is room for.
        limit: u32,
    },
    /// Self-collision passed its work limit and skipped a crowded place. The cloth keeps running.
    #[error(
        "over {limit} particles crowd one place, and their contacts are skipped; \
         lower `Fabric::thickness`, or stop crushing the cloth"
    )]
    ContactsCut {
        /// The most particles that one search takes on.
        limit: u32,
    },
    /// Particles moved too far in one substep for self-collision to follow. The cloth keeps running.
    #[error(
        "parts of it move so fast that self-collision may miss contacts; raise \
         `ClothSettings::substeps`, or move its anchor more gently"
    )]
    TooFast,
    /// In `SelfCollision::Surface`, an edge of it passes through a triangle, or is pressed on cloth at three
    /// times its length and so was let through. The cloth keeps running, and works itself free where
    /// it can.
    #[error(
        "it passes through cloth, or is stretched so far that it may, and will work itself free if \
         it can; start it clear of all cloth, and keep pins from dragging it through any"
    )]
    Intersecting,
    /// A substep of `SelfCollision::Surface` could not be shown to be free of crossings, so all
    /// cloth in that mode stood still for it. The cloth keeps running.
    #[error(
        "it was held still for a moment, because some cloth is crushed too hard to keep it from \
         crossing otherwise; raise `ClothSettings::substeps`"
    )]
    HeldStill,
    /// Cloth sheds work to keep to the [`ClothBudget`](crate::ClothBudget).
    #[error(
        "cloth takes more time than a frame has, so the least visible runs coarser or slower until there is room; use \
         fewer particles or `ClothLod`, or set `ClothBudget`"
    )]
    Overloaded,
    /// A frame had more ticks than its steps have room for.
    #[error(
        "a frame had over {limit} ticks, and cloth left out the rest; lower the `max_delta` or the speed of \
         `Time<Virtual>`"
    )]
    TicksDropped {
        /// The steps that fit in a frame.
        limit: u32,
    },
    /// The cloth turned NaN or infinite, or passed 1,000 km/s. It starts again, still, in its animated pose.
    #[error(
        "it has blown up, and was restarted; use less extreme fabric and forces, or more \
         `ClothSettings::substeps`"
    )]
    BlownUp,
    /// A snapshot was refused, and the cloth is as it was.
    #[error("its snapshot was not restored: {0}")]
    BadSnapshot(SnapshotError),
    /// A recording is shorter than its [`ClothRecorder`](crate::ClothRecorder) asked. What came before is kept.
    #[error("its recording has ended early: {0}")]
    RecordingEnded(&'static str),
    /// A [`ClothRecorder`](crate::ClothRecorder) gives no recording.
    #[error("it is not recorded: {0}")]
    NotRecorded(String),
    /// The recording of a [`ClothPlayback`](crate::ClothPlayback) cannot be had, or does not fit its parts.
    #[error("its recording cannot be played: {0}")]
    UnusableRecording(String),
    /// `ClothBackend::Gpu` was asked for, and there is no GPU with compute shaders.
    #[error(
        "there is no GPU with compute shaders; choose `ClothBackend::Auto` or `Cpu`, or run with the \
         `gpu` feature on Vulkan, Metal, DirectX 12 or WebGPU, and add `DefaultPlugins` before \
         `ClothPlugin`"
    )]
    NoGpu,
    /// `ClothBackend::Gpu` was asked for, and the GPU would not compile a kernel. The text has its name
    /// and the compiler's message.
    #[error(
        "the GPU rejected a shader; choose `ClothBackend::Auto` or `Cpu`, or update the graphics \
         driver. The kernel was {0}"
    )]
    ShaderRejected(String),
}

/// Why a [`ClothSnapshot`](crate::ClothSnapshot) cannot be read or restored.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// The bytes are something else.
    #[error("the data is not a cloth snapshot; pass the bytes of `ClothSnapshot::to_bytes`")]
    NotASnapshot,
    /// The end is missing.
    #[error("it is truncated to {length} bytes; load the whole of it, or an earlier save")]
    Truncated {
        /// The bytes that there are.
        length: usize,
    },
    /// The snapshot has changed since it was written, or holds a cloth that had blown up.
    #[error("it is damaged; load an earlier save")]
    Damaged,
    /// A later release wrote it.
    #[error(
        "it has version {version} of the format, and this release reads up to {supported}; update \
         bevy_drape"
    )]
    LaterVersion {
        /// The snapshot's version.
        version: u32,
        /// The latest version that can be read.
        supported: u32,
    },
    /// The snapshot was taken of a cloth of another shape, scale or detail.
    #[error(
        "it was taken of another mesh, with {particles} particles; restore it to a cloth of the same \
         mesh, scale and detail"
    )]
    OtherMesh {
        /// How many that cloth had when whole.
        particles: u32,
    },
}

/// Passes finite values of which `is_valid` approves.
pub(crate) fn check_value(
    field: &'static str,
    value: f32,
    is_valid: bool,
    expected: &'static str,
) -> Result<(), ClothProblem> {
    if value.is_finite() && is_valid {
        Ok(())
    } else {
        Err(ClothProblem::InvalidValue { field, value, expected })
    }
}

pub(crate) fn check_positive(field: &'static str, value: f32) -> Result<(), ClothProblem> {
    check_value(field, value, value > 0.0, "a finite number above zero")
}

pub(crate) fn check_not_negative(field: &'static str, value: f32) -> Result<(), ClothProblem> {
    check_value(field, value, value >= 0.0, "a finite number, zero or more")
}

pub(crate) fn check_share(field: &'static str, value: f32) -> Result<(), ClothProblem> {
    check_value(field, value, (0.0..=1.0).contains(&value), "a number from 0 to 1")
}

pub(crate) fn check_finite(field: &'static str, vector: Vec3) -> Result<(), ClothProblem> {
    vector.to_array().into_iter().try_for_each(|it| check_value(field, it, true, "finite numbers"))
}

pub(crate) fn check_index(
    what: &'static str,
    index: u32,
    count: usize,
) -> Result<(), ClothProblem> {
    if (index as usize) < count {
        Ok(())
    } else {
        Err(ClothProblem::IndexOutOfRange { what, index, count: count as u32 })
    }
}
