//! Fetches the mesh assets that cloths and colliders are made from.

use bevy::{asset::LoadState, prelude::*};

use crate::cloth::components::ClothProblem;

/// `None` while the mesh loads.
pub(super) fn read_mesh<'a>(
    handle: &Handle<Mesh>,
    meshes: Option<&'a Assets<Mesh>>,
    server: Option<&AssetServer>,
) -> Result<Option<&'a Mesh>, ClothProblem> {
    let unusable = |cause: &str| Err(ClothProblem::UnusableMesh(cause.into()));
    let Some(meshes) = meshes else {
        return unusable("the app has no mesh assets; add `AssetPlugin` and `MeshPlugin`");
    };
    match (meshes.get(handle), server.map(|it| it.load_state(handle))) {
        (None, Some(LoadState::Failed(error))) => {
            unusable(&format!("{error}; check the path and the file"))
        }
        (None, _) if *handle == Handle::default() => unusable(
            "its handle is the default one, as a mesh made in code is once saved in a scene; load \
             the mesh from a file",
        ),
        (mesh, _) => Ok(mesh),
    }
}
