//! The inspector, through its panel and the mouse.

mod overlays;
mod painting;
mod panel;
mod saving;

use tempfile::TempDir;

use super::BACKEND;
use crate::desk::Desk;

fn desk() -> (Desk, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Desk::new(BACKEND, folder.path()), folder)
}
