//! Takes the forces and impulses of [`ClothForces`] into their steps.

use bevy::prelude::*;
use drape_core::{
    abi::{AttachmentConstraint, AttachmentTerm, FORCE, MOST_ATTACHMENTS},
    bake::SubstepDemand,
};

use super::{Backend, ClothClock, instance::Instance, movers::Motion, stitching::Grip};
use crate::cloth::components::{ClothForces, ClothProblem, check_finite};

/// Gives this tick's step what was applied since the last. Without a step, forces come to nothing.
pub(crate) fn stamp_shoves(
    mut cloths: Query<&mut ClothForces, Changed<ClothForces>>,
    (clock, backend): (Res<ClothClock>, Res<Backend>),
) {
    for mut forces in &mut cloths {
        forces.0.retain(|it| it.step.is_some() || !it.is_force || clock.will_step(&backend));
        forces.0.iter_mut().for_each(|it| _ = it.step.get_or_insert(clock.steps()));
    }
}

/// The steps of one frame, of which the first follows `before` others.
pub(super) struct Steps<'a> {
    pub before: u64,
    pub seconds: &'a [f32],
    pub motions: &'a mut [Motion],
}

impl Steps<'_> {
    /// Refuses `more` attachments if some step has no room for them.
    pub fn check_room(&self, more: usize) -> Result<(), ClothProblem> {
        let most = self.motions.iter().map(|it| it.attachments.len()).max().unwrap_or(0);
        let what = "stitches of seams, grabs and forces on points";
        (most + more <= MOST_ATTACHMENTS)
            .then_some(())
            .ok_or(ClothProblem::TooMany { what, limit: MOST_ATTACHMENTS as u32 })
    }
}

impl ClothForces {
    /// For a cloth that takes none of this frame's steps. Its impulses wait.
    pub(super) fn skip_steps(&mut self) {
        self.0.retain(|it| it.step.is_none() || !it.is_force);
    }

    /// Adds those on points to the steps' attachments. Those on the whole cloth go into `kicks`, as the
    /// velocity that each step adds.
    pub(super) fn deliver(
        &mut self,
        (instance, mass_scale): (&Instance, f32),
        steps: &mut Steps,
        (terms, kicks): (&mut Vec<AttachmentTerm>, &mut Vec<Vec3>),
        mut report: impl FnMut(&ClothProblem),
    ) {
        self.0.retain(|shove| {
            let index =
                shove.step.map_or(usize::MAX, |it| it.saturating_sub(steps.before) as usize);
            let Some(&seconds) = steps.seconds.get(index) else { return true };
            let force = if shove.is_force { shove.amount } else { shove.amount / seconds };
            let grip = shove.point.map(|it| {
                steps
                    .check_room(1)
                    .and_then(|()| Grip::new((instance, mass_scale), &it, 1.0, terms))
            });
            match check_finite("ClothForces", force).and(grip.transpose()) {
                Err(problem) => report(&problem),
                Ok(None) => {
                    kicks.resize(steps.seconds.len(), Vec3::ZERO);
                    kicks[index] += force * seconds / (instance.packed.mass * mass_scale);
                }
                Ok(Some(grip)) => {
                    let demand = SubstepDemand::of_load(force.length(), grip.hold);
                    let attachment = AttachmentConstraint {
                        force,
                        ..AttachmentConstraint::new(FORCE, grip.terms)
                    };
                    steps.motions[index].add_attachment(attachment, demand, seconds);
                }
            }
            false
        });
    }
}
