//! Runs the examples and reads their pictures, for both test programs.

#[cfg(target_os = "linux")]
pub mod desktop;

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use bevy::{
    asset::RenderAssetUsages,
    image::{CompressedImageFormats, ImageSampler, ImageType},
    prelude::*,
};

/// One of the examples, which `cargo test` builds beside this program.
pub fn example(name: &str) -> Command {
    let folder: PathBuf = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().into();
    let program =
        folder.join("examples").join(name).with_extension(std::env::consts::EXE_EXTENSION);
    assert!(program.exists(), "{} is missing; run `cargo build --examples`", program.display());
    Command::new(program)
}

pub fn pixels_of(png: &Path) -> Vec<[u8; 3]> {
    let (bytes, kind) = (std::fs::read(png).unwrap(), ImageType::Extension("png"));
    let image = Image::from_buffer(
        &bytes,
        kind,
        CompressedImageFormats::NONE,
        true,
        ImageSampler::Default,
        RenderAssetUsages::all(),
    );
    image.unwrap().data.unwrap().chunks(4).map(|it| [it[0], it[1], it[2]]).collect()
}
