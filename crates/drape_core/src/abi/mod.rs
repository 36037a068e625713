//! The records and constants that both backends read. Units are SI, and a particle's position is measured from its
//! cloth's origin.
//!
//! Each is declared once, in a `shared!` block. The shaders' copy, `src/gpu_util/abi.wgsl` in `bevy_drape`, is
//! generated from those. After a change here, run `DRAPE_WRITE_ABI=1 cargo test --test shaders abi`.

mod attachments;
mod blocks;
mod bodies;
mod bvh;
mod cloth;
mod colliders;
mod constraints;
mod contacts;
mod declare;
mod drawing;
mod fabric;
mod guide;
mod islands;
mod maths;
mod pace;
mod particles;
mod pose;
mod spatial_hash;
mod step;
mod surface;
mod tiles;
mod touches;
pub mod wgsl;
mod wind;

pub use attachments::*;
pub use blocks::*;
pub use bodies::*;
pub use bvh::*;
pub use cloth::*;
pub use colliders::*;
pub use constraints::*;
pub use contacts::*;
pub use drawing::*;
pub use fabric::*;
pub use guide::*;
pub use islands::*;
pub use maths::*;
pub use pace::*;
pub use particles::*;
pub use pose::*;
pub use spatial_hash::*;
pub use step::*;
pub use surface::*;
pub use tiles::*;
pub use touches::*;
pub use wind::*;

/// Everything that the shaders can import from `bevy_drape::abi`.
pub fn shared_items() -> Vec<wgsl::Item> {
    let subjects = [
        maths::items(),
        particles::items(),
        blocks::items(),
        pace::items(),
        islands::items(),
        cloth::items(),
        step::items(),
        fabric::items(),
        constraints::items(),
        pose::items(),
        guide::items(),
        wind::items(),
        attachments::items(),
        bodies::items(),
        colliders::items(),
        bvh::items(),
        touches::items(),
        contacts::items(),
        tiles::items(),
        surface::items(),
        drawing::items(),
        spatial_hash::items(),
    ];
    subjects.into_iter().flatten().collect()
}
