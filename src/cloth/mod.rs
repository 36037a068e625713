//! Cloth, from what users author to what is drawn. Each folder uses only those before it:
//! `authoring`, `build`, `solver`, `present`, `lifecycle`.

pub(crate) mod authoring;
mod build;
pub(crate) mod lifecycle;
mod node;
pub(crate) mod present;
pub(crate) mod problem;
mod solver;

use bevy::{asset::AssetEventSystems, camera::visibility::VisibilitySystems, prelude::*};

use crate::spatial_hash::gpu::{GpuSpatialHashPlugin, compute_limits};
use authoring::*;
use lifecycle::*;
use present::{ClothReadback, DrawFrame, SnapshotInbox};
use problem::ClothError;
use solver::SolverFrame;

/// Simulates and draws every [`Cloth`].
#[derive(Default)]
#[non_exhaustive]
pub struct ClothPlugin;

/// The cloth's systems, in the order that a frame runs them.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ClothSystems {
    /// In `PreUpdate`: fills [`ClothReadback`] and [`ClothStats`] with what the GPU sent back.
    Receive,
    /// In `FixedLast`: counts a step, and notes where the tick left colliders and anchors.
    Tick,
    /// In `PostUpdate`, after transforms propagate: builds the cloths that are new or changed.
    Build,
    /// In `PostUpdate`, before culling: hands the frame's steps to the GPU, and updates bounds and
    /// [`ClothStatus`]. Changes made after this apply from the next frame.
    Queue,
    /// In the render world's `RenderGraph`, before any camera: runs the steps and writes the
    /// meshes.
    Simulate,
}

impl Plugin for ClothPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<GpuSpatialHashPlugin>() {
            app.add_plugins(GpuSpatialHashPlugin);
        }
        app.register_type::<Cloth>()
            .register_type::<Fabric>()
            .register_type::<Pins>()
            .register_type::<SelfCollision>()
            .register_type::<ClothCollider>()
            .register_type::<ClothParticles>()
            .register_type::<ClothConstraints>()
            .register_type::<ClothReadback>()
            .register_type::<ClothSettings>()
            .add_message::<ClothError>()
            .init_resource::<ClothSettings>()
            .init_resource::<ClothClock>()
            .init_resource::<ClothStats>()
            .init_resource::<LastValidSettings>()
            .init_resource::<OngoingProblems>()
            .init_resource::<Poses>()
            .init_resource::<SolverLink>()
            .init_resource::<SnapshotInbox>()
            .init_resource::<SolverFrame>()
            .init_resource::<DrawFrame>();

        app.configure_sets(
            PostUpdate,
            (
                // The meshes made here must be announced in time to be drawn in this frame.
                ClothSystems::Build.after(TransformSystems::Propagate).before(AssetEventSystems),
                ClothSystems::Queue.before(VisibilitySystems::CalculateBounds),
            )
                .chain(),
        )
        .add_systems(PreUpdate, (receive_snapshots, update_stats).in_set(ClothSystems::Receive))
        .add_systems(
            RunFixedMainLoop,
            note_poses_before_ticks.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
        )
        .add_systems(
            FixedLast,
            (tick_clock, note_poses_after_tick).chain().in_set(ClothSystems::Tick),
        )
        .add_systems(
            PostUpdate,
            (
                (stop_cloths, start_cloths).in_set(ClothSystems::Build),
                (queue_steps, queue_drawing, forget_ended_problems)
                    .chain()
                    .in_set(ClothSystems::Queue),
            ),
        );
    }

    fn finish(&self, app: &mut App) {
        if let Some(limits) = compute_limits(app) {
            app.insert_resource(Arenas::new(&limits));
            node::add_node(app);
        }
    }
}
