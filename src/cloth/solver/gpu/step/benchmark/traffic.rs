//! Counts the bytes that a step's dispatches read and write.
//!
//! A workgroup counts each record that it takes up once and whole, and once more if it changes it. What self-collision reads
//! beyond a tile's own particles depends on the cloth's shape, and the shaders count it: see `Summary::search_bytes`. Left
//! out are the records of whole cloths, the colliders, the pins that tethers lead to, the neighbours in a fan, and the searches
//! of `Surface`.

use drape_core::{
    abi::{
        ConstraintRow, ContactMemory, Drag, GUIDE_WORDS, Goal, Handover, PACK, PackBox, Particle,
        RestPlace, RestTraits, StepInputs, SurfaceTriangle, TileState, Trajectory,
    },
    frame::FrameCloth,
};

const PARTICLE: usize = size_of::<Particle>();
const PLACE: usize = size_of::<RestPlace>();
const TRAITS: usize = size_of::<RestTraits>();
const HANDOVER: usize = size_of::<Handover>();
const MEMORY: usize = size_of::<ContactMemory>();
const DRAG: usize = size_of::<Drag>();
const GOAL: usize = size_of::<Goal>();
const ROW: usize = size_of::<ConstraintRow>();
const WORD: usize = size_of::<u32>();

/// The bytes that one step moves for one cloth. `by_color` is for the baseline, in which each element has its own ids and
/// takes up six particles.
pub(crate) fn bytes_moved(
    cloth: &FrameCloth,
    step: &StepInputs,
    by_color: bool,
    is_fused: bool,
) -> u64 {
    let (params, records) = (&cloth.params, &cloth.packed.records);
    let (particles, elements) = (records.rests.len(), records.elements.len());
    let each = |is_run: bool, bytes: usize| usize::from(is_run) * particles * bytes;
    let (collides, is_guided) = (params.self_collides != 0, params.is_guided != 0);
    // A fan is a count, and two words for each of an element's three corners.
    let fans = WORD * (particles + 6 * elements);
    let boxes = usize::from(collides)
        * (particles.div_ceil(PACK) * size_of::<PackBox>()
            + records.tiles.len() * 2 * size_of::<TileState>());
    let predicting = each(true, DRAG + ROW) + each(params.can_tear != 0, 2 * WORD);
    let finishing = each(true, 2 * MEMORY + WORD)
        + each(is_guided, GOAL)
        + each(step.has_feature_edges != 0, HANDOVER);

    let beginning = each(step.has_uneven_wind(), PARTICLE + TRAITS + 2 * HANDOVER)
        + each(true, 2 * PARTICLE + PLACE + TRAITS + DRAG + 3 * WORD)
        + fans
        + each(collides, 2 * WORD)
        + each(is_guided, GUIDE_WORDS * WORD + GOAL);
    let first_substep = each(true, 2 * PARTICLE) + boxes;
    // The last substep hands over its contacts, and in a fused step ends in a dispatch of its own.
    let measuring =
        each(true, 2 * PARTICLE + TRAITS + 2 * HANDOVER + 3 * WORD) + each(is_fused, 2 * PARTICLE);

    let later_patches = records.phases.iter().skip(1).flatten();
    let later_members: usize = later_patches.map(|it| it.member_count as usize).sum();
    let solving = (records.constraint_rows() - particles) * ROW
        + match by_color {
            true => elements * (10 * WORD + 6 * 2 * PARTICLE),
            false => each(true, 2 * PARTICLE) + later_members * (WORD + 2 * PARTICLE),
        };
    let substep = solving
        + boxes
        + each(collides && (by_color || step.attachment_count > 0), PARTICLE)
        + predicting
        + finishing
        + each(!is_fused, 2 * PARTICLE)
        + each(collides, PARTICLE + PLACE)
        + usize::from(params.is_inflated())
            * (fans + particles * (3 * PARTICLE + 2 * (TRAITS + HANDOVER)))
        + usize::from(step.has_feature_edges != 0) * particles * (PARTICLE + TRAITS + HANDOVER)
        + usize::from(params.has_surface())
            * (particles * (3 * (PARTICLE + TRAITS) + 7 * size_of::<Trajectory>())
                + elements * 4 * size_of::<SurfaceTriangle>());
    (beginning + first_substep + measuring) as u64 + u64::from(step.substeps) * substep as u64
}
