//! Real-time cloth for Bevy: XPBD on the GPU or the CPU, with self-collision through a spatial hash.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_drape::prelude::*;
//!
//! fn main() {
//!     App::new()
//!         .add_plugins((DefaultPlugins, ClothPlugin::default()))
//!         .add_systems(Startup, spawn)
//!         .run();
//! }
//!
//! fn spawn(mut commands: Commands, mut materials: ResMut<Assets<StandardMaterial>>) {
//!     commands.spawn((
//!         Cloth::sheet(Vec2::new(1.0, 1.5), UVec2::new(30, 45)),
//!         Pins::edge(Vec3::Y),
//!         MeshMaterial3d(materials.add(Color::WHITE)),
//!     ));
//!     commands.spawn((ClothCollider::sphere(0.3), Transform::from_xyz(0.0, 0.0, -0.2)));
//! }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Make a cloth | [`Cloth`], or [`ClothParticles`] and [`ClothConstraints`] |
//! | Say what it is and what holds it | [`Fabric`], [`Pins`], [`Pressure`], [`SelfCollision`] |
//! | Dress a character | [`Pins::auto`], [`ClothMotion`], [`ClothTeleport`], [`ClothGuide`], [`FitClothColliders`], [`ClothWearer`] |
//! | Paint it | [`PinMask`], [`ClothPaint`] |
//! | Swing hair and tails by their bones | [`ClothChains`] |
//! | Draw more, or simulate more, than its mesh | [`ClothDetail`], [`ClothParts`] |
//! | Put things in its way | [`ClothCollider`], [`ClothLayers`] |
//! | Touch it | [`ClothRayCast`], [`ClothGrab`], [`ClothForces`], [`ClothSeam`] |
//! | Hang things on it, and hear what touches it | [`ClothAttachment`], [`ReportClothContacts`] |
//! | Have it push and pull rigid bodies | The feature `avian`, or [`ClothBody`]; [`ClothRole`] |
//! | Take it along in a vehicle | [`WindZone::shelter`] |
//! | Tear or cut it | [`Fabric::strength`], [`ClothCut`], [`ClothTorn`] |
//! | Save it | [`TakeClothSnapshot`], [`RestoreClothSnapshot`] |
//! | Record it, and play it back with no solver | [`ClothRecorder`], [`ClothRecording`], [`ClothPlayback`] |
//! | Set gravity and wind, or pause | [`ClothSettings`], [`WindZone`], [`ClothClock`] |
//! | Learn where it is | [`ClothReadback`], [`ClothInfo`] |
//! | Learn what went wrong | [`ClothError`], [`ClothStatus`] |
//! | Choose where it runs, and see what it costs | [`ClothBackend`], [`ClothThreads`], [`ClothStats`], [`ClothDiagnosticsPlugin`] |
//! | Spend less on cloth that is still, unseen or distant | [`ClothSleep`], [`ClothLod`], [`ClothActivity`] |
//! | Order your systems | [`ClothSystems`] |
//!
//! The default feature `gpu` adds the GPU solver; without it the crate needs no renderer.
//! The default feature `circles` adds the module `voronoi`, a second plugin that collides 2D circles.
//! The default feature `gltf` makes cloth of the glTF nodes whose custom properties ask for it.
//! The feature `avian` has Avian's colliders act on cloth, and cloth on its bodies.
//! The feature `picking` has Bevy's mesh picking hit cloth where it is.
//! The feature `inspector` adds the module `inspector`, which edits, paints and saves cloth in the running game.

mod cloth;
#[cfg(feature = "gpu")]
mod gpu_util;
#[cfg(feature = "inspector")]
pub mod inspector;
mod integrations;
mod plugin;
pub mod spatial_hash;
mod util;
#[cfg(feature = "circles")]
pub mod voronoi;

#[cfg(feature = "baseline")]
pub use cloth::solver::gpu::step::ClothBaseline;
pub use cloth::{
    components::*,
    diagnostics::ClothDiagnosticsPlugin,
    playback::{ClothPlayback, ClothPlaybackParts, ClothPlaybackTemplate},
    query::{ClothHit, ClothRayCast},
    recording::{ClothRecorded, ClothRecording, RecordingError},
    runtime::ClothClock,
    snapshot::{ClothSnapshot, ClothSnapshotTaken, RestoreClothSnapshot, TakeClothSnapshot},
};
pub use drape_core::frame::ClothStage;
#[cfg(feature = "gltf")]
pub use integrations::gltf::ClothProperties;
pub use plugin::ClothPlugin;

/// Has the whole examples in these pages compiled with the others.
#[cfg(all(doctest, feature = "avian", feature = "inspector"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/inspector.md")]
#[doc = include_str!("../docs/recipes.md")]
struct Pages;

/// The types that most programs need.
pub mod prelude {
    #[cfg(feature = "gltf")]
    #[doc(no_inline)]
    pub use crate::ClothProperties;
    #[cfg(feature = "circles")]
    #[doc(no_inline)]
    pub use crate::voronoi::{
        CircleBody, CircleContactEnded, CircleContactStarted, CircleDetector, CircleError,
        CircleLayers, CircleSensor, CircleSettings, CircleSystems, CircleThreads, CircleVelocity,
        CircleWorld, FixedCircle, FixedSegment, VoronoiCirclesPlugin,
    };
    #[doc(no_inline)]
    pub use crate::{
        ChainJoin, Cloth, ClothActivity, ClothAttachment, ClothBackend, ClothBudget, ClothChains,
        ClothClock, ClothCollider, ClothColliderShape, ClothConstraints, ClothContactEnded,
        ClothContactStarted, ClothCut, ClothDetail, ClothError, ClothForces, ClothGrab,
        ClothGravityScale, ClothGuide, ClothHit, ClothInfo, ClothLayers, ClothLod, ClothMotion,
        ClothPaint, ClothPart, ClothParticles, ClothParts, ClothPlugin, ClothPoint, ClothProblem,
        ClothRayCast, ClothReadback, ClothRole, ClothSeam, ClothSettings, ClothSleep,
        ClothSnapshot, ClothSnapshotTaken, ClothStats, ClothStatus, ClothSubsteps, ClothSystems,
        ClothTeleport, ClothThreads, ClothTimeScale, ClothTorn, ClothWearer, Fabric,
        FitClothColliders, Link, PinMask, PinRegion, Pins, Pressure, ReportClothContacts,
        RestoreClothSnapshot, SelfCollision, TakeClothSnapshot, WindZone, WindZoneShape,
    };
    #[doc(no_inline)]
    pub use crate::{
        ClothPlayback, ClothPlaybackParts, ClothRecorded, ClothRecorder, ClothRecording,
    };
}
