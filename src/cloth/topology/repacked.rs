//! What the solver and the mesh need of a cloth whose rest data has changed. Any thread can make it.

use std::{cell::LazyCell, sync::Arc};

use bevy::prelude::*;
use drape_core::frame::PackedCloth;

use crate::cloth::{
    components::{ClothInfo, ClothProblem},
    rest::{Drawing, RestData},
    runtime::{VertexBinding, WholeMesh},
    solver::{PreparedCloth, Preparer},
};

pub(super) struct Repacked {
    pub packed: PackedCloth,
    pub info: ClothInfo,
    /// For each of the cloth's meshes, or for none.
    pub redrawn: Vec<Redrawn>,
    /// Without this the backend rearranges only what has changed.
    pub prepared: Option<PreparedCloth>,
}

/// A mesh that is opened along the cloth's tears.
pub(super) struct Redrawn {
    pub whole: WholeMesh,
    pub mesh: Mesh,
    pub drawing: Arc<Drawing>,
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
        let corners = LazyCell::new(|| rest.drawn_corners(&info));
        let redraw = |whole: WholeMesh| {
            let (mesh, mut drawing) =
                whole.drawing.torn(&whole.drawn, &corners, rest, &packed.solver_index_of)?;
            (preparer.drawing)(&mut drawing, &mesh);
            Ok(Redrawn { whole, mesh, drawing: drawing.into() })
        };
        let redrawn = wholes.into_iter().map(redraw).collect::<Result<_, ClothProblem>>()?;
        drop(corners);
        Ok(Self { packed, info, redrawn, prepared: None })
    }
}
