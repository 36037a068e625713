//! Pure functions from what users author to the [`BakedCloth`] and [`ObstacleShape`] that a solver
//! consumes.

mod bake;
mod capsules;
mod elements;
mod grip;
mod groups;
mod guides;
mod influences;
mod nearest;
mod obstacle;
mod paint;
mod patches;
mod pinning;
mod shelf;
mod source;
mod subdivide;
mod tearing;
mod tethers;
mod tree;
mod volume;
mod weld;

pub(crate) use bake::{BakedCloth, bake};
pub(crate) use capsules::{FittedCapsule, fit_capsule};
pub(crate) use elements::{Element, Triangle};
pub(crate) use groups::Groups;
pub(crate) use guides::{Following, Guide, ParticleTraits, Wearer, corners};
pub(crate) use influences::{Influences, read_influences};
pub(crate) use nearest::{SurfaceSearch, nearest_to_origin};
pub(crate) use obstacle::ObstacleShape;
#[cfg(feature = "inspector")]
pub(crate) use paint::WHITE;
pub(crate) use paint::take_paint;
pub(crate) use patches::{COLOR_CAPACITY, PACK, PATCH_CAPACITY, Patch};
pub(crate) use pinning::select_pins;
pub(crate) use source::{Surface, read_surface, sheet_mesh};
pub(crate) use subdivide::{extend_between, subdivide};
pub(crate) use tearing::{Gauge, Load, Slit};
pub(crate) use tree::{Entry, Node, Walk, Wanted};
pub(crate) use weld::weld;
