//! The power diagram of a list of discs, kept from one step to the next.

mod cells;
mod floods;
mod kinetic;
mod mesh;
mod order;
mod overlaps;
mod power_diagram;
mod predicates;
mod repair;
mod scan;
mod triangulation;
mod walk;

pub(super) use overlaps::Unfinished;
pub use power_diagram::Diagram;
