//! From particles, constraints and pins to the rest data that a solver consumes.

mod anchor_bindings;
mod baked_cloth;
mod compaction;
mod elements;
mod grip;
mod influences;
mod patches;
mod substeps;
mod tears;
#[cfg(test)]
mod test_sheet;
mod tethers;

pub use anchor_bindings::{AnchorBindings, ParticleTraits, Wearer};
pub use baked_cloth::{BakeError, BakedCloth, ClothGeometry, Spring, area_around, bake};
pub use elements::{Element, Neighborhood, Triangle};
pub use influences::Influences;
pub use patches::{COLOR_CAPACITY, Layout, PACK, PATCH_CAPACITY, Patch};
pub use substeps::{Resolution, SubstepDemand};
pub use tears::{Slit, Tears, Whole};
#[cfg(test)]
pub(crate) use test_sheet::baked_sheet;
pub use tethers::{LEAST_SPREAD, Tether, distance_through, steps_from};
