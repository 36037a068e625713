//! What the solver and the mesh need of a cloth whose rest data has changed. Any thread can make it.

use drape_core::frame::PackedCloth;

use crate::cloth::{
    components::{ClothInfo, ClothProblem},
    rest::RestData,
    runtime::{FinishedMesh, VertexBinding, WholeMesh},
    solver::{PreparedCloth, Preparer},
};

pub(super) struct Repacked {
    pub packed: PackedCloth,
    pub info: ClothInfo,
    /// For each of the cloth's meshes, or for none.
    pub redrawn: Vec<FinishedMesh>,
    /// Without this the backend rearranges only what has changed.
    pub prepared: Option<PreparedCloth>,
}

/// The cloth's meshes from before any tear.
pub(super) fn wholes_of(binding: Option<&VertexBinding>) -> Vec<WholeMesh> {
    binding.iter().flat_map(|it| it.iter()).map(|it| it.whole.clone()).collect()
}

impl Repacked {
    /// `wholes` is empty unless the meshes are to be opened anew.
    pub fn new(
        rest: &RestData,
        wholes: Vec<WholeMesh>,
        preparer: Preparer,
    ) -> Result<Self, ClothProblem> {
        let (packed, info) = (rest.pack(), rest.info());
        let corners = if wholes.is_empty() { Vec::new() } else { rest.drawn_corners(&info) };
        let redrawn =
            FinishedMesh::all_of(wholes, rest, &packed.solver_index_of, &corners, preparer)?;
        Ok(Self { packed, info, redrawn, prepared: None })
    }
}
