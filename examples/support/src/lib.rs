//! What `bevy_drape`'s examples and tests share. It uses the crate's public API alone.

#[cfg(feature = "renderer")]
pub mod actors;
#[cfg(feature = "renderer")]
pub mod arguments;
pub mod banner;
pub mod circles;
pub mod crowd;
#[cfg(feature = "renderer")]
pub mod exhibits;
#[cfg(feature = "renderer")]
pub mod games;
pub mod grid;
pub mod headless;
pub mod layering;
pub mod level;
pub mod measure;
#[cfg(feature = "renderer")]
pub mod model;
#[cfg(feature = "renderer")]
pub mod output;
#[cfg(feature = "renderer")]
pub mod own_files;
#[cfg(feature = "page")]
pub mod page;
pub mod props;
pub mod scenes;
#[cfg(feature = "renderer")]
pub mod studio;
#[cfg(feature = "renderer")]
pub mod text;
pub mod theory;
pub mod timing;
#[cfg(all(feature = "renderer", not(target_arch = "wasm32")))]
pub mod watching;
#[cfg(feature = "renderer")]
pub mod window;
