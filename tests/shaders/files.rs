//! Finds the crate's source files.

use std::{
    fs,
    path::{Path, PathBuf},
};

pub fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The files under `folder` that have this extension.
pub fn files_of(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let files = paths.flat_map(|it| if it.is_dir() { files_of(&it, extension) } else { vec![it] });
    files.filter(|it| it.extension().is_some_and(|it| it == extension)).collect()
}
