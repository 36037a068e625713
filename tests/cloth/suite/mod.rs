//! The tests that both backends must pass. `main.rs` includes this twice, under their names.

mod bad_input;
mod building;
mod characters;
mod colliders;
mod diagnostics;
mod drawing;
mod effort;
mod fabrics;
mod full_size;
mod gameplay;
mod gas;
mod inspector;
mod layers;
mod mesh_colliders;
mod meshes;
mod physics;
mod pins;
pub mod real_meshes;
mod ridges;
mod robustness;
mod scene_files;
mod self_collision;
mod settling;
mod sharing;
mod surface;
mod tablecloth;
mod timing;
mod wind;

use bevy_drape::ClothBackend;

const BACKEND: ClothBackend = match module_path!().as_bytes() {
    b"cloth::cpu" => ClothBackend::Cpu,
    b"cloth::gpu" => ClothBackend::Gpu,
    _ => panic!("the module is named after no backend"),
};
/// Software Vulkan is so slow that some scenes are smaller there.
const ON_GPU: bool = matches!(BACKEND, ClothBackend::Gpu);
