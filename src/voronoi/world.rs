//! The simulation as a resource, and the questions that users can ask of it.

use std::sync::{Mutex, OnceLock};

use bevy::prelude::*;
use drape_core::{
    sync::lock,
    voronoi::{Contact, Diagram, Physics, Step},
};

use super::{
    authoring::CircleSettings,
    finder::OverlapFinder,
    messages::{CircleContact, CircleContactEnded, CircleContactStarted},
    slots::Slots,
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
    finder: Mutex<OverlapFinder>,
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
    /// The contacts that the last step resolved, as they were at its start.
    pub fn contacts(&self) -> impl Iterator<Item = CircleContact> {
        self.physics.contacts.current.iter().filter(|it| it.is_touching).map(|it| self.describe(it))
    }

    /// The polygon of a circle's cell, with its neighbours. With unequal radii it is the power cell,
    /// which need not hold the centre.
    ///
    /// It is empty for a circle that others bury, and for an entity that was in no step.
    pub fn cell(&self, circle: Entity) -> Vec<CellEdge> {
        let Some(slot) = self.slots.slot(circle) else { return Vec::new() };
        let corners = self.ask(|diagram, bounds| diagram.cell(&self.physics.discs, slot, bounds));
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
            bounds.contains(point).then(|| diagram.owner(&self.physics.discs, point.as_dvec2()))?
        });
        slot.map(|it| self.slots.entity(it))
    }

    fn ask<T>(&self, question: impl FnOnce(&Diagram, Rect) -> T) -> T {
        let diagram = &mut lock(&self.finder).broad_phase.diagram;
        let bounds = *self.bounds.get_or_init(|| {
            let bounds = self.find_bounds();
            diagram.update(&self.physics.discs, Some(bounds).filter(|it| !it.is_empty()));
            bounds
        });
        question(diagram, bounds)
    }

    fn find_bounds(&self) -> Rect {
        let discs = self.physics.discs.iter().filter(|it| it.is_valid());
        let around = discs.fold(Rect::EMPTY, |bounds, it| {
            let (min, max) = ((it.center - it.radius).as_vec2(), (it.center + it.radius).as_vec2());
            bounds.union(Rect { min, max })
        });
        let walls = self.settings.walls.unwrap_or(Rect::EMPTY);
        let choose = |wall: Vec2, open: Vec2| Vec2::select(wall.is_finite_mask(), wall, open);
        Rect { min: choose(walls.min, around.min), max: choose(walls.max, around.max) }
    }

    pub(super) fn step(&mut self, seconds: f32) {
        let CircleSettings { gravity, substeps, walls, .. } = self.settings;
        let (step, mut finder) = (Step::new(seconds, substeps, gravity, walls), lock(&self.finder));
        self.physics.meet_walls(&step);
        let overlaps = finder.find(&self.physics.discs, self.settings.detector);
        self.physics.step(&step, overlaps);
        self.bounds.take();
        self.seconds = seconds;
    }

    /// A contact's circle, and the other one if it is not a wall.
    fn entities(&self, [first, second]: [u32; 2]) -> (Entity, Option<Entity>) {
        let other = Some(self.slots.entity(first)).filter(|&it| it != Entity::PLACEHOLDER);
        (self.slots.entity(second), other)
    }

    fn describe(&self, contact: &Contact) -> CircleContact {
        let (circle, other) = self.entities(contact.bodies);
        let Contact { point, normal, depth, bounce, warm_start, .. } = *contact;
        let impulse = bounce + warm_start.loads[0] * self.seconds;
        CircleContact { circle, other, point, normal, depth: depth.max(0.0), impulse }
    }
}

pub(super) fn announce_contacts(
    world: Res<CircleWorld>,
    mut started: MessageWriter<CircleContactStarted>,
    mut ended: MessageWriter<CircleContactEnded>,
) {
    let contacts = &world.physics.contacts;
    let gone = contacts.ended().map(|it| world.entities(it));
    ended.write_batch(gone.map(|(circle, other)| CircleContactEnded { circle, other }));
    let new = contacts.started.iter().map(|&it| &contacts.current[it as usize]);
    started.write_batch(new.map(|it| CircleContactStarted(world.describe(it))));
}
