//! The integration tests, in one program because each program links Bevy again. They run a real
//! `App`, on the GPU with the real shaders, and fail where there is no adapter.

mod backend_features;
mod backends;
mod blender;
mod characters;
mod cpu_solver;
mod desk;
mod drape_command;
mod files;
mod gallery;
mod geometry;
mod gpu_solver;
mod inspector_files;
mod intersections;
mod mesh_files;
mod own_files;
mod paint_files;
mod platform;
mod recordings;
mod released;
mod rig;
mod saved_looks;
mod scene_values;
mod spatial_hash;
mod windows;

#[path = "../common/mod.rs"]
mod common;
#[path = "suite/mod.rs"]
mod cpu;
#[expect(clippy::duplicate_mod)]
#[path = "suite/mod.rs"]
mod gpu;
