//! Builds one cloth, and holds its places on the device for as long as it lives.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use bevy::{math::DAffine3, prelude::*};

use super::{
    ClothInfo,
    arena::{Arenas, Lease},
};
use crate::cloth::{
    authoring::{ClothConstraints, ClothParticles, Pins},
    build::{bake, read_surface, select_pins, weld},
    present::{Drawing, Measurement, Stamp, drawn_copy, mesh_by_hand},
    problem::ClothProblem,
    solver::{PackedCloth, Placement, SubstepDemand, records::BLOCK},
};

/// A cloth that has been built. Dropping it frees its places.
pub(crate) struct Instance {
    pub id: u64,
    pub packed: Arc<PackedCloth>,
    pub drawing: Arc<Drawing>,
    pub mesh: Handle<Mesh>,
    pub anchors: Vec<Anchor>,
    pub demand: SubstepDemand,
    pub measurement: Measurement,
    /// The entity's last usable global transform.
    pub world_from_local: DAffine3,
    /// It was built in this frame, after the ticks whose steps are being queued.
    pub is_new: bool,
    /// Problems that do not stop it.
    pub warnings: Vec<ClothProblem>,
    pub drawing_words: Lease,
    pub vertex_words: Lease,
    slot: Lease,
    particles: Lease,
    elements: Lease,
    words: Lease,
}

/// What one group of pins follows.
pub(crate) struct Anchor {
    pub entity: Option<Entity>,
    /// `None` until the anchor first has a pose.
    pub anchor_from_rest: Option<DAffine3>,
    pub world_from_rest: DAffine3,
}

/// How one group of pins is tied to its anchor.
#[derive(Clone, Copy)]
pub(super) struct Tie {
    pub anchor: Option<Entity>,
    /// The cloth's pose in the anchor's space, once both have one.
    pub anchor_from_local: Option<DAffine3>,
}

/// Where a cloth starts.
pub(super) struct StartingPlace<'a> {
    pub world_from_local: DAffine3,
    pub ties: &'a [Tie],
}

/// Particles and constraints, with the mesh that draws them.
pub(super) struct Shape {
    pub particles: ClothParticles,
    pub constraints: ClothConstraints,
    vertex_particles: Vec<Option<u32>>,
    drawn: Mesh,
}

impl Shape {
    pub fn of_mesh(mesh: &Mesh) -> Result<Self, ClothProblem> {
        let welded = weld(&read_surface(mesh)?)?;
        Ok(Self {
            drawn: drawn_copy(mesh, &welded.faces),
            particles: welded.particles,
            constraints: welded.constraints,
            vertex_particles: welded.vertex_particles,
        })
    }

    pub fn by_hand(particles: &ClothParticles, constraints: &ClothConstraints) -> Self {
        Self {
            drawn: mesh_by_hand(particles, constraints),
            vertex_particles: (0..particles.positions.len() as u32).map(Some).collect(),
            particles: particles.clone(),
            constraints: constraints.clone(),
        }
    }
}

impl Instance {
    pub(super) fn new(
        shape: &mut Shape,
        pins: &Pins,
        place: &StartingPlace,
        stamp: Stamp,
        arenas: &Arenas,
        meshes: &mut Assets<Mesh>,
    ) -> Result<(Self, ClothInfo), ClothProblem> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);

        let slot = arenas.slots.lease(1)?;
        let particles = arenas
            .particles
            .lease(shape.particles.positions.len().next_multiple_of(BLOCK as usize))?;
        let pinned = select_pins(pins, &shape.particles.positions, &shape.vertex_particles)?;
        let baked =
            bake(&shape.particles, &shape.constraints, pinned.groups, place.world_from_local)?;
        let packed = PackedCloth::new(&baked, slot.range.start);
        let drawing = Drawing::new(
            &mut shape.drawn,
            &shape.vertex_particles,
            &baked,
            &packed.stored_at,
            place.world_from_local,
        )?;

        let world_from_rest = DAffine3::from_translation(baked.origin.as_dvec3());
        let local_from_rest = place.world_from_local.inverse() * world_from_rest;
        let anchors = place.ties.iter().map(|tie| Anchor {
            entity: tie.anchor,
            anchor_from_rest: tie.anchor_from_local.map(|from_local| from_local * local_from_rest),
            world_from_rest,
        });
        let instance = Self {
            elements: arenas.elements.lease(packed.elements.len())?,
            words: arenas.words.lease(packed.words.len())?,
            drawing_words: arenas.drawing_words.lease(drawing.words.len())?,
            vertex_words: arenas.vertex_words.lease(drawing.vertices.len())?,
            slot,
            particles,
            id: NEXT_ID.fetch_add(1, Relaxed),
            mesh: meshes.add(shape.drawn.clone()),
            anchors: anchors.collect(),
            demand: SubstepDemand::of(&baked),
            measurement: Measurement { state: packed.start, stamp },
            world_from_local: place.world_from_local,
            is_new: true,
            warnings: pinned
                .has_empty_region
                .then_some(ClothProblem::NothingPinned)
                .into_iter()
                .collect(),
            packed: Arc::new(packed),
            drawing: Arc::new(drawing),
        };
        Ok((
            instance,
            ClothInfo { area: baked.area, vertex_particles: shape.vertex_particles.clone() },
        ))
    }

    pub fn placement(&self) -> Placement {
        Placement {
            slot: self.slot.range.start,
            particles: self.particles.range.clone(),
            elements: self.elements.range.clone(),
            words: self.words.range.clone(),
        }
    }

    pub fn particle_count(&self) -> u32 {
        self.packed.rests.len() as u32
    }
}
