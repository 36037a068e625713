//! What `bevy_drape`'s examples and tests share. It uses the crate's public API alone.

pub mod grid;
pub mod headless;
pub mod measure;
pub mod model;
pub mod output;
pub mod scenes;
pub mod studio;
