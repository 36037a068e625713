//! The integration tests, in one program because each program links Bevy again. They run the real
//! shaders through a real `App`, and fail where there is no adapter.

mod bad_input;
mod colliders;
mod drape_command;
mod drawing;
mod full_size;
mod meshes;
mod physics;
mod pins;
mod real_meshes;
mod rig;
mod scene_files;
mod self_collision;
mod sharing;
mod spatial_hash;
mod timing;
mod windows;
