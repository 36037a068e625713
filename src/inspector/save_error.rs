//! The error of a save.

use std::path::PathBuf;

/// Why a save left a file unwritten. Its text names the cause and the remedy.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("cannot save {}: {cause}", path.display())]
pub struct SaveError {
    pub(super) path: PathBuf,
    pub(super) cause: String,
}
