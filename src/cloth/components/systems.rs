//! The sets that users order their systems by.

use bevy::prelude::*;

/// The cloth's systems, in the order that a frame runs them.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ClothSystems {
    /// In `PreUpdate`: chooses the backend, and fills [`ClothReadback`](crate::ClothReadback) and
    /// [`ClothStats`](crate::ClothStats) with what the GPU has sent back by then.
    Receive,
    /// In `FixedFirst`: sets each [`ClothPush`](crate::ClothPush).
    Push,
    /// In `FixedLast`: counts a step, and notes where the tick left colliders and anchors.
    Tick,
    /// In `PostUpdate`, after transforms propagate: builds the cloths that are new or changed, and
    /// tears, cuts and restores those that run.
    Build,
    /// In `PostUpdate`, before culling: hands the frame's steps to the backend, and updates bounds
    /// and [`ClothStatus`](crate::ClothStatus). The CPU takes them here, and fills
    /// [`ClothReadback`](crate::ClothReadback) and the meshes. Whatever else the GPU has sent back is taken in too.
    /// Changes made after this apply from the next frame.
    Queue,
    /// In the render world's `RenderGraph`, before any camera: the GPU takes the steps and writes
    /// the meshes.
    Simulate,
}
