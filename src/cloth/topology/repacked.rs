//! What the solver and the mesh need of a cloth whose rest data has changed. Any thread can make it.

use bevy::prelude::*;
use drape_core::frame::PackedCloth;

use crate::cloth::{
    components::{ClothInfo, ClothProblem},
    rest::{Drawing, RestData},
    solver::{PreparedCloth, Preparer},
};

pub(super) struct Repacked {
    pub packed: PackedCloth,
    pub info: ClothInfo,
    /// The mesh, opened along the cloth's tears, and its drawing.
    pub redrawn: Option<(Mesh, Drawing)>,
    /// Without this the backend rearranges only what has changed.
    pub prepared: Option<PreparedCloth>,
}

impl Repacked {
    /// `whole` has the mesh and the drawing from before any tear, if those are to be opened anew.
    pub fn new(
        rest: &RestData,
        slot: u32,
        whole: Option<(&Mesh, &Drawing)>,
        preparer: Preparer,
    ) -> Result<Self, ClothProblem> {
        let (packed, info) = (rest.pack(slot), rest.info());
        let redraw = |(mesh, drawing): (&Mesh, &Drawing)| {
            let (mesh, mut drawing) = drawing.torn(
                mesh,
                &rest.vertex_particles,
                &rest.drawn_corners(&info),
                &rest.baked,
                &packed.solver_index_of,
                rest.world_from_local,
            )?;
            (preparer.drawing)(&mut drawing, &mesh);
            Ok::<_, ClothProblem>((mesh, drawing))
        };
        let redrawn = whole.map(redraw).transpose()?;
        Ok(Self { packed, info, redrawn, prepared: None })
    }
}
