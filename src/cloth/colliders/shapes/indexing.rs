//! Takes one collider's mesh from its asset to BVHs that the backend has.

use std::sync::Arc;

use bevy::{
    prelude::*,
    tasks::{AsyncComputeTaskPool, Task, futures::check_ready},
};
use drape_core::{
    abi::{BvhEntry, NONE},
    frame::BvhPart,
    geometry::ColliderMesh,
};

use super::{
    mesh_source::{bare_copy, build_collider_mesh, triangle_count},
    swept::PlacedBvh,
};
use crate::cloth::{
    components::ClothProblem,
    solver::{Arenas, Lease},
};

/// A mesh of this many triangles is indexed in a few milliseconds. Doing that at once has it collide from the same step in
/// every run.
pub(crate) const LARGEST_INDEXED_AT_ONCE: usize = 2048;

/// What the frame has left for meshes.
pub(crate) struct Allowance {
    /// To be indexed at once.
    triangles: usize,
    largest_mesh: usize,
    /// To be handed to the backend.
    entries: usize,
}

impl Allowance {
    pub const UNLIMITED: Self =
        Self { triangles: usize::MAX, largest_mesh: usize::MAX, entries: usize::MAX };

    pub fn new(upload_bytes: usize) -> Self {
        Self {
            triangles: 4 * LARGEST_INDEXED_AT_ONCE,
            largest_mesh: LARGEST_INDEXED_AT_ONCE,
            entries: upload_bytes / size_of::<BvhEntry>(),
        }
    }
}

/// A shape that has been indexed.
pub(crate) struct Shape {
    entries: Arc<Vec<BvhEntry>>,
    is_solid: bool,
    corners: [Vec3; 2],
    /// The shape's room in the backend, and how many of its entries have been handed over.
    place: Option<Lease>,
    due_length: usize,
}

impl From<ColliderMesh> for Shape {
    fn from(ColliderMesh { entries, is_solid, low, high }: ColliderMesh) -> Self {
        Self { entries: entries.into(), is_solid, corners: [low, high], place: None, due_length: 0 }
    }
}

impl Shape {
    /// Takes room in the backend unless the shape has some, and hands over more of it. Says whether that changed anything.
    pub fn hand_over(&mut self, arenas: &Arenas, allowance: &mut Allowance) -> bool {
        if self.place.is_none() {
            self.place = arenas.bvh_entries.lease(self.entries.len()).ok();
        }
        let left = self.place.as_ref().map_or(0, |_| self.entries.len() - self.due_length);
        let more = left.min(allowance.entries);
        (self.due_length, allowance.entries) = (self.due_length + more, allowance.entries - more);
        more > 0
    }

    /// For a backend that has nothing yet.
    pub fn take_back(&mut self) {
        (self.place, self.due_length) = (None, 0);
    }

    fn is_ready(&self) -> bool {
        self.due_length == self.entries.len()
    }

    pub fn part(&self) -> Option<BvhPart> {
        let first_entry = self.place.as_ref()?.range.start;
        Some(BvhPart { first_entry, entries: self.entries.clone(), due_length: self.due_length })
    }

    pub fn placed(&self) -> PlacedBvh {
        let first_entry =
            self.place.as_ref().filter(|_| self.is_ready()).map_or(NONE, |it| it.range.start);
        PlacedBvh { first_entry, is_solid: self.is_solid, corners: self.corners }
    }
}

/// A mesh that some collider uses. One that is edited collides as it was until the new form is ready.
#[derive(Default)]
pub(crate) struct KnownMesh {
    current: Option<Shape>,
    next: Option<Shape>,
    /// With the corners of the mesh's box.
    task: Option<(Task<Result<ColliderMesh, ClothProblem>>, [Vec3; 2])>,
    pub problem: Option<ClothProblem>,
    /// The asset has been read since it last changed.
    pub is_read: bool,
    pub is_used: bool,
}

impl KnownMesh {
    /// Whether the asset is to be read now. A mesh that changes in every frame must not keep putting off its last change.
    pub fn is_due(&self) -> bool {
        !self.is_read && !self.is_indexing()
    }

    pub fn is_indexing(&self) -> bool {
        self.task.is_some() || self.next.as_ref().is_some_and(|it| it.place.is_some())
    }

    pub fn read(&mut self, mesh: Result<&Mesh, ClothProblem>, allowance: &mut Allowance) {
        self.is_read = true;
        let count = mesh.as_ref().map_or(0, |it| triangle_count(it));
        let is_large = count > allowance.largest_mesh.min(allowance.triangles);
        if let Some(pool) = AsyncComputeTaskPool::try_get().filter(|_| is_large)
            && let Some((copy, corners)) = mesh.as_ref().ok().and_then(|it| bare_copy(it))
        {
            self.task = Some((pool.spawn(async move { build_collider_mesh(&copy) }), corners));
        } else {
            allowance.triangles = allowance.triangles.saturating_sub(count);
            self.take_in(mesh.and_then(build_collider_mesh));
        }
    }

    fn take_in(&mut self, built: Result<ColliderMesh, ClothProblem>) {
        match built {
            Ok(shape) => (self.next, self.problem) = (Some(shape.into()), None),
            Err(problem) => (self.current, self.next, self.problem) = (None, None, Some(problem)),
        }
    }

    /// Moves on by a frame, and says whether that changed what the backend is to have.
    pub fn advance(&mut self, arenas: &Arenas, allowance: &mut Allowance) -> bool {
        let mut has_changed = false;
        if let Some(built) = self.task.as_mut().and_then(|it| check_ready(&mut it.0)) {
            (self.task, has_changed) = (None, true);
            self.take_in(built);
        }
        let Some(next) = &mut self.next else { return has_changed };
        has_changed |= next.hand_over(arenas, allowance);
        // Without room for both forms, the old one gives way.
        if next.place.is_none() && self.current.take().is_some() {
            next.hand_over(arenas, allowance);
            has_changed = true;
        }
        let what = "bytes of mesh, at about 250 a triangle";
        let too_large = ClothProblem::TooManyObstacles { what, limit: arenas.buffer_bytes / 2 };
        self.problem = next.place.is_none().then_some(too_large);
        if next.is_ready() {
            self.current = self.next.take();
        }
        has_changed
    }

    /// For a backend that has nothing yet.
    pub fn take_back(&mut self) {
        self.next = self.next.take().or(self.current.take());
        self.current = None;
        self.next.iter_mut().for_each(Shape::take_back);
    }

    pub fn parts(&self) -> impl Iterator<Item = BvhPart> {
        self.current.iter().chain(&self.next).filter_map(Shape::part)
    }

    /// Where the mesh's BVHs lie, or `None` while it loads.
    pub fn placed(&self) -> Result<Option<PlacedBvh>, ClothProblem> {
        let awaited =
            |corners: [Vec3; 2]| PlacedBvh { first_entry: NONE, is_solid: false, corners };
        let shape = self.current.as_ref().or(self.next.as_ref());
        let placed = shape.map(Shape::placed).or(self.task.as_ref().map(|it| awaited(it.1)));
        self.problem.clone().map_or(Ok(placed), Err)
    }
}
