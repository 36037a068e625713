//! Turns grabs and seams into each step's attachments.

use std::ops::Range;

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    platform::collections::HashMap,
    prelude::*,
};
use drape_core::{
    abi::{
        AttachmentConstraint, AttachmentTerm, CLOSING_SPEED, GRAB, LIVE, MOST_TERMS, NONE, SEAM,
    },
    bake::SubstepDemand,
    frame::SolverFrame,
};

use super::{
    instance::Instance,
    movers::{Motion, Movers},
    poses::StepTimes,
    report::Reporter,
    shoves::Steps,
};
use crate::cloth::components::{Cloth, ClothGrab, ClothPoint, ClothProblem, ClothSeam};

/// An attachment's longest pull, in holds. The first stretches the fabric at a bare vertex to under twice its
/// length. The second is for those that must not give way first: to a load, to a seam, or to fabric that can tear.
const GENTLE_PULL: f32 = 0.9;
const FIRM_PULL: f32 = 3.6;
/// In m: what a particle without neighbours counts as.
const LEAST_SIZE: f32 = 1e-3;

/// The terms of one point of a cloth.
pub(super) struct Grip {
    pub terms: Range<usize>,
    /// As for `SubstepDemand::of_load`.
    pub hold: f32,
}

impl Grip {
    /// Appends them to `terms`, with their shares times `sign`.
    pub fn new(
        (instance, mass_scale): (&Instance, f32),
        point: &ClothPoint,
        sign: f32,
        terms: &mut Vec<AttachmentTerm>,
    ) -> Result<Self, ClothProblem> {
        let (baked, slot, first) =
            (&instance.pattern.baked, instance.placement().slot, terms.len());
        if first >= MOST_TERMS {
            let what = "particles in the grip of seams, grabs and forces";
            return Err(ClothProblem::TooMany { what, limit: MOST_TERMS as u32 });
        }
        let mut sum = 0.0;
        for (particle, share) in instance.pattern.grip(point)? {
            let index = particle as usize;
            terms.push(AttachmentTerm {
                slot,
                particle: instance.packed.stored_at[index],
                share: sign * share,
            });
            sum += share * baked.masses[index] * baked.sizes[index].max(LEAST_SIZE);
        }
        let hold = sum * mass_scale * ((terms.len() - first) as f32).sqrt();
        Ok(Self { terms: first..terms.len(), hold })
    }
}

