//! Pulls points of cloth to the entities that grab them.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};
use drape_core::{
    abi::{AttachmentConstraint, GRAB},
    bake::SubstepDemand,
};

use super::constraints::{
    FIRM_PULL, GENTLE_PULL, Grip, add_attachment, check_room, in_entity_order,
};
use crate::cloth::{
    bodies::RigidBodies,
    components::{Cloth, ClothGrab, ClothProblem},
    rest::RestData,
    runtime::{FrameBuilder, FrameEntry, PoseTracker, Reporter, SolverCloth},
};

#[derive(SystemParam)]
pub(super) struct Grabber<'w, 's> {
    cloths: Query<
        'w,
        's,
        (&'static SolverCloth, &'static RestData, &'static mut FrameEntry),
        Allow<Disabled>,
    >,
    bodies: Res<'w, RigidBodies>,
    tracker: PoseTracker<'w, 's>,
    builder: ResMut<'w, FrameBuilder>,
}

pub(super) fn hold_grabs(
    mut commands: Commands,
    grabs: Query<(Entity, &ClothGrab)>,
    all_cloths: Query<(), (With<Cloth>, Allow<Disabled>)>,
    mut grabber: Grabber,
    mut reporter: Reporter,
) {
    for (entity, grab) in in_entity_order(&grabs) {
        if !all_cloths.contains(grab.cloth) {
            commands.entity(entity).try_remove::<ClothGrab>();
        }
        grabber
            .hold(entity, grab)
            .unwrap_or_else(|problem| reporter.report(Some(entity), &problem));
    }
}

impl Grabber<'_, '_> {
    fn hold(&mut self, entity: Entity, grab: &ClothGrab) -> Result<(), ClothProblem> {
        let FrameBuilder { frame, ticks, settling, .. } = &mut *self.builder;
        grab.check().and(check_room(ticks.iter().chain([&*settling]), 1))?;
        let slot = self.bodies.slot_under(entity, &self.tracker.parents);
        self.tracker.poses.tumbling.extend(slot.map(|_| entity));
        let in_world = self.tracker.track(entity).ok_or(ClothProblem::InvalidTransform)?;
        let places: Vec<Vec3> =
            slot.iter().flat_map(|_| &in_world.steps).map(|it| it.translation()).collect();
        let Ok((cloth, rest, mut entry)) = self.cloths.get_mut(grab.cloth) else { return Ok(()) };
        let track =
            self.tracker.track_in(entry.space.id, entity).ok_or(ClothProblem::InvalidTransform)?;
        let mass_scale = entry.params.mass_scale;
        let grip = Grip::new(cloth, rest, mass_scale, &grab.point, 1.0, &mut frame.terms)?;

        let firmness =
            if slot.is_some() || entry.params.can_tear != 0 { FIRM_PULL } else { GENTLE_PULL };
        let held = AttachmentConstraint {
            line: grab.line,
            longest_pull: firmness * grip.hold,
            max_force: grab.max_force.unwrap_or(f32::MAX),
            ..AttachmentConstraint::new(GRAB, grip.terms)
        };
        let aimed = |ends: [GlobalTransform; 2]| {
            let attachment = held.aimed(ends.map(|it| it.translation()));
            AttachmentConstraint {
                origin: attachment.origin.wrapping_add(track.origin),
                ..attachment
            }
        };
        let own_mass = cloth.packed.mass * mass_scale;
        // No body moves while cloth settles, so a load holds its point as any other grab does.
        if entry.settles && held.term_count > 0 {
            settling.attachments.extend(track.spans(true).map(aimed));
            entry.add_demand(SubstepDemand::of_weight(own_mass, grip.hold));
        }
        let (is_live, mut load) = (entry.is_live(), 0.0);
        let spans = ticks.iter_mut().zip(&mut entry.steps).zip(track.spans(false)).enumerate();
        for (at, ((step, needs), ends)) in spans.filter(|_| is_live) {
            let mut attachment = aimed(ends);
            if let Some(index) = step.bodies.iter().position(|it| Some(it.slot) == slot) {
                (attachment.body, attachment.lever) =
                    (index as u32, places[at] - step.body_centers[index]);
                load = step.bodies[index].mass();
            }
            let demand = SubstepDemand::of_weight(own_mass + load, grip.hold);
            add_attachment(step, needs, attachment, demand);
        }
        entry.load += load;
        Ok(())
    }
}
