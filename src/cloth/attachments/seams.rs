//! Sews cloths together.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use drape_core::abi::{AttachmentConstraint, CLOSING_SPEED, SEAM};

use super::constraints::{FIRM_PULL, Grip, check_room, in_entity_order};
use crate::cloth::{
    components::{Cloth, ClothSeam},
    rest::RestData,
    runtime::{FrameBuilder, FrameEntry, Progress, Reporter, SolverCloth},
};

/// A seam acts only while both its cloths take the same steps. So they settle together, and whatever hangs from a cloth that
/// has yet to run waits for it.
pub(super) fn hold_sewn_cloths(
    seams: Query<&ClothSeam>,
    mut cloths: Query<&mut Progress>,
    mut builder: ResMut<FrameBuilder>,
) {
    builder.partners.extend(seams.iter().map(|it| [it.first, it.second]));
    let mut has_spread = true;
    while std::mem::take(&mut has_spread) {
        for seam in &seams {
            let Ok(mut pair) = cloths.get_many_mut([seam.first, seam.second]) else { continue };
            let [first, second] = pair
                .each_ref()
                .map(|it| it.settling_steps > 0 || it.awaits_collider || it.awaits_partner);
            if first != second {
                pair[usize::from(first)].awaits_partner = true;
                has_spread = true;
            }
        }
    }
}

pub(super) fn sew_seams(
    mut commands: Commands,
    seams: Query<(Entity, &ClothSeam)>,
    all_cloths: Query<(), (With<Cloth>, Allow<Disabled>)>,
    mut cloths: Query<(&SolverCloth, &RestData, &mut FrameEntry), Allow<Disabled>>,
    mut builder: ResMut<FrameBuilder>,
    mut reporter: Reporter,
) {
    let FrameBuilder { frame, ticks, settling, .. } = &mut *builder;
    for (entity, seam) in in_entity_order(&seams) {
        if !all_cloths.contains(seam.first) || !all_cloths.contains(seam.second) {
            commands.entity(entity).try_remove::<ClothSeam>();
        }
        let Ok(pair) = cloths.get_many([seam.first, seam.second]) else { continue };
        if let Err(problem) = check_room(ticks.iter().chain([&*settling]), seam.stitches.len()) {
            reporter.report(Some(entity), &problem);
            continue;
        }
        let [first, second] = pair.map(|it| it.2);
        let steps = match first.space.id == second.space.id {
            true if first.is_live() && second.is_live() => &mut ticks[..],
            true if first.settles && second.settles => std::slice::from_mut(settling),
            _ => &mut [],
        };
        let sewn = seam.stitches.iter().try_for_each(|points| {
            let mut grip = |side: usize, sign: f32| {
                let (cloth, rest, entry) = pair[side];
                Grip::new(
                    cloth,
                    rest,
                    entry.params.mass_scale,
                    &points[side],
                    sign,
                    &mut frame.terms,
                )
            };
            let (first, second) = (grip(0, 1.0)?, grip(1, -1.0)?);
            let attachment = AttachmentConstraint {
                longest_pull: FIRM_PULL * first.hold.min(second.hold),
                ..AttachmentConstraint::new(SEAM, first.terms.start..second.terms.end)
            };
            steps
                .iter_mut()
                .filter(|_| attachment.term_count > 0)
                .for_each(|step| step.attachments.push(attachment));
            Ok(())
        });
        sewn.unwrap_or_else(|problem| reporter.report(Some(entity), &problem));

        // Within a family, sewn particles let the others come nearer.
        let [kept, merged] = pair.map(|(.., entry)| entry.params.family);
        for (.., mut entry) in cloths.iter_mut().filter(|(.., entry)| entry.params.family == merged)
        {
            entry.params.family = kept;
        }
        let mut sewn = cloths.iter_many_mut([seam.first, seam.second]);
        while let Some((.., mut entry)) = sewn.fetch_next() {
            for (needs, step) in entry.steps.iter_mut().zip(&*ticks) {
                needs.pulled_travel = needs.pulled_travel.max(CLOSING_SPEED * step.seconds);
            }
        }
    }
}
