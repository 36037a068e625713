//! The power diagram of a list of discs, kept from one step to the next.

mod cells;
mod edges;
mod elements;
mod flips;
mod floods;
mod kinetic;
mod laps;
mod masks;
mod mesh;
mod motion;
mod order;
mod overlaps;
mod power_diagram;
mod predicates;
mod region;
mod repair;
mod scan;
mod triangulation;
mod untangle;
mod walk;

pub(super) use overlaps::Unfinished;
pub use power_diagram::Diagram;

#[cfg(test)]
mod tests;
