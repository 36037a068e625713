//! Which stages a step has.

use drape_core::{
    abi::{ClothParams, SHELL, StepInputs},
    frame::SolverFrame,
};

/// The stages that some cloth of a step needs.
#[derive(Clone, Copy)]
pub(crate) struct NeededStages {
    pub self_collides: bool,
    pub has_gas: bool,
    pub has_surface: bool,
    has_meshes: bool,
}

impl NeededStages {
    pub fn of(frame: &SolverFrame, step: &StepInputs) -> Self {
        let any =
            |needs: fn(&ClothParams) -> bool| frame.cloths_of(step).any(|it| needs(&it.params));
        Self {
            self_collides: any(|it| it.self_collides != 0),
            has_gas: any(ClothParams::is_inflated),
            has_surface: any(ClothParams::has_surface),
            has_meshes: frame.colliders_of(step).iter().any(|it| it.kind >= SHELL),
        }
    }

    /// Whether `solve_patches` can end the substeps. `advance.wgsl` says why not always.
    pub fn can_fuse(self) -> bool {
        !(self.has_gas || self.has_surface || self.has_meshes)
    }

    /// Whether it does. The baseline, which solves `by_color`, has no patches.
    pub fn is_fused(self, by_color: bool) -> bool {
        self.can_fuse() && !by_color
    }
}
