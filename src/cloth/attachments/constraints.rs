//! What seams, grabs and forces share: the particles that they pull on, their room in a step, and their colouring.

use std::ops::Range;

use bevy::{platform::collections::HashMap, prelude::*};
use drape_core::{
    abi::{
        AttachmentConstraint, AttachmentTerm, CLOSING_SPEED, MOST_ATTACHMENTS, MOST_TERMS, NONE,
        PINS,
    },
    bake::SubstepDemand,
};

use crate::cloth::{
    components::{ClothPoint, ClothProblem},
    rest::RestData,
    runtime::{FrameBuilder, SolverCloth, StepBuilder, StepNeeds},
};

/// An attachment's longest pull, in units of `hold`. `GENTLE_PULL` stretches the fabric at a bare vertex to under twice
/// its length. `FIRM_PULL` is for attachments that must not give way first: to a load, to a seam, or to fabric that can
/// tear.
pub(super) const GENTLE_PULL: f32 = 0.9;
pub(super) const FIRM_PULL: f32 = 3.6;
/// In m: the size that a particle without neighbours counts as.
const LEAST_SIZE: f32 = 1e-3;

/// The particles that a pull on one point of a cloth acts on.
pub(super) struct Grip {
    /// Where the particles and their weights lie in `SolverFrame::terms`.
    pub terms: Range<usize>,
    /// In kg·m: the pulled piece's width in cells times a cell's mass and side, as for `SubstepDemand::of_load`.
    pub hold: f32,
}

impl Grip {
    /// Appends the particles to `terms`, with their weights times `sign`. `mass_scale` is from the cloth's parameters.
    pub fn new(
        cloth: &SolverCloth,
        rest: &RestData,
        mass_scale: f32,
        point: &ClothPoint,
        sign: f32,
        terms: &mut Vec<AttachmentTerm>,
    ) -> Result<Self, ClothProblem> {
        let first = terms.len();
        if first >= MOST_TERMS {
            let what = "particles in the grip of seams, grabs and forces";
            return Err(ClothProblem::TooMany { what, limit: MOST_TERMS as u32 });
        }
        let mut sum = 0.0;
        for (particle, weight) in rest.grip(point)? {
            let index = particle as usize;
            terms.push(AttachmentTerm {
                slot: cloth.slot(),
                particle: cloth.packed.solver_index_of[index],
                share: sign * weight,
            });
            sum += weight * rest.baked.masses[index] * rest.baked.sizes[index].max(LEAST_SIZE);
        }
        let hold = sum * mass_scale * ((terms.len() - first) as f32).sqrt();
        Ok(Self { terms: first..terms.len(), hold })
    }
}

/// Refuses `more` attachments if some step has no room for them.
pub(super) fn check_room<'a>(
    steps: impl IntoIterator<Item = &'a StepBuilder>,
    more: usize,
) -> Result<(), ClothProblem> {
    let most = steps.into_iter().map(|it| it.attachments.len()).max().unwrap_or(0);
    let what = "stitches of seams, grabs and forces on points";
    (most + more <= MOST_ATTACHMENTS)
        .then_some(())
        .ok_or(ClothProblem::TooMany { what, limit: MOST_ATTACHMENTS as u32 })
}

/// Adds a grab or a force to a step, and to what its cloth needs of that.
pub(super) fn add_attachment(
    step: &mut StepBuilder,
    needs: &mut StepNeeds,
    attachment: AttachmentConstraint,
    demand: SubstepDemand,
) {
    if attachment.term_count > 0 {
        needs.pulled_travel =
            needs.pulled_travel.max(attachment.travel.length() + CLOSING_SPEED * step.seconds);
        (needs.demand, needs.has_impulses) = (needs.demand.max(demand), true);
        step.attachments.push(attachment);
    }
}

/// The order of a query changes with the components present, and that of attachments shows in the result.
pub(super) fn in_entity_order<'a, T: Component>(
    query: &'a Query<(Entity, &T)>,
) -> Vec<(Entity, &'a T)> {
    let mut all: Vec<_> = query.iter().collect();
    all.sort_unstable_by_key(|it| it.0.index_u32());
    all
}

/// Orders each step's attachments into colours: runs that share no particle and no body. `last_colors` has the last
/// colour of each slot and particle, and of `NONE` and each body.
pub(super) fn color_attachments(
    mut builder: ResMut<FrameBuilder>,
    mut last_colors: Local<HashMap<[u32; 2], u32>>,
) {
    let FrameBuilder { frame, ticks, merged, settling, .. } = &mut *builder;
    for StepBuilder { attachments, .. } in ticks.iter_mut().chain([merged, settling]) {
        last_colors.clear();
        // Pins that pull have stages of their own, and any colour serves them.
        for attachment in attachments.iter_mut().filter(|it| it.kind != PINS) {
            let body = (attachment.body != NONE).then_some([NONE, attachment.body]);
            let keys =
                attachment.terms(&frame.terms).iter().map(|it| [it.slot, it.particle]).chain(body);
            let color =
                keys.clone().filter_map(|it| last_colors.get(&it)).max().map_or(0, |it| it + 1);
            last_colors.extend(keys.map(|it| (it, color)));
            attachment.color_end = color;
        }
        attachments.sort_by_key(|it| it.color_end);
        let mut end = 0;
        for run in attachments.chunk_by_mut(|a, b| a.color_end == b.color_end) {
            end += run.len() as u32;
            run.iter_mut().for_each(|it| it.color_end = end);
        }
    }
}
