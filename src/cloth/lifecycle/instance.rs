//! A running cloth, which holds its places in the solver for as long as it lives.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use bevy::{math::DAffine3, prelude::*};
use drape_core::{
    abi::BLOCK,
    bake::{SubstepDemand, Wearer},
    frame::{PackedCloth, Placement, Start},
};

use super::{
    arena::{Arenas, Lease},
    inertia::{Inertia, rotation_of},
    order::Parts,
    pace::Pace,
    pattern::Pattern,
    showing::Look,
    workshop::Errands,
};
use crate::cloth::{
    components::ClothProblem,
    present::{Measurement, Stamp},
    rest::Drawing,
};

/// A cloth that has been built. Dropping it frees its places.
pub(crate) struct Instance {
    pub id: u64,
    pub pattern: Pattern,
    pub packed: Arc<PackedCloth>,
    pub start: Start,
    /// `None` in an app without mesh assets.
    pub drawn: Option<Drawn>,
    /// Its groups of pins, and then its joints.
    pub anchors: Vec<Anchor>,
    pub(super) inertia: Inertia,
    /// What its wearer's motion asks of each of this frame's steps.
    pub(super) jolts: Vec<SubstepDemand>,
    /// `ClothGuide::blend`.
    pub simulated_share: f32,
    pub measurement: Measurement,
    /// The entity's last usable global transform.
    pub world_from_local: DAffine3,
    /// It was built in this frame, after the ticks whose steps are being queued.
    pub is_new: bool,
    /// It was restored in this frame, after those ticks too.
    pub is_restored: bool,
    /// The steps that it still has to take before it runs.
    pub settling_steps: u32,
    /// It is sewn to one that is still settling, and sits this frame out.
    pub awaits_partner: bool,
    /// It has blown up or was lost with the GPU, and is to start again.
    pub needs_reset: bool,
    /// In s of the simulation: when it last blew up.
    pub blown_up_at: f64,
    pub pace: Pace,
    /// It has taken a step or a snapshot's state.
    pub has_moved: bool,
    /// A force or an impulse acts on the whole of it in this frame.
    pub is_kicked: bool,
    /// Its index in `SolverFrame::cloths`.
    pub listed_at: usize,
    pub(super) errands: Errands,
    /// Problems that do not stop it.
    pub warnings: Vec<ClothProblem>,
    slot: Lease,
    particles: Lease,
    elements: Lease,
    words: Lease,
}

pub(crate) struct Drawn {
    pub drawing: Arc<Drawing>,
    /// The mesh and the drawing before any tear.
    pub whole: (Mesh, Arc<Drawing>),
    pub mesh: Handle<Mesh>,
    pub words: Lease,
    pub vertices: Lease,
    /// What was last drawn, and in how many frames before that.
    pub(super) written: Option<(Look, u32)>,
    /// The morph target that this frame shows, once the mesh has them for motion vectors.
    pub morph_target: Option<u32>,
    /// For motion vectors on the CPU: where the last frame drew each vertex.
    pub last_drawn: Vec<[f32; 3]>,
}

/// What one group of pins follows, or a joint. Its maps are to the world from rest positions.
#[derive(Clone)]
pub(crate) struct Anchor {
    pub entity: Option<Entity>,
    /// `None` until the anchor first has a pose.
    pub anchor_from_rest: Option<DAffine3>,
    /// As the last step ended, as it began, and as this frame is drawn.
    pub world_from_rest: DAffine3,
    pub before: DAffine3,
    pub now: DAffine3,
    /// Before this frame's steps, and after each.
    pub path: Vec<DAffine3>,
    pub has_jumped: bool,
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
    /// One for each joint of its skin.
    pub joints: &'a [Tie],
}

impl Anchor {
    pub fn new(entity: Option<Entity>, world_from_rest: DAffine3) -> Self {
        let (before, now) = (world_from_rest, world_from_rest);
        Self {
            entity,
            anchor_from_rest: None,
            world_from_rest,
            before,
            now,
            path: Vec::new(),
            has_jumped: false,
        }
    }
}

