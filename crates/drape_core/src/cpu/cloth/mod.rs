//! A cloth as the CPU holds it: its particles by tile and pack, and its elements by patch and batch.

mod batches;
mod boxes;
mod corners;
mod cpu_cloth;
mod facets;
mod fragments;
mod lookahead;
mod margins;
mod patch_memory;
mod schedule;
mod state;
mod tile;

pub(super) use batches::{Batch, BatchKind, CpuPatch};
pub(super) use boxes::{GROUPS, MovingBox};
pub(super) use corners::CornerReader;
pub use cpu_cloth::CpuCloth;
pub(super) use cpu_cloth::{PartId, PinPaths, PinPull};
pub(super) use facets::Facet;
pub(super) use fragments::Fragment;
pub(super) use lookahead::BATCHES_AHEAD;
pub(super) use margins::MarginPage;
pub(super) use patch_memory::PatchMemory;
pub(super) use tile::{
    Gas, Goals, RestPack, RestTethers, SEWN_MARK, Tile, TileScratch, lane_of, set_lane,
};
