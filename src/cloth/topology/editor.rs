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

use super::{
    first_cut::FirstCut,
    repacked::{Repacked, wholes_of},
};
use crate::cloth::{
    components::{ClothBudget, ClothCut, ClothInfo, ClothProblem, ClothReadback, ClothTorn},
    rest::RestData,
    runtime::{
        ClothClock, FinishedMesh, FrameEntry, Measurement, Progress, SolverCloth, StateReadbacks,
        VertexBinding, Warnings, WholeMesh, publish_readback,
    },
    solver::{Backend, Preparer, StateReadback},
};

/// A skin may stretch a cloth that is put in its pose, which must not tear it before it has relaxed for this many
/// steps.
const STEPS_TO_RELAX: u64 = 5;

/// What a cloth keeps towards its next tear.
#[derive(Component, Default)]
pub(crate) struct Tearing {
    /// Cuts that wait to learn where the particles are, each with the first ticket that serves it.
    pub pending_cuts: Vec<(u64, ClothCut)>,
    /// Tears that have been found and not yet made, with their slits.
    pub(super) found: Vec<(Vec<Slit>, ClothTorn)>,
    /// Makes the first of those in the background.
    pub(super) first_cut: Option<FirstCut>,
    /// A snapshot is taken in this frame, so no cut may be left to the background.
    pub is_urgent: bool,
    /// The cuts that `found` came from.
    pub(super) found_cuts: Vec<ClothCut>,
    /// The first step whose tension has not had its chance to tear the cloth.
    pub next_gauging: u64,
    /// The tension gauge: `None` until it is needed after each change.
    pub(super) gauge: Option<TensionGauge>,
}

impl Tearing {
    /// The cuts that have yet to show.
    pub fn unmade_cuts(&self) -> impl Iterator<Item = ClothCut> {
        self.found_cuts.iter().copied().chain(self.pending_cuts.iter().map(|it| it.1))
    }

    pub fn has_unmade_cuts(&self) -> bool {
        !self.pending_cuts.is_empty() || !self.found_cuts.is_empty()
    }

    pub fn forget_cuts(&mut self) {
        (self.pending_cuts, self.found, self.first_cut, self.found_cuts) = default();
    }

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
    pub entry: &'static FrameEntry,
    pub tearing: &'static mut Tearing,
    pub(super) binding: Option<&'static mut VertexBinding>,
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
    pub(super) budget: Res<'w, ClothBudget>,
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
        (check(&target.rest.baked).and_then(|()| self.repack(target)))
            .inspect_err(|_| target.rest.baked.tear_to(&before))
    }

    /// Has the cloth go on with `rest`, which is whole and has the same particles in other pins or another size; or changes
    /// nothing. The cloth keeps its tears.
    pub fn replace_rest_data(
        &mut self,
        target: &mut EditableItem,
        mut rest: RestData,
    ) -> Result<(), ClothProblem> {
        let (former, preparer) = (&*target.rest, self.preparer()?);
        let is_resized = rest.world_from_local != former.world_from_local;
        // Curves leave pinned edges alone.
        let is_curved = rest.reduction.segments.max(former.reduction.segments) > 1;
        let is_rebound = is_resized || is_curved || rest.reduction.hosts != former.reduction.hosts;
        let rebound = wholes_of(target.binding.as_deref().filter(|_| is_rebound)).into_iter();
        let wholes = rebound.map(|it| WholeMesh::bind((*it.drawn).clone(), &rest, preparer));
        let wholes = wholes.collect::<Result<_, _>>()?;
        if !former.baked.tears.slits.is_empty() {
            rest.baked.tear_to(&former.baked.tears.slits);
        }
        let mut repacked = Repacked::new(&rest, wholes, preparer)?;
        if is_resized {
            repacked.prepared = Some((preparer.cloth)(&mut repacked.packed, &rest.baked.facets));
        }
        target.tearing.gauge = None;
        self.adopt(target, rest, repacked)
    }

    /// Has the cloth go on with the tears that its rest data now has, or changes nothing.
    fn repack(&mut self, target: &mut EditableItem) -> Result<(), ClothProblem> {
        let wholes = wholes_of(target.binding.as_deref());
        let repacked = Repacked::new(&target.rest, wholes, self.preparer()?)?;
        self.install(target, repacked)
    }

    pub(super) fn preparer(&mut self) -> Result<Preparer, ClothProblem> {
        Ok(self.backend.solver_or_problem()?.preparer())
    }

    /// Has the cloth go on with `rest`, which has been `repacked` already; or changes nothing.
    pub(super) fn adopt(
        &mut self,
        target: &mut EditableItem,
        rest: RestData,
        repacked: Repacked,
    ) -> Result<(), ClothProblem> {
        let former = std::mem::replace(&mut *target.rest, rest);
        self.install(target, repacked).inspect_err(|_| *target.rest = former)
    }

    fn install(
        &mut self,
        target: &mut EditableItem,
        repacked: Repacked,
    ) -> Result<(), ClothProblem> {
        let Repacked { mut packed, info, redrawn, prepared } = repacked;
        let meshes = target.binding.as_deref_mut().map_or(&mut [][..], |it| &mut it.0);
        let drawings = redrawn.iter().map(|it| &*it.drawing);
        target.cloth.make_room(&packed, meshes.iter_mut().zip(drawings), &self.backend.arenas)?;

        self.backend.solver_or_problem()?.repack(
            target.cloth.id,
            &mut packed,
            &target.rest.baked.facets,
            prepared,
        );
        (target.cloth.packed, *target.info) = (Arc::new(packed), info);
        target.progress.disturb(self.clock.steps());
        target.tearing.next_gauging = self.clock.now.step + 1;
        for (bound, FinishedMesh { whole, mesh, drawing }) in meshes.iter_mut().zip(redrawn) {
            (bound.whole, bound.drawing, bound.new_mesh) = (whole, drawing, Some(mesh));
        }
        Ok(())
    }
}
