//! Files that are dropped on the window, or on its web page.

use std::path::{Path, PathBuf};

use bevy::{asset::io::embedded::EmbeddedAssetRegistry, ecs::message::MessageCursor, prelude::*};

use crate::own_files::OwnFile;

/// A file's path within what was dropped, and its bytes.
pub type DroppedFile = (PathBuf, Vec<u8>);

/// Takes what has been dropped.
#[derive(Default)]
pub struct Drops {
    messages: MessageCursor<FileDragAndDrop>,
    /// Each drop gets a folder of its own, or the asset server would give the last file of that name again.
    count: u32,
    /// The files of the last drop, which the asset server reads from memory.
    held: Vec<PathBuf>,
}

impl Drops {
    /// The file that was dropped since the last call, dressed by its nodes' names, or why it cannot be opened.
    pub fn take(&mut self, world: &World) -> Option<Result<OwnFile, String>> {
        #[cfg(feature = "web")]
        if let Some(files) = crate::page::take_dropped_files() {
            return Some(self.hold(world, files));
        }
        let paths = self.messages.read(world.get_resource()?).filter_map(|it| match it {
            FileDragAndDrop::DroppedFile { path_buf, .. } => Some(path_buf),
            _ => None,
        });
        // A model may come with its textures.
        let path = paths.min_by_key(|it| !is_gltf(it))?;
        Some(OwnFile::new(path).map(OwnFile::dressed_by_names))
    }

    /// Opens the glTF file among `files`, which come from a page and so have no place on a disk.
    pub fn hold(&mut self, world: &World, files: Vec<DroppedFile>) -> Result<OwnFile, String> {
        self.count += 1;
        let folder = PathBuf::from(format!("dropped/{}", self.count));
        let (name, bytes) = files.iter().find(|it| is_gltf(&it.0)).ok_or(
            "that is no glTF file; drop a .glb, or a .gltf with its .bin and its textures",
        )?;
        let file = OwnFile::in_memory(folder.join(name), bytes)?;
        let memory = world.resource::<EmbeddedAssetRegistry>();
        for path in self.held.drain(..) {
            memory.remove_asset(&path);
        }
        for (name, bytes) in files {
            let path = folder.join(name);
            memory.insert_asset(path.clone(), &path, bytes);
            self.held.push(path);
        }
        Ok(file.dressed_by_names())
    }
}

fn is_gltf(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("glb") || it.eq_ignore_ascii_case("gltf"))
}
