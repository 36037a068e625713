//! A patch as the CPU stores it: batches of elements, with a column for each field.

use std::hash::BuildHasher;

use bevy_platform::hash::FixedHasher;
use bytemuck::{Pod, Zeroable};

use super::schedule::schedule;
use crate::{
    abi::{NO_WING, PATCH_CAPACITY, PackedElement, PackedPatch},
    frame::Records,
    simd::lanes::*,
};

/// The offset of the row that empty lanes work on, after those of the members.
pub(crate) const SPARE_ROW: u16 = 8 * PATCH_CAPACITY as u16;

/// Elements that share no particle. The fields are those of [`PackedElement`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Batch {
    /// The offsets of the rows of three corners and three wings.
    pub offsets: [[u16; LANES]; 6],
    pub shape: [Column; 4],
    pub rest_angles: [Column; 3],
    pub hinge_diagonal: [Column; 3],
    pub hinge_coupling: [Column; 3],
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BatchKind {
    Triangles,
    /// Some triangle has one particle for two wings, or painted stiffness. Those cost more, and are rare.
    IrregularTriangles,
    Links,
}

/// How to solve a batch.
pub(crate) struct BatchPlan {
    pub kind: BatchKind,
    /// The batch's particles can be fetched only once the batch before is solved.
    pub waits: bool,
}

/// Consecutive members of a patch that lie in one tile.
pub(crate) struct Run {
    pub tile: usize,
    /// The members' places in the tile.
    pub places: Vec<u16>,
    /// The places count up from zero, as in the first phase.
    pub is_in_order: bool,
}

#[derive(Default)]
pub(crate) struct CpuPatch {
    /// A hash of the patch's members and elements, which tells whether it has changed.
    key: u64,
    /// Every member is stopped.
    pub is_stopped: bool,
    pub runs: Vec<Run>,
    pub batches: Vec<Batch>,
    pub plans: Vec<BatchPlan>,
    /// For each batch, `PackedElement::stiffness`. Empty if all of the patch is unpainted.
    pub stiffnesses: Vec<Column>,
    /// The addresses of the cache lines that the next patch starts with.
    pub next_lines: Box<[usize]>,
}

impl CpuPatch {
    /// `locate` gives a particle's tile and its place there. If `former` is the same patch, it is taken.
    pub fn new(
        records: &Records,
        patch: &PackedPatch,
        locate: impl Fn(u32) -> (usize, u16),
        former: Option<&mut Self>,
    ) -> Self {
        let (members, colors) =
            records.words[patch.first_member as usize..].split_at(patch.member_count as usize);
        let elements =
            &records.elements[colors[0] as usize..colors[patch.color_count as usize] as usize];
        let key = FixedHasher.hash_one((members, bytemuck::cast_slice::<_, u8>(elements)));
        if let Some(former) = former.filter(|it| it.key == key) {
            return Self { next_lines: Box::default(), ..std::mem::take(former) };
        }
        let located: Vec<(usize, u16)> = members.iter().map(|&it| locate(it)).collect();
        let runs = located.chunk_by(|a, b| a.0 == b.0).map(|run| Run {
            tile: run[0].0,
            places: run.iter().map(|it| it.1).collect(),
            is_in_order: (0..).zip(run).all(|(place, it)| it.1 == place),
        });
        let turns = schedule(elements);
        let plans = turns
            .iter()
            .map(|turn| BatchPlan { kind: BatchKind::of(&turn.elements), waits: turn.waits });
        let batches = turns.iter().map(|turn| Batch::new(&turn.elements));
        let is_painted = elements.iter().any(|it| it.stiffness != 1.0);
        let stiffnesses = turns.iter().filter(|_| is_painted).map(|turn| {
            Column(std::array::from_fn(|lane| {
                turn.elements.get(lane).map_or(1.0, |it| it.stiffness)
            }))
        });
        Self {
            is_stopped: false,
            key,
            runs: runs.collect(),
            batches: batches.collect(),
            plans: plans.collect(),
            stiffnesses: stiffnesses.collect(),
            next_lines: Box::default(),
        }
    }

    pub fn bytes(&self) -> usize {
        let runs = self.runs.iter().map(|run| size_of::<Run>() + size_of_val(&run.places[..]));
        size_of::<Self>()
            + size_of_val(&self.batches[..])
            + size_of_val(&self.plans[..])
            + size_of_val(&self.stiffnesses[..])
            + size_of_val(&self.next_lines[..])
            + runs.sum::<usize>()
    }
}

impl BatchKind {
    fn of(elements: &[&PackedElement]) -> Self {
        let is_irregular = |element: &&PackedElement| {
            let wings = &element.members()[3..];
            element.stiffness != 1.0
                || (0..3).any(|k| wings[k] != NO_WING && wings[k] == wings[(k + 1) % 3])
        };
        match elements[0].is_link() {
            true => Self::Links,
            false if elements.iter().any(is_irregular) => Self::IrregularTriangles,
            false => Self::Triangles,
        }
    }
}

impl Batch {
    /// A lane without an element holds one that can be solved, and moves nothing.
    fn new(elements: &[&PackedElement]) -> Self {
        let [zero, one] = [0.0, 1.0].map(|it| Column([it; LANES]));
        let mut batch = Self {
            offsets: [[SPARE_ROW; LANES]; 6],
            shape: [one, zero, zero, one],
            hinge_diagonal: [one; 3],
            ..Zeroable::zeroed()
        };
        for (lane, element) in elements.iter().enumerate() {
            let ids = element.members();
            for (k, (offsets, id)) in batch.offsets.iter_mut().zip(ids).enumerate() {
                let present = [id, ids[k % 3]].into_iter().find(|&it| it != NO_WING);
                offsets[lane] = present.map_or(SPARE_ROW, |id| 8 * id as u16);
            }
            let set = |columns: &mut [Column], values: &[f32]| {
                columns.iter_mut().zip(values).for_each(|(column, &value)| column.0[lane] = value);
            };
            set(&mut batch.shape, &element.shape);
            set(&mut batch.rest_angles, element.rest_angles.as_ref());
            set(&mut batch.hinge_diagonal, element.hinge_diagonal.as_ref());
            set(&mut batch.hinge_coupling, element.hinge_coupling.as_ref());
        }
        batch
    }
}
