//! Fetches the mesh assets that cloths and colliders are made from.

use bevy::{asset::LoadState, ecs::system::SystemParam, prelude::*};

use crate::cloth::components::ClothProblem;

#[derive(SystemParam)]
pub(crate) struct MeshSource<'w> {
    meshes: Option<Res<'w, Assets<Mesh>>>,
    server: Option<Res<'w, AssetServer>>,
}

impl MeshSource<'_> {
    /// Whether the app has mesh assets at all.
    pub fn exists(&self) -> bool {
        self.meshes.is_some()
    }

    pub fn is_loading(&self, handle: &Handle<Mesh>) -> bool {
        self.server.as_ref().is_some_and(|it| it.load_state(handle).is_loading())
    }

    /// `None` while the mesh is not among the assets.
    pub fn read(&self, handle: &Handle<Mesh>) -> Result<Option<&Mesh>, ClothProblem> {
        let unusable = |cause: &str| Err(ClothProblem::UnusableMesh(cause.into()));
        let Some(meshes) = &self.meshes else {
            return unusable("the app has no mesh assets; add `AssetPlugin` and `MeshPlugin`");
        };
        match (meshes.get(handle), self.server.as_ref().map(|it| it.load_state(handle))) {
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
}
