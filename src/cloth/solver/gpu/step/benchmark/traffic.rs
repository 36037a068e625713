//! Counts the bytes that a step's dispatches read and write.
//!
//! A stage counts each record that it takes up once and whole, and once more if it changes it. Caches,
//! neighbours that a search finds, colliders and CCD's later rounds are left out.

use drape_core::{
    abi::{HashPoint, Particle, ParticleScratch, Rest, StepInputs, SurfaceTriangle, Trajectory},
    frame::FrameCloth,
};

const PARTICLE: u64 = size_of::<Particle>() as u64;
const REST: u64 = size_of::<Rest>() as u64;
const SCRATCH: u64 = size_of::<ParticleScratch>() as u64;
const TRAJECTORY: u64 = size_of::<Trajectory>() as u64;
const TRIANGLE: u64 = size_of::<SurfaceTriangle>() as u64;
const POINT: u64 = size_of::<HashPoint>() as u64;
const WORD: u64 = size_of::<u32>() as u64;
/// The stages that read all four of a particle's records, and those that also change two.
const READING: u64 = PARTICLE + REST + SCRATCH + POINT;
const CHANGING: u64 = READING + PARTICLE + SCRATCH;

/// The bytes that one step moves for one cloth. `by_color` is for the baseline, in which
/// each element has its own ids and takes up six particles.
pub(crate) fn bytes_moved(cloth: &FrameCloth, step: &StepInputs, by_color: bool) -> u64 {
    let (params, records) = (&cloth.params, &cloth.packed.records);
    let (particles, elements) = (records.rests.len() as u64, records.elements.len() as u64);
    let members: u64 = records.phases.iter().flatten().map(|it| u64::from(it.member_count)).sum();
    let each = |is_run: bool, bytes: u64| u64::from(is_run) * particles * bytes;
    let collides = params.self_collides != 0;

    let once = each(step.has_uneven_wind(), PARTICLE + REST + 2 * SCRATCH)
        + each(true, (READING + SCRATCH) + CHANGING + READING)
        + each(collides, 4 * POINT);
    let solving = size_of_val(&records.elements[..]) as u64
        + match by_color {
            true => elements * (8 * WORD + 6 * 2 * PARTICLE),
            false => members * (WORD + 2 * PARTICLE),
        };
    let substep = solving
        + each(true, CHANGING)
        + each(params.is_inflated(), 3 * (PARTICLE + SCRATCH) + 2 * REST)
        + each(collides, READING)
        + each(step.has_feature_edges != 0, READING + SCRATCH)
        + each(params.has_surface(), 3 * PARTICLE + 2 * SCRATCH + 7 * TRAJECTORY)
        + u64::from(params.has_surface()) * elements * 4 * TRIANGLE;
    once + u64::from(step.substeps) * substep
}
