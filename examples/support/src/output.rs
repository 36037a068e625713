//! Writes a file whole or not at all.

use std::{io::Write, path::Path};

use tempfile::{Builder, NamedTempFile};

/// Fails now if [`write_whole`] would fail later for want of a folder or of permission.
pub fn check_writable(path: &Path) -> Result<(), String> {
    if path.is_dir() {
        return Err(format!("cannot write {}: it is a folder; name a file", path.display()));
    }
    draft_beside(path).map(drop)
}

/// Replaces the file in one move, so a failure leaves the old one as it was.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let mut draft = draft_beside(path)?;
    let written = draft.write_all(bytes).and_then(|()| draft.as_file().sync_all());
    let written = written.and_then(|()| Ok(draft.persist(path)?));
    written.map(drop).map_err(|error| format!("cannot write {}: {error}", path.display()))
}

fn draft_beside(path: &Path) -> Result<NamedTempFile, String> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Opening it ourselves gives it a file's usual permissions, and not a temporary one's.
    let draft = Builder::new().make_in(folder, |name| std::fs::File::create_new(name));
    draft.map_err(|error| {
        format!("cannot write {}: {}; check its folder", path.display(), error.kind())
    })
}
