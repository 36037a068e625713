//! From particles, constraints and pins to the rest data that a solver consumes.

mod anchor_bindings;
mod baked_cloth;
mod compaction;
mod elements;
mod gather;
mod grip;
mod influences;
mod paint;
mod patches;
mod resize;
mod substeps;
mod tears;
#[cfg(test)]
mod test_sheet;
mod tethers;

pub use anchor_bindings::{AnchorBindings, ParticleTraits, Wearer};
pub(crate) use baked_cloth::area_around;
pub use baked_cloth::{BakeError, BakedCloth, ClothGeometry, Spring, bake};
pub(crate) use elements::{Element, Neighborhood, Triangle};
pub use gather::{GREATEST_GATHER, NoEdge};
pub use influences::Influences;
pub use paint::UNPAINTED;
pub use patches::{Patch, PatchLayout};
pub use substeps::{EARTH_GRAVITY, Resolution, SubstepDemand};
pub(crate) use tears::Untorn;
pub use tears::{Slit, Tears};
#[cfg(test)]
pub(crate) use test_sheet::baked_sheet;
pub use tethers::Tether;
pub(crate) use tethers::{LEAST_SPREAD, distance_through, steps_from};
