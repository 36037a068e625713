//! Regroups a patch's elements into batches that fill the lanes.

use bytemuck::{Pod, Zeroable};

use super::lanes::{Column, LANES};
use crate::cloth::{
    build::PATCH_CAPACITY,
    solver::{
        Records,
        records::{NO_WING, PackedElement, PackedPatch},
    },
};

/// The offset of the row that empty lanes work on, after those of the members.
pub(super) const SPARE_ROW: u16 = 8 * PATCH_CAPACITY as u16;

/// Elements that share no particle. The fields are those of [`PackedElement`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Batch {
    /// The offsets of the rows of three corners and three wings.
    pub offsets: [[u16; LANES]; 6],
    pub shape: [Column; 4],
    pub rest_angles: [Column; 3],
    pub hinge_diagonal: [Column; 3],
    pub hinge_coupling: [Column; 3],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Triangles,
    /// Some triangle has one particle for two wings.
    TrianglesWithSharedWings,
    Links,
}

/// Consecutive members of a patch that lie in one tile.
pub(super) struct Run {
    pub tile: usize,
    /// Their places in the tile.
    pub places: Vec<u16>,
}

pub(super) struct CpuPatch {
    pub runs: Vec<Run>,
    pub batches: Vec<Batch>,
    pub kinds: Vec<Kind>,
}

impl CpuPatch {
    /// `locate` gives a particle's tile and its place there.
    pub fn new(
        records: &Records,
        patch: &PackedPatch,
        locate: impl Fn(u32) -> (usize, u16),
    ) -> Self {
        let (members, colors) =
            records.words[patch.first_member as usize..].split_at(patch.member_count as usize);
        let located: Vec<(usize, u16)> = members.iter().map(|&it| locate(it)).collect();
        let runs = located
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| Run { tile: run[0].0, places: run.iter().map(|it| it.1).collect() });
        let mut result = Self { runs: runs.collect(), batches: Vec::new(), kinds: Vec::new() };
        result.schedule(
            &records.elements[colors[0] as usize..colors[patch.color_count as usize] as usize],
        );
        result.batches.shrink_to_fit();
        result
    }

    /// A colour would leave lanes empty. So each element takes the first free lane after the
    /// earlier elements of its particles, which gives the very result of going colour by colour.
    fn schedule(&mut self, elements: &[PackedElement]) {
        let mut free_from = [0; PATCH_CAPACITY];
        let mut lengths: Vec<usize> = Vec::new();
        let mut first_open = 0;
        for element in elements {
            let ids =
                [element.corners, element.wings].map(|it| [0, 10, 20].map(|by| it >> by & NO_WING));
            let is_link = element.is_link != 0;
            let ids = &ids.as_flattened()[..if is_link { 2 } else { 6 }];
            let members = ids.iter().filter(|&&id| id != NO_WING).map(|&id| id as usize);

            let earliest = members.clone().map(|id| free_from[id]).fold(first_open, usize::max);
            let fits =
                |&at: &usize| lengths[at] < LANES && (self.kinds[at] == Kind::Links) == is_link;
            let at = (earliest..lengths.len()).find(fits).unwrap_or(lengths.len());
            if at == lengths.len() {
                lengths.push(0);
                self.batches.push(Batch::empty());
                self.kinds.push(if is_link { Kind::Links } else { Kind::Triangles });
            }
            if !is_link
                && (0..3).any(|k| ids[3 + k] != NO_WING && ids[3 + k] == ids[3 + (k + 1) % 3])
            {
                self.kinds[at] = Kind::TrianglesWithSharedWings;
            }
            self.batches[at].fill(lengths[at], element, ids);
            lengths[at] += 1;
            members.for_each(|id| free_from[id] = at + 1);
            while lengths.get(first_open) == Some(&LANES) {
                first_open += 1;
            }
        }
    }

    pub fn bytes(&self) -> usize {
        let runs = self.runs.iter().map(|run| size_of::<Run>() + size_of_val(&run.places[..]));
        size_of::<Self>() + size_of_val(&self.batches[..]) + self.kinds.len() + runs.sum::<usize>()
    }
}

impl Batch {
    /// Its lanes hold an element that can be solved, and moves nothing.
    fn empty() -> Self {
        let [zero, one] = [0.0, 1.0].map(|it| Column([it; LANES]));
        Self {
            offsets: [[SPARE_ROW; LANES]; 6],
            shape: [one, zero, zero, one],
            hinge_diagonal: [one; 3],
            ..Zeroable::zeroed()
        }
    }

    fn fill(&mut self, lane: usize, element: &PackedElement, ids: &[u32]) {
        for (k, (offsets, &id)) in self.offsets.iter_mut().zip(ids).enumerate() {
            offsets[lane] = 8 * if id == NO_WING { ids[k % 3] } else { id } as u16;
        }
        let set = |columns: &mut [Column], values: &[f32]| {
            columns.iter_mut().zip(values).for_each(|(column, &value)| column.0[lane] = value);
        };
        set(&mut self.shape, &element.shape);
        set(&mut self.rest_angles, element.rest_angles.as_ref());
        set(&mut self.hinge_diagonal, element.hinge_diagonal.as_ref());
        set(&mut self.hinge_coupling, element.hinge_coupling.as_ref());
    }
}
