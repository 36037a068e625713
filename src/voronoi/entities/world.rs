//! The simulation as a resource, and the questions that users can ask of it.

use std::sync::{Mutex, OnceLock};

use bevy::prelude::*;
use drape_core::{
    sync::lock,
    voronoi::{BroadPhase, Contact, Diagram, Jobs, Physics, Settings, Step},
};

use super::slots::Slots;
use crate::voronoi::interface::{
    messages::{CircleContact, CircleContactEnded, CircleContactStarted, ContactMessages},
    settings::CircleSettings,
};

/// The circles as the last step left them: their contacts, and their cells.
///
/// The first question about cells after a step brings the diagram up to date, whichever detector is
/// in use. Cells end at the walls, and on an open side at the box around all circles.
#[derive(Resource, Default)]
pub struct CircleWorld {
    pub(super) slots: Slots,
    pub(super) physics: Physics,
    /// The last settings that were valid.
    pub(super) settings: CircleSettings,
    broad_phase: Mutex<BroadPhase>,
    /// Where cells end. It is set once the diagram matches the circles.
    bounds: OnceLock<Rect>,
    /// The length of the last step.
    seconds: f32,
}

/// A side of a circle's cell. The circle overlaps `neighbor` when the line through this edge is
/// nearer to its centre than its radius.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CellEdge {
    /// A corner of the cell.
    pub start: Vec2,
    /// The next corner, anticlockwise.
    pub end: Vec2,
    /// The circle whose cell is on the other side, or `None` where the cells end.
    pub neighbor: Option<Entity>,
}

impl CircleWorld {
    /// The contacts that the last step resolved, as they were at its start or at their impact. Sleeping circles keep
    /// theirs.
    pub fn contacts(&self) -> impl Iterator<Item = CircleContact> {
        self.physics.contacts().map(|it| self.describe(it))
    }

    /// Whether a circle sleeps. Any change to it wakes it, and so does a touch or the loss of what it lies on.
    pub fn is_asleep(&self, circle: Entity) -> bool {
        self.slots
            .slot(circle)
            .is_some_and(|it| self.physics.circles.bodies[it as usize].is_asleep())
    }

    /// The polygon of a circle's cell, with its neighbours. With unequal radii it is the power cell,
    /// which need not hold the centre.
    ///
    /// It is empty for a circle that others bury, for a sensor, and for an entity that was in no step.
    pub fn cell(&self, circle: Entity) -> Vec<CellEdge> {
        let Some(slot) = self.slots.slot(circle) else { return Vec::new() };
        let corners =
            self.ask(|diagram, bounds| diagram.cell(&self.physics.circles.discs, slot, bounds));
        let edges =
            corners.iter().zip(corners.iter().cycle().skip(1)).map(|(start, end)| CellEdge {
                start: start.0.as_vec2(),
                end: end.0.as_vec2(),
                neighbor: start.1.map(|it| self.slots.entity(it)),
            });
        edges.collect()
    }

    /// The circles whose cells share an edge with this one's, anticlockwise.
    pub fn neighbors(&self, circle: Entity) -> impl Iterator<Item = Entity> + use<> {
        self.cell(circle).into_iter().filter_map(|it| it.neighbor)
    }

    /// The circle whose cell holds `point`. If any circle covers the point, this one does.
    pub fn cell_at(&self, point: Vec2) -> Option<Entity> {
        let slot = self.ask(|diagram, bounds| {
            bounds
                .contains(point)
                .then(|| diagram.owner(&self.physics.circles.discs, point.as_dvec2()))?
        });
        slot.map(|it| self.slots.entity(it))
    }

    fn ask<T>(&self, question: impl FnOnce(&Diagram, Rect) -> T) -> T {
        let diagram = &mut lock(&self.broad_phase).diagram;
        let bounds = *self.bounds.get_or_init(|| {
            let bounds = self.find_bounds();
            diagram.update(
                self.physics.circles.solid_discs(&mut Vec::new()),
                Some(bounds).filter(|it| !it.is_empty()),
            );
            bounds
        });
        question(diagram, bounds)
    }

    fn find_bounds(&self) -> Rect {
        let discs = self.physics.circles.discs.iter().filter(|it| it.is_valid());
        let around = discs.fold(Rect::EMPTY, |bounds, it| {
            let (min, max) = ((it.center - it.radius).as_vec2(), (it.center + it.radius).as_vec2());
            bounds.union(Rect { min, max })
        });
        let walls = self.settings.walls.unwrap_or(Rect::EMPTY);
        let choose = |wall: Vec2, open: Vec2| Vec2::select(wall.is_finite_mask(), wall, open);
        Rect { min: choose(walls.min, around.min), max: choose(walls.max, around.max) }
    }

    /// Says whether any circle may have changed.
    pub(super) fn step(&mut self, seconds: f32, jobs: Jobs) -> bool {
        let CircleSettings { gravity, walls, detector, substeps, sleeps, .. } = self.settings;
        let step = Step::new(
            seconds,
            Settings { gravity, walls, sleeps },
            substeps,
            detector.into(),
            jobs,
        );
        let has_changed = self.physics.step(&step, &mut lock(&self.broad_phase));
        if has_changed {
            self.bounds.take();
            self.seconds = seconds;
        }
        has_changed
    }

    /// A contact's circle, and the other one if it is not a wall.
    fn entities(&self, [first, second]: [u32; 2]) -> (Entity, Option<Entity>) {
        let other = Some(self.slots.entity(first)).filter(|&it| it != Entity::PLACEHOLDER);
        (self.slots.entity(second), other)
    }

    fn describe(&self, contact: &Contact) -> CircleContact {
        let (circle, other) = self.entities(contact.bodies);
        let Contact { point, normal, depth, bounce, warm_start, is_sensed, .. } = *contact;
        let impulse = bounce + warm_start.loads[0] * self.seconds;
        CircleContact { circle, other, point, normal, depth: depth.max(0.0), impulse, is_sensed }
    }

    pub(super) fn announce_contacts(&self, messages: &mut ContactMessages) {
        messages.ended.write_batch(self.physics.ended().map(|(bodies, is_sensed)| {
            let (circle, other) = self.entities(bodies);
            CircleContactEnded { circle, other, is_sensed }
        }));
        let started = self.physics.started();
        messages.started.write_batch(started.map(|it| CircleContactStarted(self.describe(it))));
    }
}
