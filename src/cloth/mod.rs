//! Cloth, from what users author to what is drawn. Each module uses only those before it:
//! `problem`, `authoring`, `build`, `solver`, `present`, `snapshot`, `embedded`, `lifecycle`, `node`, `diagnostics`.

// The backends share their records, of which some fields only the GPU reads.
#![cfg_attr(not(feature = "gpu"), allow(dead_code))]

mod colliders;
pub(crate) mod components;
pub(crate) mod diagnostics;
pub(crate) mod embedded;
pub(crate) mod lifecycle;
#[cfg(feature = "gpu")]
mod node;
pub(crate) mod present;
pub(crate) mod rest;
pub(crate) mod snapshot;
pub(crate) mod solver;
mod wind;

use bevy::{asset::AssetEventSystems, camera::visibility::VisibilitySystems, prelude::*};
use components::*;
use lifecycle::*;
use snapshot::ClothSnapshotTaken;
use wind::Weather;

/// The cloth's systems, in the order that a frame runs them.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ClothSystems {
    /// In `PreUpdate`: chooses the backend, and fills [`ClothReadback`] and [`ClothStats`] with
    /// what the GPU sent back.
    Receive,
    /// In `FixedFirst`: sets each [`ClothPush`].
    Push,
    /// In `FixedLast`: counts a step, and notes where the tick left colliders and anchors.
    Tick,
    /// In `PostUpdate`, after transforms propagate: builds the cloths that are new or changed, and
    /// tears, cuts and restores those that run.
    Build,
    /// In `PostUpdate`, before culling: hands the frame's steps to the backend, and updates bounds
    /// and [`ClothStatus`]. The CPU takes them here, and fills [`ClothReadback`] and the meshes.
    /// Changes made after this apply from the next frame.
    Queue,
    /// In the render world's `RenderGraph`, before any camera: the GPU takes the steps and writes
    /// the meshes.
    Simulate,
}

pub(crate) fn add_systems(app: &mut App) {
    app.register_type::<Cloth>()
        .register_type::<Fabric>()
        .register_type::<Pins>()
        .register_type::<PinMask>()
        .register_type::<ColorsArePaint>()
        .register_type::<embedded::EmbeddedAssets>()
        .register_type::<embedded::SavedTies>()
        .register_type::<ClothGuide>()
        .register_type::<ClothSkin>()
        .register_type::<ClothMotion>()
        .register_type::<ClothTeleport>()
        .register_type::<ClothDetail>()
        .register_type::<FitClothColliders>()
        .register_type::<SelfCollision>()
        .register_type::<ClothCollider>()
        .register_type::<ClothLayers>()
        .register_type::<Pressure>()
        .register_type::<WindZone>()
        .register_type::<ClothParticles>()
        .register_type::<ClothConstraints>()
        .register_type::<ClothReadback>()
        .register_type::<ClothSettings>()
        .register_type::<ClothSleep>()
        .register_type::<ClothLod>()
        .register_type::<ClothGrab>()
        .register_type::<ClothSeam>()
        // Saved scenes hold these too, and Bevy registers them only under `reflect_auto_register`.
        .register_type::<(Name, Transform, Visibility, ChildOf, Children, Mesh3d)>()
        .add_message::<ClothError>()
        .add_message::<ClothCut>()
        .add_message::<ClothTorn>()
        .add_message::<ClothSnapshotTaken>()
        .init_resource::<Bodies>()
        .init_resource::<Weather>()
        .init_resource::<Rewind>()
        .init_resource::<ClothSettings>()
        .init_resource::<ClothSleep>()
        .init_resource::<ClothClock>()
        .init_resource::<ClothStats>()
        .init_resource::<LastValidSettings>()
        .init_resource::<OngoingProblems>()
        .init_resource::<Poses>()
        .init_resource::<ColliderMeshes>()
        .init_resource::<ClothBackend>()
        .init_resource::<ClothThreads>()
        .init_resource::<Backend>()
        .init_resource::<crate::cloth::solver::Cpu>()
        .init_resource::<crate::cloth::solver::Frame>();

    app.configure_sets(
        PostUpdate,
        (
            ClothSystems::Build.after(TransformSystems::Propagate),
            // The meshes made and written must be announced in time to be drawn in this frame.
            ClothSystems::Queue
                .before(AssetEventSystems)
                .before(VisibilitySystems::CalculateBounds),
        )
            .chain(),
    )
    .add_systems(PreUpdate, (choose_backend, note_visibility).chain().in_set(ClothSystems::Receive))
    .add_systems(
        RunFixedMainLoop,
        note_poses_before_ticks.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
    )
    .add_systems(PostUpdate, embedded::unpack_assets.before(TransformSystems::Propagate))
    .add_systems(FixedFirst, plan_pushes.in_set(ClothSystems::Push))
    .add_systems(
        FixedLast,
        (stamp_shoves, tick_clock, note_poses_after_tick).chain().in_set(ClothSystems::Tick),
    )
    .add_systems(
        PostUpdate,
        (
            (
                (stop_cloths, fit_colliders, take_teleports),
                (read_collider_meshes, start_cloths, repin_cloths, restore_snapshots, tear_cloths)
                    .chain(),
            )
                .chain_ignore_deferred()
                .in_set(ClothSystems::Build),
            (
                hold_sewn_cloths,
                queue_steps,
                finish_rewind,
                step_on_cpu,
                take_snapshots,
                update_bounds,
                draw_on_cpu.after(VisibilitySystems::VisibilityPropagate),
                forget_ended_problems,
            )
                .chain()
                .in_set(ClothSystems::Queue),
        ),
    );
}

#[cfg(feature = "gpu")]
pub(crate) fn connect_renderer(app: &mut App) {
    if app.get_sub_app(bevy::render::RenderApp).is_some() {
        let alternate =
            motion_vectors::alternate_morphs.after(take_snapshots).before(update_bounds);
        app.add_systems(PostUpdate, alternate.in_set(ClothSystems::Queue));
    }
    if gpu::find_gpu(app) {
        crate::spatial_hash::gpu::add_pipelines(app);
        node::add_node(app);
    }
}
