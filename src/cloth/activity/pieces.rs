//! Measures each piece of a cloth that has come apart, so that it sleeps and wakes others by itself.

use bevy::{ecs::entity_disabling::Disabled, math::bounding::Aabb3d, prelude::*};
use drape_core::geometry::{EMPTY_BOX, box_around};

use super::sleep::Calm;
use crate::cloth::{
    rest::RestData,
    runtime::{FrameBuilder, FrameEntry, Measurement, Progress, SolverCloth, StateReadbacks},
    solver::Deliveries,
};

#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// In the world, and in m/s, as last measured.
    pub bounds: Aabb3d,
    pub top_speed: f32,
    pub particle_count: u32,
    pub is_pinned: bool,
}

#[derive(Component, Default)]
pub(super) struct Pieces {
    /// In the order of `PackedCloth::pieces`. Empty while the cloth counts as a whole.
    pub list: Vec<Piece>,
    /// For each piece. A snapshot fills this before they are measured.
    pub calms: Vec<Calm>,
    /// Each particle's position in the world and its speed, as last read. The cloth may have torn since.
    points: Vec<(Vec3A, f32)>,
    /// The `Start::serial` and the step that `points` are of.
    serial: u32,
    step: u64,
    /// The `PackedCloth::revision` that `list` is of, and whether `points` have changed since it was made.
    revision: Option<u64>,
    is_outdated: bool,
}

/// The pieces of a mesh that was authored apart, such as leaves, stay one body of cloth until something tears.
fn is_in_pieces(cloth: &SolverCloth, rest: &RestData) -> bool {
    rest.is_torn() && !cloth.packed.pieces.is_empty()
}

pub(super) fn read_pieces(
    mut cloths: Query<(&SolverCloth, &RestData, &mut Pieces), Allow<Disabled>>,
    deliveries: Res<Deliveries>,
) {
    for readback in deliveries.cloths.iter().filter(|it| !it.particles.is_empty()) {
        if let Ok((cloth, rest, mut pieces)) = cloths.get_mut(readback.cloth.entity)
            && (readback.cloth.id, readback.cloth.serial) == (cloth.id, cloth.start.serial)
            && is_in_pieces(cloth, rest)
            && !readback.state.summary.has_blown_up()
        {
            let origin = readback.state.origin.as_vec3a();
            let points = readback
                .particles
                .iter()
                .map(|it| (origin + Vec3A::from(it.position), it.velocity.length()));
            pieces.points.clear();
            pieces.points.extend(points);
            (pieces.serial, pieces.step, pieces.is_outdated) =
                (cloth.start.serial, readback.stamp.step, true);
        }
    }
}

pub(super) fn measure_pieces(
    mut cloths: Query<(&SolverCloth, &RestData, &mut Pieces, &mut Measurement, &mut FrameEntry)>,
    builder: Res<FrameBuilder>,
) {
    let busy = cloths
        .iter_mut()
        .filter(|(cloth, rest, pieces, ..)| is_in_pieces(cloth, rest) || !pieces.list.is_empty());
    for (cloth, rest, pieces, mut measurement, mut entry) in busy {
        let pieces = pieces.into_inner();
        if pieces.serial != cloth.start.serial || !is_in_pieces(cloth, rest) {
            pieces.points.clear();
        }
        let revision = (!pieces.points.is_empty()).then_some(cloth.packed.revision);
        let before = std::mem::replace(&mut pieces.revision, revision);
        if before != revision {
            (entry.stopped, entry.stopped_particles, pieces.is_outdated) = (default(), 0, true);
        }
        if std::mem::take(&mut pieces.is_outdated) {
            pieces.measure(cloth, rest);
            measurement.pieces = pieces.list.iter().map(|it| it.bounds).reduce(box_around);
        }
        if entry.is_posed() {
            pieces.calms.iter_mut().for_each(|it| it.since = builder.steps_after() as i64);
        }
        // A tear numbers the pieces anew.
        if revision.is_some() && before != revision {
            pieces.calms.truncate(if before.is_some() { 0 } else { pieces.list.len() });
            pieces.calms.resize(
                pieces.list.len(),
                Calm { since: builder.steps_before as i64, surroundings: 0, layout: default() },
            );
        }
    }
}

/// Asks for the particles of each cloth in pieces that has moved since they were read.
pub(super) fn watch_pieces(
    mut cloths: Query<(&SolverCloth, &RestData, &Pieces, &Progress, &mut StateReadbacks)>,
) {
    for (cloth, rest, pieces, progress, mut readbacks) in &mut cloths {
        readbacks.is_watched = is_in_pieces(cloth, rest)
            && (pieces.points.is_empty() || pieces.step < progress.last_step || !progress.is_idle);
    }
}

impl Pieces {
    fn measure(&mut self, cloth: &SolverCloth, rest: &RestData) {
        self.list.clear();
        let places = cloth.packed.pieces.iter().zip(&rest.baked.layout.order).enumerate();
        for (place, (&piece, &particle)) in places.filter(|_| !self.points.is_empty()) {
            let nothing =
                Piece { bounds: EMPTY_BOX, top_speed: 0.0, particle_count: 0, is_pinned: false };
            self.list.resize(self.list.len().max(piece as usize + 1), nothing);
            let (position, speed) = self.points[cloth.packed.source_of(place, self.points.len())];
            let piece = &mut self.list[piece as usize];
            piece.bounds = box_around(piece.bounds, Aabb3d { min: position, max: position });
            (piece.top_speed, piece.particle_count) =
                (piece.top_speed.max(speed), piece.particle_count + 1);
            piece.is_pinned |= rest.baked.pin_groups[particle as usize].is_some();
        }
    }
}
