//! Takes snapshots of running cloths, and restores them.

use std::sync::Arc;

use bevy::{math::DAffine3, prelude::*};
use bytemuck::Zeroable;
use drape_core::{
    abi::{ClothState, Summary},
    frame::ParticleState,
};

use super::{
    Bodies, Poses, inertia::Inertia, instance::Instance, life::Life, report::Reporter,
    workshop::Workshop,
};
use crate::cloth::{
    components::{ClothProblem, SnapshotError},
    present::{Measurement, Sighting, Stamp},
    snapshot::*,
    wind::Weather,
};

/// The main world's part of a snapshot, until the particles of the same frame arrive.
pub(super) struct Draft {
    ticket: u64,
    /// The GPU skips a frame's copy when it is busy. So while a snapshot is owed, each frame leaves a
    /// draft that could stand in for it.
    is_asked_for: bool,
    saved: Saved,
}

/// The weather of a snapshot that was restored in this frame.
#[derive(Resource, Default)]
pub(crate) struct Rewind(Option<Weather>);

/// Once this frame's steps are queued, has the next start from what was put back with a snapshot.
pub(crate) fn finish_rewind(
    (mut rewind, mut weather): (ResMut<Rewind>, ResMut<Weather>),
    (mut poses, mut bodies): (ResMut<Poses>, ResMut<Bodies>),
) {
    if let Some(restored) = rewind.0.take() {
        *weather = restored;
        poses.stand_still();
        bodies.retain(|_| false);
    }
}

pub(crate) fn take_snapshots(
    mut commands: Commands,
    mut cloths: Query<(Entity, &mut Life, Has<TakeClothSnapshot>)>,
    (mut workshop, weather): (Workshop, Res<Weather>),
    mut taken: MessageWriter<ClothSnapshotTaken>,
) {
    for (entity, mut life, is_asked_for) in &mut cloths {
        let is_owed = |it: &&mut Instance| is_asked_for || !it.errands.drafts.is_empty();
        let Some(instance) = life.instance_mut().filter(is_owed) else { continue };
        commands.entity(entity).try_remove::<TakeClothSnapshot>();
        let saved = instance.draft(workshop.clock.now, &weather);
        let ticket = instance.errands.next_ticket();
        instance.errands.drafts.push_back(Draft { ticket, is_asked_for, saved });
        if workshop.is_on_cpu()
            && let Some(sighting) = workshop.sight(instance)
        {
            workshop.cpu.forget_surface(instance.id);
            taken.write_batch(instance.finish_snapshot(entity, &sighting));
            instance.errands.sighting = Some(sighting);
        }
    }
}

pub(crate) fn restore_snapshots(
    mut commands: Commands,
    mut cloths: Query<(Entity, &mut Life, &RestoreClothSnapshot)>,
    (mut workshop, mut rewind): (Workshop, ResMut<Rewind>),
    mut reporter: Reporter,
) {
    for (entity, mut life, RestoreClothSnapshot(ClothSnapshot(saved))) in &mut cloths {
        // Pins that were put back with it come first.
        let Some(instance) = life.instance_mut().filter(|it| it.errands.repinning.is_none()) else {
            continue;
        };
        commands.entity(entity).try_remove::<RestoreClothSnapshot>();
        match instance.restore(entity, saved, &mut workshop) {
            Ok(()) => {
                rewind.0 =
                    Some(Weather { gust_phase: saved.gust_phase, eddy_phases: saved.eddy_phases });
            }
            Err(problem) => reporter.report_once(Some(entity), &problem),
        }
    }
}

impl Instance {
    pub(super) fn draft(&self, now: Stamp, weather: &Weather) -> Saved {
        let anchors = self.anchors.iter().map(|it| SavedAnchor {
            anchor_from_rest: it.anchor_from_rest.map(|it| it.to_cols_array()),
            world_from_rest: it.world_from_rest.to_cols_array(),
        });
        Saved {
            mesh: self.pattern.fingerprint,
            slits: self.pattern.baked.tears.slits.clone(),
            is_gauged: self.errands.next_gauging > now.step,
            calm_steps: (now.step as i64 - self.pace.calm_since).clamp(0, u32::MAX.into()) as u32,
            surroundings: self.pace.surroundings,
            pins: self.pattern.pins,
            rest_from_local: self.pattern.rest_from_local().to_cols_array(),
            anchors: anchors.collect(),
            inertia: self.inertia.saved(),
            gust_phase: weather.gust_phase,
            eddy_phases: weather.eddy_phases,
            ..default()
        }
    }

