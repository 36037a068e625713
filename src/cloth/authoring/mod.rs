//! The components and resources that users set. All are plain reflected data, so scenes can hold
//! them; their type paths are pinned to the crate root so that moving a module breaks no file.

mod backend;
mod cloth;
mod collider;
mod fabric;
mod particles;
mod pins;
mod settings;
mod templates;

pub use backend::*;
pub use cloth::*;
pub use collider::*;
pub use fabric::*;
pub use particles::*;
pub use pins::*;
pub use settings::*;
pub use templates::*;
