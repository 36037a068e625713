//! A cloth as something that is moved as a whole.

use bevy::{
    ecs::query::QueryData,
    math::{DAffine3, DVec3, bounding::Aabb3d},
    prelude::*,
};
use drape_core::abi::WORLD_SPACE;

use crate::cloth::{
    anchors::Anchors,
    rest::RestData,
    runtime::{FrameEntry, Jump, Jumps, Measurement, Progress, SolverCloth, SpaceView, StartCause},
    solver::StepStamp,
};

#[derive(Component, Default)]
pub(super) struct Passage {
    /// The last frame put the cloth where it drew things, which can be up to a step from where their steps had got to.
    pub is_placed: bool,
    /// The cloth's own `Transform` in the last frame.
    pub transform: Option<Transform>,
    /// `None` once the cloth moves by itself.
    pub launch: Option<Launch>,
}

/// The first steps of a cloth, in which it is given the velocity of what it starts on.
#[derive(Clone, Copy, Default)]
pub(super) struct Launch {
    pub steps: u32,
    /// In m/s, in the cloth's space: what it has been given.
    pub velocity: Vec3,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Passenger {
    pub entity: Entity,
    pub cloth: &'static SolverCloth,
    pub rest: &'static RestData,
    pub parent: Option<&'static ChildOf>,
    pub anchors: &'static mut Anchors,
    pub entry: &'static mut FrameEntry,
    pub passage: &'static mut Passage,
    progress: &'static Progress,
    measurement: &'static mut Measurement,
    jumps: &'static mut Jumps,
}

impl PassengerItem<'_, '_> {
    /// Whether the cloth is put in the world's space in this frame, and must be left there.
    pub fn starts_in_world(&self) -> bool {
        matches!(self.entry.start, Some(StartCause::New | StartCause::Restored))
    }

    pub fn is_loose(&self) -> bool {
        !self.cloth.packed.is_pinned && self.rest.wearer().is_none()
    }

    pub fn is_pinned_to_world(&self) -> bool {
        self.cloth.packed.is_pinned && self.rest.wearer().is_none()
    }

    /// The entity whose motion the cloth shares: its main anchor, or the parent of one that is loose.
    pub fn holder(&self) -> Option<Entity> {
        match self.rest.wearer() {
            Some(wearer) => self.anchors.list[wearer.anchor].entity,
            None => self.parent.filter(|_| self.is_loose()).map(ChildOf::parent),
        }
    }

    /// Where the cloth is as this frame's steps begin, in its own space.
    pub fn own_box(&self, start: StepStamp) -> Aabb3d {
        self.measurement.likely_box(start, self.cloth.particle_count())
    }

    /// The mean velocity in the world, as last measured.
    pub fn velocity(&self) -> Vec3 {
        self.measurement.mean_velocity(self.cloth.particle_count()) + self.entry.space.velocity
    }

    /// All that the cloth can reach in its own space by the `end` of this frame's steps.
    pub fn reach(&self, end: StepStamp) -> Aabb3d {
        let moving_until = self.progress.moving_until(self.measurement.stamp, end);
        self.measurement.reach(
            moving_until,
            drape_core::abi::TRIANGLE_REACH * self.cloth.packed.at_rest.largest_size,
        )
    }

    /// Moves the cloth as a whole, in the frame whose steps begin at `start`.
    pub fn jump(&mut self, jump: Jump, start: StepStamp) {
        if jump != default() {
            self.jumps.add(jump, self.measurement.origin(start));
            self.measurement.add_teleport(start.changes, jump);
            self.anchors.jump(jump);
        }
    }

    /// Takes the cloth from its own space into another, both as they are at `start`.
    pub fn change_space(&mut self, to: SpaceView, start: StepStamp) {
        let from = std::mem::replace(&mut self.entry.space, to);
        self.entry.params.space = to.id;
        if from.id == to.id {
            return;
        }
        // A cloth that has yet to take a step is at rest in whichever space it takes that in.
        let mut boost = (from.velocity - to.velocity).as_dvec3();
        match &mut self.passage.launch {
            Some(Launch { steps: 0, .. }) => boost = DVec3::ZERO,
            Some(launch) => launch.velocity += boost.as_vec3(),
            None => {}
        }
        self.jump(
            Jump { boost, ..Jump::of_all(DAffine3::from_translation(from.offset - to.offset)) },
            start,
        );
    }

    pub fn is_in_vehicle(&self) -> bool {
        self.entry.space.id != WORLD_SPACE
    }
}
