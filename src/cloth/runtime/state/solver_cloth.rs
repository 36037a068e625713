//! A cloth's room in the solver.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use bevy::{math::DAffine3, prelude::*};
use drape_core::{
    abi::BLOCK,
    frame::{PackedCloth, Placement, Start},
};

use crate::cloth::{
    components::ClothProblem,
    rest::{Drawing, DrawnMesh, RestData, smooth},
    solver::{Arenas, ClothVersion, Lease, Preparer, StateReadback},
};

/// Marks a cloth that has been built. Dropping it frees the cloth's room.
#[derive(Component)]
pub(crate) struct SolverCloth {
    /// Never reused, so a restarted cloth is a new one.
    pub id: u64,
    pub packed: Arc<PackedCloth>,
    /// The state that the solver last had to put the cloth in.
    pub start: Start,
    slot: Lease,
    particles: Lease,
    elements: Lease,
    words: Lease,
}

/// How a cloth's meshes follow its particles: its own, and then its parts'. An app without mesh assets has none.
#[derive(Component, Deref, DerefMut)]
pub(crate) struct VertexBinding(pub Vec<BoundMesh>);

pub(crate) struct BoundMesh {
    /// The entity that draws the mesh.
    pub entity: Entity,
    pub drawing: Arc<Drawing>,
    pub whole: WholeMesh,
    /// The mesh that `drawing` binds, until it has gone into the assets.
    pub new_mesh: Option<Mesh>,
    pub words: Lease,
    pub vertices: Lease,
}

/// A mesh and its drawing before any tear or smoothing.
#[derive(Clone)]
pub(crate) struct WholeMesh {
    pub drawn: Arc<DrawnMesh>,
    pub drawing: Arc<Drawing>,
}

impl WholeMesh {
    pub fn bind(
        mut drawn: DrawnMesh,
        rest: &RestData,
        preparer: Preparer,
    ) -> Result<Self, ClothProblem> {
        let mut drawing = Drawing::bind(&mut drawn, rest)?;
        (preparer.drawing)(&mut drawing, &drawn.mesh);
        Ok(Self { drawn: drawn.into(), drawing: drawing.into() })
    }
}

/// A mesh as it is drawn. It is made beforehand, since copying a large one takes long.
pub(crate) struct FinishedMesh {
    pub whole: WholeMesh,
    pub mesh: Mesh,
    pub drawing: Arc<Drawing>,
}

impl FinishedMesh {
    /// Opens a cloth's meshes along its tears, and smooths them.
    pub fn all_of(
        wholes: Vec<WholeMesh>,
        rest: &RestData,
        solver_index_of: &[u32],
        corners: &[u32],
        preparer: Preparer,
    ) -> Result<Vec<Self>, ClothProblem> {
        let open = |it: &WholeMesh| match rest.is_torn() {
            true => it.drawing.torn(&it.drawn, corners, rest, solver_index_of),
            false => Ok((it.drawn.mesh.clone(), it.drawing.renewed())),
        };
        let mut opened = wholes.iter().map(open).collect::<Result<Vec<_>, _>>()?;
        let sources: Vec<&DrawnMesh> = wholes.iter().map(|it| &*it.drawn).collect();
        smooth(&mut opened, &sources, rest, solver_index_of);
        let finish = |(whole, (mesh, mut drawing))| {
            (preparer.drawing)(&mut drawing, &mesh);
            Self { whole, mesh, drawing: drawing.into() }
        };
        Ok(wholes.into_iter().zip(opened).map(finish).collect())
    }

    /// A mesh that is neither torn nor smoothed, and so has one drawing.
    pub fn plain(whole: WholeMesh) -> Self {
        Self { mesh: whole.drawn.mesh.clone(), drawing: whole.drawing.clone(), whole }
    }
}

impl BoundMesh {
    pub fn new(
        entity: Entity,
        finished: FinishedMesh,
        arenas: &Arenas,
    ) -> Result<Self, ClothProblem> {
        let FinishedMesh { whole, mesh, drawing } = finished;
        Ok(Self {
            entity,
            words: arenas.drawing_words.lease(drawing.words.len())?,
            vertices: arenas.vertex_words.lease(drawing.vertices.len())?,
            drawing,
            whole,
            new_mesh: Some(mesh),
        })
    }
}

impl SolverCloth {
    pub fn new(
        packed: PackedCloth,
        slot: Lease,
        world_from_rest: DAffine3,
        arenas: &Arenas,
    ) -> Result<Self, ClothProblem> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);

        Ok(Self {
            particles: arenas
                .particles
                .lease(packed.solver_index_of.len().next_multiple_of(BLOCK as usize))?,
            elements: arenas.elements.lease(packed.records.constraint_rows())?,
            words: arenas.words.lease(packed.records.words.len())?,
            slot,
            id: NEXT_ID.fetch_add(1, Relaxed),
            start: Start::new(packed.at_rest, world_from_rest),
            packed: Arc::new(packed),
        })
    }

    /// Takes room that holds `packed`, and gives each of `meshes` room that holds its new drawing; or changes nothing.
    pub fn make_room<'a>(
        &mut self,
        packed: &PackedCloth,
        meshes: impl Iterator<Item = (&'a mut BoundMesh, &'a Drawing)>,
        arenas: &Arenas,
    ) -> Result<(), ClothProblem> {
        let mut needs = vec![
            (&arenas.particles, &mut self.particles, packed.solver_index_of.len()),
            (&arenas.elements, &mut self.elements, packed.records.constraint_rows()),
            (&arenas.words, &mut self.words, packed.records.words.len()),
        ];
        for (binding, drawing) in meshes {
            needs.push((&arenas.drawing_words, &mut binding.words, drawing.words.len()));
            needs.push((&arenas.vertex_words, &mut binding.vertices, drawing.vertices.len()));
        }
        needs.retain(|(_, lease, needed)| *needed > lease.range.len());
        // A tear runs on, so it gets an eighth more.
        let ample = |needed: usize| (needed + needed / 8).next_multiple_of(BLOCK as usize);
        let larger = needs.iter().map(|(arena, _, needed)| arena.lease(ample(*needed)));
        let larger: Vec<Lease> = larger.collect::<Result<_, _>>()?;
        needs.into_iter().zip(larger).for_each(|((_, lease, _), larger)| *lease = larger);
        Ok(())
    }

    /// The cloth's index in the buffers that have a record for each cloth.
    pub fn slot(&self) -> u32 {
        self.slot.range.start
    }

    pub fn placement(&self) -> Placement {
        Placement {
            slot: self.slot(),
            particles: self.particles.range.clone(),
            elements: self.elements.range.clone(),
            words: self.words.range.clone(),
        }
    }

    pub fn particle_count(&self) -> u32 {
        self.packed.solver_index_of.len() as u32
    }

    /// Where the particles lie in the shared buffers, without the room that is to spare.
    pub fn particle_range(&self) -> Range<u32> {
        self.particles.range.start..self.particles.range.start + self.particle_count()
    }

    pub fn version(&self, entity: Entity) -> ClothVersion {
        ClothVersion {
            entity,
            id: self.id,
            revision: self.packed.revision,
            serial: self.start.serial,
        }
    }

    /// Whether `readback` has the particles of the cloth as it is packed now, and since its last start.
    pub fn is_shown_by(&self, readback: &StateReadback) -> bool {
        readback.cloth == self.version(readback.cloth.entity) && !readback.particles.is_empty()
    }
}
