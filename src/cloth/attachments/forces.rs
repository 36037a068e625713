//! Takes the forces and impulses of [`ClothForces`] into their steps.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use drape_core::{
    abi::{AttachmentConstraint, FORCE},
    bake::{EARTH_GRAVITY, SubstepDemand},
};

use super::constraints::{Grip, add_attachment, check_room};
use crate::cloth::{
    components::{ClothForces, ClothProblem, ExternalForce, check_finite},
    rest::RestData,
    runtime::{ClothClock, FrameBuilder, FrameEntry, Reporter, SolverCloth, StartCause},
    solver::Backend,
};

/// Gives this tick's step what was applied since the last. Without a step, forces come to nothing.
pub(super) fn date_forces(
    mut cloths: Query<&mut ClothForces, Changed<ClothForces>>,
    clock: Res<ClothClock>,
    backend: Res<Backend>,
) {
    for mut forces in &mut cloths {
        forces.0.retain(|it| it.step.is_some() || !it.is_force || clock.will_step(&backend));
        forces.0.iter_mut().for_each(|it| _ = it.step.get_or_insert(clock.steps()));
    }
}

pub(super) fn apply_forces(
    mut cloths: Query<
        (Entity, &mut ClothForces, Option<(&SolverCloth, &RestData, &mut FrameEntry)>),
        Allow<Disabled>,
    >,
    mut builder: ResMut<FrameBuilder>,
    mut reporter: Reporter,
) {
    for (entity, mut forces, built) in
        cloths.iter_mut().filter(|(_, forces, _)| !forces.0.is_empty())
    {
        match built {
            Some((cloth, rest, mut entry)) if entry.is_live() => forces.0.retain(|force| {
                let index = force
                    .step
                    .map_or(usize::MAX, |it| it.saturating_sub(builder.steps_before) as usize);
                let is_due = index < builder.ticks.len();
                if is_due
                    && let Err(problem) =
                        apply_force(force, index, cloth, rest, &mut entry, &mut builder)
                {
                    reporter.report(Some(entity), &problem);
                }
                !is_due
            }),
            Some((.., entry)) if entry.start == Some(StartCause::Restored) => {
                forces.0.retain(|it| it.step.is_none())
            }
            // The impulses on a cloth that takes none of this frame's steps wait.
            _ => forces.0.retain(|it| it.step.is_none() || !it.is_force),
        }
    }
}

/// A force on a point becomes an attachment of the frame's step `index`, and one on the whole cloth a kick.
fn apply_force(
    applied: &ExternalForce,
    index: usize,
    cloth: &SolverCloth,
    rest: &RestData,
    entry: &mut FrameEntry,
    builder: &mut FrameBuilder,
) -> Result<(), ClothProblem> {
    let (seconds, mass_scale) = (builder.ticks[index].seconds, entry.params.mass_scale);
    // An impulse is a force for one step of the cloth's own time.
    let time_scale = entry.params.time_scale;
    let force =
        if applied.is_force { applied.amount } else { applied.amount / (seconds * time_scale) };
    check_finite("ClothForces", force)?;
    entry.load += applied
        .point
        .map_or(0.0, |_| force.length() / (EARTH_GRAVITY * builder.ticks.len() as f32));
    entry.is_struck |= !applied.is_force;
    let Some(point) = &applied.point else {
        entry.kicks.resize(builder.ticks.len(), Vec3::ZERO);
        entry.kicks[index] +=
            force * (seconds * time_scale * time_scale) / (cloth.packed.mass * mass_scale);
        return Ok(());
    };
    check_room(&builder.ticks, 1)?;
    let grip = Grip::new(cloth, rest, mass_scale, point, 1.0, &mut builder.frame.terms)?;
    let attachment = AttachmentConstraint { force, ..AttachmentConstraint::new(FORCE, grip.terms) };
    add_attachment(
        &mut builder.ticks[index],
        &mut entry.steps[index],
        attachment,
        SubstepDemand::of_load(force.length(), grip.hold),
    );
    Ok(())
}
