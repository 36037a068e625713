//! Changes a running cloth, and gets the positions that such a change needs.

use std::{collections::VecDeque, sync::Arc};

use bevy::{ecs::system::SystemParam, prelude::*};
use drape_core::bake::Slit;

use super::{
    Backend, ClothClock, ClothInfo, instance::Instance, repinning::Repinning, saving::Draft,
};
use crate::cloth::{
    components::{ClothBackend, ClothCut, ClothProblem, ClothReadback},
    present::Sighting,
};

const STEPS_TO_RELAX: u64 = 5;

/// The work on a cloth that waits to learn where its particles are.
#[derive(Default)]
pub(super) struct Errands {
    /// The latest with particles. It may be outdated.
    pub sighting: Option<Sighting>,
    /// That of the last request to the GPU. It rises in each frame that something waits.
    pub ticket: u64,
    /// Each with the first ticket whose sighting serves it.
    pub cuts: Vec<(u64, ClothCut)>,
    pub repinning: Option<(u64, Repinning)>,
    pub drafts: VecDeque<Draft>,
    /// The first ticket whose sighting may go on to the CPU, once the GPU has rejected a kernel.
    pub handover: Option<u64>,
    /// The first step whose tension has not had its chance to tear the cloth.
    pub next_gauging: u64,
}

impl Errands {
    /// For a cloth that is put in its pose after `steps` steps. A skin may stretch it there, which must
    /// not tear it before it has relaxed.
    pub fn begin_again(&mut self, steps: u64) {
        (self.sighting, self.next_gauging) = (None, steps + STEPS_TO_RELAX);
    }

    /// That of this frame's request.
    pub fn next_ticket(&self) -> u64 {
        self.ticket + 1
    }

    pub fn awaits_snapshot(&self) -> bool {
        !self.drafts.is_empty() || self.handover.is_some()
    }

    /// Moves on to that, if anything waits, and says whether it did.
    pub fn draw_ticket(&mut self) -> bool {
        let waits = !self.cuts.is_empty() || self.repinning.is_some() || self.awaits_snapshot();
        self.ticket += u64::from(waits);
        waits
    }
}

impl Instance {
    pub(super) fn is_shown_by(&self, sighting: &Sighting) -> bool {
        (sighting.revision, sighting.serial) == (self.packed.revision, self.start.serial)
            && !sighting.particles.is_empty()
    }

    /// The sighting may be from before the last tear.
    pub(super) fn fill_readback(&self, readback: &mut ClothReadback, sighting: &Sighting) {
        let Sighting { stamp, state, particles, touching, .. } = sighting;
        let sources = self
            .packed
            .stored_at
            .iter()
            .map(|&it| self.packed.source_of(it as usize, particles.len()));
        readback.fill(
            stamp.step,
            state.origin,
            sources.map(|it| {
                ([particles[it].position, particles[it].velocity], touching.get(it) == Some(&true))
            }),
        );
    }
}

#[derive(SystemParam)]
pub(crate) struct Workshop<'w, 's> {
    pub(super) cpu: ResMut<'w, crate::cloth::solver::Cpu>,
    pub(super) clock: Res<'w, ClothClock>,
    backend: Res<'w, Backend>,
    meshes: Option<ResMut<'w, Assets<Mesh>>>,
    outputs: Query<'w, 's, (&'static mut ClothInfo, Option<&'static mut ClothReadback>)>,
}

impl Workshop<'_, '_> {
    pub(super) fn is_on_cpu(&self) -> bool {
        self.backend.in_use == Some(ClothBackend::Cpu)
    }

    /// Takes the latest sighting of the cloth as it is packed now. Put it back when done.
    pub(super) fn sight(&mut self, instance: &mut Instance) -> Option<Sighting> {
        let known = instance.errands.sighting.take().filter(|it| instance.is_shown_by(it));
        if !self.is_on_cpu()
            || known.as_ref().is_some_and(|it| it.stamp.step >= self.clock.now.step)
        {
            return known;
        }
        let mut particles = Vec::new();
        self.cpu.read_particles(instance.id, &mut particles);
        Some(Sighting {
            revision: instance.packed.revision,
            serial: instance.start.serial,
            ticket: u64::MAX,
            stamp: self.clock.now,
            state: self.cpu.cloth(instance.id)?.state,
            particles,
            touching: Vec::new(),
        })
    }

    /// Makes `slits` all that the cloth has, or changes nothing.
    pub(super) fn tear_to(
        &mut self,
        (entity, instance): (Entity, &mut Instance),
        slits: &[Slit],
        check: impl FnOnce(&Instance) -> Result<(), ClothProblem>,
    ) -> Result<(), ClothProblem> {
        let before = instance.pattern.baked.tears.slits.clone();
        if before == slits {
            return check(instance);
        }
        instance.pattern.gauge = None;
        instance.pattern.baked.tear_to(slits);
        (check(instance).and_then(|()| self.repack((entity, instance), true)))
            .inspect_err(|_| instance.pattern.baked.tear_to(&before))
    }

    /// Has the cloth go on as its pattern now says, or changes nothing.
    pub(super) fn repack(
        &mut self,
        (entity, instance): (Entity, &mut Instance),
        has_new_tears: bool,
    ) -> Result<(), ClothProblem> {
        let pattern = &instance.pattern;
        let (mut packed, info) = (pattern.pack(instance.placement().slot), pattern.info());
        let drawn = instance.drawn.as_ref().filter(|_| has_new_tears);
        let mut redrawn = drawn.map(|it| pattern.redraw(&it.whole, &info, &packed)).transpose()?;
        if let Some((mesh, drawing)) = redrawn.as_mut().filter(|_| !self.is_on_cpu()) {
            drawing.interleave(mesh);
        }
        instance.make_room(&packed, redrawn.as_ref().map(|it| &it.1), &self.backend.arenas)?;

        self.cpu.repack(instance.id, &mut packed, &instance.pattern.baked.facets);
        instance.packed = Arc::new(packed);
        instance.pace.stir(self.clock.steps());
        instance.errands.next_gauging = self.clock.now.step + 1;
        if let (Some(drawn), Some((mesh, drawing)), Some(meshes)) =
            (&mut instance.drawn, redrawn, &mut self.meshes)
        {
            // Its handle is strong, so the asset is there.
            _ = meshes.insert(&drawn.mesh, mesh);
            (drawn.drawing, drawn.written, drawn.morph_target) = (Arc::new(drawing), None, None);
            drawn.last_drawn.clear();
        }
        if let Ok((mut shown, _)) = self.outputs.get_mut(entity) {
            *shown = info;
        }
        Ok(())
    }

    /// Brings the cloth's readback in line with its triangles.
    pub(super) fn publish(&mut self, (entity, instance): (Entity, &Instance), sighting: &Sighting) {
        if let Ok((_, Some(mut readback))) = self.outputs.get_mut(entity) {
            instance.fill_readback(&mut readback, sighting);
        }
    }
}
