//! Writes the scene file and the paint files, each whole or not at all.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use bevy::prelude::*;

use super::{ClothInspector, SaveError, scene::gather};

const EXTENSION: &str = ".scn.ron";
/// Tells the files that a save may replace from those that hold someone's other work.
const MARK: &str = "// Saved by bevy_drape's inspector";

#[derive(Resource)]
pub(super) struct AssetFolder(PathBuf);

impl AssetFolder {
    pub fn of(app: &App) -> Self {
        #[cfg(not(target_arch = "wasm32"))]
        let base = bevy::asset::io::file::FileAssetReader::get_base_path();
        #[cfg(target_arch = "wasm32")]
        let base = PathBuf::new();
        let plugins = app.get_added_plugins::<AssetPlugin>();
        Self(base.join(plugins.first().map_or("assets", |it| &it.file_path)))
    }
}

pub(super) fn save_if_asked(world: &mut World) {
    let inspector = world.resource::<ClothInspector>();
    if !inspector.wants_saving {
        return;
    }
    let name = inspector.file.trim().to_owned();
    let ending = if name.to_lowercase().ends_with(EXTENSION) { "" } else { EXTENSION };
    let path = world.resource::<AssetFolder>().0.join(format!("{name}{ending}"));
    let result = match name.is_empty() || name.ends_with(std::path::is_separator) {
        true => Err("it has no name; give it one".into()),
        false => save(world, &path),
    };
    let result = result.map_err(|cause| SaveError { path: path.clone(), cause });
    let left_out = result.clone().unwrap_or_default();
    left_out.iter().for_each(|it| warn!("{} leaves out, of {it}", path.display()));
    let result = result.and_then(|_| save_paint(world));
    let mut inspector = world.resource_mut::<ClothInspector>();
    (inspector.wants_saving, inspector.left_out) = (false, left_out);
    inspector.last_save = Some(match result {
        Ok(paint_files) => {
            inspector.paint_files = paint_files;
            Ok(path)
        }
        Err(error) => {
            error!("The cloth inspector {error}");
            Err(error)
        }
    });
}

/// Writes the scene to `path`, and gives what it left out.
fn save(world: &mut World, path: &Path) -> Result<Vec<String>, String> {
    let replaceable = &mut world.resource_mut::<ClothInspector>().into_inner().replaceable;
    let is_expected = replaceable.replace(path.into()).is_some_and(|it| it == path);
    match fs::read(path) {
        Ok(old) if !String::from_utf8_lossy(&old).contains(MARK) => {
            return Err("the inspector did not write the file that is there; choose another name, or delete it".into());
        }
        Ok(_) if !is_expected => {
            return Err(
                "it holds an earlier save; save again to replace that, or choose another name"
                    .into(),
            );
        }
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(unwritable(error)),
        _ => {}
    }
    let (scene, left_out) = gather(world)?;
    let text = scene.serialize(&world.resource::<AppTypeRegistry>().read());
    let text = text.map_err(|error| format!("{error}; register that type with the app"))?;
    let text = format!("{MARK}, which may replace it.\n{text}\n");
    write_whole(path, text.as_bytes()).map_err(unwritable)?;
    Ok(left_out)
}

/// Writes the paint files of the glTF scenes that were painted, and gives those that changed.
#[cfg(feature = "gltf")]
fn save_paint(world: &mut World) -> Result<Vec<PathBuf>, SaveError> {
    let folder = world.resource::<AssetFolder>().0.clone();
    let drafts = super::paint_files::draft_paint_files(world, &folder)?;
    let write = |draft: super::paint_files::Draft| {
        let failure = |error| SaveError { path: draft.path.clone(), cause: unwritable(error) };
        write_whole(&draft.path, draft.text.as_bytes()).map_err(failure)?;
        // The loaded scene has the old paint, and no watcher knows of a file that is new.
        world.resource::<AssetServer>().reload(draft.gltf);
        Ok(draft.path)
    };
    drafts.into_iter().map(write).collect()
}

#[cfg(not(feature = "gltf"))]
fn save_paint(_: &mut World) -> Result<Vec<PathBuf>, SaveError> {
    Ok(Vec::new())
}

fn unwritable(error: io::Error) -> String {
    format!("{}; check its name and its folder", error.kind())
}

/// A draft beside the file takes its place in one move, once it is on the disk.
fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let folder = path.parent().ok_or(ErrorKind::InvalidFilename)?;
    fs::create_dir_all(folder)?;
    // Opening it ourselves gives it a file's usual permissions, and not a temporary one's.
    let mut draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