impl Motion {
    pub fn add_attachment(
        &mut self,
        attachment: AttachmentConstraint,
        demand: SubstepDemand,
        seconds: f32,
    ) {
        if attachment.term_count > 0 {
            self.hurried = self.hurried.max(attachment.travel.length() + CLOSING_SPEED * seconds);
            self.demands[0] = self.demands[0].max(demand);
            self.attachments.push(attachment);
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct Needles<'w, 's> {
    commands: Commands<'w, 's>,
    grabs: Query<'w, 's, (Entity, &'static ClothGrab)>,
    seams: Query<'w, 's, (Entity, &'static ClothSeam)>,
    cloths: Query<'w, 's, (), (With<Cloth>, Allow<Disabled>)>,
    /// By slot and particle, or by `NONE` and body: the colours that it is in.
    colors: Local<'s, HashMap<[u32; 2], u32>>,
}

impl Needles<'_, '_> {
    /// `instance_of` gives a cloth that `frame` lists.
    pub(super) fn sew_seams<'a>(
        &mut self,
        instance_of: impl Fn(Entity) -> Option<&'a Instance>,
        (frame, steps): (&mut SolverFrame, &mut Steps),
        reporter: &mut Reporter,
    ) {
        for (entity, seam) in in_order(&self.seams) {
            if !self.cloths.contains(seam.first) || !self.cloths.contains(seam.second) {
                self.commands.entity(entity).try_remove::<ClothSeam>();
            }
            let (Some(first), Some(second)) = (instance_of(seam.first), instance_of(seam.second))
            else {
                continue;
            };
            if let Err(problem) = steps.check_room(seam.stitches.len()) {
                reporter.report(Some(entity), &problem);
                continue;
            }
            let params = [first, second].map(|it| frame.cloths[it.listed_at].params);
            for cloth in frame.cloths.iter_mut().filter(|it| it.params.family == params[1].family) {
                cloth.params.family = params[0].family;
            }
            let sewn = seam.stitches.iter().try_for_each(|points| {
                let own =
                    Grip::new((first, params[0].mass_scale), &points[0], 1.0, &mut frame.terms)?;
                let other =
                    Grip::new((second, params[1].mass_scale), &points[1], -1.0, &mut frame.terms)?;
                let attachment = AttachmentConstraint {
                    longest_pull: FIRM_PULL * own.hold.min(other.hold),
                    ..AttachmentConstraint::new(SEAM, own.terms.start..other.terms.end)
                };
                if params.iter().all(|it| it.step_kind == LIVE) {
                    for (motion, &seconds) in steps.motions.iter_mut().zip(steps.seconds) {
                        motion.add_attachment(attachment, default(), seconds);
                    }
                }
                Ok(())
            });
            sewn.unwrap_or_else(|problem| reporter.report(Some(entity), &problem));
        }
    }

    /// Comes after the bodies.
    pub(super) fn hold_grabs<'a>(
        &mut self,
        instance_of: impl Fn(Entity) -> Option<&'a Instance>,
        (frame, steps): (&mut SolverFrame, &mut Steps),
        (movers, times): (&mut Movers, &StepTimes),
        reporter: &mut Reporter,
    ) {
        for (entity, grab) in in_order(&self.grabs) {
            if !self.cloths.contains(grab.cloth) {
                self.commands.entity(entity).try_remove::<ClothGrab>();
            }
            let mut hold = || {
                grab.check().and(steps.check_room(1))?;
                let slot = movers.bodies.slot_under(entity, &movers.parents);
                movers.poses.tumbling.extend(slot.map(|_| entity));
                let track = movers.poses.track(entity, &movers.transforms, times);
                let track = track.ok_or(ClothProblem::InvalidTransform)?;
                let Some(instance) = instance_of(grab.cloth) else { return Ok(()) };
                let params = frame.cloths[instance.listed_at].params;
                let grip =
                    Grip::new((instance, params.mass_scale), &grab.point, 1.0, &mut frame.terms)?;

                let firmness =
                    if slot.is_some() || params.can_tear != 0 { FIRM_PULL } else { GENTLE_PULL };
                let held = AttachmentConstraint {
                    line: grab.line,
                    longest_pull: firmness * grip.hold,
                    max_force: grab.max_force.unwrap_or(f32::MAX),
                    ..AttachmentConstraint::new(GRAB, grip.terms)
                };
                let spans = track.spans(false).filter(|_| params.step_kind == LIVE);
                for ((motion, &seconds), ends) in
                    steps.motions.iter_mut().zip(steps.seconds).zip(spans)
                {
                    let ends = ends.map(|it| it.translation());
                    let (mut attachment, mut mass) =
                        (held.aimed(ends), instance.packed.mass * params.mass_scale);
                    if let Some(index) = motion.bodies.iter().position(|it| Some(it.slot) == slot) {
                        (attachment.body, attachment.lever) =
                            (index as u32, ends[0] - motion.centers[index]);
                        mass += motion.bodies[index].mass();
                    }
                    motion.add_attachment(
                        attachment,
                        SubstepDemand::of_weight(mass, grip.hold),
                        seconds,
                    );
                }
                Ok(())
            };
            hold().unwrap_or_else(|problem| reporter.report(Some(entity), &problem));
        }
    }

    /// Orders a step's attachments into runs that share no particle and no body.
    pub(super) fn color(
        &mut self,
        attachments: &mut [AttachmentConstraint],
        terms: &[AttachmentTerm],
    ) {
        self.colors.clear();
        for attachment in attachments.iter_mut() {
            let body = (attachment.body != NONE).then_some([NONE, attachment.body]);
            let keys = attachment.terms(terms).iter().map(|it| [it.slot, it.particle]).chain(body);
            let color =
                keys.clone().filter_map(|it| self.colors.get(&it)).max().map_or(0, |it| it + 1);
            self.colors.extend(keys.map(|it| (it, color)));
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

/// The order of a query changes with the components present, and that of attachments shows in the result.
fn in_order<'a, T: Component>(query: &'a Query<(Entity, &T)>) -> Vec<(Entity, &'a T)> {
    let mut all: Vec<_> = query.iter().collect();
    all.sort_unstable_by_key(|it| it.0.index_u32());
    all
}
