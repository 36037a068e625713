//! The tests that both backends must pass. `main.rs` includes this twice, under their names.

mod bad_input;
mod building;
mod characters;
mod colliders;
mod diagnostics;
mod drawing;
mod effort;
mod entities;
mod fabrics;
mod folds;
mod full_size;
mod gameplay;
mod gas;
mod gathers;
mod hems;
mod inspector;
mod layers;
mod lighting;
mod lips;
mod mesh_colliders;
mod meshes;
mod outside;
mod physics;
mod pins;
pub mod real_meshes;
mod recording;
mod ridges;
mod robustness;
mod scales;
mod scene_files;
mod self_collision;
mod settling;
mod sharing;
mod substeps;
mod surface;
mod tablecloth;
mod thin_layers;
mod timing;
mod vehicles;
mod wind;

use bevy_drape::ClothBackend;

use crate::rig::is_set;

const BACKEND: ClothBackend = match module_path!().as_bytes() {
    b"cloth::cpu" => ClothBackend::Cpu,
    b"cloth::gpu" => ClothBackend::Gpu,
    _ => panic!("the module is named after no backend"),
};
/// For what the backends differ in by design. No limit may depend on it.
const ON_GPU: bool = matches!(BACKEND, ClothBackend::Gpu);

/// Chooses between two sizes of a scene, which is held to the same limits in both. Software Vulkan has time
/// for the small one, unless `DRAPE_LONG` is set. `DRAPE_SMALL` gives that one to the CPU too.
fn sized<T>(full: T, small: T) -> T {
    if is_set("DRAPE_SMALL") || (ON_GPU && !is_set("DRAPE_LONG")) { small } else { full }
}
