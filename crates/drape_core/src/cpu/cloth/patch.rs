//! A patch as the CPU stores it: its members by tile, and its elements by wave and batch.

use std::{ops::Deref, sync::Arc};

use super::{
    batches::{Batch, Element, MOST_MEMBERS},
    schedule::schedule,
    wave::{Wave, WaveKind},
};
use crate::{
    abi::{PackedElement, PackedPatch},
    frame::Records,
    sharing::{ContentKey, Interner},
    simd::lanes::*,
};

/// The size and kind of a [`Wave`], whose batches follow those of the wave before.
pub(crate) struct WavePlan {
    kind: WaveKind,
    count: u8,
}

/// Consecutive members of a patch that lie in one tile.
pub(crate) struct Run {
    pub tile: usize,
    /// The members' places in the tile.
    pub places: Vec<u16>,
    /// The places count up from zero, as in the first phase.
    pub is_in_order: bool,
}

pub(crate) struct CpuPatch {
    pub rest: Arc<PatchRest>,
    /// Every member is stopped.
    pub is_stopped: bool,
    /// The cloth is large enough for that to pay.
    pub prefetches: bool,
    /// The addresses of the cache lines that the next patch starts with.
    pub next_lines: Box<[usize]>,
}

/// What no step changes of a patch. Equal patches share it: those of cloths from one mesh, and those that a tear has left
/// alone.
pub(crate) struct PatchRest {
    pub runs: Vec<Run>,
    pub batches: Vec<Batch>,
    pub waves: Vec<WavePlan>,
    /// For each batch, `PackedElement::stiffness`. Empty if all of the patch is unpainted.
    pub stiffnesses: Vec<Column>,
}

impl Deref for CpuPatch {
    type Target = PatchRest;

    fn deref(&self) -> &PatchRest {
        &self.rest
    }
}

impl CpuPatch {
    /// `locate` gives a particle's tile and its place there.
    pub fn new(
        records: &Records,
        patch: &PackedPatch,
        locate: impl Fn(u32) -> (usize, u16),
    ) -> Self {
        let (members, elements) = contents_of(records, patch);
        Self::of(
            members.iter().map(|&it| locate(it)).collect(),
            elements.iter().map(|it| Element::new(it, |id| id)).collect(),
        )
    }

    /// One patch with all the elements of a small cloth, in the order of its phases. The few along the borders of its
    /// tiles then fill up other waves, and need none of their own. `None` for a cloth that is too large, or whose links
    /// are swept patch by patch.
    pub fn whole(records: &Records, locate: impl Fn(u32) -> (usize, u16)) -> Option<Self> {
        let count = records.rests.len();
        if count > MOST_MEMBERS
            || records.phases.len() < 2
            || records.elements.iter().any(PackedElement::is_link)
        {
            return None;
        }
        let elements = records.phases.iter().flatten().flat_map(|patch| {
            let (places, elements) = contents_of(records, patch);
            elements.iter().map(|it| Element::new(it, |id| places[id as usize]))
        });
        Some(Self::of((0..count as u32).map(locate).collect(), elements.collect()))
    }

    fn of(located: Vec<(usize, u16)>, elements: Vec<Element>) -> Self {
        static PATCHES: Interner<PatchRest> = Interner::empty();

        let key = ContentKey::of((&located, &elements));
        let rest = PATCHES.share(key, || PatchRest::new(&located, &elements).into());
        Self { rest, is_stopped: false, prefetches: false, next_lines: Box::default() }
    }
}

/// A patch's members, as places in the solver order, and its elements.
pub(super) fn contents_of<'a>(
    records: &'a Records,
    patch: &PackedPatch,
) -> (&'a [u32], &'a [PackedElement]) {
    let (members, colors) =
        records.words[patch.first_member as usize..].split_at(patch.member_count as usize);
    (members, &records.elements[colors[0] as usize..colors[patch.color_count as usize] as usize])
}

impl PatchRest {
    fn new(located: &[(usize, u16)], elements: &[Element]) -> Self {
        let runs = located.chunk_by(|a, b| a.0 == b.0).map(|run| Run {
            tile: run[0].0,
            places: run.iter().map(|it| it.1).collect(),
            is_in_order: (0..).zip(run).all(|(place, it)| it.1 == place),
        });
        let waves = schedule(elements);
        let plans = waves.iter().map(|it| WavePlan { kind: kind_of(it), count: it.len() as u8 });
        let batches: Vec<_> = waves.iter().flat_map(|it| it.chunks(LANES)).collect();
        let is_painted = elements.iter().any(|it| it.packed.stiffness != 1.0);
        let stiffnesses = batches.iter().filter(|_| is_painted).map(|batch| {
            Column(std::array::from_fn(|lane| {
                batch.get(lane).map_or(1.0, |it| it.packed.stiffness)
            }))
        });
        Self {
            runs: runs.collect(),
            batches: batches.iter().map(|it| Batch::new(it)).collect(),
            waves: plans.collect(),
            stiffnesses: stiffnesses.collect(),
        }
    }

    #[inline(always)]
    pub fn waves(&self) -> impl Iterator<Item = Wave<'_>> {
        let mut end = 0;
        self.waves.iter().map(move |&WavePlan { kind, count }| {
            let (first, count) = (end, usize::from(count));
            end += count.div_ceil(LANES);
            let stiffnesses = self.stiffnesses.get(first..end).unwrap_or_default();
            Wave { kind, count, first, batches: &self.batches[first..end], stiffnesses }
        })
    }

    pub fn bytes(&self) -> usize {
        let runs = self.runs.iter().map(|run| size_of::<Run>() + size_of_val(&run.places[..]));
        size_of::<Self>()
            + size_of_val(&self.batches[..])
            + size_of_val(&self.waves[..])
            + size_of_val(&self.stiffnesses[..])
            + runs.sum::<usize>()
    }
}

fn kind_of(elements: &[Element]) -> WaveKind {
    let shares_wings = |element: &Element| {
        let wings = &element.members[3..];
        (0..3).any(|k| wings[k].is_some() && wings[k] == wings[(k + 1) % 3])
    };
    match elements[0].packed.is_link() {
        true => WaveKind::Links,
        false if elements.iter().any(shares_wings) => WaveKind::SharedWings,
        false => WaveKind::Triangles,
    }
}