    /// Completes the draft of the sighting's frame, if that or an earlier one was asked for.
    pub(super) fn finish_snapshot(
        &mut self,
        cloth: Entity,
        sighting: &Sighting,
    ) -> Option<ClothSnapshotTaken> {
        let drafts = &mut self.errands.drafts;
        let answered = drafts.partition_point(|it| it.ticket <= sighting.ticket);
        let is_owed = drafts.range(..answered).any(|it| it.is_asked_for);
        let draft = drafts.drain(..answered).next_back();
        if drafts.iter().all(|it| !it.is_asked_for) {
            drafts.clear();
        }
        let snapshot = self.snapshot(draft.filter(|_| is_owed)?.saved, sighting);
        Some(ClothSnapshotTaken { cloth, step: sighting.stamp.step, snapshot })
    }

    /// Joins a draft with the particles of its frame.
    pub(super) fn snapshot(&self, saved: Saved, sighting: &Sighting) -> ClothSnapshot {
        // Those that tears add are stored in their own order, whatever has torn since.
        let places =
            self.packed.stored_at[..saved.mesh.particles as usize].iter().map(|&it| it as usize);
        let places = places.chain(saved.mesh.particles as usize..sighting.particles.len());
        let ClothState { origin, next_origin, summary, .. } = sighting.state;
        let [summary @ .., _, _, _, _, _]: [f32; 16] = bytemuck::cast(summary);
        let saved = Saved {
            origin: origin.into(),
            next_origin: next_origin.into(),
            summary,
            particles: places.map(|it| bytemuck::cast(sighting.particles[it])).collect(),
            substep_seconds: sighting.stamp.substep_seconds,
            ..saved
        };
        ClothSnapshot(Arc::new(saved))
    }

    fn restore(
        &mut self,
        entity: Entity,
        saved: &Saved,
        workshop: &mut Workshop,
    ) -> Result<(), ClothProblem> {
        let refuse_unless = |is_fit: bool, cause: SnapshotError| {
            is_fit.then_some(()).ok_or(ClothProblem::BadSnapshot(cause))
        };
        let other_mesh = SnapshotError::OtherMesh { particles: saved.mesh.particles };
        refuse_unless(self.pattern.fingerprint.matches(&saved.mesh), other_mesh)?;
        refuse_unless(saved.is_sound(), SnapshotError::Damaged)?;
        workshop.tear_to((entity, self), &saved.slits, |torn| {
            refuse_unless(
                torn.pattern.baked.positions.len() == saved.particles.len(),
                SnapshotError::Damaged,
            )
        })?;

        let mut summary = [0.0; 16];
        summary[..11].copy_from_slice(&saved.summary);
        let state = ClothState {
            origin: saved.origin.into(),
            next_origin: saved.next_origin.into(),
            summary: bytemuck::cast::<_, Summary>(summary),
            ..Zeroable::zeroed()
        };
        let order = &self.pattern.baked.layout.order;
        let particles: Vec<ParticleState> =
            order.iter().map(|&it| bytemuck::cast(saved.particles[it as usize])).collect();
        self.start = self.start.restored(state, particles[..].into());
        self.measurement = Measurement { state, stamp: workshop.clock.now };
        self.restore_anchors(saved);
        self.warnings.retain(|it| *it != ClothProblem::BlownUp);
        self.is_restored = true;

        let step = workshop.clock.steps();
        self.pace.stir(step);
        self.pace.calm_since -= i64::from(saved.calm_steps);
        self.pace.surroundings = saved.surroundings;
        self.errands.ticket += 1;
        let sighting = Sighting {
            revision: self.packed.revision,
            serial: self.start.serial,
            ticket: if workshop.is_on_cpu() { u64::MAX } else { self.errands.ticket },
            stamp: Stamp { step, substep_seconds: saved.substep_seconds, ..default() },
            state,
            particles,
            touching: Vec::new(),
        };
        workshop.publish((entity, self), &sighting);
        self.errands.cuts.clear();
        (self.errands.sighting, self.errands.next_gauging) =
            (Some(sighting), step + u64::from(saved.is_gauged));
        Ok(())
    }

    /// With other pins than were saved, the anchors stay, and the pins glide to them.
    fn restore_anchors(&mut self, saved: &Saved) {
        self.inertia = Inertia::restored(saved.inertia);
        if saved.pins != self.pattern.pins || saved.anchors.len() != self.anchors.len() {
            return;
        }
        let [then, now] =
            [DAffine3::from_cols_array(&saved.rest_from_local), self.pattern.rest_from_local()];
        let from_rest = |map: &[f64; 12]| match then == now {
            true => DAffine3::from_cols_array(map),
            false => DAffine3::from_cols_array(map) * then * now.inverse(),
        };
        for (anchor, saved) in self.anchors.iter_mut().zip(&saved.anchors) {
            anchor.anchor_from_rest = saved.anchor_from_rest.as_ref().map(from_rest);
            anchor.world_from_rest = from_rest(&saved.world_from_rest);
            anchor.before = anchor.world_from_rest;
        }
    }
}
