//! The tests that both backends must pass. `main.rs` includes this twice, under their names.

mod bad_input;
mod building;
mod colliders;
mod drawing;
mod full_size;
mod meshes;
mod physics;
mod pins;
mod real_meshes;
mod scene_files;
mod self_collision;
mod sharing;
mod timing;

use bevy_drape::ClothBackend;

const BACKEND: ClothBackend = match module_path!().as_bytes() {
    b"cloth::cpu" => ClothBackend::Cpu,
    b"cloth::gpu" => ClothBackend::Gpu,
    _ => panic!("the module is named after no backend"),
};
