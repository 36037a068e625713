//! The CPU solver against closed forms and invariants, without an app.

mod colliders;
mod determinism;
mod motion;
mod rig;
mod scenes;
mod self_collision;
