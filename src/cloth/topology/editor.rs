//! Changes a running cloth's rest data, and has the solver and the mesh go on from that.

use std::sync::Arc;

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    prelude::*,
};
use drape_core::{
    bake::{BakedCloth, Slit},
    topology::TensionGauge,
};

use crate::cloth::{
    components::{ClothCut, ClothInfo, ClothProblem, ClothReadback},
    rest::RestData,
    runtime::{
        ClothClock, Measurement, Progress, SolverCloth, StateReadbacks, VertexBinding, Warnings,
        publish_readback,
    },
    solver::{Backend, StateReadback},
};

/// A skin may stretch a cloth that is put in its pose, which must not tear it before it has relaxed for this many
/// steps.
const STEPS_TO_RELAX: u64 = 5;

/// What a cloth keeps towards its next tear.
#[derive(Component, Default)]
pub(crate) struct Tearing {
    /// Cuts that wait to learn where the particles are, each with the first ticket that serves it.
    pub pending_cuts: Vec<(u64, ClothCut)>,
    /// The first step whose tension has not had its chance to tear the cloth.
    pub next_gauging: u64,
    /// The tension gauge: `None` until it is needed after each change.
    pub(super) gauge: Option<TensionGauge>,
}

impl Tearing {
    /// Keeps a cloth that is put in its pose after `steps` steps from tearing until it has relaxed.
    pub fn relax_from(&mut self, steps: u64) {
        self.next_gauging = steps + STEPS_TO_RELAX;
    }
}

/// All of a cloth that an edit touches.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Editable {
    pub entity: Entity,
    pub cloth: &'static mut SolverCloth,
    pub rest: &'static mut RestData,
    pub progress: &'static mut Progress,
    pub measurement: &'static mut Measurement,
    pub readbacks: &'static mut StateReadbacks,
    pub warnings: &'static mut Warnings,
    pub tearing: &'static mut Tearing,
    binding: Option<&'static mut VertexBinding>,
    info: &'static mut ClothInfo,
    public: Option<&'static mut ClothReadback>,
}

impl EditableItem<'_, '_> {
    /// Brings the cloth's `ClothReadback` in line with its triangles.
    pub fn publish(&mut self, readback: &StateReadback) {
        if let Some(public) = &mut self.public {
            publish_readback(readback, &self.cloth.packed, public);
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct TopologyEditor<'w> {
    pub clock: Res<'w, ClothClock>,
    backend: ResMut<'w, Backend>,
}

impl TopologyEditor<'_> {
    /// [`Backend::awaits_handover`].
    pub fn awaits_handover(&self) -> bool {
        self.backend.awaits_handover
    }

    /// [`StateReadbacks::take_current`].
    pub fn take_readback(&mut self, target: &mut EditableItem) -> Option<StateReadback> {
        target.readbacks.take_current(
            target.entity,
            &target.cloth,
            &mut self.backend,
            self.clock.now,
        )
    }

    /// Makes `slits` all that the cloth has, if the result passes `check`; or changes nothing.
    pub fn tear_to(
        &mut self,
        target: &mut EditableItem,
        slits: &[Slit],
        check: impl FnOnce(&BakedCloth) -> Result<(), ClothProblem>,
    ) -> Result<(), ClothProblem> {
        let before = target.rest.baked.tears.slits.clone();
        if before == slits {
            return check(&target.rest.baked);
        }
        target.tearing.gauge = None;
        target.rest.baked.tear_to(slits);
        (check(&target.rest.baked).and_then(|()| self.repack(target, true)))
            .inspect_err(|_| target.rest.baked.tear_to(&before))
    }

    /// Has the cloth go on with `rest`, which differs only in its pins; or changes nothing.
    pub fn replace_rest_data(
        &mut self,
        target: &mut EditableItem,
        rest: RestData,
    ) -> Result<(), ClothProblem> {
        target.tearing.gauge = None;
        let former = std::mem::replace(&mut *target.rest, rest);
        self.repack(target, false).inspect_err(|_| *target.rest = former)
    }

    /// Has the cloth go on as its rest data now says, or changes nothing.
    fn repack(
        &mut self,
        target: &mut EditableItem,
        has_new_tears: bool,
    ) -> Result<(), ClothProblem> {
        let rest = &*target.rest;
        let (mut packed, info) = (rest.pack(target.cloth.slot()), rest.info());
        let preparer = self.backend.solver_or_problem()?.preparer();
        let redraw = |binding: &VertexBinding| {
            let (mesh, mut drawing) = binding.whole_drawing.torn(
                &binding.whole_mesh,
                &rest.vertex_particles,
                &rest.drawn_corners(&info),
                &rest.baked,
                &packed.solver_index_of,
                rest.world_from_local,
            )?;
            (preparer.drawing)(&mut drawing, &mesh);
            Ok::<_, ClothProblem>((mesh, drawing))
        };
        let redrawn =
            target.binding.as_deref().filter(|_| has_new_tears).map(redraw).transpose()?;
        let drawing = redrawn.as_ref().map(|(_, drawing)| drawing);
        target.cloth.make_room(
            &packed,
            target.binding.as_deref_mut(),
            drawing,
            &self.backend.arenas,
        )?;

        self.backend.solver_or_problem()?.repack(target.cloth.id, &mut packed, &rest.baked.facets);
        (target.cloth.packed, *target.info) = (Arc::new(packed), info);
        target.progress.disturb(self.clock.steps());
        target.tearing.next_gauging = self.clock.now.step + 1;
        if let (Some(binding), Some((mesh, drawing))) = (&mut target.binding, redrawn) {
            (binding.drawing, binding.new_mesh) = (Arc::new(drawing), Some(mesh));
        }
        Ok(())
    }
}
