//! Runs the CPU solver without an app. The benchmark uses it too.

mod colliders;
mod meshes;
mod world;

pub use colliders::{floor, limb, sphere};
pub use meshes::Mesh;
pub use world::{DENSITY, GRAVITY, Rig, STEP_SECONDS, SelfCollision};
