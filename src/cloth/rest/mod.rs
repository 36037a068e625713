//! From meshes and components to rest data.

mod binder;
mod drawing;
mod geometry;
mod paint;
mod pinning;
mod riders;
mod skin;
mod source;
mod subdivide;
mod torn;

pub(crate) use drawing::{Drawing, drawn_copy, mesh_by_hand};
pub(crate) use geometry::bake_particles;
pub(crate) use paint::{WHITE, take_paint};
pub(crate) use pinning::select_pins;
pub(crate) use skin::read_influences;
pub(crate) use source::{read_surface, sheet_mesh};
pub(crate) use subdivide::subdivide;