impl Instance {
    pub(super) fn new(
        parts: Parts,
        mesh: Option<Handle<Mesh>>,
        place: &StartingPlace,
        stamp: Stamp,
        arenas: &Arenas,
    ) -> Result<Self, ClothProblem> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);

        let Parts { pattern, packed, drawing, slot } = parts;
        let as_built = DAffine3::from_translation(pattern.baked.origin.as_dvec3());
        let local_from_rest = pattern.world_from_local.inverse() * as_built;
        let world_from_rest =
            rigid_motion(pattern.world_from_local, place.world_from_local) * as_built;
        let start = Start::new(packed.at_rest, world_from_rest);
        let joints =
            pattern.following.joints.iter().filter_map(|&it| place.joints.get(usize::from(it)));
        let anchors = place.ties.iter().chain(joints).map(|tie| Anchor {
            anchor_from_rest: tie.anchor_from_local.map(|from_local| from_local * local_from_rest),
            ..Anchor::new(tie.anchor, world_from_rest)
        });
        let drawn = drawing.zip(mesh).map(|((whole_mesh, drawing), mesh)| {
            let drawing = Arc::new(drawing);
            Ok(Drawn {
                words: arenas.drawing_words.lease(drawing.words.len())?,
                vertices: arenas.vertex_words.lease(drawing.vertices.len())?,
                whole: (whole_mesh, drawing.clone()),
                drawing,
                mesh,
                written: None,
                morph_target: None,
                last_drawn: Vec::new(),
            })
        });
        Ok(Self {
            particles: arenas
                .particles
                .lease(packed.stored_at.len().next_multiple_of(BLOCK as usize))?,
            elements: arenas.elements.lease(packed.records.elements.len())?,
            words: arenas.words.lease(packed.records.words.len())?,
            drawn: drawn.transpose()?,
            slot,
            id: NEXT_ID.fetch_add(1, Relaxed),
            anchors: anchors.collect(),
            inertia: default(),
            jolts: Vec::new(),
            simulated_share: 1.0,
            measurement: Measurement { state: start.state, stamp },
            start,
            world_from_local: place.world_from_local,
            is_new: true,
            is_restored: false,
            settling_steps: 0,
            awaits_partner: false,
            needs_reset: false,
            blown_up_at: 0.0,
            pace: default(),
            has_moved: false,
            is_kicked: false,
            listed_at: 0,
            errands: default(),
            warnings: Vec::from_iter(
                pattern.has_empty_region.then_some(ClothProblem::NothingPinned),
            ),
            packed: Arc::new(packed),
            pattern,
        })
    }

    /// Gives it places that hold `packed` and `drawing`, or changes nothing.
    pub(super) fn make_room(
        &mut self,
        packed: &PackedCloth,
        drawing: Option<&Drawing>,
        arenas: &Arenas,
    ) -> Result<(), ClothProblem> {
        let mut needs = vec![
            (&arenas.particles, &mut self.particles, packed.stored_at.len()),
            (&arenas.elements, &mut self.elements, packed.records.elements.len()),
            (&arenas.words, &mut self.words, packed.records.words.len()),
        ];
        if let (Some(drawn), Some(drawing)) = (&mut self.drawn, drawing) {
            needs.push((&arenas.drawing_words, &mut drawn.words, drawing.words.len()));
            needs.push((&arenas.vertex_words, &mut drawn.vertices, drawing.vertices.len()));
        }
        needs.retain(|(_, lease, needed)| *needed > lease.range.len());
        // A tear runs on, so it gets an eighth more.
        let ample = |needed: usize| (needed + needed / 8).next_multiple_of(BLOCK as usize);
        let larger = needs.iter().map(|(arena, _, needed)| arena.lease(ample(*needed)));
        let larger: Vec<Lease> = larger.collect::<Result<_, _>>()?;
        needs.into_iter().zip(larger).for_each(|((_, lease, _), larger)| *lease = larger);
        Ok(())
    }

    /// Whether a restart would lose anything.
    pub fn has_changed(&self) -> bool {
        self.has_moved || !self.pattern.baked.tears.slits.is_empty()
    }

    pub fn wearer(&self) -> Option<Wearer> {
        self.pattern.following.wearer
    }

    pub fn warn(&mut self, problem: ClothProblem) {
        let kind = std::mem::discriminant(&problem);
        if self.warnings.iter().all(|it| std::mem::discriminant(it) != kind) {
            self.warnings.push(problem);
        }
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
        self.packed.stored_at.len() as u32
    }
}

/// How an entity turned and travelled while its cloth was being built.
fn rigid_motion(from: DAffine3, to: DAffine3) -> DAffine3 {
    if from == to {
        return DAffine3::IDENTITY;
    }
    let [from, to] =
        [from, to].map(|it| DAffine3::from_rotation_translation(rotation_of(it), it.translation));
    to * from.inverse()
}
