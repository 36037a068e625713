//! A cloth as the CPU holds it: its particles by tile and pack, and its elements by patch and batch.

mod batches;
mod bending_modes;
mod boxes;
mod corners;
mod cpu_cloth;
mod facets;
mod fragments;
mod lookahead;
mod margins;
mod patch;
mod patch_memory;
mod schedule;
mod state;
mod tile;
mod tile_rest;
mod wave;

pub(super) use batches::Batch;
pub(super) use boxes::{GROUPS, MovingBox};
pub(super) use corners::CornerReader;
pub use cpu_cloth::CpuCloth;
pub(super) use cpu_cloth::{Hold, PartId, PinPaths, PinPull};
pub(super) use facets::Facet;
pub(super) use fragments::Fragment;
pub(super) use margins::MarginPage;
pub(super) use patch::CpuPatch;
pub(super) use patch_memory::PatchMemory;
pub(super) use tile::{Gas, Goals, SEWN_MARK, Tile, TileScratch, lane_of, set_lane};
pub(super) use tile_rest::{RestPack, RestTethers, SLACK_TETHER};
pub(super) use wave::{Chunk, FabricTerms, RestShape, Stage, Wave, WaveKind, stage};
